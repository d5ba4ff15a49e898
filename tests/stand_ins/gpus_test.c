/* The CUDA back end on a node with two GPUs, an old driver and copies that run late. */
#include "runtime.h"

#include <criterion/criterion.h>
#include <qcu/qcu.h>
#include <stdlib.h>
#include <string.h>

static qcu_context *context;

static void expect(qcu_status found, qcu_status status, const char *words) {
    cr_assert(found == status && strstr(qcu_message(context), words), "status %d: %s", found,
              qcu_message(context));
}
#define OK(call) expect(call, QCU_OK, "")

static qcu_context_params on_gpu(int gpu) {
    return (qcu_context_params){.lattice = {4, 4, 4, 4}, .use_device = true, .device = gpu};
}

static void open_context(qcu_context_params params) { OK(qcu_context_create(&context, &params)); }

typedef struct problem {
    qcu_gauge *gauge;
    qcu_dirac *dirac;
    qcu_spinor *x, *b;
} problem;

static problem new_problem(void) {
    problem p;
    OK(qcu_gauge_create(context, &p.gauge));
    OK(qcu_dirac_create(context, p.gauge,
                        &(qcu_dirac_params){.kappa = 0.1, .chemical_potential = 0.1}, &p.dirac));
    OK(qcu_spinor_create(context, &(qcu_spinor_params){0}, &p.x));
    OK(qcu_spinor_create(context, &(qcu_spinor_params){0}, &p.b));
    return p;
}

/* With every sum 1 it cannot converge, but it must get that far. Gives the iterations. */
static int attempt_solve(problem p) {
    const qcu_solve_params params = {.method = QCU_CG, .max_iterations = 10};
    qcu_solve_result result;
    const qcu_status status = qcu_solve(context, p.dirac, p.x, p.b, &params, &result);
    cr_assert(status == QCU_ERROR_MAX_ITERATIONS || status == QCU_ERROR_STAGNATED, "%s",
              qcu_message(context));
    return result.iterations;
}

/* Uses and destroys one of every object that holds device memory, each with work queued. */
static void use_and_destroy_everything(void (*after_each)(void)) {
    const problem p = new_problem();
    qcu_tensor *tensor = NULL;
    qcu_algebra *algebra = NULL;
    qcu_planes *planes = NULL;
    void *buffer = NULL;
    OK(qcu_tensor_create(context, &(qcu_tensor_params){0}, &tensor));
    OK(qcu_algebra_create(context, QCU_F64, &algebra));
    OK(qcu_planes_create(context, QCU_F64, QCU_ALL_SITES, &planes));
    OK(qcu_buffer_create(context, 100, &buffer));
    OK(qcu_dirac_apply(context, p.dirac, QCU_FULL, QCU_PLAIN, p.x, p.b));
#define WHILE_BUSY(destroy) (runtime.default_stream[1].busy = true, destroy, after_each())
    WHILE_BUSY(qcu_tensor_destroy(tensor));
    WHILE_BUSY(qcu_algebra_destroy(algebra));
    WHILE_BUSY(qcu_planes_destroy(planes));
    WHILE_BUSY(qcu_buffer_destroy(context, buffer));
    WHILE_BUSY(qcu_spinor_destroy(p.x));
    WHILE_BUSY(qcu_spinor_destroy(p.b));
    WHILE_BUSY(qcu_dirac_destroy(p.dirac));
    WHILE_BUSY(qcu_context_destroy(context));
    WHILE_BUSY(qcu_gauge_destroy(p.gauge)); /* and the context with it */
}

static void *lend(void *user, size_t bytes, qcu_memory memory) {
    void *block = NULL;
    (void)user;
    if (memory == QCU_HOST_MEMORY)
        return malloc(bytes);
    cudaMalloc(&block, bytes);
    return block;
}

/* A pool hands a block to its next user at once. */
static void take_back(void *user, void *block, size_t bytes, qcu_memory memory) {
    cr_assert(memory == QCU_HOST_MEMORY || !runtime.default_stream[1].busy,
              "a block is released while kernels may use it");
    memset(block, 0xA5, bytes);
    *(int *)user += memory == QCU_DEVICE_MEMORY;
}

