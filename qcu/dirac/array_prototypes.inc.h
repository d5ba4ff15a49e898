/* Operators in place on a caller's arrays, which kernels must be able to reach. NULL layouts are
 * zeroed ones. mode is QCU_PLAIN or QCU_ADJOINT. */

/* out = H in on `sites`. Only the parameters' factors and boundaries count. */
QCU_API qcu_status QCU_R(apply_hop)(qcu_context *context, const qcu_dirac_params *params,
                                    const qcu_array_layouts *layouts, qcu_mode mode,
                                    qcu_sites sites, QCU_REAL *out, const QCU_REAL *in,
                                    const QCU_REAL *links);

/* out = M in. `clover` holds C, as from qcu_dirac_export_clover; NULL requires csw = 0. */
QCU_API qcu_status QCU_R(apply_dirac)(qcu_context *context, const qcu_dirac_params *params,
                                      const qcu_array_layouts *layouts, qcu_mode mode,
                                      QCU_REAL *out, const QCU_REAL *in, const QCU_REAL *links,
                                      const QCU_REAL *clover);
