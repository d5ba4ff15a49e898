/* Operations entry by entry, and sums over all entries. */
#ifndef QCU_TENSOR_POINTWISE_H
#define QCU_TENSOR_POINTWISE_H

#include "../field/sources.h"
#include "tensor.h"

typedef enum qcu_pointwise {
    QCU_SET_IDENTITY,
    QCU_SET_COPY, /* or zero, without an input */
    QCU_SET_ABS,
    QCU_SET_SQRT,
    QCU_SET_COMBINATION
} qcu_pointwise;

typedef struct qcu_pointwise_arguments {
    qcu_pointwise operation;
    qcu_complex_f64 a, b;
    qcu_random random;
    qcu_geometry geometry;
    qcu_entries out, in;
    int first_parity, count, rows, columns;
} qcu_pointwise_arguments;

QCU_DEVICE qcu_complex_f64 qcu_principal_root(qcu_complex_f64 z) {
    const double larger = sqrt(0.5 * fabs(z.re) + 0.5 * hypot(z.re, z.im)),
                 smaller = larger == 0 ? 0 : 0.5 * fabs(z.im) / larger;
    return z.re >= 0 ? qcu_cmake_f64(larger, copysign(smaller, z.im))
                     : qcu_cmake_f64(smaller, copysign(larger, z.im));
}

/* An item has a site in each lane. A uniform tensor's one site takes the stream of the origin. */
QCU_KERNEL(qcu_normal_kernel, qcu_pointwise_arguments) {
    const qcu_pointwise_arguments *a = QCU_ARGUMENTS(qcu_pointwise_arguments);
    const int parity = QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (item) {
        qcu_streams streams = {a->random, {0}, {0}};
        for (int lane = 0, x[4]; a->out.site_stride && lane < QCU_LANES_F64; ++lane) {
            qcu_tensor_coordinates(&a->geometry, a->first_parity + parity,
                                   QCU_LANES_F64 * item + lane, x);
            streams.sites[lane] = qcu_global_site(&a->geometry, x);
        }
        for (int entry = 0; entry < a->count; ++entry) {
            qcu_complex_v64 z = qcu_cscale_v64(qcu_splat_v64(a->out.real_valued ? sqrt(2.0) : 1),
                                               qcu_gaussian_pairs(&streams));
            for (int lane = 0; lane < QCU_LANES_F64; ++lane)
                qcu_put_entry(&a->out, parity, QCU_LANES_F64 * item + lane, entry,
                              qcu_cmake_f64(QCU_LANE(z.re, lane), QCU_LANE(z.im, lane)));
        }
    }
}

QCU_KERNEL(qcu_pointwise_kernel, qcu_pointwise_arguments) {
    const qcu_pointwise_arguments *a = QCU_ARGUMENTS(qcu_pointwise_arguments);
    const qcu_entries in = a->in, out = a->out;
    const int parity = QCU_BATCH_INDEX;
    for (int entry = 0; entry < a->count; ++entry)
        QCU_FOR_ITEMS (site) {
            qcu_complex_f64 z =
                in.data ? qcu_get_entry(&in, parity, site, entry) : qcu_cmake_f64(0, 0);
            switch (a->operation) {
            case QCU_SET_IDENTITY: z.re = entry % a->columns == entry / a->columns % a->rows; break;
            case QCU_SET_ABS: z = qcu_cmake_f64(hypot(z.re, z.im), 0); break;
            case QCU_SET_SQRT:
                z = out.real_valued ? qcu_cmake_f64(sqrt(z.re), 0) : qcu_principal_root(z);
                break;
            case QCU_SET_COMBINATION:
                z = qcu_cmul_f64(a->a, z);
                if (a->b.re != 0 || a->b.im != 0)
                    z = qcu_cmul_add_f64(a->b, qcu_get_entry(&out, parity, site, entry), z);
                break;
            default: break;
            }
            qcu_put_entry(&out, parity, site, entry, z);
        }
}

/* `in` may be NULL. */
QCU_PRIVATE qcu_pointwise_arguments qcu_pointwise_of(qcu_pointwise operation, const qcu_tensor *out,
                                                     const qcu_tensor *in) {
    qcu_pointwise_arguments a = QCU_ZEROED;
    a.operation = operation;
    a.geometry = out->context->geometry;
    a.out = out->entries;
    a.in = in ? in->entries : a.in;
    a.first_parity = qcu_first_parity(out->params.sites);
    a.count = out->count;
    a.rows = out->params.shape[out->rank < 2 ? 0 : out->rank - 2];
    a.columns = out->params.shape[out->rank < 2 ? 0 : out->rank - 1];
    return a;
}

