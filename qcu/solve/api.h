/* Linear operators as a caller gives them to the solvers, and the names of the Krylov methods.
 * invert/api.h has the calls that solve. */
#ifndef QCU_SOLVE_API_H
#define QCU_SOLVE_API_H

#include "../field/api.h"

/* An operator F itself, F^+, or F^+ F. */
typedef enum qcu_mode { QCU_PLAIN, QCU_ADJOINT, QCU_NORMAL } qcu_mode;

/* X(enumerator, name) */
#define QCU_METHOD_LIST(X)                                                                         \
    X(QCU_AUTO, "auto")                                                                            \
    X(QCU_CG, "cg") X(QCU_BICGSTAB, "bicgstab") X(QCU_GCR, "gcr") X(QCU_MULTIGRID, "mg")
#define QCU_METHOD_ENUMERATOR(id, name) id,
typedef enum qcu_method { QCU_METHOD_LIST(QCU_METHOD_ENUMERATOR) QCU_METHOD_COUNT } qcu_method;

/* The blocks of an operator A between the parities: p is that of the result, q the other one. */
typedef enum qcu_block {
    QCU_DIAGONAL_BLOCK, /* A_pp */
    QCU_INVERSE_BLOCK,  /* A_pp^-1 */
    QCU_HOP_BLOCK       /* A_pq */
} qcu_block;

/* out = A in, on fields with the shape of x and b. It may call qcu with the same context; the
 * fields are valid during the call only. */
typedef qcu_status (*qcu_apply_function)(qcu_context *context, void *user, qcu_field *out,
                                         const qcu_field *in);

/* The same for a block of A, or with QCU_ADJOINT of A^+, on fields of one parity each. */
typedef qcu_status (*qcu_block_function)(qcu_context *context, void *user, qcu_block block,
                                         qcu_mode mode, qcu_field *out, const qcu_field *in);

/* A caller's linear operator. */
typedef struct qcu_operator {
    qcu_apply_function apply;
    qcu_apply_function apply_adjoint; /* optional; lets CG solve a system that is not Hermitian */
    void *user;
    bool hermitian;     /* and positive definite */
    bool takes_f32;     /* the functions work on f32 fields as well as on f64 ones, ... */
    bool takes_i16;     /* ... and on 16-bit ones too */
    bool takes_batches; /* they work on fields of up to 12 columns */
    /* They only launch kernels and halo exchanges, with no sum or wait, and once they have run they
     * allocate nothing. The ranks then do not compare their status after each call, and one GPU
     * runs the iteration without the host, calling them only to record their launches. */
    bool only_enqueues;
    /* Optional: a solve on all sites then iterates with A^ = A_ee - A_eo A_oo^-1 A_oe. It is called
     * with QCU_ADJOINT only if apply_adjoint is set. */
    qcu_block_function apply_block;
    bool hermitian_schur; /* A^ is Hermitian and positive definite, although A is not */
    bool on_even_sites;   /* a preconditioner that approximates A^^-1, and not A^-1 */
} qcu_operator;

#endif
