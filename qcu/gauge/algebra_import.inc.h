QCU_KERNEL(QCU_K(move_algebra), qcu_algebra_move) {
    const qcu_algebra_move *a = QCU_ARGUMENTS(qcu_algebra_move);
    const qcu_view *view = &a->move.view;
    const bool exporting = a->move.flow != QCU_IMPORT;
    QCU_FOR_ITEMS (item) {
        qcu_visit v;
        char *at = qcu_visit_link(&a->move, item, QCU_BATCH_INDEX, &v);
        QCU_C(algebra) p = QCU_ZEROED;
        if (exporting || a->adding)
            QCU_K(load_site)(p.e, v.part, QCU_NC * QCU_NC / 2, v.site);
        double c[2 * (QCU_NC * QCU_NC / 2)];
        QCU_FOR_UNROLLED (i, 2 * (QCU_NC * QCU_NC / 2))
            c[i] = i % 2 ? p.e[i / 2].im : p.e[i / 2].re;
        for (int k = 0; k < a->components; ++k, at += view->colour_stride) {
            double value = exporting && !a->adding ? 0 : qcu_view_real(view, at);
            QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC - 1)
                if (exporting)
                    value = qcu_fma_f64(a->map[k][i], c[i], value);
                else
                    c[i] = qcu_fma_f64(a->map[k][i], value, c[i]);
            if (exporting)
                qcu_view_set_real(view, at, value);
        }
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC / 2)
            p.e[i] = QCU_R(csplat)(c[(ptrdiff_t)2 * i], c[2 * i + 1]);
        if (!exporting)
            QCU_K(store_site)(v.part, QCU_NC * QCU_NC / 2, v.site, p.e, QCU_REUSED);
    }
}
