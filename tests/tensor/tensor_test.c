/* Tensors as fields: arrays, views, conversions, rolling and sums. */
#include "fields.h"

#include <string.h>

#define SHAPE(...) ((qcu_tensor_params){.shape = {__VA_ARGS__}})

CASE(tensors, split_arrays_hold_the_same_numbers_in_either_order) {
    const world *w = open_world(2, 4, 2, 6);
    const number *values = random_entries(w, 6, 1);
    const int volume = w->local.volume;
    for (int k = 0; k < 4; ++k) {
        const qcu_tensor_params params = {{2, 3}, .precision = k % 2 ? QCU_F32 : QCU_F64};
        const qcu_layout layout = {.site_fastest = k / 2, .precision = QCU_F32, .scale = 2};
        float *re = case_memory(6 * (size_t)volume, sizeof *re),
              *im = case_memory(6 * (size_t)volume, sizeof *im);
        OK(w, qcu_tensor_export_split(w->context, new_tensor(w, params, values), re, im, &layout));
        for (int n = 0; n < 6 * volume; ++n) {
            const number z = 2 * values[6 * w->global_site[n / 6] + n % 6];
            const int at = k / 2 ? n / 6 + volume * (n % 6) : n;
            cr_assert(re[at] == (float)creal(z) && im[at] == (float)cimag(z));
        }
        qcu_tensor *back = new_tensor(w, params, NULL);
        qcu_layout device = layout;
        device.memory = QCU_DEVICE_MEMORY;
        OK(w, qcu_tensor_import_split(w->context, back, to_device(w, re, 24 * (size_t)volume),
                                      to_device(w, im, 24 * (size_t)volume), &device));
        AT_MOST(tensor_distance(w, back, values), 1e-7);
    }
}

CASE(tensors, views_and_a_callers_memory_share_the_documented_order) {
    const world *w = open_world(4, 2, 2, 2);
    const number *values = random_entries(w, 6, 1);
    const int half = w->local.volume / 2;
    const size_t bytes = 12 * sizeof(number) * (size_t)half;
    const qcu_tensor_params params = {{3, 2}, .memory = to_device(w, case_memory(bytes, 1), bytes)};
    qcu_tensor *whole = new_tensor(w, params, values);
    OK(w, qcu_tensor_zero(w->context, new_view(w, new_view(w, whole, 2, SHAPE(2, 2)), 1,
                                               (qcu_tensor_params){{2}, .sites = QCU_ODD_SITES})));
    const number *stored = from_device(w, params.memory, bytes);
    for (int n = 0; n < 12 * half; ++n) {
        const int site = n / 6, entry = n % 6, odd = is_among(&w->local, site, QCU_ODD_SITES);
        cr_assert(
            stored[(6 * odd + entry) * half + site / 2] ==
            (odd && (entry == 3 || entry == 4) ? 0 : values[6 * w->global_site[site] + entry]));
    }
}

CASE(tensors, spinors_and_links_convert_both_ways) {
    world *w = open_world(2, 2, 4, 2);
    const int n = case_colours();
    for (qcu_sites sites = QCU_ALL_SITES; sites <= QCU_ODD_SITES; ++sites) {
        qcu_spinor *batch = new_batch(w, QCU_F64, sites, 2),
                   *back = new_batch(w, QCU_F64, sites, 2);
        qcu_tensor *tensor = new_tensor(w, (qcu_tensor_params){{2, 4, n}, .sites = sites}, NULL);
        OK(w, qcu_source_noise(w->context, batch, QCU_NOISE_GAUSSIAN, &w->random));
        OK(w, qcu_tensor_from_spinor(w->context, tensor, batch));
        OK(w, qcu_tensor_to_spinor(w->context, tensor, back));
        const site_vector *second = values_of(w, qcu_spinor_column(batch, 1));
        const number *found = numbers_of(w, tensor);
        for (int i = 0; i < 4 * n * w->lattice.volume; ++i)
            cr_assert(found[i + 4 * n * (i / (4 * n) + 1)] ==
                      second[i / (4 * n)].e[i / n % 4][i % n]);
        cr_assert(same_vector_bits(w, values_of(w, qcu_spinor_column(back, 1)), second));
    }
    qcu_gauge *gauge = new_gauge(w, 1), *back = new_gauge(w, 0);
    qcu_tensor *tensor = new_tensor(w, SHAPE(4, n, n), NULL);
    OK(w, qcu_tensor_from_gauge(w->context, tensor, gauge));
    OK(w, qcu_tensor_to_gauge(w->context, tensor, back));
    const matrix *links = links_of(w, gauge);
    const number *found = numbers_of(w, tensor);
    for (int i = 0; i < 4 * n * n * w->lattice.volume; ++i)
        cr_assert(found[i] == links[i / (n * n)].e[i / n % n][i % n]);
    cr_assert(same_link_bits(w, links_of(w, back), links));
}

