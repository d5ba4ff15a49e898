/* Other codes' flows, smearings, loops, gauges, hadrons and eigenvalues, from QCU_REFERENCE_DIR.
 * Each answer names a file, the steps that are applied to its links, and a measurement. */
#include "golden.h"
#include "measure/fields.h"
#include "support/text.h"

#include <jansson.h>
#include <qcu/io.h>
#include <string.h>

static double real_or(const json_t *object, const char *key, double otherwise) {
    return json_object_get(object, key) ? json_number_value(json_object_get(object, key))
                                        : otherwise;
}

static double entry(const json_t *list, int i) {
    return json_number_value(json_array_get(list, (size_t)i));
}

static int length(const json_t *list) { return (int)json_array_size(list); }

static bool is(const json_t *object, const char *op) {
    return strcmp(json_string_value(json_object_get(object, "op")), op) == 0;
}

static void apply_step(world *w, qcu_gauge *gauge, const json_t *step) {
    const json_t *alpha = json_object_get(step, "alpha");
    const int repeat = (int)real_or(step, "repeat", 1);
    const bool spatial = real_or(step, "dims", length(alpha) + 1) == 3;
    qcu_gradient_flow flow = {.c1 = real_or(step, "c1", 0),
                              .step = real_or(step, "eps", 0),
                              .euler = real_or(step, "order", 3) == 1};
    const qcu_link_smearing smearing = {is(step, "ape") ? QCU_APE
                                        : alpha         ? QCU_HYP
                                                        : QCU_STOUT,
                                        repeat,
                                        real_or(step, "rho", real_or(step, "weight", 0)),
                                        {entry(alpha, 0), entry(alpha, 1), entry(alpha, 2)},
                                        spatial};
    if (is(step, "flow"))
        OK(w, qcu_flow_until(w->context, gauge, &flow, repeat * flow.step));
    else if (is(step, "fix"))
        OK(w, qcu_gauge_fix(w->context, gauge,
                            &(qcu_fixing_params){.condition = spatial ? QCU_COULOMB : QCU_LANDAU},
                            NULL, NULL));
    else
        OK(w, qcu_smear_links(w->context, gauge, &smearing, gauge));
}

static qcu_gauge *after_steps(world *w, const qcu_gauge *gauge, const json_t *object) {
    qcu_gauge *copy = gauge_copy_of(w, gauge);
    const json_t *steps = json_object_get(object, "steps");
    for (int i = 0; i < length(steps); ++i)
        apply_step(w, copy, json_array_get(steps, (size_t)i));
    return copy;
}

/* The force of the action at beta 2 N is the flow's Z, and tr Z^+ Z half the sum of its squares. */
static double generator_norm(world *w, const qcu_gauge *gauge, double c1) {
    qcu_algebra *z = NULL;
    double square = 0;
    OK(w, qcu_algebra_create(w->context, QCU_F64, &z));
    OK(w, qcu_gauge_force(w->context, gauge, &(qcu_gauge_action){6, c1}, 1, z));
    OK(w, qcu_algebra_dot(w->context, z, z, &square));
    qcu_algebra_destroy(z);
    return square / 2;
}

static void measure_links(world *w, qcu_gauge *gauge, const json_t *m, number *found) {
    const bool split = json_object_get(m, "split"), improved = json_object_get(m, "improved");
    const json_t *sizes = json_object_get(m, "sizes");
    qcu_plaquettes p;
    qcu_topology all;
    qcu_energy action;
    qcu_fixing_result fixed;
    const qcu_densities *d = improved ? &all.improved : &all.plain;
    OK(w, qcu_plaquette(w->context, gauge, &p));
    OK(w, qcu_measure_topology(w->context, gauge, improved, &all, NULL));
    OK(w,
       qcu_gauge_energy(w->context, gauge,
                        &(qcu_gauge_action){real_or(m, "beta", 0), real_or(m, "c1", 0)}, &action));
    found[0] = is(m, "plaquette")          ? (split ? p.spatial : p.mean)
               : is(m, "energy")           ? (split ? d->spatial_energy : d->energy)
               : is(m, "charge")           ? d->charge
               : is(m, "energy_plaquette") ? 36 * (1 - p.mean)
               : is(m, "gauge_action")     ? action.coarse + action.fine
                                           : generator_norm(w, gauge, real_or(m, "c1", 0));
    found[1] = is(m, "plaquette") ? p.temporal : d->temporal_energy;
    if (is(m, "link_trace")) {
        const qcu_fixing_params as_it_is = {real_or(m, "dims", 4) == 3 ? QCU_COULOMB : QCU_LANDAU,
                                            .tolerance = 1};
        OK(w, qcu_gauge_fix(w->context, gauge, &as_it_is, NULL, &fixed));
        cr_assert(fixed.iterations == 0 && fixed.theta < 1.01e-14);
        found[0] = fixed.link_trace;
    }
    for (int i = 0; i < length(sizes); ++i) {
        const json_t *size = json_array_get(sizes, (size_t)i);
        const int r = (int)entry(size, 0), t = (int)entry(size, 1);
        double loops[32];
        OK(w, qcu_wilson_loops(w->context, gauge, r, t, loops));
        found[i] = loops[r * t - 1];
    }
}

