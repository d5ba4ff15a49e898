/* The accessors of neighbours.h, for one storage and gauge group. */

#if !QCU_SIMT
#include "gather.inc.h"
#endif

/* Where reals `first` to `end` of the neighbours start; `first` starts a piece. Listed sites are
 * gathered into `room`. */
QCU_DEVICE const QCU_SCALAR *QCU_K(neighbour_place)(QCU_SCALAR *room, qcu_padded_part part,
                                                    qcu_site_format format, qcu_neighbour n,
                                                    int lane, int first, int end) {
#if QCU_SIMT
    (void)room, (void)end;
#else
    if (n.first < 0) {
        QCU_K(gather_sites)(room, part, format, n.sites, first, end);
        return room + lane;
    }
#endif
    int site = n.first + lane;
    const char *holder = (const char *)qcu_holder_of(part, &site);
    return (const QCU_SCALAR *)(holder + qcu_site_offset(format, site) +
                                qcu_real_offset(sizeof(QCU_SCALAR), first));
}

/* Numbers `first` to first + count, as they are stored. They are at most QCU_MAX_SITE_NUMBERS. */
QCU_DEVICE void QCU_K(load_stored_neighbour)(QCU_R(complex) *z, qcu_padded_part part,
                                             qcu_site_format format, qcu_neighbour n, int lane,
                                             int first, int count) {
    QCU_SCALAR room[QCU_BLOCK * 2 * QCU_MAX_SITE_NUMBERS] __attribute__((aligned(64)));
    QCU_K(load)(z,
                QCU_K(neighbour_place)(room, part, format, n, lane, 2 * first, 2 * (first + count)),
                0, count, QCU_REUSED);
}

/* All `count` complex numbers of a site, as load_site gives them. */
QCU_DEVICE void QCU_K(load_neighbour)(QCU_R(complex) *z, qcu_padded_part part, int count,
                                      qcu_neighbour n, int lane) {
    const qcu_site_format format = qcu_site_format_of(sizeof(QCU_SCALAR), 2 * count, QCU_SITE_DATA);
    QCU_FOR_UNROLLED (run, (count + QCU_MAX_SITE_NUMBERS - 1) / QCU_MAX_SITE_NUMBERS) {
        const int first = run * QCU_MAX_SITE_NUMBERS;
        QCU_K(load_stored_neighbour)(z + first, part, format, n, lane, first,
                                     qcu_run_length(2 * count, first));
    }
#if QCU_FIXED
    qcu_site_scale scales[QCU_LANES] __attribute__((aligned(16)));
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
    const qcu_site_format format = qcu_site_format_of(sizeof(QCU_SCALAR), reals, QCU_LINK_DATA);
    QCU_SCALAR room[QCU_BLOCK * 2 * QCU_NC * QCU_NC] __attribute__((aligned(64)));
    return QCU_K(load_link)(QCU_K(neighbour_place)(room, part, format, n, lane, 0, reals), reals,
                            QCU_REUSED);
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
