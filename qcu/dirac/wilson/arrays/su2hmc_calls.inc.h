/* `room`, filled, or NULL without arrays. */
QCU_PRIVATE const qcu_native_arrays *QCU_R(untyped_arrays)(const QCU_R(su2hmc_arrays) *arrays,
                                                           qcu_native_arrays *room) {
    if (!arrays)
        return NULL;
    const qcu_native_arrays untyped = {{arrays->u11, arrays->u12}, {arrays->f11, arrays->f12},
                                       arrays->link_stride,        arrays->field_strength_stride,
                                       arrays->in_stride,          arrays->out_stride};
    *room = untyped;
    return room;
}

QCU_API qcu_status QCU_R(su2hmc_half)(qcu_context *context, const qcu_dirac_params *params,
                                      qcu_mode mode, QCU_R(complex) *out, const QCU_R(complex) *in,
                                      const QCU_R(su2hmc_arrays) *arrays) {
    const qcu_array_call call = {params, NULL, QCU_PRECISION, mode, QCU_ALL_SITES, true,
                                 out,    in,   NULL,          NULL};
    qcu_native_arrays room;
    return qcu_apply_to_native_arrays(context, __func__, &call,
                                      QCU_R(untyped_arrays)(arrays, &room), 1);
}

QCU_API qcu_status QCU_R(su2hmc_gorkov)(qcu_context *context, const qcu_dirac_params *params,
                                        qcu_mode mode, QCU_R(complex) *out,
                                        const QCU_R(complex) *in,
                                        const QCU_R(su2hmc_arrays) *arrays) {
    const qcu_array_call call = {params, NULL, QCU_PRECISION, mode, QCU_ALL_SITES, true,
                                 out,    in,   NULL,          NULL};
    qcu_native_arrays room;
    return qcu_apply_to_native_arrays(context, __func__, &call,
                                      QCU_R(untyped_arrays)(arrays, &room), 2);
}

QCU_API qcu_status QCU_R(su2hmc_field_strength)(qcu_context *context,
                                                const QCU_R(su2hmc_arrays) *arrays) {
    qcu_native_arrays room;
    return qcu_native_field_strength(context, __func__, QCU_PRECISION,
                                     QCU_R(untyped_arrays)(arrays, &room));
}
