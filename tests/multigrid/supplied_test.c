/* A caller's own vectors and stencils, against sums over global coordinates. */
#include "support/world.h"

#include <string.h>

/* An array of `count` numbers per site of a box, whose values depend on the global site alone. */
typedef struct box_array {
    const world *w;
    qcu_box_layout layout;
    const int *extent;
    int count, tag;
} box_array;

static int volume_of(const int extent[4]) { return extent[0] * extent[1] * extent[2] * extent[3]; }

static int first_along(const box_array *a, int mu) {
    return a->w->info.origin[mu] / a->w->info.local[mu] * a->extent[mu];
}

static void global_position(const box_array *a, int site, int x[4]) {
    for (int i = 0; i < 4; site /= a->extent[a->layout.axis_order[i++]]) {
        const int mu = a->layout.axis_order[i];
        x[mu] = first_along(a, mu) + site % a->extent[mu];
    }
}

static number value_at(const box_array *a, const int x[4], int index) {
    const double phase = a->tag + 0.37 * index * index + 1.1 * x[0] + 2.3 * x[1] * (index + 1) +
                         3.7 * x[2] + 5.3 * x[3] * (x[0] + 1);
    return sin(phase) + I * cos(1.7 * phase);
}

static int offset_of(const box_array *a, int site, int index) {
    return a->layout.site_fastest ? index * volume_of(a->extent) + site : site * a->count + index;
}

static void *filled(const box_array *a, bool single) {
    const size_t count = (size_t)volume_of(a->extent) * (size_t)a->count;
    number *wide = case_memory(count, sizeof *wide);
    float complex *narrow = case_memory(count, sizeof *narrow);
    for (int site = 0, x[4]; site < volume_of(a->extent); ++site) {
        global_position(a, site, x);
        for (int i = 0; i < a->count; ++i)
            narrow[offset_of(a, site, i)] =
                (float complex)(wide[offset_of(a, site, i)] = value_at(a, x, i));
    }
    return single ? to_device(a->w, narrow, 8 * count) : to_device(a->w, wide, 16 * count);
}

/* `expected` is by [site][index]. */
static void check(const box_array *a, bool single, const void *buffer, const number *expected) {
    const size_t count = (size_t)volume_of(a->extent) * (size_t)a->count;
    const void *host = from_device(a->w, buffer, (single ? 8 : 16) * count);
    number *found = case_memory(count, sizeof *found);
    for (int i = 0; i < (int)count; ++i) {
        const int at = offset_of(a, i / a->count, i % a->count);
        found[i] = single ? ((const float complex *)host)[at] : ((const number *)host)[at];
    }
    AT_MOST(distance(found, expected, count), single ? 3e-6 : 1e-14);
}

static const qcu_box_layout layouts[] = {{{0, 1, 2, 3}, false}, {{3, 2, 1, 0}, true}};

static qcu_box_shape shape_of(const box_array *a) {
    qcu_box_shape shape = {.components = a->count};
    memcpy(shape.extent, a->extent, sizeof shape.extent);
    return shape;
}

CASE(supplied, vectors_restrict_and_prolong) {
    enum { FINE = 5, COARSE = 3 };
    world *w = open_small_world();
    for (int k = 0; k < 4; ++k) {
        const bool single = k / 2;
        const int fine_extent[4] = {2, 3, 4, 2}, coarse_extent[4] = {1, 3, 2, 1};
        const box_array fine = {w, layouts[k % 2], fine_extent, FINE, 1},
                        vectors = {w, fine.layout, fine_extent, FINE * COARSE, 2},
                        coarse = {w, fine.layout, coarse_extent, COARSE, 3};
        const qcu_box_shape shapes[2] = {shape_of(&fine), shape_of(&coarse)};
        number *down = case_memory((size_t)volume_of(coarse_extent) * COARSE, sizeof *down),
               *up = case_memory((size_t)volume_of(fine_extent) * FINE, sizeof *up);
        for (int n = 0; n < volume_of(fine_extent) * volume_of(coarse_extent); ++n) {
            const int site = n / volume_of(coarse_extent), block = n % volume_of(coarse_extent);
            int x[4], c[4], inside = 1;
            global_position(&fine, site, x);
            global_position(&coarse, block, c);
            for (int mu = 0; mu < 4; ++mu)
                inside &= x[mu] / (fine_extent[mu] / coarse_extent[mu]) == c[mu];
            for (int i = 0; inside && i < FINE * COARSE; ++i) {
                down[block * COARSE + i / FINE] +=
                    conj(value_at(&vectors, x, i)) * value_at(&fine, x, i % FINE);
                up[site * FINE + i % FINE] +=
                    value_at(&vectors, x, i) * value_at(&coarse, c, i / FINE);
            }
        }
        void *restricted = filled(&coarse, single), *prolonged = filled(&fine, single);
        const void *v = filled(&vectors, single), *f = filled(&fine, single),
                   *c = filled(&coarse, single);
        OK(w, single ? qcu_restrict_f32(w->context, &fine.layout, &shapes[0], &shapes[1],
                                        restricted, f, v)
                     : qcu_restrict_f64(w->context, &fine.layout, &shapes[0], &shapes[1],
                                        restricted, f, v));
        OK(w, single ? qcu_prolong_f32(w->context, &fine.layout, &shapes[0], &shapes[1], prolonged,
                                       c, v)
                     : qcu_prolong_f64(w->context, &fine.layout, &shapes[0], &shapes[1], prolonged,
                                       c, v));
        check(&coarse, single, restricted, down);
        check(&fine, single, prolonged, up);
    }
}

