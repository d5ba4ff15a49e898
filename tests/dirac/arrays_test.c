/* The typed calls, in place on a caller's arrays. */
#include "support/host_arrays.h"

#include <string.h>

static void *uploaded(const world *w, host_array array) {
    return to_device(w, array.data, array.bytes);
}

static qcu_array_layouts samples(const world *w, int which, qcu_storage precision) {
    return (qcu_array_layouts){sample_layout(w, which, SPINORS, precision),
                               sample_layout(w, which, LINKS, precision),
                               sample_layout(w, which, CLOVER, precision)};
}

/* H onto `sites`, or M if `whole`. Returns the array that came out. */
static host_array run_typed(const world *w, const reference *r, qcu_array_layouts host,
                            qcu_mode mode, qcu_sites sites, bool whole) {
    const qcu_storage precision = host.spinors.precision;
    const qcu_array_layouts layouts = {device_layout(w, host.spinors), device_layout(w, host.links),
                                       device_layout(w, host.clover)};
    const qcu_sites from = sites == QCU_ALL_SITES ? sites : (qcu_sites)(3 - sites);
    const site_vector *values = random_vector(w, 1);
    host_array result = spinor_array(w, &host.spinors, sites, values);
    void *out = uploaded(w, result),
         *in = uploaded(w, spinor_array(w, &host.spinors, from, values));
    void *links = uploaded(w, link_array(w, &host.links, r->links)),
         *clover =
             r->params.csw != 0 ? uploaded(w, clover_array(w, &host.clover, r->clover)) : NULL;
    qcu_context *c = w->context;
    if (whole)
        OK(w, precision == QCU_F64
                  ? qcu_apply_dirac_f64(c, &r->params, &layouts, mode, out, in, links, clover)
                  : qcu_apply_dirac_f32(c, &r->params, &layouts, mode, out, in, links, clover));
    else
        OK(w, precision == QCU_F64
                  ? qcu_apply_hop_f64(c, &r->params, &layouts, mode, sites, out, in, links)
                  : qcu_apply_hop_f32(c, &r->params, &layouts, mode, sites, out, in, links));
    result.data = from_device(w, out, result.bytes);
    const site_vector *expected =
        reference_apply(r, whole ? QCU_FULL : QCU_HOP, mode, from, values);
    const double error =
        array_difference(spinor_array(w, &host.spinors, sites, expected), result.data);
    cr_assert(error <= 8 * rounding(precision), "%s, mode %d, sites %d: %g",
              qcu_storage_name(precision), mode, sites, error);
    return result;
}

CASE(arrays, hop_and_m_match_the_plain_operator_in_every_layout) {
    world *w = open_world(4, 2, 6, 4);
    const matrix *links = links_of(w, new_gauge(w, 0.4));
    const reference rows[] = {
        reference_dirac(&w->lattice, links, generic_params(), NULL),
        reference_dirac(&w->lattice, links,
                        (qcu_dirac_params){.normalisation = QCU_MASS_NORMALISATION, .mass = 0.1},
                        NULL)};
    for (int which = 0; which < SAMPLE_LAYOUTS; ++which)
        for (int k = 0; k < 4; ++k) {
            const qcu_storage precision = k % 2 ? QCU_F32 : QCU_F64;
            run_typed(w, &rows[k == 3], samples(w, which, precision), (qcu_mode)(k / 2),
                      QCU_ALL_SITES, true);
            run_typed(w, &rows[0], samples(w, which, precision), (qcu_mode)(k / 2),
                      (qcu_sites)((which + k) % 3), false);
        }
}

CASE(arrays, have_the_bits_of_one_rank) {
    world *w = open_small_world(), *single = open_single(w);
    const reference r =
        reference_dirac(&w->lattice, links_of(w, new_gauge(w, 0.4)), generic_params(), NULL);
    for (qcu_storage precision = QCU_F64; precision <= QCU_F32; ++precision) {
        const host_array part = run_typed(w, &r, samples(w, 0, precision), QCU_PLAIN, QCU_ALL_SITES,
                                          true),
                         all = run_typed(single, &r, samples(single, 0, precision), QCU_PLAIN,
                                         QCU_ALL_SITES, true);
        const size_t bytes = 8 * (size_t)case_colours() * (size_t)qcu_storage_bytes(precision);
        for (int site = 0; site < w->local.volume; ++site)
            cr_assert(memcmp(part.data + bytes * (size_t)site,
                             all.data + bytes * (size_t)w->global_site[site], bytes) == 0);
    }
}

