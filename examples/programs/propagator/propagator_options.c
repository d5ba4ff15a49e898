#include "propagator_options.h"
#include "stated_action.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char propagator_help[] =
    "Usage: qcu-propagator [options]\n"
    "\n"
    "Solves M S = point source for every spin and colour, and prints the pion correlator\n"
    "P(t) = Re sum of tr[S(mu) S(-mu)^+] over slice t, with t counted from the lattice's origin.\n"
    "Lists are in the order x, y, z, t.\n"
    "\n"
    "The gauge field\n"
    "  --gauge FILE         NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG, HiRep or su2hmc;\n"
    "                       without it, a quenched field is thermalised\n"
    "  --lattice 8x8x8x16   that field's lattice, or that of a file which does not state it\n"
    "  --colours 3          or 2; a file that states it decides\n"
    "  --beta 6.0           the coupling of the thermalised field (2.4 with two colours)\n"
    "  --sweeps 60          its heat-bath steps, each with four over-relaxation sweeps\n"
    "  --seed 1             its random seed\n"
    "  --ignore-checksum    read a file despite a wrong checksum or stated plaquette\n"
    "\n"
    "The quark (the defaults are the sea quark's, if the file is from qcu-hmc)\n"
    "  --kappa 0.13         or --mass M, with 1/(2 kappa) = 4 + M; either way M = 1 - kappa H ...\n"
    "  --csw C              clover coefficient (default: 0 with --gauge, otherwise 1.769)\n"
    "  --twist 0            adds 2 i kappa twist gamma_5\n"
    "  --mu 0               chemical potential\n"
    "  --diquark RE[,IM]    the diquark source j: solves the Gor'kov operator G for all eight\n"
    "                       spins, with two colours. That gives sums of |S|^2, and no pion.\n"
    "                       `none` solves M on a field that was made with such a source\n"
    "  --bc 1,1,1,-1        1 periodic, -1 antiperiodic, 0 open, or a phase angle such as 0.5pi;\n"
    "                       on top of any sign that the file's links hold\n"
    "  --source 0,0,0,0     the source's site\n"
    "  --mesons             also print all 16 local meson channels\n"
    "\n"
    "The solver\n"
    "  --tol 1e-10          on the true relative residual of each column; on each time slice\n"
    "                       100 times that, relative to the solution there\n"
    "  --max-iter 100000    for each column\n"
    "  --solver auto        or cg, bicgstab, gcr, mg\n"
    "  --precision auto     of the inner iteration, or f64, f32, i16\n"
    "  --memory 20GB        use at most this much per rank, in smaller batches of columns\n"
    "\n"
    "Running\n" PROGRAM_HELP;

/* X(id, name, argument) */
/* clang-format off */
#define OPTION_LIST(X)                                                                             \
    X(GAUGE, "gauge", required_argument)                                                           \
    X(LATTICE, "lattice", required_argument)                                                       \
    X(COLOURS, "colours", required_argument)                                                       \
    X(BETA, "beta", required_argument)                                                             \
    X(SWEEPS, "sweeps", required_argument)                                                         \
    X(SEED, "seed", required_argument)                                                             \
    X(IGNORE_CHECKSUM, "ignore-checksum", no_argument)                                             \
    X(KAPPA, "kappa", required_argument)                                                           \
    X(MASS, "mass", required_argument)                                                             \
    X(CSW, "csw", required_argument)                                                               \
    X(TWIST, "twist", required_argument)                                                           \
    X(MU, "mu", required_argument)                                                                 \
    X(DIQUARK, "diquark", required_argument)                                                       \
    X(BC, "bc", required_argument)                                                                 \
    X(SOURCE, "source", required_argument)                                                         \
    X(TOL, "tol", required_argument)                                                               \
    X(MAX_ITER, "max-iter", required_argument)                                                     \
    X(SOLVER, "solver", required_argument)                                                         \
    X(PRECISION, "precision", required_argument)                                                   \
    X(MESONS, "mesons", no_argument)                                                               \
    X(MEMORY, "memory", required_argument)
/* clang-format on */
#define OPTION_ENUMERATOR(id, name, argument) id,
#define OPTION_ROW(id, name, argument) {name, argument, NULL, OPTION_OWN + (id)},
enum { OPTION_LIST(OPTION_ENUMERATOR) OPTION_COUNT };

