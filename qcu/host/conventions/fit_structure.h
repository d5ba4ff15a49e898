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

/* tr(a^+ b) / 4 */
QCU_PRIVATE qcu_complex_f64 qcu_spin_overlap(const qcu_spin_matrix *a, const qcu_spin_matrix *b) {
    return qcu_cscale_f64(
        0.25, qcu_plain_dot((const qcu_complex_f64 *)a, (const qcu_complex_f64 *)b, 16));
}

QCU_PRIVATE qcu_spin_matrix qcu_spin_map_in(const qcu_layout *layout) {
    qcu_spin_matrix map;
    qcu_spin_map_of(layout, map.e);
    return map;
}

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
QCU_PRIVATE void qcu_probe_site(int mu, int steps, int x[4]) {
    const int p[4] = {0, 2, 2, 1};
    qcu_step(p, mu, steps, x);
}

/* By direction and the source's spin: the spinor one step ahead, for a source of colour 0. */
typedef struct qcu_response {
    qcu_complex_f64 ahead[4][4][12];
} qcu_response;

/* False if the answer is not confined to p and its neighbours. */
QCU_PRIVATE bool qcu_measure_response(qcu_probing *p, qcu_layout layout, qcu_response *response) {
    memset(layout.spin_map, 0, sizeof layout.spin_map);
    layout.reversed_hop = false;
    for (int spin = 0; spin < 4; ++spin) {
        int x[4];
        qcu_probe_site(0, 0, x);
        memset(p->x, 0, qcu_probe_bytes(p));
        if (qcu_probe_place(p, x) >= 0)
            p->x[qcu_probe_place(p, x) * p->entries + (int64_t)spin * p->context->colours].re = 1;
        if (!qcu_apply_hosts(p, &layout))
            return false;
        double near = 0;
        for (int hop = 0; hop <= QCU_HOPS; ++hop) {
            qcu_complex_f64 other[12],
                *z = hop < QCU_HOPS && hop % 2 == 0 ? response->ahead[hop / 2][spin] : other;
            qcu_probe_site(hop / 2, hop % 2 ? -1 : 1, x);
            qcu_fetch_site(p, p->y, p->entries, x, z);
            near += qcu_plain_dot(z, z, p->entries).re;
        }
        if (!(near > (1 - 1e-9) * qcu_probe_dot(p, p->y, p->y)))
            return false;
    }
    return true;
}

/* The share of the answer along mu that is a spin matrix times the conjugate of this row. */
QCU_PRIVATE double qcu_factor_response(const qcu_response *response, int mu,
                                       const qcu_complex_f64 *row, int colours,
                                       qcu_spin_matrix *spin) {
    double whole = 0;
    for (int n = 0; n < 16; ++n) {
        const qcu_complex_f64 *z = response->ahead[mu][n % 4] + (ptrdiff_t)(n / 4) * colours;
        spin->e[n / 4][n % 4] = qcu_cmake_f64(0, 0);
        for (int c = 0; c < colours; ++c)
            spin->e[n / 4][n % 4] = qcu_cmul_add_f64(row[c], z[c], spin->e[n / 4][n % 4]);
        whole += qcu_plain_dot(z, z, colours).re;
    }
    return 4 * qcu_spin_overlap(spin, spin).re / (whole * qcu_plain_dot(row, row, colours).re);
}

/* Sets the links' direction_order, and gives the host code's gamma matrices. */
QCU_PRIVATE bool qcu_fit_directions(qcu_probing *p, const qcu_response *response,
                                    qcu_host_system *host, qcu_spin_matrix gamma[4]) {
    qcu_context *context = p->context;
    const int colours = context->colours, size = colours * colours;
    qcu_complex_f64 links[4 * 9];
    void *const plain = p->z[0]; /* which runs on into the others */
    int x[4], given[4], axis_of[4] = {-1, -1, -1, -1};
    if (!qcu_load_host_links(p->gauge, host->links, &host->link_layout) ||
        qcu_gauge_export(context, p->gauge, plain, NULL) != QCU_OK)
        return false;
    qcu_probe_site(0, 0, x);
    qcu_fetch_site(p, p->z[0], 4 * size, x, links);
    for (int mu = 0; mu < 4; ++mu) {
        int turn = 0;
        while (turn < 4 &&
               (axis_of[(mu + turn) % 4] >= 0 ||
                !(qcu_factor_response(response, mu, &links[(ptrdiff_t)((mu + turn) % 4) * size],
                                      colours, &gamma[mu]) > 1 - 1e-8)))
            ++turn;
        if (turn == 4)
            return false;
        axis_of[(mu + turn) % 4] = mu;
        qcu_complex_f64 mean = {0, 0};
        for (int s = 0; s < 4; ++s)
            mean = qcu_cscale_add_f64(0.25, gamma[mu].e[s][s], mean);
        for (int n = 0; n < 16; ++n)
            gamma[mu].e[n / 4][n % 4] = qcu_csub_f64(qcu_cdivide(gamma[mu].e[n / 4][n % 4], mean),
                                                     qcu_cmake_f64(n % 5 == 0, 0));
    }
    qcu_resolve_order(context, host->link_layout.direction_order, given, "link_layout",
                      "direction_order");
    for (int i = 0; i < 4; ++i)
        host->link_layout.direction_order[i] = axis_of[given[i]];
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
        if (qcu_spin_overlap(&s, &s).re > 1.01 * qcu_spin_overlap(&best, &best).re)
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

QCU_PRIVATE bool qcu_same_basis(const qcu_spin_matrix *map, const qcu_layout *layout) {
    const qcu_spin_matrix other = qcu_spin_map_in(layout);
    return qcu_cnorm_f64(qcu_spin_overlap(map, &other)) > 1 - 1e-9;
}

/* The preset with this map, or QCU_HOST_CODE_COUNT. */
QCU_PRIVATE qcu_host_code qcu_code_with_basis(const qcu_spin_matrix *map) {
    int code = 0;
    for (; code < QCU_HOST_CODE_COUNT; ++code) {
        const qcu_layout preset = qcu_layout_preset((qcu_host_code)code);
        if (qcu_same_basis(map, &preset))
            break;
    }
    return (qcu_host_code)code;
}

/* Keeps the layout's map if it serves with either sign of the hop, and prefers a preset's. */
QCU_PRIVATE void qcu_fit_basis(const qcu_spin_matrix gamma[4], qcu_layout *layout) {
    const qcu_spin_matrix map = qcu_intertwiner(gamma);
    for (int turn = 0; turn < 2; ++turn, layout->reversed_hop = !layout->reversed_hop)
        if (qcu_same_basis(&map, layout))
            return;
    const qcu_host_code code = qcu_code_with_basis(&map);
    const qcu_layout preset = qcu_layout_preset(code);
    memcpy(layout->spin_map, code < QCU_HOST_CODE_COUNT ? preset.spin_map : map.e,
           sizeof layout->spin_map);
    layout->reversed_hop = preset.reversed_hop;
}

#endif
