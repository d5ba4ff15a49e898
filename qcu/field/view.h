/* A caller's array as kernels see it. resolve.h makes such a view from the caller's qcu_layout. The
 * address of a real is
 *     qcu_view_site(view, x) + direction_offset[mu] + row row_stride + colour colour_stride,
 * plus imaginary_stride for an imaginary part. */
#ifndef QCU_FIELD_VIEW_H
#define QCU_FIELD_VIEW_H

#include "boundary.h"
#include "storage.h"

/* Seen from the field. An export that adds to the array reads it too. */
typedef enum qcu_flow { QCU_IMPORT, QCU_EXPORT, QCU_EXPORT_ADDING } qcu_flow;

/* How a complex number is moved: as two reals anywhere, or in one aligned access. The last is no
 * view's, but a GPU kernel's choice for numbers that it reads once. */
typedef enum qcu_access { QCU_BY_REALS, QCU_WHOLE_F64, QCU_WHOLE_F32, QCU_STREAMED_F64 } qcu_access;

typedef struct qcu_view {
    char *base;
    const int *table;
    int64_t imaginary_stride, colour_stride, row_stride, site_stride, block_row_stride;
    int64_t direction_offset[4], pair_stride, parity_bytes[2];
    int64_t positions, bytes, site_span; /* of one array; the last from a site's first real on */
    int axis_stride[4], halve;
    int rows, components; /* of a link; the extent of the colour index */
    int axes[4];          /* of the stored directions */
    qcu_access access;
    bool single, mapped, phased, paired;
    bool packed;               /* the sites of one parity have all positions */
    bool dense, split_colours; /* it has no gaps; each colour has an array of its own */
    qcu_clover_format clover_format;
    double scale, clover_shift;
    qcu_complex_f64 map[4][4];
    int entries; /* bit 4 i + j: map[i][j] is not zero */
    qcu_phases phases[4];
} qcu_view;

/* A site's lexicographic number under the array's order of axes, and the bytes before it. */
QCU_INLINE int qcu_lexicographic_in(const qcu_view *view, const int x[4]) {
    const int *stride = view->axis_stride;
    return x[0] * stride[0] + x[1] * stride[1] + x[2] * stride[2] + x[3] * stride[3];
}

QCU_INLINE int64_t qcu_view_offset(const qcu_view *view, int n) {
    return (view->table ? view->table[n] : n >> view->halve) * view->site_stride;
}

QCU_INLINE char *qcu_view_site(const qcu_view *view, const int x[4]) {
    return view->base + view->parity_bytes[qcu_parity_of(x)] +
           qcu_view_offset(view, qcu_lexicographic_in(view, x));
}

/* A CPU that takes links from many places of an array has more streams than its hardware follows.
 */
QCU_DEVICE void qcu_prefetch_link(const qcu_view *view, const char *link) {
#if QCU_SIMT
    (void)view, (void)link;
#else
    QCU_FOR_UNROLLED (line, 3)
        __builtin_prefetch(link + 4 * view->site_stride + (ptrdiff_t)64 * line);
#endif
}

QCU_INLINE double qcu_view_real(const qcu_view *view, const char *at) {
    return view->single ? *(const float *)at : *(const double *)at;
}

QCU_INLINE void qcu_view_set_real(const qcu_view *view, char *at, double value) {
    if (view->single)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
}

/* A GPU moves a number in one access if it is aligned as a whole. */
#if QCU_SIMT
typedef double2 qcu_whole_f64;
typedef float2 qcu_whole_f32;
#else
typedef struct qcu_whole_f64 {
    double x, y;
} qcu_whole_f64;
typedef struct qcu_whole_f32 {
    float x, y;
} qcu_whole_f32;
#endif

QCU_DEVICE qcu_complex_f64 qcu_view_number(const qcu_view *view, qcu_access access,
                                           const char *at) {
#if QCU_SIMT
    if (access == QCU_STREAMED_F64) {
        const int4 bits = qcu_load_streamed((const int4 *)at);
        qcu_complex_f64 z;
        memcpy(&z, &bits, sizeof z);
        return z;
    }
#endif
    if (access == QCU_WHOLE_F64) {
        const qcu_whole_f64 z = *(const qcu_whole_f64 *)at;
        return qcu_cmake_f64(z.x, z.y);
    }
    if (access == QCU_WHOLE_F32) {
        const qcu_whole_f32 z = *(const qcu_whole_f32 *)at;
        return qcu_cmake_f64(z.x, z.y);
    }
    return qcu_cmake_f64(qcu_view_real(view, at), qcu_view_real(view, at + view->imaginary_stride));
}

QCU_DEVICE void qcu_view_set_number(const qcu_view *view, qcu_access access, char *at,
                                    qcu_complex_f64 z) {
    const qcu_whole_f64 wide = {z.re, z.im};
    const qcu_whole_f32 narrow = {(float)z.re, (float)z.im};
    if (access == QCU_WHOLE_F64) {
        *(qcu_whole_f64 *)at = wide;
    } else if (access == QCU_WHOLE_F32) {
        *(qcu_whole_f32 *)at = narrow;
    } else {
        qcu_view_set_real(view, at, z.re);
        qcu_view_set_real(view, at + view->imaginary_stride, z.im);
    }
}

/* From number i - 1 of a site to number i, in rows of `colours`. Offsets from the site's start
 * would each take up registers. */
QCU_DEVICE char *qcu_view_next(const qcu_view *view, const char *at, int i, int colours) {
    return (char *)at + (i == 0        ? 0
                         : i % colours ? view->colour_stride
                                       : view->row_stride - (colours - 1) * view->colour_stride);
}

#define QCU_COLOUR_TEMPLATE "../field/view.inc.h"
#include "../core/each_storage.h"

/* A permutation of 0..3; all zero stands for the identity. */
QCU_PRIVATE bool qcu_resolve_order(qcu_context *context, const int given[4], int order[4],
                                   const char *name, const char *member) {
    const bool zero = !(given[0] | given[1] | given[2] | given[3]);
    int seen = 0;
    for (int i = 0; i < 4; ++i) {
        order[i] = zero ? i : given[i];
        seen |= order[i] >= 0 && order[i] < 4 ? 1 << order[i] : 0;
    }
    return QCU_REQUIRE(context, seen == 15,
                       "%s.%s is %d %d %d %d, which is no permutation of 0 1 2 3", name, member,
                       given[0], given[1], given[2], given[3]);
}

QCU_PRIVATE bool qcu_check_array(qcu_context *context, const void *array, size_t alignment,
                                 qcu_memory memory, const char *name) {
    return QCU_REQUIRE(context, array != NULL, "%s is NULL", name) &&
           QCU_REQUIRE(context, (uintptr_t)array % alignment == 0, "%s is not aligned to %d bytes",
                       name, (int)alignment) &&
           (memory == QCU_HOST_MEMORY
                ? QCU_REQUIRE(context, qcu_host_can_reach(array),
                              "%s is in device memory, but the layout says host memory", name)
                : qcu_check_reach(&context->device, array, name));
}

#endif
