#include "support/world.h"

CASE(sources, point_and_wall_are_where_they_are_asked_for) {
    world *w = open_small_world();
    const int x[4] = {3, 0, 1, 5};
    for (qcu_storage storage = QCU_F64; storage <= QCU_F32; ++storage) {
        qcu_spinor *spinor = new_noise(w, storage, QCU_ALL_SITES);
        site_vector *expected = case_memory((size_t)w->lattice.volume, sizeof *expected);
        expected[site_at(&w->lattice, x)].e[2][1] = 1;
        OK(w, qcu_source_point(w->context, spinor, x, 2, 1));
        cr_assert(same_vector_bits(w, values_of(w, spinor), expected));
        for (int site = 0; site < w->lattice.volume; ++site)
            expected[site].e[2][1] = coordinate(&w->lattice, site, 3) == 5;
        OK(w, qcu_source_wall(w->context, spinor, 5, 2, 1));
        cr_assert(same_vector_bits(w, values_of(w, spinor), expected));
    }
}

CASE(sources, places_outside_the_field_are_refused) {
    const world *w = open_small_world();
    qcu_spinor *even = new_spinor(w, QCU_F64, QCU_EVEN_SITES);
    FAILS(w, qcu_source_point(w->context, even, (int[]){0, -1, 0, 0}, 0, 0), QCU_ERROR_ARGUMENT,
          "source's y is -1");
    FAILS(w, qcu_source_point(w->context, even, (int[]){0, 1, 0, 0}, 0, 0), QCU_ERROR_MISMATCH,
          "even sites");
    FAILS(w, qcu_source_wall(w->context, even, w->lattice.extent[3], 0, 0), QCU_ERROR_ARGUMENT,
          "source's t");
    FAILS(w, qcu_source_wall(w->context, even, 0, 4, 0), QCU_ERROR_ARGUMENT, "spin is 4");
    FAILS(w, qcu_source_wall(w->context, even, 0, 0, 3), QCU_ERROR_ARGUMENT, "colour is 3");
}

CASE(sources, noise_has_the_right_moments) {
    world *w = open_world(6, 6, 6, 8);
    const int colours = case_colours(), count = 4 * colours * w->lattice.volume;
    const double error = 1 / sqrt(count);
    qcu_spinor *spinor = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    for (qcu_noise noise = QCU_NOISE_GAUSSIAN; noise <= QCU_NOISE_COMPLEX_Z2; ++noise) {
        OK(w, qcu_source_noise(w->context, spinor, noise, &w->random));
        number *z = (number *)values_of(w, spinor);
        for (int i = 0; i < count; ++i)
            z[i] = z[i / colours * 3 + i % colours];
        number mean = 0, square = 0, by_component = 0, by_site = 0;
        double second = 0, fourth = 0;
        for (int i = 0; i < count; ++i) {
            mean += z[i] / count;
            square += z[i] * z[i] / count;
            by_component += conj(z[i]) * z[(i + 1) % count] / count;
            by_site += conj(z[i]) * z[(i + 4 * colours) % count] / count;
            second += pow(cabs(z[i]), 2) / count;
            fourth += pow(cabs(z[i]), 4) / count;
        }
        AT_MOST(fmax(cabs(mean), fmax(cabs(by_component), cabs(by_site))), 4 * error);
        AT_MOST(cabs(square - (noise == QCU_NOISE_Z2)), 6 * error);
        AT_MOST(fabs(second - 1), noise == QCU_NOISE_GAUSSIAN ? 4 * error : 1e-11);
        AT_MOST(fabs(fourth - (noise == QCU_NOISE_GAUSSIAN ? 2 : 1)),
                noise == QCU_NOISE_GAUSSIAN ? 18 * error : 1e-11);
    }
    cr_assert_eq(w->random.draw, 3);
}

CASE(sources, parts_share_the_fields_memory) {
    world *w = open_small_world();
    qcu_spinor *whole = new_noise(w, QCU_F32, QCU_ALL_SITES),
               *odd = qcu_spinor_part(whole, QCU_ODD_SITES);
    const site_vector *even = values_of(w, qcu_spinor_part(whole, QCU_EVEN_SITES));
    cr_assert(qcu_spinor_describe(odd).sites == QCU_ODD_SITES &&
              qcu_spinor_describe(odd).storage == QCU_F32);
    cr_assert_null(qcu_spinor_part(odd, QCU_EVEN_SITES));
    OK(w, qcu_zero(w->context, odd));
    qcu_spinor_destroy(odd);
    cr_assert(same_vector_bits(w, values_of(w, whole), even));
}

CASE(sources, slice_norms_match_a_plain_sum) {
    world *w = open_world(2, 4, 2, 340);
    for (int k = 0; k < 9; ++k) {
        const int axis = k % 4;
        const qcu_spinor *spinor = new_noise(w, QCU_F64 + k / 4, (qcu_sites)(k % 3));
        const site_vector *values = values_of(w, spinor);
        double *norms = case_memory((size_t)w->lattice.extent[axis], sizeof *norms);
        OK(w, qcu_spinor_slice_norms(w->context, spinor, axis, norms));
        const double first = norms[0];
        for (int site = 0; site < w->lattice.volume; ++site)
            norms[coordinate(&w->lattice, site, axis)] -=
                creal(inner(&(lattice){.volume = 1}, &values[site], &values[site]));
        for (int at = 0; at < w->lattice.extent[axis]; ++at)
            AT_MOST(fabs(norms[at]) / first, 1e-13);
    }
}
