/* What only a CUDA build has: the caller's stream, and a choice of GPU. */
#include "support/text.h"
#include "support/world.h"

#include <cuda_runtime_api.h>
#include <qcu/io.h>
#include <string.h>
#include <time.h>

static void CUDART_CB dawdle(void *unused) {
    (void)unused;
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

/* The input arrives late on a stream that the default one does not wait for. */
CASE(cuda, work_is_ordered_on_the_callers_stream) {
    world *w = open_small_world();
    const size_t bytes = sizeof(site_vector) * (size_t)w->local.volume;
    const qcu_layout on_device = {.memory = QCU_DEVICE_MEMORY};
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), clover_params());
    qcu_spinor *in = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *out = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    void *zeros = case_memory(bytes, 1), *expected = case_memory(bytes, 1);
    void *source = to_device(w, zeros, bytes), *late = to_device(w, zeros, bytes),
         *result = to_device(w, zeros, bytes);
    OK(w, qcu_spinor_export(w->context, in, source, &on_device));
    OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, out, in));
    OK(w, qcu_spinor_export(w->context, out, expected, NULL));

    cudaStream_t stream = NULL;
    cr_assert_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    OK(w, qcu_context_set_stream(w->context, stream));
    cr_assert_eq(cudaLaunchHostFunc(stream, dawdle, NULL), cudaSuccess);
    cr_assert_eq(cudaMemcpyAsync(late, source, bytes, cudaMemcpyDeviceToDevice, stream),
                 cudaSuccess);
    OK(w, qcu_spinor_import(w->context, in, late, &on_device));
    OK(w, qcu_dirac_apply(w->context, dirac, QCU_FULL, QCU_PLAIN, out, in));
    OK(w, qcu_spinor_export(w->context, out, late, &on_device));
    cr_assert_eq(cudaMemcpyAsync(result, late, bytes, cudaMemcpyDeviceToDevice, stream),
                 cudaSuccess);
    cr_assert(distance(from_device(w, result, bytes), expected, bytes / sizeof(number)) == 0);
    OK(w, qcu_solve(w->context, dirac, in, out, NULL, NULL));
    OK(w, qcu_context_set_stream(w->context, NULL));
    cr_assert_eq(cudaStreamDestroy(stream), cudaSuccess);
}

/* In the strictest mode, on a stream that the default one waits for, and on one that it does not.
 */
CASE(cuda, a_capture_is_refused_and_survives) {
    world *w = open_small_world();
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.4), clover_params());
    qcu_spinor *b = new_noise(w, QCU_F64, QCU_ALL_SITES),
               *x = new_spinor(w, QCU_F64, QCU_ALL_SITES);
    int *mark = to_device(w, &(int){0}, sizeof *mark);
    for (int own = 0; own < 2; ++own) {
        cudaStream_t stream = NULL;
        cudaGraph_t graph = NULL;
        size_t nodes = 0;
        cr_assert_eq(cudaStreamCreateWithFlags(&stream, own ? cudaStreamNonBlocking : 0),
                     cudaSuccess);
        OK(w, qcu_context_set_stream(w->context, own ? stream : NULL));
        cr_assert_eq(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
        world other = {0};
        const qcu_context_params params = {.lattice = {2, 2, 2, 2}, .stream = stream};
        const qcu_status status = qcu_context_create(&other.context, &params);
        FAILS(&other, status, QCU_ERROR_UNSUPPORTED, "captured");
        qcu_context_destroy(other.context);
        FAILS(w, qcu_context_set_stream(w->context, stream), QCU_ERROR_UNSUPPORTED, "captured");
        FAILS(w, qcu_solve(w->context, dirac, x, b, NULL, NULL), QCU_ERROR_UNSUPPORTED, "captured");
        FAILS(w, qcu_spinor_export(w->context, b, random_vector(w, 1), NULL), QCU_ERROR_UNSUPPORTED,
              "captured");
        FAILS(w, qcu_synchronise(w->context), QCU_ERROR_UNSUPPORTED, "captured");
        cr_assert(cudaMemsetAsync(mark, 1, sizeof *mark, stream) == cudaSuccess &&
                  cudaStreamEndCapture(stream, &graph) == cudaSuccess &&
                  cudaGraphGetNodes(graph, NULL, &nodes) == cudaSuccess && nodes == 1);
        OK(w, qcu_solve(w->context, dirac, x, b, NULL, NULL));
        OK(w, qcu_context_set_stream(w->context, NULL));
        cudaGraphDestroy(graph);
        cudaStreamDestroy(stream);
    }
}

