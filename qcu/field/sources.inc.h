QCU_KERNEL(QCU_K(source), qcu_source_arguments) {
    const qcu_source_arguments *a = QCU_ARGUMENTS(qcu_source_arguments);
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_coordinates(&a->geometry, a->parity, (int)site, x);
        const int first = 4 * QCU_NC * a->half;
        QCU_C(spinor) psi;
        if (a->component < 0) {
            qcu_stream stream = qcu_stream_of(a->random, qcu_global_site(&a->geometry, x));
            qcu_skip_pairs(&stream, first);
            QCU_NO_UNROLL
            for (int i = 0; i < 4 * QCU_NC; ++i) {
                const qcu_complex_f64 z = qcu_noise_entry(&stream, a->noise);
                psi.e[i] = QCU_R(csplat)(z.re, z.im);
            }
        } else {
            bool here = true;
            QCU_FOR_UNROLLED (mu, 4)
                here &= a->at[mu] < 0 || a->at[mu] == a->geometry.origin[mu] + x[mu];
            QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                psi.e[i] = QCU_R(csplat)(here && first + i == a->component, 0);
        }
        QCU_K(store_spinor)(a->field, (int)site, &psi);
    }
}
