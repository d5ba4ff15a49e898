/* Terms that a caller makes, from the public calls alone. */
#include "probe.h"

static void destroy_term(void *object) { qcu_term_destroy(object); }

static qcu_term *new_term(const world *w, qcu_gauge *gauge, qcu_term_functions functions,
                          void *self) {
    qcu_term *term = NULL;
    OK(w, qcu_term_create(w->context, gauge, &functions, self, &term));
    return case_owns(term, destroy_term);
}

typedef enum fault {
    NO_FAULT,
    LAST_RANK_FAILS,
    LAST_RANK_LEAVES_EARLY,
    A_CALL_FAILS,
    MOVES_LINKS,
    NAN_FORCE,
    NAN_ENERGY,
    ENERGY_OF_ONE_RANK
} fault;

/* S = strength sum Re tr U^2 over the links, worked out on the caller's arrays. */
typedef struct pinning {
    const world *w;
    qcu_gauge *gauge;
    double strength;
    fault fault; /* a force's comes at its fifth call, when the links have moved */
    int forces, destroyed;
} pinning;

static qcu_status pinning_energy(qcu_context *context, void *self, qcu_energy *energy) {
    const pinning *p = self;
    const matrix *links = links_of(p->w, p->gauge);
    cr_assert(context == p->w->context && energy->coarse == 0 && energy->fine == 0);
    for (int link = 0; link < 4 * p->w->lattice.volume; ++link)
        energy->fine += p->strength * creal(trace(times(links[link], links[link])));
    energy->fine += p->fault == NAN_ENERGY           ? (double)NAN
                    : p->fault == ENERGY_OF_ONE_RANK ? case_rank()
                                                     : 0;
    return QCU_OK;
}

/* F_a = 2 strength Re tr(i T_a U^2) */
static qcu_status pinning_force(qcu_context *context, void *self, double coefficient,
                                qcu_force_sum *sum) {
    pinning *p = self;
    const fault now = ++p->forces == 5 ? p->fault : NO_FAULT;
    const bool last_rank = case_rank() == case_ranks() - 1;
    const matrix *links = links_of(p->w, p->gauge);
    double *force = case_memory(32 * (size_t)p->w->lattice.volume, sizeof *force);
    for (int link = 0; link < 4 * p->w->lattice.volume; ++link) {
        const matrix square = times(links[link], links[link]);
        for (int a = 0; a < case_colours() * case_colours() - 1; ++a)
            force[8 * link + a] = now == NAN_FORCE
                                      ? (double)NAN
                                      : -2 * coefficient * p->strength *
                                            cimag(trace(times(plain_generator(a), square)));
    }
    if (now == LAST_RANK_LEAVES_EARLY && last_rank)
        return QCU_ERROR_MISMATCH;
    const qcu_status status =
        qcu_algebra_import(context, qcu_force_sum_algebra(sum), now == A_CALL_FAILS ? NULL : force,
                           &(qcu_algebra_layout){.array = {.site_table = p->w->global_site,
                                                           .direction_stride = 8 * sizeof(double)},
                                                 .add = true});
    if (now == MOVES_LINKS)
        return qcu_gauge_unit(context, p->gauge);
    return now == LAST_RANK_FAILS && last_rank ? QCU_ERROR_MEMORY : status;
}

static void pinning_destroy(void *self) { ++((pinning *)self)->destroyed; }

static const qcu_term_functions pinning_functions = {.energy = pinning_energy,
                                                     .force = pinning_force};

/* From nearly unit links all links err alike, so the leading term of dH cannot be near zero. */
CASE(own_term, the_energy_change_falls_as_the_step_squared) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.1);
    const matrix *links = links_of(w, gauge);
    pinning p = {.w = w, .gauge = gauge, .strength = -1.5};
    qcu_term *own = new_term(w, gauge, pinning_functions, &p);
    qcu_dynamics dynamics = {
        0.25,
        {{QCU_LEAPFROG, 0, {own}},
         {QCU_LEAPFROG, 1, {new_gauge_term(w, gauge, (qcu_gauge_action){2, 0})}}}};
    double changes[3];
    for (int i = 0; i < COUNT(changes); ++i) {
        qcu_trajectory_result result;
        qcu_energy before, after;
        dynamics.levels[0].steps = 8 << i;
        set_links(w, gauge, links);
        OK(w, qcu_term_energy(w->context, own, &before));
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &(qcu_random){.seed = 1}, &result));
        OK(w, qcu_term_energy(w->context, own, &after));
        changes[i] = result.energy_change;
        cr_assert(qcu_term_usage(own).forces == 1 + (8 << i));
        /* The term's own energy moves by far more than H does. */
        cr_assert(i < 2 || fabs(qcu_energy_difference(after, before)) > 100 * fabs(changes[i]));
    }
    AT_MOST(fabs(changes[0] / changes[1] - 4), 0.1);
    AT_MOST(fabs(changes[1] / changes[2] - 4), 0.03);
}

