/* The driver for fields in 16 bits, on both back ends. An item is a site, since all its numbers
 * share a scale. Each operand may have any storage, and the arithmetic is in double. */
#ifndef QCU_BLAS_DRIVE_SITES_H
#define QCU_BLAS_DRIVE_SITES_H

#include "../field/blocks.h"
#include "../field/fixed_point.h"

QCU_DEVICE qcu_complex_f64 qcu_fetch_number(const char *site, int real_bytes, float scale, int n) {
    const char *re = site + qcu_real_offset(real_bytes, 2 * n),
               *im = site + qcu_real_offset(real_bytes, 2 * n + 1);
    if (real_bytes == 2)
        return qcu_cmake_f64(scale * qcu_get_fixed_f32((const int16_t *)re),
                             scale * qcu_get_fixed_f32((const int16_t *)im));
    return real_bytes == 4 ? qcu_cmake_f64(*(const float *)re, *(const float *)im)
                           : qcu_cmake_f64(*(const double *)re, *(const double *)im);
}

QCU_SHARED void qcu_deposit_site(char *field, qcu_site_format shape, int site,
                                 const qcu_complex_f64 *numbers) {
    char *first = field + qcu_site_offset(shape, site);
    float largest = 0;
    for (int n = 0; shape.scaled && n < shape.reals / 2; ++n)
        largest =
            qcu_larger_f32(qcu_larger_f32(largest, (float)numbers[n].re), (float)numbers[n].im);
    const float inverse = shape.scaled
                              ? qcu_reciprocal_f32(qcu_put_scale_f32(
                                    (int16_t *)(field + qcu_scale_offset(shape, site)), largest))
                              : 1;
    for (int n = 0; n < shape.reals; ++n) {
        char *at = first + qcu_real_offset(shape.real_bytes, n);
        const double value = n % 2 ? numbers[n / 2].im : numbers[n / 2].re;
        if (shape.scaled)
            qcu_put_fixed_f32((int16_t *)at, qcu_fma_f32(inverse, (float)value, QCU_ROUNDER));
        else if (shape.real_bytes == 4)
            *(float *)at = (float)value;
        else
            *(double *)at = value;
    }
}

QCU_DEVICE void qcu_drive_sites(const qcu_blas_job *job, qcu_work qcu_range,
                                qcu_element_function_f64 function, qcu_blas_row row) {
    const qcu_coefficients_f64 k = qcu_round_coefficients_f64(&job->coefficients);
    double sums[QCU_MAX_KERNEL_SUMS] = {0};
    qcu_complex_f64 results[QCU_MAX_OPERANDS][QCU_MAX_SITE_NUMBERS] = QCU_ZEROED;
    QCU_FOR_SUMMED_ITEMS (site) {
        qcu_element_f64 e = QCU_ZEROED;

        QCU_NO_UNROLL
        for (int n = 0; n < job->site_reals / 2; ++n) {
            QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
                if (i < row.operands && row.access[i] != 'w') {
                    const qcu_site_format shape =
                        qcu_site_format_of(job->real_bytes[i], job->site_reals, false);
                    const char *field = (const char *)job->operand[i];
                    const float scale =
                        shape.scaled
                            ? qcu_get_scale_f32(
                                  (const int16_t *)(field + qcu_scale_offset(shape, (int)site)))
                            : 1;
                    *qcu_operand_f64(&e, i) = qcu_fetch_number(
                        field + qcu_site_offset(shape, (int)site), shape.real_bytes, scale, n);
                }
            function(&k, &e);
            QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
                results[i][n] = *qcu_operand_f64(&e, i);
        }
        QCU_FOR_UNROLLED (i, QCU_MAX_OPERANDS)
            if (i < row.operands && row.access[i] != 'r')
                qcu_deposit_site((char *)job->operand[i],
                                 qcu_site_format_of(job->real_bytes[i], job->site_reals, false),
                                 (int)site, results[i]);
        QCU_FOR_UNROLLED (i, QCU_MAX_KERNEL_SUMS)
            sums[i] += e.sums[i];
    }
    if (row.sums > 0)
        QCU_SUBMIT_SUMS(sums, row.sums);
}

#endif