/* Its host memory is pinned, so copies from it run late, and is overwritten once it is back. */
static void *lend_pinned(void *user, size_t bytes, qcu_memory memory) {
    void *block = NULL;
    (void)user;
    memory == QCU_HOST_MEMORY ? cudaMallocHost(&block, bytes) : cudaMalloc(&block, bytes);
    if (memory == QCU_DEVICE_MEMORY || bytes > 1000)
        cudaLaunchHostFunc(NULL, dawdle, NULL);
    return block;
}

static void reuse_pinned(void *user, void *block, size_t bytes, qcu_memory memory) {
    (void)user;
    if (memory == QCU_HOST_MEMORY)
        memset(block, 0, bytes);
    else
        cudaFree(block);
}

CASE(cuda, tables_and_file_slices_in_pinned_memory_arrive_whole) {
    const char *path = formatted("%s/links", new_folder());
    qcu_context_params params = settings_for(4, 4, 4, 4);
    world *plain = open_world_with(params);
    params.allocator = (qcu_allocator){lend_pinned, reuse_pinned, NULL};
    world *pinned = open_world_with(params);
    qcu_gauge *gauge = new_gauge(plain, 0.4), *copy = new_gauge(pinned, 0);
    OK(plain, qcu_gauge_write(plain->context, gauge, path, NULL));
    OK(pinned, qcu_gauge_read(pinned->context, copy, path, NULL, NULL));
    cr_assert(same_link_bits(plain, links_of(plain, gauge), links_of(pinned, copy)));
    const site_vector *in = random_vector(plain, 1);
    cr_assert(same_vector_bits(plain,
                               applied(plain, new_dirac(plain, gauge, generic_params()), QCU_FULL,
                                       QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in),
                               applied(pinned, new_dirac(pinned, copy, generic_params()), QCU_FULL,
                                       QCU_PLAIN, QCU_F64, QCU_ALL_SITES, in)));
}

CASE(cuda, a_named_gpu_must_exist) {
    qcu_context_params params = {.lattice = {2, 2, 2, 2}, .use_device = true};
    cr_assert_eq(open_world_with(params)->info.device, 0);
    world w = {0};
    params.device = 1000;
    const qcu_status status = qcu_context_create(&w.context, &params);
    FAILS(&w, status, QCU_ERROR_ARGUMENT, "device is 1000");
    qcu_context_destroy(w.context);
}

CASE(cuda, a_request_beyond_the_card_is_survived) {
    world *w = open_small_world();
    void *buffer = NULL;
    double norm2 = 0;
    FAILS(w, qcu_buffer_create(w->context, (size_t)1 << 42, &buffer), QCU_ERROR_MEMORY,
          "no memory");
    OK(w, qcu_norm2(w->context, new_noise(w, QCU_F64, QCU_ALL_SITES), &norm2));
    cr_assert(norm2 > 0 && cudaGetLastError() == cudaSuccess);
}

CASE(cuda, a_users_own_kernel_agrees_in_every_variant) {
    const outcome result = run_program("qcu-own-kernel", "");
    cr_assert(result.status == 0 && strstr(result.output, "SU(3) in f64") &&
                  strstr(result.output, "SU(2) in f32"),
              "%s", result.errors);
}

/* Which thread block's sum comes last is a matter of timing, so each place is tried many times. */
CASE(cuda, no_thread_blocks_sum_is_ever_lost) {
    for (int colours = 2; colours <= 3; ++colours) {
        use_colours(colours);
        world *w = open_small_world();
        qcu_gauge *gauge = new_gauge(w, 0.3);
        matrix *links = links_of(w, gauge);
        const qcu_layout layout = {.row_stride = 3 * sizeof(number),
                                   .direction_stride = sizeof(matrix)};
        for (int n = 0; n < 4 * w->lattice.volume; ++n) {
            const matrix sound = links[n];
            links[n].e[0][0] = NAN;
            FAILS(w, qcu_gauge_import(w->context, gauge, links, &layout), QCU_ERROR_NOT_FINITE,
                  "a link");
            links[n] = sound;
        }
    }
}
