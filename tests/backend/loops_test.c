/* The solvers' loops on the GPU: beside other threads, and where no graph can be built. */
#include "solve/setting.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>

/* The linker sends the library's calls of these two here. */
static bool graphs_fail;
static atomic_int graph_launches;

typedef cudaError_t instantiation(cudaGraphExec_t *runnable, cudaGraph_t graph,
                                  unsigned long long flags);
instantiation real_instantiate __asm__("__real_cudaGraphInstantiate");
instantiation instantiate __asm__("__wrap_cudaGraphInstantiate");
cudaError_t instantiate(cudaGraphExec_t *runnable, cudaGraph_t graph, unsigned long long flags) {
    return graphs_fail ? cudaErrorNotSupported : real_instantiate(runnable, graph, flags);
}

typedef cudaError_t graph_launch(cudaGraphExec_t runnable, cudaStream_t stream);
graph_launch real_launch_graph __asm__("__real_cudaGraphLaunch");
graph_launch launch_graph __asm__("__wrap_cudaGraphLaunch");
cudaError_t launch_graph(cudaGraphExec_t runnable, cudaStream_t stream) {
    ++graph_launches;
    return real_launch_graph(runnable, stream);
}

static const qcu_method methods[] = {QCU_BICGSTAB, QCU_CG, QCU_MULTIGRID};

static const qcu_multigrid_params three_levels = {
    .levels = 3, .block = {{2, 1, 1, 2}, {1, 2, 2, 1}}, .vectors = {4, 4}, .setup_rounds = 1};

static setting setting_with_three_levels(void) {
    const setting s = small_setting(clover_params());
    OK(s.w, qcu_multigrid_setup(s.w->context, s.dirac, &three_levels));
    return s;
}

CASE(cuda, loops_are_recorded_across_halos) {
    qcu_context_params params = settings_for(4, 4, 4, 4);
    params.self_halos[0] = params.self_halos[3] = true;
    world *w = open_world_with(params);
    const setting s = setting_on(w, new_gauge(w, 0.5), clover_params());
    OK(w, qcu_multigrid_setup(w->context, s.dirac, &three_levels));
    qcu_spinor *x = new_spinor(w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(w, QCU_F64, QCU_ALL_SITES);
    for (int i = 0; i < COUNT(methods); ++i) {
        graph_launches = 0;
        checked_solve(&s, (qcu_solve_params){.method = methods[i]}, x, b);
        cr_assert_gt(graph_launches, 0);
    }
}

CASE(cuda, the_host_runs_the_loops_where_no_graph_can_be_built) {
    int iterations[2][COUNT(methods)];
    for (int failing = 0; failing < 2; ++failing) {
        graphs_fail = failing;
        const setting s = setting_with_three_levels();
        qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
                   *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
        for (int i = 0; i < COUNT(methods); ++i) {
            graph_launches = 0;
            const qcu_solve_result result =
                checked_solve(&s, (qcu_solve_params){.method = methods[i]}, x, b);
            cr_assert(result.method == methods[i] && (graph_launches == 0) == failing);
            iterations[failing][i] = result.iterations;
        }
    }
    graphs_fail = false;
    for (int i = 0; i < COUNT(methods); ++i)
        AT_MOST(iterations[1][i], 1.1 * iterations[0][i] + 1);
}

typedef struct waiter {
    atomic_bool stop;
    atomic_int waits, failures;
} waiter;

static void *wait_for_the_gpu(void *argument) {
    waiter *w = argument;
    for (; !w->stop; ++w->waits)
        w->failures += cudaDeviceSynchronize() != cudaSuccess;
    return NULL;
}

CASE(cuda, solves_and_another_threads_waits_for_the_gpu_do_not_disturb_each_other) {
    const setting s = setting_with_three_levels();
    qcu_spinor *x = new_spinor(s.w, QCU_F64, QCU_ALL_SITES),
               *b = new_noise(s.w, QCU_F64, QCU_ALL_SITES);
    waiter other = {0};
    pthread_t thread;
    int failures = 0, solves = 0;
    cr_assert_eq(pthread_create(&thread, NULL, wait_for_the_gpu, &other), 0);
    for (; solves < 150 || other.waits < 1000; ++solves) {
        const qcu_solve_params params = {.tolerance = 1e-4,
                                         .method = methods[solves % COUNT(methods)]};
        graph_launches = 0;
        failures +=
            qcu_solve(s.w->context, s.dirac, x, b, &params, NULL) != QCU_OK || graph_launches == 0;
    }
    other.stop = true;
    cr_assert_eq(pthread_join(thread, NULL), 0);
    cr_assert(failures == 0 && other.failures == 0, "%d of %d solves and %d of %d waits failed",
              failures, solves, other.failures, other.waits);
}
