/* Forces in each code's own arrays, generators and normalisation. */
#include "codes.h"

#include "hmc/probe.h"

#include <stdlib.h>

static matrix anti_hermitian(const double diagonal[3], const double above[6]) {
    matrix x = {{{I * diagonal[0], above[0] + I * above[1], above[2] + I * above[3]},
                 {0, I * diagonal[1], above[4] + I * above[5]},
                 {0, 0, I * diagonal[2]}}};
    for (int i = 0; i < 3; ++i)
        x.e[1 + (i > 0)][i / 2] = -conj(x.e[i / 2][1 + (i > 0)]);
    return x;
}

/* i sum_k weights_k B_k, where B_k is T_a for order[k] = a, and -T_a for -a. */
static matrix combination(const double *weights, const int *order) {
    matrix x = {0};
    for (int n = 0; n < 9 * (case_colours() * case_colours() - 1); ++n) {
        const int a = order ? order[n / 9] : 1 + n / 9;
        x.e[n % 9 / 3][n % 3] +=
            (a < 0 ? -I : I) * weights[n / 9] * plain_generator(abs(a) - 1).e[n % 9 / 3][n % 3];
    }
    return x;
}

/* The matrix that a code's reals stand for: 2 i F_a T_a for a force, but half that in openQCD. */
static matrix matrix_of(qcu_host_code id, const double *r) {
    static const int hirep[2][8] = {{-2, 1, 3}, {-2, -5, 1, 3, -7, 4, 6, 8}};
    return id == QCU_MILC ? anti_hermitian(r + 6, r)
           : id == QCU_OPENQCD
               ? anti_hermitian((double[]){r[0] + r[1], r[1] - 2 * r[0], r[0] - 2 * r[1]}, r + 2)
               : combination(r, id == QCU_HIREP ? hirep[case_colours() - 2] : NULL);
}

/* The largest distance of a code's array, less `offset` in each real, from `factor` times a field.
 */
static double array_error(const host_code *c, const double *array, double offset, double factor,
                          const qcu_algebra *field) {
    const world *w = c->w;
    const double *components = components_of(w, field);
    const bool paired = c->id == QCU_OPENQCD, time_first = c->id != QCU_MILC && c->id != QCU_SU2HMC;
    const int volume = w->local.volume,
              reals = c->id == QCU_MILC ? 10 : case_colours() * case_colours() - 1;
    double worst = 0;
    for (int n = 0; n < 8 * volume; ++n) {
        const int site = n / 8, mu = n / 2 % 4, behind = n % 2, axis = (mu + 3 * time_first) % 4;
        int x[4];
        for (int nu = 0; nu < 4; ++nu)
            x[nu] = coordinate(&w->local, site, nu);
        if (paired ? is_among(&w->local, site, QCU_EVEN_SITES) : behind)
            continue;
        const int position = code_position(c, x),
                  link = paired ? 8 * (position - volume / 2) + n % 8 : 4 * position + mu,
                  start = neighbour(&w->lattice, w->global_site[site], axis, -behind);
        double own[10] = {0};
        for (int k = 0; k < reals; ++k)
            own[k] =
                (array[c->id == QCU_SU2HMC ? position + volume * (mu + 4 * k) : reals * link + k] -
                 offset) /
                factor;
        const matrix found = matrix_of(c->id, own),
                     expected =
                         combination(components + 32 * (size_t)start + 8 * (size_t)axis, NULL);
        worst = fmax(worst, distance(&found, &expected, 9));
    }
    return worst;
}

static double force_scale(qcu_host_code id) { return id == QCU_OPENQCD ? 1 : 2; }

static qcu_algebra_layout force_layout(const host_code *c) {
    qcu_algebra_layout layout = qcu_algebra_preset(c->id);
    layout.array.site_table = c->table;
    return layout;
}

static double *filled_array(const world *w, double value) {
    double *array = case_memory(40 * (size_t)w->local.volume, sizeof *array);
    for (int i = 0; i < 40 * w->local.volume; ++i)
        array[i] = value;
    return array;
}

CASE(host_forces, are_added_in_each_codes_generators_and_scale) {
    for (qcu_host_code id = QCU_MILC; id <= QCU_SU2HMC; ++id) {
        const host_code *c = open_code(id, 2, 2, 2, 4);
        const world *w = c->w;
        const qcu_algebra_layout layout = force_layout(c);
        qcu_solver *solver = new_solver(w, &c->host);
        qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES);
        qcu_algebra *force = new_algebra(w, QCU_F64);
        double *momenta = filled_array(w, 0.125);
        OK(w, qcu_spinor_import(w->context, x, c->vectors[0], &c->host.spinor_layout));
        OK(w, qcu_two_flavour_force(w->context, qcu_solver_dirac(solver), QCU_FULL, false, x, 1,
                                    force));
        for (int step = 0; step < 2; ++step)
            OK(w, qcu_solver_force(w->context, solver, QCU_FULL, false, c->vectors[0], -0.25,
                                   momenta, &layout));
        AT_MOST(array_error(c, momenta, 0.125, -0.5 * force_scale(id), force), 1e-14);
    }
}

/* A scale that the caller sets replaces the preset's. */
static void check_round_trips(const host_code *c) {
    world *w = c->w;
    for (qcu_storage storage = QCU_F64; storage <= QCU_F32; ++storage) {
        qcu_algebra_layout layout = force_layout(c);
        qcu_algebra *momenta = new_algebra(w, storage), *back = new_algebra(w, storage);
        double *array = filled_array(w, 7);
        OK(w, qcu_algebra_export(w->context, new_momenta(w), array, NULL));
        OK(w, qcu_algebra_import(w->context, momenta, array, NULL));
        OK(w, qcu_algebra_export(w->context, momenta, array, &layout));
        AT_MOST(array_error(c, array, 0, force_scale(c->id), momenta), 1e-15);
        layout.array.scale = 3;
        OK(w, qcu_algebra_export(w->context, momenta, array, &layout));
        AT_MOST(array_error(c, array, 0, 3, momenta), 1e-15);
        OK(w, qcu_algebra_import(w->context, back, array, &layout));
        layout.add = true;
        OK(w, qcu_algebra_import(w->context, back, array, &layout));
        OK(w, qcu_algebra_axpy(w->context, -1, momenta, back));
        AT_MOST(algebra_distance(w, back, momenta), rounding(storage));
    }
}

CASE(host_forces, cross_to_each_codes_structs_and_back) {
    for (qcu_host_code id = QCU_MILC; id <= QCU_SU2HMC; ++id)
        check_round_trips(open_code(id, 2, 4, 2, 4));
}

CASE(host_forces, two_colours_have_hireps_generators_and_no_su3_struct) {
    use_colours(2);
    world *w = open_world(2, 4, 2, 4);
    qcu_algebra_layout layout = qcu_algebra_preset(QCU_MILC);
    check_round_trips(&(host_code){.w = w, .id = QCU_HIREP});
    FAILS(w, qcu_algebra_export(w->context, new_momenta(w), filled_array(w, 0), &layout),
          QCU_ERROR_MISMATCH, "layout.colours is 3");
    layout = (qcu_algebra_layout){.generators = 2};
    FAILS(w, qcu_algebra_export(w->context, new_momenta(w), filled_array(w, 0), &layout),
          QCU_ERROR_ARGUMENT, "layout.generators is 2");
}
