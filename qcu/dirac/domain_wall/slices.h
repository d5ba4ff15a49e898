/* The pass that every form is made of: the Wilson hop of all slices, with matrices in the fifth
 * dimension,
 *
 *     out = matrix H (1 + in_next T) in + x_matrix x + of_y y.
 *
 * Its kernels are in tiles.h and teams.h. */
#ifndef QCU_DIRAC_DOMAIN_WALL_SLICES_H
#define QCU_DIRAC_DOMAIN_WALL_SLICES_H

#include "teams.h"

/* (own + next T) / (1 - ratio T), with own not 0. All such matrices commute. */
typedef struct qcu_slice_matrix {
    double own, next, ratio;
} qcu_slice_matrix;

QCU_PRIVATE bool qcu_mixes(qcu_slice_matrix m) { return m.next != 0 || m.ratio != 0; }

/* One pass. The fields are on one parity each, with their slices as columns, and all but `out` may
 * be NULL. If x_matrix has a ratio, or x is `out`, `matrix` is only a number. */
typedef struct qcu_slices_pass {
    qcu_mode mode;
    const qcu_field *out;
    qcu_slice_matrix matrix;
    const qcu_field *in;
    qcu_slice_matrix x_matrix;
    const qcu_field *x, *y; /* the second is for the form's shift */
    double in_next;         /* only if qcu_mixes_neighbours, with a matrix that mixes and no x */
} qcu_slices_pass;

/* A halo would need the matrix too. Teams put a hop's factor into its link, which keeps the bits of
 * a split lattice only if that is a sign. */
QCU_PRIVATE bool qcu_mixes_neighbours(const qcu_prepared_form *w) {
    bool signs = !w->hopping.phases;
    for (int mu = 0; mu < 4; ++mu)
        signs = signs && qcu_or_one(w->dirac->params.hop_factor[mu]) == 1;
    return signs && w->op.like.storage == QCU_F32 && !w->dirac->context->geometry.split &&
           qcu_has_teams(w);
}

typedef struct qcu_slices_job {
    qcu_stencil_job stencil;
    qcu_slices_arguments arguments;
    bool by_teams; /* in the interior */
} qcu_slices_job;

QCU_PRIVATE void qcu_launch_slices(qcu_context *context, qcu_stencil_job *stencil,
                                   qcu_region region) {
    qcu_slices_job *job = (qcu_slices_job *)stencil;
    qcu_slices_arguments *a = &job->arguments;
    a->stencil = stencil->arguments;
    a->stencil.table[0] = qcu_table_of(context, a->stencil.dslash.parity, region);
    a->items = a->stencil.table[0].items;
    if (job->by_teams && region == QCU_INTERIOR)
        qcu_launch_teams(context, a);
    else
        qcu_launch_tiles(context, a, stencil->storage, a->stencil.link_reals,
                         a->stencil.phases || region != QCU_INTERIOR);
}

QCU_PRIVATE void qcu_set_slice_matrices(qcu_slices_arguments *a, const qcu_slices_pass *pass,
                                        double unit, double mass) {
    const int slices = pass->out->columns;
    a->holds_x = pass->x && qcu_mixes(pass->x_matrix) &&
                 (pass->x_matrix.ratio != 0 || pass->x->data == pass->out->data);
    const qcu_slice_matrix m = a->holds_x ? pass->x_matrix : pass->matrix;
    const double scale = pass->in ? unit * pass->matrix.own : 1,
                 felt = ceil(log(pass->out->storage == QCU_F64 ? 1e-17 : 1e-8) /
                             log(fmin(fmax(fabs(m.ratio), 1e-300), 0.99)));
    a->mixes = qcu_mixes(m);
    a->scale = qcu_number_of(scale);
    a->lift = qcu_number_of(a->mixes ? m.ratio + m.next / m.own : 0);
    a->ratio = qcu_number_of(m.ratio);
    a->of_x = qcu_number_of(pass->x_matrix.own / (a->holds_x ? scale : 1));
    a->of_next_x = qcu_number_of(pass->x_matrix.next);
    a->in_next = qcu_number_of(pass->in_next);
    a->wall = qcu_number_of(-mass);
    a->around = qcu_number_of(-mass / (1 + mass * pow(m.ratio, slices)));
    a->first_felt = (int)fmax(slices - felt, 0) & ~1;
}

/* Collective. `fused` is for this one column, and has its fields' slices as columns. */
QCU_PRIVATE void qcu_run_slices(const qcu_prepared_form *w, double mass, qcu_slices_pass pass,
                                const qcu_fused *fused) {
    qcu_context *context = pass.out->context;
    const qcu_storage storage = pass.out->storage;
    qcu_dslash dslash =
        qcu_dslash_of(pass.mode, pass.out, 1, pass.in, pass.x, QCU_EPILOGUE_SUM, NULL);
    dslash.y = qcu_columns_of(pass.y);
    dslash.of_y = qcu_number_of(w->shift);
    dslash.reduction = fused->reduction;
    qcu_slices_job job = QCU_ZEROED;
    qcu_slices_arguments *a = &job.arguments;
    qcu_set_slice_matrices(a, &pass, w->hopping.links->unit, mass);
    job.by_teams = a->mixes && (storage == QCU_I16 || pass.in_next != 0) && qcu_has_teams(w);
    a->active = fused->active;
    if (pass.in) {
        job.stencil = qcu_stencil_job_of(context, &w->hopping, storage, &dslash);
        job.stencil.launch = qcu_launch_slices;
        qcu_run_stencil(context, &job.stencil);
    } else {
        a->stencil.dslash = dslash;
        a->items = dslash.sites / QCU_ITEM_SITES;
        qcu_launch_tiles(context, a, storage, 0, false);
        qcu_count_dslash(context, storage, dslash.columns, 0, 2, 0);
    }
}

#endif
