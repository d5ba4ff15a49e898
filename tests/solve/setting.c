#include "setting.h"

setting setting_on(world *w, qcu_gauge *gauge, qcu_dirac_params params) {
    return (setting){w, new_dirac(w, gauge, params),
                     reference_dirac(&w->lattice, links_of(w, gauge), params, NULL)};
}

setting small_setting(qcu_dirac_params params) {
    world *w = open_world(4, 4, 4, 4);
    return setting_on(w, new_gauge(w, 0.5), params);
}

double plain_residual(const setting *s, qcu_solve_params params, const qcu_spinor *x,
                      const qcu_spinor *b) {
    const site_vector *image = reference_apply(&s->plain, params.form, params.mode,
                                               qcu_spinor_describe(x).sites, values_of(s->w, x));
    return vector_distance(s->w, image, values_of(s->w, b));
}

qcu_solve_result checked_solve(const setting *s, qcu_solve_params params, qcu_spinor *x,
                               const qcu_spinor *b) {
    qcu_solve_result result;
    const site_vector *source = values_of(s->w, b);
    OK(s->w, qcu_solve(s->w->context, s->dirac, x, b, &params, &result));
    const double residual = plain_residual(s, params, x, b);
    AT_MOST(params.absolute ? result.absolute_residual : residual,
            params.tolerance != 0 ? params.tolerance : 1e-10);
    AT_MOST(fabs(residual - result.residual), 1e-14);
    cr_assert(same_vector_bits(s->w, values_of(s->w, b), source));
    return result;
}
