/* The caller's site function, and the kernel that takes it over the items. */
#include QCU_SITE_TEMPLATE

QCU_KERNEL(QCU_SITE_NAME(_site_kernel_), qcu_site_arguments) {
    const qcu_site_arguments *qcu_given = QCU_ARGUMENTS(qcu_site_arguments);
    QCU_FOR_ITEMS (qcu_n) {
        int qcu_x[QCU_ITEM_SITES][4];
        qcu_cursor qcu_at;
        if (!qcu_start_cursor(qcu_given, qcu_n, QCU_COLUMN, qcu_x, &qcu_at))
            continue;
        for (qcu_at.lane = 0; qcu_at.lane < QCU_ITEM_SITES; qcu_at.lane += QCU_LANES) {
            qcu_at.x = (const int(*)[4])(qcu_x + qcu_at.lane);
            QCU_SITE_NAME(_)(&qcu_at);
        }
    }
}
