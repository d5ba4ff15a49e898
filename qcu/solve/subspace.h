/* What an eigensolver does to a set of vectors: apply an operator or its filter, make them
 * orthonormal, and turn them into Ritz vectors with their true residuals. */
#ifndef QCU_SOLVE_SUBSPACE_H
#define QCU_SOLVE_SUBSPACE_H

#include "../blas/block_products.h"
#include "filter.h"

typedef struct qcu_slice_order_arguments {
    qcu_geometry geometry;
    qcu_parts field;
    qcu_vectors vectors;
    int reals;
    bool to_field;
} qcu_slice_order_arguments;

/* A vector in slices is [t][number][parity][site]. Items are sites, and the batch counts columns.
 */
QCU_KERNEL(qcu_slice_order_kernel, qcu_slice_order_arguments) {
    const qcu_slice_order_arguments *a = QCU_ARGUMENTS(qcu_slice_order_arguments);
    const qcu_site_format format = qcu_site_format_of(8, a->reals, QCU_SITE_DATA);
    const int face = qcu_face_sites(&a->geometry, 3), imaginary = qcu_real_offset(8, 1) / 8;
    QCU_FOR_ITEMS (item) {
        const int t = (int)(item / face / 2), place = (int)(item - 2 * (int64_t)face * t);
        char *site = qcu_part_at(&a->field, QCU_BATCH_INDEX, place / face, 0) +
                     qcu_site_offset(format, qcu_slice_site(&a->geometry, t, place % face));
        for (int k = 0; 2 * k < a->reals; ++k) {
            double *own = (double *)(site + qcu_real_offset(8, 2 * k)),
                   *flat = qcu_numbers_at(&a->vectors, QCU_BATCH_INDEX,
                                          ((int64_t)t * a->reals + 2 * k) * face + place);
            double *to = a->to_field ? own : flat;
            const double *from = a->to_field ? flat : own;
            to[0] = from[0];
            to[imaginary] = from[imaginary];
        }
    }
}

typedef struct qcu_subspace {
    qcu_block_products products;
    qcu_segments segments;
    qcu_field fields[3]; /* f64 batches for the operator; in less precision they use less of it */
    qcu_vectors images;  /* as many */
    qcu_random random;
    qcu_matrices projected, rotation, overlaps, gram; /* the first two are square */
    qcu_complex_f64 *room;
    double *values; /* [segment][projected.stride] */
} qcu_subspace;

typedef enum qcu_vector_move { QCU_TO_VECTORS, QCU_TO_FIELD } qcu_vector_move;

QCU_PRIVATE void qcu_move_vectors(qcu_segments segments, qcu_vector_move move, qcu_vectors v,
                                  const qcu_field *field) {
    qcu_context *context = field->context;
    const qcu_slice_order_arguments a = {context->geometry, qcu_parts_of(field, 0), v,
                                         field->shape.reals, move == QCU_TO_FIELD};
    qcu_field flat = qcu_pattern_like(field, QCU_F64, v.count);
    flat.data = v.data;
    flat.column_bytes = v.stride;
    if (segments == QCU_TIME_SLICES)
        qcu_launch_each(context, qcu_slice_order_kernel, &a, qcu_local_volume(context), v.count);
    else
        qcu_convert(a.to_field ? &flat : field, a.to_field ? field : &flat);
}

QCU_PRIVATE qcu_matrices qcu_new_matrices(const qcu_subspace *s, int rows, int columns) {
    const qcu_matrices m = {QCU_NEW(s->products.context, qcu_complex_f64,
                                    (int64_t)rows * columns * s->products.segments),
                            rows, (int64_t)rows * columns};
    return m;
}

QCU_PRIVATE qcu_vectors qcu_take_vectors(qcu_scope *scope, const qcu_field *like, int count) {
    const qcu_field field = qcu_take_field(scope, like, QCU_F64, count);
    return qcu_columns_as_vectors(&field);
}

/* Local to a rank: for up to `size` vectors in blocks of up to `block`, and an operator that takes
 * `like`. It goes to qcu_end_subspace in any case. */
QCU_PRIVATE qcu_subspace qcu_take_subspace(qcu_scope *scope, const qcu_field *like,
                                           qcu_segments segments, int size, int block) {
    qcu_subspace s = QCU_ZEROED;
    s.products = qcu_take_block_products(scope, like, segments, size, size);
    s.segments = segments;
    for (int i = 0; i < 3; ++i)
        s.fields[i] = qcu_take_field(scope, like, QCU_F64, like->columns);
    s.images = qcu_take_vectors(scope, like, like->columns);
    s.random.seed = 0x4C616E637A6F73U;
    s.projected = qcu_new_matrices(&s, size, size);
    s.rotation = qcu_new_matrices(&s, size, size);
    s.overlaps = qcu_new_matrices(&s, size, block);
    s.gram = qcu_new_matrices(&s, block, block);
    s.room = QCU_NEW(scope->context, qcu_complex_f64, qcu_hermitian_room(size));
    s.values = QCU_NEW(scope->context, double, (int64_t)size *s.products.segments);
    return s;
}

