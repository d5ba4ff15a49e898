/* A solve on the ranks of mpirun. The implementation file is compiled with -DQCU_MPI. */
#include <mpi.h>
#include <qcu/qcu.h>
#include <stdio.h>
#include <stdlib.h>

/* All ranks make each call and get the same status, so all of them leave together. */
static void check(const qcu_context *context, qcu_status status) {
    if (status != QCU_OK) {
        fprintf(stderr, "%s\n", qcu_message(context));
        MPI_Finalize();
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm world = MPI_COMM_WORLD;
    const qcu_context_params params = {.lattice = {4, 4, 4, 12}, .communicator = &world};
    qcu_context *context = NULL;
    const qcu_status status = qcu_context_create(&context, &params); /* chooses the grid */
    check(context, status);

    /* Random numbers and the source's site are global, so the grid does not change the answer. */
    qcu_random random = {.seed = 1};
    qcu_gauge *gauge = NULL;
    qcu_dirac *dirac = NULL;
    qcu_spinor *x = NULL, *b = NULL;
    double norm2 = 0;
    check(context, qcu_gauge_create(context, &gauge));
    check(context, qcu_gauge_heat_bath(context, gauge, 6.0, 5, 1, &random));
    check(context, qcu_dirac_create(context, gauge, &(qcu_dirac_params){.kappa = 0.125}, &dirac));
    check(context, qcu_spinor_create(context, NULL, &x));
    check(context, qcu_spinor_create(context, NULL, &b));
    check(context, qcu_source_point(context, b, (int[]){0, 0, 0, 7}, 0, 0));
    check(context, qcu_solve(context, dirac, x, b, NULL, NULL));
    check(context, qcu_norm2(context, x, &norm2));

    const qcu_context_info info = qcu_context_describe(context);
    if (info.rank == 0)
        printf("grid %dx%dx%dx%d: |x|^2 = %.10f\n", info.grid[0], info.grid[1], info.grid[2],
               info.grid[3], norm2);

    qcu_spinor_destroy(b);
    qcu_spinor_destroy(x);
    qcu_dirac_destroy(dirac);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    MPI_Finalize();
}
