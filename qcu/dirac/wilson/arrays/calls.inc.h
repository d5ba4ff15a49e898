QCU_API qcu_status QCU_R(apply_hop)(qcu_context *context, const qcu_dirac_params *params,
                                    const qcu_array_layouts *layouts, qcu_mode mode,
                                    qcu_sites sites, QCU_REAL *out, const QCU_REAL *in,
                                    const QCU_REAL *links) {
    void *const result = out;
    const qcu_array_call call = {params, layouts, QCU_PRECISION, mode, sites, false,
                                 result, in,      links,         NULL};
    return qcu_apply_to_arrays(context, __func__, &call);
}

QCU_API qcu_status QCU_R(apply_dirac)(qcu_context *context, const qcu_dirac_params *params,
                                      const qcu_array_layouts *layouts, qcu_mode mode,
                                      QCU_REAL *out, const QCU_REAL *in, const QCU_REAL *links,
                                      const QCU_REAL *clover) {
    void *const result = out;
    const qcu_array_call call = {params, layouts, QCU_PRECISION, mode,  QCU_ALL_SITES, true,
                                 result, in,      links,         clover};
    return qcu_apply_to_arrays(context, __func__, &call);
}