static qcu_dirac_params quark_of(const json_t *quark) {
    qcu_dirac_params p = {.kappa = real_or(quark, "kappa", 0),
                          .csw = real_or(quark, "csw", 0),
                          .csw_temporal = real_or(quark, "csw_temporal", 0),
                          .use_csw_temporal = json_object_get(quark, "csw_temporal")};
    for (int mu = 0; mu < 4; ++mu)
        p.hop_factor[mu] = entry(json_object_get(quark, "hop_factor"), mu);
    if (entry(json_object_get(quark, "boundary"), 3) == 1)
        p.boundary[3].kind = QCU_BOUNDARY_PERIODIC;
    return p;
}

static void smear(world *w, const qcu_gauge *gauge, const json_t *how, const qcu_propagator *p) {
    OK(w, qcu_smear_gaussian(w->context, after_steps(w, gauge, how), real_or(how, "width", 0),
                             (int)real_or(how, "iterations", 0), p->columns));
}

static qcu_gamma gamma_of(const json_t *terms) {
    qcu_gamma sum = {0};
    for (int i = 0; i < length(terms); ++i) {
        const json_t *term = json_array_get(terms, (size_t)i);
        sum = qcu_gamma_add(sum, (qcu_complex_f64){entry(term, 0), entry(term, 1)},
                            qcu_gamma_of(json_string_value(json_array_get(term, 2))));
    }
    return json_is_string(terms) ? qcu_gamma_of(json_string_value(terms)) : sum;
}

static void measure_hadron(world *w, const qcu_gauge *gauge, qcu_dirac *dirac, const json_t *m,
                           number *found) {
    const json_t *how = json_object_get(m, "source"), *gammas = json_object_get(m, "gammas"),
                 *momenta = json_object_get(m, "momenta");
    const double radius = real_or(how, "radius", 0);
    qcu_propagator *source = new_propagator(w, QCU_FOUR_SPIN);
    OK(w, qcu_propagator_source(
              w->context, source,
              &(qcu_source_params){radius > 0 ? QCU_GAUSSIAN_SOURCE : QCU_POINT_SOURCE,
                                   .radius = radius}));
    smear(w, gauge, how, source);
    const qcu_propagator *s = solved(w, dirac, source);
    smear(w, gauge, json_object_get(m, "sink"), s);

    int n[18] = {0};
    qcu_meson mesons[3];
    qcu_complex_f64 all[3 * 6 * 8] = {0};
    double mass[8] = {0};
    const qcu_momentum_list list = {momenta ? length(momenta) : 1, n};
    const int slices = w->lattice.extent[3], terms = list.count * (gammas ? length(gammas) : 1);
    for (int i = 0; i < 3 * length(momenta); ++i)
        n[i] = (int)entry(json_array_get(momenta, (size_t)i / 3), i % 3);
    for (size_t i = 0; i < json_array_size(gammas); ++i)
        mesons[i] = (qcu_meson){gamma_of(json_array_get(json_array_get(gammas, i), 0)),
                                gamma_of(json_array_get(json_array_get(gammas, i), 1)), QCU_MESON};
    if (is(m, "pcac"))
        OK(w, qcu_pcac_mass(w->context, s, s, mass));
    else if (gammas)
        OK(w, qcu_contract_mesons(w->context, s, s, length(gammas), mesons, &list, all));
    else
        OK(w, qcu_contract_baryon(w->context, (const qcu_propagator *[]){s, s, s},
                                  &(qcu_baryon){gamma_of(json_object_get(m, "diquark")),
                                                gamma_of(json_object_get(m, "projector")),
                                                real_or(m, "exchange", 1)},
                                  &list, all));
    for (int i = 0; i < terms * slices; ++i)
        found[i % slices] += is(m, "pcac") ? mass[i] : (all[i].re + I * all[i].im) / terms;
}

