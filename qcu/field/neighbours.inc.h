/* The accessors of neighbours.h, for one storage and gauge group. */

#if !QCU_SIMT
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
#endif

/* Numbers `first` to first + count, as they are stored. They are at most QCU_MAX_SITE_NUMBERS. */
QCU_DEVICE void QCU_K(load_stored_neighbour)(QCU_R(complex) *z, qcu_padded_part part,
                                             qcu_site_format format, qcu_neighbour n, int lane,
                                             int first, int count) {
#if !QCU_SIMT
    if (n.first < 0) {
        QCU_SCALAR room[QCU_BLOCK * 2 * QCU_MAX_SITE_NUMBERS] __attribute__((aligned(64)));
        QCU_K(gather_sites)(room, part, format, n.sites, 2 * first, 2 * (first + count));
        QCU_K(load)(z, room + lane, 0, count, QCU_REUSED);
        return;
    }
#endif
    int site = n.first + lane;
    const char *holder = (const char *)qcu_holder_of(part, &site);
    QCU_K(load)(z, (const QCU_SCALAR *)(holder + qcu_site_offset(format, site)), first, count,
                QCU_REUSED);
}

/* All `count` complex numbers of a site, as load_site gives them. */
QCU_DEVICE void QCU_K(load_neighbour)(QCU_R(complex) *z, qcu_padded_part part, int count,
                                      qcu_neighbour n, int lane) {
    const qcu_site_format format = qcu_site_format_of(sizeof(QCU_SCALAR), 2 * count, false);
    QCU_FOR_UNROLLED (chunk, (count + QCU_MAX_SITE_NUMBERS - 1) / QCU_MAX_SITE_NUMBERS) {
        const int first = chunk * QCU_MAX_SITE_NUMBERS, left = count - first;
        QCU_K(load_stored_neighbour)(z + first, part, format, n, lane, first,
                                     left < QCU_MAX_SITE_NUMBERS ? left
                                                                 : (int)QCU_MAX_SITE_NUMBERS);
    }
#if QCU_FIXED
    int16_t scales[QCU_LANES] __attribute__((aligned(16)));
    QCU_FOR_UNROLLED (i, QCU_LANES) {
        int site = QCU_SIMT || n.first >= 0 ? n.first + lane + i : n.sites[lane + i];
        const void *holder = qcu_holder_of(part, &site);
        scales[i] = *QCU_K(scale_place)(holder, 2 * count, site);
    }
    const QCU_REAL scale = QCU_R(get_scale)(scales);
    QCU_FOR_UNROLLED (i, count)
        z[i] = QCU_R(cscale)(scale, z[i]);
#endif
}

/* A link of `reals` stored numbers, as load_link gives it: without the field's `unit`. */
QCU_DEVICE QCU_C(matrix)
    QCU_K(neighbour_link)(qcu_padded_part part, int reals, qcu_neighbour n, int lane) {
#if !QCU_SIMT
    if (n.first < 0) {
        QCU_SCALAR room[QCU_BLOCK * 2 * QCU_NC * QCU_NC] __attribute__((aligned(64)));
        QCU_K(gather_sites)(room, part, qcu_site_format_of(sizeof(QCU_SCALAR), reals, true),
                            n.sites, 0, reals);
        return QCU_K(load_link)(room + lane, reals, QCU_REUSED);
    }
#endif
    int site = n.first + lane;
    const void *holder = qcu_holder_of(part, &site);
    return QCU_K(load_link)(QCU_K(link_place)(holder, reals, site), reals, QCU_REUSED);
}

#if !QCU_FIXED
/* From a part of a field of full matrices that holds its ghosts. The CPU asks for the next block
 * too, since a kernel over links reads more streams than hardware prefetchers follow. */
QCU_DEVICE QCU_C(matrix) QCU_K(neighbour_matrix)(const void *part, qcu_neighbour n, int lane) {
    const int reals = 2 * QCU_NC * QCU_NC;
#if !QCU_SIMT
    if (n.first >= 0)
        QCU_FOR_UNROLLED (line, reals * (int)sizeof(QCU_SCALAR) / 8)
            __builtin_prefetch((const char *)QCU_K(at)(part, reals, n.first + QCU_BLOCK) +
                               (ptrdiff_t)64 * line);
#endif
    return QCU_K(neighbour_link)(qcu_whole_part(part), reals, n, lane);
}
#endif
