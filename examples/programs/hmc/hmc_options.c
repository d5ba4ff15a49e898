#include "hmc_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char hmc_help[] =
    "Usage: qcu-hmc --lattice L --beta B --kappa K --trajectories N [options]\n"
    "       qcu-hmc --gauge FILE --trajectories N [options]\n"
    "       qcu-hmc --checkpoint DIR --trajectories N [options]\n"
    "\n"
    "Hybrid Monte Carlo with two flavours of Wilson or clover quarks, whose weight is\n"
    "det(M^+ M + kappa^2 |j|^2). Prints a line per trajectory; dH is new minus old.\n"
    "What a checkpoint or a file of qcu-hmc's states replaces the defaults below.\n"
    "Lists are in the order x, y, z, t.\n"
    "\n"
    "The start\n"
    "  --lattice 8x8x8x16   of a new field, or of a file that does not state it\n"
    "  --gauge FILE         start from this field\n"
    "  --ignore-checksum    read it despite a wrong checksum or stated plaquette\n"
    "  --start quenched     without --gauge: a short heat bath, or hot, or cold\n"
    "  --colours 3          or 2; a file that states it decides\n"
    "  --seed N             to make a run repeatable (default: a fresh one, which is printed)\n"
    "\n"
    "The action\n"
    "  --beta B             the gauge coupling\n"
    "  --action wilson      or symanzik, iwasaki\n"
    "  --kappa K            the hopping parameter\n"
    "  --csw 0              the clover coefficient\n"
    "  --mu 0               with three colours an isospin chemical potential, since the weight\n"
    "                       is det M^+ M; with two it is also the quark chemical potential\n"
    "  --diquark RE[,IM]    the diquark source j, with two colours\n"
    "  --bc 1,1,1,-1        1 periodic, -1 antiperiodic, 0 open, or a phase angle such as 0.5pi\n"
    "\n"
    "The algorithm\n"
    "  --trajectories N     run up to trajectory N\n"
    "  --length 1           of a trajectory, with generators of tr T_a T_b = delta_ab / 2\n"
    "  --steps auto         or N, of the quark force. auto aims at 90% acceptance, and is\n"
    "                       revised after trajectories 1, 2, 3, 4, 8, 16, 32...\n"
    "  --gauge-steps N      of the gauge force, per link move of those (default: 1 to 3)\n"
    "  --integrator omf2    or leapfrog, omf4\n"
    "  --hasenbusch K1,K2   split the determinant at up to four smaller kappas, or none\n"
    "  --force-tol 1e-9     true relative residuals in forces\n"
    "  --energy-tol 1e-11   and in energies\n"
    "  --solver auto        or cg, bicgstab, gcr, mg\n"
    "  --max-iter 100000    a solve that fails ends the run\n"
    "\n"
    "Running\n"
    "  --checkpoint DIR     save DIR/field.N.nersc after each trajectory, and go on from the\n"
    "                       last. Without it nothing is saved\n"
    "  --keep 10            keep the fields whose N is a multiple of this, besides the "
    "last\n" PROGRAM_HELP;

/* X(id, name) */
/* clang-format off */
#define OPTION_LIST(X) \
    X(GAUGE, "gauge") X(LATTICE, "lattice") X(COLOURS, "colours") \
    X(START, "start") X(BETA, "beta") X(ACTION, "action") \
    X(KAPPA, "kappa") X(CSW, "csw") X(MU, "mu") \
    X(DIQUARK, "diquark") X(BC, "bc") X(HASENBUSCH, "hasenbusch") \
    X(TRAJECTORIES, "trajectories") X(STEPS, "steps") X(GAUGE_STEPS, "gauge-steps") \
    X(LENGTH, "length") X(INTEGRATOR, "integrator") X(SEED, "seed") \
    X(FORCE_TOL, "force-tol") X(ENERGY_TOL, "energy-tol") X(MAX_ITER, "max-iter") \
    X(SOLVER, "solver") X(CHECKPOINT, "checkpoint") X(KEEP, "keep")
/* clang-format on */
#define OPTION_ENUMERATOR(id, name) id,
#define OPTION_ROW(id, name) {name, required_argument, NULL, OPTION_OWN + (id)},
enum { OPTION_LIST(OPTION_ENUMERATOR) IGNORE_CHECKSUM, OPTION_COUNT };

static void read_kappas(const program *self, double kappas[MAX_RATIOS]) {
    const char *text = strcasecmp(optarg, "none") == 0 ? NULL : optarg;
    memset(kappas, 0, sizeof(double) * MAX_RATIOS);
    for (int i = 0; text; ++i) {
        char *end = NULL;
        const double kappa = strtod(text, &end);
        end += strspn(end, " ");
        if (i == MAX_RATIOS || !(kappa > 0 && isfinite(kappa)) || (*end && *end != ','))
            program_fail(self, EXIT_USAGE,
                         "--hasenbusch needs one to %d kappas such as 0.13,0.12, not \"%s\"",
                         MAX_RATIOS, optarg);
        kappas[i] = kappa;
        text = *end ? end + 1 : NULL;
    }
}

