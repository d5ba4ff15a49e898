/* Where two operators differ. A source on one parity gives the diagonal on that parity and the hops
 * on the other, and slice norms do the rest. */
#ifndef QCU_HOST_CONVENTIONS_LOCATE_H
#define QCU_HOST_CONVENTIONS_LOCATE_H

#include "probe.h"

/* "on all time slices", or their list with ranges. False if none is marked. */
QCU_PRIVATE bool qcu_list_slices(const double *marked, int slices, char text[80]) {
    int used = snprintf(text, 80, "on time slices"), count = 0;
    for (int t = 0; t < slices; ++t) {
        const bool starts = t == 0 || marked[t - 1] == 0,
                   ends = t + 1 == slices || marked[t + 1] == 0;
        if (marked[t] != 0 && (starts || ends) && used < 60)
            used += snprintf(text + used, (size_t)(80 - used), "%s%d",
                             !starts ? "-"
                             : count ? ", "
                                     : " ",
                             t);
        count += marked[t] != 0;
    }
    if (count == slices)
        snprintf(text, 80, "on all time slices");
    else if (used >= 60)
        snprintf(text + used, (size_t)(80 - used), "...");
    return count > 0;
}

/* Leaves the slice norms of the host code's answer, and those of the difference by parity. */
QCU_PRIVATE bool qcu_measure_from(qcu_probing *p, const qcu_host_system *host, int parity,
                                  double *sizes, double *gaps[2]) {
    qcu_context *context = p->context;
    qcu_random random = {0x7768657265U, 0};
    if (qcu_source_noise(context, p->source, QCU_NOISE_GAUSSIAN, &random) ||
        qcu_zero(context, qcu_spinor_part(p->source, qcu_sites_of(!parity))) ||
        !qcu_apply_both(p, host) || qcu_spinor_slice_norms(context, p->theirs, 3, sizes) ||
        qcu_axpy(context, -qcu_or_one(host->factor), p->own, p->theirs))
        return false;
    for (int to = 0; to < 2; ++to)
        qcu_spinor_slice_norms(context, qcu_spinor_part(p->theirs, qcu_sites_of(to)), 3, gaps[to]);
    return qcu_all_ok(context, true);
}

/* `gaps` has the slices of the even sites, then of the odd ones; they count above `floor`. */
QCU_PRIVATE void qcu_report_part(qcu_mending *m, const char *part, double *gaps, double floor) {
    const int slices = m->probing->context->geometry.global[3];
    bool on[2] = {false, false};
    char text[80];
    for (int t = 0; t < slices; ++t) {
        on[0] |= gaps[t] > floor;
        on[1] |= gaps[slices + t] > floor;
        gaps[t] = gaps[t] > floor || gaps[slices + t] > floor;
    }
    if (qcu_list_slices(gaps, slices, text))
        qcu_advise(m, 0, "%s %s%s", part, text,
                   !on[1]   ? ", at even sites only"
                   : !on[0] ? ", at odd sites only"
                            : "");
}

/* Puts the places into m's advice. True if some part of the operator agrees. */
QCU_PRIVATE bool qcu_locate_difference(qcu_mending *m) {
    qcu_probing *p = m->probing;
    const int slices = p->context->geometry.global[3];
    const size_t n = (size_t)slices;
    double *sizes = QCU_NEW(p->context, double, 5 * n), size2 = 0;
    bool ok = qcu_all_ok(p->context, sizes != NULL) &&
              qcu_load_host_links(p->gauge, m->host.links, &m->host.link_layout),
         agrees = false;
    for (size_t parity = 0; ok && parity < 2; ++parity) {
        double *gaps[2];
        gaps[parity] = sizes + (1 + parity) * n;
        gaps[!parity] = sizes + (4 - parity) * n;
        ok = qcu_measure_from(p, &m->host, (int)parity, sizes, gaps);
    }
    for (int t = 0; ok && t < slices; ++t) {
        size2 = fmax(size2, sizes[t]);
        sizes[t] = sizes[t] == 0 && qcu_is_live(p->context, t);
    }
    const double floor = p->tolerance * p->tolerance * size2 / 2;
    for (size_t i = n; ok && i < 5 * n; ++i)
        agrees |= sizes[i] <= floor && qcu_is_live(p->context, (int)(i % n));
    char text[80];
    if (ok) {
        qcu_report_part(m, "the diagonal differs", sizes + n, floor);
        qcu_report_part(m, "the hops differ", sizes + 3 * n, floor);
    }
    if (ok && qcu_list_slices(sizes, slices, text))
        qcu_advise(m, 0, "the caller's is zero %s, so see the context's time_boundary", text);
    qcu_host_free(sizes);
    return agrees;
}

#endif
