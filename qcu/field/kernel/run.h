/* Running a caller's site kernel: its inputs get ghosts, and the interior runs while they travel.
 */
#ifndef QCU_FIELD_KERNEL_RUN_H
#define QCU_FIELD_KERNEL_RUN_H

#include "../compression.h"
#include "../ghosts.h"
#include "cursor.h"

typedef struct qcu_site_job {
    qcu_site_arguments arguments;
    QCU_KERNEL_OF(qcu_site_arguments) kernel;
    bool chained;
    int columns;
    int exchanged; /* fields that need ghosts */
    qcu_padded_field padded[QCU_KERNEL_INPUTS + 1];
} qcu_site_job;

QCU_PRIVATE bool qcu_check_kernel_depth(qcu_context *context, int depth, const char *name) {
    return QCU_REQUIRE(context, depth >= 0 && depth <= QCU_MAX_KERNEL_DEPTH,
                       "%s is %d, but must be 0 to %d", name, depth, (int)QCU_MAX_KERNEL_DEPTH) &&
           qcu_require_same(context, depth, name);
}

QCU_PRIVATE bool qcu_check_kernel_input(qcu_context *context, const qcu_kernel_params *p, int i) {
    const qcu_field *in = p->in[i], *out = p->out;
    char name[] = "in[0]", depth_name[] = "depth[0]";
    name[3] = depth_name[6] = (char)('0' + i);
    if (!in)
        return true;
    return QCU_REQUIRE_OWN(context, in, name) &&
           qcu_check_kernel_depth(context, p->depth[i], depth_name) &&
           QCU_CHECK(context, in->storage == out->storage, QCU_ERROR_MISMATCH,
                     "%s is stored in %s, but out in %s", name, qcu_storage_name(in->storage),
                     qcu_storage_name(out->storage)) &&
           QCU_CHECK(context, in->columns == out->columns || in->columns == 1, QCU_ERROR_MISMATCH,
                     "%s has %d columns, but out has %d", name, in->columns, out->columns) &&
           QCU_REQUIRE(context,
                       !qcu_fields_overlap(out, in) ||
                           (p->depth[i] == 0 && in->columns == out->columns),
                       "out overlaps %s, which other sites or columns read", name);
}

QCU_PRIVATE bool qcu_check_kernel_call(qcu_context *context, const qcu_site_kernel *kernel,
                                       const qcu_kernel_params *params) {
    bool ok = QCU_REQUIRE(context, kernel && kernel->pick, "kernel is NULL or empty") &&
              QCU_REQUIRE_SET(context, params) && QCU_REQUIRE_OWN(context, params->out, "out") &&
              QCU_CHECK(context, kernel->on_gpu == QCU_ON_GPU, QCU_ERROR_MISMATCH,
                        "kernel was compiled for another back end than the implementation") &&
              QCU_CHECK(context, kernel->pick(context->colours, params->out->storage) != NULL,
                        QCU_ERROR_UNSUPPORTED, "kernel was compiled without SU(%d) in %s",
                        context->colours, qcu_storage_name(params->out->storage)) &&
              (!params->gauge || QCU_REQUIRE_OWN(context, params->gauge, "gauge")) &&
              qcu_check_kernel_depth(context, params->link_depth, "link_depth") &&
              qcu_require_same(context, params->corners, "corners");
    for (int i = 0; ok && i < QCU_KERNEL_INPUTS; ++i)
        ok = qcu_check_kernel_input(context, params, i);
    return ok;
}

/* Describes a field to the kernel. One that is read deeper than the ghosts it `holds` gets others.
 */
QCU_PRIVATE qcu_kernel_field qcu_kernel_field_of(qcu_scope *scope, qcu_site_job *job,
                                                 const qcu_field *field, int depth, int holds) {
    const qcu_geometry *g = &job->arguments.geometry;
    qcu_padded_field padded = qcu_padded_field_of(field);
    if (depth > holds && g->split) {
        qcu_take_ghosts(scope, g, &padded);
        job->padded[job->exchanged++] = padded;
    }
    qcu_kernel_field described = QCU_ZEROED;
    described.local = padded.local;
    described.ghosts = padded.ghosts.data ? padded.ghosts : padded.local;
    described.shape = field->shape;
    described.sites = field->sites;
    described.depth = depth;
    described.corners = g->corners || depth <= holds;
    return described;
}

