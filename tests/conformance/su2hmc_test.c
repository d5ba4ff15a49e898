/* Operators, solutions, observables and forces against su2hmc's, to the reference's tolerances. */
#include "golden.h"

#include "hmc/probe.h"
#include "support/text.h"

static void check_operator(const golden *g, int halves, qcu_mode mode) {
    const world *w = g->w;
    const pair in = golden_spinors(g, "input", 2),
               expected = golden_spinors(
                   g, formatted("%sdslash%s%s", halves == 1 ? "h" : "", mode ? "d" : "", g->suffix),
                   halves);
    qcu_dirac *dirac = new_dirac(w, g->gauge, g->params);
    for (qcu_storage storage = QCU_F64; storage < QCU_STORAGE_END; ++storage) {
        const double tolerance = storage != QCU_F64 ? rounding(storage) : *g->suffix ? 1e-7 : 1e-15;
        qcu_spinor *out = new_gorkov(w, storage, QCU_ALL_SITES, 1);
        OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, mode, out,
                              gorkov_from(w, storage, QCU_ALL_SITES, in)));
        AT_MOST(halves == 2
                    ? pair_distance(w, pair_of(w, out), expected)
                    : vector_distance(
                          w, applied(w, dirac, QCU_FULL, mode, storage, QCU_ALL_SITES, in.half[0]),
                          expected.half[0]),
                tolerance);
        if (storage != QCU_I16)
            AT_MOST(
                distance(run_su2hmc_call(w, (typed_call){g->params, storage, mode, halves, 6, NULL},
                                         links_of(w, g->gauge), in),
                         su2hmc_spinors(w, expected, halves, w->local.volume),
                         8 * (size_t)halves * (size_t)w->local.volume),
                tolerance);
    }
}

CASE(conformance, su2hmc_operators_on_fields_and_arrays) {
    for (int clover = 0; clover < 2; ++clover) {
        const golden g = open_golden(clover);
        for (int k = 0; k < 4; ++k)
            check_operator(&g, 1 + k / 2, (qcu_mode)(k % 2));
    }
}

CASE(conformance, su2hmc_field_strength) {
    const golden g = open_golden(true);
    const world *w = g.w;
    const float complex *stated =
        golden_array("field_strength", 12 * sizeof(float complex) * (size_t)w->lattice.volume);
    const int count = 6 * w->local.volume;
    for (int k = 0; k < 4; ++k) {
        qcu_complex_f64 *found[2];
        number *expected = case_memory((size_t)count, sizeof *expected);
        run_su2hmc_call(w,
                        (typed_call){g.params, k / 2 ? QCU_F32 : QCU_F64, QCU_PLAIN, 1, 0, found},
                        links_of(w, g.gauge), random_pair(w, 1));
        for (int n = 0; n < count; ++n)
            expected[n] = stated[2 * (n / w->local.volume * w->lattice.volume +
                                      w->global_site[n % w->local.volume]) +
                                 k % 2];
        AT_MOST(distance(found[k % 2], expected, (size_t)count), 1e-6);
    }
}

static void check_value(const golden *g, const char *name, bool by_quark, double found,
                        double tolerance) {
    const double stated =
        json_number(g->values, formatted("%s%s", name, by_quark ? g->suffix : ""));
    cr_assert(fabs(found / stated - 1) <= tolerance, "%s%s is %.10g, not %.10g", name, g->suffix,
              found, stated);
}

