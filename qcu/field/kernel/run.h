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
    int exchanged; /* fields that need ghosts */
    const qcu_padded_field *padded[QCU_KERNEL_INPUTS + 1];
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
           QCU_MATCH(context, in->storage == out->storage, "%s is stored in %s, but out in %s",
                     name, qcu_storage_name(in->storage), qcu_storage_name(out->storage)) &&
           QCU_MATCH(context, in->columns == out->columns || in->columns == 1,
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
              QCU_MATCH(context, kernel->on_gpu == QCU_ON_GPU,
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

/* A field that is read deeper than the ghosts that it `holds` gets others. */
QCU_PRIVATE void qcu_give_to_kernel(qcu_scope *scope, qcu_site_job *job, const qcu_field *field,
                                    int depth, int holds, qcu_kernel_field *given) {
    const qcu_geometry *g = &job->arguments.geometry;
    given->held = qcu_padded_field_of(field);
    given->depth = depth;
    given->corners = g->corners || depth <= holds;
    if (depth > holds && g->split) {
        qcu_take_ghosts(scope, g, &given->held);
        job->padded[job->exchanged++] = &given->held;
    }
    if (!given->held.ghosts.data)
        given->held.ghosts = given->held.local;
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
    qcu_give_to_kernel(scope, job, p->out, 0, 0, &a->out);
    for (int i = 0; i < QCU_KERNEL_INPUTS; ++i)
        if (p->in[i])
            qcu_give_to_kernel(scope, job, p->in[i], p->depth[i], 0, &a->in[i]);
    if (links) {
        qcu_field field = qcu_gauge_pattern(context, p->out->storage, links->reals);
        field.data = links->data;
        qcu_give_to_kernel(scope, job, &field, deep_links ? p->link_depth : 1, 1, &a->links);
        a->link_unit = links->unit;
    }
    memcpy(a->numbers, p->numbers, sizeof a->numbers);
    return true;
}

/* The interior and then, called again, the boundary. */
QCU_PRIVATE void qcu_launch_site_job(qcu_context *context, void *self) {
    qcu_site_job *job = (qcu_site_job *)self;
    qcu_site_arguments *a = &job->arguments;
    context->device.chained = job->chained;
    qcu_launch_each(context, job->kernel, a,
                    (int64_t)a->out.held.parities * a->geometry.sites / QCU_ITEM_SITES,
                    a->out.held.columns);
    context->device.chained = QCU_CHAINED;
    a->boundary = true;
}

QCU_API qcu_status qcu_kernel_run(qcu_context *context, const qcu_site_kernel *kernel,
                                  const qcu_kernel_params *params) {
    if (!QCU_BEGIN(context, qcu_check_kernel_call(context, kernel, params)))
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
            qcu_exchange_ghosts(context, &job.arguments.geometry, job.padded[i],
                                i == 0 ? qcu_launch_site_job : NULL, &job);
        qcu_launch_site_job(context, &job);
    }
    qcu_scope_close(&scope);
    return qcu_leave(context);
}

#endif