/* More entries than one halo holds. */
CASE(tensors, rolling_crosses_ranks_by_any_distance) {
    const world *w = open_world(2, 4, 6, 4);
    const number *values = random_entries(w, 40, 1);
    const int shifts[][4] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 0, 0, -1}, {-1, 3, -7, 2}, {INT32_MAX, INT32_MIN, 2, 5}};
    for (int k = 0; k < COUNT(shifts); ++k) {
        qcu_tensor *in = new_tensor(w, SHAPE(5, 8), values),
                   *out = k % 2 ? new_tensor(w, SHAPE(5, 8), NULL) : in;
        number *expected = random_entries(w, 40, 2);
        for (int site = 0; site < w->lattice.volume; ++site) {
            int to = site;
            for (int mu = 0; mu < 4; ++mu)
                to = neighbour(&w->lattice, to, mu, shifts[k][mu] % w->lattice.extent[mu]);
            memcpy(expected + 40 * to, values + 40 * site, 40 * sizeof(number));
        }
        OK(w, qcu_tensor_roll(w->context, out, in, shifts[k]));
        cr_assert(tensor_distance(w, out, expected) == 0, "case %d", k);
    }
}

CASE(tensors, normal_entries_have_their_moments_on_any_grid) {
    world *w = open_small_world(), *alone = open_single(w);
    for (int real_valued = 0; real_valued < 2; ++real_valued) {
        const qcu_tensor_params params = {{10, 5}, .real_valued = real_valued};
        qcu_tensor *tensor = new_tensor(w, params, NULL), *twin = new_tensor(alone, params, NULL);
        const qcu_random start = w->random;
        OK(w, qcu_tensor_normal(w->context, tensor, &w->random));
        OK(alone, qcu_tensor_normal(alone->context, twin, &alone->random));
        const number *z = numbers_of(w, tensor);
        const int count = 50 * w->lattice.volume;
        number moments[3] = {0};
        for (int i = 0; i < count; ++i) {
            qcu_stream stream = qcu_stream_of(start, i / 50);
            qcu_skip_pairs(&stream, i % 50);
            const qcu_complex_f64 pair = qcu_gaussian_pair(&stream);
            AT_MOST(cabs(z[i] - (real_valued ? sqrt(2) * pair.re : pair.re + I * pair.im)), 1e-14);
            moments[0] += z[i] / count;
            moments[1] += z[i] * conj(z[i]) / count;
            moments[2] += z[i] * z[i] / count;
        }
        AT_MOST(cabs(moments[0]) + cabs(moments[1] - 1) + cabs(moments[2] - real_valued),
                8 / sqrt(count));
        cr_assert(tensor_distance(alone, twin, z) == 0 &&
                  w->random.draw == 1U + (unsigned)real_valued);
    }
}

CASE(tensors, sums_and_closeness_cover_every_rank) {
    const world *w = open_world(2, 2, 2, 4);
    const int count = 4 * w->lattice.volume;
    number *a = random_entries(w, 4, 1), *b = random_entries(w, 4, 2), expected = 0, square = 0;
    qcu_tensor *x = new_tensor(w, SHAPE(2, 2), a), *y = new_tensor(w, SHAPE(2, 2), b),
               *one = new_tensor(
                   w, (qcu_tensor_params){{2, 2}, .real_valued = true, .uniform = true}, NULL);
    qcu_complex_f64 dot;
    double norm = 0;
    bool near = false;
    for (int i = 0; i < count; ++i) {
        b[i] = 2 * I * a[i] - b[i] + (i % 4 % 3 == 0);
        expected += conj(a[i]) * b[i];
        square += conj(a[i]) * a[i];
    }
    OK(w, qcu_tensor_identity(w->context, one));
    OK(w, qcu_tensor_caxpby(w->context, qcu_cmake_f64(0, 2), x, qcu_cmake_f64(-1, 0), y));
    OK(w, qcu_tensor_caxpby(w->context, qcu_cmake_f64(1, 0), one, qcu_cmake_f64(1, 0), y));
    OK(w, qcu_tensor_vdot(w->context, x, y, &dot));
    AT_MOST(distance(&dot, &expected, 1), 1e-14);
    OK(w, qcu_tensor_norm(w->context, one, &norm));
    cr_assert(norm == sqrt(2));
    for (int power = -900; power <= 900; power += 900) {
        OK(w, qcu_tensor_caxpby(w->context, qcu_cmake_f64(ldexp(1, power), 0), x,
                                qcu_cmake_f64(0, 0), y));
        OK(w, qcu_tensor_norm(w->context, y, &norm));
        AT_MOST(fabs(ldexp(norm, -power) / sqrt(creal(square)) - 1), 1e-14);
    }
    const struct {
        number change;
        double rtol, atol;
        bool near;
    } rows[] = {{0, 0, 0, true},    {1e-3, 0, 2e-3, true}, {1e-3 * I, 0, 9e-4, false},
                {1e-3, 1, 0, true}, {NAN, 9, 9, false},    {INFINITY, 9, 9, false}};
    for (int i = 0; i < COUNT(rows); ++i) {
        memcpy(b, a, sizeof *b * (size_t)count);
        b[count - 1] += rows[i].change;
        OK(w, qcu_tensor_allclose(w->context, x, y = new_tensor(w, SHAPE(2, 2), b), rows[i].rtol,
                                  rows[i].atol, &near));
        cr_assert_eq(near, rows[i].near, "row %d", i);
    }
    FAILS(w, qcu_tensor_norm(w->context, y, &norm), QCU_ERROR_NOT_FINITE, "x holds");
}

