/* Momenta, their exchange with a host, link updates, energies and the accept step. */
#include "probe.h"

CASE(momenta, are_normal_and_move_links_by_the_documented_generators) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_algebra *momenta = new_momenta(w);
    const double *p = components_of(w, momenta),
                 count = 4.0 * (case_colours() * case_colours() - 1) * w->lattice.volume;
    long double moments[3] = {0};
    for (int i = 0; i < 32 * w->lattice.volume; ++i)
        for (int k = 0; k < 3; ++k)
            moments[k] += pow(p[i], 1 << k) / count;
    AT_MOST(fmax(fabs((double)moments[0]), fmax(fabs((double)moments[1] - 1) / sqrt(2),
                                                fabs((double)moments[2] - 3) / sqrt(96))),
            4 / sqrt(count));
    qcu_energy energy;
    double dot = 0;
    OK(w, qcu_kinetic_energy(w->context, momenta, &energy));
    OK(w, qcu_algebra_dot(w->context, momenta, momenta, &dot));
    AT_MOST(fabs((energy.coarse + energy.fine) / count - (double)moments[1] / 2) +
                fabs(dot / count - (double)moments[1]),
            1e-14);

    const matrix *expected = plain_evolved(w, links_of(w, gauge), p, -0.9);
    OK(w, qcu_gauge_evolve(w->context, gauge, -0.9, momenta));
    AT_MOST(distance(links_of(w, gauge), expected, 36 * (size_t)w->lattice.volume), 3e-15);
}

/* The lanes have their own logarithm and cosine. */
CASE(momenta, are_the_gaussian_pairs_of_each_sites_stream) {
    world *w = open_small_world();
    const qcu_random start = w->random;
    const double *p = components_of(w, new_momenta(w));
    const int generators = case_colours() * case_colours() - 1;
    double worst = 0;
    for (int site = 0; site < w->lattice.volume; ++site) {
        qcu_stream stream = qcu_stream_of(start, site);
        for (const double *link = p + 32 * (size_t)site; link < p + 32 * (size_t)(site + 1);
             link += 8)
            for (int a = 0; a < generators; a += 2) {
                const qcu_complex_f64 z = qcu_cscale_f64(sqrt(2), qcu_gaussian_pair(&stream));
                worst =
                    fmax(worst, hypot(link[a] - z.re, a + 1 < generators ? link[a + 1] - z.im : 0));
            }
    }
    AT_MOST(worst, 1e-14);
}

CASE(momenta, reunitarising_mends_rounding_and_refuses_damage) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.5);
    matrix *links = links_of(w, gauge);
    for (int i = 0; i < 72 * w->lattice.volume; ++i)
        ((double *)links)[i] = (float)((double *)links)[i];
    set_links(w, gauge, links);
    double deviation = 1;
    OK(w, qcu_gauge_reunitarise(w->context, gauge));
    OK(w, qcu_link_deviation(w->context, gauge, &deviation));
    AT_MOST(deviation, 2e-15);
    AT_MOST(distance(links_of(w, gauge), links, 36 * (size_t)w->lattice.volume), 1e-7);
    links[3] = (matrix){0};
    set_links(w, gauge, links);
    FAILS(w, qcu_gauge_reunitarise(w->context, gauge), QCU_ERROR_ARGUMENT, "not in SU(");
    cr_assert(same_link_bits(w, links_of(w, gauge), links));
}

