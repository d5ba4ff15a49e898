/* The derivative of the Wilson operator by the links. Each call adds `coefficient` times a force,
 * normalised as in gauge/api.h. F is QCU_FULL or a Schur complement, and a batch adds up its
 * columns. */
#ifndef QCU_DIRAC_WILSON_API_H
#define QCU_DIRAC_WILSON_API_H

#include "../../gauge/api.h"
#include "../api.h"

/* The force of 2 Re y^+ F x at fixed x and y. */
QCU_API qcu_status qcu_dirac_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   const qcu_spinor *y, const qcu_spinor *x, double coefficient,
                                   qcu_algebra *force);
/* That of phi^+ (F^+ F)^-1 phi, from the solution x of a solve in QCU_NORMAL. `with_log_det` adds,
 * once, that of -2 ln |det A| on the sites where a Schur complement has divided by A. */
QCU_API qcu_status qcu_two_flavour_force(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                         bool with_log_det, const qcu_spinor *x, double coefficient,
                                         qcu_algebra *force);
/* That of ln |det A| on these sites. */
QCU_API qcu_status qcu_log_det_force(qcu_context *context, qcu_dirac *dirac, qcu_sites sites,
                                     double coefficient, qcu_algebra *force);

/* qcu_dirac_force and qcu_log_det_force for a term's force function. The operator is on the term's
 * gauge field, and its clover term shares the sum's one derivative. */
QCU_API qcu_status qcu_force_sum_add_dirac(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                           const qcu_spinor *y, const qcu_spinor *x,
                                           double coefficient, qcu_force_sum *sum);
QCU_API qcu_status qcu_force_sum_add_log_det(qcu_context *context, qcu_dirac *dirac,
                                             qcu_sites sites, double coefficient,
                                             qcu_force_sum *sum);

#endif
