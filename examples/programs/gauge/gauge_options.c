#include "gauge_options.h"

#include <string.h>

const char gauge_help[] =
    "Usage: qcu-gauge info FILE\n"
    "       qcu-gauge convert IN OUT [--format F]\n"
    "       qcu-gauge generate OUT --lattice 8x8x8x16 --beta B\n"
    "\n"
    "Checks, converts or makes gauge files. Lists are in the order x, y, z, t.\n"
    "\n"
    "Reading: NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG, HiRep or su2hmc\n"
    "  --lattice L          of a file that does not state it, or of the new field\n"
    "  --colours 3          or 2; a file that states it decides\n"
    "  --from F             the input's format, where its content does not tell\n"
    "  --ignore-checksum    read a file despite a wrong checksum, plaquette or link\n"
    "  --remove-signs       take a stored antiperiodic sign out of the links\n"
    "  --boundary B         insist on periodic, open, sf or open-sf in time (default: as found)\n"
    "  --phi A,B            openQCD's boundary angles at time 0, to be checked\n"
    "  --phi-prime A,B      and at time T, on which the plaquette of its sf files depends\n"
    "  --cg 1               the boundary weight ct, on which that of HiRep's does\n"
    "\n"
    "Writing\n"
    "  --format F           nersc, ildg, milc (always f32), openqcd or su2hmc (default: OUT's\n"
    "                       extension, where .lime is ildg; generate falls back on nersc)\n"
    "  --precision f64      or f32, for nersc and ildg\n"
    "  --two-rows           for nersc; refused unless the links are in SU(3)\n"
    "  --overwrite          replace OUT if it exists\n"
    "\n"
    "A quenched field\n"
    "  --beta B             the coupling of the Wilson action\n"
    "  --sweeps 60          heat-bath steps from a hot start, each with four over-relaxations\n"
    "  --seed N             the random seed (default: a fresh one, which is printed)\n"
    "\n"
    "Running\n" PROGRAM_HELP;

enum { READING = 1 << INFO | 1 << CONVERT, WRITING = 1 << CONVERT | 1 << GENERATE };

/* X(id, name, argument, the commands that take it) */
/* clang-format off */
#define OPTION_LIST(X)                                                                             \
    X(LATTICE, "lattice", required_argument, READING | WRITING)                                    \
    X(COLOURS, "colours", required_argument, READING | WRITING)                                    \
    X(FROM, "from", required_argument, READING)                                                    \
    X(IGNORE_CHECKSUM, "ignore-checksum", no_argument, READING)                                    \
    X(REMOVE_SIGNS, "remove-signs", no_argument, 1 << CONVERT)                                     \
    X(BOUNDARY, "boundary", required_argument, READING)                                            \
    X(PHI, "phi", required_argument, READING)                                                      \
    X(PHI_PRIME, "phi-prime", required_argument, READING)                                          \
    X(CG, "cg", required_argument, READING)                                                        \
    X(FORMAT, "format", required_argument, WRITING)                                                \
    X(PRECISION, "precision", required_argument, WRITING)                                          \
    X(TWO_ROWS, "two-rows", no_argument, WRITING)                                                  \
    X(OVERWRITE, "overwrite", no_argument, WRITING)                                                \
    X(BETA, "beta", required_argument, 1 << GENERATE)                                              \
    X(SWEEPS, "sweeps", required_argument, 1 << GENERATE)                                          \
    X(SEED, "seed", required_argument, 1 << GENERATE)
/* clang-format on */
#define OPTION_ENUMERATOR(id, name, argument, commands) id,
#define OPTION_ROW(id, name, argument, commands) {name, argument, NULL, OPTION_OWN + (id)},
#define OPTION_COMMANDS(id, name, argument, commands) commands,
enum { OPTION_LIST(OPTION_ENUMERATOR) OPTION_COUNT };

static qcu_format read_format(const program *self, const char *option, bool writing) {
    const char *names[QCU_FORMAT_COUNT];
    qcu_format formats[QCU_FORMAT_COUNT];
    int count = 0;
    for (qcu_format f = QCU_FORMAT_NERSC; f < QCU_FORMAT_COUNT; ++f) {
        formats[count] = f;
        names[count] = qcu_format_name(f);
        count += !writing ||
                 (f != QCU_FORMAT_SCIDAC && f != QCU_FORMAT_DDALPHAAMG && f != QCU_FORMAT_HIREP);
    }
    return formats[program_choice(self, option, names, count)];
}

