#include "gorkov.h"

#include <string.h>

static void destroy_spinor(void *object) { qcu_spinor_destroy(object); }

qcu_spinor *new_gorkov(const world *w, qcu_storage storage, qcu_sites sites, int columns) {
    qcu_spinor *spinor = NULL;
    OK(w, qcu_spinor_create(w->context, &(qcu_spinor_params){storage, sites, columns, QCU_GORKOV},
                            &spinor));
    return case_owns(spinor, destroy_spinor);
}

qcu_spinor *gorkov_from(const world *w, qcu_storage storage, qcu_sites sites, pair values) {
    qcu_spinor *gorkov = new_gorkov(w, storage, sites, 1);
    for (int half = 0; half < 2; ++half)
        OK(w, qcu_gorkov_set_half(w->context, gorkov, half,
                                  spinor_from(w, QCU_F64, sites, values.half[half])));
    return gorkov;
}

pair pair_of(const world *w, const qcu_spinor *gorkov) {
    qcu_spinor *spinor = new_spinor(w, QCU_F64, qcu_spinor_describe(gorkov).sites);
    pair values;
    for (int half = 0; half < 2; ++half) {
        OK(w, qcu_gorkov_get_half(w->context, gorkov, half, spinor));
        values.half[half] = values_of(w, spinor);
    }
    return values;
}

pair random_pair(const world *w, unsigned seed) {
    return (pair){{random_vector(w, seed), random_vector(w, seed + 100)}};
}

number pair_inner(const world *w, pair a, pair b) {
    return inner(&w->lattice, a.half[0], b.half[0]) + inner(&w->lattice, a.half[1], b.half[1]);
}

site_vector *vector_sum(const world *w, const site_vector *a, number factor, const site_vector *b) {
    number *sum = case_memory((size_t)w->lattice.volume, sizeof(site_vector));
    for (int i = 0; i < 12 * w->lattice.volume; ++i)
        sum[i] = ((const number *)a)[i] + factor * ((const number *)b)[i];
    return (site_vector *)sum;
}

pair pair_sum(const world *w, pair a, number factor, pair b) {
    return (pair){
        {vector_sum(w, a.half[0], factor, b.half[0]), vector_sum(w, a.half[1], factor, b.half[1])}};
}

double pair_distance(const world *w, pair a, pair b) {
    const pair gap = pair_sum(w, a, -1, b);
    return sqrt(creal(pair_inner(w, gap, gap)) / creal(pair_inner(w, b, b)));
}

plain_gorkov plain_gorkov_of(const world *w, const matrix *links, qcu_dirac_params params) {
    qcu_dirac_params mirrored = params;
    mirrored.chemical_potential = -params.chemical_potential;
    mirrored.twist = -params.twist;
    mirrored.time_forward = params.time_backward;
    mirrored.time_backward = params.time_forward;
    return (plain_gorkov){w,
                          {reference_dirac(&w->lattice, links, params, NULL),
                           reference_dirac(&w->lattice, links, mirrored, NULL)}};
}

pair plain_gorkov_apply(const plain_gorkov *g, qcu_form form, bool adjoint, qcu_sites sites,
                        pair in) {
    const reference *m = g->block;
    const lattice *l = &m->lattice;
    const number source = form == QCU_HOP ? 0
                                          : (adjoint ? -1 : 1) * m->hopping *
                                                (m->params.diquark.re + I * m->params.diquark.im);
    pair out;
    for (int half = 0; half < 2; ++half) {
        site_vector *other = on_spin(l, gamma_matrices[4], in.half[1 - half]);
        for (int site = 0; site < l->volume; ++site)
            if (!is_among(l, site, sites))
                memset(&other[site], 0, sizeof *other);
        out.half[half] =
            vector_sum(g->w,
                       reference_apply(&m[half], form, adjoint ? QCU_ADJOINT : QCU_PLAIN, sites,
                                       in.half[half]),
                       half ? -source : conj(source), other);
    }
    return out;
}

qcu_dirac_params generic_gorkov_params(void) {
    qcu_dirac_params params = generic_params();
    params.diquark = qcu_cmake_f64(0.9, -1.4);
    return params;
}