CASE(tensors, roots_and_moduli_keep_their_digits_far_from_one) {
    const world *w = open_world(2, 2, 2, 2);
    number *z = random_entries(w, 3, 1);
    for (int i = 0; i < 3 * w->lattice.volume; ++i)
        z[i] = (i % 5 ? z[i] : creal(z[i])) * ldexp(1, 1000 * (i % 3 - 1));
    qcu_tensor *in = new_tensor(w, SHAPE(3), z),
               *modulus = new_tensor(w, (qcu_tensor_params){{3}, .real_valued = true}, NULL),
               *copy = new_tensor(w, SHAPE(3), NULL);
    OK(w, qcu_tensor_abs(w->context, modulus, in));
    OK(w, qcu_tensor_sqrt(w->context, modulus, modulus));
    OK(w, qcu_tensor_copy(w->context, copy, modulus));
    OK(w, qcu_tensor_sqrt(w->context, in, in));
    const number *roots = numbers_of(w, in), *sizes = numbers_of(w, copy);
    for (int i = 0; i < 3 * w->lattice.volume; ++i)
        AT_MOST(cabs(roots[i] / csqrt(z[i]) - 1) + cabs(sizes[i] / sqrt(cabs(z[i])) - 1), 1e-15);
}

CASE(tensors, what_does_not_fit_is_named) {
    world *w = open_world(2, 2, 2, 2);
    qcu_context *c = w->context;
    qcu_tensor *none = NULL, *a = new_tensor(w, SHAPE(2, 3), NULL),
               *reals = new_tensor(w, (qcu_tensor_params){{2, 3}, .real_valued = true}, NULL),
               *even = new_tensor(w, (qcu_tensor_params){{2, 3}, .sites = QCU_EVEN_SITES}, NULL),
               *fixed = new_tensor(w, (qcu_tensor_params){{2, 3}, .uniform = true}, NULL);
    void *array = random_entries(w, 6, 1);
    FAILS(w, qcu_tensor_create(c, &SHAPE(2, 0, 2), &none), QCU_ERROR_ARGUMENT, "shape[2] is 2");
    FAILS(w, qcu_tensor_create(c, &SHAPE(1 << 30, 1 << 30, 4), &none), QCU_ERROR_ARGUMENT,
          "the limit is 65536");
    FAILS(w, qcu_tensor_create(c, &(qcu_tensor_params){.precision = QCU_I16}, &none),
          QCU_ERROR_ARGUMENT, "f64 or f32");
    FAILS(w, qcu_tensor_view(c, a, 2, &SHAPE(5), &none), QCU_ERROR_ARGUMENT, "tensor has 6");
    FAILS(w, qcu_tensor_view(c, even, 0, &SHAPE(5), &none), QCU_ERROR_MISMATCH, "the even sites");
    FAILS(w, qcu_tensor_copy(c, new_tensor(w, SHAPE(3, 2), NULL), a), QCU_ERROR_MISMATCH,
          "out has shape (3, 2), but must have (2, 3)");
    FAILS(w, qcu_tensor_copy(c, reals, a), QCU_ERROR_MISMATCH, "out is real");
    FAILS(w, qcu_tensor_copy(c, even, a), QCU_ERROR_MISMATCH, "the even sites");
    FAILS(w, qcu_tensor_copy(c, fixed, a), QCU_ERROR_MISMATCH, "out is uniform");
    FAILS(w, qcu_tensor_copy(c, new_view(w, a, 1, SHAPE(3)), new_view(w, a, 0, SHAPE(3))),
          QCU_ERROR_ARGUMENT, "overlaps");
    FAILS(w, qcu_tensor_identity(c, new_view(w, a, 0, SHAPE(3))), QCU_ERROR_MISMATCH, "rank 1");
    FAILS(w, qcu_tensor_exponential(c, a, a), QCU_ERROR_MISMATCH, "not square");
    FAILS(w, qcu_tensor_matmul(c, a, a, a), QCU_ERROR_MISMATCH, "3 columns, but b has 2 rows");
    FAILS(w, qcu_tensor_roll(c, even, even, (int[4]){1}), QCU_ERROR_MISMATCH, "all sites");
    FAILS(w, qcu_tensor_export_split(c, reals, array, array, NULL), QCU_ERROR_MISMATCH,
          "one array");
    FAILS(w, qcu_tensor_export(c, a, array, &(qcu_layout){.reversed_hop = true}),
          QCU_ERROR_ARGUMENT, "no basis");
    FAILS(w, qcu_tensor_from_spinor(c, a, new_spinor(w, QCU_F64, QCU_ALL_SITES)),
          QCU_ERROR_MISMATCH, "spinor is 1 times (4,");
    FAILS(w, qcu_tensor_from_gauge(c, a, new_gauge(w, 0)), QCU_ERROR_MISMATCH, "must have (4,");
    cr_assert_null(none);
}
