/* The CPU back end: OpenMP threads over runs of items. */
#ifndef QCU_BACKEND_CPU_DEVICE_H
#define QCU_BACKEND_CPU_DEVICE_H

#include "../system.h"

#ifdef _OPENMP
#include <omp.h>
#endif

enum { QCU_MAX_RUNS = 1024 };

typedef struct qcu_device {
    qcu_error *error;
    char name[256];
    int index, threads, pending;
    bool chained;
    double results[QCU_MAX_PENDING_SUMS];
    double partial[QCU_MAX_RUNS][QCU_MAX_BATCH * QCU_MAX_KERNEL_SUMS];
} qcu_device;

/* Unless told otherwise, ranks that may run on the same cores share them. */
QCU_PRIVATE int qcu_default_threads(int core_sharers) {
#ifdef _OPENMP
    const int allowed = omp_get_max_threads();
    const int share = omp_get_num_procs() / core_sharers;
    if (getenv("OMP_NUM_THREADS") || share >= allowed)
        return allowed;
    return share > 1 ? share : 1;
#else
    (void)core_sharers;
    return 1;
#endif
}

QCU_PRIVATE bool qcu_device_set_stream(qcu_device *device, const void *stream) {
    return QCU_ENSURE(device->error, !stream, QCU_ERROR_UNSUPPORTED,
                      "stream is set, but the implementation was not compiled by nvcc");
}

QCU_PRIVATE bool qcu_device_open(qcu_device *device, const qcu_device_choice *choice,
                                 int64_t sites) {
    (void)sites;
    device->index = -1;
    device->threads = qcu_default_threads(choice->core_sharers);
#ifdef _OPENMP
    if (choice->threads > 0)
        device->threads = choice->threads;
#endif
    snprintf(device->name, sizeof device->name, "CPU, %d thread%s", device->threads,
             device->threads == 1 ? "" : "s");
    return qcu_device_set_stream(device, choice->stream);
}

QCU_PRIVATE void qcu_device_close(qcu_device *device) { (void)device; }
QCU_PRIVATE int qcu_select_gpu(qcu_device *device) { return device->index; }
QCU_PRIVATE void qcu_restore_gpu(const qcu_device *device, int former) {
    (void)device, (void)former;
}
QCU_PRIVATE void qcu_device_enter(qcu_device *device) { (void)device; }
QCU_PRIVATE void qcu_device_leave(qcu_device *device) { (void)device; }
QCU_PRIVATE void qcu_device_wait(qcu_device *device) { (void)device; }
QCU_PRIVATE void qcu_device_fork(qcu_device *device) { (void)device; }
QCU_PRIVATE void qcu_device_join(qcu_device *device) { (void)device; }
QCU_PRIVATE void qcu_device_use_stream(qcu_device *device, qcu_stream_role role) {
    (void)device, (void)role;
}

/* A stencil reads some twenty streams at once, each of which would miss the TLB every 4 kB. */
QCU_PRIVATE void *qcu_device_allocate(size_t bytes) {
    const size_t huge_page = (size_t)2 << 20, alignment = bytes < huge_page ? 64 : 4096;
    void *memory = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    if (memory && bytes >= huge_page)
        qcu_advise_huge_pages(memory, bytes);
    return memory;
}

QCU_PRIVATE void qcu_device_free(void *memory) { free(memory); }

QCU_PRIVATE bool qcu_kernels_can_reach(const void *memory) { return memory != NULL; }
QCU_PRIVATE bool qcu_host_can_reach(const void *memory) { return memory != NULL; }

QCU_PRIVATE bool qcu_check_reach(qcu_device *device, const void *memory, const char *name) {
    return QCU_ENSURE(device->error, memory, QCU_ERROR_ARGUMENT, "%s is NULL", name);
}

QCU_PRIVATE void qcu_device_copy(qcu_device *device, void *to, const void *from, size_t bytes) {
    if (device->error->status == QCU_OK && bytes)
        memcpy(to, from, bytes);
}

/* Nothing runs behind the host's back, so all copies are alike. */
#define qcu_device_upload qcu_device_copy
#define qcu_queue_copy qcu_device_copy