enum { N = 3 };

/* Adds matrix `which` at x times the field a step away. */
static void add_term(const box_array *matrices, int which, const box_array *field, const int x[4],
                     const int step[4], bool locally, number sum[N]) {
    int y[4];
    for (int mu = 0; mu < 4; ++mu) {
        const int first = locally ? first_along(field, mu) : 0,
                  period = field->extent[mu] * (locally ? 1 : field->w->info.grid[mu]);
        y[mu] = first + (x[mu] - first + step[mu] + period) % period;
    }
    for (int i = 0; i < N * N; ++i)
        sum[i / N] += value_at(matrices, x, which * N * N + i) * value_at(field, y, i % N);
}

static number *plain_stencil(const box_array matrices[3], const box_array *field, bool diagonals,
                             bool locally) {
    const int planes[6][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
    number *out = case_memory((size_t)volume_of(field->extent) * N, sizeof *out);
    for (int site = 0, x[4]; site < volume_of(field->extent); ++site) {
        number *sum = out + (ptrdiff_t)site * N;
        global_position(field, site, x);
        add_term(&matrices[0], 0, field, x, (int[4]){0}, locally, sum);
        for (int hop = 0; hop < 8; ++hop) {
            int step[4] = {0};
            step[hop % 4] = hop / 4 ? -1 : 1;
            add_term(&matrices[1], hop, field, x, step, locally, sum);
        }
        for (int hop = 0; diagonals && hop < 24; ++hop) {
            int step[4] = {0};
            step[planes[hop % 6][0]] = hop / 12 ? -1 : 1;
            step[planes[hop % 6][1]] = hop / 6 % 2 ? -1 : 1;
            add_term(&matrices[2], hop, field, x, step, locally, sum);
        }
    }
    return out;
}

CASE(supplied, stencils_of_9_and_33_points_down_to_extent_one) {
    world *w = open_small_world();
    const int extents[2][4] = {{1, 3, 2, 1}, {3, 1, 1, 4}};
    for (int k = 0; k < 16; ++k) {
        const bool single = k & 1, diagonals = k & 2, locally = k & 4;
        const qcu_box_layout layout = layouts[k / 8];
        const int *extent = extents[(k / 8 + k) % 2];
        const box_array field = {w, layout, extent, N, 1},
                        matrices[3] = {{w, layout, extent, N * N, 2},
                                       {w, layout, extent, 8 * N * N, 3},
                                       {w, layout, extent, 24 * N * N, 4}};
        const qcu_box_shape shape = shape_of(&field);
        const void *site = filled(&matrices[0], single), *hops = filled(&matrices[1], single),
                   *corners = diagonals ? filled(&matrices[2], single) : NULL,
                   *in = filled(&field, single);
        void *out = filled(&field, single);
        OK(w, single ? qcu_apply_coarse_f32(w->context, &layout, &shape,
                                            &(qcu_coarse_stencil_f32){site, hops, corners, locally},
                                            out, in)
                     : qcu_apply_coarse_f64(w->context, &layout, &shape,
                                            &(qcu_coarse_stencil_f64){site, hops, corners, locally},
                                            out, in));
        check(&field, single, out, plain_stencil(matrices, &field, diagonals, locally));
        FAILS(w,
              qcu_apply_coarse_f32(w->context, &layout, &shape,
                                   &(qcu_coarse_stencil_f32){site, hops, NULL, false}, out, out),
              QCU_ERROR_ARGUMENT, "overlaps");
    }
}
