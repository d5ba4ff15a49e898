QCU_API qcu_status QCU_R(apply_hop)(qcu_context *context, const qcu_dirac_params *params,
                                    const qcu_array_layouts *layouts, qcu_mode mode,
                                    qcu_sites sites, QCU_REAL *out, const QCU_REAL *in,
                                    const QCU_REAL *links) {
    return qcu_apply_to_arrays(context, __func__, QCU_PRECISION, QCU_HOP, params, layouts, mode,
                               sites, out, in, links, NULL);
}

QCU_API qcu_status QCU_R(apply_dirac)(qcu_context *context, const qcu_dirac_params *params,
                                      const qcu_array_layouts *layouts, qcu_mode mode,
                                      QCU_REAL *out, const QCU_REAL *in, const QCU_REAL *links,
                                      const QCU_REAL *clover) {
    return qcu_apply_to_arrays(context, __func__, QCU_PRECISION, QCU_FULL, params, layouts, mode,
                               QCU_ALL_SITES, out, in, links, clover);
}

QCU_API qcu_status QCU_R(su2hmc_half)(qcu_context *context, const qcu_dirac_params *params,
                                      qcu_mode mode, QCU_R(complex) *out, const QCU_R(complex) *in,
                                      const QCU_R(su2hmc_arrays) *arrays) {
    return qcu_apply_to_su2hmc(context, __func__, QCU_PRECISION, QCU_FOUR_SPIN, params, mode, out,
                               in, arrays);
}

QCU_API qcu_status QCU_R(su2hmc_gorkov)(qcu_context *context, const qcu_dirac_params *params,
                                        qcu_mode mode, QCU_R(complex) *out,
                                        const QCU_R(complex) *in,
                                        const QCU_R(su2hmc_arrays) *arrays) {
    return qcu_apply_to_su2hmc(context, __func__, QCU_PRECISION, QCU_GORKOV, params, mode, out, in,
                               arrays);
}

QCU_API qcu_status QCU_R(su2hmc_field_strength)(qcu_context *context,
                                                const QCU_R(su2hmc_arrays) *arrays) {
    return qcu_fill_su2hmc_planes(context, __func__, QCU_PRECISION, arrays);
}
