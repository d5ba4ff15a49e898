/* The hopping term, the clover term, the Schur operators and the Laplacian. */
#include "adapter.h"

#include <stdio.h>

void hop(const call *c, qcu_sites sites, qcu_mode mode, void *out, const void *in,
         const void *gauge) {
    const qcu_dirac_params params = {.boundary[3].kind = QCU_BOUNDARY_PERIODIC};
    const qcu_array_layouts layouts = {.spinors = spinor_layout(c, sites), .links = link_layout(c)};
    ON_ARRAYS(c, apply_hop, &params, &layouts, mode, sites, out, in, gauge);
}

void multiply(const call *c, void *out, const void *clover, const void *in) {
    qcu_tensor *result = wrap(c, out, 12, 0), *matrix = wrap(c, clover, 12, 12),
               *vector = wrap(c, in, 12, 0);
    check(c, qcu_tensor_matmul(c->context, result, matrix, vector));
    qcu_tensor_destroy(result);
    qcu_tensor_destroy(matrix);
    qcu_tensor_destroy(vector);
}

void combine(const call *c, double a, const void *x, double b, void *y) {
    ON_ARRAYS(c, axpby, 12 * c->entry / c->number, a, x, b, y);
}

void schur(const call *c, qcu_mode mode, void *out, const void *in, const void *gauge,
           const void *odd, const void *even_inverse, char *work) {
    char *const more = work + 12 * c->entry;
    require_apart(c, out, in, 12, "out and in");
    hop(c, QCU_EVEN_SITES, mode, work, in, gauge);
    if (even_inverse)
        multiply(c, more, even_inverse, work);
    hop(c, QCU_ODD_SITES, mode, out, even_inverse ? more : work, gauge);
    if (odd)
        multiply(c, work, odd, in);
    combine(c, 1, odd ? work : in, -c->kappa * c->kappa, out);
}

static void sets_hop(const call *c, void *out, address in, address gauge) {
    hop(c, c->sites, c->set->params[P_DAGGER] ? QCU_ADJOINT : QCU_PLAIN, out, pointer(c, in, "in"),
        pointer(c, gauge, "gauge"));
}

void applyWilsonDslashQcu(address out, address in, address gauge, address set_ptrs,
                          address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    sets_hop(&c, pointer(&c, out, "out"), in, gauge);
    end_call(&c);
}

void testWilsonDslashQcu(address out, address in, address gauge, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, LOCAL);
    sets_hop(&c, pointer(&c, out, "out"), in, gauge);
    end_call(&c);
    printf("wilson dslash total time:%.9f sec\n", seconds() - c.started);
}

void applyDslashQcu(address out, address in, address gauge, address clover, address set_ptrs,
                    address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    void *const hopped = clover ? scratch(&c, 12) : pointer(&c, out, "out");
    sets_hop(&c, hopped, in, gauge);
    if (clover)
        multiply(&c, pointer(&c, out, "out"), pointer(&c, clover, NULL), hopped);
    end_call(&c);
}

/* array = A^-1 array */
static void divide_by_clover(const call *c, void *array, const void *gauge) {
    const qcu_layout layout = spinor_layout(c, c->sites);
    qcu_spinor *part = qcu_spinor_part(field(c, 0), c->sites);
    qcu_dirac *dirac = operator_on(c, gauge, 1);
    check(c, qcu_spinor_import(c->context, part, array, &layout));
    check(c, qcu_dirac_apply(c->context, dirac, QCU_DIAGONAL_INVERSE, QCU_PLAIN, part, part));
    check(c, qcu_spinor_export(c->context, part, array, &layout));
    end_call(c);
}

void applyCloverDslashQcu(address out, address in, address gauge, address set_ptrs,
                          address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    sets_hop(&c, pointer(&c, out, "out"), in, gauge);
    divide_by_clover(&c, pointer(&c, out, "out"), pointer(&c, gauge, "gauge"));
}

void testCloverDslashQcu(address out, address in, address gauge, address set_ptrs, address params) {
    applyWilsonDslashQcu(out, in, gauge, set_ptrs, params);
    const call c = begin_call(__func__, set_ptrs, params, LOCAL);
    divide_by_clover(&c, pointer(&c, out, "out"), pointer(&c, gauge, "gauge"));
    printf("make, inverse and give clover total time:%.9f sec\n", seconds() - c.started);
}

static void export_clover(const call *c, qcu_dirac *dirac, qcu_form form, void *array) {
    const qcu_layout layout = clover_layout(c);
    ON_ARRAYS(c, zero, 144 * c->entry / c->number, array);
    check(c, qcu_dirac_export_diagonal(c->context, dirac, form, c->sites, array, &layout));
}

