static void QCU_C(check_identities)(double bound) {
    const double *drawn = (const double *)random_numbers(60, 7);
    QCU_C(algebra) p;
    double squares = 0;
    for (int k = 0; k < QCU_NC * QCU_NC / 2; ++k, drawn += 2) {
        p.e[k] = QCU_R(csplat)(drawn[0], QCU_NC == 2 && k == 1 ? 0 : drawn[1]);
        squares += QCU_R(cnorm)(p.e[k]);
    }

    /* X = i p_a T_a has no trace, and |X|^2 = p^2 / 2. */
    const QCU_C(matrix) x = QCU_C(generator)(&p, 1);
    QCU_C(matrix) shifted = QCU_C(diagonal_matrix)(2);
    QCU_C(add_scaled)(&shifted, 3, &x);
    const QCU_R(complex) sum = QCU_C(trace)(&shifted);
    AT_MOST(hypot(sum.re - 2.0 * QCU_NC, (double)sum.im), bound);
    AT_MOST(fabs(QCU_C(inner)(&shifted, &x) / squares - 1.5), bound);

    /* det(2 + 3 X) = 2^N + 2^(N - 2) 9 |X|^2 / 2, and for N = 3 the imaginary 27 det X. */
    AT_MOST(fabs(QCU_C(determinant)(&shifted).re / (QCU_NC - 1) / (4 + 2.25 * squares) - 1), bound);

    /* With F = i in the xy plane alone, C = -csw sigma_z. */
    QCU_C(hermitian) f[6] = {0};
    for (int i = 0; i < QCU_NC * QCU_NC; i += QCU_NC + 1)
        f[2].e[i] = 1;
    QCU_C(block) block = QCU_C(clover_block)(f, 2, 5, 0);
    for (int i = 0; i < 2 * QCU_NC; ++i)
        cr_assert(QCU_C(block_entry)(&block, i, i).re == (i < QCU_NC ? -2 : 2));

    QCU_C(half) v;
    QCU_REAL pivots[2 * QCU_NC];
    for (int i = 0; i < 2 * QCU_NC * QCU_NC; ++i, drawn += 2)
        v.e[i % (2 * QCU_NC)] = block.e[i] = QCU_R(csplat)(drawn[0], drawn[1]);
    QCU_C(shift_block)(&block, 1, 0.125F);
    const QCU_C(half) image = QCU_C(apply_block)(&block, &v);
    QCU_C(invert_definite_block)(&block, pivots);
    const QCU_C(half) back = QCU_C(apply_block)(&block, &image);
    for (int i = 0; i < 2 * QCU_NC; ++i)
        AT_MOST(sqrt((double)QCU_R(cnorm)(QCU_R(csub)(back.e[i], v.e[i]))), bound);
}
