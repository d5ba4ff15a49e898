/* out = a qcu_flavour_matrix times in, on one chirality of the flavour whose tau_3 is `sign`. */
QCU_OUT_OF_LINE_ON_CPU void QCU_K(mix_half)(const qcu_flavour_matrix *m, int site, int chirality,
                                            double sign, const QCU_R(complex) *own,
                                            const QCU_R(complex) *other, QCU_R(complex) *out) {
    const QCU_REAL mu = QCU_K(coefficient)(&m->mu) * QCU_R(splat)(chirality ? -sign : sign);
    QCU_C(half) v[2];
    QCU_FOR_UNROLLED (i, 2 * QCU_NC) {
        v[0].e[i] = QCU_R(cscale)(QCU_K(coefficient)(&m->scale), own[i]);
        v[1].e[i] = QCU_R(crotate_add)(1, mu, own[i],
                                       QCU_R(cscale)(-QCU_K(coefficient)(&m->eps), other[i]));
        out[i] = QCU_R(cscale)(QCU_K(coefficient)(&m->shift), own[i]);
        if (!m->mixing_blocks)
            out[i] = QCU_R(cadd)(out[i], v[1].e[i]);
    }
    QCU_FOR_COMPACT (k, 2) {
        const void *field = k ? m->mixing_blocks : m->blocks;
        if (!field)
            continue;
        const QCU_K(held) blocks = QCU_K(hold_site)(field, 4 * QCU_NC * QCU_NC, site);
        QCU_FOR_UNROLLED (i, 2 * QCU_NC * QCU_FIXED)
            v[k].e[i] = QCU_R(cscale)(QCU_K(with_scale)(QCU_R(splat)(1), &blocks), v[k].e[i]);
        QCU_K(add_block_product)(&blocks, chirality, &v[k], out);
    }
}

QCU_KERNEL(QCU_K(mix_flavours), qcu_flavour_arguments) {
    const qcu_flavour_arguments *a = QCU_ARGUMENTS(qcu_flavour_arguments);
    QCU_FOR_ITEMS (item) {
        const int site = (int)item * QCU_LANES;
        QCU_C(spinor) in[2], out[2];
        QCU_FOR_COMPACT (flavour, 2)
            in[flavour] = QCU_K(load_spinor)(qcu_column_data(a->in, flavour), site);
        QCU_FOR_COMPACT (n, 4) {
            const int flavour = n % 2, first = 2 * QCU_NC * (n / 2);
            QCU_K(mix_half)(&a->matrix, site, n / 2, 1 - 2 * flavour, in[flavour].e + first,
                            in[1 - flavour].e + first, out[flavour].e + first);
        }
        QCU_FOR_COMPACT (flavour, 2)
            QCU_K(store_spinor)(qcu_column_data(a->out, flavour), site, &out[flavour]);
    }
}