/* Local to a rank. `links` may be NULL. */
QCU_PRIVATE bool qcu_prepare_site_job(qcu_scope *scope, qcu_site_job *job,
                                      const qcu_kernel_params *p, const qcu_links *links) {
    qcu_context *context = scope->context;
    qcu_site_arguments *a = &job->arguments;
    const bool deep_links = links && p->link_depth > 1;
    int depth = deep_links ? p->link_depth : 0;
    for (int i = 0; i < QCU_KERNEL_INPUTS; ++i)
        depth = p->in[i] && p->depth[i] > depth ? p->depth[i] : depth;
    a->geometry = context->geometry;
    if (!QCU_REQUIRE(context,
                     qcu_set_ghost_depth(&a->geometry, depth,
                                         p->corners ? QCU_WITH_CORNERS : QCU_FACES_ONLY),
                     "a rank holds fewer than 2^31 sites with ghosts of depth %d; use more ranks",
                     depth))
        return false;
    a->link_geometry = deep_links ? a->geometry : context->geometry;
    a->order = qcu_link_order(context);
    a->out = qcu_kernel_field_of(scope, job, p->out, 0, 0);
    for (int i = 0; i < QCU_KERNEL_INPUTS; ++i)
        if (p->in[i])
            a->in[i] = qcu_kernel_field_of(scope, job, p->in[i], p->depth[i], 0);
    if (links) {
        qcu_field field = qcu_link_pattern(context, qcu_shape_of(links->reals, 4), p->out->storage,
                                           QCU_WITH_GHOSTS);
        field.data = links->data;
        a->links = qcu_kernel_field_of(scope, job, &field, deep_links ? p->link_depth : 1, 1);
        a->link_unit = links->unit;
    }
    memcpy(a->numbers, p->numbers, sizeof a->numbers);
    job->columns = p->out->columns;
    return true;
}

/* The interior and then, called again, the boundary. */
QCU_PRIVATE void qcu_launch_site_job(qcu_context *context, void *self) {
    qcu_site_job *job = (qcu_site_job *)self;
    qcu_site_arguments *a = &job->arguments;
    context->device.chained = job->chained;
    qcu_launch_batch(&context->device, job->kernel, a,
                     (int64_t)qcu_parities_of(a->out.sites) * a->geometry.sites / QCU_ITEM_SITES,
                     qcu_plain_batch(job->columns));
    context->device.chained = QCU_CHAINED;
    a->boundary = true;
}

QCU_API qcu_status qcu_kernel_run(qcu_context *context, const qcu_site_kernel *kernel,
                                  const qcu_kernel_params *params) {
    if (!qcu_enter(context, __func__) ||
        !qcu_all_ok(context, qcu_check_kernel_call(context, kernel, params)))
        return qcu_leave(context);
    const qcu_storage storage = params->out->storage;
    const qcu_links *links =
        params->gauge ? qcu_links_in((qcu_gauge *)params->gauge, storage, qcu_matrix_reals(context))
                      : NULL;
    qcu_scope scope = qcu_scope_open(context);
    qcu_site_job job = QCU_ZEROED;
    job.kernel = (QCU_KERNEL_OF(qcu_site_arguments))kernel->pick(context->colours, storage);
    job.chained = kernel->chained;
    if (qcu_all_ok(context, qcu_prepare_site_job(&scope, &job, params, links))) {
        for (int i = 0; i < job.exchanged; ++i)
            qcu_exchange_ghosts(context, &job.arguments.geometry, &job.padded[i],
                                i == 0 ? qcu_launch_site_job : NULL, &job);
        qcu_launch_site_job(context, &job);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
