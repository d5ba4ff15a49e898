/* The second round removes what nearly parallel rows leave after the first. */
QCU_KERNEL(QCU_K(put_in_group), qcu_transformation_arguments) {
    const qcu_transformation_arguments *a = QCU_ARGUMENTS(qcu_transformation_arguments);
    QCU_FOR_ITEMS (n) {
        void *part = qcu_links_part(&a->g, 0, qcu_item_parity(n * QCU_LANES));
        const int site = qcu_item_site(n * QCU_LANES);
        QCU_C(matrix) g = a->unit ? QCU_C(diagonal_matrix)(1) : QCU_K(load_matrix)(part, site);
        QCU_NO_UNROLL
        for (int again = 0; again < 2; ++again)
            QCU_C(reunitarise)(&g);
        QCU_K(store_matrix)(part, site, &g);
    }
}

/* The batch counts parities. */
QCU_KERNEL(QCU_K(transform_vectors), qcu_transformation_arguments) {
    const qcu_transformation_arguments *a = QCU_ARGUMENTS(qcu_transformation_arguments);
    const int parity = a->first_parity + QCU_BATCH_INDEX;
    QCU_FOR_ITEMS (n) {
        const int site = (int)n * QCU_LANES;
        const QCU_C(matrix) stored = QCU_K(load_matrix)(qcu_links_part(&a->g, 0, parity), site),
                            g = QCU_C(oriented)(&stored, a->adjoint);
        for (int copy = 0; copy < a->copies; ++copy) {
            QCU_SCALAR *place = QCU_K(at)(qcu_part_at(&a->field, 0, parity, copy), a->reals, site);
            for (int first = 0; 2 * first < a->reals; first += QCU_NC) {
                QCU_C(vector) v;
                QCU_K(load)(v.e, place, first, QCU_NC, QCU_REUSED);
                v = QCU_C(transport_spin)(&g, false, v.e);
                QCU_K(store)(place, first, QCU_NC, v.e, QCU_REUSED);
            }
        }
    }
}
