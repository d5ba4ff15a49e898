/* Files and numbers from other lattice codes, read from QCU_REFERENCE_DIR. */
#include "golden.h"
#include "support/text.h"
#include "support/world.h"

#include <qcu/io.h>
#include <stdlib.h>
#include <string.h>

static void check_within(const char *key, const double *found, int count, double tolerance) {
    double published[8];
    cr_assert_eq(
        json_numbers(file_text(reference_path("su3/data/published.json")), key, published, 8),
        count);
    for (int i = 0; i < count; ++i)
        cr_assert(fabs(found[i] / published[i] - 1) <= tolerance, "%s[%d] is %.15g, not %.15g", key,
                  i, found[i], published[i]);
}

static void check_published(const char *key, const double *found, int count) {
    check_within(key, found, count, 1e-10);
}

static qcu_gauge *gauge_from(world *w, const char *name, const qcu_file_params *params) {
    qcu_gauge *gauge = new_gauge(w, 0);
    OK(w, qcu_gauge_read(w->context, gauge, reference_path(name), params, NULL));
    return gauge;
}

static double *pion_along(const world *w, qcu_dirac *dirac, int axis, double factor) {
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    double *pion = case_memory(8, sizeof *pion), norms[8];
    for (int column = 0; column < 12; ++column) {
        OK(w, qcu_source_point(w->context, b, (int[]){0, 0, 0, 0}, column / 3, column % 3));
        OK(w, qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.tolerance = 1e-14}, NULL));
        OK(w, qcu_spinor_slice_norms(w->context, x, axis, norms));
        for (int i = 0; i < w->lattice.extent[axis]; ++i)
            pion[i] += factor * norms[i];
    }
    return pion;
}

/* Bridge++'s Dirac basis has g_k = ((0, -i s_k), (i s_k, 0)) and g_t = diag(1, -1). Averaging over
 * the products G of gamma matrices gives the map between two bases: sum_G G X G'^+ for any X. */
static qcu_layout dirac_basis(const world *w) {
    const number theirs[4][4][4] = {{{0, 0, 0, -I}, {0, 0, -I, 0}, {0, I, 0, 0}, {I, 0, 0, 0}},
                                    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
                                    {{0, 0, -I, 0}, {0, 0, 0, I}, {I, 0, 0, 0}, {0, -I, 0, 0}},
                                    {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, -1, 0}, {0, 0, 0, -1}}};
    number *map = random_numbers(16, 1);
    for (int mu = 0; mu < 4; ++mu) {
        number *next = case_memory(16, sizeof *next);
        for (int n = 0; n < 256; ++n)
            next[n / 16] += map[n / 16] / 16 + gamma_matrices[mu][n / 64][n / 4 % 4] * map[n % 16] *
                                                   theirs[mu][n % 4][n / 16 % 4];
        map = next;
    }
    const double length =
        hypot(hypot(cabs(map[0]), cabs(map[1])), hypot(cabs(map[2]), cabs(map[3])));
    qcu_layout layout = {.site_table = w->global_site};
    for (int n = 0; n < 16; ++n)
        layout.spin_map[n / 4][n % 4] =
            qcu_cmake_f64(creal(map[n]) / length, cimag(map[n]) / length);
    return layout;
}

static void check_norm(world *w, const char *key, qcu_dirac *dirac, qcu_form form,
                       qcu_sites sites) {
    const qcu_layout layout = dirac_basis(w);
    number *ones = random_numbers(12 * (size_t)w->lattice.volume, 0);
    for (int i = 0; i < 12 * w->lattice.volume; ++i)
        ones[i] = 1 + I;
    qcu_spinor *in = new_spinor(w, QCU_F64, sites), *out = new_spinor(w, QCU_F64, sites);
    double norm2 = 0;
    OK(w, qcu_spinor_import(w->context, in, ones, &layout));
    OK(w, qcu_dirac_apply(w->context, dirac, form, QCU_PLAIN, out, in));
    OK(w, qcu_norm2(w->context, out, &norm2));
    check_published(key, (double[]){sqrt(norm2)}, 1);
}

CASE(conformance, bridge) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = bridge_field(w);
    qcu_dirac_params antiperiodic = {.kappa = 0.12};
    for (int mu = 0; mu < 4; ++mu)
        antiperiodic.boundary[mu].kind = QCU_BOUNDARY_ANTIPERIODIC;
    qcu_dirac *wilson = new_dirac(w, gauge, antiperiodic),
              *clover = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.12, .csw = 1});
    check_norm(w, "bridge_wilson_norm", wilson, QCU_FULL, QCU_ALL_SITES);
    check_norm(w, "bridge_clover_norm", clover, QCU_FULL, QCU_ALL_SITES);
    check_norm(w, "bridge_clover_schur_norm", clover, QCU_SCHUR_SYMMETRIC, QCU_EVEN_SITES);
    /* Its g_5 is minus ours. */
    check_norm(w, "bridge_twisted_norm",
               new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.12, .twist = -0.1}), QCU_FULL,
               QCU_ALL_SITES);
    check_published("bridge_wilson_pion_t0", pion_along(w, wilson, 3, 1), 1);
}

