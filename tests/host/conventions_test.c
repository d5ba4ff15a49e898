/* The convention check, against hosts that are described wrongly. */
#include "codes.h"

#include <string.h>

static qcu_status checked(host_code *c, const qcu_host_system *host,
                          qcu_convention_report *report) {
    return qcu_check_conventions(
        c->w->context, host,
        &(qcu_host_operator){
            .apply = apply_code, .user = c, .out = c->vectors[1], .in = c->vectors[0]},
        report);
}

/* The advice ends in these words, and following it makes the operators agree. */
static void is_mended(host_code *c, const qcu_host_system *wrong, const char *words) {
    qcu_convention_report report;
    FAILS(c->w, checked(c, wrong, &report), QCU_ERROR_MISMATCH, words);
    const char *message = qcu_message(c->w->context);
    cr_assert(report.mended && report.deviation > 1e-4 &&
                  !strchr(strstr(message, words) + strlen(words), ';'),
              "%s", message);
    OK(c->w, checked(c, &report.host, &report));
    cr_assert(!report.mended && report.deviation < (c->single ? 1e-6 : 1e-13));
}

CASE(conventions, a_right_description_passes_at_once) {
    for (qcu_host_code id = 0; id < QCU_HOST_CODE_COUNT; ++id) {
        host_code *c = open_code(id, 2, 2, 4, 2);
        OK(c->w, checked(c, &c->host, NULL));
        cr_assert_eq(c->calls, 1);
    }
}

#define MISTAKE(c, change, words)                                                                  \
    do {                                                                                           \
        qcu_host_system wrong = (c)->host;                                                         \
        change;                                                                                    \
        is_mended(c, &wrong, words);                                                               \
    } while (0)

CASE(conventions, each_single_mistake_is_named_alone) {
    host_code *c = open_code(QCU_TMLQCD, 4, 4, 4, 4);
    MISTAKE(c, memset(wrong.spinor_layout.spin_map, 0, sizeof wrong.spinor_layout.spin_map),
            "with: the gamma basis (spin_map and reversed_hop) of QCU_OPENQCD");
    MISTAKE(c, wrong.spinor_layout.reversed_hop = true, "with: spinor_layout.reversed_hop = false");
    MISTAKE(c, wrong.spinor_layout.reversed_gamma5 = false,
            "with: spinor_layout.reversed_gamma5 = true");
    MISTAKE(c, wrong.dirac.kappa = 0.12, "with: dirac.kappa = 0.11");
    MISTAKE(c, wrong.dirac.csw = 0.6, "with: spinor_layout.csw_factor = 2");
    MISTAKE(c, wrong.dirac.csw = 0, "with: dirac.csw = 1.2");
    MISTAKE(c, (wrong.dirac.use_csw_temporal = true, wrong.dirac.csw_temporal = 0.6),
            "with: dirac.csw_temporal = 1.2");
    MISTAKE(c, wrong.dirac.twist = 0, "with: dirac.twist = 0.2");
    MISTAKE(c, wrong.dirac.boundary[3] = (qcu_boundary){0},
            "with: dirac.boundary[3] = {3.141592654, QCU_BOUNDARY_SPREAD_PHASE, 0}");
    MISTAKE(c, wrong.link_layout.order = QCU_ORDER_EVEN_ODD,
            "with: link_layout.order = QCU_ORDER_LEXICOGRAPHIC");
    MISTAKE(c, memset(wrong.link_layout.direction_order, 0, 4 * sizeof(int)),
            "with: link_layout.direction_order = {3, 0, 1, 2}");
    MISTAKE(c,
            (memset(wrong.link_layout.axis_order, 0, 4 * sizeof(int)),
             memset(wrong.spinor_layout.axis_order, 0, 4 * sizeof(int))),
            "with: spinor_layout.axis_order = {2, 1, 0, 3}; link_layout.axis_order = {2, 1, 0, 3}");
}

CASE(conventions, signs_and_normalisations_of_the_other_codes) {
    host_code *c = open_code(QCU_OPENQCD, 4, 4, 4, 4);
    MISTAKE(
        c,
        (wrong.dirac.normalisation = QCU_KAPPA_NORMALISATION, wrong.dirac.mass = 0,
         wrong.dirac.kappa = 0.5 / 4.3),
        "with: dirac.normalisation = QCU_MASS_NORMALISATION; dirac.kappa = 0; dirac.mass = 0.3");
    c = open_code(QCU_MILC, 4, 4, 4, 4);
    MISTAKE(c, wrong.link_layout.stored_boundary[3].kind = QCU_BOUNDARY_DEFAULT,
            "with: link_layout.stored_boundary[3] = {0, QCU_BOUNDARY_ANTIPERIODIC, 0}");
    MISTAKE(c, wrong.spinor_layout.order = QCU_ORDER_PACKED,
            "with: spinor_layout.order = QCU_ORDER_EVEN_ODD");
    c = open_code(QCU_HIREP, 4, 4, 4, 4);
    MISTAKE(c, wrong.dirac.boundary[3].origin = 0,
            "with: dirac.boundary[3] = {0, QCU_BOUNDARY_ANTIPERIODIC, 1}");
    c = open_code(QCU_SU2HMC, 4, 4, 4, 4);
    MISTAKE(c, wrong.spinor_layout.csw_factor = 0, "with: spinor_layout.csw_factor = 0.5");
    MISTAKE(c, wrong.dirac.chemical_potential = -0.25, "with: dirac.chemical_potential = 0.25");
}

