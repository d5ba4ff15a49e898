/* Domain-wall quarks, with a spinor on each of Ls slices of a fifth dimension:
 *
 *     M = W (b + c T) + 1 - T,    W = 4 - m5 - H / 2,    (T psi)_s = P_- psi_(s+1) + P_+ psi_(s-1),
 *
 * where psi_Ls = -mass psi_0 and psi_(-1) = -mass psi_(Ls-1). docs/domain-wall.md has the rest.
 *
 * The operator is a qcu_dirac. Its fields have a copy for each slice, and the parity of x + y + z +
 * t. QCU_HOP is H (b + c T), and QCU_DIAGONAL the part of M without it. Given ordinary spinors,
 * qcu_solve and qcu_propagator_solve go from a physical source to the physical propagator. A term
 * without `heavy` divides by the Pauli-Villars operator, which has the mass 1. */
#ifndef QCU_DIRAC_DOMAIN_WALL_API_H
#define QCU_DIRAC_DOMAIN_WALL_API_H

#include "../api.h"

enum { QCU_MAX_LS = 48 };

typedef struct qcu_domain_wall_params {
    double mass;
    double m5;            /* between 0 and 2; default 1.8 */
    int ls;               /* even */
    double b, c;          /* b >= c >= 0; the default is Shamir's 1 and 0 */
    double hop_factor[4]; /* as in qcu_dirac_params; their sum takes the place of W's 4 */
    qcu_boundary boundary[4];
} qcu_domain_wall_params;

/* The operator follows the gauge field, and keeps it alive. */
QCU_API qcu_status qcu_domain_wall_create(qcu_context *context, qcu_gauge *gauge,
                                          const qcu_domain_wall_params *params, qcu_dirac **dirac);

typedef enum qcu_slice_order {
    QCU_GRID_SLICES, /* [site][s][spin][colour], with x fastest */
    QCU_QUDA_SLICES  /* [parity][s][site of the parity][spin][colour] */
} qcu_slice_order;

/* For qcu_field_import and qcu_field_export, with fields like this one and arrays in f64 or f32.
 * Anything else gives a layout that is refused. */
QCU_API qcu_layout qcu_domain_wall_layout(const qcu_field *field, qcu_slice_order order,
                                          qcu_storage precision);

#endif
