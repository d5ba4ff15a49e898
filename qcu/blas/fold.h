/* Partial sums in device memory, added up in a fixed order. */
#ifndef QCU_BLAS_FOLD_H
#define QCU_BLAS_FOLD_H

#include "../lattice/call.h"

enum { QCU_FOLDS = 32 };

typedef struct qcu_fold_arguments {
    double *numbers;
    int64_t before, after; /* how many there are */
} qcu_fold_arguments;

QCU_KERNEL(qcu_fold_kernel, qcu_fold_arguments) {
    const qcu_fold_arguments *a = QCU_ARGUMENTS(qcu_fold_arguments);
    QCU_FOR_ITEMS (item) {
        double sum = 0;
        QCU_FOR_UNROLLED (fold, QCU_FOLDS)
            sum += item + fold * a->after < a->before ? a->numbers[item + fold * a->after] : 0;
        a->numbers[item] = sum;
    }
}

/* Of numbers [part][count], the first part becomes the sum of all. */
QCU_PRIVATE void qcu_fold_parts(qcu_context *context, double *numbers, int parts, int64_t count) {
    qcu_fold_arguments a = QCU_ZEROED;
    a.numbers = numbers;
    while (parts > 1) {
        a.before = parts * count;
        parts = (parts + QCU_FOLDS - 1) / QCU_FOLDS;
        a.after = parts * count;
        qcu_launch(&context->device, qcu_fold_kernel, &a, a.after, QCU_LIGHT_ITEMS);
    }
}

#endif