CASE(own_term, a_failure_leaves_links_momenta_and_random_numbers) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    qcu_algebra *momenta = new_momenta(w);
    const matrix *links = links_of(w, gauge);
    const double *components = components_of(w, momenta);
    pinning p = {.w = w, .gauge = gauge, .strength = 1};
    const qcu_dynamics dynamics = {
        0.1,
        {{QCU_OMF2,
          2,
          {new_quark_term(
               w,
               (qcu_quark_term_params){
                   .quark = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.05, .csw = 1})}),
           new_term(w, gauge, pinning_functions, &p)}}}};
    const struct {
        fault fault;
        qcu_status status;
        const char *words;
    } rows[] = {{LAST_RANK_FAILS, QCU_ERROR_MEMORY, "a term's force function returned"},
                {LAST_RANK_LEAVES_EARLY, QCU_ERROR_MISMATCH,
                 case_ranks() > 1 ? "which call" : "force function"},
                {A_CALL_FAILS, QCU_ERROR_ARGUMENT, "qcu_algebra_import: "},
                {MOVES_LINKS, QCU_ERROR_ARGUMENT, "has changed its links"},
                {NAN_FORCE, QCU_ERROR_NOT_FINITE, "NaN"},
                {NAN_ENERGY, QCU_ERROR_NOT_FINITE, "a term's energy is"},
                {ENERGY_OF_ONE_RANK, QCU_ERROR_MISMATCH, "disagree on a term's energy"}};
    qcu_random random = {.seed = 3};
    qcu_trajectory_result result;
    for (int i = 0; i < COUNT(rows) - (case_ranks() == 1); ++i) {
        p.fault = rows[i].fault;
        p.forces = 0;
        FAILS(w, qcu_trajectory(w->context, gauge, &dynamics, &random, &result), rows[i].status,
              rows[i].words);
        p.forces = 0;
        if (p.fault < NAN_ENERGY)
            FAILS(w, qcu_integrate(w->context, gauge, momenta, &dynamics), rows[i].status,
                  rows[i].words);
        cr_assert(random.draw == 0 && same_link_bits(w, links_of(w, gauge), links));
        cr_assert(distance(components_of(w, momenta), components, 16 * (size_t)w->lattice.volume) ==
                  0);
    }
    p.fault = NO_FAULT;
    OK(w, qcu_trajectory(w->context, gauge, &dynamics, &random, &result));
    AT_MOST(fabs(result.energy_change), 0.1);
}

/* A term on links that are made from the moving ones, as smeared links are. These are a copy, so
 * the chain rule has nothing to do. */
typedef struct wrapper {
    qcu_gauge *thin, *made;
    qcu_term *outer, *inner;
    qcu_algebra *force;
} wrapper;

static int64_t iterations_of(const qcu_term *term) {
    return qcu_term_usage(term).force_iterations + qcu_term_usage(term).energy_iterations;
}

static qcu_status wrapper_refresh(qcu_context *context, void *self, qcu_random *random) {
    const wrapper *t = self;
    qcu_status status = qcu_gauge_copy(context, t->thin, t->made);
    status = status ? status : qcu_term_refresh(context, t->inner, random);
    qcu_term_count_iterations(t->outer, iterations_of(t->inner));
    return status;
}

static qcu_status wrapper_energy(qcu_context *context, void *self, qcu_energy *energy) {
    const wrapper *t = self;
    const int64_t before = iterations_of(t->inner);
    qcu_status status = qcu_gauge_copy(context, t->thin, t->made);
    status = status ? status : qcu_term_energy(context, t->inner, energy);
    qcu_term_count_iterations(t->outer, iterations_of(t->inner) - before);
    return status;
}

static qcu_status wrapper_force(qcu_context *context, void *self, double coefficient,
                                qcu_force_sum *sum) {
    const wrapper *t = self;
    const int64_t before = iterations_of(t->inner);
    qcu_status status = qcu_gauge_copy(context, t->thin, t->made);
    status = status ? status : qcu_algebra_zero(context, t->force);
    status = status ? status : qcu_term_force(context, t->inner, 1, t->force);
    qcu_term_count_iterations(t->outer, iterations_of(t->inner) - before);
    return status ? status
                  : qcu_algebra_axpy(context, coefficient, t->force, qcu_force_sum_algebra(sum));
}

static qcu_term *new_ratio(const world *w, qcu_gauge *gauge) {
    return new_quark_term(
        w, (qcu_quark_term_params){
               .quark = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.1, .csw = 1}),
               .heavy = new_dirac(w, gauge, (qcu_dirac_params){.kappa = 0.07, .csw = 1})});
}

