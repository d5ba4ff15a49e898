/* Applying a host code's operator, and qcu's, to noise and to point sources. Whatever takes a
 * qcu_probing, here and in the files that build on this one, is called by all ranks together. */
#ifndef QCU_HOST_CONVENTIONS_PROBE_H
#define QCU_HOST_CONVENTIONS_PROBE_H

#include "../solver.h"

typedef struct qcu_probing {
    qcu_context *context;
    const qcu_host_operator *op;
    qcu_gauge *gauge; /* as the latest description has it */
    qcu_dirac *dirac;
    qcu_spinor *source, *theirs, *own; /* the last two are the answers to the first */
    qcu_complex_f64 *plain;            /* a spinor in host memory */
    double tolerance;                  /* within which two numbers are the same */
    bool host_failed;
} qcu_probing;

/* A description of the host code as it is being corrected, and the assignments made so far.
 * `weight` counts the independent mistakes. */
typedef struct qcu_mending {
    qcu_probing *probing;
    qcu_host_system host;
    char advice[QCU_MESSAGE_SIZE - 160];
    int weight;
} qcu_mending;

__attribute__((format(printf, 3, 4))) QCU_PRIVATE void qcu_advise(qcu_mending *m, int weight,
                                                                  const char *format, ...) {
    size_t used = strlen(m->advice);
    if (used > 0 && used + 2 < sizeof m->advice)
        used += (size_t)snprintf(m->advice + used, 3, "; ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(m->advice + used, sizeof m->advice - used, format, arguments);
    va_end(arguments);
    m->weight += weight;
}

QCU_PRIVATE void qcu_advise_on_boundary(qcu_mending *m, const char *name, int mu,
                                        const qcu_boundary *b) {
    static const char *const kinds[] = {"DEFAULT", "PERIODIC", "ANTIPERIODIC",
                                        "OPEN",    "PHASE",    "SPREAD_PHASE"};
    qcu_advise(m, 1, "%s[%d] = {%.10g, QCU_BOUNDARY_%s, %d}", name, mu, b->angle, kinds[b->kind],
               b->origin);
}

/* A wrong guess may be refused, which is no failure of the check. False if it has failed. */
QCU_PRIVATE bool qcu_forgive_guess(const qcu_probing *p) {
    qcu_error *error = &p->context->comm.error;
    if (!p->host_failed &&
        (error->status == QCU_ERROR_ARGUMENT || error->status == QCU_ERROR_NOT_FINITE ||
         (error->status == QCU_ERROR_MISMATCH && qcu_is_bounded(p->context))))
        error->status = QCU_OK;
    return error->status == QCU_OK;
}

/* The host code's operator on the source, if its arrays have this layout. */
QCU_PRIVATE bool qcu_apply_hosts(qcu_probing *p, const qcu_layout *layout) {
    qcu_context *context = p->context;
    if (qcu_spinor_export(context, p->source, p->op->in, layout) || qcu_synchronise(context))
        return false;
    const qcu_status status = p->op->apply(p->op->user, p->op->out, p->op->in);
    p->host_failed = !qcu_all_ok(context, QCU_CHECK(context, status == QCU_OK, status,
                                                    "the caller's operator returned \"%s\"",
                                                    qcu_status_text(status)));
    return !p->host_failed && !qcu_spinor_import(context, p->theirs, p->op->out, layout);
}

/* A form of qcu's operator on the source. Stored phases are what the check is there to find. */
QCU_PRIVATE bool qcu_apply_own(qcu_probing *p, qcu_dirac_params params, qcu_form form) {
    if (params.boundary[3].kind == QCU_BOUNDARY_DEFAULT)
        params.boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    p->gauge->phased_axes = 0;
    return !qcu_dirac_set_params(p->context, p->dirac, &params) &&
           !(p->op->diagonal && qcu_dirac_import_diagonal(p->context, p->dirac, p->op->diagonal,
                                                          p->op->diagonal_layout)) &&
           !qcu_dirac_apply(p->context, p->dirac, form, QCU_PLAIN, p->own, p->source);
}

QCU_PRIVATE bool qcu_apply_both(qcu_probing *p, const qcu_host_system *host) {
    return qcu_apply_hosts(p, &host->spinor_layout) &&
           qcu_apply_own(p, qcu_translate_params(&host->spinor_layout, host->dirac), QCU_FULL);
}

/* The relative difference between the two operators on noise. */
QCU_PRIVATE bool qcu_measure_deviation(qcu_probing *p, const qcu_host_system *host,
                                       double *deviation) {
    qcu_random random = {0x636865636BU, 0};
    if (!qcu_load_host_links(p->gauge, host->links, &host->link_layout) ||
        qcu_source_noise(p->context, p->source, QCU_NOISE_GAUSSIAN, &random) ||
        !qcu_apply_both(p, host))
        return false;
    const double size2 = qcu_norm2_of(p->theirs);
    double gap2 = 0;
    if (!qcu_check_finite(p->context, &size2, 1, "the result of the caller's operator") ||
        qcu_axpy_norm2(p->context, -qcu_or_one(host->factor), p->own, p->theirs, &gap2))
        return false;
    *deviation = sqrt(gap2 / size2);
    return true;
}

/* A spinor at the sites one hop from a centre, and at the centre. Two colours leave zeros. */
enum { QCU_CENTRE = QCU_HOPS, QCU_STAR_ENTRIES = 12 };
typedef struct qcu_star {
    qcu_complex_f64 at[QCU_CENTRE + 1][QCU_STAR_ENTRIES];
} qcu_star;

QCU_PRIVATE bool qcu_fetch_star(const qcu_probing *p, const qcu_spinor *spinor, const int centre[4],
                                qcu_star *star) {
    const qcu_geometry *g = &p->context->geometry;
    const int entries = 4 * p->context->colours;
    if (qcu_spinor_export(p->context, spinor, p->plain, NULL))
        return false;
    memset(star, 0, sizeof *star);
    for (int hop = 0; hop <= QCU_CENTRE; ++hop) {
        int x[4];
        int64_t site = 0;
        qcu_step(centre, hop / 2, hop % 2 ? -1 : 1, x);
        for (int mu = 3; mu >= 0 && site >= 0; --mu) {
            const int at = (x[mu] + g->global[mu]) % g->global[mu] - g->origin[mu];
            site = at >= 0 && at < g->extent[mu] ? site * g->extent[mu] + at : -1;
        }
        if (site >= 0)
            memcpy(star->at[hop], p->plain + site * entries, sizeof *p->plain * (size_t)entries);
    }
    qcu_comm_sum(&p->context->comm, (double *)star, (int)(sizeof *star / sizeof(double)));
    return true;
}

/* The host code's answer to a point source of colour 0, which stays the source. */
QCU_PRIVATE bool qcu_hosts_star(qcu_probing *p, const qcu_layout *layout, const int x[4], int spin,
                                qcu_star *star) {
    return !qcu_source_point(p->context, p->source, x, spin, 0) && qcu_apply_hosts(p, layout) &&
           qcu_fetch_star(p, p->theirs, x, star);
}

/* The answer of H to that source, without any factors but those that `like` has for each slice. */
QCU_PRIVATE bool qcu_bare_hops(qcu_probing *p, const qcu_dirac_params *like, const int x[4],
                               qcu_star *star) {
    qcu_dirac_params bare = QCU_ZEROED;
    bare.kappa = 1;
    bare.time_forward = like->time_forward;
    bare.time_backward = like->time_backward;
    bare.boundary[3].kind = QCU_BOUNDARY_PERIODIC;
    return qcu_apply_own(p, bare, QCU_HOP) && qcu_fetch_star(p, p->own, x, star);
}

/* The sum of a* b. */
QCU_PRIVATE qcu_complex_f64 qcu_plain_dot(const void *a, const void *b, int count) {
    qcu_complex_f64 sum = {0, 0};
    for (int i = 0; i < count; ++i)
        sum = qcu_cproduct_add_f64(((const qcu_complex_f64 *)a)[i], true,
                                   ((const qcu_complex_f64 *)b)[i], sum);
    return sum;
}

#endif
