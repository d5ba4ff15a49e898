/* Copies two faces into their boxes, or back. */
QCU_KERNEL(QCU_K(move_ghosts), qcu_ghost_arguments) {
    const qcu_ghost_arguments *a = QCU_ARGUMENTS(qcu_ghost_arguments);
    QCU_FOR_ITEMS (item) {
        const int side = item >= a->face_sites, place = (int)item - side * a->face_sites;
        int x[4];
        qcu_box_coordinates(&a->faces[side], a->parity, place, x);
        const int site = qcu_site(&a->geometry, x);
        const QCU_C(matrix) u = a->unpacking ? QCU_K(load_matrix)(a->boxes[side], place)
                                             : QCU_K(load_matrix)(a->field, site);
        QCU_K(store_matrix)(a->unpacking ? a->field : a->boxes[side], a->unpacking ? site : place,
                            &u);
    }
}
