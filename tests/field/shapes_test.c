#include "support/world.h"

#include <complex.h>

/* A colour vector, Ls = 48, and sites that are shorter than a piece or longer than a spinor. */
static const qcu_site_shape shapes[] = {{6, 1}, {24, 48}, {2, 3}, {50, 2}, {32, 1}};

static qcu_field *new_field(const world *w, qcu_site_shape shape, qcu_storage storage,
                            int columns) {
    qcu_field *field = NULL;
    const qcu_field_params params = {.shape = shape, .storage = storage, .columns = columns};
    OK(w, qcu_field_create(w->context, &params, &field));
    return case_owns(field, destroy_field);
}

static int numbers_of(qcu_site_shape shape) { return shape.reals / 2 * shape.copies; }

static number entry(int seed, int global_site, int n) {
    return sin(seed + 0.37 * global_site + 1.3 * n) + I * cos(2.0 * seed + 0.11 * global_site * n);
}

static qcu_field *field_of_entries(const world *w, qcu_site_shape shape, qcu_storage storage,
                                   int seed) {
    const int count = numbers_of(shape);
    number *array = case_memory((size_t)w->local.volume * (size_t)count, sizeof *array);
    for (int i = 0; i < w->local.volume * count; ++i)
        array[i] = entry(seed, w->global_site[i / count], i % count);
    qcu_field *field = new_field(w, shape, storage, 1);
    OK(w, qcu_field_import(w->context, field, array, NULL));
    return field;
}

static number *exported(const world *w, const qcu_field *field, const qcu_layout *layout) {
    const int count = numbers_of(qcu_field_describe(field).shape);
    number *array = case_memory((size_t)w->local.volume * (size_t)count, sizeof *array);
    OK(w, qcu_field_export(w->context, field, array, layout));
    return array;
}

static void check_blas(const world *w, qcu_site_shape shape, qcu_storage storage) {
    const int count = numbers_of(shape), slices = w->lattice.extent[3];
    const double tolerance = storage == QCU_F64 ? 1e-12 : storage == QCU_F32 ? 2e-6 : 4e-4;
    const number a = 0.5 - 0.25 * I;
    qcu_field *x = field_of_entries(w, shape, storage, 1), *y = new_field(w, shape, storage, 1);
    OK(w, qcu_copy(w->context, field_of_entries(w, shape, QCU_F64, 2), y));
    OK(w, qcu_caxpy(w->context, (qcu_complex_f64){creal(a), cimag(a)}, x, y));
    const number *found = exported(w, y, NULL);
    double worst = 0;
    for (int i = 0; i < w->local.volume * count; ++i) {
        const int site = w->global_site[i / count], n = i % count;
        worst = fmax(worst, cabs(found[i] - entry(2, site, n) - a * entry(1, site, n)));
    }
    AT_MOST(worst, tolerance);

    number dot = 0;
    double *norms = case_memory(2 * (size_t)slices, sizeof *norms), *expected = norms + slices;
    for (int site = 0; site < w->lattice.volume; ++site)
        for (int n = 0; n < count; ++n) {
            const number z = entry(1, site, n);
            dot += conj(z) * (entry(2, site, n) + a * z);
            expected[coordinate(&w->lattice, site, 3)] += creal(conj(z) * z);
        }
    qcu_complex_f64 sum;
    OK(w, qcu_dot(w->context, x, y, &sum));
    AT_MOST(cabs(sum.re + I * sum.im - dot), tolerance * w->lattice.volume * count);
    OK(w, qcu_spinor_slice_norms(w->context, x, 3, norms));
    for (int t = 0; t < slices; ++t)
        AT_MOST(fabs(norms[t] / expected[t] - 1), tolerance);
}

CASE(shapes, blas_and_sums_match_the_host_in_every_storage) {
    const world *w = open_world(2, 2, 4, 4);
    for (int i = 0; i < COUNT(shapes); ++i)
        for (qcu_storage storage = QCU_F64; storage <= QCU_I16; ++storage)
            if (storage != QCU_I16 || shapes[i].reals <= 24)
                check_blas(w, shapes[i], storage);
}

CASE(shapes, a_layout_orders_copies_and_numbers) {
    const world *w = open_small_world();
    const int volume = w->local.volume;
    const qcu_layout layout = {.site_fastest = true, .scale = 2};
    const number *found =
        exported(w, field_of_entries(w, (qcu_site_shape){6, 5}, QCU_F64, 3), &layout);
    for (int i = 0; i < 15 * volume; ++i)
        cr_assert(found[i] == 2 * entry(3, w->global_site[i % volume], i / volume));
}

