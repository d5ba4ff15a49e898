/* 16-bit batches on a lattice large enough for the GPU's kernel that shares links in a warp. Its
 * extents fill no row of blocks, and its sites no whole number of thread blocks. */
#include "support/world.h"

static world *open_large_world(void) {
    if (open_small_world()->info.ranks > 4)
        skip_case("the ranks may share one GPU, and each takes 5 GB");
    /* Large enough, too, for the interior to run beside the halo. */
    return open_gpu_world(18, 22, 26, 38);
}

static qcu_spinor *noisy_batch(world *w, qcu_sites sites, int columns) {
    qcu_spinor *batch = new_batch(w, QCU_I16, sites, columns);
    OK(w, qcu_source_noise(w->context, batch, QCU_NOISE_GAUSSIAN, &w->random));
    return batch;
}

CASE(batches, each_column_in_16_bits_is_the_single_one_in_double) {
    world *w = open_large_world();
    qcu_gauge *gauge = new_gauge(w, 0.4);
    const int counts[3] = {12, 3, 7};
    for (int size = 0; size < 3; ++size) {
        qcu_dirac_params params = size == 1 ? generic_params() : clover_params();
        params.link_reals = link_form(size);
        qcu_dirac *dirac = new_dirac(w, gauge, params);
        for (int schur = 0; schur < 2; ++schur) {
            const qcu_form form = schur ? QCU_SCHUR_SYMMETRIC : QCU_FULL;
            const qcu_sites sites = schur ? QCU_ODD_SITES : QCU_ALL_SITES;
            qcu_spinor *in = noisy_batch(w, sites, counts[size]),
                       *out = noisy_batch(w, sites, counts[size]);
            qcu_spinor *single = new_spinor(w, QCU_F64, sites),
                       *exact = new_spinor(w, QCU_F64, sites);
            OK(w, qcu_dirac_apply(w->context, dirac, form, QCU_NORMAL, out, in));
            for (int column = 0; column < counts[size]; ++column) {
                double norm = 0, error = 0;
                OK(w, qcu_copy(w->context, qcu_spinor_column(in, column), single));
                OK(w, qcu_dirac_apply(w->context, dirac, form, QCU_NORMAL, exact, single));
                OK(w, qcu_norm2(w->context, exact, &norm));
                OK(w, qcu_copy(w->context, qcu_spinor_column(out, column), single));
                OK(w, qcu_axpy_norm2(w->context, -1, exact, single, &error));
                AT_MOST(sqrt(error / norm), rounding(QCU_I16));
            }
        }
    }
}

/* Wrong sums would still converge, by the reliable updates, but not in the same steps. The first
 * sources are zero, so that a whole warp's columns are idle. */
CASE(batches, a_column_converges_in_a_batch_as_it_does_alone) {
    world *w = open_large_world();
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), clover_params());
    enum { COLUMNS = 11, IDLE = 5 };
    qcu_spinor *b = noisy_batch(w, QCU_ALL_SITES, COLUMNS),
               *sources = new_batch(w, QCU_F64, QCU_ALL_SITES, COLUMNS),
               *x = new_batch(w, QCU_F64, QCU_ALL_SITES, COLUMNS);
    OK(w, qcu_copy(w->context, b, sources));
    for (int column = 0; column < IDLE; ++column)
        OK(w, qcu_zero(w->context, qcu_spinor_column(sources, column)));
    const qcu_method methods[] = {QCU_BICGSTAB, QCU_CG};
    for (int m = 0; m < COUNT(methods); ++m) {
        const qcu_solve_params params = {.method = methods[m], .precision = QCU_I16};
        qcu_solve_result together[COLUMNS], alone;
        OK(w, qcu_solve(w->context, dirac, x, sources, &params, together));
        for (int column = IDLE; column < COLUMNS; ++column) {
            OK(w, qcu_solve(w->context, dirac, qcu_spinor_column(x, column),
                            qcu_spinor_column(sources, column), &params, &alone));
            AT_MOST(together[column].iterations, 1.15 * alone.iterations);
        }
    }
}
