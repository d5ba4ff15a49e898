/* The halo of the Wilson stencil: the two spins that each hop takes from a face. */

/* project and add_projected for a direction known only at run time. */
QCU_DEVICE QCU_C(half) QCU_K(project_along)(const QCU_C(spinor) *psi, int mu, QCU_REAL sign) {
    return mu == 0   ? QCU_C(project)(psi, 0, sign)
           : mu == 1 ? QCU_C(project)(psi, 1, sign)
           : mu == 2 ? QCU_C(project)(psi, 2, sign)
                     : QCU_C(project)(psi, 3, sign);
}

QCU_DEVICE void QCU_K(add_projected_along)(QCU_C(spinor) *sum, const QCU_C(half) *h, int mu,
                                           QCU_REAL sign, QCU_REAL factor) {
    QCU_FOR_UNROLLED (nu, 4)
        if (nu == mu)
            QCU_C(add_projected)(sum, h, nu, sign, factor);
}

/* Projects the faces of `in` into the outgoing buffers. A single column is hardly ever idle, and
 * does not wait for its mask. */
QCU_KERNEL(QCU_K(pack_halo), qcu_stencil_arguments) {
    const qcu_stencil_arguments *a = QCU_EARLY_ARGUMENTS(qcu_stencil_arguments);
    const int part = QCU_COLUMN, column = part / a->dslash.copies, copy = part % a->dslash.copies;
    QCU_FOR_ITEMS (item) {
        int x[4], place = 0;
        const int hop =
            qcu_face_item(&a->geometry, &a->faces, 1 - a->dslash.parity, (int)item, &place, x);
        const int site = qcu_opaque(qcu_local_site(&a->geometry, x) + copy * a->dslash.sites);
        qcu_await_inputs();
        if (a->dslash.columns > 1 && !qcu_is_active(a->dslash.active, column))
            return;
        const QCU_C(spinor) psi = QCU_K(load_spinor)(qcu_column_data(a->dslash.in, column), site);
        const QCU_C(half) h =
            QCU_K(project_along)(&psi, hop / 2, QCU_R(splat)(a->signs[hop % 2].number.in_f32));
        QCU_K(store_site)(qcu_outgoing_part(&a->faces, hop, part), 2 * QCU_NC, place, h.e,
                          QCU_REUSED);
    }
}
