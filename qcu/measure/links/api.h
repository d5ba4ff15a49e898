/* Measurements on the links: gradient flow, energy and charge, smearing, loops and gauge fixing.
 * docs/measurements.md has the formulas. */
#ifndef QCU_MEASURE_LINKS_API_H
#define QCU_MEASURE_LINKS_API_H

#include "../../gauge/api.h"
#include "../../solve/api.h"

#define QCU_FLOW_TOLERANCE 5e-4

/* A gradient flow and how far it has come. Zeroed, it is the Wilson flow with an adaptive step. */
typedef struct qcu_gradient_flow {
    double c1;        /* of its action: 0, QCU_SYMANZIK or QCU_IWASAKI */
    double step;      /* if set, a fixed one */
    bool euler;       /* first order at a fixed step, in place of third */
    double tolerance; /* on a link's error in an adaptive step; default QCU_FLOW_TOLERANCE */

    /* The calls keep these up. */
    double time, next_step;
    int steps;
} qcu_gradient_flow;

/* One step, which is cut short so as not to pass `until`. That may be INFINITY. */
QCU_API qcu_status qcu_flow_step(qcu_context *context, qcu_gauge *gauge, qcu_gradient_flow *flow,
                                 double until);

/* Steps until flow->time is `until`. After a failure the links are those of flow->time. */
QCU_API qcu_status qcu_flow_until(qcu_context *context, qcu_gauge *gauge, qcu_gradient_flow *flow,
                                  double until);

/* The energy is a mean over sites, and the sum of its two parts. The charge is a sum over sites. */
typedef struct qcu_densities {
    double energy, spatial_energy, temporal_energy, charge;
} qcu_densities;

/* From the clover leaves, and improved by their rectangles. */
typedef struct qcu_topology {
    qcu_densities plain, improved;
} qcu_topology;

typedef enum qcu_leaves { QCU_PLAIN_LEAVES, QCU_IMPROVED_LEAVES } qcu_leaves;

/* `slices` is NULL, or has an entry for each time slice. QCU_PLAIN_LEAVES takes a quarter of the
 * time, and leaves NaN in `improved`. */
QCU_API qcu_status qcu_measure_topology(qcu_context *context, const qcu_gauge *gauge,
                                        qcu_leaves leaves, qcu_topology *total,
                                        qcu_topology *slices);

/* Where t^2 E reaches `reference`, and the root of the time at which t d/dt of that does. */
typedef struct qcu_scales {
    double t0, w0;
} qcu_scales;

/* From energies at rising flow times. `reference` defaults to 0.3. A scale is NaN until reached. */
QCU_API qcu_scales qcu_flow_scales(int count, const double *times, const double *energies,
                                   double reference);

typedef enum qcu_smearing_kind { QCU_STOUT, QCU_APE, QCU_HYP } qcu_smearing_kind;

typedef struct qcu_link_smearing {
    qcu_smearing_kind kind;
    int steps;       /* 0 copies the links */
    double weight;   /* stout's rho, or that of the staples in APE's U + weight S */
    double alpha[3]; /* of HYP, from the outermost level in. In space there are two */
    bool spatial;    /* the time links stay as they are, and take no part */
} qcu_link_smearing;

/* `out` may be `in`. APE and HYP project to the nearest matrix of SU(N), exactly. */
QCU_API qcu_status qcu_smear_links(qcu_context *context, const qcu_gauge *in,
                                   const qcu_link_smearing *smearing, qcu_gauge *out);

/* loops[(r - 1) max_t + t - 1] is the mean of Re tr / N of r links along an axis of space by t in
 * time. Neither may exceed the lattice. */
QCU_API qcu_status qcu_wilson_loops(qcu_context *context, const qcu_gauge *gauge, int max_r,
                                    int max_t, double *loops);

/* correlator[r] is the mean of Re P(x) P(x + r k)* over sites and the axes k of space, for r from 0
 * to max_r. P is tr / N of the links around time. */
QCU_API qcu_status qcu_polyakov_correlator(qcu_context *context, const qcu_gauge *gauge, int max_r,
                                           double *correlator);

/* A gauge transformation is an f64 field with a matrix g(x) of SU(N) at each site, row after row.
 * This one is 1, and goes to qcu_field_destroy. */
QCU_API qcu_status qcu_transformation_create(qcu_context *context, qcu_field **g);
QCU_API qcu_status qcu_transformation_haar(qcu_context *context, qcu_field *g, qcu_random *random);

/* U_mu(x) = g(x) U_mu(x) g(x + mu)^+, or with QCU_ADJOINT its inverse. A fixed boundary in time
 * takes g as 1. */
QCU_API qcu_status qcu_transform_gauge(qcu_context *context, const qcu_field *g, qcu_mode mode,
                                       qcu_gauge *gauge);

/* g(x) or its adjoint on every colour vector of a field whose last index is the colour. */
QCU_API qcu_status qcu_transform_field(qcu_context *context, const qcu_field *g, qcu_mode mode,
                                       qcu_field *field);

typedef enum qcu_gauge_condition { QCU_LANDAU, QCU_COULOMB } qcu_gauge_condition;

typedef struct qcu_fixing_params {
    qcu_gauge_condition condition;
    double tolerance;   /* on theta; default 1e-14 */
    int max_iterations; /* default 100000 */
    double relaxation;  /* omega, from 1 to below 2; default: from the rate of convergence */
} qcu_fixing_params;

typedef struct qcu_fixing_result {
    double link_trace; /* over the directions that are fixed */
    double theta;      /* the mean over sites of tr D^+ D / N, with D the divergence of A */
    int iterations;
} qcu_fixing_result;

/* Transforms the links to a local maximum of their trace, and sets `g` to that transformation. A
 * failure leaves both as they were. params, g and result may be NULL. */
QCU_API qcu_status qcu_gauge_fix(qcu_context *context, qcu_gauge *gauge,
                                 const qcu_fixing_params *params, qcu_field *g,
                                 qcu_fixing_result *result);

#endif