static qcu_file_boundary read_boundary(const program *self) {
    const char *names[QCU_FILE_BOUNDARY_COUNT];
    for (int i = 0; i < QCU_FILE_BOUNDARY_COUNT; ++i)
        names[i] = qcu_file_boundary_name((qcu_file_boundary)i);
    return (qcu_file_boundary)program_choice(self, "--boundary", names, QCU_FILE_BOUNDARY_COUNT);
}

static void read_angles(const program *self, const char *option, double phi[2]) {
    if (!strchr(optarg, ','))
        program_fail(self, EXIT_USAGE, "%s needs two angles, such as -1.047,0, not \"%s\"", option,
                     optarg);
    const qcu_complex_f64 both = program_complex(self, option);
    phi[0] = both.re;
    phi[1] = both.im;
}

static void read_option(const program *self, int option, gauge_options *o) {
    switch (option) {
    case LATTICE: program_four_counts(self, "--lattice", 1, o->file.lattice); break;
    case COLOURS: o->file.colours = program_count(self, "--colours", 1); break;
    case FROM: o->file.format = read_format(self, "--from", false); break;
    case IGNORE_CHECKSUM: o->file.ignore_checksum = true; break;
    case REMOVE_SIGNS: o->file.remove_boundary_signs = true; break;
    case BOUNDARY: o->boundary = read_boundary(self); break;
    case PHI: read_angles(self, "--phi", o->file.phi); break;
    case PHI_PRIME: read_angles(self, "--phi-prime", o->file.phi_prime); break;
    case CG: o->file.cg = program_positive(self, "--cg", 0); break;
    case FORMAT: o->write.format = read_format(self, "--format", true); break;
    case PRECISION: o->write.precision = program_precision(self); break;
    case TWO_ROWS: o->write.two_rows = true; break;
    case OVERWRITE: o->write.overwrite = true; break;
    case BETA: o->beta = program_real(self, "--beta"); break;
    case SWEEPS: o->sweeps = program_count(self, "--sweeps", 0); break;
    default: o->seed = program_seed(self, "--seed");
    }
}

static void read_operands(const program *self, int count, char **operands, gauge_options *o) {
    static const char *const commands[] = {"info", "convert", "generate"}, *const files[] = {
                                                                               "FILE", "IN and OUT",
                                                                               "OUT"};
    if (count == 0)
        program_fail(self, EXIT_USAGE, "give a command: info, convert or generate");
    optarg = operands[0];
    o->command = (gauge_command)program_choice(self, "the command", commands, 3);
    if (count != 2 + (o->command == CONVERT))
        program_fail(self, EXIT_USAGE, "%s takes %s", commands[o->command], files[o->command]);
    o->in = o->command == GENERATE ? NULL : operands[1];
    o->out = o->command == INFO ? NULL : operands[count - 1];
}

gauge_options read_gauge_options(program *self, int argc, char **argv) {
    static const struct option rows[] = {
        OPTION_LIST(OPTION_ROW){"colors", required_argument, NULL, OPTION_OWN + COLOURS},
        PROGRAM_OPTIONS};
    static const int commands[] = {OPTION_LIST(OPTION_COMMANDS)};
    gauge_options o = {.sweeps = 60};
    bool given[OPTION_COUNT] = {false};
    self->operands = 3;
    for (int option; (option = program_next_option(self, argc, argv, rows)) != -1;) {
        given[option - OPTION_OWN] = true;
        read_option(self, option - OPTION_OWN, &o);
    }
    read_operands(self, argc - optind, argv + optind, &o);
    for (int i = 0; i < OPTION_COUNT; ++i)
        if (given[i] && !(commands[i] >> o.command & 1))
            program_fail(self, EXIT_USAGE, "%s takes no --%s", argv[optind], rows[i].name);
    if (!given[FORMAT])
        o.write.format = qcu_format_of_path(o.out);
    if (o.command == CONVERT && !o.write.format)
        program_fail(self, EXIT_USAGE,
                     "convert needs --format, or an extension such as .nersc or .lime");
    o.write.format = o.write.format ? o.write.format : QCU_FORMAT_NERSC;
    if (o.command == GENERATE && !(given[LATTICE] && given[BETA]))
        program_fail(self, EXIT_USAGE, "generate needs --lattice and --beta");
    if (o.command == GENERATE && o.write.format == QCU_FORMAT_SU2HMC && !given[COLOURS])
        o.file.colours = 2;
    if (o.command == GENERATE && !given[SEED])
        o.seed = program_fresh_seed(self);
    o.has_boundary = given[BOUNDARY];
    o.file.communicator = self->context.communicator;
    return o;
}
