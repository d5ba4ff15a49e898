/* Applying a host code's operator, and qcu's, to vectors of our choice. These are plain arrays in
 * host memory: [site][spin][colour] of this rank's sites, x fastest, in qcu's basis. Whatever takes
 * a qcu_probing, here and in the files that build on this one, is called by all ranks together. */
#ifndef QCU_HOST_CONVENTIONS_PROBE_H
#define QCU_HOST_CONVENTIONS_PROBE_H

#include "../solver.h"

enum { QCU_PROBE_VECTORS = 6 };

typedef struct qcu_probing {
    qcu_context *context;
    const qcu_host_operator *op;
    qcu_gauge *gauge; /* as the latest description has it */
    qcu_dirac *dirac;
    qcu_spinor *in, *out;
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

/* The `count` numbers of a global site. */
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

/* The real part of that over the lattice. */
QCU_PRIVATE double qcu_probe_dot(const qcu_probing *p, const qcu_complex_f64 *a,
                                 const qcu_complex_f64 *b) {
    double sum = qcu_plain_dot(a, b, (int64_t)p->volume * p->entries).re;
    qcu_comm_sum(&p->context->comm, &sum, 1);
    return sum;
}

/* Through a field, from an array in one layout to one in another; NULL is the plain layout. */
QCU_PRIVATE bool qcu_probe_copy(const qcu_probing *p, void *to, const qcu_layout *to_layout,
                                const void *from, const qcu_layout *from_layout) {
    return qcu_spinor_import(p->context, p->in, from, from_layout) == QCU_OK &&
           qcu_spinor_export(p->context, p->in, to, to_layout) == QCU_OK &&
           qcu_synchronise(p->context) == QCU_OK;
}

/* y = the host code's operator on x, if its arrays have this layout. */
QCU_PRIVATE bool qcu_apply_hosts(qcu_probing *p, const qcu_layout *layout) {
    const qcu_host_operator *op = p->op;
    if (!qcu_probe_copy(p, op->in, layout, p->x, NULL))
        return false;
    const qcu_status status = op->apply(op->user, op->out, op->in);
    p->host_failed = !qcu_all_ok(p->context, QCU_CHECK(p->context, status == QCU_OK, status,
                                                       "the caller's operator returned \"%s\"",
                                                       qcu_status_text(status)));
    return !p->host_failed && qcu_probe_copy(p, p->y, NULL, op->out, layout);
}

/* z = a form of qcu's operator on x. Stored phases are what the check is there to find.
 */
QCU_PRIVATE bool qcu_apply_own(qcu_probing *p, qcu_dirac_params params, qcu_form form,
                               qcu_complex_f64 *z) {
    if (params.boundary[3].kind == QCU_BOUNDARY_DEFAULT)
        params.boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    p->gauge->phased_axes = 0;
    return qcu_dirac_set_params(p->context, p->dirac, &params) == QCU_OK &&
           qcu_spinor_import(p->context, p->in, p->x, NULL) == QCU_OK &&
           qcu_dirac_apply(p->context, p->dirac, form, QCU_PLAIN, p->out, p->in) == QCU_OK &&
           qcu_spinor_export(p->context, p->out, z, NULL) == QCU_OK;
}

/* The relative difference between the two operators on noise. */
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

/* The struct starts zeroed, and goes to qcu_end_probing in any case. */
QCU_PRIVATE bool qcu_start_probing(qcu_probing *p, qcu_context *context, qcu_spinor_kind kind) {
    qcu_spinor_params like = QCU_ZEROED;
    like.kind = kind;
    qcu_complex_f64 **const vectors[QCU_PROBE_VECTORS] = {&p->noise, &p->x,    &p->y,
                                                          &p->z[0],  &p->z[1], &p->z[2]};
    qcu_dirac_params any = QCU_ZEROED;
    qcu_random random = {0x636865636BU, 0};
    any.kappa = 1;
    p->context = context;
    p->volume = 2 * context->geometry.sites;
    p->entries = (kind == QCU_GORKOV ? 8 : 4) * context->colours;
    p->noise = (qcu_complex_f64 *)qcu_host_allocate(&context->comm.error, QCU_PROBE_VECTORS,
                                                    qcu_probe_bytes(p));
    if (!qcu_all_ok(context, p->noise != NULL))
        return false;
    for (int i = 1; i < QCU_PROBE_VECTORS; ++i)
        *vectors[i] = *vectors[i - 1] + (int64_t)p->volume * p->entries;
    return qcu_spinor_create(context, &like, &p->in) == QCU_OK &&
           qcu_spinor_create(context, &like, &p->out) == QCU_OK &&
           qcu_source_noise(context, p->in, QCU_NOISE_GAUSSIAN, &random) == QCU_OK &&
           qcu_spinor_export(context, p->in, p->noise, NULL) == QCU_OK &&
           qcu_gauge_create(context, &p->gauge) == QCU_OK &&
           qcu_dirac_create(context, p->gauge, &any, &p->dirac) == QCU_OK;
}

QCU_PRIVATE void qcu_end_probing(qcu_probing *p) {
    qcu_dirac_destroy(p->dirac);
    qcu_gauge_destroy(p->gauge);
    qcu_spinor_destroy(p->in);
    qcu_spinor_destroy(p->out);
    qcu_host_free(p->noise);
}

#endif
