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

/* su2hmc's arrays. Each has the site fastest, x first, and its further index a stride apart.
 * Strides count complex numbers; 0 is this rank's volume, and su2hmc's halos make them longer. */
typedef struct QCU_R(su2hmc_arrays) {
    const QCU_R(complex) *u11, *u12; /* the first row of each link, by direction */
    QCU_R(complex) *f11, *f12; /* that of F / i, by plane: xy xz xt yz yt zt; used if csw is set */
    int64_t link_stride, field_strength_stride;
    int64_t in_stride, out_stride; /* by colour + 2 spin */
} QCU_R(su2hmc_arrays);

/* out = M in (Hdslash) or M^+ in (Hdslashd), with the clover term. csw is half of su2hmc's c_sw. */
QCU_API qcu_status QCU_R(su2hmc_half)(qcu_context *context, const qcu_dirac_params *params,
                                      qcu_mode mode, QCU_R(complex) *out, const QCU_R(complex) *in,
                                      const QCU_R(su2hmc_arrays) *arrays);
/* The same for G (Dslash, Dslashd), on eight spins. */
QCU_API qcu_status QCU_R(su2hmc_gorkov)(qcu_context *context, const qcu_dirac_params *params,
                                        qcu_mode mode, QCU_R(complex) *out,
                                        const QCU_R(complex) *in,
                                        const QCU_R(su2hmc_arrays) *arrays);
/* Fills f11 and f12 from u11 and u12. Call it whenever the links have changed. */
QCU_API qcu_status QCU_R(su2hmc_field_strength)(qcu_context *context,
                                                const QCU_R(su2hmc_arrays) *arrays);
