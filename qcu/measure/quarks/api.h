/* Propagators, their sources and their contractions. docs/hadrons.md has the formulas.
 *
 * A correlator is a sum over each time slice with exp(-i p (x - source)), where p = 2 pi n / L.
 * Results are [channel][momentum][t], with t from the lattice's origin, on all ranks. */
#ifndef QCU_MEASURE_QUARKS_API_H
#define QCU_MEASURE_QUARKS_API_H

#include "../../invert/api.h"

/* A matrix in spin. */
typedef struct qcu_gamma {
    qcu_complex_f64 e[4][4];
} qcu_gamma;

/* A product of x, y, z, t, 5 and 1: "t5" is g_t g_5. Any other text gives NaN, which is refused. */
QCU_API qcu_gamma qcu_gamma_of(const char *product);
QCU_API qcu_gamma qcu_gamma_mul(qcu_gamma a, qcu_gamma b);
/* a + z b */
QCU_API qcu_gamma qcu_gamma_add(qcu_gamma a, qcu_complex_f64 z, qcu_gamma b);
QCU_API qcu_gamma qcu_gamma_scale(qcu_complex_f64 z, qcu_gamma a);
QCU_API qcu_gamma qcu_gamma_adjoint(qcu_gamma a);

/* Zero at first. Its columns take any call on spinors: qcu_smear_gaussian smears a source or sink.
 */
QCU_API qcu_status qcu_propagator_create(qcu_context *context, qcu_spinor_kind kind,
                                         qcu_propagator *propagator);
QCU_API void qcu_propagator_destroy(qcu_propagator *propagator);

typedef enum qcu_source_shape {
    QCU_POINT_SOURCE,
    QCU_WALL_SOURCE,
    QCU_GAUSSIAN_SOURCE /* exp(-r^2 / radius^2), for a fixed gauge; r goes the shortest way */
} qcu_source_shape;

/* f(x) exp(i p (x - site)) on the time slice of `site`, times 1 in spin and colour. */
typedef struct qcu_source_params {
    qcu_source_shape shape;
    int site[4];
    double radius;
    int momentum[3];
} qcu_source_params;

/* NULL params give a point at the origin. */
QCU_API qcu_status qcu_propagator_source(qcu_context *context, qcu_propagator *source,
                                         const qcu_source_params *params);

/* solution = M^-1 source, and the two may be the same. slice_tolerance defaults to 100 times the
 * tolerance. `results` is NULL, or has an entry for each column. */
QCU_API qcu_status qcu_propagator_solve(qcu_context *context, qcu_dirac *dirac,
                                        qcu_propagator *solution, const qcu_propagator *source,
                                        const qcu_solve_params *params, qcu_solve_result *results);

/* The n of each momentum. A NULL list is the one at rest. */
typedef struct qcu_momentum_list {
    int count;
    const int *n; /* [count][3] */
} qcu_momentum_list;

/* Which quarks a matrix in spin joins. All but the first need two colours, and all but the first
 * two a Gor'kov propagator. */
typedef enum qcu_pair_kind {
    QCU_MESON, /* of isospin 1 */
    QCU_DIQUARK,
    QCU_ANTIDIQUARK,
    QCU_ISOSCALAR_MESON, /* this and the next two: the connected part */
    QCU_HIGGS,           /* the sum of diquark and antidiquark that is in phase with j, ... */
    QCU_GOLDSTONE        /* ... and that across it */
} qcu_pair_kind;

typedef struct qcu_meson {
    qcu_gamma sink, source;
    qcu_pair_kind kind;
} qcu_meson;

/* From two products: qcu_meson_of("t5", "5") is the axial correlator. */
QCU_API qcu_meson qcu_meson_of(const char *sink, const char *source);

/* tr[sink S source g_5 S'^+ g_5], with S `quark` and S' `other`. They may be the same. For a meson,
 * S' is solved at minus the antiquark's chemical potential and twist. */
