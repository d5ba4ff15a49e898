/* coarse[j] = sum over its block of conj(vectors[j][a]) fine[a], and fine[a] = vectors[j][a]
 * coarse[j]. The vectors lie on the fine box, and need be neither orthogonal nor split by
 * chirality. */
QCU_API qcu_status QCU_R(restrict)(qcu_context *context, const qcu_box_layout *layout,
                                   const qcu_box_shape *fine_shape,
                                   const qcu_box_shape *coarse_shape, QCU_R(complex) *coarse,
                                   const QCU_R(complex) *fine, const QCU_R(complex) *vectors);
QCU_API qcu_status QCU_R(prolong)(qcu_context *context, const qcu_box_layout *layout,
                                  const qcu_box_shape *fine_shape,
                                  const qcu_box_shape *coarse_shape, QCU_R(complex) *fine,
                                  const QCU_R(complex) *coarse, const QCU_R(complex) *vectors);

/* Matrices by [row][column], after the indices named. A sign is 0 for a step forward, 1 for one
 * back. */
typedef struct QCU_R(coarse_stencil) {
    const QCU_R(complex) *site;
    const QCU_R(complex) *hops; /* [sign][direction] */
    const QCU_R(complex)
        *diagonals;    /* [first sign][second sign][plane xy xz xt yz yt zt]; NULL for 9 points */
    bool wrap_locally; /* each rank's box is periodic by itself */
} QCU_R(coarse_stencil);

/* out(c) = the sum of each matrix at c times `in` at its neighbour, also where neighbours coincide.
 */
QCU_API qcu_status QCU_R(apply_coarse)(qcu_context *context, const qcu_box_layout *layout,
                                       const qcu_box_shape *shape,
                                       const QCU_R(coarse_stencil) *stencil, QCU_R(complex) *out,
                                       const QCU_R(complex) *in);
