#include "hmc_options.h"
#include "hmc_input.h"
#include "measure_values.h"
#include "term_settings.h"
#include "time_boundary.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: qcu-hmc --lattice L --beta B [--kappa K] --trajectories N [options]\n"
    "       qcu-hmc --gauge FILE --trajectories N [options]\n"
    "       qcu-hmc --checkpoint DIR --trajectories N [options]\n"
    "       qcu-hmc --input FILE [options]\n"
    "\n"
    "Hybrid Monte Carlo with Wilson, clover, twisted-mass, staggered, HISQ or domain-wall quarks,\n"
    "or with none. A pair at --kappa has the weight det(M^+ M + kappa^2 |j|^2).\n"
    "Prints a line per trajectory; dH is new minus old.\n"
    "What a checkpoint or a file of qcu-hmc's states replaces the defaults below.\n"
    "Lists are in the order x, y, z, t.\n";

static void read_start(const option_value *value, void *to) {
    static const char *const names[] = {"quenched", "hot", "cold"};
    *(start_kind *)to = (start_kind)option_choice(value, names, COUNT_OF(names));
}

static void read_steps(const option_value *value, void *steps) {
    if (option_is(value, "auto"))
        *(int *)steps = 0;
    else
        read_positive_count(value, steps);
}

static void read_pair(const option_value *value, void *kappa) {
    *(double *)kappa = option_is(value, "none") ? 0 : option_above(value, 0);
}

static void read_single(const option_value *value, void *to) {
    further_quarks *f = to;
    if (option_is(value, "none"))
        return;
    if (f->single_count == MAX_SINGLES)
        program_fail(value->program, EXIT_USAGE, "%s can be given at most %d times", value->name,
                     MAX_SINGLES);
    f->singles[f->single_count++] = option_above(value, 0);
}

static void read_doublet(const option_value *value, void *to) {
    further_quarks *f = to;
    if (option_is(value, "none"))
        return;
    if (f->doublet_count == MAX_DOUBLETS)
        program_fail(value->program, EXIT_USAGE, "%s can be given at most %d times", value->name,
                     MAX_DOUBLETS);
    option_numbers(value, 2, 0, "MUBAR,EPSBAR such as 0.135,0.17", f->doublets[f->doublet_count++]);
}

static void read_group(const option_value *value, void *to) {
    further_quarks *f = to;
    double numbers[3] = {0, 0, 0};
    int count = 0;
    char *end = NULL;
    for (const char *text = value->text; text && count < 3; ++count) {
        numbers[count] = strtod(text, &end);
        numbers[0] = end == text || !isfinite(numbers[count]) ? 0 : numbers[0];
        end += strspn(end, " ");
        text = *end == ':' ? end + 1 : NULL;
    }
    if (count < 2 || *end || !(numbers[0] >= 1 && numbers[0] <= 16) ||
        numbers[0] != floor(numbers[0]))
        option_refuse(
            value,
            "needs FLAVOURS:MASS or FLAVOURS:MASS:EPSILON with 1 to 16 flavours, such as 2:0.01");
    if (f->group_count == MAX_GROUPS)
        program_fail(value->program, EXIT_USAGE, "%s can be given at most %d times", value->name,
                     MAX_GROUPS);
    f->groups[f->group_count++] = (flavour_group){numbers[0], numbers[1], numbers[2]};
}

static void read_stout(const option_value *value, void *to) {
    further_quarks *f = to;
    links_option links;
    read_links(value, &links);
    if (links.smearing.kind != QCU_STOUT || links.smearing.spatial)
        option_refuse(value, "needs stout:NxRHO or none, as only these links have a force");
    f->stout_steps = links.smearing.steps;
    f->stout_rho = f->stout_steps ? links.smearing.weight : 0;
}

/* The last one serves the finer scales too. */
static void read_integrators(const option_value *value, void *to) {
    const char *text = value->text;
    for (time_scale scale = OUTER_SCALE; scale < TIME_SCALES; ++scale) {
        char word[64];
        text += strspn(text, " ");
        const size_t length = scale == GAUGE_SCALE ? strlen(text) : strcspn(text, ", ");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        read_integrator(&(option_value){value->program, value->name, word},
                        (qcu_integrator *)to + scale);
        const char *rest = text + length + strspn(text + length, " ");
        text = *rest ? rest + (*rest == ',') : text;
    }
}

