#include "propagator_options.h"
#include "channels.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: qcu-propagator [--gauge FILE...] [options]\n"
    "\n"
    "Solves M S = point source for every spin and colour, and prints the pion correlator\n"
    "P(t) = Re sum of tr[S(mu) S(-mu)^+] over slice t, with t counted from the lattice's origin.\n"
    "With --fermion staggered, hisq or mobius, --mass is that quark's mass.\n"
    "Lists are in the order x, y, z, t.\n";

static void read_smear(const option_value *value, void *options) {
    static const char example[] = "a width and a number of steps, both positive, such as 2,10";
    propagator_options *o = options;
    double numbers[2];
    option_numbers(value, 2, 2, example, numbers);
    if (numbers[0] <= 0 || numbers[1] < 1)
        option_refuse(value, "needs %s", example);
    o->smear_width = numbers[0];
    o->smear_steps = (int)numbers[1];
}

static void read_channels(const option_value *value, void *to) {
    *(unsigned *)to = option_set(value, channel_names, CHANNELS);
}

static void read_momentum(const option_value *value, void *options) {
    propagator_options *o = options;
    double n[3];
    option_numbers(value, 3, 7, "three whole numbers, such as 0,0,1", n);
    if (o->momentum_count == MOST_MOMENTA)
        program_fail(value->program, EXIT_USAGE, "--momentum can be given %d times at most",
                     MOST_MOMENTA);
    for (int k = 0; k < 3; ++k)
        o->momenta[o->momentum_count][k] = (int)n[k];
    ++o->momentum_count;
}

static void read_diquark(const option_value *value, void *options) {
    propagator_options *o = options;
    o->kind = option_is(value, "none") ? QCU_FOUR_SPIN : QCU_GORKOV;
    if (o->kind == QCU_GORKOV)
        read_complex(value, &o->dirac.diquark);
}

static void read_wall(const option_value *value, void *to) {
    static const char *const names[] = {"full", "corner"};
    *(qcu_staggered_source_shape *)to =
        (qcu_staggered_source_shape)(QCU_STAGGERED_WALL +
                                     option_choice(value, names, COUNT_OF(names)));
}

