/* The one linear operator: a form of a Dirac operator, a coarse level, a preconditioner or a
 * caller's function. The Krylov methods know nothing else of a system.
 *
 * An operator is prepared for one storage and batch width, with its work space in a scope, so that
 * applying it neither fails nor allocates. All ranks apply it together. */
#ifndef QCU_SOLVE_LINEAR_OPERATOR_H
#define QCU_SOLVE_LINEAR_OPERATOR_H

#include "../field/field.h"
#include "../lattice/loop.h"
#include "api.h"

/* Kernels work on a column if its state, in device memory, has one of the wanted bits. */
typedef struct qcu_active_mask {
    const int *states; /* NULL: all columns */
    int wanted;
} qcu_active_mask;

QCU_INLINE bool qcu_is_active(qcu_active_mask active, int column) {
    return !active.states || (active.states[column] & active.wanted);
}

/* Sums of a result t and two optional fields a and b, taken before t is stored: |t|^2, |a|^2, and
 * the complex t* a, b* t and b* a. */
enum { QCU_TT, QCU_AA, QCU_TA, QCU_BT = QCU_TA + 2, QCU_BA = QCU_BT + 2 };

typedef struct qcu_reduction {
    bool summing;
    qcu_columns a, b;
    double *resident; /* as in qcu_batch */
} qcu_reduction;

/* What a solver asks for along with an application. Zeroed, it is all columns and no sums. */
typedef struct qcu_fused {
    qcu_active_mask active;
    qcu_reduction reduction;
} qcu_fused;

typedef enum qcu_trait {
    QCU_HERMITIAN = 1,   /* and positive definite */
    QCU_HAS_ADJOINT = 2, /* it takes QCU_ADJOINT */
    QCU_RECORDABLE = 4,  /* it only launches kernels and halos, as a device loop needs */
    QCU_FUSES = 8, /* it obeys all of qcu_fused; others may write any column, and take no sums */
    QCU_SYMMETRIC_SCHUR = 16, /* it is M_pp^-1 times the Schur complement of its blocks */
    QCU_BY_PARITIES = 32      /* a kernel for each parity, so it has no one sum even if it fuses */
} qcu_trait;

typedef struct qcu_linear_operator qcu_linear_operator;

typedef enum qcu_hop_end { QCU_AS_IT_IS, QCU_THEN_INVERSE } qcu_hop_end;

/* The blocks of the operator M, or of M^+, behind a Schur complement. p is the parity of `out`. */
typedef struct qcu_blocks {
    /* out = M_pp in or M_pp^-1 in. NULL if M_pp is 1. */
    void (*diagonal)(const qcu_linear_operator *schur, qcu_mode mode, qcu_block block,
                     const qcu_field *out, const qcu_field *in);
    /* out = x - M_pq in, or M_pp^-1 times that. x may be NULL, or be `out`. */
    void (*hop)(const qcu_linear_operator *schur, qcu_mode mode, qcu_hop_end end,
                const qcu_field *out, const qcu_field *in, const qcu_field *x);
} qcu_blocks;

typedef void (*qcu_application)(const qcu_linear_operator *op, qcu_mode mode, const qcu_field *out,
                                const qcu_field *in, const qcu_fused *fused);

struct qcu_vector_arguments;

struct qcu_linear_operator {
    qcu_application apply;
    qcu_field like;  /* the pattern of its input, with the most columns that it takes */
    unsigned traits; /* of qcu_trait */
    void *self;
    const qcu_blocks *blocks; /* of a Schur complement; otherwise NULL */
    /* If set, vectors.h's kernel of moves, compiled for the shape of `like`. */
    QCU_KERNEL_OF(struct qcu_vector_arguments) moves;
};

QCU_PRIVATE qcu_linear_operator qcu_operator_of(qcu_application apply, void *self,
                                                const qcu_field *like, unsigned traits) {
    const qcu_linear_operator op = {
        apply, qcu_pattern_like(like, like->storage, like->columns), traits, self, NULL, NULL};
    return op;
}

QCU_PRIVATE qcu_active_mask qcu_all_columns(void) {
    const qcu_active_mask all = QCU_ZEROED;
    return all;
}

QCU_PRIVATE void qcu_apply_masked(const qcu_linear_operator *op, qcu_mode mode,
                                  const qcu_field *out, const qcu_field *in,
                                  qcu_active_mask active) {
    qcu_fused fused = QCU_ZEROED;
    fused.active = active;
    op->apply(op, mode, out, in, &fused);
    qcu_allow_interruption(out->context);
}

QCU_PRIVATE void qcu_apply_operator(const qcu_linear_operator *op, qcu_mode mode,
                                    const qcu_field *out, const qcu_field *in) {
    qcu_apply_masked(op, mode, out, in, qcu_all_columns());
}

/* The storage of a solver's iteration unless the caller names one. 16 bits gain only where memory
 * traffic is the limit: not on the CPU, and not on a lattice too small to fill a GPU. */
QCU_PRIVATE qcu_storage qcu_fastest_storage(const qcu_context *context) {
    const bool traffic_bound = QCU_ON_GPU && context->geometry.sites >= 16384;
    return QCU_WITH_I16 && traffic_bound ? QCU_I16 : QCU_WITH_F32 ? QCU_F32 : QCU_F64;
}

/* Whether a device loop can hold it. A missing operator is no obstacle. */
QCU_PRIVATE bool qcu_can_record(const qcu_linear_operator *op) {
    return !op || (op->traits & QCU_RECORDABLE && qcu_loops_span_ranks(op->like.context));
}

#endif
