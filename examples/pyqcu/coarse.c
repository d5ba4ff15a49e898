/* Restriction, prolongation and the coarse stencils, whose geometry is read at each call. */
#include "adapter.h"

const qcu_box_layout t_fastest = {.axis_order = {3, 2, 1, 0}, .site_fastest = true};

static qcu_box_shape shape_at(const int32_t *extents, int components) {
    return (qcu_box_shape){{extents[0], extents[1], extents[2], extents[3]}, components};
}

static qcu_box_shape live_coarse_shape(const call *c) {
    return shape_at(c->live + P_COARSE + L_LATTICE, c->live[P_COARSE + L_COMPONENTS]);
}

void applyMultigridRestrictQcu(address out, address in, address vectors, address set_ptrs,
                               address params) {
    const call c = begin_call(__func__, set_ptrs, params, NO_LATTICE);
    const qcu_box_shape fine = shape_at(c.live + P_LATTICE, 12), coarse = live_coarse_shape(&c);
    ON_ARRAYS(&c, restrict, &t_fastest, &fine, &coarse, pointer(&c, out, "out"),
              pointer(&c, in, "in"), pointer(&c, vectors, "null_vecs"));
    end_call(&c);
}

void applyMultigridProLongQcu(address out, address in, address vectors, address set_ptrs,
                              address params) {
    const call c = begin_call(__func__, set_ptrs, params, NO_LATTICE);
    const qcu_box_shape fine = shape_at(c.live + P_LATTICE, 12), coarse = live_coarse_shape(&c);
    ON_ARRAYS(&c, prolong, &t_fastest, &fine, &coarse, pointer(&c, out, "out"),
              pointer(&c, in, "in"), pointer(&c, vectors, "null_vecs"));
    end_call(&c);
}

void apply_stencil(const call *c, const coarse_operator *op, void *out, const void *in) {
    const qcu_coarse_stencil_f32 narrow = {op->site, op->hops, op->diagonals, op->wrap_locally};
    const qcu_coarse_stencil_f64 wide = {op->site, op->hops, op->diagonals, op->wrap_locally};
    const void *const stencil = c->precision == QCU_F32 ? (const void *)&narrow : &wide;
    ON_ARRAYS(c, apply_coarse, &t_fastest, &op->shape, stencil, out, in);
}

static void apply_live_stencil(const call *c, address out, address in, address sitting,
                               address hopping, const void *diagonals) {
    const coarse_operator op = {.shape = live_coarse_shape(c),
                                .site = pointer(c, sitting, "sitting"),
                                .hops = pointer(c, hopping, "hopping"),
                                .diagonals = diagonals,
                                .wrap_locally = true};
    apply_stencil(c, &op, pointer(c, out, "out"), pointer(c, in, "in"));
    end_call(c);
}

void applyMultigridCoarseDslashQcu(address out, address in, address hopping, address sitting,
                                   address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, NO_LATTICE);
    apply_live_stencil(&c, out, in, sitting, hopping, NULL);
}

void applyMultigridCoarseDslashWideQcu(address out, address in, address sitting, address hop_nn,
                                       address hop_diag, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, NO_LATTICE);
    apply_live_stencil(&c, out, in, sitting, hop_nn, pointer(&c, hop_diag, "hop_diag"));
}
