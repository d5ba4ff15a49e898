/* The clover arrays that a caller hands to the Schur operator and the solvers. */
#include "adapter.h"

clover_arrays take_clover(const call *c, address oo, address ee_inv) {
    return (clover_arrays){.odd = pointer(c, oo, "clover_oo"),
                           .even_inverse = pointer(c, ee_inv, "clover_ee_inv")};
}

/* A w = v for a random v and w = A^-1 v, up to the rounding of an inversion, which grows with w. */
static void check_inverse(const call *c, const char *name, address term, address inverse) {
    if (!term || !inverse)
        return;
    const int64_t count = 12 * c->entry / c->number;
    char *const v = scratch(c, 36), *const w = v + 12 * c->entry, *const r = w + 12 * c->entry;
    qcu_tensor *probe = wrap(c, v, 12, 0);
    check(c, qcu_tensor_normal(c->context, probe, &(qcu_random){.seed = 1}));
    qcu_tensor_destroy(probe);
    multiply(c, w, pointer(c, inverse, NULL), v);
    multiply(c, r, pointer(c, term, NULL), w);
    double v2 = 0, w2 = 0, r2 = 0;
    ON_ARRAYS(c, norm2, count, (void *)v, &v2);
    ON_ARRAYS(c, norm2, count, (void *)w, &w2);
    ON_ARRAYS(c, axpy_norm2, count, -1, (void *)v, (void *)r, &r2);
    if (sqrt(r2) > (c->precision == QCU_F32 ? 1e-5 : 1e-10) * sqrt(v2 + w2))
        fail(c->name, "%s_inv is not the inverse of %s: their product differs from 1 by %.1e", name,
             name, sqrt(r2 / v2));
}

void check_inverses(const call *c, address ee, address oo, address ee_inv, address oo_inv) {
    check_inverse(c, "clover_ee", ee, ee_inv);
    check_inverse(c, "clover_oo", oo, oo_inv);
    c->set->clover_checked = true;
}

static bool has_two_blocks(const call *c, const char *clover) {
    qcu_complex_f64 norm2 = {0, 0};
    for (int row = 0; row < 12 && norm2.re == 0; ++row) {
        qcu_tensor *beside = wrap(c, clover + (12 * row + (row < 6 ? 6 : 0)) * c->entry, 6, 0);
        check(c, qcu_tensor_vdot(c->context, beside, beside, &norm2));
        qcu_tensor_destroy(beside);
    }
    return norm2.re == 0;
}

qcu_dirac *operator_with(const call *c, const void *gauge, clover_arrays clover) {
    const qcu_dirac_params params = quark(c, 0);
    const qcu_layout layout = clover_layout(c);
    const qcu_diagonal_array parts[] = {{clover.even_inverse, QCU_DIAGONAL_INVERSE, NULL},
                                        {clover.odd, QCU_DIAGONAL, NULL}};
    qcu_dirac *wilson = operator_on(c, gauge, 0);
    if (!clover.odd)
        return wilson;
    if (!has_two_blocks(c, clover.odd) || !has_two_blocks(c, clover.even_inverse))
        return NULL;
    check(c, qcu_dirac_set_params(c->context, c->cached->supplied, &params));
    const qcu_status status =
        qcu_dirac_import_diagonal(c->context, c->cached->supplied, parts, &layout);
    check(c, status == QCU_ERROR_ARGUMENT ? QCU_OK : status);
    return status == QCU_OK ? c->cached->supplied : NULL;
}
