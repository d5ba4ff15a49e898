#include "propagator_options.h"
#include "time_boundary.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: qcu-propagator [options]\n"
    "\n"
    "Solves M S = point source for every spin and colour, and prints the pion correlator\n"
    "P(t) = Re sum of tr[S(mu) S(-mu)^+] over slice t, with t counted from the lattice's origin.\n"
    "Lists are in the order x, y, z, t.\n";

static void read_mass(const option_value *value, void *kappa) {
    *(double *)kappa = 0.5 / (4 + option_above(value, -4));
}

static void read_diquark(const option_value *value, void *options) {
    propagator_options *o = options;
    o->kind = option_is(value, "none") ? QCU_FOUR_SPIN : QCU_GORKOV;
    if (o->kind == QCU_GORKOV)
        read_complex(value, &o->dirac.diquark);
}

typedef propagator_options option_target;
static const option_row rows[] = {
    {.help = "The gauge field"},
    {"gauge", "FILE", READ_TEXT(gauge),
     "NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG, HiRep or su2hmc; without it, a quenched "
     "field is thermalised"},
    {"lattice", "8x8x8x16", READ_EXTENTS(file.lattice),
     "that field's lattice, or that of a file which does not state it"},
    {"colours", "3", READ_POSITIVE_COUNT(file.colours), "or 2; a file that states it decides",
     .alias = "colors"},
    {"beta", "6.0", READ_REAL(beta),
     "the coupling of the thermalised field (2.4 with two colours)"},
    {"sweeps", "60", READ_COUNT(sweeps),
     "its heat-bath steps, each with four over-relaxation sweeps"},
    {"seed", "1", READ_SEED(seed), "its random seed"},
    {"ignore-checksum", NULL, READ_FLAG(file.ignore_checksum),
     "read a file despite a wrong checksum or stated plaquette"},
    BOUNDARY_ROWS(boundary, .repeats = false),

    {.help = "The quark (the defaults are the sea quark's, if the file is from qcu-hmc)"},
    {"kappa", "0.13", READ_POSITIVE(dirac.kappa), "the hopping parameter of M = 1 - kappa H ..."},
    {"mass", "MASS", READ(read_mass, double, dirac.kappa),
     "sets kappa instead, by 1/(2 kappa) = 4 + MASS; M keeps its form"},
    {"csw", "C", READ_REAL(dirac.csw),
     "clover coefficient (default: 0 with --gauge, otherwise 1.769)"},
    CLOVER_ROW(dirac.clover),
    {"twist", "0", READ_REAL(dirac.twist), "adds 2 i kappa twist gamma_5"},
    {"mu", "0", READ_REAL(dirac.chemical_potential), "chemical potential"},
    {"diquark", "RE[,IM]", READ_ALL(read_diquark),
     "the diquark source j: solves the Gor'kov operator G for all eight spins, with two colours. "
     "That gives sums of |S|^2, and no pion. `none` solves M on a field that was made with such a "
     "source"},
    {"bc", "1,1,1,-1", READ_BOUNDARIES(dirac.boundary),
     "1 periodic, -1 antiperiodic, 0 open, or a phase angle such as 0.5pi; on top of any sign that "
     "the file's links hold"},
    {"source", "0,0,0,0", READ_SITE(source),
     "the source's site; with boundaries, t is 1 by default"},
    {"mesons", NULL, READ_FLAG(mesons), "also print all 16 local meson channels"},

    {.help = "The solver"},
    {"tol", "1e-10", READ_POSITIVE(solve.tolerance),
     "on the true relative residual of each column; on each time slice 100 times that, relative to "
     "the solution there"},
    {"max-iter", "100000", READ_POSITIVE_COUNT(solve.max_iterations), "for each column"},
    {"solver", "auto", READ_METHOD(solve.method), "or cg, bicgstab, gcr, mg"},
    {"precision", "auto", READ_PRECISION(solve.precision),
     "of the inner iteration, or f64, f32, i16"},
    {"memory", "20GB", READ_BYTES(memory_limit),
     "use at most this much per rank, in smaller batches of columns"},

    {.help = "Running"}};
static const command_line syntax = {.usage = usage, .rows = rows, .count = COUNT_OF(rows)};

propagator_options read_propagator_options(program *self, int argc, char **argv) {
    propagator_options o = {
        .beta = 6.0, .sweeps = 60, .seed = 1, .dirac.kappa = 0.13, .solve.tolerance = 1e-10};
    program_read_options(self, &syntax, argc, argv, &o);
    if (program_given(self, "kappa") && program_given(self, "mass"))
        program_fail(self, EXIT_USAGE, "give --kappa or --mass, not both");
    if (o.solve.tolerance >= 1)
        program_fail(self, EXIT_USAGE,
                     "--tol is a relative residual, so it must be below 1, such as 1e-10");
    o.solve.slice_tolerance = fmin(100 * o.solve.tolerance, 1e-3);
    o.has_boundaries = program_given(self, "bc");
    if (!o.gauge && o.kind == QCU_GORKOV && !program_given(self, "colours"))
        o.file.colours = 2;
    if (!program_given(self, "beta") && o.file.colours == 2)
        o.beta = 2.4;
    if (!o.gauge && !program_given(self, "csw"))
        o.dirac.csw = 1.769;
    if (!o.gauge && !program_given(self, "lattice"))
        memcpy(o.file.lattice, (int[]){8, 8, 8, 16}, sizeof o.file.lattice);
    o.file.communicator = self->context.communicator;
    return o;
}

void complete_propagator_options(const program *self, const qcu_file_info *file,
                                 propagator_options *o) {
    qcu_dirac_params *quark = &o->dirac;
    stated_action sea;
    if (o->gauge && read_stated_action(self, o->gauge, file, &sea)) {
        if (!program_given(self, "kappa") && !program_given(self, "mass"))
            quark->kappa = sea.quark.kappa;
        if (!program_given(self, "csw"))
            quark->csw = sea.quark.csw;
        if (!program_given(self, "clover"))
            quark->clover = sea.quark.clover;
        if (!program_given(self, "mu"))
            quark->chemical_potential = sea.quark.chemical_potential;
        if (!program_given(self, "bc"))
            memcpy(quark->boundary, sea.quark.boundary, sizeof quark->boundary);
        if (!program_given(self, "diquark") && qcu_cnorm_f64(sea.quark.diquark) != 0) {
            quark->diquark = sea.quark.diquark;
            o->kind = QCU_GORKOV;
        }
    }
    if (o->gauge)
        take_stated_boundary(self, o->gauge, file->note, &o->boundary);
    if (o->boundary.kind && !program_given(self, "source"))
        o->source[3] = 1;
    if (o->kind == QCU_GORKOV && o->mesons)
        program_fail(self, EXIT_USAGE, "--mesons needs four spins, so it excludes %s",
                     program_given(self, "diquark")
                         ? "--diquark"
                         : "the file's diquark source; add --diquark none");
}