/* The doublet's diagonal is A + i mu g_5 tau_3 - eps tau_1. A commutes with g_5, so its inverse is
 * (A - i mu g_5 tau_3 + eps tau_1) / (A^2 + mu^2 - eps^2). */
typedef struct doublet {
    const world *w;
    qcu_dirac *dirac;
    reference clover;
    site_matrix *denominators; /* inverted */
    double mu, eps;
} doublet;

static pair doublet_diagonal(const doublet *d, pair in, bool inverse) {
    const world *w = d->w;
    const double sign = inverse ? -1 : 1;
    pair out;
    for (int f = 0; f < 2; ++f) {
        site_vector *sum =
            reference_apply(&d->clover, QCU_DIAGONAL, QCU_PLAIN, QCU_ALL_SITES, in.half[f]);
        sum = vector_sum(w, sum, sign * I * (f ? -d->mu : d->mu),
                         on_spin(&w->lattice, gamma_matrices[4], in.half[f]));
        sum = vector_sum(w, sum, -sign * d->eps, in.half[1 - f]);
        reference divided = d->clover;
        divided.diagonal = d->denominators;
        out.half[f] =
            inverse ? reference_apply(&divided, QCU_DIAGONAL, QCU_PLAIN, QCU_ALL_SITES, sum) : sum;
    }
    return out;
}

static pair doublet_hop(const doublet *d, pair in) {
    return (pair){{reference_apply(&d->clover, QCU_HOP, QCU_PLAIN, QCU_ALL_SITES, in.half[0]),
                   reference_apply(&d->clover, QCU_HOP, QCU_PLAIN, QCU_ALL_SITES, in.half[1])}};
}

/* K^+ K = (g_5 tau_1 K)^2, on the odd sites. */
static qcu_status apply_doublet(qcu_context *context, void *user, qcu_field *out,
                                const qcu_field *in) {
    const doublet *d = user;
    const world *w = d->w;
    const void *mark = case_mark();
    const qcu_layout layout = {.site_table = w->global_site,
                               .site_stride = sizeof(site_vector),
                               .row_stride = (ptrdiff_t)sizeof(site_vector) * w->lattice.volume};
    site_vector *both = case_memory(2 * (size_t)w->lattice.volume, sizeof *both);
    pair v = {{both, both + w->lattice.volume}};
    OK(w, qcu_field_export(context, in, both, &layout));
    merge_over_ranks(both, 2 * sizeof *both * (size_t)w->lattice.volume);
    for (int twice = 0; twice < 2; ++twice) {
        const pair k =
            pair_sum(w, doublet_diagonal(d, v, false), -d->clover.hopping * d->clover.hopping,
                     doublet_hop(d, doublet_diagonal(d, doublet_hop(d, v), true)));
        for (int f = 0; f < 2; ++f)
            memcpy(v.half[f], on_spin(&w->lattice, gamma_matrices[4], k.half[1 - f]),
                   sizeof *both * (size_t)w->lattice.volume);
    }
    OK(w, qcu_field_import(context, out, both, &layout));
    case_release_to(mark);
    return QCU_OK;
}

static void measure_doublet(world *w, const qcu_gauge *gauge, const json_t *m, number *found) {
    const qcu_dirac_params p = quark_of(json_object_get(m, "quark"));
    doublet d = {w,
                 NULL,
                 reference_dirac(&w->lattice, links_of(w, gauge), p, NULL),
                 case_memory((size_t)w->lattice.volume, sizeof(site_matrix)),
                 2 * p.kappa * real_or(m, "mubar", 0),
                 2 * p.kappa * real_or(m, "epsbar", 0)};
    for (int site = 0; site < w->lattice.volume; ++site) {
        const site_matrix *a = &d.clover.diagonal[site];
        site_matrix square = {0};
        for (int n = 0; n < 1728; ++n)
            square.e[n / 144][n / 12 % 12] +=
                a->e[n / 144][n % 12] * a->e[n % 12][n / 12 % 12] +
                (n / 144 == n / 12 % 12) * (d.mu * d.mu - d.eps * d.eps) / 12;
        invert_site_matrix(&square, &d.denominators[site]);
    }
    for (int largest = 0; largest < 2; ++largest) {
        double value = 0;
        OK(w, qcu_operator_eigenpairs(
                  w->context, &(qcu_operator){.apply = apply_doublet, .user = &d},
                  qcu_field_part(new_shaped_field(w, 24, 2, 1), QCU_ODD_SITES),
                  &(qcu_eigen_params){1e-7, largest, .block = 2}, &value, NULL, NULL));
        found[largest] = value;
    }
}