/* Kernels differ only in what their first parameter points to, which no ABI tells apart. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
QCU_PRIVATE void
qcu_call_kernel(qcu_kernel_call call, qcu_work work) {
    ((void (*)(const void *, qcu_work))call.kernel)(call.arguments, work);
}

/* The runs depend on the item count alone, so sums do not depend on the thread count. A run takes
 * all columns while its links are in the cache. */
QCU_PRIVATE int qcu_run_items(qcu_device *device, qcu_kernel_call call, int64_t items,
                              qcu_weight weight, int first, int columns) {
    if (!call.kernel)
        return QCU_FAIL(device->error, QCU_ERROR_UNSUPPORTED, "this build leaves out the kernel");
    if (device->error->status != QCU_OK)
        return 0;
    const int64_t wanted = (items + weight - 1) / weight;
    const int runs = wanted < QCU_MAX_RUNS ? (int)wanted : QCU_MAX_RUNS;
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(device->threads) if (runs > 1)
#endif
    for (int run = 0; run < runs; ++run)
        for (int column = 0; column < columns; ++column) {
            const qcu_work work = {items * run / runs, items * (run + 1) / runs, first + column,
                                   device->partial[run] + (ptrdiff_t)QCU_MAX_KERNEL_SUMS * column};
            qcu_call_kernel(call, work);
        }
    return runs;
}

QCU_PRIVATE void qcu_enqueue(qcu_device *device, qcu_kernel_call call, int64_t items,
                             qcu_weight weight) {
    qcu_run_items(device, call, items, weight, 0, 1);
}

/* The sums go to `resident`, or else join the pending ones. */
QCU_PRIVATE void qcu_add_up_runs(qcu_device *device, int runs, int count, double *resident) {
    if (!resident && !qcu_room_for_sums(device->error, device->pending, count))
        return;
    for (int gap = 1; gap < runs; gap *= 2)
        for (int run = 0; run + gap < runs; run += 2 * gap)
            for (int k = 0; k < count; ++k)
                device->partial[run][k] += device->partial[run + gap][k];
    for (int k = 0; k < count; ++k)
        *(resident ? &resident[k] : &device->results[device->pending++]) =
            runs ? device->partial[0][k] : 0;
}

/* Appends the kernel's `count` sums to the pending ones. */
QCU_PRIVATE void qcu_enqueue_sums(qcu_device *device, qcu_kernel_call call, int64_t items,
                                  qcu_weight weight, int count) {
    qcu_add_up_runs(device, qcu_run_items(device, call, items, weight, 0, 1), count, NULL);
}

QCU_PRIVATE void qcu_enqueue_batch(qcu_device *device, qcu_kernel_call call, int64_t items,
                                   qcu_batch batch) {
    for (int first = 0; first < batch.columns; first += QCU_MAX_BATCH) {
        const int columns =
            batch.columns - first < QCU_MAX_BATCH ? batch.columns - first : QCU_MAX_BATCH;
        const int runs = qcu_run_items(device, call, items, QCU_HEAVY_ITEMS, first, columns);
        qcu_add_up_runs(device, runs, batch.summing ? columns * QCU_MAX_KERNEL_SUMS : 0,
                        batch.resident ? batch.resident + (ptrdiff_t)first * QCU_MAX_KERNEL_SUMS
                                       : NULL);
    }
}

QCU_PRIVATE const volatile double *qcu_device_results(qcu_device *device) {
    return device->results;
}

typedef struct qcu_clear_arguments {
    char *memory;
} qcu_clear_arguments;

QCU_KERNEL(qcu_clear_kernel, qcu_clear_arguments) {
    memset(QCU_ARGUMENTS(qcu_clear_arguments)->memory + 64 * qcu_range.first, 0,
           64 * (size_t)(qcu_range.end - qcu_range.first));
}

/* Clears a whole allocation. Each thread touches its share first, which places it near that thread.
 */
QCU_PRIVATE void qcu_device_clear(qcu_device *device, void *memory, size_t bytes) {
    const qcu_clear_arguments arguments = {(char *)memory};
    qcu_launch(device, qcu_clear_kernel, &arguments, (int64_t)((bytes + 63) / 64), QCU_LIGHT_ITEMS);
}

#endif
