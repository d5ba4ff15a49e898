#include "plain.h"

#include <string.h>

plain_walls plain_walls_of(const world *w, const matrix *links, qcu_domain_wall_params params) {
    qcu_dirac_params wilson = {.normalisation = QCU_MASS_NORMALISATION, .mass = -params.m5};
    for (int mu = 0; mu < 4; ++mu) {
        wilson.hop_factor[mu] = params.hop_factor[mu];
        wilson.boundary[mu] = params.boundary[mu];
        wilson.mass += params.hop_factor[mu] != 0 ? params.hop_factor[mu] - 1 : 0;
    }
    return (plain_walls){params, reference_dirac(&w->lattice, links, wilson, NULL)};
}

static site_vector *zero_slices(const plain_walls *r) {
    return case_memory((size_t)r->params.ls * (size_t)r->wilson.lattice.volume,
                       sizeof(site_vector));
}

/* y + (own + next T) x, or with T^+; y may be NULL. */
static site_vector *along_s(const plain_walls *r, bool adjoint, double own, double next,
                            const site_vector *x, const site_vector *y) {
    const int ls = r->params.ls, volume = r->wilson.lattice.volume;
    site_vector *out = zero_slices(r);
    for (int n = 0; n < 12 * ls * volume; ++n) {
        const int at = n / 12, spin = n / 3 % 4, s = at / volume + ((spin < 2) != adjoint ? -1 : 1);
        const double wall = s < 0 || s == ls ? -r->params.mass : 1;
        out[at].e[spin][n % 3] =
            (y ? y[at].e[spin][n % 3] : 0) + own * x[at].e[spin][n % 3] +
            next * wall * x[(s + ls) % ls * volume + at % volume].e[spin][n % 3];
    }
    return out;
}

static site_vector *each_slice(const plain_walls *r, qcu_form form, bool adjoint,
                               const site_vector *x) {
    const ptrdiff_t volume = r->wilson.lattice.volume;
    site_vector *out = zero_slices(r);
    for (int s = 0; s < r->params.ls; ++s)
        memcpy(out + s * volume,
               reference_apply(&r->wilson, form, (qcu_mode)adjoint, QCU_ALL_SITES, x + s * volume),
               sizeof *out * (size_t)volume);
    return out;
}

site_vector *wilson_on_slices(const plain_walls *r, double a, double b, const site_vector *x) {
    return along_s(r, false, a, 0, x,
                   along_s(r, false, b, 0, each_slice(r, QCU_FULL, false, x), NULL));
}

/* A form of W, times b + c T. */
static site_vector *with_moebius_factor(const plain_walls *r, qcu_form form, bool adjoint,
                                        const site_vector *x) {
    const double b = r->params.b, c = r->params.c;
    return adjoint ? along_s(r, true, b, c, each_slice(r, form, true, x), NULL)
                   : each_slice(r, form, false, along_s(r, false, b, c, x, NULL));
}

/* By Jacobi steps. */
static site_vector *inverted(const plain_walls *r, bool adjoint, const site_vector *x) {
    const double w = 4 + r->wilson.params.mass, own = w * r->params.b + 1,
                 ratio = (1 - w * r->params.c) / own;
    site_vector *first = along_s(r, adjoint, 1 / own, 0, x, NULL), *sum = first;
    for (int step = 0; pow(fabs(ratio), step) > 1e-17; ++step)
        sum = along_s(r, adjoint, 0, ratio, sum, first);
    return sum;
}

static site_vector *applied_once(const plain_walls *r, qcu_form form, bool adjoint,
                                 const site_vector *x) {
    if (form == QCU_DIAGONAL_INVERSE)
        return inverted(r, adjoint, x);
    if (form == QCU_HOP)
        return with_moebius_factor(r, form, adjoint, x);
    if (form == QCU_FULL || form == QCU_DIAGONAL)
        return along_s(r, adjoint, 1, -1, x, with_moebius_factor(r, form, adjoint, x));
    const bool symmetric = form == QCU_SCHUR_SYMMETRIC;
    x = symmetric && adjoint ? inverted(r, true, x) : x;
    const site_vector *back = with_moebius_factor(
        r, QCU_HOP, adjoint, inverted(r, adjoint, with_moebius_factor(r, QCU_HOP, adjoint, x)));
    site_vector *out =
        along_s(r, adjoint, -0.25, 0, back,
                along_s(r, adjoint, 1, -1, x, with_moebius_factor(r, QCU_DIAGONAL, adjoint, x)));
    return symmetric && !adjoint ? inverted(r, false, out) : out;
}