static void check_answer(const json_t *answer) {
    const char *name = json_string_value(json_object_get(answer, "name")),
               *path = reference_path(
                   formatted("measure/%s", json_string_value(json_object_get(answer, "file"))));
    const json_t *m = json_object_get(answer, "measure"), *quark = json_object_get(m, "quark"),
                 *values = json_object_get(answer, "values");
    qcu_file_info file = {.lattice = {4, 4, 4, 8}};
    cr_assert(strstr(path, ".gz") || qcu_file_inspect(path, NULL, &file) == QCU_OK);
    world *w = open_world(file.lattice[0], file.lattice[1], file.lattice[2], file.lattice[3]);
    if (memcmp(w->lattice.extent, file.lattice, sizeof file.lattice) != 0)
        w = open_single(&(world){
            .lattice = {{file.lattice[0], file.lattice[1], file.lattice[2], file.lattice[3]}, 0}});
    qcu_gauge *gauge = strstr(path, ".gz") ? bridge_field(w) : new_gauge(w, 0);
    if (!strstr(path, ".gz"))
        OK(w, qcu_gauge_read(w->context, gauge, path, NULL, NULL));
    gauge = after_steps(w, gauge, answer);

    number found[32] = {0};
    double eigenvalues[8];
    qcu_dirac *dirac = quark ? new_dirac(w, after_steps(w, gauge, quark), quark_of(quark)) : NULL;
    if (is(m, "eigenvalues")) {
        OK(w, qcu_dirac_eigenpairs(
                  w->context, dirac, new_batch(w, QCU_F64, QCU_ALL_SITES, length(values)),
                  &(qcu_eigen_params){.tolerance = 1e-7}, eigenvalues, NULL, NULL));
        for (int i = 0; i < length(values); ++i)
            found[i] = eigenvalues[i];
    } else if (is(m, "doublet_bounds")) {
        measure_doublet(w, gauge, m, found);
    } else if (quark) {
        measure_hadron(w, gauge, dirac, m, found);
    } else {
        measure_links(w, gauge, m, found);
    }
    for (int i = 0; i < length(values); ++i) {
        const number value = entry(values, i) + I * entry(json_object_get(answer, "imaginary"), i),
                     own = real_or(answer, "factor", 1) * found[i];
        cr_expect(cabs(own - value) < real_or(answer, "tolerance", 0) *
                                          fmax(cabs(value), real_or(answer, "floor", 0)),
                  "%s[%d] is %.15g%+.15gi, not %.15g%+.15gi", name, i, creal(own), cimag(own),
                  creal(value), cimag(value));
    }
}

/* Returns how many answers have one of these measurements. */
static int check_answers(const char *ops) {
    json_t *all = json_load_file(reference_path("measure/answers.json"), 0, NULL);
    const json_t *answers = json_object_get(all, "exact");
    int checked = 0;
    for (size_t i = 0; i < json_array_size(answers); ++i) {
        const json_t *answer = json_array_get(answers, i);
        const void *mark = case_mark();
        if (strstr(ops, formatted(" %s ", json_string_value(json_object_get(
                                              json_object_get(answer, "measure"), "op"))))) {
            check_answer(answer);
            ++checked;
        }
        case_release_to(mark);
    }
    json_decref(all);
    return checked;
}

CASE(conformance_measure, links) {
    cr_assert_eq(
        check_answers(" plaquette energy energy_plaquette charge gauge_action generator_norm "
                      "wilson_loops link_trace "),
        70);
}

CASE(conformance_measure, hadrons) { cr_assert_eq(check_answers(" meson baryon pcac "), 24); }

CASE(conformance_measure, eigenvalues) { cr_assert_eq(check_answers(" eigenvalues "), 2); }

CASE(conformance_doublet, bounds) { cr_assert_eq(check_answers(" doublet_bounds "), 2); }

/* openQCD's charge has the other sign. */
CASE(conformance_measure, energy_and_charge_between_open_boundaries) {
    world *w = open_bounded((qcu_time_boundary){.kind = QCU_TIME_OPEN}, 8, 8, 8, 8);
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_topology found;
    OK(w, qcu_gauge_read(w->context, gauge, reference_path("su3/gauge/openqcd_open_8x8x8x8.cnfg"),
                         NULL, NULL));
    OK(w, qcu_measure_topology(w->context, gauge, QCU_PLAIN_LEAVES, &found, NULL));
    AT_MOST(fabs(found.plain.energy * 6 * 512 / 3667.4332869487243 - 1), 1e-13);
    AT_MOST(fabs(found.plain.charge + 0.32066549926534210), 1e-13);
}
