/* The batch counts the copies of all columns. */
QCU_KERNEL(QCU_K(apply_profile), qcu_profile_arguments) {
    const qcu_profile_arguments *a = QCU_ARGUMENTS(qcu_profile_arguments);
    const int column = QCU_BATCH_INDEX / a->copies, copy = QCU_BATCH_INDEX % a->copies;
    QCU_FOR_ITEMS (n) {
        const int parity = qcu_item_parity(n * QCU_LANES), site = qcu_item_site(n * QCU_LANES);
        QCU_R(complex) weight;
        for (int lane = 0; lane < QCU_LANES; ++lane) {
            const qcu_complex_f64 *factors = a->weights;
            qcu_complex_f64 w = {
                (a->dropped_parities & 1 << parity) || (a->dropped_copies & 1 << copy) ? 0.0 : 1.0,
                0};
            int x[4];
            qcu_coordinates(&a->geometry, parity, site + lane, x);
            QCU_FOR_UNROLLED (mu, 4) {
                w = qcu_cmul_f64(w, factors[x[mu]]);
                factors += a->geometry.extent[mu];
            }
            QCU_LANE(weight.re, lane) = w.re;
            QCU_LANE(weight.im, lane) = w.im;
        }
        QCU_C(spinor) in, out = QCU_C(zero_spinor)();
        const bool reached = qcu_any_lane(weight.re) || qcu_any_lane(weight.im);
        if (reached && a->in.data)
            in = QCU_K(load_spinor)(qcu_part_at(&a->in, column, parity, copy), site);
        else
            QCU_FOR_UNROLLED (i, 4 * QCU_NC)
                in.e[i] = QCU_R(csplat)(4 * QCU_NC * copy + i == column, 0);
        QCU_FOR_COMPACT (i, 4 * QCU_NC) {
            if (!reached || a->dropped_colours & 1 << i % QCU_NC)
                continue;
            QCU_FOR_UNROLLED (s, 4) {
                const qcu_complex_f64 entry = a->gamma.e[i / QCU_NC][s];
                out.e[i] = QCU_R(cmul_add)(QCU_R(csplat)(entry.re, entry.im),
                                           in.e[QCU_NC * s + i % QCU_NC], out.e[i]);
            }
            out.e[i] = QCU_R(cmul)(weight, out.e[i]);
        }
        QCU_K(store_spinor)(qcu_part_at(&a->out, column, parity, copy), site, &out);
    }
}
