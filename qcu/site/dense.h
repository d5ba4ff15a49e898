/* Small Hermitian systems on the host. */
#ifndef QCU_SITE_DENSE_H
#define QCU_SITE_DENSE_H

#include "api.h"

enum { QCU_MAX_DENSE = 8 };

/* Solves m x = b in place of b, for m positive semi-definite with its lower triangle given. An
 * unknown that the earlier ones make up to 1e-7 is left at zero. Returns how many were used. */
QCU_PRIVATE int qcu_solve_dense(int n, qcu_complex_f64 m[][QCU_MAX_DENSE], qcu_complex_f64 *b) {
    qcu_complex_f64 factor[QCU_MAX_DENSE]
                          [QCU_MAX_DENSE]; /* Cholesky's, with the diagonal inverted */
    int used = 0;
    for (int i = 0; i < n; ++i) {
        for (int j = 0; j <= i; ++j) {
            qcu_complex_f64 rest = m[i][j];
            for (int k = 0; k < j; ++k)
                rest = qcu_csub_f64(rest, qcu_cproduct_f64(factor[j][k], true, factor[i][k]));
            factor[i][j] =
                j < i ? qcu_cscale_f64(factor[j][j].re, rest)
                      : qcu_cmake_f64(rest.re > 1e-14 * m[i][i].re ? 1 / sqrt(rest.re) : 0, 0);
            b[i] = j < i ? qcu_csub_f64(b[i], qcu_cmul_f64(factor[i][j], b[j]))
                         : qcu_cscale_f64(factor[i][i].re, b[i]);
        }
        used += factor[i][i].re != 0;
    }
    for (int i = n - 1; i >= 0; --i) {
        for (int k = i + 1; k < n; ++k)
            b[i] = qcu_csub_f64(b[i], qcu_cproduct_f64(factor[k][i], true, b[k]));
        b[i] = qcu_cscale_f64(factor[i][i].re, b[i]);
    }
    return used;
}

#endif
