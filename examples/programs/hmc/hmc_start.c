#include "hmc_start.h"
#include "hmc_checks.h"
#include "fields.h"
#include "time_boundary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Notes of version 1 have 15 digits. */
static bool alike(double a, double b) { return fabs(a - b) <= 1e-14 * fabs(a); }

static bool all_alike(const double *a, const double *b, int count) {
    bool same = true;
    for (int i = 0; i < count; ++i)
        same = same && alike(a[i], b[i]);
    return same;
}

static const char *differing_fermion_option(const further_quarks *a, const further_quarks *b) {
    const fermion *p = &a->fermion, *q = &b->fermion;
    bool groups = a->group_count == b->group_count;
    for (const flavour_group *g = a->groups, *h = b->groups; g < a->groups + a->group_count;
         ++g, ++h)
        groups = groups && g->flavours == h->flavours && alike(g->mass, h->mass) &&
                 alike(g->epsilon, h->epsilon);
    return p->kind != q->kind     ? "fermion"
           : p->ls != q->ls       ? "ls"
           : !alike(p->m5, q->m5) ? "m5"
           : !alike(p->b, q->b)   ? "b"
           : !alike(p->c, q->c)   ? "c"
           : !groups              ? "quark"
                                  : NULL;
}

static const char *differing_further_option(const further_quarks *a, const further_quarks *b) {
    const char *kind = differing_fermion_option(a, b);
    if (kind)
        return kind;
    bool doublets = a->doublet_count == b->doublet_count;
    for (int i = 0; i < a->doublet_count; ++i)
        doublets = doublets && all_alike(a->doublets[i], b->doublets[i], 2);
    return a->single_count != b->single_count || !all_alike(a->singles, b->singles, a->single_count)
               ? "single"
           : !doublets                                                              ? "doublet"
           : a->stout_steps != b->stout_steps || !alike(a->stout_rho, b->stout_rho) ? "quark-links"
                                                                                    : NULL;
}

/* The first option in which the actions differ, or NULL. */
static const char *differing_option(const model *a, const model *b) {
    const qcu_dirac_params *p = &a->quark, *q = &b->quark;
    for (int mu = 0; mu < 4; ++mu)
        if (boundary_kind(p->boundary, mu) != boundary_kind(q->boundary, mu) ||
            !alike(p->boundary[mu].angle, q->boundary[mu].angle))
            return "bc";
    const char *further = differing_further_option(&a->further, &b->further);
    if (further)
        return further;
    return !alike(a->action.beta, b->action.beta)                 ? "beta"
           : !alike(a->action.c1, b->action.c1)                   ? "action"
           : !alike(p->kappa, q->kappa)                           ? "kappa"
           : !alike(p->twist, q->twist)                           ? "twist"
           : !alike(p->csw, q->csw)                               ? "csw"
           : p->clover != q->clover                               ? "clover"
           : !alike(p->chemical_potential, q->chemical_potential) ? "mu"
           : !alike(p->diquark.re, q->diquark.re) || !alike(p->diquark.im, q->diquark.im)
               ? "diquark"
               : differing_boundary_option(&a->boundary, &b->boundary);
}

/* The steps chosen for one serve the other. Version 1 has 10 digits of Hasenbusch's kappas. */
static bool same_dynamics(const model *a, const model *b) {
    bool same = alike(a->length, b->length) &&
                memcmp(a->integrators, b->integrators, sizeof a->integrators) == 0 &&
                a->inner_steps == b->inner_steps && a->gauge_steps == b->gauge_steps;
    for (int place = 0; place < QUARK_TERMS; ++place) {
        const double *p = a->settings[place], *q = b->settings[place];
        same = same && p[SET_SCALE] == q[SET_SCALE] && p[SET_SPLIT] == q[SET_SPLIT] &&
               p[SET_LOW_SCALE] == q[SET_LOW_SCALE];
    }
    for (int i = 0; i < MAX_RATIOS; ++i)
        same = same && fabs(a->heavy_kappas[i] - b->heavy_kappas[i]) < 1e-9;
    return same;
}

/* The options on top of `before`. The choice of steps goes on, with its age, where it can: begun
 * anew in each short job, it would bias the chain. */