static const char *const action_names[] = {"wilson", "symanzik", "iwasaki"};
static const double rectangles[] = {0, QCU_SYMANZIK, QCU_IWASAKI};

const char *gauge_action_name(double c1) {
    for (int i = 0; i < 3; ++i)
        if (c1 == rectangles[i])
            return action_names[i];
    return "other";
}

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

static void read_run_option(const program *self, int option, run_state *state) {
    static const char *const starts[] = {"quenched", "hot", "cold"};
    model *m = &state->model;
    qcu_dirac_params *quark = &m->quark;
    switch (option) {
    case GAUGE: state->start = START_FILE; break;
    case START: state->start = (start_kind)program_choice(self, "--start", starts, 3); break;
    case SEED: state->seed = program_seed(self, "--seed"); break;
    case BETA: m->action.beta = program_real(self, "--beta"); break;
    case ACTION:
        m->action.c1 = rectangles[program_choice(self, "--action", action_names, 3)];
        break;
    case KAPPA: quark->kappa = program_positive(self, "--kappa", 0); break;
    case CSW: quark->csw = program_real(self, "--csw"); break;
    case MU: quark->chemical_potential = program_real(self, "--mu"); break;
    case DIQUARK: quark->diquark = program_complex(self, "--diquark"); break;
    case BC: program_boundaries(self, quark->boundary); break;
    case HASENBUSCH: read_kappas(self, m->heavy_kappas); break;
    case STEPS:
        state->fixed_steps =
            strcasecmp(optarg, "auto") == 0 ? 0 : program_count(self, "--steps", 1);
        break;
    case GAUGE_STEPS: m->gauge_steps = program_count(self, "--gauge-steps", 0); break;
    case LENGTH: m->length = program_positive(self, "--length", 0); break;
    case INTEGRATOR: m->integrator = program_integrator(self); break;
    case FORCE_TOL: m->solver.force_tolerance = program_positive(self, "--force-tol", 0); break;
    case ENERGY_TOL: m->solver.energy_tolerance = program_positive(self, "--energy-tol", 0); break;
    case MAX_ITER: m->solver.max_iterations = program_count(self, "--max-iter", 1); break;
    case SOLVER: m->solver.method = program_method(self); break;
    case KEEP: state->keep = program_count(self, "--keep", 1); break;
    default: break;
    }
}

void apply_hmc_options(const program *self, const hmc_options *o, run_state *state) {
    model *m = &state->model;
    const bool usual = m->gauge_steps == usual_gauge_steps(m->integrator);
    for (int option = 0; option < OPTION_COUNT; ++option)
        if ((optarg = o->values[option]))
            read_run_option(self, option, state);
    if (usual && !o->values[GAUGE_STEPS])
        m->gauge_steps = usual_gauge_steps(m->integrator);
}

static void read_job_option(const program *self, int option, hmc_options *o) {
    switch (option) {
    case GAUGE: o->gauge = optarg; break;
    case CHECKPOINT: o->checkpoint = optarg; break;
    case LATTICE: program_four_counts(self, "--lattice", 1, o->file.lattice); break;
    case COLOURS: o->file.colours = program_count(self, "--colours", 1); break;
    case TRAJECTORIES: o->trajectories = program_count(self, "--trajectories", 1); break;
    case IGNORE_CHECKSUM: o->file.ignore_checksum = true; break;
    default: read_run_option(self, option, &(run_state){0}); /* for its errors */
    }
}

hmc_options read_hmc_options(program *self, int argc, char **argv) {
    static const struct option rows[] = {
        OPTION_LIST(OPTION_ROW){"colors", required_argument, NULL, OPTION_OWN + COLOURS},
        {"ignore-checksum", no_argument, NULL, OPTION_OWN + IGNORE_CHECKSUM},
        PROGRAM_OPTIONS};
    hmc_options o = {.file.communicator = self->context.communicator};
    for (int option; (option = program_next_option(self, argc, argv, rows)) != -1;) {
        o.values[option - OPTION_OWN] = optarg;
        read_job_option(self, option - OPTION_OWN, &o);
    }
    if (!o.gauge && !o.checkpoint)
        require_new_run(self, &o, false);
    if (o.trajectories == 0)
        program_fail(self, EXIT_USAGE, "--trajectories is needed");
    if (o.gauge && o.values[START])
        program_fail(self, EXIT_USAGE, "give --gauge or --start, not both");
    if (o.values[KEEP] && !o.checkpoint)
        program_fail(self, EXIT_USAGE, "--keep needs --checkpoint");
    if (o.checkpoint && !*o.checkpoint)
        program_fail(self, EXIT_USAGE, "--checkpoint needs a folder's name, but it is empty");
    o.seed_given = o.values[SEED] != NULL;
    o.new_colours = o.values[DIQUARK] && !o.values[COLOURS] ? 2 : o.file.colours;
    return o;
}

void require_new_run(const program *self, const hmc_options *o, bool action_is_stated) {
    const char *missing = !o->gauge && !o->values[LATTICE] ? "--lattice or --gauge"
                          : action_is_stated               ? NULL
                          : !o->values[BETA]               ? "--beta"
                          : !o->values[KAPPA]              ? "--kappa"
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