/* A host that keeps i p_a T_a as a full matrix, in single precision and with time first. */
CASE(momenta, cross_into_a_hosts_basis_adding_or_overwriting) {
    world *w = open_world(4, 2, 2, 4);
    const int generators = case_colours() * case_colours() - 1;
    double basis[18 * 8];
    for (int n = 0; n < 18 * generators; ++n) {
        const number z =
            I * plain_generator(n % generators).e[n / generators / 6][n / generators / 2 % 3];
        basis[n] = n / generators % 2 ? cimag(z) : creal(z);
    }
    qcu_algebra_layout layout = {
        .array = {.precision = QCU_F32, .direction_order = {3, 0, 1, 2}, .scale = -2},
        .components = 18,
        .basis = basis};
    qcu_algebra *momenta = new_momenta(w), *back = new_algebra(w, QCU_F32),
                *expected = new_algebra(w, QCU_F64);
    const double *p = components_of(w, momenta);
    float *array = case_memory(72 * (size_t)w->local.volume, sizeof *array);
    for (int turn = 0; turn < 3; ++turn) {
        layout.add = turn == 2;
        OK(w, qcu_algebra_export(w->context, momenta, array, &layout));
    }
    for (int n = 0; n < 72 * w->local.volume; ++n) {
        double value = 0;
        for (int a = 0; a < generators; ++a)
            value -= 4 * basis[n % 18 * generators + a] *
                     p[32 * w->global_site[n / 72] + 8 * ((n / 18 + 3) % 4) + a];
        AT_MOST(fabs(array[n] - value), 2e-6);
    }
    for (int turn = 0; turn < 3; ++turn) {
        layout.add = turn == 2;
        OK(w, qcu_algebra_import(w->context, back, array, &layout));
    }
    OK(w, qcu_algebra_axpy(w->context, 0.25, back, expected));
    AT_MOST(algebra_distance(w, expected, momenta), 2e-7);
    OK(w, qcu_algebra_zero(w->context, expected));
    cr_assert(algebra_distance(w, expected, new_algebra(w, QCU_F64)) == 0);
    layout.components = 2;
    FAILS(w, qcu_algebra_import(w->context, back, array, &layout), QCU_ERROR_ARGUMENT,
          "does not span");
    layout.basis = NULL;
    FAILS(w, qcu_algebra_export(w->context, back, array, &layout), QCU_ERROR_ARGUMENT,
          "components is 2");
}

CASE(momenta, come_back_from_pairs_at_odd_sites) {
    world *w = open_world(2, 4, 2, 4);
    const qcu_algebra_layout layout = {.array.link_format = QCU_LINKS_PAIRED};
    double *array = case_memory(32 * (size_t)w->local.volume, sizeof *array);
    for (qcu_storage storage = QCU_F64; storage <= QCU_F32; ++storage) {
        qcu_algebra *momenta = new_momenta(w), *back = new_algebra(w, storage);
        OK(w, qcu_algebra_export(w->context, momenta, array, &layout));
        OK(w, qcu_algebra_import(w->context, back, array, &layout));
        AT_MOST(algebra_distance(w, back, momenta), rounding(storage));
    }
}

/* Large momenta give a small lattice the energy of 10^10 sites, whose last bit is 3e-5. */
CASE(momenta, energy_differences_keep_their_digits) {
    world *w = open_world(8, 8, 4, 4);
    const int reals = 4 * (case_colours() * case_colours() - 1) * w->local.volume;
    double *array = (double *)random_numbers((size_t)reals / 2, 1);
    for (int i = 0; i < reals; ++i)
        array[i] = i < 8 ? 0 : 6e3 * array[i];
    qcu_algebra *momenta = new_algebra(w, QCU_F64);
    qcu_energy energies[2];
    for (int i = 0; i < 2; ++i) {
        array[0] = i * 1e-3;
        OK(w, qcu_algebra_import(w->context, momenta, array, NULL));
        OK(w, qcu_kinetic_energy(w->context, momenta, &energies[i]));
    }
    cr_assert(energies[0].coarse > 5e10);
    AT_MOST(fabs(qcu_energy_difference(energies[1], energies[0]) - 5e-7 * case_ranks()), 1e-14);
}

CASE(momenta, the_accept_step_has_metropolis_odds) {
    world *w = open_world(2, 2, 2, 2);
    const double changes[] = {-3, 0, 0.7, 800};
    for (int i = 0; i < COUNT(changes); ++i) {
        const double odds = fmin(1, exp(-changes[i]));
        int count = 0;
        for (int trial = 0; trial < 400; ++trial) {
            bool accepted = false;
            OK(w, qcu_accept(w->context, changes[i], &w->random, &accepted));
            count += accepted;
        }
        AT_MOST(fabs(count - 400 * odds), 4 * sqrt(400 * odds * (1 - odds)));
    }
    FAILS(w, qcu_accept(w->context, NAN, &w->random, &(bool){false}), QCU_ERROR_NOT_FINITE,
          "change");
}
