#include "fields.h"

#include <stdlib.h>
#include <string.h>

qcu_field *new_shaped_field(const world *w, int reals, int copies, int columns) {
    qcu_field *field = NULL;
    OK(w, qcu_field_create(w->context, &(qcu_field_params){{reals, copies}, .columns = columns},
                           &field));
    return case_owns(field, destroy_field);
}

qcu_field *new_haar_transformation(world *w) {
    qcu_field *g = NULL;
    OK(w, qcu_transformation_create(w->context, &g));
    OK(w, qcu_transformation_haar(w->context, g, &w->random));
    return case_owns(g, destroy_field);
}

qcu_gauge *gauge_copy_of(world *w, const qcu_gauge *gauge) {
    qcu_gauge *copy = new_gauge(w, 0);
    OK(w, qcu_gauge_copy(w->context, gauge, copy));
    return copy;
}

qcu_gauge *transformed_gauge(world *w, const qcu_gauge *gauge, const qcu_field *g) {
    qcu_gauge *copy = gauge_copy_of(w, gauge);
    OK(w, qcu_transform_gauge(w->context, g, QCU_PLAIN, copy));
    return copy;
}

double link_distance(const world *w, const matrix *a, const matrix *b) {
    return distance(a, b, 36 * (size_t)w->lattice.volume);
}

static void destroy_propagator(void *object) {
    qcu_propagator_destroy(object);
    free(object);
}

qcu_propagator *new_propagator(const world *w, qcu_spinor_kind kind) {
    qcu_propagator *p = case_owns(malloc(sizeof *p), destroy_propagator);
    OK(w, qcu_propagator_create(w->context, kind, p));
    return p;
}

qcu_propagator *solved(const world *w, qcu_dirac *dirac, const qcu_propagator *source) {
    qcu_propagator *p = new_propagator(w, qcu_spinor_describe(source->columns).kind);
    OK(w, qcu_propagator_solve(w->context, dirac, p, source,
                               &(qcu_solve_params){.tolerance = 1e-14, .slice_tolerance = 1e-9},
                               NULL));
    return p;
}

qcu_propagator *from_point(const world *w, qcu_dirac *dirac, qcu_spinor_kind kind,
                           const int site[4]) {
    qcu_propagator *source = new_propagator(w, kind);
    qcu_source_params point = {0};
    memcpy(point.site, site, sizeof point.site);
    OK(w, qcu_propagator_source(w->context, source, &point));
    return solved(w, dirac, source);
}

matrix plus(matrix a, number z, matrix b) {
    for (int n = 0; n < 9; ++n)
        a.e[n / 3][n % 3] += z * b.e[n / 3][n % 3];
    return a;
}

matrix along_legs(const lattice *l, const matrix *links, int site, const int legs[][2], int count) {
    int steps[64], length = 0;
    for (int leg = 0; leg < count; ++leg)
        for (int i = 0; i < abs(legs[leg][1]); ++i)
            steps[length++] = legs[leg][1] > 0 ? legs[leg][0] + 1 : -legs[leg][0] - 1;
    return path_product(l, links, site, steps, length);
}

matrix algebra_of(matrix a) {
    matrix part = plus(plus((matrix){0}, 0.5, a), -0.5, dagger(a));
    const number mean = trace(part) / case_colours();
    for (int i = 0; i < case_colours(); ++i)
        part.e[i][i] -= mean;
    return part;
}
