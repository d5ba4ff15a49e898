/* How fields lie in memory.
 *
 * A block holds all reals of 8 sites, as [piece][site][real of the piece]. A piece is one real on
 * the CPU, so that a component fills a vector register, and 16 bytes on the GPU, so that 8 threads
 * read a cache line with one instruction. */
#ifndef QCU_FIELD_BLOCKS_H
#define QCU_FIELD_BLOCKS_H

#include "../backend/kernel.h"

QCU_INLINE int qcu_piece_reals(int real_bytes) { return QCU_ON_CUDA ? 16 / real_bytes : 1; }

QCU_INLINE int qcu_padded_reals(int real_bytes, int reals) {
    const int piece = qcu_piece_reals(real_bytes);
    return (reals + piece - 1) / piece * piece;
}

/* In bytes, of the first real of a site. Two multiply-adds on a GPU. */
QCU_INLINE uint64_t qcu_site_offset(int real_bytes, int reals, int site) {
    const unsigned piece = (unsigned)(real_bytes * qcu_piece_reals(real_bytes));
    const unsigned rest_of_block =
        QCU_BLOCK * ((unsigned)(real_bytes * qcu_padded_reals(real_bytes, reals)) - piece);
    return (uint64_t)(unsigned)site * piece +
           (uint64_t)((unsigned)site / QCU_BLOCK) * rest_of_block;
}

QCU_PRIVATE size_t qcu_site_bytes(qcu_storage storage, int reals) {
    const int real_bytes = qcu_storage_bytes(storage);
    return (size_t)real_bytes * (size_t)qcu_padded_reals(real_bytes, reals);
}

#endif
