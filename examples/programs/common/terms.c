/* From a model to its terms, each on its time scale. */
#include "simulation.h"

#include <stdio.h>
#include <string.h>

/* Poles above this shift cost about as much as the heaviest pair of a split determinant. */
static const double usual_split = 0.1;

static double setting_or(const model *m, int place, term_setting setting, double usual) {
    return m->settings[place][setting] != 0 ? m->settings[place][setting] : usual;
}

static time_scale scale_or(const model *m, int place, term_setting setting, time_scale usual) {
    const time_scale scale = (time_scale)((int)setting_or(m, place, setting, 1 + usual) - 1);
    const time_scale quarks = m->inner_steps && scale != OUTER_SCALE ? INNER_SCALE : OUTER_SCALE;
    return scale == GAUGE_SCALE && m->gauge_steps ? GAUGE_SCALE : quarks;
}

static qcu_term **new_entry(simulation *s, const char *name, const char *suffix, time_scale scale) {
    named_term *entry = &s->terms[s->term_count++];
    snprintf(entry->name.text, sizeof entry->name.text, "%.16s%.4s", name, suffix);
    entry->scale = scale;
    return &entry->term;
}

static qcu_gauge *quark_links(const simulation *s) {
    return s->stout ? qcu_stout_links_gauge(s->stout) : s->gauge;
}

static qcu_dirac *new_operator(const simulation *s, qcu_dirac_params params) {
    qcu_dirac *dirac = NULL;
    simulation_check(s, qcu_dirac_create(s->context, quark_links(s), &params, &dirac));
    return dirac;
}

static qcu_dirac *new_group_operator(const simulation *s, const model *m, flavour_group quark) {
    qcu_dirac *dirac = NULL;
    simulation_check(s, create_fermion_dirac(s->context, quark_links(s), &m->further.fermion, quark,
                                             m->quark.boundary, &dirac));
    return dirac;
}

static qcu_dirac *new_heavy_operator(const simulation *s, const model *m, int ratio) {
    qcu_dirac_params heavy = m->quark;
    heavy.kappa = m->heavy_kappas[ratio];
    heavy.diquark = qcu_cmake_f64(0, 0);
    return m->further.fermion.kind == WILSON
               ? new_operator(s, heavy)
               : new_group_operator(s, m, (flavour_group){.mass = heavy.kappa});
}

/* The pair of `quark`, as that many ratios and a last term at `last_place`. */
static void add_pair_terms(simulation *s, const model *m, qcu_dirac *quark, int ratios,
                           int last_place) {
    for (int i = 0; i <= ratios; ++i) {
        const int place = i < ratios ? FIRST_RATIO + i : last_place;
        qcu_quark_term_params p = m->solver;
        p.quark = quark;
        p.heavy = i < ratios ? new_heavy_operator(s, m, i) : NULL;
        p.method = (qcu_method)((int)setting_or(m, place, SET_SOLVER, 1 + p.method) - 1);
        p.force_tolerance = setting_or(m, place, SET_FORCE_TOL, p.force_tolerance);
        p.energy_tolerance = setting_or(m, place, SET_ENERGY_TOL, p.energy_tolerance);
        const time_scale scale =
            scale_or(m, place, SET_SCALE, i == ratios && i > 0 ? INNER_SCALE : OUTER_SCALE);
        const qcu_status status = qcu_quark_term_create(
            s->context, &p, new_entry(s, name_of_term(place).text, "", scale));
        /* The term keeps its operators alive. */
        qcu_dirac_destroy(p.heavy);
        simulation_check(s, status);
        quark = p.heavy;
    }
}

/* `p` has the operator, which goes to the term, and the flavours. Its solves take no guess, so a
 * looser tolerance leaves them reversible. Only Wilson's poles are split unasked, as the others'
 * forces cost too much to take on two scales. */
static void add_rational_term(simulation *s, const model *m, int place, const char *suffix,
                              qcu_rational_term_params p) {
    p.error = m->settings[place][SET_ERROR];
    p.lowest = m->ranges[place][0];
    p.highest = m->ranges[place][1];
    p.force_tolerance =
        setting_or(m, place, SET_FORCE_TOL, fmin(1000 * m->solver.force_tolerance, 1e-3));
    p.energy_tolerance = setting_or(m, place, SET_ENERGY_TOL, m->solver.energy_tolerance);
    p.max_iterations = m->solver.max_iterations;
    const double split = setting_or(m, place, SET_SPLIT, place < FIRST_GROUP ? usual_split : -1);
    const time_scale high = scale_or(m, place, SET_SCALE, split > 0 ? INNER_SCALE : OUTER_SCALE),
                     low = scale_or(m, place, SET_LOW_SCALE, OUTER_SCALE);
    term_name name;
    snprintf(name.text, sizeof name.text, "%.14s%.2s", name_of_term(place).text, suffix);
    qcu_term **term = new_entry(s, name.text, "", high);
    const qcu_status status = qcu_rational_term_create(s->context, &p, term);
    qcu_dirac_destroy(p.quark);
    simulation_check(s, status);
    s->rational_terms[place] = *term;
    if (split > 0 && low != high)
        simulation_check(s, qcu_rational_term_split(s->context, *term, split,
                                                    new_entry(s, name.text, ".low", low)));
}