QCU_API qcu_status qcu_contract_mesons(qcu_context *context, const qcu_propagator *quark,
                                       const qcu_propagator *other, int count,
                                       const qcu_meson *mesons, const qcu_momentum_list *momenta,
                                       qcu_complex_f64 *correlators);

/* mass[t] = (axial(t + 1) - axial(t - 1)) / 4 pion(t); NaN on and next to a dead slice. */
QCU_API qcu_status qcu_pcac_mass(qcu_context *context, const qcu_propagator *quark,
                                 const qcu_propagator *other, double *mass);

/* The field (q_0^T diquark q_1) q_2. `exchange` weighs the term that swaps q_0 and q_2. */
typedef struct qcu_baryon {
    qcu_gamma diquark, projector;
    double exchange;
} qcu_baryon;

/* With the projector (1 + g_t) / 2; and with (1 + g_t) (1 - i g_x g_y) / 2, for spin 3/2. */
QCU_API qcu_baryon qcu_nucleon(void);
QCU_API qcu_baryon qcu_delta(void);

/* Three colours. The proton's quarks are u, d, u. */
QCU_API qcu_status qcu_contract_baryon(qcu_context *context, const qcu_propagator *const quarks[3],
                                       const qcu_baryon *baryon, const qcu_momentum_list *momenta,
                                       qcu_complex_f64 *correlators);

/* Where a three-point function ends. */
typedef struct qcu_sink {
    int t, momentum[3];
} qcu_sink;

/* The source of a sequential propagator, which is solved as `other` is. Contracted as `other` with
 * the quark, the meson (G, B) is then the two-point function (gamma, B) at the sink, with G
 * inserted in the quark's line at time t. */
QCU_API qcu_status qcu_meson_sequential_source(qcu_context *context, qcu_propagator *source,
                                               const qcu_propagator *other, qcu_gamma gamma,
                                               const qcu_sink *sink);

/* The same for a baryon, with B = 1. `lines` has a bit for each quark that takes the insertion: 5
 * for the proton's u quarks, and 2 for its d. */
QCU_API qcu_status qcu_baryon_sequential_source(qcu_context *context, qcu_propagator *source,
                                                const qcu_propagator *const quarks[3],
                                                const qcu_baryon *baryon, int lines,
                                                const qcu_sink *sink);

/* In place of G, the conserved vector current of the quark's operator, on the links from x along
 * `axis`. B is `gamma`. */
QCU_API qcu_status qcu_contract_current(qcu_context *context, qcu_dirac *dirac,
                                        const qcu_propagator *quark,
                                        const qcu_propagator *sequential, int axis, qcu_gamma gamma,
                                        const qcu_momentum_list *momenta,
                                        qcu_complex_f64 *correlators);

/* A partition of a spinor's components. Its parts count colour fastest, then spin, parity, time. */
typedef struct qcu_dilution {
    int time; /* slices that differ by a multiple of this go together; 0: all do */
    bool parity, spin, colour;
} qcu_dilution;

QCU_API int qcu_dilution_parts(const qcu_spinor *noise, const qcu_dilution *dilution);

/* The columns of `sources` become the parts of the one column `noise`, from part `first` on. Both
 * are f64 and on all sites. */
QCU_API qcu_status qcu_source_diluted(qcu_context *context, qcu_spinor *sources,
                                      const qcu_spinor *noise, const qcu_dilution *dilution,
                                      int first);

typedef struct qcu_quark_loop_params {
    int vectors; /* of complex Z2 noise; 2 or more */
    qcu_dilution dilution;
    qcu_spinor_kind kind;
    const qcu_solve_params *solve; /* or NULL */
} qcu_quark_loop_params;

/* Disconnected loops tr[sink S(x, x)], with phases from the origin: their means over the noise, and
 * the standard errors of the real and imaginary parts. */
QCU_API qcu_status qcu_quark_loops(qcu_context *context, qcu_dirac *dirac,
                                   const qcu_quark_loop_params *params, qcu_random *random,
                                   int count, const qcu_meson *mesons,
                                   const qcu_momentum_list *momenta, qcu_complex_f64 *means,
                                   qcu_complex_f64 *errors);

#endif
