/* MILC's and Bridge++'s staggered answers and arrays, from QCU_REFERENCE_DIR. The arrays go through
 * the calls that docs/staggered.md gives for MILC's. */
#include "golden.h"
#include "staggered/plain.h"
#include "support/text.h"

#include <qcu/io.h>

enum { VOLUME = 512, SLICES = 8 };

static const qcu_staggered_params milc_signs = {.phases = QCU_MILC_PHASES};

static const void *data_file(const char *name) {
    size_t size = 0;
    return file_bytes(reference_path(formatted("quarks/data/%s", name)), &size);
}

static int milc_index(const world *w, int site) {
    return (site + (is_among(&w->lattice, site, QCU_ODD_SITES) ? VOLUME : 0)) / 2;
}

/* The arrays hold the whole lattice, of which a rank takes its part. */
static qcu_layout milc_layout(const world *w) {
    qcu_layout layout = qcu_milc_staggered_layout();
    if (w->info.ranks == 1)
        return layout;
    int *table = case_memory((size_t)w->local.volume, sizeof *table);
    for (int site = 0; site < w->local.volume; ++site)
        table[site] = milc_index(w, w->global_site[site]);
    layout.site_table = table;
    layout.order = QCU_ORDER_PACKED;
    return layout;
}

static qcu_gauge *milc_links(world *w, const char *name) {
    const qcu_layout layout = milc_layout(w);
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_import(w->context, gauge, data_file(name), &layout));
    return gauge;
}

static qcu_field *milc_vector(const world *w, const void *array) {
    const qcu_layout layout = milc_layout(w);
    qcu_field *field = new_vectors(w, QCU_F64, QCU_ALL_SITES, 1);
    OK(w, qcu_field_import(w->context, field, array, &layout));
    return field;
}

static qcu_field *pattern(const world *w) {
    number *z = case_memory((size_t)3 * VOLUME, sizeof *z);
    for (int k = 0; k < 3 * VOLUME; ++k)
        z[3 * milc_index(w, k / 3) + k % 3] = cos(k * k % 101) + I * sin(k * k % 103);
    return milc_vector(w, z);
}

static void check_entries(const void *found, const void *expected, int count, double tolerance) {
    for (int i = 0; i < count; ++i)
        AT_MOST(fabs(((const double *)found)[i] - ((const double *)expected)[i]), tolerance);
}

static void check_pion(const world *w, const qcu_field *quark, double factor, const char *name) {
    double mesons[QCU_LOCAL_MESONS][SLICES];
    OK(w, qcu_staggered_mesons(w->context, quark, quark, (int[4]){0}, mesons[0]));
    for (int t = 0; t < SLICES; ++t)
        mesons[0][t] *= factor;
    check_quark_answer(name, mesons[0]);
}

CASE(conformance_staggered, pions) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = bridge_field(w), *periodic = new_gauge(w, 0);
    OK(w, qcu_gauge_read(w->context, periodic, reference_path("su3/gauge/milc_be_4x4x4x8.milc"),
                         NULL, NULL));
    const struct {
        const char *name;
        qcu_staggered_params params;
    } rows[] = {
        {"milc_published_hisq_pion_m0.05", {0.05, .boundary[3].kind = QCU_BOUNDARY_PERIODIC}},
        {"milc_published_hisq_pion_m0.02", {0.02, .boundary[3].kind = QCU_BOUNDARY_PERIODIC}},
        {"milc_plain_pion", {.mass = 0.05, QCU_PLAIN_STAGGERED}},
        {"milc_hisq_pion", {.mass = 0.05}},
        {"milc_hisq_epsilon_pion", {0.6, .epsilon = -0.2}}};
    for (int i = 0; i < COUNT(rows); ++i)
        check_pion(w,
                   point_propagator(w, new_staggered(w, i < 2 ? periodic : gauge, rows[i].params),
                                    (int[4]){0}),
                   i < 2 ? 0.000244141 / 4 : 1, rows[i].name);
    const number *wall = data_file("bridge_coulomb_wall.bin");
    site_vector *source = case_memory(VOLUME, sizeof *source);
    for (int n = 0; n < 64 * 9; ++n)
        source[n / 9].e[n % 3][n / 3 % 3] = wall[n];
    qcu_field *quark = new_vectors(w, QCU_F64, QCU_ALL_SITES, 4);
    OK(w,
       qcu_solve(w->context,
                 new_staggered(w, gauge, (qcu_staggered_params){.mass = 0.1, QCU_PLAIN_STAGGERED}),
                 quark, vectors_from(w, QCU_F64, QCU_ALL_SITES, source),
                 &(qcu_solve_params){.tolerance = 1e-13}, NULL));
    check_pion(w, quark, 1, "bridge_plain_wall_pion");
}

static double mean_overlap(const matrix *a, const matrix *b) {
    double sum = 0;
    for (int link = 0; link < 4 * VOLUME; ++link)
        sum += creal(trace(times(a[link], dagger(b[link]))));
    return sum / (12 * VOLUME);
}

/* V, W, X and L. With `sign` -1 the links hold phases. */
static void make_levels(world *w, const qcu_gauge *thin, double epsilon, double sign,
                        qcu_gauge *levels[4]) {
    qcu_path_weights weights[2] = {qcu_fat7_weights(), qcu_hisq_weights(epsilon)};
    for (int i = 0; i < 4; ++i) {
        levels[i] = new_gauge(w, 0);
        *(i % 2 ? &weights[i / 2].three : &weights[i / 2].seven) *= sign;
    }
    OK(w, qcu_fatten_links(w->context, thin, &weights[0], levels[0], NULL));
    OK(w, qcu_project_links(w->context, levels[0], levels[1]));
    OK(w, qcu_fatten_links(w->context, levels[1], &weights[1], levels[2], levels[3]));
}