/* Here also the basis is no preset's: each gamma matrix is turned by the same rotation of spins 0
 * and 1. Only its extent tells time from the other axes. */
CASE(conventions, a_host_is_found_from_a_blank_description) {
    host_code *c = open_code(QCU_TMLQCD, 4, 4, 4, 6);
    const number turn[4][4] = {
        {0.6, 0.8 * I, 0, 0}, {0.8 * I, 0.6, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    for (int mu = 0; mu < 4; ++mu) {
        number turned[4][4] = {0};
        for (int n = 0; n < 256; ++n)
            turned[n / 64][n % 4] += turn[n / 64][n / 16 % 4] *
                                     c->gammas[mu][n / 16 % 4][n / 4 % 4] *
                                     conj(turn[n % 4][n / 4 % 4]);
        memcpy(c->gammas[mu], turned, sizeof turned);
    }
    c->diagonal = 2.5;
    c->anisotropy = 0.7;
    const qcu_host_system blank = {{c->block}, .dirac.kappa = 1};
    qcu_convention_report report;
    FAILS(c->w, checked(c, &blank, &report), QCU_ERROR_MISMATCH, "of the report");
    AT_MOST(fabs(report.host.factor - 2.5) + fabs(report.host.dirac.kappa - 0.044) +
                fabs(report.host.dirac.hop_factor[1] - 0.7) + fabs(report.host.dirac.csw - 1.2),
            1e-12);
    OK(c->w, checked(c, &report.host, NULL));
}

static qcu_status fail_on_the_last_rank(void *user, void *out, const void *in) {
    apply_code(user, out, in);
    return ((host_code *)user)->calls > 2 && case_rank() == case_ranks() - 1 ? QCU_ERROR_ARGUMENT
                                                                             : QCU_OK;
}

CASE(conventions, what_cannot_be_explained_is_said) {
    host_code *c = open_code(QCU_ILDG, 4, 4, 4, 4);
    qcu_host_system wrong = c->host;
    qcu_convention_report report;
    wrong.link_layout.colour_stride = 3 * sizeof(number);
    wrong.link_layout.row_stride = sizeof(number);
    wrong.link_layout.direction_stride = sizeof(matrix);
    FAILS(c->w, checked(c, &wrong, &report), QCU_ERROR_MISMATCH, "order of rows and columns");
    cr_assert_not(report.mended);
    c->calls = 0;
    FAILS(c->w,
          qcu_check_conventions(c->w->context, &wrong,
                                &(qcu_host_operator){.apply = fail_on_the_last_rank,
                                                     .user = c,
                                                     .out = c->vectors[1],
                                                     .in = c->vectors[0]},
                                NULL),
          QCU_ERROR_ARGUMENT, "operator returned");
    FAILS(c->w, qcu_check_conventions(c->w->context, &wrong, NULL, NULL), QCU_ERROR_ARGUMENT,
          "op needs");
    c = open_code(QCU_ILDG, 2, 2, 2, 2);
    c->csw = (float)c->csw;
    FAILS(c->w, checked(c, &c->host, NULL), QCU_ERROR_MISMATCH, "single precision");
    c->csw = 0;
    if (case_ranks() < 16)
        FAILS(c->w, checked(c, &c->host, NULL), QCU_ERROR_MISMATCH, "extents of at least 4");
}

CASE(conventions, a_hosts_parameters_are_translated) {
    const qcu_layout openqcd = qcu_layout_preset(QCU_OPENQCD),
                     su2hmc = qcu_layout_preset(QCU_SU2HMC);
    const qcu_dirac_params own = {.csw = 3, .csw_temporal = 5, .twist = 1, .diquark = {2, -4}},
                           a = qcu_translate_params(&openqcd, own),
                           b = qcu_translate_params(&su2hmc, own);
    cr_assert(a.twist == -1 && a.diquark.re == -2 && a.diquark.im == 4 && a.csw == 3);
    cr_assert(b.twist == 1 && b.diquark.re == 2 && b.csw == 1.5 && b.csw_temporal == 2.5);
    cr_assert(qcu_translate_params(NULL, own).csw == 3);
}