void applyCloverQcu(address clover, address gauge, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    export_clover(&c, operator_on(&c, pointer(&c, gauge, "gauge"), 1), QCU_DIAGONAL,
                  pointer(&c, clover, "clover"));
    end_call(&c);
}

void applyCloversQcu(address clover, address clover_inv, address gauge, address set_ptrs,
                     address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    qcu_dirac *dirac = operator_on(&c, pointer(&c, gauge, "gauge"), 1);
    require_apart(&c, pointer(&c, clover, "clover"), pointer(&c, clover_inv, "clover_inv"), 144,
                  "clover and clover_inv");
    export_clover(&c, dirac, QCU_DIAGONAL, pointer(&c, clover, "clover"));
    export_clover(&c, dirac, QCU_DIAGONAL_INVERSE, pointer(&c, clover_inv, "clover_inv"));
    end_call(&c);
}

void applyWilsonBistabCgDslashQcu(address out, address in, address gauge, address set_ptrs,
                                  address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    schur(&c, QCU_PLAIN, pointer(&c, out, "out"), pointer(&c, in, "in"),
          pointer(&c, gauge, "gauge"), NULL, NULL, scratch(&c, 24));
    end_call(&c);
}

void applyWilsonCgDslashQcu(address out, address in, address gauge, address set_ptrs,
                            address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    char *const between = scratch(&c, 36), *const work = between + 12 * c.entry;
    schur(&c, QCU_PLAIN, between, pointer(&c, in, "in"), pointer(&c, gauge, "gauge"), NULL, NULL,
          work);
    schur(&c, QCU_ADJOINT, pointer(&c, out, "out"), between, pointer(&c, gauge, "gauge"), NULL,
          NULL, work);
    end_call(&c);
}

void applyCloverBistabCgDslashQcu(address out, address in, address gauge, address clover_ee,
                                  address clover_oo, address clover_ee_inv, address clover_oo_inv,
                                  address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, WHOLE);
    const clover_arrays clover = take_clover(&c, clover_oo, clover_ee_inv);
    /* Callers iterate with this entry, and the check costs as much as the operator. */
    if (!c.set->clover_checked)
        check_inverses(&c, clover_ee, clover_oo, clover_ee_inv, clover_oo_inv);
    schur(&c, QCU_PLAIN, pointer(&c, out, "out"), pointer(&c, in, "in"),
          pointer(&c, gauge, "gauge"), clover.odd, clover.even_inverse, scratch(&c, 24));
    end_call(&c);
}

/* The lattice has two time slices, so each parity holds every site of space once. The unused time
 * links are those along x. */
void applyLaplacianQcu(address out, address in, address gauge, address set_ptrs, address params) {
    const call c = begin_call(__func__, set_ptrs, params, SLICE);
    char *const links = scratch(&c, 2 * 30), *const vector = links + 2 * 27 * c.entry;
    for (int parity = 0; parity < 2; ++parity) {
        check(&c, qcu_buffer_copy(c.context, links + 27 * c.entry * parity,
                                  pointer(&c, gauge, "gauge"), (size_t)(27 * c.entry)));
        check(&c, qcu_buffer_copy(c.context, vector + 3 * c.entry * parity, pointer(&c, in, "in"),
                                  (size_t)(3 * c.entry)));
    }
    const void *const directions[] = {links, links + c.entry, links + 2 * c.entry, links};
    qcu_layout layout = link_layout(&c);
    layout.link_format = QCU_LINKS_FULL;
    layout.colour_stride = 3 * c.entry;
    layout.parity_stride = 27 * c.entry;
    qcu_tensor *both = NULL, *even = wrap(&c, vector, 3, 0),
               *result = wrap(&c, pointer(&c, out, "out"), 3, 0);
    operator_on(&c, NULL, 0);
    check(&c, qcu_gauge_import_directions(c.context, c.cached->gauge, directions, &layout));
    check(&c, qcu_tensor_create(c.context, &(qcu_tensor_params){{3}, c.precision, .memory = vector},
                                &both));
    check(&c, qcu_tensor_laplacian(c.context, c.cached->gauge, 0, both, both));
    check(&c,
          qcu_tensor_caxpby(c.context, qcu_cmake_f64(-1, 0), even, qcu_cmake_f64(0, 0), result));
    qcu_tensor_destroy(both);
    qcu_tensor_destroy(even);
    qcu_tensor_destroy(result);
    end_call(&c);
}
