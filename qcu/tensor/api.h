/* Fields with a small real or complex tensor at each site. Entries are in C order, and all operands
 * of a call are on the same sites. */
#ifndef QCU_TENSOR_API_H
#define QCU_TENSOR_API_H

#include "../field/api.h"

typedef struct qcu_tensor qcu_tensor;

enum { QCU_MAX_RANK = 8, QCU_MAX_ENTRIES = 1 << 16 };

typedef struct qcu_tensor_params {
    int shape[QCU_MAX_RANK]; /* ends at the first zero; all zero is a scalar */
    qcu_storage precision;   /* f64 (the default) or f32 */
    bool real_valued;
    qcu_sites sites;
    bool
        uniform; /* one value for the whole lattice, such as a spin matrix; the same on all ranks */
    /* If set, the tensor lives in this device memory of the caller's: [parity][entry][n / 2], with
     * n a site's number, x fastest, and complex numbers interleaved and aligned to their size. */
    void *memory;
} qcu_tensor_params;

/* Zero, unless it lives in the caller's memory. */
QCU_API qcu_status qcu_tensor_create(qcu_context *context, const qcu_tensor_params *params,
                                     qcu_tensor **tensor);
/* The entries from `first` on, under the shape and on the sites of `params`, whose other members
 * are not used. It shares the tensor's memory and keeps it alive. */
QCU_API qcu_status qcu_tensor_view(qcu_context *context, qcu_tensor *tensor, int first,
                                   const qcu_tensor_params *params, qcu_tensor **view);
QCU_API void qcu_tensor_destroy(qcu_tensor *tensor);
QCU_API qcu_tensor_params qcu_tensor_describe(const qcu_tensor *tensor);

/* By default [site][entry], or [entry][site] with site_fastest; colour_stride leads from one entry
 * to the next. A uniform tensor's array is just its entries. */
QCU_API qcu_status qcu_tensor_import(qcu_context *context, qcu_tensor *tensor, const void *array,
                                     const qcu_layout *layout);
QCU_API qcu_status qcu_tensor_export(qcu_context *context, const qcu_tensor *tensor, void *array,
                                     const qcu_layout *layout);
/* The same with the real and imaginary parts in two arrays of reals. */
QCU_API qcu_status qcu_tensor_import_split(qcu_context *context, qcu_tensor *tensor, const void *re,
                                           const void *im, const qcu_layout *layout);
QCU_API qcu_status qcu_tensor_export_split(qcu_context *context, const qcu_tensor *tensor, void *re,
                                           void *im, const qcu_layout *layout);

/* A spinor's shape ends in (spins, colours), and the indices before those count its columns. That
 * of links is (4, colours, colours). */
QCU_API qcu_status qcu_tensor_from_spinor(qcu_context *context, qcu_tensor *tensor,
                                          const qcu_spinor *spinor);
QCU_API qcu_status qcu_tensor_to_spinor(qcu_context *context, const qcu_tensor *tensor,
                                        qcu_spinor *spinor);
QCU_API qcu_status qcu_tensor_from_gauge(qcu_context *context, qcu_tensor *tensor,
                                         const qcu_gauge *gauge);
QCU_API qcu_status qcu_tensor_to_gauge(qcu_context *context, const qcu_tensor *tensor,
                                       qcu_gauge *gauge);

QCU_API qcu_status qcu_tensor_zero(qcu_context *context, qcu_tensor *out);
/* 1 where the last two indices are equal. */
QCU_API qcu_status qcu_tensor_identity(qcu_context *context, qcu_tensor *out);
/* Normal entries with <|z|^2> = 1. It takes one draw. */
QCU_API qcu_status qcu_tensor_normal(qcu_context *context, qcu_tensor *out, qcu_random *random);

/* Entry by entry, between tensors of one shape and any precisions. `out` may be `in`. */
QCU_API qcu_status qcu_tensor_copy(qcu_context *context, qcu_tensor *out, const qcu_tensor *in);
QCU_API qcu_status qcu_tensor_abs(qcu_context *context, qcu_tensor *out, const qcu_tensor *in);
/* The principal root. In a real `out` that of a negative number is NaN. */
QCU_API qcu_status qcu_tensor_sqrt(qcu_context *context, qcu_tensor *out, const qcu_tensor *in);
/* y = A x + B y. With B = 0, y is not read. */
QCU_API qcu_status qcu_tensor_caxpby(qcu_context *context, qcu_complex_f64 a, const qcu_tensor *x,
                                     qcu_complex_f64 b, qcu_tensor *y);

/* Over all entries, sites and ranks: the sum of x* y; the root of that of x* x; and whether
 * |x - y| <= atol + rtol |y| everywhere. */
QCU_API qcu_status qcu_tensor_vdot(qcu_context *context, const qcu_tensor *x, const qcu_tensor *y,
                                   qcu_complex_f64 *dot);
QCU_API qcu_status qcu_tensor_norm(qcu_context *context, const qcu_tensor *x, double *norm);
QCU_API qcu_status qcu_tensor_allclose(qcu_context *context, const qcu_tensor *x,
                                       const qcu_tensor *y, double rtol, double atol,
                                       bool *all_close);

/* out(x) = in(x - shifts), periodically, on all sites. */
QCU_API qcu_status qcu_tensor_roll(qcu_context *context, qcu_tensor *out, const qcu_tensor *in,
                                   const int shifts[4]);

/* On the last two indices, for each value of the others. A factor of rank 1 is a vector. */
QCU_API qcu_status qcu_tensor_matmul(qcu_context *context, qcu_tensor *out, const qcu_tensor *a,
                                     const qcu_tensor *b);
QCU_API qcu_status qcu_tensor_determinant(qcu_context *context, qcu_tensor *out,
                                          const qcu_tensor *in);
QCU_API qcu_status qcu_tensor_exponential(qcu_context *context, qcu_tensor *out,
                                          const qcu_tensor *in);
/* From (m, n) to (m, k) and (k, n), with k the smaller. R's diagonal is real and not negative, and
 * Q's columns are orthonormal at any rank. r may be NULL. */
QCU_API qcu_status qcu_tensor_qr(qcu_context *context, qcu_tensor *q, qcu_tensor *r,
                                 const qcu_tensor *in);

/* NumPy's einsum over the site indices, such as "ab,sb->sa". A * after an operand's indices
 * conjugates it. Operands have one precision, and `out` may be one of them. */
QCU_API qcu_status qcu_einsum(qcu_context *context, const char *subscripts, int count,
                              const qcu_tensor *const *operands, qcu_tensor *out);
/* The same, summed over the lattice or over each global time slice. `room` is the length of `sums`,
 * whose start takes the result's entries, or [t][entry]. */
QCU_API qcu_status qcu_einsum_sum(qcu_context *context, const char *subscripts, int count,
                                  const qcu_tensor *const *operands, int64_t room,
                                  qcu_complex_f64 *sums);
QCU_API qcu_status qcu_einsum_slices(qcu_context *context, const char *subscripts, int count,
                                     const qcu_tensor *const *operands, int64_t room,
                                     qcu_complex_f64 *sums);

#endif