static void assert_gpu_0_untouched(void) { cr_assert(!runtime.has_context[0]); }
static void assert_gpu_0_current(void) { cr_assert_eq(runtime.current, 0); }

Test(gpus, a_gpu_that_the_caller_has_not_used_gets_no_context) {
    open_context(on_gpu(1));
    cr_assert(!runtime.has_context[0] && runtime.current == 1);
    use_and_destroy_everything(assert_gpu_0_untouched);
}

/* A new thread starts on GPU 0 again. */
static void move_to_a_new_thread(void) {
    assert_gpu_0_untouched();
    runtime.current = 0;
}

Test(gpus, nor_does_it_when_other_threads_destroy_the_objects) {
    open_context(on_gpu(1));
    use_and_destroy_everything(move_to_a_new_thread);
}

Test(gpus, a_gpu_that_the_caller_uses_stays_current_and_blocks_are_released_idle) {
    int released = 0;
    qcu_context_params params = on_gpu(1);
    params.allocator = (qcu_allocator){lend, take_back, &released};
    cudaSetDevice(0);
    open_context(params);
    assert_gpu_0_current();
    use_and_destroy_everything(assert_gpu_0_current);
    cr_assert_geq(released, 8);
}

Test(gpus, an_array_on_another_gpu_is_refused) {
    const qcu_layout layout = {.memory = QCU_DEVICE_MEMORY};
    void *arrays[GPUS];
    for (int gpu = 0; gpu < GPUS; ++gpu) {
        cudaSetDevice(gpu);
        cudaMalloc(&arrays[gpu], sizeof(double[256][24]));
    }
    open_context(on_gpu(0));
    const problem p = new_problem();
    const int launches = runtime.launches;
    expect(qcu_spinor_export(context, p.x, arrays[1], &layout), QCU_ERROR_ARGUMENT,
           "array is on GPU 1, but the context uses GPU 0");
    cr_assert_eq(runtime.launches, launches);
    OK(qcu_spinor_export(context, p.x, arrays[0], &layout));
}

static void *lend_from_gpu_0(void *user, size_t bytes, qcu_memory memory) {
    const int current = runtime.current;
    runtime.current = 0;
    void *block = lend(user, bytes, memory);
    runtime.current = current;
    return block;
}

static void keep(void *user, void *block, size_t bytes, qcu_memory memory) {
    (void)user, (void)block, (void)bytes, (void)memory;
}

Test(gpus, an_allocator_on_another_gpu_is_refused) {
    qcu_context_params params = on_gpu(1);
    params.allocator = (qcu_allocator){lend_from_gpu_0, keep, NULL};
    qcu_status status = qcu_context_create(&context, &params);
    if (status == QCU_OK)
        status = qcu_buffer_create(context, 100, &(void *){NULL});
    expect(status, QCU_ERROR_ARGUMENT, "block is on GPU 0, but the context uses GPU 1");
}

Test(gpus, a_stream_of_another_gpu_is_refused) {
    struct CUstream_st streams[GPUS] = {{.gpu = 0}, {.gpu = 1}};
    qcu_context_params params = on_gpu(1);
    params.stream = &streams[0];
    expect(qcu_context_create(&context, &params), QCU_ERROR_ARGUMENT, "not one of GPU 1");
    qcu_context_destroy(context);
    params.stream = &streams[1];
    open_context(params);
    expect(qcu_context_set_stream(context, &streams[0]), QCU_ERROR_ARGUMENT, "not one of GPU 1");
    cr_assert_eq(cudaGetLastError(), cudaSuccess);
    new_problem();
    cr_assert(!streams[0].busy);
}

