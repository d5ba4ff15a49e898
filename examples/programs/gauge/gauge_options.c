#include "gauge_options.h"
#include "time_boundary.h"

#include <string.h>

static const char usage[] =
    "Usage: qcu-gauge info FILE\n"
    "       qcu-gauge convert IN OUT [--format F]\n"
    "       qcu-gauge generate OUT --lattice 8x8x8x16 --beta B\n"
    "\n"
    "Checks, converts or makes gauge files. Lists are in the order x, y, z, t.\n";

static qcu_format format_among(const option_value *value, const qcu_format *formats, int count) {
    const char *names[QCU_FORMAT_COUNT];
    for (int i = 0; i < count; ++i)
        names[i] = qcu_format_name(formats[i]);
    return formats[option_choice(value, names, count)];
}

static void read_input_format(const option_value *value, void *to) {
    qcu_format formats[QCU_FORMAT_COUNT - QCU_FORMAT_NERSC];
    for (int i = 0; i < COUNT_OF(formats); ++i)
        formats[i] = (qcu_format)(QCU_FORMAT_NERSC + i);
    *(qcu_format *)to = format_among(value, formats, COUNT_OF(formats));
}

static void read_output_format(const option_value *value, void *to) {
    static const qcu_format formats[] = {QCU_FORMAT_NERSC, QCU_FORMAT_ILDG, QCU_FORMAT_MILC,
                                         QCU_FORMAT_OPENQCD, QCU_FORMAT_SU2HMC};
    *(qcu_format *)to = format_among(value, formats, COUNT_OF(formats));
}

enum { READING = 1 << INFO | 1 << CONVERT, WRITING = 1 << CONVERT | 1 << GENERATE };

typedef gauge_options option_target;
static const option_row rows[] = {
    {.help = "Reading: NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG, HiRep or su2hmc"},
    {"lattice", "L", READ_EXTENTS(file.lattice),
     "of a file that does not state it, or of the new field", .commands = READING | WRITING},
    {"colours", "3", READ_POSITIVE_COUNT(file.colours), "or 2; a file that states it decides",
     .alias = "colors", .commands = READING | WRITING},
    {"from", "F", READ(read_input_format, qcu_format, file.format),
     "the input's format, where its content does not tell", .commands = READING},
    {"ignore-checksum", NULL, READ_FLAG(file.ignore_checksum),
     "read a file despite a wrong checksum, plaquette or link", .commands = READING},
    {"remove-signs", NULL, READ_FLAG(file.remove_boundary_signs),
     "take a stored antiperiodic sign out of the links", .commands = 1 << CONVERT},

    {.help = "Boundaries. An openQCD file with fixed ones needs --phi-prime, and HiRep's its ct as "
             "--cg"},
    BOUNDARY_ROWS(boundary, .commands = READING | WRITING),

    {.help = "Writing"},
    {"format", "F", READ(read_output_format, qcu_format, write.format),
     "nersc, ildg, milc (always f32), openqcd or su2hmc (default: OUT's extension, where .lime is "
     "ildg; generate falls back on nersc)",
     .commands = WRITING},
    {"precision", "f64", READ_PRECISION(write.precision), "or f32, for nersc and ildg",
     .commands = WRITING},
    {"two-rows", NULL, READ_FLAG(write.two_rows),
     "for nersc; refused unless the links are in SU(3)", .commands = WRITING},
    {"overwrite", NULL, READ_FLAG(write.overwrite), "replace OUT if it exists",
     .commands = WRITING},

    {.help = "A quenched field"},
    {"beta", "B", READ_REAL(beta), "the coupling of the Wilson action", .commands = 1 << GENERATE},
    {"sweeps", "60", READ_COUNT(sweeps),
     "heat-bath steps from a hot start, each with four over-relaxations",
     .commands = 1 << GENERATE},
    {"seed", "N", READ_SEED(seed), "the random seed (default: a fresh one, which is printed)",
     .commands = 1 << GENERATE},

    {.help = "Running"}};
static const command_line syntax = {
    .usage = usage, .rows = rows, .count = COUNT_OF(rows), .most_operands = 3};

static void read_command(const program *self, gauge_options *o) {
    static const char *const commands[] = {"info", "convert", "generate"};
    static const char *const files[] = {"FILE", "IN and OUT", "OUT"};
    const int count = self->operand_count;
    if (count == 0)
        program_fail(self, EXIT_USAGE, "give a command: info, convert or generate");
    const option_value command = {
        .program = self, .name = "the command", .text = self->operands[0]};
    o->command = (gauge_command)option_choice(&command, commands, COUNT_OF(commands));
    if (count != 2 + (o->command == CONVERT))
        program_fail(self, EXIT_USAGE, "%s takes %s", commands[o->command], files[o->command]);
    o->in = o->command == GENERATE ? NULL : self->operands[1];
    o->out = o->command == INFO ? NULL : self->operands[count - 1];
    for (const option_row *row = rows; row < rows + COUNT_OF(rows); ++row)
        if (row->name && program_given(self, row->name) && !(row->commands >> o->command & 1))
            program_fail(self, EXIT_USAGE, "%s takes no --%s", command.text, row->name);
}

gauge_options read_gauge_options(program *self, int argc, char **argv) {
    gauge_options o = {.sweeps = 60};
    program_read_options(self, &syntax, argc, argv, &o);
    read_command(self, &o);
    if (!program_given(self, "format"))
        o.write.format = qcu_format_of_path(o.out);
    if (o.command == CONVERT && !o.write.format)
        program_fail(self, EXIT_USAGE,
                     "convert needs --format, or an extension such as .nersc or .lime");
    o.write.format = o.write.format ? o.write.format : QCU_FORMAT_NERSC;
    if (o.command == GENERATE && !(program_given(self, "lattice") && program_given(self, "beta")))
        program_fail(self, EXIT_USAGE, "generate needs --lattice and --beta");
    if (o.command == GENERATE && o.write.format == QCU_FORMAT_SU2HMC &&
        !program_given(self, "colours"))
        o.file.colours = 2;
    if (o.command == GENERATE && !program_given(self, "seed"))
        o.seed = program_fresh_seed(self);
    o.has_boundary = program_given(self, "boundary");
    memcpy(o.file.phi, o.boundary.phi, sizeof o.file.phi);
    memcpy(o.file.phi_prime, o.boundary.phi_prime, sizeof o.file.phi_prime);
    o.file.cg = o.boundary.cg;
    o.file.communicator = self->context.communicator;
    return o;
}
