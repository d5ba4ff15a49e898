/* Even-odd preconditioning of M x = r, on any operator that has blocks. With p the parity of the
 * Schur complement M^ = M_pp - M_pq M_qq^-1 M_qp and q the other one,
 *
 *     M^ x_p = r_p - M_pq M_qq^-1 r_q,    x_q = M_qq^-1 (r_q - M_qp x_p).
 *
 * The symmetric complement S = M_pp^-1 M^ takes M_pp^-1 times that source. For M^+, whose
 * complement is S^+ M_pp^+, the factor M_pp^-+ moves from the source to x_p. */
#ifndef QCU_SOLVE_EVEN_ODD_H
#define QCU_SOLVE_EVEN_ODD_H

#include "linear_operator.h"

/* b is the source of the Schur system, and may be r_p. `scratch` is on parity q. */
QCU_PRIVATE void qcu_reduce_source(const qcu_linear_operator *schur, qcu_mode mode,
                                   const qcu_field *b, const qcu_field *scratch,
                                   const qcu_field *r_p, const qcu_field *r_q) {
    const qcu_blocks *blocks = schur->blocks;
    const bool scaled = schur->traits & QCU_SYMMETRIC_SCHUR && mode == QCU_PLAIN;
    if (blocks->diagonal)
        blocks->diagonal(schur, mode, QCU_INVERSE_BLOCK, scratch, r_q);
    blocks->hop(schur, mode, scaled ? QCU_THEN_INVERSE : QCU_AS_IT_IS, b,
                blocks->diagonal ? scratch : r_q, r_p);
}

/* From the solution of the Schur system in x_p to both parts of x. r_q may be NULL for zero. */
QCU_PRIVATE void qcu_reconstruct(const qcu_linear_operator *schur, qcu_mode mode,
                                 const qcu_field *x_p, const qcu_field *x_q, const qcu_field *r_q) {
    if (schur->traits & QCU_SYMMETRIC_SCHUR && mode == QCU_ADJOINT)
        schur->blocks->diagonal(schur, mode, QCU_INVERSE_BLOCK, x_p, x_p);
    schur->blocks->hop(schur, mode, QCU_THEN_INVERSE, x_q, x_p, r_q);
}

#endif
