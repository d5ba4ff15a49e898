/* The checksums of NERSC, MILC and LIME, taken row by row, and the byte order. */
#ifndef QCU_IO_CHECKSUM_H
#define QCU_IO_CHECKSUM_H

#include "../lattice/call.h"
#include "file.h"

/* MILC and LIME rotate term i by i mod 29 and by i mod 31, so terms are gathered by i mod 29 31. */
enum { QCU_TERM_CLASSES = 29 * 31 };

typedef struct qcu_checksum {
    uint32_t sum, classes[QCU_TERM_CLASSES];
} qcu_checksum;

QCU_PRIVATE uint32_t qcu_word_at(const unsigned char *bytes, size_t index) {
    uint32_t word = 0;
    memcpy(&word, bytes + 4 * index, sizeof word);
    return word;
}

QCU_PRIVATE bool qcu_is_lime(qcu_format format) {
    return format == QCU_FORMAT_ILDG || format == QCU_FORMAT_SCIDAC;
}

/* `sites` sites from global site `first` on: for LIME as stored, otherwise in the host's byte
 * order. */
QCU_PRIVATE void qcu_add_to_checksum(qcu_checksum *c, const qcu_file *file, int64_t first,
                                     int sites, const unsigned char *data) {
    const size_t site_bytes = (size_t)qcu_file_site_bytes(file),
                 words = site_bytes / 4 * (size_t)sites;
    if (qcu_is_lime(file->info.format)) {
        for (int n = 0; n < sites; ++n)
            c->classes[(first + n) % QCU_TERM_CLASSES] ^=
                qcu_crc(0, data + site_bytes * (size_t)n, site_bytes);
    } else if (file->info.format == QCU_FORMAT_NERSC) {
        uint32_t sum = c->sum;
        for (size_t i = 0; i < words; ++i)
            sum += qcu_word_at(data, i);
        c->sum = sum;
    } else {
        for (size_t done = 0, start = (uint64_t)first * (site_bytes / 4) % QCU_TERM_CLASSES;
             done < words; start = 0) {
            const size_t count =
                words - done < QCU_TERM_CLASSES - start ? words - done : QCU_TERM_CLASSES - start;
            for (size_t i = 0; i < count; ++i)
                c->classes[start + i] ^= qcu_word_at(data, done + i);
            done += count;
        }
    }
}

QCU_PRIVATE uint32_t qcu_rotate_left(uint32_t word, int bits) {
    return word << bits | word >> (-bits & 31);
}

/* Collective: the file's one or two words, from all ranks' terms. */
QCU_PRIVATE void qcu_total_checksum(qcu_comm *comm, const qcu_checksum *c, uint32_t sums[2]) {
    double total = c->sum;
    sums[0] = sums[1] = 0;
    for (int i = 0; i < QCU_TERM_CLASSES; ++i) {
        sums[0] ^= qcu_rotate_left(c->classes[i], i % 29);
        sums[1] ^= qcu_rotate_left(c->classes[i], i % 31);
    }
    qcu_comm_xor(comm, sums, 2);
    qcu_comm_sum(comm, &total, 1);
    sums[0] += (uint32_t)(uint64_t)total;
}

QCU_PRIVATE void qcu_swap_bytes(void *data, size_t bytes, qcu_storage precision) {
    if (precision == QCU_F64)
        for (size_t i = 0; i < bytes / 8; ++i)
            ((uint64_t *)data)[i] = __builtin_bswap64(((uint64_t *)data)[i]);
    else
        for (size_t i = 0; i < bytes / 4; ++i)
            ((uint32_t *)data)[i] = __builtin_bswap32(((uint32_t *)data)[i]);
}

/* Turns this rank's part of local time slice t from the file's byte order to the host's, or back
 * on the way to the disk, and adds it to the checksum while each row is in the cache. */
QCU_PRIVATE void qcu_convert_slice(const qcu_geometry *g, const qcu_file *file, int t,
                                   qcu_disk_direction direction, unsigned char *data,
                                   qcu_checksum *c) {
    const size_t row_bytes = (size_t)qcu_file_site_bytes(file) * (size_t)g->extent[0];
    const bool swaps = file->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
               swaps_first = qcu_is_lime(file->info.format) == (direction == QCU_TO_DISK);
    for (int row = 0; row < g->extent[1] * g->extent[2]; ++row, data += row_bytes) {
        const int x[4] = {0, row % g->extent[1], row / g->extent[1], t};
        if (swaps && swaps_first)
            qcu_swap_bytes(data, row_bytes, file->info.precision);
        if (file->info.has_checksum)
            qcu_add_to_checksum(c, file, qcu_global_site(g, x), g->extent[0], data);
        if (swaps && !swaps_first)
            qcu_swap_bytes(data, row_bytes, file->info.precision);
    }
}

#endif