static run_state with_options(const program *self, const hmc_options *o, const run_state *before,
                              const int lattice[4]) {
    run_state state = *before;
    apply_hmc_options(self, o, &state);
    if (state.fixed_steps > 0)
        state.count = (step_count){.steps = state.fixed_steps};
    else if (before->count.steps == 0 || before->fixed_steps > 0 ||
             (before->fixed_splitting && !state.fixed_splitting) ||
             !same_dynamics(&before->model, &state.model))
        state.count = first_step_count(&state.model, lattice);
    return state;
}

static qcu_file_info inspect_start(const program *self, const hmc_options *o) {
    qcu_file_info file;
    if (qcu_file_inspect(o->gauge, &o->file, &file) != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s", file.message);
    return file;
}

static void read_start(const simulation *s, const hmc_options *o, qcu_file_info *file) {
    qcu_file_params in_group = o->file;
    in_group.remove_boundary_signs = true;
    program_read_gauge(s->program, s->context, s->gauge, o->gauge, &in_group, file);
}

static double reunitarised_plaquette(const simulation *s) {
    simulation_check(s, qcu_gauge_reunitarise(s->context, s->gauge));
    return simulation_plaquettes(s).mean;
}

static _Noreturn void refuse(const program *self, const char *checkpoint, const run_state *saved,
                             const char *option) {
    const line note = note_of(saved);
    const char *value = note_word(note.text, option);
    char stated[128] = "";
    if (value && strcmp(option, "gauge") != 0 && strcmp(option, "start") != 0 &&
        strcmp(option, "action") != 0 && strcmp(option, "quark") != 0 && strcmp(option, "bc") != 0)
        snprintf(stated, sizeof stated, " (%.*s)", (int)strcspn(value, " "), value);
    program_fail(
        self, EXIT_FAILURE,
        "%s belongs to a run with another --%s%s; leave that option out to go on with it, %s",
        checkpoint, option, stated,
        saved->trajectory > 0 ? "or begin a new run with a new --checkpoint, from this "
                                "field as --gauge if you like"
                              : "or remove the file, which holds only the run's start");
}

static void resume(hmc_job *job, const program *self, const hmc_options *o, saved_fields fields) {
    qcu_file_info file;
    const run_state saved = inspect_checkpoint(self, o->checkpoint, fields, &o->file, &file);
    job->state = with_options(self, o, &saved, file.lattice);
    job->file = checkpoint_path(self, o->checkpoint, fields.last);
    const char *other = job->state.seed != saved.seed ? "seed"
                        : job->state.start != saved.start
                            ? (o->gauge ? "gauge" : "start")
                            : differing_option(&saved.model, &job->state.model);
    if (other)
        refuse(self, job->file.text, &saved, other);
    check_hmc_state(self, &job->state);
    if (saved.max_rejections > 0 && saved.rejections >= saved.max_rejections)
        job->state.rejections = 0; /* the user has been told */
    simulation_open(&job->simulation, self, file.lattice, file.colours, &job->state.model,
                    MONITORED);
    /* The start file may be gone. One that is there must be this run's. */
    if (o->gauge && file_exists(self, o->gauge)) {
        read_start(&job->simulation, o, &file);
        if (fabs(reunitarised_plaquette(&job->simulation) - saved.start_plaquette) > 1e-8)
            refuse(self, job->file.text, &saved, "gauge");
    }
    load_checkpoint(&job->simulation, o->checkpoint, fields.last);
    if (fields.last == 1 || (fields.last - 1) % job->state.keep != 0)
        retire_predecessor(self, o->checkpoint, &saved);
}

/* A file's algorithm was chosen for its action, so it comes along only if that stays. */
static run_state defaults_from(const program *self, const hmc_options *o, const run_state *parent,
                               run_state defaults) {
    run_state wanted = *parent;
    apply_hmc_options(self, o, &wanted);
    if (differing_option(&parent->model, &wanted.model)) {
        defaults.model.action = parent->model.action;
        defaults.model.quark = parent->model.quark;
        defaults.model.further = parent->model.further;
        defaults.model.boundary = parent->model.boundary;
    } else {
        defaults.model = parent->model;
        defaults.fixed_steps = parent->fixed_steps;
        defaults.fixed_splitting = parent->fixed_splitting;
        defaults.count = parent->count;
    }
    return defaults;
}

/* With rectangles, Wilson's action has about the same lattice spacing at (1 - 4.5 c1) beta. */
static void make_field(const simulation *s, const run_state *state) {
    const qcu_gauge_action *action = &s->action.gauge;
    qcu_random random = simulation_random(state->stream, 0);
    simulation_check(s, state->start == START_COLD ? qcu_gauge_unit(s->context, s->gauge)
                                                   : qcu_gauge_haar(s->context, s->gauge, &random));
    if (state->start == START_QUENCHED)
        simulation_check(s, qcu_gauge_heat_bath(s->context, s->gauge,
                                                (1 - 4.5 * action->c1) * action->beta, 30, 2,
                                                &random));
}

static void report_signs(const program *self, const qcu_file_info *file) {
    for (int mu = 0; self->prints && mu < 4; ++mu)
        if (file->boundary_sign[mu])
            fprintf(stderr,
                    "%s: the sign in the file's %c links is taken out, as HMC needs links in "
                    "SU(3); --bc alone counts\n",
                    self->name, "xyzt"[mu]);
}

static void find_boundary(const program *self, const hmc_options *o, const qcu_file_info *file,
                          qcu_time_boundary *boundary) {
    qcu_time_boundary stated;
    if (read_stated_boundary(self, o->gauge, file->note, &stated))
        take_stated_boundary(self, o->gauge, file->note, boundary);
    else if (!program_given(self, "boundary") && program_is_open(self, o->gauge, &o->file, file))
        boundary->kind = QCU_TIME_OPEN;
}

static saved_fields claim(hmc_job *job, const program *self, const char *folder) {
    const saved_fields fields = claim_checkpoints(self, folder);
    job->lock = self->prints ? fields.lock : 0;
    return fields;
}

static void begin(hmc_job *job, const program *self, const hmc_options *o, bool claimed) {
    qcu_file_info file = {.colours = o->new_colours};
    memcpy(file.lattice, o->file.lattice, sizeof file.lattice);
    if (o->gauge)
        file = inspect_start(self, o);
    run_state parent = {0};
    const bool stated = o->gauge && read_run_state(self, o->gauge, &file, &parent);
    require_new_run(self, o, stated);
    const run_state usual = default_run_state(o->run.fixed_steps ? QCU_OMF2
                                                                 : usual_integrator(file.lattice)),
                    defaults = stated ? defaults_from(self, o, &parent, usual) : usual;
    run_state *state = &job->state;
    *state = with_options(self, o, &defaults, file.lattice);
    if (self->host && !program_given(self, "start"))
        state->start = START_FILE;
    const simulation *s = &job->simulation;
    check_hmc_state(self, state);
    if (o->gauge)
        find_boundary(self, o, &file, &state->model.boundary);
    simulation_open(&job->simulation, self, file.lattice, file.colours, &state->model, MONITORED);
    if (o->gauge)
        read_start(s, o, &file);
    if (o->checkpoint && !claimed && claim(job, self, o->checkpoint).last != NO_FIELD)
        program_fail(self, EXIT_FAILURE, "another job has just begun a run in %s", o->checkpoint);
    state->seed = o->seed_given ? state->seed : program_fresh_seed(self);
    state->stream = new_stream(
        s, (chain_start){.seed = state->seed,
                         .kind = state->start,
                         .parent_stream = stated ? parent.stream : file.seed,
                         .parent_trajectory = stated ? parent.trajectory : file.trajectory});
    if (state->start == START_FILE) {
        snprintf(job->file.text, sizeof job->file.text, "%s", o->gauge ? o->gauge : "");
        report_signs(self, &file);
        state->start_plaquette = reunitarised_plaquette(s);
    } else {
        make_field(s, state);
    }
    if (o->checkpoint)
        save_checkpoint(s, o->checkpoint, state);
}

/* A folder is made only once the options are known to be good. */
void start_job(hmc_job *job, const program *self, const hmc_options *o) {
    const bool exists = o->checkpoint && file_exists(self, o->checkpoint);
    const saved_fields fields =
        exists ? claim(job, self, o->checkpoint) : (saved_fields){.last = NO_FIELD};
    if (fields.last != NO_FIELD)
        resume(job, self, o, fields);
    else
        begin(job, self, o, exists);
}

void close_job(hmc_job *job) {
    qcu_gauge_destroy(job->flowed);
    simulation_close(&job->simulation);
    if (job->lock)
        close(job->lock);
}
