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
    bool chained, halved;
    qcu_stream_role stream;
    qcu_peers peers;
    double results[QCU_MAX_PENDING_SUMS];
    double partial[QCU_MAX_RUNS][QCU_MAX_BATCH * QCU_MAX_KERNEL_SUMS];
} qcu_device;

QCU_PRIVATE bool qcu_device_set_stream(qcu_device *device, const void *stream) {
    return QCU_ENSURE(device->error, !stream, QCU_ERROR_UNSUPPORTED,
                      "stream is set, but the implementation was not compiled by nvcc");
}

/* Unless told otherwise, ranks that may run on the same cores share them. */
QCU_PRIVATE bool qcu_device_open(qcu_device *device, const qcu_device_choice *choice,
                                 int64_t sites) {
    (void)sites;
    device->index = -1;
    device->threads = 1;
#ifdef _OPENMP
    const int allowed = omp_get_max_threads(), share = omp_get_num_procs() / choice->core_sharers;
    if (choice->threads > 0 || getenv("OMP_NUM_THREADS") || share >= allowed)
        device->threads = choice->threads > 0 ? choice->threads : allowed;
    else if (share > 1)
        device->threads = share;
#endif
    snprintf(device->name, sizeof device->name, "CPU, %d thread%s", device->threads,
             device->threads == 1 ? "" : "s");
    return qcu_device_set_stream(device, choice->stream);
}

/* There is no GPU to select, and nothing runs behind the host's back. */
QCU_PRIVATE void qcu_device_nothing(const qcu_device *device, ...) { (void)device; }
#define qcu_device_close qcu_device_nothing
#define qcu_device_enter qcu_device_nothing
#define qcu_device_leave qcu_device_nothing
#define qcu_device_wait qcu_device_nothing
#define qcu_stream_follows qcu_device_nothing
#define qcu_restore_gpu qcu_device_nothing
#define qcu_select_gpu(device) ((device)->index)
#define qcu_device_results(device) ((device)->results)

/* A stencil reads some twenty streams at once, each of which would miss the TLB every 4 kB. */
QCU_PRIVATE void *qcu_device_allocate(size_t bytes) {
    const size_t huge_page = (size_t)2 << 20, alignment = bytes < huge_page ? 64 : 4096;
    void *memory = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    if (memory && bytes >= huge_page)
        qcu_madvise(memory, bytes, QCU_MADV_HUGEPAGE);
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
 * up to QCU_MAX_BATCH columns while its links are in the cache. */
QCU_PRIVATE void qcu_run_batch(qcu_device *device, qcu_kernel_call call, int64_t items,
                               qcu_batch batch) {
    const int64_t least = batch.weight == QCU_HEAVY_ITEMS ? 16 : 256,
                  wanted = (items + least - 1) / least;
    const int runs = wanted < QCU_MAX_RUNS ? (int)wanted : QCU_MAX_RUNS;
    double *result = batch.resident ? batch.resident : device->results + device->pending;
    for (int first = 0; first < batch.columns; first += QCU_MAX_BATCH) {
        const int columns =
            batch.columns - first < QCU_MAX_BATCH ? batch.columns - first : QCU_MAX_BATCH;
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(device->threads) if (runs > 1)
#endif
        for (int run = 0; run < runs; ++run)
            for (int column = 0; column < columns; ++column) {
                const qcu_work work = {items * run / runs, items * (run + 1) / runs, first + column,
                                       device->partial[run] + (ptrdiff_t)batch.sums * column};
                qcu_call_kernel(call, work);
            }
        const int count = batch.summing ? columns * batch.sums : 0;
        for (int gap = 1; gap < runs; gap *= 2)
            for (int run = 0; run + gap < runs; run += 2 * gap)
                for (int k = 0; k < count; ++k)
                    device->partial[run][k] += device->partial[run + gap][k];
        const bool adding = device->halved && device->stream == QCU_HALO_STREAM;
        for (int k = 0; k < count; ++k, ++result)
            *result = (adding ? *result : 0) + (runs ? device->partial[0][k] : 0);
    }
}

/* Clears a whole allocation. Each thread touches its share first, which places it near it. */
QCU_PRIVATE void qcu_device_clear(const qcu_device *device, void *memory, size_t bytes) {
    const size_t page = 4096, end = device->error->status == QCU_OK ? (bytes + 63) / 64 * 64 : 0;
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(device->threads) if (end > 4 * page)
#endif
    for (size_t at = 0; at < end; at += page)
        memset((char *)memory + at, 0, end - at < page ? end - at : page);
}

#endif
