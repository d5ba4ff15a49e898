/* Stores one link in a form of `reals` numbers. True if expanding them gives it back. */
QCU_DEVICE bool QCU_K(store_compressed)(void *field, int site, int reals,
                                        const QCU_D(matrix) *exact, double tolerance) {
    QCU_D(matrix) packed = *exact;
    QCU_D(compress_link)(&packed, reals);
    QCU_C(matrix) u;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        u.e[i] = QCU_R(csplat)(packed.e[i].re, packed.e[i].im);
    QCU_K(store)(QCU_K(at)(field, reals, site), 0, reals / 2, u.e);
    QCU_C(expand_link)(&u, reals);
    bool close = true;
    QCU_FOR_UNROLLED (i, QCU_NC * QCU_NC)
        close &= qcu_cnorm_f64(qcu_csub_f64(qcu_cmake_f64(u.e[i].re, u.e[i].im), exact->e[i])) <=
                 tolerance * tolerance;
    return close;
}

/* Counts the local links that the form misses. Ghosts are counted by their owners. */
QCU_KERNEL(QCU_K(compress_links), qcu_compress_arguments) {
    const qcu_compress_arguments *a = QCU_ARGUMENTS(qcu_compress_arguments);
    double misses = 0;
    QCU_FOR_SUMMED_ITEMS (site)
        for (int part = 0; part < 8; ++part) {
            const QCU_D(matrix) exact =
                QCU_D(load_matrix)(qcu_links_part(&a->from, part / 2, part % 2), (int)site);
            void *field = qcu_links_part(&a->to, part / 2, part % 2);
            bool close = false;
#define QCU_STORE_FORM(count, ...)                                                                 \
    if (a->to.reals == (count))                                                                    \
        close = QCU_K(store_compressed)(field, (int)site, count, &exact, a->tolerance);
            QCU_LINK_FORM_LIST(QCU_STORE_FORM, ~)
#undef QCU_STORE_FORM
            misses += !close && site < a->sites;
        }
    QCU_SUBMIT_SUMS(&misses, 1);
}