/* A bare number, or one with a single colon, means different things to different batch systems. */
static void read_duration(const option_value *value, void *to) {
    static const char units[] = "smhd";
    static const double seconds_in[] = {1, 60, 3600, 86400};
    char *end = NULL;
    double seconds = strtod(value->text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    int colons = 0;
    if (unit) {
        seconds *= seconds_in[unit - units];
        end += strncmp(end, "min", 3) == 0 ? 3 : 1;
    }
    for (; !unit && *end == ':' && isdigit((unsigned char)end[1]); ++colons)
        seconds = 60 * seconds + strtod(end + 1, &end);
    if (*end || !(seconds > 0 && isfinite(seconds)) || (!unit && colons != 2))
        option_refuse(value, "needs a time such as 90m, 12h, 2d or 11:30:00");
    *(double *)to = seconds;
}

static void read_splitting(const option_value *value, void *to) {
    run_state *state = to;
    double *kappas = state->model.heavy_kappas;
    const bool was_fixed = state->fixed_splitting;
    state->fixed_splitting = !option_is(value, "auto");
    if (!state->fixed_splitting && !was_fixed)
        return;
    const char *text = !state->fixed_splitting || option_is(value, "none") ? NULL : value->text;
    memset(kappas, 0, sizeof(double) * MAX_RATIOS);
    for (int i = 0; text; ++i) {
        char *end = NULL;
        const double kappa = strtod(text, &end);
        end += strspn(end, " ");
        if (i == MAX_RATIOS || !(kappa > 0 && isfinite(kappa)) || (*end && *end != ','))
            option_refuse(value, "needs one to %d kappas such as 0.13,0.12", MAX_RATIOS);
        kappas[i] = kappa;
        text = *end ? end + 1 : NULL;
    }
}

static const char *const action_names[] = {"wilson", "symanzik", "iwasaki"};
static const double rectangles[] = {0, QCU_SYMANZIK, QCU_IWASAKI};

const char *gauge_action_name(double c1) {
    for (int i = 0; i < COUNT_OF(rectangles); ++i)
        if (c1 == rectangles[i])
            return action_names[i];
    return "other";
}

static void read_action(const option_value *value, void *c1) {
    *(double *)c1 = rectangles[option_choice(value, action_names, COUNT_OF(action_names))];
}

typedef hmc_options option_target;
static const option_row rows[] = {
    {.help = "The start"},
    {"lattice", "8x8x8x16", READ_EXTENTS(file.lattice),
     "of a new field, or of a file that does not state it"},
    {"gauge", "FILE", READ_TEXT(gauge), "start from this field"},
    {"ignore-checksum", NULL, READ_FLAG(file.ignore_checksum),
     "read it despite a wrong checksum or stated plaquette"},
    {"start", "quenched", READ(read_start, start_kind, run.start),
     "without --gauge: a short heat bath, or hot, or cold"},
    {"colours", "3", READ_POSITIVE_COUNT(file.colours), "or 2; a file that states it decides",
     .alias = "colors"},
    {"seed", "N", READ_SEED(run.seed),
     "to make a run repeatable (default: a fresh one, which is printed)"},

    {.help = "The action"},
    {"beta", "B", READ_REAL(run.model.action.beta), "the gauge coupling"},
    {"action", "wilson", READ(read_action, double, run.model.action.c1), "or symanzik, iwasaki"},
    {"kappa", "K", READ(read_pair, double, run.model.quark.kappa),
     "a pair of flavours with this hopping parameter, or none"},
    {"twist", "0", READ_REAL(run.model.quark.twist),
     "adds 2 i kappa twist gamma_5 to the pair's M"},
    {"single", "KAPPA", READ(read_single, further_quarks, run.model.further),
     "one more flavour; give it again for more, or none", .repeats = true},
    {"doublet", "MU,EPS", READ(read_doublet, further_quarks, run.model.further),
     "a twisted doublet at --kappa, with mubar and epsbar; likewise", .repeats = true},
    FERMION_ROWS(run.model.further.fermion),
    {"quark", "N:MASS", READ(read_group, further_quarks, run.model.further),
     "with --fermion: N flavours of this mass; give it again for more. For hisq, N:MASS:EPSILON "
     "corrects the Naik term",
     .repeats = true},
    {"quark-links", "LINKS", READ(read_stout, further_quarks, run.model.further),
     "stout:NxRHO for the links of all quarks, or none"},
    {"csw", "0", READ_REAL(run.model.quark.csw), "the clover coefficient of all quarks"},
    CLOVER_ROW(run.model.quark.clover),
    {"mu", "0", READ_REAL(run.model.quark.chemical_potential),
     "with three colours an isospin chemical potential, since the weight is det M^+ M; with two it "
     "is also the quark chemical potential"},
    {"diquark", "RE[,IM]", READ_COMPLEX(run.model.quark.diquark),
     "the diquark source j, with two colours"},
    {"bc", "1,1,1,-1", READ_BOUNDARIES(run.model.quark.boundary),
     "1 periodic, -1 antiperiodic, 0 open, or a phase angle such as 0.5pi"},
    BOUNDARY_ROWS(run.model.boundary, .repeats = false),

    {.help = "The algorithm"},
    {"trajectories", "N", READ_POSITIVE_COUNT(trajectories), "run up to trajectory N"},
    {"length", "1", READ_POSITIVE(run.model.length),
     "of a trajectory, with generators of tr T_a T_b = delta_ab / 2"},
    {"steps", "auto", READ(read_steps, int, run.fixed_steps),
     "or N, on the outer time scale. auto aims at 90% acceptance, and is revised after "
     "trajectories 1, 2, 3, 4, 8, 16, 32..."},
    {"inner-steps", "N", READ_COUNT(run.model.inner_steps),
     "of the cheap quark forces, per link move of those; 0 joins the two scales (default: 1, or 0 "
     "with omf4)"},
    {"gauge-steps", "N", READ_COUNT(run.model.gauge_steps),
     "of the gauge force, per link move of the quarks' (default: 1 to 3)"},
    {"integrator", "omf2", READ(read_integrators, qcu_integrator *, run.model.integrators),
     "or leapfrog, omf4; or three, for the outer, inner and gauge scales. With auto steps the "
     "default from 16384 sites on is omf4"},
    {"hasenbusch", "auto", READ(read_splitting, run_state, run),
     "or none, or up to four smaller kappas at which to split the pair's determinant. auto follows "
     "the pair's gap while the steps are auto. For mobius they are larger masses, for the first "
     "pair"},
    {"force-tol", "1e-9", READ_POSITIVE(run.model.solver.force_tolerance),
     "true relative residuals in forces"},
    {"energy-tol", "1e-11", READ_POSITIVE(run.model.solver.energy_tolerance), "and in energies"},
    {"solver", "auto", READ_METHOD(run.model.solver.method), "or cg, bicgstab, gcr, mg"},
    {"max-iter", "100000", READ_POSITIVE_COUNT(run.model.solver.max_iterations),
     "a solve that fails ends the run"},

    {"set", "T.KEY=V", READ(read_term_setting, model, run.model),
     "for the term T (pair, ratioN, singleN, doubletN, quarkN): its scale (outer, inner, gauge), "
     "solver, force-tol, energy-tol; or split, low-scale and error of its poles. V may be default",
     .repeats = true},

    {.help = "Monitoring, every N trajectories"},
    {"reversibility-every", "N", READ_COUNT(run.monitors.reversibility_every),
     "run the trajectory there and back first"},
    {"flow-every", "N", READ_COUNT(run.monitors.flow_every),
     "energy and charge after the Wilson flow"},
    {"flow-time", "1", READ_POSITIVE(run.monitors.flow_time), "of that flow"},
    {"reweight-every", "N", READ_COUNT(run.monitors.reweight_every),
     "the factor that takes --twist out of the pair's weight"},
    {"reweight-noise", "24", READ_POSITIVE_COUNT(run.monitors.reweight_noise),
     "vectors for each of its factors"},
    {"reweight-factors", "1", READ_POSITIVE_COUNT(run.monitors.reweight_factors),
     "into which it is split"},

    {.help = "Running"},
    {"input", "FILE", READ_TEXT(input),
     "an INI file of lines such as beta = 5.6, with a section [T] for each term's --set. The "
     "command line goes first"},
    {"wall-time", "TIME", READ(read_duration, double, wall_time),
     "end this job within 90m, 12h, 11:30:00..."},
    {"max-rejections", "20", READ_COUNT(run.max_rejections),
     "in a row end the run; 0 sets no limit"},
    {"checkpoint", "DIR", READ_TEXT(checkpoint),
     "save DIR/field.N.nersc after each trajectory, and go on from the last. Without it nothing is "
     "saved"},
    {"keep", "10", READ_POSITIVE_COUNT(run.keep),
     "keep the fields whose N is a multiple of this, besides the last"}};
static const command_line syntax = {.usage = usage, .rows = rows, .count = COUNT_OF(rows)};

/* Masses and couplings mean nothing to another kind of quarks. */
static void forget_other_quarks(const program *self, model *m) {
    further_quarks *f = &m->further;
    f->group_count = program_given(self, "quark") ? f->group_count : 0;
    if (f->fermion.kind == WILSON)
        return;
    qcu_dirac_params none = {0};
    memcpy(none.boundary, m->quark.boundary, sizeof none.boundary);
    m->quark = none;
    f->single_count = f->doublet_count = 0;
}

void apply_hmc_options(const program *self, const hmc_options *o, run_state *state) {
    model *m = &state->model;
    const bool usual_inner =
                   m->inner_steps == usual_algorithm(m->integrators[INNER_SCALE]).inner_steps,
               usual_gauge =
                   m->gauge_steps == usual_algorithm(m->integrators[GAUGE_SCALE]).gauge_steps;
    if (program_given(self, "single"))
        m->further.single_count = 0;
    if (program_given(self, "doublet"))
        m->further.doublet_count = 0;
    if (program_given(self, "quark"))
        m->further.group_count = 0;
    const fermion stated = m->further.fermion;
    hmc_options over_state = {.run = *state};
    program_reread_options(self, &over_state);
    *state = over_state.run;
    complete_fermion(self, &stated, &m->further.fermion);
    if (m->further.fermion.kind != stated.kind)
        forget_other_quarks(self, m);
    if (m->further.fermion.kind != WILSON && !state->fixed_splitting)
        split_domain_walls(m);
    if (o->gauge)
        state->start = START_FILE;
    if (self->host)
        m->boundary = qcu_context_describe(self->host->context).time_boundary;
    if (usual_inner && !program_given(self, "inner-steps"))
        m->inner_steps = usual_algorithm(m->integrators[INNER_SCALE]).inner_steps;
    if (usual_gauge && !program_given(self, "gauge-steps"))
        m->gauge_steps = usual_algorithm(m->integrators[GAUGE_SCALE]).gauge_steps;
}

hmc_options read_hmc_options(program *self, int argc, char **argv) {
    const hmc_options none = {.file.communicator = self->context.communicator};
    hmc_options o = none;
    program_read_options(self, &syntax, argc, argv, &o);
    if (o.input) {
        add_input_options(self, o.input);
        o = none;
        program_reread_options(self, &o);
    }
    if (!o.gauge && !o.checkpoint)
        require_new_run(self, &o, false);
    if (o.trajectories == 0 && !self->host)
        program_fail(self, EXIT_USAGE, "--trajectories is needed");
    if (o.gauge && program_given(self, "start"))
        program_fail(self, EXIT_USAGE, "give --gauge or --start, not both");
    if (program_given(self, "keep") && !o.checkpoint)
        program_fail(self, EXIT_USAGE, "--keep needs --checkpoint");
    if (o.checkpoint && !*o.checkpoint)
        program_fail(self, EXIT_USAGE, "--checkpoint needs a folder's name, but it is empty");
    o.seed_given = program_given(self, "seed");
    o.new_colours =
        program_given(self, "diquark") && !program_given(self, "colours") ? 2 : o.file.colours;
    return o;
}

void require_new_run(const program *self, const hmc_options *o, bool action_is_stated) {
    const char *missing = !o->gauge && !program_given(self, "lattice") ? "--lattice or --gauge"
                          : action_is_stated                           ? NULL
                          : !program_given(self, "beta")               ? "--beta"
                                                                       : NULL;
    if (missing && o->gauge)
        program_fail(self, EXIT_USAGE, "%s is needed, as %s does not state its action", missing,
                     o->gauge);
    if (missing && o->checkpoint)
        program_fail(self, EXIT_USAGE, "%s is needed, as %s holds no checkpoint", missing,
                     o->checkpoint);
    if (missing)
        program_fail(self, EXIT_USAGE, "%s is needed", missing);
}