CASE(own_term, a_term_wraps_another_on_other_links) {
    world *w = open_world(2, 2, 2, 2);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const matrix *links = links_of(w, gauge), *ends[2];
    wrapper t = {.thin = gauge, .made = new_gauge(w, 0), .force = new_algebra(w, QCU_F64)};
    t.inner = new_ratio(w, t.made);
    t.outer = new_term(
        w, gauge, (qcu_term_functions){wrapper_refresh, wrapper_energy, wrapper_force, NULL}, &t);
    qcu_trajectory_result results[2];
    for (int i = 0; i < 2; ++i) {
        const qcu_dynamics dynamics = {0.1, {{QCU_OMF2, 1, {i ? t.outer : new_ratio(w, gauge)}}}};
        set_links(w, gauge, links);
        OK(w, qcu_trajectory(w->context, gauge, &dynamics, &(qcu_random){.seed = 5}, &results[i]));
        ends[i] = links_of(w, gauge);
    }
    cr_assert(results[0].accepted && !qcu_term_pseudofermion(t.outer));
    AT_MOST(fabs(results[1].energy_change - results[0].energy_change), 1e-8);
    AT_MOST(distance(ends[1], ends[0], 36 * (size_t)w->lattice.volume), 1e-9);
    const qcu_term_counts inner = qcu_term_usage(t.inner);
    cr_assert(inner.forces == 3 && inner.force_iterations > 3 && inner.energy_iterations > 3);
    cr_assert(results[1].force_iterations == inner.force_iterations &&
              results[1].energy_iterations == inner.energy_iterations);
}

/* S = 2 Re y^+ M x + 3 ln |det A|: the two pieces of which a rational term's force is made. */
typedef struct bilinear {
    qcu_dirac *dirac;
    qcu_spinor *y, *x, *image;
} bilinear;

static qcu_status bilinear_energy(qcu_context *context, void *self, qcu_energy *energy) {
    const bilinear *t = self;
    qcu_complex_f64 product = {0, 0}, log_det = {0, 0};
    qcu_status status = qcu_dirac_apply(context, t->dirac, QCU_FULL, QCU_PLAIN, t->image, t->x);
    status = status ? status : qcu_dot(context, t->y, t->image, &product);
    status = status ? status : qcu_dirac_log_det(context, t->dirac, QCU_ALL_SITES, &log_det);
    energy->fine = 2 * product.re + 3 * log_det.re;
    return status;
}

static qcu_status bilinear_force(qcu_context *context, void *self, double coefficient,
                                 qcu_force_sum *sum) {
    const bilinear *t = self;
    const qcu_status status =
        qcu_force_sum_add_dirac(context, t->dirac, QCU_FULL, t->y, t->x, coefficient, sum);
    return status
               ? status
               : qcu_force_sum_add_log_det(context, t->dirac, QCU_ALL_SITES, 3 * coefficient, sum);
}

CASE(own_term, clover_forces_go_into_the_sum) {
    world *w = open_world(2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5);
    const qcu_term_functions functions = {.energy = bilinear_energy, .force = bilinear_force};
    bilinear t = {new_dirac(w, gauge, clover_params()), new_noise(w, QCU_F64, QCU_ALL_SITES),
                  new_noise(w, QCU_F64, QCU_ALL_SITES), new_spinor(w, QCU_F64, QCU_ALL_SITES)};
    term_on_links state = {new_term(w, gauge, functions, &t), gauge};
    qcu_algebra *force = new_algebra(w, QCU_F64);
    OK(w, qcu_term_force(w->context, state.term, 1, force));
    AT_MOST(force_error(w, links_of(w, gauge), force, term_energy, &state), 1e-7);
    FAILS(w, qcu_term_force(w->context, new_term(w, new_gauge(w, 0), functions, &t), 1, force),
          QCU_ERROR_MISMATCH, "another gauge field");
    FAILS(w, bilinear_force(w->context, &t, 1, NULL), QCU_ERROR_ARGUMENT, "sum is NULL");
}

CASE(own_term, only_a_term_that_was_made_destroys_its_state) {
    world *w = open_world(2, 2, 2, 2);
    pinning p = {.w = w, .gauge = new_gauge(w, 0)};
    qcu_term_functions functions = {.energy = pinning_energy, .destroy = pinning_destroy};
    qcu_term *term = NULL;
    FAILS(w, qcu_term_create(w->context, p.gauge, NULL, &p, &term), QCU_ERROR_ARGUMENT,
          "functions is NULL");
    FAILS(w, qcu_term_create(w->context, p.gauge, &functions, &p, &term), QCU_ERROR_ARGUMENT,
          "functions->force is NULL");
    cr_assert(!term && p.destroyed == 0);
    functions.force = pinning_force;
    OK(w, qcu_term_create(w->context, p.gauge, &functions, &p, &term));
    qcu_term_destroy(term);
    cr_assert(p.destroyed == 1);
}
