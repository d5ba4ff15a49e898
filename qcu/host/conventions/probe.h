/* Measuring a host's operator. Vectors are plain arrays on the host: this rank's sites, x fastest.
 */
#ifndef QCU_HOST_CONVENTIONS_PROBE_H
#define QCU_HOST_CONVENTIONS_PROBE_H

#include "../../field/sources.h"
#include "../solver.h"

enum { QCU_PROBE_VECTORS = 6 };

typedef struct qcu_probing {
    qcu_context *context;
    const qcu_host_operator *op;
    qcu_gauge *gauge; /* as the latest description has it */
    qcu_dirac *dirac;
    qcu_spinor in, out;
    int volume, entries; /* sites, and complex numbers of a site */
    qcu_complex_f64 *noise, *x, *y, *z[QCU_PROBE_VECTORS - 3];
    double tolerance; /* within which two numbers are the same */
    bool host_failed;
} qcu_probing;

QCU_PRIVATE size_t qcu_probe_bytes(const qcu_probing *p) {
    return sizeof *p->x * (size_t)p->volume * (size_t)p->entries;
}

QCU_PRIVATE void qcu_probe_coordinates(const qcu_probing *p, int site, int x[4]) {
    const qcu_geometry *g = &p->context->geometry;
    for (int mu = 0; mu < 4; site /= g->extent[mu++])
        x[mu] = g->origin[mu] + site % g->extent[mu];
}

/* The place of a global site in a plain array, or -1 if another rank has it. */
QCU_PRIVATE int64_t qcu_probe_place(const qcu_probing *p, const int x[4]) {
    const qcu_geometry *g = &p->context->geometry;
    int64_t site = 0;
    for (int mu = 3; mu >= 0; --mu) {
        const int at = (x[mu] + g->global[mu]) % g->global[mu] - g->origin[mu];
        if (at < 0 || at >= g->extent[mu])
            return -1;
        site = site * g->extent[mu] + at;
    }
    return site;
}

/* Collective: the `count` numbers of a global site. */
QCU_PRIVATE void qcu_fetch_site(const qcu_probing *p, const qcu_complex_f64 *array, int count,
                                const int x[4], qcu_complex_f64 *z) {
    const int64_t place = qcu_probe_place(p, x);
    for (int i = 0; i < count; ++i)
        z[i] = place < 0 ? qcu_cmake_f64(0, 0) : array[place * count + i];
    qcu_comm_sum(&p->context->comm, (double *)z, 2 * count);
}

/* The sum of a* b. */
QCU_PRIVATE qcu_complex_f64 qcu_plain_dot(const qcu_complex_f64 *a, const qcu_complex_f64 *b,
                                          int64_t count) {
    qcu_complex_f64 sum = {0, 0};
    for (int64_t i = 0; i < count; ++i)
        sum = qcu_cproduct_add_f64(a[i], true, b[i], sum);
    return sum;
}

/* Collective: the real part of that over the lattice. */
QCU_PRIVATE double qcu_probe_dot(const qcu_probing *p, const qcu_complex_f64 *a,
                                 const qcu_complex_f64 *b) {
    double sum = qcu_plain_dot(a, b, (int64_t)p->volume * p->entries).re;
    qcu_comm_sum(&p->context->comm, &sum, 1);
    return sum;
}

/* Collective. */
QCU_PRIVATE bool qcu_probe_move(const qcu_probing *p, const qcu_spinor *field, const void *array,
                                const qcu_layout *layout, bool exporting) {
    qcu_transfer_spinor(p->context, field, array, layout, exporting);
    qcu_device_wait(&p->context->device);
    return qcu_all_ok(p->context, true);
}

/* Collective: y = the host's operator on x, if its arrays have this layout. */
QCU_PRIVATE bool qcu_apply_hosts(qcu_probing *p, const qcu_layout *layout) {
    const qcu_host_operator *op = p->op;
    if (!qcu_probe_move(p, &p->in, p->x, NULL, false) ||
        !qcu_probe_move(p, &p->in, op->in, layout, true))
        return false;
    const qcu_status status = op->apply(op->user, op->out, op->in);
    p->host_failed = !qcu_all_ok(p->context, QCU_CHECK(p->context, status == QCU_OK, status,
                                                       "the caller's operator returned \"%s\"",
                                                       qcu_status_text(status)));
    return !p->host_failed && qcu_probe_move(p, &p->out, op->out, layout, false) &&
           qcu_probe_move(p, &p->out, p->y, NULL, true);
}

