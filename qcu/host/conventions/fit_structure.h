/* A host code's directions and gamma matrices, from its operator's answer to a point source at p.
 * One step ahead of p along mu, that is a number times (1 + gamma_mu) U_mu(p)^+. So the link that
 * factors out of it names the direction, and what is left is the gamma matrix. */
#ifndef QCU_HOST_CONVENTIONS_FIT_STRUCTURE_H
#define QCU_HOST_CONVENTIONS_FIT_STRUCTURE_H

#include "../../field/presets.h"
#include "../../site/dense.h"
#include "probe.h"

typedef struct qcu_spin_matrix {
    qcu_complex_f64 e[4][4];
} qcu_spin_matrix;

QCU_PRIVATE qcu_spin_matrix qcu_own_gamma(int mu) {
    qcu_spin_matrix gamma = QCU_ZEROED;
    for (int row = 0; row < 2; ++row) {
        const qcu_complex_f64 z = qcu_crotate_f64(
            qcu_gamma_is_imaginary(mu) + 2 * qcu_gamma_is_negative(mu, row), qcu_cmake_f64(1, 0));
        gamma.e[row][qcu_gamma_column(mu, row)] = z;
        gamma.e[qcu_gamma_column(mu, row)][row] = qcu_conj_f64(z);
    }
    return gamma;
}

/* p is odd, so that paired links are found there whatever their directions. */
static const int qcu_probed_site[4] = {0, 2, 2, 1};

/* The answers to the four spins as they are stored. False if one reaches beyond the next sites. */
QCU_PRIVATE bool qcu_measure_response(qcu_probing *p, qcu_layout layout, qcu_star response[4]) {
    bool ok = true;
    memset(layout.spin_map, 0, sizeof layout.spin_map);
    layout.reversed_hop = false;
    for (int spin = 0; ok && spin < 4; ++spin)
        ok = qcu_hosts_star(p, &layout, qcu_probed_site, spin, &response[spin]) &&
             qcu_plain_dot(&response[spin], &response[spin], (QCU_CENTRE + 1) * QCU_STAR_ENTRIES)
                     .re > (1 - 1e-9) * qcu_norm2_of(p->theirs);
    return ok;
}

/* Whether the response at this hop is a number times (1 + gamma) times the colour vector. */
QCU_PRIVATE bool qcu_factor_response(const qcu_star response[4], int hop,
                                     const qcu_complex_f64 *vector, int colours,
                                     qcu_spin_matrix *gamma) {
    qcu_spin_matrix spin;
    qcu_complex_f64 mean = {0, 0};
    double whole = 0;
    for (int n = 0; n < 16; ++n) {
        const qcu_complex_f64 *z = response[n % 4].at[hop] + (ptrdiff_t)(n / 4) * colours;
        spin.e[n / 4][n % 4] = qcu_plain_dot(vector, z, colours);
        mean = qcu_cscale_add_f64(n % 5 ? 0 : 0.25, spin.e[n / 4][n % 4], mean);
        whole += qcu_plain_dot(z, z, colours).re * qcu_plain_dot(vector, vector, colours).re;
    }
    for (int n = 0; n < 16; ++n)
        gamma->e[n / 4][n % 4] =
            qcu_csub_f64(qcu_cdivide(spin.e[n / 4][n % 4], mean), qcu_cmake_f64(n % 5 == 0, 0));
    return qcu_plain_dot(&spin, &spin, 16).re > (1 - 1e-8) * whole;
}

/* All zero stands for 0 1 2 3. */
QCU_PRIVATE int qcu_in_order(const int order[4], int i) {
    return order[0] == order[1] ? i : order[i];
}

QCU_PRIVATE bool qcu_same_order(const int a[4], const int b[4]) {
    return qcu_in_order(a, 0) == qcu_in_order(b, 0) && qcu_in_order(a, 1) == qcu_in_order(b, 1) &&
           qcu_in_order(a, 2) == qcu_in_order(b, 2);
}

QCU_PRIVATE void qcu_advise_on_order(qcu_mending *m, int weight, const char *name,
                                     const int given[4], const int found[4]) {
    if (!qcu_same_order(given, found))
        qcu_advise(m, weight, "%s = {%d, %d, %d, %d}", name, found[0], found[1], found[2],
                   found[3]);
}

