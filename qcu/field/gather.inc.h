/* Brings eight sites from anywhere into one CPU block. */

/* Lane l of the room is lane l ^ mask of the block. */
static void QCU_K(exchange_lanes)(QCU_SCALAR *__restrict__ room, const QCU_SCALAR *block, int mask,
                                  int reals) {
#if QCU_LANES > 1 && !QCU_FIXED
    __typeof__(QCU_R(splat)(0) < 0) order;
    QCU_FOR_UNROLLED (lane, QCU_LANES)
        order[lane] = lane;
    order ^= mask & (QCU_LANES - 1);
    for (int at = 0; at < QCU_BLOCK * reals; at += QCU_LANES) {
        const QCU_REAL source =
            *(const QCU_REAL *)(block + (at ^ (mask & (QCU_BLOCK - QCU_LANES))));
#if defined(__clang__) || defined(__NVCOMPILER) || defined(__INTEL_COMPILER)
        QCU_REAL permuted;
        QCU_FOR_UNROLLED (lane, QCU_LANES)
            permuted[lane] = source[order[lane]];
#else
        const QCU_REAL permuted = __builtin_shuffle(source, order);
#endif
        *(QCU_REAL *)(room + at) = permuted;
    }
#else
    for (int at = 0; at < QCU_BLOCK * reals; ++at)
        room[at] = block[at ^ mask];
#endif
}

/* Reals `first` to `end` of eight sites. */
static void QCU_K(gather)(QCU_SCALAR *__restrict__ room, const QCU_SCALAR *const from[QCU_BLOCK],
                          int first, int end) {
    for (int at = QCU_BLOCK * first; at < QCU_BLOCK * end; at += QCU_BLOCK)
        QCU_FOR_UNROLLED (lane, QCU_BLOCK)
            room[at + lane] = from[lane][at];
}

/* Brings reals `first` to `end` of eight listed sites to the start of a block at `room`. */
QCU_DEVICE void QCU_K(gather_sites)(QCU_SCALAR *room, qcu_padded_part part, qcu_site_format format,
                                    const int sites[QCU_BLOCK], int first, int end) {
    const bool exchanged = qcu_is_exchanged_block(sites);
    const QCU_SCALAR *from[QCU_BLOCK];
    for (int lane = 0; lane < (exchanged ? 1 : QCU_BLOCK); ++lane) {
        int site = sites[lane];
        const char *holder = (const char *)qcu_holder_of(part, &site);
        from[lane] = (const QCU_SCALAR *)(holder + qcu_site_offset(format, site)) +
                     (ptrdiff_t)QCU_BLOCK * first;
    }
    const int mask = sites[0] & (QCU_BLOCK - 1);
    if (exchanged)
        QCU_K(exchange_lanes)(room, from[0] - mask, mask, end - first);
    else
        QCU_K(gather)(room, from, 0, end - first);
}
