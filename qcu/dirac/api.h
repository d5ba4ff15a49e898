/* Wilson, clover and twisted-mass operators on four-spin fields,
 *
 *     M = A - kappa H,    A = 1 + kappa C + 2 i kappa twist g_5,
 *
 * and with two colours and the diquark source j, on Gor'kov fields,
 *
 *     G = ((M, kappa j* g_5), (-kappa j g_5, g_5 M^+ g_5)).
 *
 * docs/conventions.md defines H and C. In mass normalisation M, G and A are divided by 2 kappa. */
#ifndef QCU_DIRAC_API_H
#define QCU_DIRAC_API_H

#include "../solve/api.h"

typedef struct qcu_dirac qcu_dirac;

typedef enum qcu_normalisation {
    QCU_KAPPA_NORMALISATION, /* set kappa */
    QCU_MASS_NORMALISATION   /* set mass: 1 / (2 kappa) = 4 + mass */
} qcu_normalisation;

/* The second has exp(kappa C) in place of 1 + kappa C. */
typedef enum qcu_clover_kind { QCU_STANDARD_CLOVER, QCU_EXPONENTIAL_CLOVER } qcu_clover_kind;

typedef struct qcu_dirac_params {
    double kappa, mass;
    double csw, csw_temporal;
    double twist;
    double chemical_potential; /* exp(+mu) on forward hops in time, exp(-mu) on backward ones */
    qcu_complex_f64 diquark;   /* j */
    /* In place of exp(+mu) and exp(-mu): the factors on the links from each global time slice to
     * the next. The boundary applies on top of them. The operator keeps a copy. */
    const double *time_forward, *time_backward;
    double hop_factor[4]; /* anisotropy: multiplies both hops of a direction; default 1 */
    qcu_boundary boundary[4];
    qcu_normalisation normalisation;
    int link_reals; /* the smallest form to try: 8, 12 or 18, for SU(2) 4 or 8; default: the fastest
                     */
    bool use_csw_temporal; /* take csw_temporal, not csw, for the planes that contain t */
    qcu_clover_kind clover;
    double twist_even, twist_odd; /* added to `twist` on the sites of one parity */
} qcu_dirac_params;

/* From a host's own twist, diquark source and csw to qcu's, by its spinors' layout. */
QCU_API qcu_dirac_params qcu_translate_params(const qcu_layout *layout, qcu_dirac_params params);

/* With p the parity of the fields and q the other one. On Gor'kov fields G takes the place of M.
 * For QCU_FULL on four-spin fields, mode QCU_NORMAL is the upper block of G^+ G, which is
 * M^+ M + kappa^2 |j|^2; no other form on such fields contains j. */
typedef enum qcu_form {
    QCU_FULL,             /* M, on all sites */
    QCU_SCHUR_ASYMMETRIC, /* M_pp - M_pq M_qq^-1 M_qp */
    QCU_SCHUR_SYMMETRIC,  /* 1 - M_pp^-1 M_pq M_qq^-1 M_qp */
    QCU_HOP,              /* H, on all sites or from one parity to the other */
    QCU_DIAGONAL,         /* A */
    QCU_DIAGONAL_INVERSE
} qcu_form;

/* The operator follows the gauge field as it changes, and keeps it alive. */
QCU_API qcu_status qcu_dirac_create(qcu_context *context, qcu_gauge *gauge,
                                    const qcu_dirac_params *params, qcu_dirac **dirac);
QCU_API void qcu_dirac_destroy(qcu_dirac *dirac);

/* Of the fields that it acts on. <qcu/staggered.h> makes operators for other quarks, which the
 * solvers, eigensolvers, forces and terms take as well. Calls that have no meaning for them fail.
 */
QCU_API qcu_site_shape qcu_dirac_shape(const qcu_dirac *dirac);

/* A new twist keeps the clover term, and a new kappa the standard one. A failure keeps the old
 * parameters. */
QCU_API qcu_status qcu_dirac_set_params(qcu_context *context, qcu_dirac *dirac,
                                        const qcu_dirac_params *params);

/* out = F in, in the fields' storage and for all their columns. They may be the same field only for
 * the diagonal forms. */
QCU_API qcu_status qcu_dirac_apply(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                   qcu_mode mode, qcu_spinor *out, const qcu_spinor *in);

/* Makes now what a solve with this inner storage would make first: clover term, inverses and
 * compressed links. Gives the reals per link in use, if link_reals is not NULL. */
QCU_API qcu_status qcu_dirac_prepare(qcu_context *context, qcu_dirac *dirac, qcu_storage storage,
                                     int *link_reals);

/* ln det A on these sites; the imaginary part is in [-pi, pi]. */
QCU_API qcu_status qcu_dirac_log_det(qcu_context *context, qcu_dirac *dirac, qcu_sites sites,
                                     qcu_complex_f64 *log_det);

/* Replaces C, csw included, by the caller's, or returns to the library's if array is NULL. Once
 * the links change, the operator refuses to work until this is called again. So it does after a
 * new kappa or mass if the term has a trace, as an exponential one has and csw sigma F has not. */
QCU_API qcu_status qcu_dirac_import_clover(qcu_context *context, qcu_dirac *dirac,
                                           const void *array, const qcu_layout *layout);
QCU_API qcu_status qcu_dirac_export_clover(qcu_context *context, qcu_dirac *dirac, void *array,
                                           const qcu_layout *layout);

/* The same for hosts that keep A without its twist, or an untwisted A^-1, in an array for each
 * parity: even, then odd. C follows from the present kappa or mass. With a site table or an
 * even-odd order, each array has the positions of the whole lattice, or the two are the halves of
 * one such array. */
typedef struct qcu_diagonal_array {
    const void *array;
    qcu_form form; /* QCU_DIAGONAL or QCU_DIAGONAL_INVERSE */
    /* If set, the entries off the diagonal of a packed format, and `array` has only the reals on
     * it. The layout then has no strides. */
    const void *triangles;
} qcu_diagonal_array;
QCU_API qcu_status qcu_dirac_import_diagonal(qcu_context *context, qcu_dirac *dirac,
                                             const qcu_diagonal_array parts[2],
                                             const qcu_layout *layout);
QCU_API qcu_status qcu_dirac_export_diagonal(qcu_context *context, qcu_dirac *dirac, qcu_form form,
                                             qcu_sites sites, void *array,
                                             const qcu_layout *layout);

/* The layouts of the typed calls' arrays. Precision and memory follow from the call. */
typedef struct qcu_array_layouts {
    qcu_layout spinors, links, clover;
} qcu_array_layouts;

/* Operators in place on a caller's arrays: qcu_apply_hop_f64, qcu_apply_dirac_f64, and on su2hmc's
 * qcu_su2hmc_half_f64, qcu_su2hmc_gorkov_f64, qcu_su2hmc_field_strength_f64; in single precision
 * qcu_apply_hop_f32, qcu_apply_dirac_f32, qcu_su2hmc_half_f32, qcu_su2hmc_gorkov_f32 and
 * qcu_su2hmc_field_strength_f32. */
#ifndef QCU_WITHOUT_ARRAY_CALLS
#define QCU_TEMPLATE "../dirac/wilson/arrays/prototypes.inc.h"
#include "../core/each_precision.h"
#endif

#endif
