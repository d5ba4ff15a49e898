/* Momenta and forces to and from a caller's arrays. A host code keeps its own reals for a link,
 * r_k = sum_a B_ka F_a. Export applies that basis B, and import its pseudo-inverse. */
#ifndef QCU_GAUGE_ALGEBRA_IMPORT_H
#define QCU_GAUGE_ALGEBRA_IMPORT_H

#include "../field/move.h"
#include "../site/dense.h"
#include "algebra.h"

typedef struct qcu_algebra_move {
    qcu_move move;
    /* The basis, or for an import the transpose of its inverse. */
    double map[QCU_MAX_COMPONENTS][8];
    int components;
    bool adding;
} qcu_algebra_move;

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/algebra_import.inc.h"
#include "../core/each_storage.h"

/* B (B^T B)^-1 in place of B. */
QCU_PRIVATE bool qcu_invert_basis(qcu_context *context, int components, int generators,
                                  double map[][8]) {
    qcu_complex_f64 gram[QCU_MAX_DENSE][QCU_MAX_DENSE] = QCU_ZEROED, row[QCU_MAX_DENSE];
    for (int k = 0; k < components; ++k)
        for (int n = 0; n < generators * generators; ++n)
            gram[n / generators][n % generators].re +=
                map[k][n / generators] * map[k][n % generators];
    bool ok = true;
    for (int k = 0; ok && k < components; ++k) {
        for (int a = 0; a < generators; ++a)
            row[a] = qcu_cmake_f64(map[k][a], 0);
        ok = QCU_REQUIRE(context, qcu_solve_dense(generators, gram, row) == generators,
                         "layout.basis does not span the algebra, so it cannot be undone");
        for (int a = 0; a < generators; ++a)
            map[k][a] = row[a].re;
    }
    return ok;
}

/* The weight of F_a in real k of a link. */
QCU_PRIVATE double qcu_basis_entry(const qcu_algebra_layout *layout, int generators, int k, int a) {
    static const int hirep_su2[3] = {-2, 1, 3}, hirep_su3[8] = {-2, -5, 1, 3, -7, 4, 6, 8};
    if (layout->basis)
        return layout->basis[k * generators + a];
    const int generator = layout->generators == QCU_GELL_MANN_ORDER ? k + 1
                          : generators == 3                         ? hirep_su2[k]
                                                                    : hirep_su3[k];
    return (generator == a + 1) - (generator == -a - 1);
}

/* Gives the number of components, or 0. */
QCU_PRIVATE int qcu_resolve_basis(qcu_context *context, const qcu_algebra_layout *layout,
                                  qcu_algebra_move *a) {
    const int generators = context->colours * context->colours - 1,
              components = layout->basis ? layout->components : generators;
    const double scale = qcu_or_one(layout->array.scale);
    bool ok =
        QCU_REQUIRE(context,
                    components >= 1 && components <= QCU_MAX_COMPONENTS &&
                        (!layout->components || layout->components == components),
                    "layout.components is %d, but must be 1 to %d with a basis, and 0 without",
                    layout->components, QCU_MAX_COMPONENTS) &&
        QCU_REQUIRE(context, (unsigned)layout->generators <= QCU_HIREP_ORDER,
                    "layout.generators is %d, which is no qcu_generator_order",
                    (int)layout->generators) &&
        QCU_MATCH(context, !layout->colours || layout->colours == context->colours,
                  "layout.colours is %d, but the context has %d", layout->colours,
                  context->colours);
    for (int n = 0; ok && n < components * generators; ++n) {
        double *entry = &a->map[n / generators][n % generators];
        *entry = scale * qcu_basis_entry(layout, generators, n / generators, n % generators);
        ok = QCU_CHECK(context, isfinite(*entry), QCU_ERROR_NOT_FINITE,
                       "an entry of layout.basis times scale is %g", *entry);
    }
    return ok && (a->move.flow != QCU_IMPORT ||
                  qcu_invert_basis(context, components, generators, a->map))
               ? components
               : 0;
}

/* Collective. `flow` is QCU_IMPORT or QCU_EXPORT; the layout says whether it adds. */
QCU_PRIVATE void qcu_move_algebra(qcu_context *context, const qcu_algebra *algebra,
                                  const void *array, const qcu_algebra_layout *layout,
                                  qcu_flow flow) {
    static const qcu_algebra_layout plain = QCU_ZEROED;
    layout = layout ? layout : &plain;
    qcu_algebra_move a = QCU_ZEROED;
    a.move =
        qcu_move_of(&algebra->field, flow == QCU_EXPORT && layout->add ? QCU_EXPORT_ADDING : flow);
    a.adding = layout->add;
    a.components = qcu_resolve_basis(context, layout, &a);
    qcu_require_same(context, a.adding, "add");
    qcu_array_shape shape = qcu_complex_array(QCU_ALL_SITES, 4, 1, a.components, QCU_OF_MOMENTA);
    shape.extent[QCU_IMAGINARY_INDEX] = 1;
    qcu_scope scope = qcu_scope_open(context);
    qcu_run_move(
        &scope, &a.move,
        QCU_KERNEL_CALL(QCU_PICK_FLOAT(move_algebra, context->colours, algebra->field.storage), &a),
        &array, &layout->array, shape);
    qcu_scope_close(&scope);
}

QCU_API qcu_status qcu_algebra_import(qcu_context *context, qcu_algebra *algebra, const void *array,
                                      const qcu_algebra_layout *layout) {
    if (QCU_BEGIN(context, qcu_check_algebra(context, algebra, "algebra")))
        qcu_move_algebra(context, algebra, array, layout, QCU_IMPORT);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_algebra_export(qcu_context *context, const qcu_algebra *algebra, void *array,
                                      const qcu_algebra_layout *layout) {
    if (QCU_BEGIN(context, qcu_check_algebra(context, algebra, "algebra")))
        qcu_move_algebra(context, algebra, array, layout, QCU_EXPORT);
    return qcu_leave(context);
}

#endif