QCU_PRIVATE void qcu_set_entries(qcu_pointwise operation, const qcu_tensor *out,
                                 const qcu_tensor *in) {
    const qcu_pointwise_arguments a = qcu_pointwise_of(operation, out, in);
    qcu_launch_on_tensor(out, qcu_pointwise_kernel, &a);
}

QCU_API qcu_status qcu_tensor_zero(qcu_context *context, qcu_tensor *out) {
    if (QCU_BEGIN(context, QCU_OWN(context, out)))
        qcu_set_entries(QCU_SET_COPY, out, NULL);
    return qcu_leave(context);
}

QCU_PRIVATE bool qcu_check_matrices(qcu_context *context, const qcu_tensor *t, const char *name) {
    return QCU_REQUIRE_OWN(context, t, name) &&
           QCU_MATCH(context, t->rank >= 2, "%s has rank %d, so it holds no matrices", name,
                     t->rank);
}

QCU_API qcu_status qcu_tensor_identity(qcu_context *context, qcu_tensor *out) {
    if (QCU_BEGIN(context, qcu_check_matrices(context, out, "out")))
        qcu_set_entries(QCU_SET_IDENTITY, out, NULL);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_normal(qcu_context *context, qcu_tensor *out, qcu_random *random) {
    if (QCU_BEGIN(context, QCU_OWN(context, out) && qcu_check_random(context, random))) {
        qcu_pointwise_arguments a = qcu_pointwise_of(QCU_SET_COPY, out, NULL);
        a.random = *random;
        ++random->draw;
        qcu_launch_each(context, qcu_normal_kernel, &a,
                        (qcu_tensor_sites(out) - 1) / QCU_LANES_F64 + 1,
                        qcu_parities_of(out->params.sites));
    }
    return qcu_leave(context);
}

QCU_PRIVATE qcu_status qcu_map_tensor(qcu_context *context, const char *call,
                                      qcu_pointwise operation, const qcu_tensor *out,
                                      const qcu_tensor *in) {
    qcu_tensor like = in ? *in : qcu_no_tensor;
    like.params.real_valued |= operation == QCU_SET_ABS;
    if (qcu_enter(context, call) &&
        qcu_all_ok(context, QCU_OWN(context, in) && qcu_check_result(context, out, "out", like) &&
                                qcu_check_in_place(out, in)))
        qcu_set_entries(operation, out, in);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_copy(qcu_context *context, qcu_tensor *out, const qcu_tensor *in) {
    return qcu_map_tensor(context, __func__, QCU_SET_COPY, out, in);
}

QCU_API qcu_status qcu_tensor_abs(qcu_context *context, qcu_tensor *out, const qcu_tensor *in) {
    return qcu_map_tensor(context, __func__, QCU_SET_ABS, out, in);
}

QCU_API qcu_status qcu_tensor_sqrt(qcu_context *context, qcu_tensor *out, const qcu_tensor *in) {
    return qcu_map_tensor(context, __func__, QCU_SET_SQRT, out, in);
}

QCU_API qcu_status qcu_tensor_caxpby(qcu_context *context, qcu_complex_f64 a, const qcu_tensor *x,
                                     qcu_complex_f64 b, qcu_tensor *y) {
    qcu_tensor like = x ? *x : qcu_no_tensor;
    like.params.real_valued &= a.im == 0 && b.im == 0;
    if (QCU_BEGIN(context, QCU_OWN(context, x) && qcu_check_result(context, y, "y", like) &&
                               qcu_check_in_place(y, x) &&
                               qcu_check_number(context, a.re, "a.re") &&
                               qcu_check_number(context, a.im, "a.im") &&
                               qcu_check_number(context, b.re, "b.re") &&
                               qcu_check_number(context, b.im, "b.im"))) {
        qcu_pointwise_arguments arguments = qcu_pointwise_of(QCU_SET_COMBINATION, y, x);
        arguments.a = a;
        arguments.b = b;
        qcu_launch_on_tensor(y, qcu_pointwise_kernel, &arguments);
    }
    return qcu_leave(context);
}

typedef struct qcu_compare_arguments {
    qcu_entries x, y;
    int parities, count;
    double scale; /* of both operands in x* y; 0 to count the entries that are not close */
    double rtol, atol;
} qcu_compare_arguments;

QCU_KERNEL(qcu_compare_kernel, qcu_compare_arguments) {
    const qcu_compare_arguments *a = QCU_ARGUMENTS(qcu_compare_arguments);
    qcu_complex_f64 sum = {0, 0};
    for (int n = 0; n < a->parities * a->count; ++n)
        QCU_FOR_SUMMED_ITEMS (site) {
            const int parity = n >= a->count, entry = n - parity * a->count;
            const qcu_complex_f64 x = qcu_get_entry(&a->x, parity, site, entry),
                                  y = qcu_get_entry(&a->y, parity, site, entry);
            if (a->scale != 0) {
                sum = qcu_cadd_f64(sum, qcu_cproduct_f64(qcu_cscale_f64(a->scale, x), true,
                                                         qcu_cscale_f64(a->scale, y)));
            } else if (x.re != y.re || x.im != y.im) {
                const double gap = hypot(x.re - y.re, x.im - y.im);
                sum.re += !(isfinite(gap) && gap <= a->atol + a->rtol * hypot(y.re, y.im));
            }
        }
    const double sums[2] = {sum.re, sum.im};
    QCU_SUBMIT_SUMS(sums, 2);
}

/* Collective. A uniform tensor counts once. */
QCU_PRIVATE qcu_complex_f64 qcu_compare_tensors(const qcu_tensor *x, const qcu_tensor *y,
                                                double scale, double rtol, double atol) {
    qcu_context *context = x->context;
    const qcu_tensor_params *p = x->params.uniform ? &y->params : &x->params;
    const qcu_compare_arguments a = {
        x->entries, y->entries, qcu_parities_of(p->sites), x->count, scale, rtol, atol};
    double sums[2];
    qcu_sum_items(context, qcu_compare_kernel, &a,
                  p->uniform ? context->comm.rank == 0 : context->geometry.sites, QCU_HEAVY_ITEMS,
                  sums, 2);
    return qcu_cmake_f64(sums[0], sums[1]);
}

/* x and y can be compared, and `result` has a place. */
QCU_PRIVATE bool qcu_check_comparison(qcu_context *context, const qcu_tensor *x,
                                      const qcu_tensor *y, const void *result) {
    return QCU_OWN(context, x) && QCU_OWN(context, y) && qcu_check_shape(y, "y", x) &&
           (y->params.uniform || qcu_check_tensor_sites(y, "y", x, "x")) &&
           QCU_REQUIRE_SET(context, result);
}

QCU_API qcu_status qcu_tensor_vdot(qcu_context *context, const qcu_tensor *x, const qcu_tensor *y,
                                   qcu_complex_f64 *dot) {
    if (QCU_BEGIN(context, qcu_check_comparison(context, x, y, dot))) {
        *dot = qcu_compare_tensors(x, y, 1, 0, 0);
        qcu_check_finite(context, (double *)dot, 2, "an operand");
    }
    return qcu_leave(context);
}

/* A square that over- or underflows is measured again. */
QCU_API qcu_status qcu_tensor_norm(qcu_context *context, const qcu_tensor *x, double *norm) {
    if (QCU_BEGIN(context, qcu_check_comparison(context, x, x, norm))) {
        const double square = qcu_compare_tensors(x, x, 1, 0, 0).re,
                     scale = ldexp(1, square < 1 ? 600 : -600);
        *norm = square > 1e-200 && square < 1e200
                    ? sqrt(square)
                    : sqrt(qcu_compare_tensors(x, x, scale, 0, 0).re) / scale;
        qcu_check_finite(context, norm, 1, "x");
    }
    return qcu_leave(context);
}

QCU_API qcu_status qcu_tensor_allclose(qcu_context *context, const qcu_tensor *x,
                                       const qcu_tensor *y, double rtol, double atol,
                                       bool *all_close) {
    if (QCU_BEGIN(context,
                  qcu_check_comparison(context, x, y, all_close) &&
                      QCU_REQUIRE(context, rtol >= 0 && atol >= 0,
                                  "rtol is %g and atol %g; neither may be negative", rtol, atol) &&
                      QCU_REQUIRE_SAME(context, rtol) && QCU_REQUIRE_SAME(context, atol)))
        *all_close = qcu_compare_tensors(x, y, 0, rtol, atol).re == 0;
    return qcu_leave(context);
}

#endif
