/* How fields lie in memory.
 *
 * A block holds all reals of 8 sites, as [piece][site][real of the piece]. A piece is one real on
 * the CPU, so that a component fills a vector register, and 16 bytes on the GPU, so that 8 threads
 * read a cache line with one instruction. */
#ifndef QCU_FIELD_BLOCKS_H
#define QCU_FIELD_BLOCKS_H

#include "../backend/kernel.h"

/* The most complex numbers that share a scale in the kernels for any shape. */
enum { QCU_MAX_SITE_NUMBERS = 12 };

/* Of a site's numbers from `first` on, those that are taken together. */
QCU_INLINE int qcu_run_length(int reals, int first) {
    return reals / 2 - first < QCU_MAX_SITE_NUMBERS ? reals / 2 - first : (int)QCU_MAX_SITE_NUMBERS;
}

/* The upper half of a float. On the GPU the lower half's zeros are stored too, since memory would
 * be read to fill a sector that a block's scales only half cover. */
#if QCU_SIMT
typedef int32_t qcu_site_scale;
#else
typedef int16_t qcu_site_scale;
#endif

/* In 16 bits a spinor or a clover term has a scale for each site. The scales follow the block's
 * pieces. Links have none. */
typedef struct qcu_site_format {
    int real_bytes, reals;
    bool scaled;
} qcu_site_format;

/* The values of `links`. */
enum { QCU_SITE_DATA, QCU_LINK_DATA };

QCU_INLINE qcu_site_format qcu_site_format_of(int real_bytes, int reals, bool links) {
    const qcu_site_format format = {real_bytes, reals, real_bytes == 2 && !links};
    return format;
}

QCU_INLINE int qcu_piece_reals(int real_bytes) {
    return !QCU_SIMT ? 1 : real_bytes == 2 ? 8 : real_bytes == 4 ? 4 : 2;
}

/* On the GPU an SU(2) link in 16 bits is half a piece. Every other site is padded to whole ones. */
QCU_INLINE int qcu_first_piece_reals(qcu_site_format format) {
    const bool short_link =
        QCU_SIMT && format.real_bytes == 2 && format.reals == 4 && !format.scaled;
    return short_link ? 4 : qcu_piece_reals(format.real_bytes);
}

QCU_INLINE unsigned qcu_value_bytes(qcu_site_format format) {
    const int piece = qcu_first_piece_reals(format);
    return (unsigned)(((format.reals + piece - 1) & -piece) * format.real_bytes);
}

QCU_INLINE unsigned qcu_format_bytes(qcu_site_format format) {
    return qcu_value_bytes(format) + (format.scaled ? (unsigned)sizeof(qcu_site_scale) : 0);
}

/* In bytes, of a site's entry of `entry` bytes in the first row of its block. Two multiply-adds. */
QCU_INLINE uint64_t qcu_entry_offset(qcu_site_format format, unsigned entry, int site) {
    return (uint64_t)(unsigned)site * entry +
           (uint64_t)((unsigned)site / QCU_BLOCK) *
               (uint64_t)(QCU_BLOCK * (qcu_format_bytes(format) - entry));
}

QCU_INLINE uint64_t qcu_site_offset(qcu_site_format format, int site) {
    return qcu_entry_offset(format, (unsigned)(format.real_bytes * qcu_first_piece_reals(format)),
                            site);
}

QCU_INLINE uint64_t qcu_scale_offset(qcu_site_format format, int site) {
    return qcu_entry_offset(format, sizeof(qcu_site_scale), site) +
           (uint64_t)QCU_BLOCK * qcu_value_bytes(format);
}

/* In bytes, from a site's first real to real n. */
QCU_INLINE int qcu_real_offset(int real_bytes, int n) {
    const int piece = qcu_piece_reals(real_bytes);
    return ((n & -piece) * QCU_BLOCK + (n & (piece - 1))) * real_bytes;
}

QCU_PRIVATE size_t qcu_site_bytes(qcu_storage storage, int reals) {
    return qcu_format_bytes(qcu_site_format_of(qcu_storage_bytes(storage), reals, QCU_SITE_DATA));
}

QCU_PRIVATE size_t qcu_link_bytes(qcu_storage storage, int reals) {
    return qcu_format_bytes(qcu_site_format_of(qcu_storage_bytes(storage), reals, QCU_LINK_DATA));
}

/* The columns of a batch: one field after the other. */
typedef struct qcu_columns {
    void *data;
    size_t stride;
} qcu_columns;

QCU_INLINE void *qcu_column_data(qcu_columns columns, int column) {
    return columns.data ? (char *)columns.data + columns.stride * (size_t)column : NULL;
}

#endif
