#include "hmc_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char hmc_help[] =
    "Usage: qcu-hmc --lattice L | --gauge FILE  --beta B --kappa K --trajectories N [options]\n"
    "\n"
    "Hybrid Monte Carlo with two flavours of Wilson or clover quarks, whose weight is\n"
    "det(M^+ M + kappa^2 |j|^2). Prints a line per trajectory; dH is new minus old.\n"
    "Lists are in the order x, y, z, t.\n"
    "\n"
    "The start\n"
    "  --lattice 8x8x8x16   of a new field, or of a file that does not state it\n"
    "  --gauge FILE         start from this field\n"
    "  --ignore-checksum    read it despite a wrong checksum or stated plaquette\n"
    "  --start quenched     without --gauge: a short heat bath, or hot, or cold\n"
    "  --colours 3          or 2; a file that states it decides\n"
    "  --seed 1             independent chains need different seeds\n"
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
    "  --steps N            of the quark force. Default: chosen for about 90% acceptance, and\n"
    "                       revised after trajectories 1, 2, 3, 4, 8, 16, 32...\n"
    "  --gauge-steps N      of the gauge force, per link move of those (default: 1 to 3)\n"
    "  --integrator omf2    or leapfrog, omf4\n"
    "  --hasenbusch K1,K2   split the determinant at up to four smaller kappas\n"
    "  --force-tol 1e-9     true relative residuals in forces\n"
    "  --energy-tol 1e-11   and in energies\n"
    "  --solver auto        or cg, bicgstab, gcr, mg\n"
    "  --max-iter 100000    a solve that fails ends the run\n"
    "\n"
    "Running\n"
    "  --checkpoint DIR     save DIR/field.N.nersc after each trajectory, and go on from the last\n"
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
    const char *text = optarg;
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

static void read_option(const program *self, int option, hmc_options *o) {
    static const char *const starts[] = {"quenched", "hot", "cold"}, *const actions[] = {"wilson",
                                                                                         "symanzik",
                                                                                         "iwasaki"};
    const double rectangles[] = {0, QCU_SYMANZIK, QCU_IWASAKI};
    model *m = &o->model;
    switch (option) {
    case GAUGE: o->gauge = optarg; break;
    case LATTICE: program_four_counts(self, "--lattice", 1, o->file.lattice); break;
    case COLOURS: o->file.colours = program_count(self, "--colours", 1); break;
    case START: o->start = (start_kind)program_choice(self, "--start", starts, 3); break;
    case BETA: m->action.beta = program_real(self, "--beta"); break;
    case ACTION: m->action.c1 = rectangles[program_choice(self, "--action", actions, 3)]; break;
    case KAPPA: m->quark.kappa = program_positive(self, "--kappa", 0); break;
    case CSW: m->quark.csw = program_real(self, "--csw"); break;
    case MU: m->quark.chemical_potential = program_real(self, "--mu"); break;
    case DIQUARK: m->quark.diquark = program_complex(self, "--diquark"); break;
    case BC: program_boundaries(self, m->quark.boundary); break;
    case HASENBUSCH: read_kappas(self, m->heavy_kappas); break;
    case TRAJECTORIES: o->trajectories = program_count(self, "--trajectories", 1); break;
    case STEPS: o->steps = program_count(self, "--steps", 1); break;
    case GAUGE_STEPS: m->gauge_steps = program_count(self, "--gauge-steps", 0); break;
    case LENGTH: m->length = program_positive(self, "--length", 0); break;
    case INTEGRATOR: m->integrator = program_integrator(self); break;
    case SEED: o->seed = program_seed(self, "--seed"); break;
    case FORCE_TOL: m->solver.force_tolerance = program_positive(self, "--force-tol", 0); break;
    case ENERGY_TOL: m->solver.energy_tolerance = program_positive(self, "--energy-tol", 0); break;
    case MAX_ITER: m->solver.max_iterations = program_count(self, "--max-iter", 1); break;
    case SOLVER: m->solver.method = program_method(self); break;
    case IGNORE_CHECKSUM: o->file.ignore_checksum = true; break;
    case CHECKPOINT: o->checkpoint = optarg; break;
    default: o->keep = program_count(self, "--keep", 1);
    }
}

