/* PyQCU's libqcu.so, over qcu's public API.
 *
 * PyQCU stores t fastest and halves it, as qcu does x. So qcu's x y z t stand for PyQCU's t z y x
 * here, and a spin map turns the gamma matrices to match. All arrays are then in qcu's own order.
 */
#ifndef PYQCU_ADAPTER_H
#define PYQCU_ADAPTER_H

#include <qcu/qcu.h>

/* Every argument of an entry point. */
typedef long long address;

enum {
    P_LATTICE = 0,
    P_GRID = 5,
    P_PARITY = 9,
    P_DAGGER = 12,
    P_MAX_ITER,
    P_DATA_TYPE,
    P_SET_INDEX,
    P_LEVELS = 17,
    P_COARSE = 19, /* L_COUNT entries for each coarse level */
    P_VERBOSE = 51,
    P_SEED,
    P_COUNT = 54
};

enum { L_COMPONENTS, L_LATTICE, L_MAX_ITER = 5, L_SMOOTHING = 7, L_COUNT };
enum { MAX_COARSE_LEVELS = 4 };

/* A context with all that calls keep between them. Sets of one geometry in a thread share it. */
typedef struct cached_context {
    qcu_context_params params;
    qcu_context *context, *unturned;
    qcu_gauge *gauge;
    qcu_dirac *own, *supplied; /* with a clover term from the links, or from the caller */
    qcu_spinor *fields[2];
    void *scratch;
    size_t scratch_bytes;
} cached_context;

typedef struct set {
    int32_t params[P_COUNT];
    double mass, atol, sigma, coarse_tolerance[MAX_COARSE_LEVELS];
    bool ended, clover_checked;
    struct set *next_ended;
} set;

/* One call under way. */
typedef struct call {
    const char *name;
    set *set;
    const address *slots;
    const int32_t *live; /* params as they are now */
    qcu_storage precision;
    qcu_sites sites; /* of the set's parity */
    double kappa, started;
    cached_context *cached;
    qcu_context *context;
    int64_t number, entry; /* bytes of a complex number, and of one on all sites of a parity */
} call;

/* The set's lattice; this rank's part, periodic by itself; two copies of a time slice; or any. */
typedef enum geometry { WHOLE, LOCAL, SLICE, NO_LATTICE } geometry;

/* These wait for the device. */
call begin_call(const char *name, address set_ptrs, address params, geometry kind);
void end_call(const call *c);

/* The interface has no status, so a failure ends the process. */
__attribute__((format(printf, 2, 3))) _Noreturn void fail(const char *name, const char *format,
                                                          ...);
void check(const call *c, qcu_status status);
/* Checks qcu_NAME_f32 or qcu_NAME_f64, as the call's precision asks. */
#define ON_ARRAYS(c, name, ...)                                                                    \
    check(c, (c)->precision == QCU_F32 ? qcu_##name##_f32((c)->context, __VA_ARGS__)               \
                                       : qcu_##name##_f64((c)->context, __VA_ARGS__))
/* A line on standard output, from rank 0, if the set is verbose. */
__attribute__((format(printf, 2, 3))) void report(const call *c, const char *format, ...);
/* With a name, the address must not be 0. */
void *pointer(const call *c, address a, const char *name);
/* For two arrays of this many entries on one parity. */
void require_apart(const call *c, const void *a, const void *b, int entries, const char *names);
int world_rank(void);
double seconds(void);

cached_context *find_context(const call *c, const qcu_context_params *params);
/* A context whose ranks lie along PyQCU's own axes, as the halos of coarse stencils need. */
qcu_context *unturned_context(const call *c);
/* At least this many entries on one parity, until the next request. */
char *scratch(const call *c, int entries);
/* A tensor over an array of one parity; `columns` is 0 for a vector. */
qcu_tensor *wrap(const call *c, const void *array, int rows, int columns);

qcu_layout link_layout(const call *c);
qcu_layout spinor_layout(const call *c, qcu_sites sites);
qcu_layout clover_layout(const call *c);
qcu_dirac_params quark(const call *c, double csw);
/* The cached context's own operator on these links. */
qcu_dirac *operator_on(const call *c, const void *gauge, double csw);
qcu_spinor *field(const call *c, int which);

/* On arrays of one parity. `clover` has all 144 entries, or is NULL for the unit matrix. */
void hop(const call *c, qcu_sites sites, qcu_mode mode, void *out, const void *in,
         const void *gauge);
void multiply(const call *c, void *out, const void *clover, const void *in);
/* y = a x + b y */
void combine(const call *c, double a, const void *x, double b, void *y);
/* out = (A_oo - kappa^2 D A_ee^-1 D) in, with room for two arrays in `work`. */
void schur(const call *c, qcu_mode mode, void *out, const void *in, const void *gauge,
           const void *odd, const void *even_inverse, char *work);

/* A_oo and A_ee^-1, which are all that the Schur operator needs. NULL for Wilson quarks. */
typedef struct clover_arrays {
    const char *odd, *even_inverse;
} clover_arrays;

clover_arrays take_clover(const call *c, address oo, address ee_inv);
/* Fails unless each term given with its inverse agrees with it. */
void check_inverses(const call *c, address ee, address oo, address ee_inv, address oo_inv);
/* The cached context's operator with this term; NULL if the arrays are not two Hermitian blocks. */
qcu_dirac *operator_with(const call *c, const void *gauge, clover_arrays clover);

typedef struct coarse_operator {
    qcu_box_shape shape;
    const void *site, *hops, *diagonals; /* the last is NULL for 9 points */
    bool wrap_locally;
} coarse_operator;

extern const qcu_box_layout t_fastest;
void apply_stencil(const call *c, const coarse_operator *op, void *out, const void *in);

/* One cycle through the caller's coarse levels, as a preconditioner for `schur_operator`. */
qcu_operator open_multigrid(const call *c, const qcu_operator *schur_operator);
void close_multigrid(const qcu_operator *preconditioner);

#include "entry_points.h"

#endif
