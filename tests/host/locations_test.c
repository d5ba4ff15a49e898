/* The convention check on hosts with boundaries, exponential terms and twists on one parity. */
#include "support/bounded.h"

#include <string.h>

/* The plain operator, on arrays of the whole lattice. */
typedef struct plain_host {
    world *w;
    reference dirac;
    qcu_host_system host;
    qcu_host_operator op;
} plain_host;

static qcu_status apply_plainly(void *user, void *out, const void *in) {
    const plain_host *h = user;
    const world *w = h->w;
    const size_t bytes = (size_t)w->lattice.volume * sizeof(site_vector);
    site_vector *whole = case_memory(bytes, 1);
    for (int own = 0; own < w->local.volume; ++own)
        whole[w->global_site[own]] = ((const site_vector *)in)[w->global_site[own]];
    merge_over_ranks(whole, bytes);
    memcpy(out, bounded_apply(w, &h->dirac, QCU_FULL, QCU_PLAIN, QCU_ALL_SITES, whole), bytes);
    return QCU_OK;
}

static plain_host *open_host(qcu_time_kind kind, qcu_dirac_params params) {
    plain_host *h = case_memory(1, sizeof *h);
    world *w = h->w = open_bounded(generic_boundary(kind), 2, 2, 2, 6);
    const qcu_layout layout = {.site_table = w->global_site};
    h->host = (qcu_host_system){.links = {links_of(w, new_gauge(w, 0.5))},
                                .link_layout = layout,
                                .spinor_layout = layout,
                                .dirac = params};
    h->dirac = bounded_dirac(w, h->host.links[0], params);
    h->op = (qcu_host_operator){
        .apply = apply_plainly, .user = h, .out = random_vector(w, 1), .in = random_vector(w, 2)};
    return h;
}

static qcu_status check(const world *w, const plain_host *h, qcu_convention_report *report) {
    return qcu_check_conventions(w->context, &h->host, &h->op, report);
}

static const qcu_dirac_params quark = {
    .kappa = 0.12, .csw = 1.5, .clover = QCU_EXPONENTIAL_CLOVER, .twist_even = 0.25};

CASE(locations, the_other_clover_term_and_a_twist_on_one_parity_are_found) {
    for (qcu_time_kind kind = QCU_TIME_PERIODIC; kind < QCU_TIME_KIND_COUNT; ++kind) {
        plain_host *h = open_host(kind, quark);
        qcu_convention_report report;
        OK(h->w, check(h->w, h, &report));
        cr_assert(!report.other_stored_boundary);
        h->host.dirac = (qcu_dirac_params){.kappa = 0.12, .csw = 1.5, .twist = 0.25};
        FAILS(h->w, check(h->w, h, &report), QCU_ERROR_MISMATCH,
              "with: dirac.clover = QCU_EXPONENTIAL_CLOVER; dirac.twist = 0, twist_even = 0.25");
        h->host = report.host;
        OK(h->w, check(h->w, h, NULL));
    }
}

CASE(locations, a_difference_is_told_by_slices_parity_and_part) {
    plain_host *h = open_host(QCU_TIME_OPEN_SF, quark);
    qcu_time_boundary other = generic_boundary(QCU_TIME_OPEN_SF);
    other.cf = 1.1;
    const world *improved = open_bounded(other, 2, 2, 2, 6), *periodic = open_world(2, 2, 2, 6);
    FAILS(improved, check(improved, h, NULL), QCU_ERROR_MISMATCH,
          ": the diagonal differs on time slices 1");
    cr_assert(!strstr(qcu_message(improved->context), "hops"));
    FAILS(periodic, check(periodic, h, NULL), QCU_ERROR_MISMATCH,
          "the caller's is zero on time slices 0, so see the context's time_boundary");
    h->host.dirac.twist_odd = 0.1;
    FAILS(h->w, check(h->w, h, NULL), QCU_ERROR_MISMATCH, ", at odd sites only");
    h->host.dirac = quark;
    h->host.dirac.hop_factor[0] = 1.1;
    FAILS(h->w, check(h->w, h, NULL), QCU_ERROR_MISMATCH, ": the hops differ on time slices 1-");
    h->host.dirac.hop_factor[0] = 1 + 1e-8;
    FAILS(h->w, check(h->w, h, NULL), QCU_ERROR_MISMATCH, "op.tolerance");
    h->op.tolerance = 1e-7;
    OK(h->w, check(h->w, h, NULL));
}

CASE(locations, the_check_takes_the_hosts_diagonal) {
    plain_host *h = open_host(QCU_TIME_OPEN, quark);
    qcu_gauge *gauge = new_gauge(h->w, 0);
    void *blocks = case_memory((size_t)h->w->local.volume, sizeof(site_matrix));
    const qcu_layout layout = {.order = QCU_ORDER_EVEN_ODD};
    const qcu_diagonal_array parts[] = {{blocks, QCU_DIAGONAL, NULL}, {blocks, QCU_DIAGONAL, NULL}};
    set_links(h->w, gauge, h->host.links[0]);
    OK(h->w, qcu_dirac_export_diagonal(h->w->context, new_dirac(h->w, gauge, quark), QCU_DIAGONAL,
                                       QCU_ALL_SITES, blocks, &layout));
    h->host.dirac.csw = 0;
    FAILS(h->w, check(h->w, h, NULL), QCU_ERROR_MISMATCH, "the diagonal differs");
    h->op.diagonal = parts;
    h->op.diagonal_layout = &layout;
    OK(h->w, check(h->w, h, NULL));
}

CASE(locations, what_the_links_hold_is_proposed_and_verified) {
    const qcu_boundary sign = {.kind = QCU_BOUNDARY_ANTIPERIODIC, .origin = 2},
                       phase = {.kind = QCU_BOUNDARY_SPREAD_PHASE, .angle = 0.4};
    plain_host *h =
        open_host(QCU_TIME_PERIODIC,
                  (qcu_dirac_params){.kappa = 0.12, .boundary = {[1] = phase, [3] = sign}});
    qcu_gauge *gauge = new_gauge(h->w, 0);
    qcu_layout holding = h->host.link_layout;
    qcu_convention_report report;
    holding.stored_boundary[1] = phase;
    holding.stored_boundary[3] = sign;
    set_links(h->w, gauge, h->host.links[0]);
    void *links = links_of(h->w, gauge);
    OK(h->w, qcu_gauge_export(h->w->context, gauge, links, &holding));
    h->host.links[0] = links;
    h->host.link_layout.stored_boundary[3] = sign;
    FAILS(h->w, check(h->w, h, NULL), QCU_ERROR_MISMATCH,
          "with: link_layout.stored_boundary[1] = {0.4, QCU_BOUNDARY_SPREAD_PHASE, 0}");
    h->host.link_layout = holding;
    h->host.link_layout.stored_boundary[3].origin = h->host.dirac.boundary[3].origin = 1;
    OK(h->w, check(h->w, h, &report));
    cr_assert(report.other_stored_boundary &&
              report.host.link_layout.stored_boundary[3].origin == 2 &&
              report.host.dirac.boundary[3].origin == 2);
}