QCU_PRIVATE void qcu_end_subspace(qcu_subspace *s) {
    void *const all[] = {s->projected.first, s->rotation.first, s->overlaps.first,
                         s->gram.first,      s->room,           s->values};
    for (size_t i = 0; i < sizeof all / sizeof *all; ++i)
        qcu_host_free(all[i]);
    qcu_end_block_products(&s->products);
}

QCU_PRIVATE double *qcu_ritz_values(const qcu_subspace *s, int segment) {
    return s->values + (ptrdiff_t)segment * s->projected.stride;
}

QCU_PRIVATE void qcu_draw_vectors(qcu_subspace *s, qcu_vectors v) {
    const qcu_field one = qcu_column_view(&s->fields[0], 0, 1);
    for (int i = 0; i < v.count; ++i) {
        qcu_fill_noise(&one, QCU_NOISE_GAUSSIAN, &s->random);
        qcu_move_vectors(s->segments, QCU_TO_VECTORS, qcu_some_vectors(v, i, 1), &one);
    }
}

QCU_PRIVATE void qcu_work_fields(const qcu_subspace *s, qcu_storage storage, int columns,
                                 qcu_field fields[3]) {
    for (int i = 0; i < 3; ++i) {
        fields[i] = qcu_pattern_like(&s->fields[i], storage, columns);
        fields[i].data = s->fields[i].data;
    }
}

/* out = the filter on `in`, or without one sign A in. The two may be the same. */
QCU_PRIVATE void qcu_apply_to_vectors(const qcu_subspace *s, const qcu_hermitian_operator *a,
                                      const qcu_filter *filter, qcu_vectors out, qcu_vectors in) {
    for (int first = 0; first < in.count; first += s->images.count) {
        const qcu_vectors from = qcu_some_vectors(in, first, s->images.count);
        qcu_field fields[3];
        qcu_work_fields(s, a->op->like.storage, from.count, fields);
        qcu_move_vectors(s->segments, QCU_TO_FIELD, from, &fields[0]);

        const qcu_field *result = filter ? qcu_apply_filter(a, *filter, fields) : &fields[1];
        if (!filter)
            qcu_apply_hermitian(a, result, &fields[0]);
        if (!filter && a->sign < 0)
            QCU_BLAS(ax, qcu_reals(-1, 0, 0), result);
        qcu_move_vectors(s->segments, QCU_TO_VECTORS, qcu_some_vectors(out, first, from.count),
                         result);
    }
}

/* block = block L^-+, where L L^+ is its Gram matrix. Returns how far that was from 1. */
QCU_PRIVATE double qcu_normalise_block(const qcu_subspace *s, qcu_vectors block) {
    const int n = block.count;
    const qcu_dense_matrix l = {s->room, 1, n};
    double distance = 0;
    for (int segment = 0; segment < s->products.segments; ++segment) {
        const qcu_dense_matrix inverse = {qcu_matrix_column(s->overlaps, segment, 0), 1, n};
        for (int k = 0; k < n * n; ++k) {
            const int i = k / n, j = k % n;
            const qcu_complex_f64 entry = qcu_matrix_column(s->gram, segment, i)[j],
                                  unit = {i == j ? 1.0 : 0.0, 0};
            if (j <= i)
                *qcu_triangle_entry(l, i, j) = entry;
            *qcu_dense_entry(inverse, i, j) = unit;
            distance = fmax(distance, n * sqrt(qcu_cnorm_f64(qcu_csub_f64(entry, unit))));
        }
        qcu_cholesky(l, QCU_KEEP_DEPENDENT_ROWS);
        qcu_substitute_forward(l, inverse);
    }
    const qcu_matrices transposed = {s->overlaps.first, n, s->overlaps.size};
    qcu_combine(&s->products, block, block, transposed);
    return distance;
}

/* Collective: makes a block orthonormal, to `basis` too. If `projection` is set, it gets basis^+
 * block, and `remainder` the Gram matrix of what is left. A vector that the others make up leaves
 * rounding errors, and those become a new direction. */