qcu_complex_f64 *su2hmc_spinors(const world *w, pair values, int halves, int stride) {
    number *array = case_memory((size_t)stride * 8 * (size_t)halves, sizeof *array);
    for (int site = 0; site < w->local.volume; ++site)
        for (int i = 0; i < 8 * halves; ++i) {
            const site_vector *psi = &values.half[i / 8][w->global_site[site]];
            const int spin = i / 2 % 4;
            array[site + stride * i] =
                spin % 2 ? -psi->e[spin - 1][i % 2] : psi->e[spin + 1][i % 2];
        }
    return (qcu_complex_f64 *)array;
}

qcu_complex_f64 *su2hmc_links(const world *w, const matrix *links, int column, int stride) {
    number *array = case_memory(4 * (size_t)stride, sizeof *array);
    for (int n = 0; n < 4 * w->local.volume; ++n)
        array[n / 4 + stride * (n % 4)] = links[4 * w->global_site[n / 4] + n % 4].e[0][column];
    return (qcu_complex_f64 *)array;
}

void *numbers_to_device(const world *w, const qcu_complex_f64 *numbers, int count,
                        qcu_storage precision) {
    qcu_complex_f32 *single = case_memory((size_t)count, sizeof *single);
    for (int i = 0; i < count; ++i)
        single[i] = qcu_csplat_f32(numbers[i].re, numbers[i].im);
    return to_device(w, precision == QCU_F32 ? (const void *)single : numbers,
                     2 * (size_t)count * (size_t)qcu_storage_bytes(precision));
}

qcu_complex_f64 *numbers_from_device(const world *w, const void *buffer, int count,
                                     qcu_storage precision) {
    void *raw = from_device(w, buffer, 2 * (size_t)count * (size_t)qcu_storage_bytes(precision));
    double *reals = case_memory((size_t)count, sizeof(number));
    for (int i = 0; i < 2 * count; ++i)
        reals[i] = precision == QCU_F32 ? ((float *)raw)[i] : ((double *)raw)[i];
    return (qcu_complex_f64 *)reals;
}

qcu_complex_f64 *run_su2hmc_call(const world *w, typed_call call, const matrix *links, pair in) {
    const int volume = w->local.volume, stride = volume + call.padding,
              components = 8 * call.halves;
    const qcu_complex_f64 *blank = case_memory(16 * (size_t)volume, sizeof *blank);
    void *u[2], *f[2], *out = numbers_to_device(w, blank, components * volume, call.precision);
    const void *source = numbers_to_device(w, su2hmc_spinors(w, in, call.halves, stride),
                                           components * stride, call.precision);
    for (int i = 1; i >= 0; --i) {
        u[i] = numbers_to_device(w, su2hmc_links(w, links, i, stride), 4 * stride, call.precision);
        f[i] = numbers_to_device(w, blank, 6 * volume, call.precision);
    }
    const int64_t given = call.padding ? stride : 0;
    if (call.precision == QCU_F64) {
        const qcu_su2hmc_arrays_f64 arrays = {
            u[0], u[1], f[0], f[1], .link_stride = given, .in_stride = given};
        OK(w, qcu_su2hmc_field_strength_f64(w->context, &arrays));
        OK(w, (call.halves == 2 ? qcu_su2hmc_gorkov_f64 : qcu_su2hmc_half_f64)(
                  w->context, &call.params, call.mode, out, source, &arrays));
    } else {
        const qcu_su2hmc_arrays_f32 arrays = {
            u[0], u[1], f[0], f[1], .link_stride = given, .in_stride = given};
        OK(w, qcu_su2hmc_field_strength_f32(w->context, &arrays));
        OK(w, (call.halves == 2 ? qcu_su2hmc_gorkov_f32 : qcu_su2hmc_half_f32)(
                  w->context, &call.params, call.mode, out, source, &arrays));
    }
    for (int i = 0; call.field_strength && i < 2; ++i)
        call.field_strength[i] = numbers_from_device(w, f[i], 6 * volume, call.precision);
    return numbers_from_device(w, out, components * volume, call.precision);
}