static void add_wilson_flavours(simulation *s, const model *m, int place) {
    const bool doublet = place >= FIRST_DOUBLET;
    const double *masses = m->further.doublets[doublet ? place - FIRST_DOUBLET : 0];
    qcu_dirac_params quark = m->quark;
    quark.kappa = doublet ? quark.kappa : m->further.singles[place - FIRST_SINGLE];
    quark.twist = 0;
    add_rational_term(s, m, place, "",
                      (qcu_rational_term_params){.quark = new_operator(s, quark),
                                                 .doublet = doublet,
                                                 .mubar = doublet ? masses[0] : 0,
                                                 .epsbar = doublet ? masses[1] : 0});
}

/* Staggered flavours go in equal terms of up to four, and domain-wall ones as a pair and one more.
 * The terms after the first get a letter. */
static void add_group(simulation *s, const model *m, int place) {
    static const char *const letters[] = {"", ".b", ".c", ".d"};
    const flavour_group group = m->further.groups[place - FIRST_GROUP];
    const bool walls = m->further.fermion.kind == MOBIUS, pair = walls && group.flavours >= 2;
    const int count = walls ? (int)group.flavours % 2 : (int)ceil(group.flavours / 4);
    if (pair) {
        qcu_dirac_destroy(s->split_quark);
        s->split_quark = new_group_operator(s, m, group);
        add_pair_terms(s, m, s->split_quark,
                       place - FIRST_GROUP == split_group(m) ? ratio_count(m) : 0, place);
    }
    for (int i = 0; i < count; ++i)
        add_rational_term(
            s, m, place, letters[i + pair],
            (qcu_rational_term_params){new_group_operator(s, m, group),
                                       .flavours = walls ? 1 : group.flavours / count});
}

/* A scale without terms is left out. On stout links the quarks of a scale become one term. */
static void fill_levels(simulation *s, const model *m) {
    qcu_level *level = s->dynamics.levels;
    for (time_scale scale = OUTER_SCALE; scale < TIME_SCALES; ++scale) {
        int count = 0;
        for (int i = 0; i < s->term_count - 1; ++i)
            if (s->terms[i].scale == scale)
                level->terms[count++] = s->terms[i].term;
        if (s->stout && count > 0) {
            simulation_check(s, qcu_stout_term_create(s->context, s->stout, level->terms, count,
                                                      &s->stout_terms[scale]));
            memset((void *)level->terms, 0, sizeof level->terms);
            level->terms[0] = s->stout_terms[scale];
            count = 1;
        }
        if (s->terms[s->term_count - 1].scale == scale)
            level->terms[count++] = s->terms[s->term_count - 1].term;
        if (count == 0)
            continue;
        level->integrator = m->integrators[level == s->dynamics.levels ? OUTER_SCALE : scale];
        level++->steps = scale == INNER_SCALE ? m->inner_steps : m->gauge_steps;
    }
}

void simulation_drop_terms(simulation *s) {
    for (time_scale scale = OUTER_SCALE; scale < TIME_SCALES; ++scale) {
        qcu_term_destroy(s->stout_terms[scale]);
        s->stout_terms[scale] = NULL;
    }
    while (s->term_count > 0)
        qcu_term_destroy(s->terms[--s->term_count].term);
}

void simulation_make_terms(simulation *s, const model *m) {
    simulation_drop_terms(s);
    s->dynamics = (qcu_dynamics){.length = m->length};
    if (has_term(m, PAIR)) {
        s->pair = s->pair ? s->pair : new_operator(s, m->quark);
        add_pair_terms(s, m, s->pair, ratio_count(m), PAIR);
    }
    for (int place = FIRST_SINGLE; place < QUARK_TERMS; ++place)
        if (has_term(m, place))
            (place < FIRST_GROUP ? add_wilson_flavours : add_group)(s, m, place);
    time_scale finest = m->gauge_steps ? GAUGE_SCALE : OUTER_SCALE;
    for (int i = 0; i < s->term_count; ++i)
        finest = s->terms[i].scale > finest ? s->terms[i].scale : finest;
    simulation_check(s, qcu_gauge_term_create(s->context, s->gauge, &m->action,
                                              new_entry(s, "gauge", "", finest)));
    for (int i = 0; i < s->term_count; ++i)
        qcu_term_monitor(s->terms[i].term, s->monitored);
    fill_levels(s, m);
}

void simulation_note_ranges(const simulation *s, model *m) {
    for (int place = FIRST_SINGLE; place < QUARK_TERMS; ++place) {
        const qcu_rational *rational = qcu_rational_of_term(s->rational_terms[place]);
        m->ranges[place][0] = rational ? rational->lowest : 0;
        m->ranges[place][1] = rational ? rational->highest : 0;
    }
}
