/* The kernel of transport_along_path. It walks back from the end of the path. */
QCU_DEVICE void QCU_K(path)(const qcu_cursor *at) {
    const int copies = (int)at->numbers[0], length = (int)at->numbers[1];
    const double *steps = at->numbers + 2;
    qcu_offset end = qcu_along(0, 0);
    for (int i = 0; i < length; ++i)
        end = qcu_further(end, (int)fabs(steps[i]) - 1, steps[i] > 0 ? 1 : -1);
    for (int copy = 0; copy < copies; ++copy) {
        QCU_C(vector) v;
        QCU_K(read)(at, 0, end, copy, QCU_NC, v.e);
        qcu_offset after = end;
        for (int i = length - 1; i >= 0; --i) {
            const int mu = (int)fabs(steps[i]) - 1;
            const bool backward = steps[i] < 0;
            const qcu_offset before = qcu_further(after, mu, backward ? 1 : -1);
            const QCU_C(matrix) u = QCU_K(read_link)(at, mu, backward ? after : before);
            v = QCU_C(transport_spin)(&u, backward, v.e);
            after = before;
        }
        QCU_K(write)(at, copy, QCU_NC, v.e);
    }
}