static void check_options(const program *self, const hmc_options *o,
                          const bool given[OPTION_COUNT]) {
    const char *missing = !given[GAUGE] && !given[LATTICE] ? "--lattice or --gauge"
                          : !given[BETA]                   ? "--beta"
                          : !given[KAPPA]                  ? "--kappa"
                          : !given[TRAJECTORIES]           ? "--trajectories"
                                                           : NULL;
    if (missing)
        program_fail(self, EXIT_USAGE, "%s is needed", missing);
    if (given[GAUGE] && given[START])
        program_fail(self, EXIT_USAGE, "give --gauge or --start, not both");
    if (given[KEEP] && !given[CHECKPOINT])
        program_fail(self, EXIT_USAGE, "--keep needs --checkpoint");
    if (o->model.action.beta < 0)
        program_fail(self, EXIT_USAGE, "--beta must not be negative");
    for (int i = 0; i < MAX_RATIOS && o->model.heavy_kappas[i] != 0; ++i)
        if (o->model.heavy_kappas[i] >= (i ? o->model.heavy_kappas[i - 1] : o->model.quark.kappa))
            program_fail(self, EXIT_USAGE, "the kappas of --hasenbusch must fall from --kappa");
}

hmc_options read_hmc_options(program *self, int argc, char **argv) {
    static const struct option rows[] = {
        OPTION_LIST(OPTION_ROW){"colors", required_argument, NULL, OPTION_OWN + COLOURS},
        {"ignore-checksum", no_argument, NULL, OPTION_OWN + IGNORE_CHECKSUM},
        PROGRAM_OPTIONS};
    hmc_options o = {
        .seed = 1,
        .keep = 10,
        .model = {.length = 1, .solver = {.force_tolerance = 1e-9, .energy_tolerance = 1e-11}}};
    bool given[OPTION_COUNT] = {false};
    for (int mu = 0; mu < 4; ++mu)
        o.model.quark.boundary[mu].kind =
            mu < 3 ? QCU_BOUNDARY_PERIODIC : QCU_BOUNDARY_ANTIPERIODIC;
    for (int option; (option = program_next_option(self, argc, argv, rows)) != -1;) {
        given[option - OPTION_OWN] = true;
        read_option(self, option - OPTION_OWN, &o);
    }
    check_options(self, &o, given);
    if (!given[GAUGE_STEPS])
        o.model.gauge_steps = o.model.integrator == QCU_OMF4   ? 1
                              : o.model.integrator == QCU_OMF2 ? 2
                                                               : 3;
    if (!o.gauge && given[DIQUARK] && !given[COLOURS])
        o.file.colours = 2;
    o.file.communicator = self->context.communicator;
    return o;
}

void describe_hmc_options(const hmc_options *o, double start_plaquette, char text[QCU_NOTE_SIZE]) {
    const model *m = &o->model;
    const double *heavy = m->heavy_kappas;
    int used =
        snprintf(text, QCU_NOTE_SIZE,
                 "gauge=%.8f start=%d seed=%llu beta=%.15g action=%.4g kappa=%.15g csw=%.15g "
                 "mu=%.15g diquark=%.15g,%.15g hasenbusch=%.10g,%.10g,%.10g,%.10g length=%.15g "
                 "steps=%d gauge-steps=%d integrator=%s force-tol=%g energy-tol=%g bc=",
                 start_plaquette, (int)o->start, (unsigned long long)o->seed, m->action.beta,
                 m->action.c1, m->quark.kappa, m->quark.csw, m->quark.chemical_potential,
                 m->quark.diquark.re, m->quark.diquark.im, heavy[0], heavy[1], heavy[2], heavy[3],
                 m->length, o->steps, m->gauge_steps, qcu_integrator_name(m->integrator),
                 m->solver.force_tolerance, m->solver.energy_tolerance);
    for (int mu = 0; mu < 4; ++mu)
        used += snprintf(text + used, (size_t)(QCU_NOTE_SIZE - used), "%s%d:%.15g", mu ? "," : "",
                         (int)m->quark.boundary[mu].kind, m->quark.boundary[mu].angle);
}
