/* One qcu_random serves all purposes in turn. */
#include "hmc/probe.h"
#include "tensor/fields.h"

enum { PURPOSES = 6 };

/* The real part of the first number that a call makes at each site. */
static double *first_numbers(world *w, int purpose) {
    qcu_gauge *gauge = new_gauge(w, 0);
    qcu_tensor *tensor = new_tensor(w, (qcu_tensor_params){0}, NULL);
    qcu_term *term = new_quark_term(
        w, (qcu_quark_term_params){.quark = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 1e-3}),
                                   .whole_lattice = true});
    const void *all = NULL;
    size_t stride = sizeof(site_vector);
    switch (purpose) {
    case 0: all = values_of(w, new_noise(w, QCU_F64, QCU_ALL_SITES)); break;
    case 1:
        OK(w, qcu_term_refresh(w->context, term, &w->random));
        all = values_of(w, qcu_term_pseudofermion(term));
        break;
    case 2:
        all = components_of(w, new_momenta(w));
        stride = 32 * sizeof(double);
        break;
    case 3:
        OK(w, qcu_tensor_normal(w->context, tensor, &w->random));
        all = numbers_of(w, tensor);
        stride = sizeof(number);
        break;
    default:
        OK(w, purpose == 4 ? qcu_gauge_haar(w->context, gauge, &w->random)
                           : qcu_gauge_heat_bath(w->context, gauge, 0, 1, 0, &w->random));
        all = links_of(w, gauge);
        stride = 4 * sizeof(matrix);
    }
    double *first = case_memory((size_t)w->lattice.volume, sizeof *first);
    for (int site = 0; site < w->lattice.volume; ++site)
        first[site] = *(const double *)((const char *)all + stride * (size_t)site);
    return first;
}

static double correlation(const world *w, const double *a, const double *b) {
    double ab = 0, aa = 0, bb = 0;
    for (int site = 0; site < w->lattice.volume; ++site) {
        ab += a[site] * b[site];
        aa += a[site] * a[site];
        bb += b[site] * b[site];
    }
    return ab / sqrt(aa * bb);
}

/* Each purpose comes twice, so that each is followed by all. */
CASE(random, calls_that_share_a_generator_are_uncorrelated) {
    world *w = open_world(4, 4, 4, 4);
    const double *drawn[2 * PURPOSES];
    for (int i = 0; i < COUNT(drawn); ++i) {
        const uint64_t before = w->random.draw;
        drawn[i] = first_numbers(w, i % PURPOSES);
        cr_assert(w->random.draw > before);
        for (int j = 0; j < i; ++j)
            AT_MOST(fabs(correlation(w, drawn[i], drawn[j])), 4 / sqrt(w->lattice.volume));
    }
}
