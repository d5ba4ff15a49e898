/* Loads and stores for kernels that learn a field's shape and storage only when they run. They
 * work in double, on up to QCU_MAX_SITE_NUMBERS complex numbers of a site at a time. */
#ifndef QCU_FIELD_NUMBERS_H
#define QCU_FIELD_NUMBERS_H

#include "blocks.h"
#include "fixed_point.h"

/* Over the runs of a site's numbers: `first` is the start of one, and qcu_run_length its length. */
#define QCU_FOR_RUNS(first, reals)                                                                 \
    for (int first = 0; 2 * (first) < (reals); (first) += QCU_MAX_SITE_NUMBERS)

QCU_DEVICE qcu_complex_f64 qcu_load_number(const void *part, qcu_site_format format, int site,
                                           int n) {
    const char *start = (const char *)part + qcu_site_offset(format, site),
               *re = start + qcu_real_offset(format.real_bytes, 2 * n),
               *im = start + qcu_real_offset(format.real_bytes, 2 * n + 1);
    if (format.real_bytes == 2) {
        const float scale = qcu_get_scale_f32(
            (const qcu_site_scale *)((const char *)part + qcu_scale_offset(format, site)));
        return qcu_cmake_f64(scale * qcu_get_fixed_f32((const int16_t *)re),
                             scale * qcu_get_fixed_f32((const int16_t *)im));
    }
    return format.real_bytes == 4 ? qcu_cmake_f64(*(const float *)re, *(const float *)im)
                                  : qcu_cmake_f64(*(const double *)re, *(const double *)im);
}

/* The run from number `first` on. In 16 bits that is the whole site, which shares a scale. */
QCU_SHARED void qcu_store_run(void *part, qcu_site_format format, int site, int first,
                              const qcu_complex_f64 *numbers) {
    char *start = (char *)part + qcu_site_offset(format, site);
    const int count = qcu_run_length(format.reals, first);
    float largest = 0;
    for (int n = 0; format.scaled && n < count; ++n)
        largest =
            qcu_larger_f32(qcu_larger_f32(largest, (float)numbers[n].re), (float)numbers[n].im);
    const float inverse =
        format.scaled
            ? qcu_reciprocal_f32(qcu_put_scale_f32(
                  (qcu_site_scale *)((char *)part + qcu_scale_offset(format, site)), largest))
            : 1;
    for (int n = 0; n < 2 * count; ++n) {
        char *at = start + qcu_real_offset(format.real_bytes, 2 * first + n);
        const double value = n % 2 ? numbers[n / 2].im : numbers[n / 2].re;
        if (format.scaled)
            qcu_put_fixed_f32((int16_t *)at, qcu_fma_f32(inverse, (float)value, QCU_ROUNDER));
        else if (format.real_bytes == 4)
            *(float *)at = (float)value;
        else
            *(double *)at = value;
    }
}

#endif
