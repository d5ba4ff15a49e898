/* Restriction, prolongation and the coarse stencils, whose geometry is read at each call. */
#include "adapter.h"

static const qcu_box_layout t_fastest = {{3, 2, 1, 0}, true};

static qcu_box_shape shape_at(const int32_t *extents, int components) {
    return (qcu_box_shape){{extents[0], extents[1], extents[2], extents[3]}, components};
}

static void transfer(const char *name, bool prolonging, address out, address in, address vectors,
                     address set_ptrs, address params) {
    const call c = begin_call(name, set_ptrs, params, NO_LATTICE);
    const qcu_box_shape fine = shape_at(c.live + P_LATTICE, 12),
                        coarse = shape_at(c.live + P_COARSE_LATTICE, c.live[P_COARSE_COMPONENTS]);
    void *const to = pointer(&c, out, "out");
    const void *const from = pointer(&c, in, "in"), *const basis =
                                                        pointer(&c, vectors, "null_vecs");
    check(&c, c.precision == QCU_F32 ? (prolonging ? qcu_prolong_f32 : qcu_restrict_f32)(
                                           c.context, &t_fastest, &fine, &coarse, to, from, basis)
                                     : (prolonging ? qcu_prolong_f64 : qcu_restrict_f64)(
                                           c.context, &t_fastest, &fine, &coarse, to, from, basis));
    end_call(&c);
}

void applyMultigridRestrictQcu(address out, address in, address vectors, address set_ptrs,
                               address params) {
    transfer(__func__, false, out, in, vectors, set_ptrs, params);
}

void applyMultigridProLongQcu(address out, address in, address vectors, address set_ptrs,
                              address params) {
    transfer(__func__, true, out, in, vectors, set_ptrs, params);
}

static void apply_stencil(const call *c, address out, address in, address sitting, address hopping,
                          const void *diagonals) {
    const qcu_box_shape shape = shape_at(c->live + P_COARSE_LATTICE, c->live[P_COARSE_COMPONENTS]);
    void *const to = pointer(c, out, "out");
    const void *const from = pointer(c, in, "in"), *const site = pointer(c, sitting, "sitting"),
                      *const hops = pointer(c, hopping, "hopping");
    check(c, c->precision == QCU_F32
                 ? qcu_apply_coarse_f32(c->context, &t_fastest, &shape,
                                        &(qcu_coarse_stencil_f32){site, hops, diagonals, true}, to,
                                        from)
                 : qcu_apply_coarse_f64(c->context, &t_fastest, &shape,
                                        &(qcu_coarse_stencil_f64){site, hops, diagonals, true}, to,
                                        from));
    end_call(c);
}

void applyMultigridCoarseDslashQcu(address out, address in, address hopping, address sitting,
                                   address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, NO_LATTICE);
    apply_stencil(&c, out, in, sitting, hopping, NULL);
}

void applyMultigridCoarseDslashWideQcu(address out, address in, address sitting, address hop_nn,
                                       address hop_diag, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, NO_LATTICE);
    apply_stencil(&c, out, in, sitting, hop_nn, pointer(&c, hop_diag, "hop_diag"));
}
