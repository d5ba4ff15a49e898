/* What a site kernel does with its cursor. An access that qcu_kernel_params does not allow, or that
 * does not fit the field, reads or writes NaN. */

/* z = all `count` complex numbers of one copy of params.in[input], at an offset. */
QCU_DEVICE void QCU_K(read)(const qcu_cursor *at, int input, qcu_offset offset, int copy, int count,
                            QCU_R(complex) *z) {
    const qcu_site_arguments *a = at->arguments;
    int room[QCU_ITEM_SITES];
    if (input >= 0 && input < QCU_KERNEL_INPUTS &&
        qcu_may_access(at, &a->in[input], offset, copy, count))
        QCU_K(load_neighbour)(z, qcu_part_beside(at, &a->in[input], offset, copy), count,
                              qcu_neighbour_at(&a->geometry, &at->item, offset, room), at->lane);
    else
        QCU_FOR_UNROLLED (i, count)
            z[i] = QCU_R(csplat)(NAN, NAN);
}

/* U_mu(x + offset), as the gauge field holds it. */
QCU_DEVICE QCU_C(matrix) QCU_K(read_link)(const qcu_cursor *at, int mu, qcu_offset offset) {
    const qcu_site_arguments *a = at->arguments;
    int room[QCU_ITEM_SITES];
    if (!qcu_may_access(at, &a->links, offset, mu, QCU_NC * QCU_NC))
        return QCU_C(diagonal_matrix)(NAN);
    QCU_C(matrix) u = QCU_K(neighbour_link)(
        qcu_part_beside(at, &a->links, offset, mu), 2 * QCU_NC * QCU_NC,
        qcu_neighbour_at(&a->link_geometry, &at->item, offset, room), at->lane);
    if (QCU_FIXED)
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            u.e[i] = QCU_R(cscale)(QCU_R(splat)(a->link_unit), u.e[i]);
    return u;
}

/* Sets all `count` complex numbers of one copy of params.out, at the cursor. */
QCU_DEVICE void QCU_K(write)(const qcu_cursor *at, int copy, int count, const QCU_R(complex) *z) {
    const qcu_kernel_field *out = &at->arguments->out;
    const bool fits = qcu_may_access(at, out, qcu_along(0, 0), copy, count);
    void *part = qcu_part_at(&out->held.local, at->column, at->parity, fits ? copy : 0);
    const int site = at->item.site + at->lane;
    if (fits && (!QCU_FIXED || count <= QCU_MAX_SITE_NUMBERS))
        QCU_K(store_site)(part, count, site, z, QCU_REUSED);
    else
        for (int lane = 0; lane < QCU_LANES; ++lane) {
#if QCU_FIXED
            qcu_put_scale_f32(QCU_K(scale_place)(part, out->held.format.reals, site + lane), NAN);
#else
            *QCU_K(at)(part, out->held.format.reals, site + lane) = NAN;
#endif
        }
}

/* A real with a value of its own in each lane, such as a sign that depends on at->x. */
QCU_DEVICE QCU_REAL QCU_K(from_lanes)(const QCU_FLOAT values[QCU_LANES]) {
    QCU_REAL lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}
