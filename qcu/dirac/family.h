/* Kinds of quarks beside Wilson's. Their operators are qcu_dirac objects with a family, which
 * prepares their forms and takes their derivative. Solvers, eigensolver and terms know no more. */
#ifndef QCU_DIRAC_FAMILY_H
#define QCU_DIRAC_FAMILY_H

#include "api.h"

typedef struct qcu_prepared_form qcu_prepared_form;
typedef struct qcu_quark_action qcu_quark_action;
struct qcu_force_sum;
struct qcu_scope;

typedef enum qcu_link_choice {
    QCU_FAST_LINKS, /* compressed, and in the operator's storage */
    QCU_EXACT_LINKS /* the caller's own, in f64 */
} qcu_link_choice;

typedef struct qcu_family {
    const char *name;
    /* M is a positive mass plus an anti-Hermitian hop. So M^+ M stays on one parity, where it is a
     * term's operator and weighs four flavours, and the Schur complements are positive. */
    bool skew_hop;
    /* As qcu_prepare_form. `w` is zeroed but for its dirac, form and op.like. */
    bool (*prepare)(qcu_prepared_form *w, struct qcu_scope *scope, qcu_mode mode,
                    qcu_link_choice links);
    /* As qcu_add_quark_force. The site-diagonal part does not depend on the links. */
    bool (*add_force)(struct qcu_force_sum *sum, const qcu_quark_action *action);

    /* With a fifth dimension; otherwise NULL. The fields are one column on all sites, in f64. */
    qcu_dirac *(*new_regulator)(const qcu_dirac *dirac); /* that a term divides by, or NULL */
    bool (*lift)(qcu_dirac *dirac, const qcu_field *source, const qcu_field *physical);
    void (*project)(const qcu_field *physical, const qcu_field *solution, int slice);
    /* x = R x or R^+ x on one parity. M^ R is the scaled complement, and |R^-1| is at most 1. */
    void (*apply_scaling)(const qcu_prepared_form *w, qcu_mode mode, const qcu_field *x);
} qcu_family;

#endif
