/* Brings eight sites from anywhere into one CPU block. */

#if QCU_LANES > 1 && !QCU_FIXED
/* Reals `first` to `end` of sites that all lie in `vector`. */
QCU_DEVICE void QCU_K(permute)(QCU_SCALAR *__restrict__ room, const QCU_SCALAR *vector,
                               const QCU_SCALAR *const *from, int first, int end) {
    __typeof__(QCU_R(splat)(0) < 0) order;
    QCU_FOR_UNROLLED (lane, QCU_LANES)
        order[lane] = (int)(from[lane] - vector);
    for (int at = QCU_BLOCK * first; at < QCU_BLOCK * end; at += QCU_BLOCK) {
        const QCU_REAL source = *(const QCU_REAL *)(vector + at);
#if defined(__clang__) || defined(__NVCOMPILER) || defined(__INTEL_COMPILER)
        QCU_REAL permuted;
        QCU_FOR_UNROLLED (lane, QCU_LANES)
            permuted[lane] = source[order[lane]];
#else
        const QCU_REAL permuted = __builtin_shuffle(source, order);
#endif
        *(QCU_REAL *)(room + at) = permuted;
    }
}
#endif

/* Reals `first` to `end` of eight sites. Across a cut, they are one block with its lanes exchanged.
 */
static void QCU_K(gather)(QCU_SCALAR *__restrict__ room, const QCU_SCALAR *const from[QCU_BLOCK],
                          int first, int end) {
    for (int group = 0; group < QCU_BLOCK; group += QCU_LANES) {
#if QCU_LANES > 1 && !QCU_FIXED
        uintptr_t spread = 0;
        QCU_FOR_UNROLLED (lane, QCU_LANES)
            spread |= (uintptr_t)from[group + lane] ^ (uintptr_t)from[group];
        if (spread < sizeof(QCU_REAL)) {
            const QCU_SCALAR *vector =
                from[group] - (uintptr_t)from[group] % sizeof(QCU_REAL) / sizeof(QCU_SCALAR);
            QCU_K(permute)(room + group, vector, from + group, first, end);
            continue;
        }
#endif
        for (int at = QCU_BLOCK * first; at < QCU_BLOCK * end; at += QCU_BLOCK)
            QCU_FOR_UNROLLED (lane, QCU_LANES)
                room[at + group + lane] = from[group + lane][at];
    }
}

/* Brings reals `first` to `end` of eight listed sites to the start of a block at `room`. */
QCU_DEVICE void QCU_K(gather_sites)(QCU_SCALAR *room, qcu_padded_part part, qcu_site_format format,
                                    const int sites[QCU_BLOCK], int first, int end) {
    const QCU_SCALAR *from[QCU_BLOCK];
    for (int lane = 0; lane < QCU_BLOCK; ++lane) {
        int site = sites[lane];
        const char *holder = (const char *)qcu_holder_of(part, &site);
        from[lane] = (const QCU_SCALAR *)(holder + qcu_site_offset(format, site)) +
                     (ptrdiff_t)QCU_BLOCK * first;
    }
    QCU_K(gather)(room, from, 0, end - first);
}