Test(gpus, a_stream_under_capture_is_refused_and_left_alone) {
    const char *const words = "being captured";
    struct CUstream_st stream = {.captured = true};
    qcu_context_params params = on_gpu(0);
    params.stream = &stream;
    expect(qcu_context_create(&context, &params), QCU_ERROR_UNSUPPORTED, words);
    qcu_context_destroy(context);
    open_context(on_gpu(0));
    expect(qcu_context_set_stream(context, &stream), QCU_ERROR_UNSUPPORTED, words);

    stream.captured = false;
    OK(qcu_context_set_stream(context, &stream));
    const problem p = new_problem();
    double host[256][24], norm2 = 0;
    stream.captured = true;
    const qcu_status statuses[] = {qcu_norm2(context, p.x, &norm2),
                                   qcu_dirac_apply(context, p.dirac, QCU_FULL, QCU_PLAIN, p.x, p.b),
                                   qcu_solve(context, p.dirac, p.x, p.b, NULL, NULL),
                                   qcu_spinor_export(context, p.x, host, NULL),
                                   qcu_gauge_create(context, &(qcu_gauge *){NULL}),
                                   qcu_context_trim(context),
                                   qcu_context_set_stream(context, NULL),
                                   qcu_synchronise(context)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; ++i)
        expect(statuses[i], QCU_ERROR_UNSUPPORTED, words);
    cr_assert(!stream.spoilt);
    stream.captured = false;
    OK(qcu_norm2(context, p.x, &norm2));
    cr_assert(norm2 == 1);
}

Test(copies, no_table_is_freed_or_changed_before_it_is_read) {
    qcu_context_params params = on_gpu(0);
    params.allocator = (qcu_allocator){lend, take_back, &(int){0}};
    params.lattice[3] = 256; /* for tables of both sizes */
    runtime.driver_version = 12020;
    open_context(params);
    const problem p = new_problem();
    qcu_algebra *force = NULL;
    OK(qcu_algebra_create(context, QCU_F64, &force));
    OK(qcu_dirac_apply(context, p.dirac, QCU_FULL, QCU_PLAIN, p.x, p.b));
    OK(qcu_two_flavour_force(context, p.dirac, QCU_FULL, false, p.x, 1, force));
    cr_assert_eq(runtime.unread_copies + runtime.torn_copies, 0);
    attempt_solve(p);
    cr_assert_eq(runtime.unread_copies + runtime.torn_copies, 0);
}

Test(driver, a_new_one_is_given_the_solvers_loop) {
    open_context(on_gpu(0));
    const problem p = new_problem();
    expect(qcu_solve(context, p.dirac, p.x, p.b, NULL, NULL), QCU_ERROR_DEVICE, "to start a loop");
    cr_assert(runtime.graph_launches == 1 && runtime.graphs == 0);
}

/* It sends the scalars back after each sum, with no wait for the copy. */
static void assert_the_host_loops(void) {
    open_context(on_gpu(0));
    const problem p = new_problem();
    attempt_solve(p);
    runtime.launches = runtime.waits = 0;
    const int iterations = attempt_solve(p);
    cr_assert(runtime.graph_launches == 0 && runtime.graphs == 0);
    cr_assert(runtime.launches > 4 * iterations && runtime.waits < iterations,
              "%d iterations take %d launches and %d waits", iterations, runtime.launches,
              runtime.waits);
    cr_assert_eq(cudaGetLastError(), cudaSuccess);
}

Test(driver, on_an_old_one_the_host_does) {
    runtime.driver_version = 12020;
    assert_the_host_loops();
}

Test(driver, and_wherever_recording_fails) {
    static const char *const steps[] = {"cudaGraphCreate", "cudaGraphConditionalHandleCreate",
                                        "a loop node", "a kernel node", "cudaGraphInstantiate"};
    runtime.refusal = cudaErrorNotSupported;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; ++i) {
        runtime.refused = steps[i];
        assert_the_host_loops();
    }
}

Test(driver, one_that_cannot_load_the_kernels_is_named_at_creation) {
    const qcu_context_params params = on_gpu(0);
    runtime.driver_version = 12020;
    runtime.refused = "cudaFuncGetAttributes";
    runtime.refusal = cudaErrorSharedObjectSymbolNotFound;
    expect(qcu_context_create(&context, &params), QCU_ERROR_DEVICE,
           "-arch=sm_80, and driver 550 (CUDA 12.4) or later; this driver is for CUDA 12.2");
    qcu_context_destroy(context);
}