/* On one rank these take the unrolled kernel, and a stored phase of 0 the other one. */
CASE(arrays, a_basis_may_change_the_signs_and_order_of_the_gamma_matrices) {
    world *w = open_world(4, 2, 6, 4);
    const qcu_dirac_params params = {
        .kappa = 0.12, .twist = 0.3, .chemical_potential = 0.2, .hop_factor = {0.9, 1.1}};
    const reference r = reference_dirac(&w->lattice, links_of(w, new_gauge(w, 0.4)), params, NULL);
    const qcu_layout turned = {
        .spin_map = {[0][0] = {1, 0}, [1][1] = {-1, 0}, [2][3] = {0, 1}, [3][2] = {0, -1}}};
    for (int k = 0; k < 6; ++k) {
        const qcu_layout basis =
            k < 4 ? qcu_layout_preset(k < 2 ? QCU_TMLQCD : QCU_SU2HMC) : turned;
        qcu_array_layouts host = samples(w, 0, k % 2 ? QCU_F32 : QCU_F64);
        memcpy(host.spinors.spin_map, basis.spin_map, sizeof host.spinors.spin_map);
        host.links.link_format = case_colours() == 2 ? QCU_LINKS_FIRST_ROW : QCU_LINKS_TWO_ROWS;
        run_typed(w, &r, host, QCU_PLAIN, (qcu_sites)(k % 3), false);
        const host_array unrolled = run_typed(w, &r, host, QCU_ADJOINT, QCU_ALL_SITES, true);
        host.links.stored_boundary[0].kind = QCU_BOUNDARY_PHASE;
        const host_array general = run_typed(w, &r, host, QCU_ADJOINT, QCU_ALL_SITES, true);
        cr_assert(memcmp(unrolled.data, general.data, general.bytes) == 0);
    }
}

CASE(arrays, overlap_and_a_missing_clover_term_are_refused) {
    world *w = open_small_world();
    const size_t reals = 72 * (size_t)w->local.volume;
    double *links = to_device(w, case_memory(reals, 8), 8 * reals),
           *sites = to_device(w, case_memory(reals, 8), 8 * reals);
    const qcu_dirac_params params = clover_params();
    const qcu_array_layouts structs = {.spinors = {.site_stride = 400,
                                                   .order = QCU_ORDER_EVEN_ODD}},
                            single = {.links.precision = QCU_F32};
    qcu_context *c = w->context;
    FAILS(w,
          qcu_apply_hop_f64(c, &params, NULL, QCU_PLAIN, QCU_ALL_SITES, sites, sites + 24, links),
          QCU_ERROR_ARGUMENT, "out and in overlap");
    FAILS(w, qcu_apply_hop_f64(c, &params, NULL, QCU_PLAIN, QCU_ALL_SITES, links, sites, links),
          QCU_ERROR_ARGUMENT, "overlaps links");
    FAILS(w, qcu_apply_hop_f64(c, &params, &single, QCU_PLAIN, QCU_ALL_SITES, sites, sites, links),
          QCU_ERROR_MISMATCH, "layouts.links.precision");
    FAILS(w, qcu_apply_dirac_f64(c, &params, &structs, QCU_PLAIN, sites, sites + 24, links, NULL),
          QCU_ERROR_ARGUMENT, "clover is NULL");
    OK(w,
       qcu_apply_hop_f64(c, &params, &structs, QCU_PLAIN, QCU_ALL_SITES, sites, sites + 24, links));
    OK(w, qcu_apply_hop_f64(c, &params, &structs, QCU_PLAIN, QCU_ODD_SITES, sites, sites, links));
}
