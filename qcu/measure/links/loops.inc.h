QCU_KERNEL(QCU_K(store_line_traces), qcu_line_trace_arguments) {
    const qcu_line_trace_arguments *a = QCU_ARGUMENTS(qcu_line_trace_arguments);
    QCU_FOR_ITEMS (place) {
        const QCU_C(matrix) product = QCU_K(line_product)(&a->line, (int)place);
        int x[4];
        qcu_box_coordinates(&a->line.start, a->line.parity, (int)place, x);
        a->traces[qcu_global_site(&a->line.geometry, x)] =
            qcu_cscale_f64(1.0 / QCU_NC, QCU_C(trace)(&product));
    }
}