/* Collective: z = a form of qcu's operator on x. Stored phases are what the check is there to find.
 */
QCU_PRIVATE bool qcu_apply_own(qcu_probing *p, qcu_dirac_params params, qcu_form form,
                               qcu_complex_f64 *z) {
    if (params.boundary[3].kind == QCU_BOUNDARY_DEFAULT)
        params.boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    p->gauge->phased_axes = 0;
    return qcu_dirac_set_params(p->context, p->dirac, &params) == QCU_OK &&
           qcu_probe_move(p, &p->in, p->x, NULL, false) &&
           qcu_apply_form(p->dirac, form, QCU_PLAIN, &p->out, &p->in) &&
           qcu_probe_move(p, &p->out, z, NULL, true);
}

/* Collective: the relative difference between the two operators on noise. */
QCU_PRIVATE bool qcu_measure_deviation(qcu_probing *p, const qcu_host_system *host,
                                       double *deviation) {
    memcpy(p->x, p->noise, qcu_probe_bytes(p));
    if (!qcu_load_host_links(p->gauge, host->links, &host->link_layout) ||
        !qcu_apply_hosts(p, &host->spinor_layout) ||
        !qcu_apply_own(p, qcu_translate_params(&host->spinor_layout, host->dirac), QCU_FULL,
                       p->z[0]))
        return false;
    for (int64_t i = 0; i < (int64_t)p->volume * p->entries; ++i)
        p->z[0][i] = qcu_cscale_add_f64(-qcu_or_one(host->factor), p->z[0][i], p->y[i]);
    const double norms[2] = {qcu_probe_dot(p, p->y, p->y), qcu_probe_dot(p, p->z[0], p->z[0])};
    *deviation = sqrt(norms[1] / norms[0]);
    return qcu_check_finite(p->context, norms, 2, "the result of the caller's operator");
}

/* Collective. The struct starts zeroed, and goes to qcu_end_probing in any case. */
QCU_PRIVATE bool qcu_start_probing(qcu_probing *p, qcu_context *context, qcu_spinor_kind kind) {
    const qcu_spinor like =
        qcu_pattern(context, QCU_F64, QCU_ALL_SITES, 1, 1 + (kind == QCU_GORKOV));
    qcu_complex_f64 **const vectors[QCU_PROBE_VECTORS] = {&p->noise, &p->x,    &p->y,
                                                          &p->z[0],  &p->z[1], &p->z[2]};
    qcu_dirac_params any = QCU_ZEROED;
    qcu_random random = {0x636865636BU, 0};
    any.kappa = 1;
    p->context = context;
    p->volume = 2 * context->geometry.sites;
    p->entries = 4 * like.shape.copies * context->colours;
    p->noise = (qcu_complex_f64 *)qcu_host_allocate(&context->comm.error, QCU_PROBE_VECTORS,
                                                    qcu_probe_bytes(p));
    if (!qcu_all_ok(context, p->noise && qcu_take_spinor(&p->in, &like, QCU_F64, 1) &&
                                 qcu_take_spinor(&p->out, &like, QCU_F64, 1)))
        return false;
    for (int i = 1; i < QCU_PROBE_VECTORS; ++i)
        *vectors[i] = *vectors[i - 1] + (int64_t)p->volume * p->entries;
    qcu_fill_noise(&p->in, QCU_NOISE_GAUSSIAN, &random);
    return qcu_probe_move(p, &p->in, p->noise, NULL, true) &&
           qcu_gauge_create(context, &p->gauge) == QCU_OK &&
           qcu_dirac_create(context, p->gauge, &any, &p->dirac) == QCU_OK;
}

QCU_PRIVATE void qcu_end_probing(qcu_probing *p) {
    qcu_dirac_destroy(p->dirac);
    qcu_gauge_destroy(p->gauge);
    qcu_give_back_spinor(&p->in);
    qcu_give_back_spinor(&p->out);
    qcu_host_free(p->noise);
}

#endif
