/* Whatever a context has been through, it answers as a fresh one does. */
#include "hmc/probe.h"
#include "setting.h"

#include <string.h>

typedef struct answers {
    site_vector *solution;
    double *force;
    qcu_complex_f64 log_det;
} answers;

static answers ask(world *w, qcu_dirac *dirac, qcu_solve_params params, unsigned seed) {
    const qcu_sites sites = params.form == QCU_FULL ? QCU_ALL_SITES : QCU_EVEN_SITES;
    qcu_spinor *x = new_spinor(w, QCU_F64, sites);
    qcu_algebra *force = new_algebra(w, QCU_F64);
    answers a = {0};
    OK(w, qcu_solve(w->context, dirac, x, spinor_from(w, QCU_F64, sites, random_vector(w, seed)),
                    &params, NULL));
    OK(w,
       qcu_two_flavour_force(w->context, dirac, params.form, params.form != QCU_FULL, x, 1, force));
    OK(w, qcu_dirac_log_det(w->context, dirac, QCU_ALL_SITES, &a.log_det));
    a.solution = values_of(w, x);
    a.force = components_of(w, force);
    return a;
}

/* `kept` takes the place of an HMC's old links. */
static void change(world *w, int which, qcu_gauge *gauge, qcu_gauge *kept, qcu_dirac_params *p) {
    switch (which) {
    case 0: set_links(w, gauge, links_of(w, new_gauge(w, 0.4))); break;
    case 1: OK(w, qcu_gauge_heat_bath(w->context, gauge, 7, 1, 0, &w->random)); break;
    case 2:
        OK(w, qcu_gauge_copy(w->context, gauge, kept));
        OK(w, qcu_gauge_evolve(w->context, gauge, 0.1, new_momenta(w)));
        break;
    case 3: OK(w, qcu_gauge_copy(w->context, kept, gauge)); break;
    case 4: OK(w, qcu_smear_stout(w->context, gauge, 0.05, 1, false, gauge)); break;
    case 5: p->kappa = 0.15 - p->kappa; break;
    case 6: p->csw = fmod(p->csw + 0.5, 1.5); break;
    case 7: p->twist = 0.1 - p->twist; break;
    case 8:
        p->boundary[3].kind = p->boundary[3].kind ? QCU_BOUNDARY_DEFAULT : QCU_BOUNDARY_OPEN;
        break;
    case 9: p->link_reals = p->link_reals ? 0 : link_form(2); break;
    default: OK(w, qcu_context_trim(w->context));
    }
}

CASE(history, random_changes_solves_and_forces_have_the_bits_of_a_fresh_context) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.4), *kept = new_gauge(w, 0.3);
    qcu_dirac_params params = {.kappa = 0.07, .csw = 1};
    qcu_dirac *dirac = new_dirac(w, gauge, params);
    const number *dice = random_numbers(120, 9);
    for (unsigned turn = 0; turn < 120; ++turn) {
        const int first = (int)(1e6 * (creal(dice[turn]) + 1)),
                  second = (int)(1e6 * (cimag(dice[turn]) + 1));
        change(w, first % 11, gauge, kept, &params);
        if (first % 11 > 4)
            OK(w, qcu_dirac_set_params(w->context, dirac, &params));
        if (second % 3 == 0)
            continue;
        const qcu_solve_params solve = {.form = second / 3 % 3,
                                        .mode = second / 9 % 3,
                                        .method = second / 27 % 4,
                                        .precision = second / 108 % 4};
        world *fresh = open_world(2, 2, 2, 4);
        qcu_gauge *same = new_gauge(fresh, 0);
        set_links(fresh, same, links_of(w, gauge));
        const answers used = ask(w, dirac, solve, turn),
                      expected = ask(fresh, new_dirac(fresh, same, params), solve, turn);
        cr_assert(same_vector_bits(w, used.solution, expected.solution) &&
                      distance(used.force, expected.force, 16 * (size_t)w->lattice.volume) == 0 &&
                      used.log_det.re == expected.log_det.re,
                  "turn %u", turn);
    }
}

CASE(history, every_method_scales_with_its_source_from_2_to_the_minus_200_to_200) {
    world *w = open_world(2, 2, 2, 4);
    const setting s = setting_on(w, new_gauge(w, 0.4), (qcu_dirac_params){.kappa = 0.1, .csw = 1});
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (int k = 0; k < 3 * QCU_METHOD_COUNT; ++k) {
        const qcu_solve_params params = {.method = k / 3, .precision = 1 + k % 3};
        const int iterations = checked_solve(&s, params, x, b).iterations;
        const site_vector *solution = values_of(w, x);
        for (int power = -200; power <= 200; power += 80) {
            qcu_solve_result result;
            OK(w, qcu_ax(w->context, ldexp(1, power), b));
            OK(w, qcu_solve(w->context, s.dirac, x, b, &params, &result));
            OK(w, qcu_ax(w->context, ldexp(1, -power), b));
            OK(w, qcu_ax(w->context, ldexp(1, -power), x));
            cr_assert(result.iterations == iterations &&
                          same_vector_bits(w, values_of(w, x), solution),
                      "case %d, 2^%d", k, power);
        }
    }
}
