/* The checksums of NERSC, MILC and LIME, and the byte order. */
#ifndef QCU_IO_CHECKSUM_H
#define QCU_IO_CHECKSUM_H

#include "file.h"

QCU_PRIVATE void qcu_swap_bytes(const qcu_file *file, void *data, size_t bytes) {
    if (file->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return;
    if (file->info.precision == QCU_F64)
        for (size_t i = 0; i < bytes / 8; ++i)
            ((uint64_t *)data)[i] = __builtin_bswap64(((uint64_t *)data)[i]);
    else
        for (size_t i = 0; i < bytes / 4; ++i)
            ((uint32_t *)data)[i] = __builtin_bswap32(((uint32_t *)data)[i]);
}

/* NERSC adds up all words. MILC's terms are the words, and LIME's the CRCs of the sites; term i is
 * rotated by i mod 29 for one sum and by i mod 31 for the other, and the sums are exclusive ors.
 * That is linear in the bits, so sites with the same remainder are merged first. */
typedef struct qcu_checksum {
    uint32_t sum;
    uint64_t merged[29 + 31][72];
    bool odd[29 + 31]; /* the number of merged sites */
} qcu_checksum;

/* Whole sites in the host's byte order, from global site `site` on. */
QCU_PRIVATE void qcu_add_to_checksum(qcu_checksum *c, const qcu_file *file, int64_t site,
                                     const unsigned char *data, size_t bytes) {
    const size_t site_bytes = (size_t)qcu_file_site_bytes(file);
    for (const unsigned char *end = data + bytes; file->info.has_checksum && data < end;
         data += site_bytes, ++site) {
        const int64_t a = site % 29, b = 29 + site % 31;
        uint64_t pair = 0, sum = 0;
        if (file->info.format == QCU_FORMAT_NERSC)
            for (size_t i = 0; i < site_bytes / 8; ++i) {
                memcpy(&pair, data + 8 * i, 8);
                sum += pair + (pair >> 32);
            }
        else
            for (size_t i = 0; i < site_bytes / 8; ++i) {
                memcpy(&pair, data + 8 * i, 8);
                c->merged[a][i] ^= pair;
                c->merged[b][i] ^= pair;
            }
        c->sum += (uint32_t)sum;
        c->odd[a] = !c->odd[a];
        c->odd[b] = !c->odd[b];
    }
}

/* Collective: the file's one or two words. Without its constant part, that of zeros, a CRC is
 * linear. */
QCU_PRIVATE void qcu_total_checksum(const qcu_file *file, const qcu_checksum *c, uint32_t sums[2]) {
    const uint32_t zeros[144] = {0};
    const size_t bytes = (size_t)qcu_file_site_bytes(file),
                 terms = file->info.format == QCU_FORMAT_MILC ? bytes / 4 : 1;
    double total = c->sum;
    sums[0] = sums[1] = 0;
    for (size_t n = 0;
         file->info.has_checksum && file->info.format != QCU_FORMAT_NERSC && n < 29 + 31; ++n) {
        union {
            uint64_t pairs[72];
            uint32_t words[144];
        } site;
        memcpy(&site, c->merged[n], sizeof site);
        if (terms == 1) {
            qcu_swap_bytes(file, &site, bytes);
            site.words[0] = qcu_crc(&site, bytes) ^ (c->odd[n] ? 0 : qcu_crc(zeros, bytes));
        }
        for (size_t i = 0; i < terms; ++i) {
            const size_t bits = n < 29 ? (n * terms + i) % 29 : ((n - 29) * terms + i) % 31;
            sums[n >= 29] ^= site.words[i] << bits | site.words[i] >> (-bits & 31);
        }
    }
    qcu_comm_xor(file->comm, sums, 2);
    qcu_comm_sum(file->comm, &total, 1);
    sums[0] += (uint32_t)(uint64_t)total;
}

/* Tells whether bytes read back as they were written, at the speed of a copy. Each step can be
 * undone, so a change in one word always shows. `data` is padded to 32 bytes. */
typedef struct qcu_fingerprint {
    uint64_t lane[4];
} qcu_fingerprint;

QCU_PRIVATE qcu_fingerprint qcu_add_to_fingerprint(qcu_fingerprint print, const void *data,
                                                   size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof print)
        QCU_FOR_UNROLLED (i, 4) {
            uint64_t word = 0;
            memcpy(&word, (const char *)data + at + sizeof word * (size_t)i, sizeof word);
            word = (print.lane[i] + 1 + word) * 0x9E3779B97F4A7C15U;
            print.lane[i] = word << 29 | word >> 35;
        }
    return print;
}

#endif
