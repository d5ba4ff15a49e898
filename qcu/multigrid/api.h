/* Adaptive aggregation multigrid for M on four-spin fields. The transfer P consists of null
 * vectors, which M nearly annihilates, cut into blocks of sites and into chiralities. The operator
 * of the next level is P^+ M P, and its solution corrects the modes that a smoother leaves.
 *
 * An operator owns its hierarchy, and qcu_solve with QCU_MULTIGRID sets one up with the defaults if
 * there is none. All ranks make every call but qcu_multigrid_describe together. */
#ifndef QCU_MULTIGRID_API_H
#define QCU_MULTIGRID_API_H

#include "../dirac/api.h"

enum { QCU_MAX_COARSE_LEVELS = 3, QCU_MAX_VECTORS = 48 };

/* A zero means the default. Entry l of a list belongs to the step from level l to l + 1; level 0 is
 * M. */
typedef struct qcu_multigrid_params {
    int levels;                              /* 2 to 4, with the fine one */
    int block[QCU_MAX_COARSE_LEVELS][4];     /* must divide a rank's extents */
    int vectors[QCU_MAX_COARSE_LEVELS];      /* an even number; a coarse site has twice as many
                                                components */
    int smoothing[QCU_MAX_COARSE_LEVELS];    /* red-black sweeps on level l after its correction */
    double tolerance[QCU_MAX_COARSE_LEVELS]; /* of the solve on level l + 1 ... */
    int iterations[QCU_MAX_COARSE_LEVELS];   /* ... and its limit */
    int setup_smoothing;                     /* sweeps on the random vectors */
    int setup_rounds;                        /* of inverse iteration with the hierarchy itself */
    uint64_t seed;
} qcu_multigrid_params;

/* Sets up anew, after which QCU_AUTO uses it too. params may be NULL. */
QCU_API qcu_status qcu_multigrid_setup(qcu_context *context, qcu_dirac *dirac,
                                       const qcu_multigrid_params *params);
/* Frees the hierarchy, and forgets its parameters. */
QCU_API qcu_status qcu_multigrid_drop(qcu_context *context, qcu_dirac *dirac);

typedef struct qcu_multigrid_info {
    qcu_multigrid_params params;             /* as chosen; levels is 0 without a hierarchy */
    int local[1 + QCU_MAX_COARSE_LEVELS][4]; /* a rank's extents on each level */
    int setups;                              /* of the null vectors, from noise */
    int refreshes;                           /* of the null vectors, from those that there were */
    int updates;                             /* of the coarse operators alone */
    size_t memory;
} qcu_multigrid_info;

QCU_API qcu_multigrid_info qcu_multigrid_describe(const qcu_dirac *dirac);

/* The parts of a hierarchy. A coarse field is an array [site][chirality][vector] of this rank's
 * sites, x fastest, that kernels can reach. */

/* coarse = P^+ fine and fine = P coarse, for level 1 and one f32 column on any sites. */
QCU_API qcu_status qcu_multigrid_restrict(qcu_context *context, qcu_dirac *dirac,
                                          qcu_complex_f32 *coarse, const qcu_spinor *fine);
QCU_API qcu_status qcu_multigrid_prolong(qcu_context *context, qcu_dirac *dirac, qcu_spinor *fine,
                                         const qcu_complex_f32 *coarse);
/* The same between `level`, from 1 on, and the next. */
QCU_API qcu_status qcu_multigrid_restrict_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                 qcu_complex_f32 *coarser,
                                                 const qcu_complex_f32 *coarse);
QCU_API qcu_status qcu_multigrid_prolong_coarse(qcu_context *context, qcu_dirac *dirac, int level,
                                                qcu_complex_f32 *coarse,
                                                const qcu_complex_f32 *coarser);
/* The Galerkin operator of a level from 1 on, or its adjoint. */
QCU_API qcu_status qcu_multigrid_apply(qcu_context *context, qcu_dirac *dirac, int level,
                                       qcu_mode mode, qcu_complex_f32 *out,
                                       const qcu_complex_f32 *in);

/* The same three on a caller's own vectors and matrices. Fields are boxes of any extents, and one
 * parity is a box with an extent halved. All their arrays have the site index in the same place. */
typedef struct qcu_box_layout {
    int axis_order[4]; /* from fastest to slowest; default x y z t */
    bool site_fastest; /* the site follows all other indices; default: it leads them */
} qcu_box_layout;

typedef struct qcu_box_shape {
    int extent[4]; /* on this rank */
    int components;
} qcu_box_shape;

/* coarse[j] = sum over its block of conj(vectors[j][a]) fine[a], and fine[a] = vectors[j][a]
 * coarse[j]. The vectors lie on the fine box, and need be neither orthogonal nor split by
 * chirality. */
QCU_API qcu_status qcu_restrict_f64(qcu_context *context, const qcu_box_layout *layout,
                                    const qcu_box_shape *fine_shape,
                                    const qcu_box_shape *coarse_shape, qcu_complex_f64 *coarse,
                                    const qcu_complex_f64 *fine, const qcu_complex_f64 *vectors);
QCU_API qcu_status qcu_restrict_f32(qcu_context *context, const qcu_box_layout *layout,
                                    const qcu_box_shape *fine_shape,
                                    const qcu_box_shape *coarse_shape, qcu_complex_f32 *coarse,
                                    const qcu_complex_f32 *fine, const qcu_complex_f32 *vectors);
QCU_API qcu_status qcu_prolong_f64(qcu_context *context, const qcu_box_layout *layout,
                                   const qcu_box_shape *fine_shape,
                                   const qcu_box_shape *coarse_shape, qcu_complex_f64 *fine,
                                   const qcu_complex_f64 *coarse, const qcu_complex_f64 *vectors);
QCU_API qcu_status qcu_prolong_f32(qcu_context *context, const qcu_box_layout *layout,
                                   const qcu_box_shape *fine_shape,
                                   const qcu_box_shape *coarse_shape, qcu_complex_f32 *fine,
                                   const qcu_complex_f32 *coarse, const qcu_complex_f32 *vectors);

/* Matrices by [row][column], after the indices named. A sign is 0 for a step forward, 1 for one
 * back. */
typedef struct qcu_coarse_stencil_f64 {
    const qcu_complex_f64 *site;
    const qcu_complex_f64 *hops; /* [sign][direction] */
    /* [first sign][second sign][plane xy xz xt yz yt zt]; NULL for 9 points */
    const qcu_complex_f64 *diagonals;
    bool wrap_locally; /* each rank's box is periodic by itself */
} qcu_coarse_stencil_f64;

typedef struct qcu_coarse_stencil_f32 {
    const qcu_complex_f32 *site, *hops, *diagonals;
    bool wrap_locally;
} qcu_coarse_stencil_f32;

/* out(c) = the sum of each matrix at c times `in` at its neighbour, also where neighbours coincide.
 */
QCU_API qcu_status qcu_apply_coarse_f64(qcu_context *context, const qcu_box_layout *layout,
                                        const qcu_box_shape *shape,
                                        const qcu_coarse_stencil_f64 *stencil, qcu_complex_f64 *out,
                                        const qcu_complex_f64 *in);
QCU_API qcu_status qcu_apply_coarse_f32(qcu_context *context, const qcu_box_layout *layout,
                                        const qcu_box_shape *shape,
                                        const qcu_coarse_stencil_f32 *stencil, qcu_complex_f32 *out,
                                        const qcu_complex_f32 *in);

#endif
