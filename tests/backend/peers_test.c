/* Ranks that wait for each other on the GPU. Where they share one, each wait takes a time slice, so
 * the quarks are heavy and the solves short. */
#include "solve/setting.h"

#include <cuda_runtime_api.h>

enum { COLUMNS = 12 };

/* The linker sends the library's launches here. Those of one thread block always succeed. */
static int launches_until_failure;

typedef cudaError_t kernel_launch(const cudaLaunchConfig_t *config, const void *kernel,
                                  void **arguments);
kernel_launch real_launch_kernel __asm__("__real_cudaLaunchKernelExC");
kernel_launch launch_kernel __asm__("__wrap_cudaLaunchKernelExC");
cudaError_t launch_kernel(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
    if (launches_until_failure > 0 && config->gridDim.y > 1 && --launches_until_failure == 0)
        return cudaErrorLaunchOutOfResources;
    return real_launch_kernel(config, kernel, arguments);
}

static world *open_peers(qcu_context_params params) {
    params.transport = QCU_TRANSPORT_PEER;
    params.self_halos[1] = true;
    return open_world_with(params);
}

static const qcu_dirac_params heavy = {.kappa = 0.03, .csw = 1};

CASE(peers, the_solvers_iterate_without_the_hosts_sums) {
    world *w = open_peers(settings_for(4, 4, 4, 8));
    const setting s = setting_on(w, new_gauge(w, 0.5), heavy);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_CG; method <= QCU_GCR; ++method) {
        int64_t sums[2];
        int iterations[2];
        for (int i = 0; i < 2; ++i) {
            const qcu_solve_params params = {
                .method = method, .precision = QCU_F64, .tolerance = i ? 1e-9 : 1e-4};
            const int64_t before = qcu_context_usage(w->context).all_reduces;
            iterations[i] = checked_solve(&s, params, x, b).iterations;
            sums[i] = qcu_context_usage(w->context).all_reduces - before;
        }
        cr_assert(iterations[1] > iterations[0] && sums[1] <= sums[0]);
    }
}

/* Large enough for the interior to run beside the halo. */
CASE(peers, a_batch_of_twelve_has_the_solutions_of_one_rank_and_reruns_their_bits) {
    world *split = open_peers(settings_for(16, 16, 12, 8 * case_ranks())),
          *worlds[] = {open_single(split), split, split};
    const site_vector *last[3];
    for (int i = 0; i < 3; ++i) {
        world *w = worlds[i];
        w->random = (qcu_random){.seed = 1};
        qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.5), heavy);
        qcu_spinor *x = new_batch(w, QCU_F64, QCU_ALL_SITES, COLUMNS),
                   *b = new_batch(w, QCU_F64, QCU_ALL_SITES, COLUMNS);
        OK(w, qcu_source_noise(w->context, b, QCU_NOISE_GAUSSIAN, &w->random));
        OK(w,
           qcu_solve(w->context, dirac, x, b, &(qcu_solve_params){.method = QCU_BICGSTAB}, NULL));
        last[i] = values_of(w, qcu_spinor_column(x, COLUMNS - 1));
    }
    AT_MOST(vector_distance(split, last[1], last[0]), 1e-9);
    cr_assert(same_vector_bits(split, last[1], last[2]));
}

CASE(peers, a_rank_that_fails_at_any_launch_keeps_nobody_waiting) {
    world *w = open_peers(settings_for(8, 4, 4, 8 * case_ranks()));
    const setting s = setting_on(w, new_gauge(w, 0.5), heavy);
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (qcu_method method = QCU_BICGSTAB; method <= QCU_GCR; ++method) {
        const qcu_solve_params params = {.method = method, .tolerance = 1e-2};
        qcu_status status = QCU_ERROR_DEVICE;
        int launch = 0;
        checked_solve(&s, params, x, b);
        while (status != QCU_OK) {
            launches_until_failure = ++launch * (case_rank() == case_ranks() - 1);
            status = qcu_solve(w->context, s.dirac, x, b, &params, NULL);
            if (status != QCU_OK)
                FAILS(w, status, QCU_ERROR_DEVICE, "to launch a kernel");
        }
        launches_until_failure = 0;
        cr_assert_gt(launch, 5);
        AT_MOST(plain_residual(&s, params, x, b), params.tolerance);
    }
}