CASE(conformance_staggered, links) {
    static const char *const files[] = {"milc_hisq_v.bin", "milc_hisq_w.bin", "milc_hisq_fat.bin",
                                        "milc_hisq_long.bin"};
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *thin = bridge_field(w), *levels[4];
    const matrix *u = links_of(w, thin);
    for (int k = 0; k < 2; ++k) {
        qcu_plaquettes plaquettes;
        make_levels(w, thin, -0.2 * k, 1, levels);
        OK(w, qcu_plaquette(w->context, levels[1], &plaquettes));
        const matrix *v = links_of(w, levels[0]), *x = links_of(w, levels[2]);
        check_quark_answer(
            k ? "milc_link_sums_epsilon" : "milc_link_sums",
            (double[]){mean_overlap(v, v), mean_overlap(v, u),
                       mean_overlap(links_of(w, levels[1]), u), plaquettes.mean, mean_overlap(x, x),
                       mean_overlap(x, u),
                       mean_overlap(links_of(w, levels[3]), plain_long_links(&w->lattice, u, 1))});
    }
    OK(w, qcu_staggered_rephase(w->context, thin, &milc_signs));
    make_levels(w, thin, -0.2, -1, levels);
    for (int i = 0; i < 4; ++i)
        check_entries(links_of(w, levels[i]), links_of(w, milc_links(w, files[i])), 72 * VOLUME,
                      1e-12);
}

CASE(conformance_staggered, hops) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *thin = bridge_field(w);
    qcu_dirac *operators[4] = {
        new_staggered(
            w, thin,
            (qcu_staggered_params){.mass = 1, QCU_PLAIN_STAGGERED, .phases = QCU_MILC_PHASES}),
        new_staggered(w, thin, (qcu_staggered_params){1, .phases = QCU_MILC_PHASES}),
        new_staggered(w, thin,
                      (qcu_staggered_params){1, .epsilon = -0.2, .phases = QCU_MILC_PHASES})};
    OK(w, qcu_staggered_create_on(
              w->context, milc_links(w, "milc_hisq_fat.bin"), milc_links(w, "milc_hisq_long.bin"),
              &(qcu_staggered_params){1, .phases = QCU_PHASES_IN_LINKS}, &operators[3]));
    qcu_field *out = new_vectors(w, QCU_F64, QCU_ALL_SITES, 1);
    for (int i = 0; i < 4; ++i) {
        const char *name = i == 0   ? "milc_hop_plain.bin"
                           : i == 1 ? "milc_hop_hisq.bin"
                                    : "milc_hop_hisq_epsilon.bin";
        OK(w, qcu_dirac_apply(w->context, operators[i], QCU_HOP, QCU_PLAIN, out, pattern(w)));
        check_entries(vector_values(w, out), vector_values(w, milc_vector(w, data_file(name))),
                      24 * VOLUME, 1e-12);
    }
    qcu_dirac_destroy(operators[3]);
}

CASE(conformance_staggered, shifts_and_force) {
    static const double constants[2] = {0.5, 0.25}, residues[2][3] = {{0.1, 0.7, 2}, {1.5, 3}},
                        shifts[2][3] = {{0.04, 0.5, 4}, {1.5, 6}};
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *thin = bridge_field(w);
    qcu_staggered_poles actions[2];
    double norms[2];
    for (int k = 0; k < 2; ++k) {
        qcu_field *phi = qcu_field_part(pattern(w), QCU_EVEN_SITES),
                  *x = new_vectors(w, QCU_F64, QCU_EVEN_SITES, 3 - k);
        actions[k] = (qcu_staggered_poles){
            new_staggered(
                w, thin, (qcu_staggered_params){1, .epsilon = -0.2 * k, .phases = QCU_MILC_PHASES}),
            x, residues[k]};
        OK(w,
           qcu_solve_shifts(w->context, actions[k].dirac, shifts[k], x, phi,
                            &(qcu_solve_params){1e-13, .form = QCU_HOP, .mode = QCU_NORMAL}, NULL));
        OK(w, qcu_ax(w->context, constants[k], phi));
        for (int j = 0; j < 3 - k; ++j)
            OK(w,
               qcu_axpy_norm2(w->context, residues[k][j], qcu_field_column(x, j), phi, &norms[k]));
    }
    check_quark_answer("milc_rational_norm", (double[]){norms[0] + norms[1]});
    qcu_algebra *force = new_algebra(w, QCU_F64), *expected = new_algebra(w, QCU_F64);
    OK(w, qcu_staggered_force(w->context, 2, actions, 1, force));
    const double *f = components_of(w, force);
    double sum = 0;
    for (int i = 0; i < 32 * VOLUME; ++i)
        sum += f[i] * f[i];
    check_quark_answer("milc_force_sums", (double[]){sum, f[2], f[10], f[18], f[26]});
    qcu_algebra_layout layout = qcu_algebra_preset(QCU_MILC);
    layout.array = milc_layout(w);
    layout.array.scale = -2;
    OK(w, qcu_algebra_import(w->context, expected, data_file("milc_hisq_force.bin"), &layout));
    check_entries(f, components_of(w, expected), 32 * VOLUME, 1e-8);
}
