#include "hmc_options.h"
#include "time_boundary.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: qcu-hmc --lattice L --beta B --kappa K --trajectories N [options]\n"
    "       qcu-hmc --gauge FILE --trajectories N [options]\n"
    "       qcu-hmc --checkpoint DIR --trajectories N [options]\n"
    "\n"
    "Hybrid Monte Carlo with two flavours of Wilson or clover quarks, whose weight is\n"
    "det(M^+ M + kappa^2 |j|^2). Prints a line per trajectory; dH is new minus old.\n"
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

static void read_kappas(const option_value *value, void *to) {
    double *kappas = to;
    const char *text = option_is(value, "none") ? NULL : value->text;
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
    {"kappa", "K", READ_POSITIVE(run.model.quark.kappa), "the hopping parameter"},
    {"csw", "0", READ_REAL(run.model.quark.csw), "the clover coefficient"},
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
     "or N, of the quark force. auto aims at 90% acceptance, and is revised after trajectories 1, "
     "2, 3, 4, 8, 16, 32..."},
    {"gauge-steps", "N", READ_COUNT(run.model.gauge_steps),
     "of the gauge force, per link move of those (default: 1 to 3)"},
    {"integrator", "omf2", READ_INTEGRATOR(run.model.integrator), "or leapfrog, omf4"},
    {"hasenbusch", "K1,K2", READ(read_kappas, double *, run.model.heavy_kappas),
     "split the determinant at up to four smaller kappas, or none"},
    {"force-tol", "1e-9", READ_POSITIVE(run.model.solver.force_tolerance),
     "true relative residuals in forces"},
    {"energy-tol", "1e-11", READ_POSITIVE(run.model.solver.energy_tolerance), "and in energies"},
    {"solver", "auto", READ_METHOD(run.model.solver.method), "or cg, bicgstab, gcr, mg"},
    {"max-iter", "100000", READ_POSITIVE_COUNT(run.model.solver.max_iterations),
     "a solve that fails ends the run"},

    {.help = "Running"},
    {"checkpoint", "DIR", READ_TEXT(checkpoint),
     "save DIR/field.N.nersc after each trajectory, and go on from the last. Without it nothing is "
     "saved"},
    {"keep", "10", READ_POSITIVE_COUNT(run.keep),
     "keep the fields whose N is a multiple of this, besides the last"}};
static const command_line syntax = {.usage = usage, .rows = rows, .count = COUNT_OF(rows)};

static int usual_gauge_steps(qcu_integrator integrator) {
    return integrator == QCU_OMF4 ? 1 : integrator == QCU_OMF2 ? 2 : 3;
}

run_state default_run_state(void) {
    run_state state = {.keep = DEFAULT_KEEP,
                       .model = {.length = 1,
                                 .gauge_steps = usual_gauge_steps(QCU_OMF2),
                                 .solver = {.force_tolerance = 1e-9, .energy_tolerance = 1e-11}}};
    qcu_boundary *boundary = state.model.quark.boundary;
    for (int mu = 0; mu < 4; ++mu)
        boundary[mu].kind = boundary_kind(boundary, mu);
    return state;
}

void apply_hmc_options(const program *self, const hmc_options *o, run_state *state) {
    model *m = &state->model;
    const bool usual = m->gauge_steps == usual_gauge_steps(m->integrator);
    hmc_options over_state = {.run = *state};
    program_reread_options(self, &over_state);
    *state = over_state.run;
    if (o->gauge)
        state->start = START_FILE;
    if (usual && !program_given(self, "gauge-steps"))
        m->gauge_steps = usual_gauge_steps(m->integrator);
}

hmc_options read_hmc_options(program *self, int argc, char **argv) {
    hmc_options o = {.file.communicator = self->context.communicator};
    program_read_options(self, &syntax, argc, argv, &o);
    if (!o.gauge && !o.checkpoint)
        require_new_run(self, &o, false);
    if (o.trajectories == 0)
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
                          : !program_given(self, "kappa")              ? "--kappa"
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

void check_hmc_state(const program *self, const run_state *state) {
    const model *m = &state->model;
    if (m->action.beta < 0)
        program_fail(self, EXIT_USAGE, "--beta must not be negative");
    for (int i = 0; i < MAX_RATIOS && m->heavy_kappas[i] != 0; ++i)
        if (m->heavy_kappas[i] >= (i ? m->heavy_kappas[i - 1] : m->quark.kappa))
            program_fail(self, EXIT_USAGE, "the kappas of --hasenbusch must fall from --kappa");
}