static void read_option(const program *self, int option, propagator_options *o) {
    switch (option) {
    case GAUGE: o->gauge = optarg; break;
    case LATTICE: program_four_counts(self, "--lattice", 1, o->file.lattice); break;
    case COLOURS: o->file.colours = program_count(self, "--colours", 1); break;
    case BETA: o->beta = program_real(self, "--beta"); break;
    case SWEEPS: o->sweeps = program_count(self, "--sweeps", 0); break;
    case SEED: o->seed = program_seed(self, "--seed"); break;
    case IGNORE_CHECKSUM: o->file.ignore_checksum = true; break;
    case KAPPA: o->dirac.kappa = program_positive(self, "--kappa", 0); break;
    case MASS: o->dirac.kappa = 0.5 / program_positive(self, "--mass", 4); break;
    case CSW: o->dirac.csw = program_real(self, "--csw"); break;
    case TWIST: o->dirac.twist = program_real(self, "--twist"); break;
    case MU: o->dirac.chemical_potential = program_real(self, "--mu"); break;
    case DIQUARK:
        o->kind = strcasecmp(optarg, "none") == 0 ? QCU_FOUR_SPIN : QCU_GORKOV;
        if (o->kind == QCU_GORKOV)
            o->dirac.diquark = program_complex(self, "--diquark");
        break;
    case BC: program_boundaries(self, o->dirac.boundary); break;
    case SOURCE: program_four_counts(self, "--source", 0, o->source); break;
    case TOL: o->solve.tolerance = program_positive(self, "--tol", 0); break;
    case MAX_ITER: o->solve.max_iterations = program_count(self, "--max-iter", 1); break;
    case MEMORY: o->memory_limit = program_bytes(self, "--memory"); break;
    case MESONS: o->mesons = true; break;
    case SOLVER: o->solve.method = program_method(self); break;
    default: o->solve.precision = program_precision(self);
    }
}

propagator_options read_propagator_options(program *self, int argc, char **argv) {
    static const struct option rows[] = {
        OPTION_LIST(OPTION_ROW){"colors", required_argument, NULL, OPTION_OWN + COLOURS},
        PROGRAM_OPTIONS};
    const bool *given = self->given + OPTION_OWN;
    propagator_options o = {
        .beta = 6.0, .sweeps = 60, .seed = 1, .dirac.kappa = 0.13, .solve.tolerance = 1e-10};
    for (int option; (option = program_next_option(self, argc, argv, rows)) != -1;)
        read_option(self, option - OPTION_OWN, &o);
    if (given[KAPPA] && given[MASS])
        program_fail(self, EXIT_USAGE, "give --kappa or --mass, not both");
    if (o.solve.tolerance >= 1)
        program_fail(self, EXIT_USAGE,
                     "--tol is a relative residual, so it must be below 1, such as 1e-10");
    o.solve.slice_tolerance = fmin(100 * o.solve.tolerance, 1e-3);
    o.has_boundaries = given[BC];
    if (!o.gauge && o.kind == QCU_GORKOV && !given[COLOURS])
        o.file.colours = 2;
    if (!given[BETA] && o.file.colours == 2)
        o.beta = 2.4;
    if (!o.gauge && !given[CSW])
        o.dirac.csw = 1.769;
    if (!o.gauge && !given[LATTICE])
        memcpy(o.file.lattice, (int[]){8, 8, 8, 16}, sizeof o.file.lattice);
    o.file.communicator = self->context.communicator;
    return o;
}

void complete_propagator_options(const program *self, const qcu_file_info *file,
                                 propagator_options *o) {
    const bool *given = self->given + OPTION_OWN;
    qcu_dirac_params *quark = &o->dirac;
    stated_action sea;
    if (o->gauge && read_stated_action(self, o->gauge, file, &sea)) {
        quark->kappa = given[KAPPA] || given[MASS] ? quark->kappa : sea.quark.kappa;
        quark->csw = given[CSW] ? quark->csw : sea.quark.csw;
        if (!given[MU])
            quark->chemical_potential = sea.quark.chemical_potential;
        if (!given[BC])
            memcpy(quark->boundary, sea.quark.boundary, sizeof quark->boundary);
        if (!given[DIQUARK] && qcu_cnorm_f64(sea.quark.diquark) != 0) {
            quark->diquark = sea.quark.diquark;
            o->kind = QCU_GORKOV;
        }
    }
    if (o->kind == QCU_GORKOV && o->mesons)
        program_fail(self, EXIT_USAGE, "--mesons needs four spins, so it excludes %s",
                     given[DIQUARK] ? "--diquark"
                                    : "the file's diquark source; add --diquark none");
}