/* Corrects the links' direction_order, and gives the host code's gamma matrices. */
QCU_PRIVATE bool qcu_fit_directions(qcu_mending *m, const qcu_star response[4],
                                    qcu_spin_matrix gamma[4]) {
    qcu_probing *p = m->probing;
    int *order = m->host.link_layout.direction_order, found[4], taken = 0;
    qcu_star links; /* spin 0 of its hop 2 mu is column 0 of U_mu(p)^+ */
    if (!qcu_load_host_links(p->gauge, m->host.links, &m->host.link_layout) ||
        qcu_source_point(p->context, p->source, qcu_probed_site, 0, 0) ||
        !qcu_bare_hops(p, &m->host.dirac, qcu_probed_site, &links))
        return false;
    for (int i = 0; i < 4; ++i) {
        const int given = qcu_in_order(order, i), ahead = 2 * given;
        int mu = given;
        while (taken >> mu & 1 || !qcu_factor_response(response, 2 * mu, links.at[ahead],
                                                       p->context->colours, &gamma[mu]))
            if ((mu = (mu + 1) % 4) == given)
                return false;
        taken |= 1 << mu;
        found[i] = mu;
    }
    qcu_advise_on_order(m, 1, "link_layout.direction_order", order, found);
    memcpy(order, found, sizeof found);
    return true;
}

/* The unitary S with S gamma'_mu = gamma_mu S. Any matrix gives a multiple of it, once averaged
 * over the gamma matrices by s += gamma_mu s gamma'_mu; the largest of four is taken. */
QCU_PRIVATE qcu_spin_matrix qcu_intertwiner(const qcu_spin_matrix theirs[4]) {
    qcu_spin_matrix best = QCU_ZEROED;
    for (int column = 0; column < 4; ++column) {
        qcu_spin_matrix s = QCU_ZEROED;
        s.e[0][column].re = 1;
        for (int mu = 0; mu < 4; ++mu) {
            const qcu_spin_matrix own = qcu_own_gamma(mu), before = s;
            for (int n = 0; n < 256; ++n) {
                const int i = n / 64, j = n / 16 % 4, k = n / 4 % 4, l = n % 4;
                s.e[i][l] = qcu_cmul_add_f64(qcu_cmul_f64(own.e[i][j], before.e[j][k]),
                                             theirs[mu].e[k][l], s.e[i][l]);
            }
        }
        if (qcu_plain_dot(&s, &s, 16).re > 1.01 * qcu_plain_dot(&best, &best, 16).re)
            best = s;
    }
    /* Orthonormal rows remove that multiple, and the rounding of a host code in f32. */
    qcu_complex_f64 triangle[10];
    const qcu_dense_matrix gram = {triangle, 1, 4}, rows = {(qcu_complex_f64 *)&best, 1, 4};
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j <= i; ++j)
            *qcu_triangle_entry(gram, i, j) = qcu_plain_dot(best.e[j], best.e[i], 4);
    qcu_cholesky(gram, QCU_KEEP_DEPENDENT_ROWS);
    qcu_substitute_forward(gram, rows);
    return best;
}

QCU_PRIVATE bool qcu_same_basis(const qcu_spin_matrix *map, qcu_layout layout) {
    qcu_spin_matrix other;
    qcu_spin_map_of(&layout, other.e);
    return qcu_cnorm_f64(qcu_plain_dot(map, &other, 16)) > 16 * (1 - 1e-9);
}

/* Keeps the layout's map if it serves with either sign of the hop, and prefers a preset's. */
QCU_PRIVATE void qcu_fit_basis(qcu_mending *m, const qcu_spin_matrix gamma[4]) {
#define QCU_HOST_CODE_NAME(id) #id,
    static const char *const names[] = {QCU_HOST_CODE_LIST(QCU_HOST_CODE_NAME) "the report"};
    const qcu_spin_matrix map = qcu_intertwiner(gamma);
    qcu_layout *layout = &m->host.spinor_layout;
    if (qcu_same_basis(&map, *layout))
        return;
    layout->reversed_hop = !layout->reversed_hop;
    if (qcu_same_basis(&map, *layout)) {
        qcu_advise(m, 1, "spinor_layout.reversed_hop = %s (the sign of gamma in the hop)",
                   layout->reversed_hop ? "true" : "false");
        return;
    }
    int code = 0;
    while (code < QCU_HOST_CODE_COUNT &&
           !qcu_same_basis(&map, qcu_layout_preset((qcu_host_code)code)))
        ++code;
    const bool known = code < QCU_HOST_CODE_COUNT;
    const qcu_layout preset = qcu_layout_preset((qcu_host_code)code);
    memcpy(layout->spin_map, known ? preset.spin_map : map.e, sizeof layout->spin_map);
    layout->reversed_hop = preset.reversed_hop;
    qcu_advise(m, known ? 1 : 3, "the gamma basis (spin_map and reversed_hop) of %s", names[code]);
}

#endif
