/* What one pass of the stencil computes. */
#ifndef QCU_DIRAC_PASS_H
#define QCU_DIRAC_PASS_H

#include "clover.h"

/* A coefficient that no kernel has to round. */
typedef struct qcu_number {
    double in_f64;
    float in_f32;
} qcu_number;

QCU_INLINE qcu_number qcu_number_of(double value) {
    const qcu_number number = {value, (float)value};
    return number;
}

/* A combination of H in and x. */
typedef struct qcu_weights {
    qcu_number hop, x;
    bool reads_x;
} qcu_weights;

QCU_PRIVATE qcu_weights qcu_weights_of(double hop, double x) {
    const qcu_weights weights = {qcu_number_of(hop), qcu_number_of(x), x != 0};
    return weights;
}

/* Kernels work on a column if its phase, in device memory, has one of the wanted bits. */
typedef struct qcu_gate {
    const int *phases; /* NULL: all columns */
    int wanted;
} qcu_gate;

QCU_INLINE bool qcu_gate_open(qcu_gate gate, int column) {
    return !gate.phases || (gate.phases[column] & gate.wanted);
}

/* Sums of a result t and two optional fields a and b, taken before t is stored: |t|^2, |a|^2, and
 * the complex t* a, b* t and b* a. */
enum { QCU_TT, QCU_AA, QCU_TA, QCU_BT = QCU_TA + 2, QCU_BA = QCU_BT + 2 };

typedef struct qcu_tail {
    bool summing;
    qcu_columns a, b;
    double *resident; /* as in qcu_batch */
} qcu_tail;

/* out = direct + blocks blocked + i g_5 twist_blocks twisted. Missing blocks and x are 0, missing
 * twist_blocks 1. `out` may be `x`. */
typedef struct qcu_pass {
    qcu_columns out, in, x;
    const void *blocks, *twist_blocks;
    int columns, parity; /* of out and x */
    bool adjoint, is_twisted;
    qcu_weights direct, blocked, twisted;
    qcu_gate gate;
    qcu_tail tail;
} qcu_pass;

/* With h = hop_scale H in and D a diagonal, out is: */
typedef enum qcu_finish {
    QCU_FINISH_SUM,    /* h + x */
    QCU_FINISH_ON_HOP, /* D h + x */
    QCU_FINISH_ON_X,   /* h + D x */
    QCU_FINISH_ON_SUM  /* D (h + x) */
} qcu_finish;

/* `in`, `x` and `d` may be NULL. `adjoint` applies to H and to D. */
QCU_PRIVATE qcu_pass qcu_pass_of(bool adjoint, const qcu_spinor *out, double hop_scale,
                                 const qcu_spinor *in, const qcu_spinor *x, qcu_finish finish,
                                 const qcu_diagonal *d) {
    const qcu_diagonal none = {NULL, NULL, 0, 0, 0};
    d = d ? d : &none;
    const double hop_under = finish & QCU_FINISH_ON_HOP ? hop_scale : 0,
                 x_under = x && finish & QCU_FINISH_ON_X;
    const double twist = adjoint ? -d->twist : d->twist;
    const qcu_pass pass = {qcu_columns_of(out),
                           qcu_columns_of(in),
                           qcu_columns_of(x),
                           d->blocks,
                           d->twist_blocks,
                           out->columns,
                           qcu_first_parity(out->sites),
                           adjoint,
                           twist != 0,
                           qcu_weights_of(hop_scale - hop_under + d->shift * hop_under,
                                          (x != NULL) - x_under + d->shift * x_under),
                           qcu_weights_of(d->scale * hop_under, d->scale * x_under),
                           qcu_weights_of(twist * hop_under, twist * x_under),
                           {NULL, 0},
                           {false, {NULL, 0}, {NULL, 0}, NULL}};
    return pass;
}

#endif
