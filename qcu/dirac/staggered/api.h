/* Staggered quarks, with one colour vector at a site:
 *
 *     M = mass + K / 2,
 *     K chi(x) = sum eta_mu(x) [X_mu(x) chi(x + mu) + L_mu(x) chi(x + 3 mu)] - the adjoint.
 *
 * X are the fat links and L the long ones; docs/staggered.md defines them. The operator is a
 * qcu_dirac, whose form QCU_HOP is K. M^+ M joins no parities, so QCU_FULL in QCU_NORMAL also takes
 * fields on one. qcu_solve_shifts takes QCU_HOP too, for (shift - K^2) x = b. */
#ifndef QCU_DIRAC_STAGGERED_API_H
#define QCU_DIRAC_STAGGERED_API_H

#include "../../gauge/api.h"
#include "../api.h"

typedef enum qcu_staggered_action {
    QCU_HISQ,
    QCU_PLAIN_STAGGERED /* X is the gauge field, and there is no L */
} qcu_staggered_action;

/* eta for x, y, z and t. */
typedef enum qcu_staggered_phases {
    QCU_USUAL_PHASES,   /* 1, (-1)^x, (-1)^(x + y), (-1)^(x + y + z) */
    QCU_MILC_PHASES,    /* (-1)^t, (-1)^(t + x), (-1)^(t + x + y), 1 */
    QCU_PHASES_IN_LINKS /* supplied links hold them, and the boundary's factors too */
} qcu_staggered_phases;

typedef struct qcu_staggered_params {
    double mass; /* positive */
    qcu_staggered_action action;
    double epsilon; /* HISQ's correction of the Naik term; about -27 mass^2 / 40 if heavy */
    qcu_boundary boundary[4];
    qcu_staggered_phases phases;
    /* 18 keeps all numbers of each link. With 8, those of SU(3) that are a factor times a unitary
     * matrix keep 10. Default: the fastest. */
    int link_reals;
} qcu_staggered_params;

/* The operator follows the gauge field, and keeps it alive. Those on one field share its fattened
 * links, so that a further mass costs nothing. */
QCU_API qcu_status qcu_staggered_create(qcu_context *context, qcu_gauge *gauge,
                                        const qcu_staggered_params *params, qcu_dirac **dirac);

/* On a caller's X and L, which it follows likewise; `long_links` may be NULL. params.action and
 * epsilon stay zero. Such an operator has no force. */
QCU_API qcu_status qcu_staggered_create_on(qcu_context *context, qcu_gauge *fat_links,
                                           qcu_gauge *long_links,
                                           const qcu_staggered_params *params, qcu_dirac **dirac);

/* Of MILC's links and colour vectors alike. The caller adds the precision. */
QCU_API qcu_layout qcu_milc_staggered_layout(void);

/* The weights of paths, in MILC's order: the link, three in a row, the staples of 3, 5 and 7 links,
 * and Lepage's. */
typedef struct qcu_path_weights {
    double link, naik, three, five, seven, lepage;
} qcu_path_weights;

/* HISQ's two levels, for links without phases. */
QCU_API qcu_path_weights qcu_fat7_weights(void);
QCU_API qcu_path_weights qcu_hisq_weights(double epsilon);

/* From unitary links to their sums over paths. `long_links` may be NULL. The three are different
 * fields. */
QCU_API qcu_status qcu_fatten_links(qcu_context *context, const qcu_gauge *links,
                                    const qcu_path_weights *weights, qcu_gauge *fat_links,
                                    qcu_gauge *long_links);

/* to = V (V^+ V)^(-1/2) in U(N), for each link V. A V without inverse is an error.
 */
QCU_API qcu_status qcu_project_links(qcu_context *context, const qcu_gauge *from, qcu_gauge *to);

/* Takes the phases and the boundary's factors of `params` out of links that hold them. If these are
 * all signs, it puts them into links that do not. */
QCU_API qcu_status qcu_staggered_rephase(qcu_context *context, qcu_gauge *gauge,
                                         const qcu_staggered_params *params);

/* The action sum_j residues[j] phi^+ (shift_j - K^2)^-1 phi of one operator. */
typedef struct qcu_staggered_poles {
    qcu_dirac *dirac;
    const qcu_field *solutions; /* (shift_j - K^2)^-1 phi in column j, on one parity */
    const double *residues;
} qcu_staggered_poles;

/* Adds `coefficient` times the force of `count` such actions on one gauge field. All their poles
 * and epsilons go through the fattening together, as do those of the terms of a time scale. */
QCU_API qcu_status qcu_staggered_force(qcu_context *context, int count,
                                       const qcu_staggered_poles *actions, double coefficient,
                                       qcu_algebra *force);

#endif
