#include "support/host_arrays.h"

#include <stdlib.h>
#include <string.h>

/* Imports an array, and exports the field over an array of other values with the same gaps. */
static void check_spinor_layout(const world *w, qcu_layout layout, qcu_sites sites,
                                qcu_storage storage, bool on_device) {
    const site_vector *values = random_vector(w, 1);
    const host_array array = spinor_array(w, &layout, sites, values),
                     other = spinor_array(w, &layout, sites, random_vector(w, 2));
    const double tolerance = storage == QCU_F64 && layout.precision == QCU_F64 ? 1e-15 : 3e-7;
    qcu_spinor *spinor = new_spinor(w, storage, sites);
    void *target = on_device ? to_device(w, other.data, other.bytes) : other.data;
    layout = on_device ? device_layout(w, layout) : layout;
    OK(w,
       qcu_spinor_import(w->context, spinor,
                         on_device ? to_device(w, array.data, array.bytes) : array.data, &layout));
    AT_MOST(vector_distance(w, values_of(w, spinor),
                            values_of(w, spinor_from(w, QCU_F64, sites, values))),
            tolerance);
    OK(w, qcu_spinor_export(w->context, spinor, target, &layout));
    AT_MOST(array_difference(array, from_device(w, target, array.bytes)), tolerance);
}

CASE(layout, spinors_cross_every_layout) {
    const world *w = open_world(4, 2, 6, 4);
    for (int which = 0; which < SAMPLE_LAYOUTS; ++which)
        for (int k = 0; k < 12; ++k)
            check_spinor_layout(w, sample_layout(w, which, SPINORS, k % 2 ? QCU_F32 : QCU_F64),
                                (qcu_sites)(k % 3), k / 2 % 2 ? QCU_F32 : QCU_F64,
                                (k / 4 + which) % 2);
}

CASE(layout, links_cross_every_layout) {
    world *w = open_world(4, 2, 6, 4);
    const matrix *links = links_of(w, new_gauge(w, 1)), *others = links_of(w, new_gauge(w, 1));
    for (int k = 0; k < 4 * SAMPLE_LAYOUTS; ++k) {
        qcu_layout layout = sample_layout(w, k / 4, LINKS, k % 2 ? QCU_F32 : QCU_F64);
        const host_array array = link_array(w, &layout, links),
                         other = link_array(w, &layout, others);
        const bool on_device = k / 2 % 2;
        const double tolerance = k % 2 ? 2e-7 : 1e-15;
        qcu_gauge *gauge = new_gauge(w, 0);
        void *target = on_device ? to_device(w, other.data, other.bytes) : other.data;
        layout = on_device ? device_layout(w, layout) : layout;
        OK(w, qcu_gauge_import(w->context, gauge,
                               on_device ? to_device(w, array.data, array.bytes) : array.data,
                               &layout));
        AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume), tolerance);
        OK(w, qcu_gauge_export(w->context, gauge, target, &layout));
        AT_MOST(array_difference(array, from_device(w, target, array.bytes)), tolerance);
    }
}

CASE(layout, zero_strides_mean_packed) {
    world *w = open_small_world();
    const qcu_gauge *gauge = new_gauge(w, 1);
    const qcu_spinor *spinor = new_noise(w, QCU_F64, QCU_ODD_SITES);
    const qcu_layout for_links = sample_layout(w, 0, LINKS, QCU_F64),
                     for_spinors = sample_layout(w, 0, SPINORS, QCU_F64);
    const host_array links = link_array(w, &for_links, links_of(w, new_gauge(w, 0)));
    const host_array values = spinor_array(w, &for_spinors, QCU_ODD_SITES, random_vector(w, 1));
    OK(w, qcu_gauge_export(w->context, gauge, links.data, NULL));
    OK(w, qcu_spinor_export(w->context, spinor, values.data, NULL));
    cr_assert(array_difference(link_array(w, &for_links, links_of(w, gauge)), links.data) == 0);
    cr_assert(array_difference(spinor_array(w, &for_spinors, QCU_ODD_SITES, values_of(w, spinor)),
                               values.data) == 0);
}

CASE(layout, directions_may_be_separate_or_interleaved_arrays) {
    world *w = open_small_world();
    const qcu_gauge *gauge = new_gauge(w, 1);
    const matrix *links = links_of(w, gauge);
    const size_t volume = (size_t)w->local.volume;
    matrix *shared = case_memory(4 * volume, sizeof(matrix));
    for (int interleaved = 0; interleaved < 2; ++interleaved) {
        const qcu_layout layout = {.direction_order = {3, 0, 1, 2},
                                   .row_stride = 3 * sizeof(number),
                                   .site_stride =
                                       interleaved ? 4 * sizeof(matrix) : sizeof(matrix)};
        void *arrays[4];
        for (int i = 0; i < 4; ++i)
            arrays[i] = interleaved ? shared + 3 - i : case_memory(volume, sizeof(matrix));
        OK(w, qcu_gauge_export_directions(w->context, gauge, arrays, &layout));
        cr_assert(distance((matrix *)arrays[0] + (interleaved ? 4 : 1),
                           &links[4 * w->global_site[1] + 3], 9) == 0);
        qcu_gauge *copy = new_gauge(w, 0);
        OK(w, qcu_gauge_import_directions(w->context, copy, (const void *const *)arrays, &layout));
        cr_assert(same_link_bits(w, links_of(w, copy), links));
    }
}