CASE(conformance, cl2qcd) {
    world *w = open_world(4, 4, 4, 4);
    qcu_gauge *gauge = gauge_from(w, "su3/gauge/ildg_f64_4x4x4x4_cl2qcd.lime", NULL);
    qcu_dirac_params params = {.kappa = 0.15, .boundary[3].kind = QCU_BOUNDARY_PERIODIC};
    check_published("cl2qcd_wilson_pion_z",
                    pion_along(w, new_dirac(w, gauge, params), 2, 0.09 / 64), 4);
    params.twist = -4;
    check_published("cl2qcd_twisted_pion_z",
                    pion_along(w, new_dirac(w, gauge, params), 2, 0.09 / 64), 4);
    check_published("cl2qcd_twisted_pion_t",
                    pion_along(w, new_dirac(w, gauge, params), 3, 0.09 / 64), 4);
    const char *wrong_sum = "su3/data/cl2qcd_2011_wrong_checksum.lime";
    FAILS(w, qcu_gauge_read(w->context, gauge, reference_path(wrong_sum), NULL, NULL),
          QCU_ERROR_CHECKSUM, "checksum");
    FAILS(w,
          qcu_gauge_read(w->context, gauge,
                         reference_path("su3/data/milc_2000_wrong_checksum.milc"), NULL, NULL),
          QCU_ERROR_CHECKSUM, "checksum");
    cr_assert(same_link_bits(
        w, links_of(w, gauge_from(w, wrong_sum, &(qcu_file_params){.ignore_checksum = true})),
        links_of(w, gauge)));
}

/* Chroma's correlator is in mass normalisation, where the diagonal is 1 / (2 kappa). */
static double *smeared_pion(const world *w, qcu_gauge *gauge, qcu_dirac_params params, int t,
                            double *source_norm2) {
    qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, 12),
               *b = new_batch(w, QCU_F64, QCU_ALL_SITES, 12);
    double *pion = case_memory(8, sizeof *pion);
    for (int column = 0; column < 12; ++column)
        OK(w, qcu_source_point(w->context, qcu_spinor_column(b, column), (int[]){0, 0, 0, t},
                               column / 3, column % 3));
    OK(w, qcu_smear_gaussian(w->context, gauge, 2, 5, b));
    OK(w, qcu_norm2(w->context, b, source_norm2));
    OK(w, qcu_solve(w->context, new_dirac(w, gauge, params), x, b,
                    &(qcu_solve_params){.tolerance = 1e-13}, NULL));
    OK(w, qcu_ax(w->context, 2 * params.kappa, x));
    OK(w, qcu_spinor_slice_norms(w->context, x, 3, pion));
    return pion;
}

/* The anisotropic numbers are from single precision. */
CASE(conformance, chroma) {
    world *w = open_world(4, 4, 4, 8);
    qcu_gauge *gauge = gauge_from(w, "su3/gauge/ildg_f64_4x4x4x8_chroma_weak.lime", NULL);
    const double xi = 2.464, hop = 0.95 / xi;
    double norm2 = 0;
    check_published(
        "chroma_wilson_pion",
        smeared_pion(w, gauge,
                     (qcu_dirac_params){.kappa = 0.11, .boundary[3].kind = QCU_BOUNDARY_OPEN}, 6,
                     &norm2),
        8);
    check_published("chroma_source_norm", &norm2, 1);
    qcu_dirac_params params = {.kappa = 0.5 / (3 * hop + 0.5 / 0.135 - 3),
                               .hop_factor = {hop, hop, hop, 1},
                               .use_csw_temporal = true};
    check_within("chroma_aniso_wilson_pion", smeared_pion(w, gauge, params, 0, &norm2), 8, 1e-6);
    params.kappa = 0.5 / (3 * hop + 0.5 / 0.115 - 3);
    params.csw = 0.91 / xi;
    params.csw_temporal = 1.07;
    check_within("chroma_aniso_clover_pion", smeared_pion(w, gauge, params, 0, &norm2), 8, 1e-6);
}

static const char *column_of(const char *line, int column) {
    for (; column > 0; --column)
        line += strcspn(line, "\t") + 1;
    return line;
}

CASE(conformance, every_file_has_its_plaquette_and_link_trace) {
    int files = 0;
    for (const char *line = strchr(file_text(reference_path("su3/gauge/index.tsv")), '\n') + 1;
         *line; line += strcspn(line, "\n") + 1) {
        use_colours(*column_of(line, 7) - '0');
        const char *name = formatted("su3/gauge/%.*s", (int)strcspn(line, "\t"), line);
        qcu_context_params params = case_settings();
        qcu_file_info info;
        cr_assert_eq(qcu_file_inspect(reference_path(name),
                                      strstr(name, "su2_bare")
                                          ? &(qcu_file_params){.lattice = {4, 4, 4, 4}}
                                          : NULL,
                                      &info),
                     QCU_OK, "%s", info.message);
        cr_assert_eq(info.colours, case_colours());
        memcpy(params.lattice, info.lattice, sizeof params.lattice);
        const bool divides = case_ranks() == 1 || info.lattice[0] % 4 == 0;
        world *w = divides ? open_world_with(params)
                           : open_single(&(world){.lattice.extent = {6, 6, 6, 6}});
        const qcu_gauge *gauge = gauge_from(w, name, NULL);
        qcu_plaquettes plaquettes;
        double link_trace = 0;
        OK(w, qcu_plaquette(w->context, gauge, &plaquettes));
        OK(w, qcu_link_trace(w->context, gauge, &link_trace));
        cr_assert(fabs(plaquettes.mean - strtod(column_of(line, 13), NULL)) < 1e-14 &&
                      fabs(link_trace - strtod(column_of(line, 15), NULL)) < 1e-14,
                  "%s", name);
        ++files;
    }
    cr_assert(files >= 15);
}