typedef propagator_options option_target;
static const option_row rows[] = {
    {.help = "The gauge field"},
    {"gauge", "FILE...", READ_TEXT(gauge),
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
    FERMION_ROWS(fermion),
    VALENCE_ROWS(dirac, quark_links, "0 with --gauge, otherwise 1.769"),
    {"naik", "0", READ_REAL(quark.epsilon), "hisq: the correction epsilon of the Naik term"},
    {"twist", "0", READ_REAL(dirac.twist), "adds 2 i kappa twist gamma_5"},
    {"mu", "0", READ_REAL(dirac.chemical_potential), "chemical potential"},
    {"diquark", "RE[,IM]", READ_ALL(read_diquark),
     "the diquark source j: solves the Gor'kov operator G for all eight spins, with two colours. "
     "Its hadrons are those of --channels. `none` solves M on a field that was made with such a "
     "source"},

    {.help = "Source and sink"},
    {"source", "0,0,0,0", READ_SITE(source),
     "the source's site; with boundaries, t is 1 by default"},
    {"wall", "full", READ(read_wall, qcu_staggered_source_shape, source_shape),
     "staggered and hisq: the source's time slice in place of its site, for a field in Coulomb "
     "gauge; or corner, for every second site along each axis"},
    {"smear", "WIDTH,STEPS", READ_ALL(read_smear), "Gaussian smearing of the source"},
    {"smear-links", "LINKS", READ_LINKS(smear_links),
     "the links of that smearing (default: the file's)"},
    {"smear-sink", NULL, READ_FLAG(smear_sink), "smear the sink likewise"},

    {.help = "Correlators"},
    {"channels", "pion,rho", READ(read_channels, unsigned, channels),
     "any of pion, rho, axial, scalar, a1; with three colours nucleon, delta; with two diquark, "
     "antidiquark, "
     "and with --diquark goldstone, higgs"},
    {"momentum", "0,0,0", READ_ALL(read_momentum),
     "of the channels, in units of 2 pi / L; give it once for each", .repeats = true},
    {"pcac", NULL, READ_FLAG(pcac), "the PCAC mass on each slice"},
    {"mesons", NULL, READ_FLAG(mesons),
     "all 16 local meson channels at rest; of staggered quarks the 8"},
    {"condensate", "N", READ_POSITIVE_COUNT(noise_vectors),
     "staggered and hisq: tr M^-1 over the volume, from N noise vectors of --seed"},
    {"save", "FILE", READ_TEXT(save),
     "a SciDAC file for the propagator, or a folder for one of each gauge file"},
    {"overwrite", NULL, READ_FLAG(overwrite), "replace that file if it exists"},
    {"load", "FILE", READ_TEXT(load),
     "such a file or folder in place of the solves; the other options must be those that made it"},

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
static const command_line syntax = {
    .usage = usage, .rows = rows, .count = COUNT_OF(rows), .more_values_of = "gauge"};

propagator_options read_propagator_options(program *self, int argc, char **argv) {
    propagator_options o = {.beta = 6.0,
                            .sweeps = 60,
                            .seed = 1,
                            .dirac.kappa = 0.13,
                            .solve.tolerance = 1e-10,
                            .quark_links = NO_SMEARING,
                            .smear_links = NO_SMEARING};
    program_read_options(self, &syntax, argc, argv, &o);
    o.quark.mass = settle_valence_mass(self, &o.dirac);
    if (!o.smear_steps && (o.smear_sink || program_given(self, "smear-links")))
        program_fail(self, EXIT_USAGE, "--%s needs --smear",
                     o.smear_sink ? "smear-sink" : "smear-links");
    o.channels |= o.momentum_count && !o.channels;
    o.momentum_count += !o.momentum_count;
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

/* The first of the sea's groups gives the mass, and one of the same mass its epsilon. */
static void take_sea_fermion(const program *self, const stated_action *sea, propagator_options *o) {
    const further_quarks *f = &sea->further;
    if (!program_given(self, "mass"))
        o->quark.mass = f->groups[0].mass;
    for (int i = f->group_count - 1; i >= 0 && !program_given(self, "naik"); --i)
        o->quark.epsilon =
            f->groups[i].mass == o->quark.mass ? f->groups[i].epsilon : o->quark.epsilon;
    if (!program_given(self, "quark-links"))
        o->quark_links = quark_links_of(f);
    if (!program_given(self, "bc"))
        memcpy(o->dirac.boundary, sea->quark.boundary, sizeof o->dirac.boundary);
}

/* The sea's kind, unless --fermion or --kappa names one. */
static void choose_fermion(const program *self, const qcu_file_info *file, propagator_options *o) {
    stated_action sea = {0};
    fermion *f = &o->fermion;
    if (o->gauge)
        read_stated_action(self, o->gauge, file, &sea);
    if (!program_given(self, "fermion") && !program_given(self, "kappa"))
        f->kind = sea.further.fermion.kind;
    complete_fermion(self, &sea.further.fermion, f);
    refuse_for_fermion(self, f, f->kind == HISQ ? "" : "naik");
    refuse_for_fermion(self, f, is_staggered(f) ? "smear momentum pcac save" : "wall condensate");
    if (f->kind == WILSON)
        return;
    refuse_for_fermion(self, f, "kappa csw clover twist mu diquark load");
    if (is_staggered(f) && o->channels > 1)
        program_fail(
            self, EXIT_USAGE,
            "of --channels, staggered quarks have only the pion; --mesons gives their others");
    if (f->kind == sea.further.fermion.kind)
        take_sea_fermion(self, &sea, o);
    else if (!program_given(self, "mass"))
        program_fail(self, EXIT_USAGE, "--fermion %s needs --mass", fermion_names[f->kind]);
}

void complete_propagator_options(const program *self, const qcu_file_info *file,
                                 propagator_options *o) {
    qcu_dirac_params *quark = &o->dirac;
    stated_action sea;
    choose_fermion(self, file, o);
    if (o->gauge && o->fermion.kind == WILSON &&
        take_sea_quark(self, o->gauge, file, quark, &o->quark_links, &sea)) {
        if (!program_given(self, "twist"))
            quark->twist = sea.quark.twist;
        if (!program_given(self, "mu"))
            quark->chemical_potential = sea.quark.chemical_potential;
        if (!program_given(self, "diquark") && qcu_cnorm_f64(sea.quark.diquark) != 0) {
            quark->diquark = sea.quark.diquark;
            o->kind = QCU_GORKOV;
        }
    }
    if (o->gauge)
        take_stated_boundary(self, o->gauge, file->note, &o->boundary);
    if (o->boundary.kind && !program_given(self, "source"))
        o->source[3] = 1;
}
