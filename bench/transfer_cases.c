/* Imports from a caller's arrays, and reading and writing files. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#ifdef BENCH_CUDA
#include <cuda_runtime_api.h>
#endif

typedef struct transfer {
    qcu_layout layout;
    qcu_gauge *gauge; /* or else */
    qcu_spinor *spinor;
    void *array, *buffer;
    size_t bytes;
} transfer;

static void import(const bench *b, void *state, int turn) {
    const transfer *t = state;
    (void)turn;
    bench_check(b, t->gauge ? qcu_gauge_import(b->context, t->gauge, t->array, &t->layout)
                            : qcu_spinor_import(b->context, t->spinor, t->array, &t->layout));
}

static void cross_the_bus(const bench *b, void *state, int turn) {
    const transfer *t = state;
    (void)turn;
    bench_check(b, qcu_buffer_copy(b->context, t->buffer, t->array, t->bytes));
}

static double plaquette_of(const bench *b, const qcu_gauge *gauge) {
    qcu_plaquettes plaquettes;
    bench_check(b, qcu_plaquette(b->context, gauge, &plaquettes));
    return plaquettes.mean;
}

/* The id says what is imported, from where, and in which code's layout. */
measurement bench_import(bench *b) {
    const bool links = strstr(b->id, "links"), pinned = strstr(b->id, "pinned");
    transfer t = {qcu_layout_preset(strstr(b->id, "tmlqcd")    ? QCU_TMLQCD
                                    : strstr(b->id, "openqcd") ? QCU_OPENQCD
                                                               : QCU_ILDG),
                  .bytes = (links ? 576 : 192) * (size_t)bench_volume(b)};
    t.layout.memory = pinned ? QCU_HOST_MEMORY : QCU_DEVICE_MEMORY;
    bench_check(b, qcu_buffer_create(b->context, t.bytes, &t.buffer));
    t.array = pinned ? bench_host_array(b, t.bytes / sizeof(double)) : t.buffer;
#ifdef BENCH_CUDA
    program_require(b->program, !pinned || cudaHostRegister(t.array, t.bytes, 0) == cudaSuccess,
                    "cannot pin host memory");
#endif
    measurement m = {.least_bytes = pinned ? 0 : 2 * (double)t.bytes};
    if (links) {
        const qcu_gauge *original = bench_gaussian_links(b, 0.3);
        t.gauge = bench_gaussian_links(b, 1);
        bench_check(b, qcu_gauge_export(b->context, original, t.array, &t.layout));
        import(b, &t, 0);
        m.error = bench_verify(b, fabs(plaquette_of(b, t.gauge) - plaquette_of(b, original)), 0);
    } else {
        qcu_spinor *original = bench_noise(b, QCU_F64, QCU_ALL_SITES);
        t.spinor = bench_noise(b, QCU_F64, QCU_ALL_SITES);
        bench_check(b, qcu_spinor_export(b->context, original, t.array, &t.layout));
        import(b, &t, 0);
        m.error = bench_verify(b, bench_distance(b, t.spinor, original), 0);
    }
    m.seconds = bench_time(b, import, &t);
    if (pinned) {
        m.baseline = bench_time(b, cross_the_bus, &t);
#ifdef BENCH_CUDA
        cudaHostUnregister(t.array);
#endif
        free(t.array);
    }
    return m;
}

/* Copies a file a megabyte at a time, and takes its CRC-32 or the sum of its words. Beside a write,
 * the copy too is flushed to the disk. */
static double seconds_to_copy(const bench *b, const char *path, const char *copy) {
    const bool crc = strstr(b->id, "ildg"), flushes = strstr(b->id, "write");
    static uint32_t words[1 << 18];
    const double started = program_seconds();
    FILE *from = fopen(path, "rb"), *to = fopen(copy, "wb");
    bool ok = from && to;
    volatile uint32_t checksum = 0;
    for (size_t count; ok && (count = fread(words, 4, sizeof words / 4, from)) > 0;) {
        uint32_t sum =
            crc ? (uint32_t)crc32(checksum, (const Bytef *)words, 4 * (uInt)count) : checksum;
        for (size_t i = 0; !crc && i < count; ++i)
            sum += words[i];
        checksum = sum;
        ok = fwrite(words, 4, count, to) == count;
    }
    ok = ok && (!flushes || (fflush(to) == 0 && fsync(fileno(to)) == 0));
    ok = (!from || fclose(from) == 0) && (!to || fclose(to) == 0) && ok;
    const double seconds = program_seconds() - started;
    unlink(copy);
    program_require(b->program, ok, "cannot copy %s", path);
    return seconds;
}

/* The id says whether reading or writing counts. In TMPDIR, with all of the file's checks. Each
 * read comes from the page cache, and starts without cached work space. */
measurement bench_file(bench *b) {
    const qcu_write_params params = {strstr(b->id, "ildg")   ? QCU_FORMAT_ILDG
                                     : strstr(b->id, "milc") ? QCU_FORMAT_MILC
                                                             : QCU_FORMAT_NERSC,
                                     .overwrite = false};
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char path[4096], copy[4096];
    double reads[3], writes[3], copies[3];
    program_require(b->program, qcu_context_describe(b->context).ranks == 1, "%s runs on one rank",
                    b->id);
    snprintf(path, sizeof path, "%s/qcu-bench-%ld", folder, (long)getpid());
    snprintf(copy, sizeof copy, "%s/qcu-bench-%ld.copy", folder, (long)getpid());
    qcu_gauge *gauge = bench_gaussian_links(b, 0.3);
    const double plaquette = plaquette_of(b, gauge);
    for (int i = 0; i < 3; ++i) {
        unlink(path);
        const double begun = program_seconds();
        bench_check(b, qcu_gauge_write(b->context, gauge, path, &params));
        writes[i] = program_seconds() - begun;
        copies[i] = seconds_to_copy(b, path, copy);
        bench_check(b, qcu_gauge_unit(b->context, gauge));
        bench_check(b, qcu_context_trim(b->context));
        const double started = program_seconds();
        bench_check(b, qcu_gauge_read(b->context, gauge, path, NULL, NULL));
        reads[i] = program_seconds() - started;
    }
    unlink(path);
    return (measurement){.seconds = bench_median(strstr(b->id, "write") ? writes : reads, 3),
                         .baseline = bench_median(copies, 3),
                         .bytes_per_site =
                             (double)qcu_context_usage(b->context).peak_memory / bench_volume(b),
                         .error = bench_verify(b, fabs(plaquette_of(b, gauge) - plaquette),
                                               params.format == QCU_FORMAT_MILC ? 1e-8 : 0)};
}