/* Links, source, solution and noise all cross as su2hmc's arrays. */
CASE(conformance, su2hmc_solutions_and_observables) {
    for (int clover = 0; clover < 2; ++clover) {
        const golden g = open_golden(clover);
        world *w = g.w;
        const int volume = w->local.volume;
        const qcu_layout layout = qcu_layout_preset(QCU_SU2HMC);
        const matrix *links = links_of(w, g.gauge);
        qcu_gauge *gauge = new_gauge(w, 0);
        qcu_dirac *dirac = new_dirac(w, gauge, g.params);
        qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
                   *phi = new_spinor(w, QCU_F64, QCU_ALL_SITES),
                   *noise = new_gorkov(w, QCU_F64, QCU_ALL_SITES, 1);
        qcu_complex_f64 *array = su2hmc_spinors(w, golden_spinors(&g, "input", 2), 2, volume), loop;
        OK(w, qcu_gauge_import_su2(w->context, gauge, su2hmc_links(w, links, 0, volume),
                                   su2hmc_links(w, links, 1, volume), &layout));
        OK(w, qcu_spinor_import(w->context, phi, array, &layout));
        OK(w, qcu_spinor_import(w->context, noise, array, &layout));
        OK(w, qcu_solve(w->context, dirac, x, phi, &(qcu_solve_params){.mode = QCU_NORMAL}, NULL));
        OK(w, qcu_spinor_export(w->context, x, array, &layout));
        const pair solution = golden_spinors(&g, formatted("solution%s", g.suffix), 1);
        AT_MOST(vector_distance(w, values_of(w, x), solution.half[0]), 1e-6);
        AT_MOST(distance(array, su2hmc_spinors(w, solution, 1, volume), 8 * (size_t)volume), 1e-6);

        double action = 0;
        qcu_plaquettes plaquettes;
        qcu_quark_observables quarks;
        OK(w, qcu_real_dot(w->context, phi, x, &action));
        OK(w, qcu_plaquette(w->context, gauge, &plaquettes));
        OK(w, qcu_polyakov_loop(w->context, gauge, 3, &loop));
        OK(w, qcu_measure_quarks(w->context, dirac, noise, NULL, &quarks));
        check_value(&g, "plaq_s", false, plaquettes.spatial, 1e-6);
        check_value(&g, "plaq_t", false, plaquettes.temporal, 1e-6);
        check_value(&g, "gauge_action", false,
                    -6 * json_number(g.values, "beta") * w->lattice.volume * plaquettes.mean, 1e-6);
        check_value(&g, "polyakov", false, loop.re, 1e-6);
        check_value(&g, "pseudofermion_action", true, action, 1e-7);
        check_value(&g, "pbp", true, quarks.chiral_condensate.mean, 1e-5);
        check_value(&g, "qq", true, quarks.diquark_condensate.mean, 1e-5);
        check_value(&g, "energy_corrected", true, quarks.energy_density.mean, 1e-5);
        check_value(&g, "density_corrected", true, quarks.number_density.mean, 1e-5);
    }
}

/* su2hmc's generators are twice qcu's. Its forces are in single precision. */
CASE(conformance, su2hmc_forces) {
    for (int clover = 0; clover < 2; ++clover) {
        const golden g = open_golden(clover);
        world *w = g.w;
        const size_t count = 12 * (size_t)w->lattice.volume;
        const qcu_algebra_layout layout = {.array = {.site_table = w->global_site,
                                                     .site_stride = 24,
                                                     .direction_stride = 24L * w->lattice.volume,
                                                     .scale = 2}};
        qcu_algebra *force = new_algebra(w, QCU_F64);
        qcu_term *term =
            new_quark_term(w, (qcu_quark_term_params){.quark = new_dirac(w, g.gauge, g.params)});
        OK(w,
           qcu_copy(w->context,
                    spinor_from(w, QCU_F64, QCU_ALL_SITES, golden_spinors(&g, "input", 2).half[0]),
                    qcu_term_pseudofermion(term)));
        for (int total = 0; total < 2; ++total) {
            double *found = case_memory(count, sizeof *found);
            OK(w, total ? qcu_term_force(w->context, term, 1, force)
                        : qcu_gauge_force(w->context, g.gauge,
                                          &(qcu_gauge_action){json_number(g.values, "beta"), 0}, 1,
                                          force));
            OK(w, qcu_algebra_export(w->context, force, found, &layout));
            merge_over_ranks(found, count * sizeof *found);
            AT_MOST(
                distance(found,
                         golden_array(total ? formatted("force_total%s", g.suffix) : "force_gauge",
                                      count * sizeof *found),
                         count / 2),
                2e-6);
        }
    }
}