CASE(layout, parities_may_lie_any_distance_apart) {
    world *w = open_world(2, 4, 2, 2);
    const qcu_spinor *spinor = new_noise(w, QCU_F64, QCU_ALL_SITES);
    const int half = w->local.volume / 2, count = 4 * case_colours() * half;
    number *apart = case_memory(2 * (size_t)count + 5, sizeof *apart),
           *alone = case_memory((size_t)count, sizeof *alone);
    const qcu_layout layout = {.order = QCU_ORDER_ODD_EVEN,
                               .site_fastest = true,
                               .parity_stride = (int64_t)sizeof *apart * (count + 5)};
    OK(w, qcu_spinor_export(w->context, spinor, apart, &layout));
    for (qcu_sites sites = QCU_EVEN_SITES; sites <= QCU_ODD_SITES; ++sites) {
        OK(w, qcu_spinor_export(w->context, qcu_spinor_part((qcu_spinor *)spinor, sites), alone,
                                &(qcu_layout){.site_fastest = true}));
        cr_assert(distance(apart + (sites == QCU_EVEN_SITES ? count + 5 : 0), alone,
                           (size_t)count) == 0 &&
                  apart[count + 4] == 0);
    }
    FAILS(w, qcu_spinor_export(w->context, spinor, apart, &(qcu_layout){.parity_stride = 1 << 20}),
          QCU_ERROR_ARGUMENT, "needs an even-odd order");
    FAILS(w,
          qcu_spinor_export(w->context, spinor, apart,
                            &(qcu_layout){.order = QCU_ORDER_EVEN_ODD, .parity_stride = 16}),
          QCU_ERROR_ARGUMENT, "overlap");
}

CASE(layout, bad_layouts_are_named) {
    use_colours(3);
    world *w = open_small_world();
    qcu_spinor *spinor = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    char *array = case_memory((size_t)w->local.volume, 4 * sizeof(matrix));
    const struct {
        qcu_layout layout;
        const char *words;
    } rows[] = {{{.axis_order = {0, 1, 2, 2}}, "axis_order"},
                {{.site_stride = 100}, "multiple of 8"},
                {{.site_stride = 184}, "site_stride is 184, so entries overlap"},
                {{.row_stride = -48}, "row_stride"},
                {{.precision = (qcu_storage)9}, "precision"},
                {{.order = (qcu_site_order)9}, "order"},
                {{.spin_map = {{{1, 0}}}}, "not unitary"},
                {{.site_table = (int *)array}, "another site's position"},
                {qcu_layout_preset(QCU_HOST_CODE_COUNT), "axis_order"}};
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(w, qcu_spinor_import(w->context, spinor, array, &rows[i].layout), QCU_ERROR_ARGUMENT,
              rows[i].words);
    FAILS(w, qcu_spinor_export(w->context, spinor, array + 4, NULL), QCU_ERROR_ARGUMENT,
          "not aligned");
    FAILS(w, qcu_spinor_export(w->context, spinor, NULL, NULL), QCU_ERROR_ARGUMENT,
          "array is NULL");
    FAILS(w,
          qcu_gauge_import(w->context, new_gauge(w, 0), array,
                           &(qcu_layout){.stored_boundary[3].kind = QCU_BOUNDARY_OPEN}),
          QCU_ERROR_ARGUMENT, "open");
    if (w->info.cuda) {
        FAILS(w,
              qcu_spinor_import(w->context, spinor, array,
                                &(qcu_layout){.memory = QCU_DEVICE_MEMORY}),
              QCU_ERROR_ARGUMENT, "in host memory");
        FAILS(w, qcu_spinor_import(w->context, spinor, to_device(w, array, 8), NULL),
              QCU_ERROR_ARGUMENT, "in device memory");
    }
}

CASE(layout, a_failed_import_keeps_the_links) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 1), *copy = new_gauge(w, 0);
    const matrix *before = links_of(w, gauge);
    const uint64_t version = qcu_gauge_version(gauge);
    matrix *bad = links_of(w, copy);
    bad[17].e[2][1] = INFINITY;
    FAILS(w, qcu_gauge_import(w->context, gauge, bad, &(qcu_layout){.site_table = w->global_site}),
          QCU_ERROR_NOT_FINITE, "a link holds a NaN");
    cr_assert_eq(qcu_gauge_version(gauge), version);
    OK(w, qcu_gauge_copy(w->context, gauge, copy));
    cr_assert(same_link_bits(w, links_of(w, copy), before));
}

/* Enough for several threads to carry it to a GPU, with stretches of zeros and an uneven end. */
Test(large_arrays, cross_unchanged) {
    enum { REALS = 18 * 16 * 16 * 26 * 24 };
    qcu_context *context = NULL;
    qcu_spinor *spinor = NULL;
    double *given = calloc(REALS, sizeof *given), *back = calloc(REALS, sizeof *back);
    cr_assert(given && back);
    cr_assert_eq(qcu_context_create(&context, &(qcu_context_params){.lattice = {18, 16, 16, 26}}),
                 QCU_OK);
    cr_assert_eq(qcu_spinor_create(context, NULL, &spinor), QCU_OK);
    for (int sparse = 0; sparse < 2; ++sparse) {
        for (int n = 0; n < REALS; ++n)
            given[n] = sparse && n != REALS / 2 && n != REALS - 1 ? 0 : n + 0.5;
        cr_assert_eq(qcu_spinor_import(context, spinor, given, NULL), QCU_OK);
        cr_assert_eq(qcu_spinor_export(context, spinor, back, NULL), QCU_OK);
        int wrong = 0;
        for (int n = 0; n < REALS; ++n)
            wrong += back[n] != given[n];
        cr_assert_eq(wrong, 0);
    }
    qcu_spinor_destroy(spinor);
    qcu_context_destroy(context);
    free(given);
    free(back);
}