site_vector *plain_walls_apply(const plain_walls *r, qcu_form form, qcu_mode mode, qcu_sites sites,
                               const site_vector *in) {
    const lattice *l = &r->wilson.lattice;
    site_vector *x = zero_slices(r);
    for (int at = 0; at < r->params.ls * l->volume; ++at)
        if (is_among(l, at % l->volume, sites))
            x[at] = in[at];
    x = applied_once(r, form, mode == QCU_ADJOINT, x);
    return mode == QCU_NORMAL ? applied_once(r, form, true, x) : x;
}

site_vector *random_slices(const world *w, int ls, unsigned seed) {
    const ptrdiff_t volume = w->lattice.volume;
    site_vector *values = case_memory((size_t)(ls * volume), sizeof *values);
    for (int s = 0; s < ls; ++s)
        memcpy(values + s * volume, random_vector(w, 100 * seed + (unsigned)s),
               sizeof *values * (size_t)volume);
    return values;
}

double slices_distance(const world *w, int ls, const site_vector *a, const site_vector *b) {
    return distance(a, b, 12 * (size_t)ls * (size_t)w->lattice.volume);
}

number slices_inner(const world *w, int ls, const site_vector *a, const site_vector *b) {
    return inner(&(lattice){.volume = ls * w->lattice.volume}, a, b);
}

qcu_dirac *new_domain_wall(const world *w, qcu_gauge *gauge, qcu_domain_wall_params params) {
    qcu_dirac *dirac = NULL;
    OK(w, qcu_domain_wall_create(w->context, gauge, &params, &dirac));
    return case_owns(dirac, destroy_dirac);
}

qcu_field *new_slices(const world *w, int ls, qcu_storage storage, qcu_sites sites, int columns) {
    qcu_field *field = NULL;
    OK(w, qcu_field_create(w->context,
                           &(qcu_field_params){{8 * w->info.colours, ls}, storage, sites, columns},
                           &field));
    return case_owns(field, destroy_field);
}

/* Between the plain order and [site][s][spin][colour] without a third colour that is not there. */
static void reorder(const world *w, int ls, site_vector *values, number *array, bool to_array) {
    const int colours = w->info.colours;
    for (int n = 0; n < w->lattice.volume * ls * 4 * colours; ++n) {
        const int at = n / 4 / colours;
        number *plain =
            &values[at % ls * w->lattice.volume + at / ls].e[n / colours % 4][n % colours];
        *(to_array ? &array[n] : plain) = to_array ? *plain : array[n];
    }
}

qcu_field *slices_from(const world *w, int ls, qcu_storage storage, qcu_sites sites,
                       const site_vector *values) {
    qcu_field *field = new_slices(w, ls, storage, sites, 1);
    number *array = case_memory((size_t)ls * (size_t)w->lattice.volume, sizeof *values);
    reorder(w, ls, (site_vector *)values, array, true);
    OK(w, qcu_field_import(w->context, field, array, &(qcu_layout){.site_table = w->global_site}));
    return field;
}

site_vector *slice_values(const world *w, const qcu_field *field) {
    const int ls = qcu_field_describe(field).shape.copies;
    const size_t bytes = sizeof(site_vector) * (size_t)ls * (size_t)w->lattice.volume;
    number *array = case_memory(bytes, 1);
    site_vector *values = case_memory(bytes, 1);
    OK(w, qcu_field_export(w->context, field, array, &(qcu_layout){.site_table = w->global_site}));
    if (w->info.ranks > 1)
        merge_over_ranks(array, bytes);
    reorder(w, ls, values, array, false);
    return values;
}

site_vector *walls_applied(const world *w, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                           qcu_storage storage, qcu_sites sites, const site_vector *in) {
    const bool moves = form == QCU_HOP && mode != QCU_NORMAL && sites != QCU_ALL_SITES;
    const int ls = qcu_dirac_shape(dirac).copies;
    qcu_field *out = new_slices(w, ls, storage, moves ? (qcu_sites)(3 - sites) : sites, 1);
    OK(w,
       qcu_dirac_apply(w->context, dirac, form, mode, out, slices_from(w, ls, storage, sites, in)));
    return slice_values(w, out);
}
