/* The numbers to store for a link, as decode_link will find them. */
QCU_DEVICE QCU_C(matrix) QCU_K(encode_link)(QCU_D(matrix) exact, int reals, double unit) {
#if QCU_NC == 3
    double signs[2] = {1, 1};
    if (reals == 8)
        QCU_D(compress_stereographic)(&exact, QCU_FIXED, signs);
    if (reals == 8 && QCU_FIXED)
        exact.e[0] = qcu_cmake_f64(signs[0] * fmax((1 + exact.e[0].re) / 2, 2e-5),
                                   signs[1] * fmax((1 + exact.e[0].im) / 2, 2e-5));
#endif
    const double scale = !QCU_FIXED                          ? 1
                         : qcu_link_is_linear(QCU_NC, reals) ? 1 / unit
                                                             : QCU_FULL_SCALE;
    QCU_C(matrix) u;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC) {
        u.e[i] = QCU_R(csplat)(scale * exact.e[i].re, scale * exact.e[i].im);
#if QCU_FIXED
        u.e[i].re = rintf(fminf(fmaxf(u.e[i].re, -INT16_MAX), INT16_MAX));
        u.e[i].im = rintf(fminf(fmaxf(u.e[i].im, -INT16_MAX), INT16_MAX));
#endif
    }
    return u;
}

/* Whether `unit` times u is that near to `exact` in every entry. */
QCU_DEVICE bool QCU_K(reproduces)(const QCU_C(matrix) *u, double unit, const QCU_D(matrix) *exact,
                                  double tolerance) {
    bool close = true;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        close &= qcu_cnorm_f64(qcu_cscale_add_f64(-unit, qcu_cmake_f64(u->e[i].re, u->e[i].im),
                                                  exact->e[i])) <= tolerance * tolerance;
    return close;
}

/* Stores one link in a form of `reals` numbers. True if expanding them gives it back. */
QCU_DEVICE bool QCU_K(store_compressed)(const qcu_compress_arguments *a, void *field, int site,
                                        int reals, const QCU_D(matrix) *exact) {
    QCU_C(matrix) u = QCU_K(encode_link)(*exact, reals, a->to.unit), stored = u;
    if (QCU_FIXED)
        QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
            stored.e[i] = QCU_R(cadd)(u.e[i], QCU_R(csplat)(QCU_ROUNDER, QCU_ROUNDER));
    QCU_K(store_link_numbers)(QCU_K(link_place)(field, reals, site), reals, stored.e);
    QCU_K(decode_link)(&u, reals);
    return QCU_K(reproduces)(&u, a->to.unit, exact, a->tolerance);
}

/* Counts the local links that the form misses. Ghosts are counted by their owners. */
QCU_KERNEL(QCU_K(compress_links), qcu_compress_arguments) {
    const qcu_compress_arguments *a = QCU_ARGUMENTS(qcu_compress_arguments);
    double misses = 0;
    QCU_FOR_SUMMED_ITEMS (site)
        for (int part = 0; part < 8; ++part) {
            const double *from = QCU_D(at)(qcu_links_part(&a->from, part / 2, part % 2),
                                           2 * QCU_NC * QCU_NC, (int)site);
            const QCU_D(matrix) exact =
                a->completed ? QCU_D(load_link)(from, 2 * QCU_NC * (QCU_NC - 1), QCU_REUSED)
                             : QCU_D(load_link)(from, 2 * QCU_NC * QCU_NC, QCU_REUSED);
            void *field = qcu_links_part(&a->to, part / 2, part % 2);
            bool close = false;
#define QCU_STORE_FORM(count, ...)                                                                 \
    if (a->to.reals == (count))                                                                    \
        close = QCU_K(store_compressed)(a, field, (int)site, count, &exact);
            QCU_LINK_FORM_LIST(QCU_STORE_FORM, ~)
#undef QCU_STORE_FORM
            misses += !close && site < a->sites;
        }
    QCU_SUBMIT_SUMS(&misses, 1);
}
