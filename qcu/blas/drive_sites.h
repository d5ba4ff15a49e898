/* The driver for fields in 16 bits, whose numbers share a scale at each site, and for sites that
 * end in padding. An item is a site. Each operand may have any storage; arithmetic is in double. */
#ifndef QCU_BLAS_DRIVE_SITES_H
#define QCU_BLAS_DRIVE_SITES_H

#include "../field/numbers.h"

QCU_DEVICE qcu_site_format qcu_operand_format(const qcu_blas_job *job, int i) {
    return qcu_site_format_of(job->real_bytes[i], job->site_reals, QCU_SITE_DATA);
}

QCU_DEVICE void qcu_drive_sites(const qcu_blas_job *job, qcu_work qcu_range,
                                qcu_element_function_f64 function, qcu_blas_row row) {
    const qcu_coefficients_f64 k = qcu_round_coefficients_f64(&job->coefficients);
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    qcu_complex_f64 results[QCU_MAX_OPERANDS][QCU_MAX_SITE_NUMBERS] = QCU_ZEROED;
    QCU_FOR_SUMMED_ITEMS (site) {
        qcu_element_f64 e = QCU_ZEROED;
        QCU_NO_UNROLL
        QCU_FOR_RUNS (first, job->site_reals) {
            const int count = qcu_run_length(job->site_reals, first);
            QCU_NO_UNROLL
            for (int n = 0; n < count; ++n) {
                QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
                    if (i < row.operands && row.access[i] != 'w')
                        *qcu_operand_f64(&e, i) = qcu_load_number(
                            job->operand[i], qcu_operand_format(job, i), (int)site, first + n);
                function(&k, &e);
                QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
                    results[i][n] = *qcu_operand_f64(&e, i);
            }
            QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
                if (i < row.operands && row.access[i] != 'r')
                    qcu_store_run(job->operand[i], qcu_operand_format(job, i), (int)site, first,
                                  results[i]);
        }
        QCU_FOR_UNROLLED (i, QCU_MAX_KERNEL_SUMS)
            sums[i] += e.sums[i];
    }
    if (row.sums > 0)
        QCU_SUBMIT_SUMS(sums, row.sums);
}

#endif