CASE(shapes, noise_goes_to_a_sites_numbers_in_turn) {
    const world *w = open_small_world();
    const int reals = 8 * case_colours();
    qcu_field *fields[] = {new_spinor(w, QCU_F64, QCU_ALL_SITES),
                           new_field(w, (qcu_site_shape){reals / 4, 4}, QCU_F64, 1),
                           new_field(w, (qcu_site_shape){3 * reals, 1}, QCU_F64, 1)};
    for (int i = 0; i < COUNT(fields); ++i)
        OK(w, qcu_source_noise(w->context, fields[i], QCU_NOISE_GAUSSIAN, &(qcu_random){7, 0}));
    const number *spinor = exported(w, fields[0], NULL), *by_spin = exported(w, fields[1], NULL),
                 *longer = exported(w, fields[2], NULL);
    for (int i = 0, count = reals / 2; i < w->local.volume * count; ++i) {
        const number *site = &longer[i / count * 3 * count + i % count];
        cr_assert(spinor[i] != 0 && by_spin[i] == spinor[i] && site[0] == spinor[i]);
        cr_assert(site[count] != 0 && site[count] != site[0] && site[count + count] != site[count]);
    }
}

CASE(shapes, parts_and_columns_share_the_fields_memory) {
    world *w = open_small_world();
    qcu_field *batch = new_field(w, (qcu_site_shape){6, 3}, QCU_F32, 3),
              *odd = qcu_field_part(batch, QCU_ODD_SITES), *piece = qcu_field_column(odd, 1);
    cr_assert(piece == qcu_field_part(qcu_field_column(batch, 1), QCU_ODD_SITES));
    cr_assert(!qcu_field_column(batch, 3) && !qcu_field_part(odd, QCU_EVEN_SITES));
    const qcu_field_params p = qcu_field_describe(piece);
    cr_assert(p.shape.reals == 6 && p.shape.copies == 3 && p.columns == 1 &&
              p.sites == QCU_ODD_SITES);
    OK(w, qcu_source_noise(w->context, batch, QCU_NOISE_Z2, &w->random));
    OK(w, qcu_zero(w->context, piece));
    qcu_field_destroy(piece);
    double norm2 = 0;
    OK(w, qcu_norm2(w->context, batch, &norm2));
    cr_assert_eq(norm2, 2.5 * 9 * w->lattice.volume);
}

CASE(shapes, what_does_not_fit_is_refused) {
    world *w = open_small_world();
    qcu_field *none = NULL, *vector = new_field(w, (qcu_site_shape){6, 1}, QCU_F64, 1);
    FAILS(w, qcu_field_create(w->context, NULL, &none), QCU_ERROR_ARGUMENT, "params is NULL");
    FAILS(w, qcu_field_create(w->context, &(qcu_field_params){.shape = {5, 1}}, &none),
          QCU_ERROR_ARGUMENT, "shape.reals is 5");
    FAILS(w, qcu_field_create(w->context, &(qcu_field_params){.shape = {6, -1}}, &none),
          QCU_ERROR_ARGUMENT, "shape.copies is -1");
    FAILS(w,
          qcu_field_create(w->context, &(qcu_field_params){.shape = {26, 1}, .storage = QCU_I16},
                           &none),
          QCU_ERROR_UNSUPPORTED, "at most 24");
    cr_assert_null(none);
    FAILS(w, qcu_xpy(w->context, vector, new_field(w, (qcu_site_shape){2, 3}, QCU_F64, 1)),
          QCU_ERROR_MISMATCH, "but y has 3 of 2");
    FAILS(w, qcu_field_import(w->context, vector, w, &(qcu_layout){.reversed_hop = true}),
          QCU_ERROR_ARGUMENT, "no basis");
    FAILS(w, qcu_spinor_import(w->context, vector, w, NULL), QCU_ERROR_MISMATCH, "is no spinor");
    FAILS(w, qcu_source_wall(w->context, vector, 0, 0, 0), QCU_ERROR_MISMATCH, "is no spinor");
    qcu_field *other = new_field(w, (qcu_site_shape){6, 1}, QCU_F64, 1);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0), clover_params());
    FAILS(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, other, vector),
          QCU_ERROR_MISMATCH, "is no spinor");
    FAILS(w, qcu_solve(w->context, dirac, other, vector, NULL, NULL), QCU_ERROR_MISMATCH,
          "is no spinor");
}
