/* The maths of one site: inline functions for the host and for a caller's own kernels.
 *
 * They are written once, in the templates of this folder, where QCU_R(cmul) stands for qcu_cmul_f64
 * or _f32 and QCU_C(mul) for qcu_su3_mul_f64 and its three twins. These are the public ones.
 *
 * complex.inc.h: qcu_complex_f64, qcu_complex_f32 {re, im}; a, b and c are complex, r is real.
 *   qcu_cmake_f32            qcu_cmake_f64(re, im)                          re + i im
 *   qcu_csplat_f32           qcu_csplat_f64(re, im)                         from two doubles
 *   qcu_conj_f32             qcu_conj_f64(a)                                a*
 *   qcu_cneg_f32             qcu_cneg_f64(a)                                -a
 *   qcu_cadd_f32             qcu_cadd_f64(a, b)                             a + b
 *   qcu_csub_f32             qcu_csub_f64(a, b)                             a - b
 *   qcu_cmul_f32             qcu_cmul_f64(a, b)                             a b
 *   qcu_cmul_add_f32         qcu_cmul_add_f64(a, b, c)                      a b + c
 *   qcu_cproduct_f32         qcu_cproduct_f64(a, conjugate, b)              a b or a* b
 *   qcu_cproduct_add_f32     qcu_cproduct_add_f64(a, conjugate, b, c)       the same + c
 *   qcu_cscale_f32           qcu_cscale_f64(r, a)                           r a
 *   qcu_cscale_add_f32       qcu_cscale_add_f64(r, a, c)                    r a + c
 *   qcu_crotate_f32          qcu_crotate_f64(n, a)                          i^n a
 *   qcu_crotate_add_f32      qcu_crotate_add_f64(n, r, a, c)                i^n r a + c
 *   qcu_cnorm_f32            qcu_cnorm_f64(a)                               |a|^2
 *   qcu_cnorm_add_f32        qcu_cnorm_add_f64(a, r)                        |a|^2 + r
 *
 * matrix.inc.h, link_forms.inc.h: qcu_su3_matrix_f64 and its twins, {e[N * N]} row after row.
 *   qcu_su3_diagonal_matrix_f64(r)                           r times the unit matrix
 *       qcu_su3_diagonal_matrix_f32 qcu_su2_diagonal_matrix_f64 qcu_su2_diagonal_matrix_f32
 *   qcu_su3_mul_f64(&a, &b)                                  a b
 *       qcu_su3_mul_f32 qcu_su2_mul_f64 qcu_su2_mul_f32
 *   qcu_su3_product_f64(&a, dagger_a, &b, dagger_b)          a b, with a^+ or b^+ if asked
 *       qcu_su3_product_f32 qcu_su2_product_f64 qcu_su2_product_f32
 *   qcu_su3_add_product_f64(&sum, &a, &b)                    sum += a b
 *       qcu_su3_add_product_f32 qcu_su2_add_product_f64 qcu_su2_add_product_f32
 *   qcu_su3_add_scaled_f64(&sum, r, &a)                      sum += r a
 *       qcu_su3_add_scaled_f32 qcu_su2_add_scaled_f64 qcu_su2_add_scaled_f32
 *   qcu_su3_scale_f64(&a, z)                                 a *= z
 *       qcu_su3_scale_f32 qcu_su2_scale_f64 qcu_su2_scale_f32
 *   qcu_su3_trace_f64(&a)                                    tr a
 *       qcu_su3_trace_f32 qcu_su2_trace_f64 qcu_su2_trace_f32
 *   qcu_su3_inner_f64(&a, &b)                                Re tr(a^+ b)
 *       qcu_su3_inner_f32 qcu_su2_inner_f64 qcu_su2_inner_f32
 *   qcu_su3_determinant_f64(&a)                              det a
 *       qcu_su3_determinant_f32 qcu_su2_determinant_f64 qcu_su2_determinant_f32
 *   qcu_su3_expand_link_f64(&u, reals)                       u from its first `reals` reals
 *       qcu_su3_expand_link_f32 qcu_su2_expand_link_f64 qcu_su2_expand_link_f32
 *
 * spinor.inc.h: qcu_su3_spinor_f64 {e[4 * N]}; h is two spins of it, projected or one chirality.
 *   qcu_su3_project_f64(&psi, mu, sign)                      h of (1 + sign gamma_mu) psi
 *       qcu_su3_project_f32 qcu_su2_project_f64 qcu_su2_project_f32
 *   qcu_su3_transport_f64(&u, dagger, &h)                    u h or u^+ h
 *       qcu_su3_transport_f32 qcu_su2_transport_f64 qcu_su2_transport_f32
 *   qcu_su3_add_projected_f64(&sum, &h, mu, sign, r)         sum += r (the spinor of that h)
 *       qcu_su3_add_projected_f32 qcu_su2_add_projected_f64 qcu_su2_add_projected_f32
 *
 * clover.inc.h: b is the Hermitian block that the clover term is on one chirality.
 *   qcu_su3_apply_block_f64(&b, &h)                          b h
 *       qcu_su3_apply_block_f32 qcu_su2_apply_block_f64 qcu_su2_apply_block_f32
 *   qcu_su3_invert_definite_block_f64(&b, pivots)            b = b^-1
 *       qcu_su3_invert_definite_block_f32 qcu_su2_invert_definite_block_f64
 *       qcu_su2_invert_definite_block_f32
 *
 * algebra.inc.h: p is the components of an element of su(N).
 *   qcu_su3_generator_f64(&p, r)                             i r sum_a p_a T_a
 *       qcu_su3_generator_f32 qcu_su2_generator_f64 qcu_su2_generator_f32
 *   qcu_su3_algebra_part_f64(&m)                             p_a = Re tr(i T_a m)
 *       qcu_su3_algebra_part_f32 qcu_su2_algebra_part_f64 qcu_su2_algebra_part_f32
 *
 * unitary.inc.h, in f64 only.
 *   qcu_su3_reunitarise_f64(&u), qcu_su2_reunitarise_f64             u onto SU(N)
 *   qcu_su3_exponential_f64(&a), qcu_su2_exponential_f64             exp a
 *   qcu_su3_compress_link_f64(&u, reals), qcu_su2_compress_link_f64  the inverse of expand_link
 *
 * random.h: qcu_stream_of(random, site), then qcu_uniform_pair or qcu_gaussian_pair(&stream). */
#ifndef QCU_SITE_API_H
#define QCU_SITE_API_H

#include "../core/variants.h"
#include "primitives.h"

#define QCU_EVERY_GROUP
#define QCU_TEMPLATE "../site/maths.inc.h"
#include "../core/each_precision.h"

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../site/unitary.inc.h"
#include "../core/each_storage.h"
#undef QCU_EVERY_GROUP

#include "random.h"

#endif