QCU_PRIVATE bool qcu_orthonormalise_block(qcu_subspace *s, qcu_vectors basis, qcu_vectors block,
                                          const qcu_matrices *projection,
                                          const qcu_matrices *remainder) {
    const qcu_block_products *p = &s->products;
    for (int round = 0; round < 10; ++round) {
        const qcu_matrices overlaps = round == 0 && projection ? *projection : s->overlaps;
        if (round == 6)
            qcu_draw_vectors(s, block);
        if (basis.count > 0) {
            if (!qcu_inner_products(p, basis, block, overlaps))
                return false;
            qcu_add_combinations(p, block, -1, basis, overlaps);
        }
        if (!qcu_inner_products(p, block, block, s->gram))
            return false;
        if (round == 0 && projection)
            memcpy(remainder->first, s->gram.first,
                   sizeof *s->room * (size_t)(s->gram.size * p->segments));
        if (qcu_normalise_block(s, block) < 0.3 && round > 0)
            return true;
    }
    return QCU_REFUSE(p->context, QCU_ERROR_STAGNATED, "the vectors cannot be made orthogonal");
}

QCU_PRIVATE bool qcu_orthonormalise_all(qcu_subspace *s, qcu_vectors v) {
    bool ok = true;
    for (int first = 0; ok && first < v.count; first += s->gram.stride)
        ok = qcu_orthonormalise_block(s, qcu_some_vectors(v, 0, first),
                                      qcu_some_vectors(v, first, s->gram.stride), NULL, NULL);
    return ok;
}

/* The first `wanted` eigenpairs of s->projected, of this size, in s->values and s->rotation. */
QCU_PRIVATE void qcu_find_ritz_pairs(const qcu_subspace *s, int size, qcu_eigenvalue_order order,
                                     int wanted) {
    for (int segment = 0; segment < s->products.segments; ++segment)
        qcu_diagonalise_hermitian(qcu_matrix_column(s->projected, segment, 0), size,
                                  s->projected.stride, order, wanted, qcu_ritz_values(s, segment),
                                  qcu_matrix_column(s->rotation, segment, 0), s->room);
}

/* Collective: the first `wanted` of `v` become the Ritz vectors of an operator in their span. */
QCU_PRIVATE bool qcu_rayleigh_ritz(qcu_subspace *s, const qcu_hermitian_operator *a, qcu_vectors v,
                                   qcu_eigenvalue_order order, int wanted) {
    bool ok = qcu_orthonormalise_all(s, v);
    for (int first = 0; ok && first < v.count; first += s->images.count) {
        const qcu_vectors some = qcu_some_vectors(v, first, s->images.count),
                          images = qcu_some_vectors(s->images, 0, some.count);
        qcu_apply_to_vectors(s, a, NULL, images, some);
        ok = qcu_inner_products(&s->products, qcu_some_vectors(v, 0, first + some.count), images,
                                qcu_columns_from(s->projected, first));
    }
    if (ok) {
        qcu_find_ritz_pairs(s, v.count, order, wanted);
        qcu_combine(&s->products, qcu_some_vectors(v, 0, wanted), v, s->rotation);
    }
    return ok;
}

/* s->images = A v + diag(shifts) v, for a block. `shifts` is [segment][stride]. */
QCU_PRIVATE qcu_vectors qcu_shifted_images(const qcu_subspace *s, const qcu_hermitian_operator *a,
                                           qcu_vectors v, double scale, const double *shifts) {
    const qcu_vectors images = qcu_some_vectors(s->images, 0, v.count);
    for (int n = 0; n < s->products.segments * v.count; ++n)
        for (int i = 0; i < v.count; ++i)
            qcu_matrix_column(s->overlaps, n / v.count, n % v.count)[i] = qcu_cmake_f64(
                i == n % v.count ? shifts[(ptrdiff_t)(n / v.count) * s->projected.stride + i] : 0,
                0);
    qcu_apply_to_vectors(s, a, NULL, images, v);
    qcu_add_combinations(&s->products, images, scale, v, s->overlaps);
    return images;
}

/* Collective: |A v - value v| as [segment][vector], and the largest of them; NaN after a failure.
 */
QCU_PRIVATE double qcu_true_residuals(const qcu_subspace *s, const qcu_hermitian_operator *a,
                                      qcu_vectors v, double *residuals) {
    double largest = 0;
    for (int first = 0; first < v.count; first += s->images.count) {
        const qcu_vectors r = qcu_shifted_images(s, a, qcu_some_vectors(v, first, s->images.count),
                                                 -1, s->values + first);
        if (!qcu_inner_products(&s->products, r, r, s->gram))
            return NAN;
        for (int n = 0; n < s->products.segments * r.count; ++n) {
            const double residual =
                sqrt(qcu_matrix_column(s->gram, n / r.count, n % r.count)[n % r.count].re);
            residuals[n / r.count * v.count + first + n % r.count] = residual;
            largest = fmax(largest, residual);
        }
    }
    return largest;
}

#endif
