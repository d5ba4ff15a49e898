#include "gauge_options.h"
#include "time_boundary.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static const char usage[] =
    "Usage: qcu-gauge info FILE...\n"
    "       qcu-gauge convert IN OUT [--format F]\n"
    "       qcu-gauge generate OUT --lattice 8x8x8x16 --beta B [--count N]\n"
    "       qcu-gauge flow FILE... [--step EPS --steps N | --until TIME|t0|w0]\n"
    "       qcu-gauge smear IN OUT --links LINKS\n"
    "       qcu-gauge loops FILE... --max R,T [--links LINKS]\n"
    "       qcu-gauge fix IN OUT --landau|--coulomb\n"
    "\n"
    "Checks, converts, makes or measures gauge files. Lists are in the order x, y, z, t.\n";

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

static const char *const action_names[] = {"wilson", "symanzik", "iwasaki"};
static const double action_c1[] = {0, QCU_SYMANZIK, QCU_IWASAKI};

static void read_action(const option_value *value, void *c1) {
    *(double *)c1 = action_c1[option_choice(value, action_names, COUNT_OF(action_names))];
}

const char *action_name(double c1) { return action_names[(c1 != 0) + (c1 == QCU_IWASAKI)]; }

static void read_until(const option_value *value, void *to) {
    flow_end *end = to;
    if (isalpha((unsigned char)value->text[strspn(value->text, " ")]))
        end->scales = option_set(value, (const char *[]){"t0", "w0"}, 2);
    else
        option_numbers(value, 1, 0, "a flow time, t0 or w0", &end->time);
    if (end->time < 0)
        option_refuse(value, "needs a flow time from 0 on");
}

static void read_max(const option_value *value, void *to) {
    static const char example[] = "two whole numbers from 1 up, such as 4,8";
    double sizes[2];
    option_numbers(value, 2, 3, example, sizes);
    if (sizes[0] < 1 || sizes[1] < 1)
        option_refuse(value, "needs %s", example);
    memcpy(to, (int[]){(int)sizes[0], (int)sizes[1]}, 2 * sizeof(int));
}

enum {
    WRITING = 1 << CONVERT | 1 << GENERATE | 1 << SMEAR | 1 << FIX,
    READING = (2 << FIX) - 1 - (1 << GENERATE),
    MANY_FILES = 1 << INFO | 1 << FLOW | 1 << LOOPS
};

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
     "take a stored antiperiodic sign out of the links",
     .commands = 1 << CONVERT | 1 << SMEAR | 1 << LOOPS | 1 << FIX},

    {.help = "Boundaries. An openQCD file with fixed ones needs --phi-prime, and HiRep's its ct as "
             "--cg"},
    BOUNDARY_ROWS(boundary, .commands = READING | WRITING),

    {.help = "Writing"},
    {"format", "F", READ(read_output_format, qcu_format, write.format),
     "nersc, ildg, milc (always f32), openqcd or su2hmc (default: OUT's extension, where .lime is "
     "ildg; all but convert fall back on nersc)",
     .commands = WRITING},
    {"precision", "f64", READ_PRECISION(write.precision), "or f32, for nersc and ildg",
     .commands = WRITING},
    {"two-rows", NULL, READ_FLAG(write.two_rows),
     "for nersc; refused unless the links are in SU(3)", .commands = WRITING},
    {"overwrite", NULL, READ_FLAG(write.overwrite), "replace OUT if it exists",
     .commands = WRITING},

    {.help = "A quenched field"},
    {"beta", "B", READ_REAL(beta), "the coupling", .commands = 1 << GENERATE},
    {"action", "wilson", READ(read_action, double, c1),
     "or symanzik, iwasaki; also of the flow. With those two a step is a trajectory of HMC",
     .commands = 1 << GENERATE | 1 << FLOW},
    {"sweeps", "60", READ_COUNT(sweeps),
     "heat-bath steps from a hot start, each with four over-relaxations",
     .commands = 1 << GENERATE},
    {"seed", "N", READ_SEED(seed), "the random seed (default: a fresh one, which is printed)",
     .commands = 1 << GENERATE},

    {"count", "N", READ_POSITIVE_COUNT(count),
     "an ensemble of N fields, numbered in their names. The same command goes on after a stop",
     .commands = 1 << GENERATE},
    {"every", "20", READ_POSITIVE_COUNT(every), "the steps between them",
     .commands = 1 << GENERATE},

    {.help = "The gradient flow"},
    {"until", "t0,w0", READ(read_until, flow_end, until),
     "a flow time, or the scales that it must reach", .commands = 1 << FLOW},
    {"steps", "N", READ_COUNT(steps), "in place of --until", .commands = 1 << FLOW},
    {"step", "EPS", READ_POSITIVE(step), "fixes the third-order step, which otherwise adapts",
     .commands = 1 << FLOW},
    {"reference", "0.3", READ_POSITIVE(reference), "the value that defines t0 and w0",
     .commands = 1 << FLOW},
    {"slices", NULL, READ_FLAG(slices), "energy and charge on each time slice too, in the JSON",
     .commands = 1 << FLOW},

    {.help = "Smearing, loops and gauge fixing"},
    {"links", "LINKS", READ_LINKS(links), LINKS_HELP, .commands = 1 << SMEAR | 1 << LOOPS},
    {"max", "R,T", READ(read_max, int *, max), "the largest Wilson loop", .commands = 1 << LOOPS},
    {"landau", NULL, READ_FLAG(landau), "maximise the trace of all links", .commands = 1 << FIX},
    {"coulomb", NULL, READ_FLAG(coulomb), "or of those in space", .commands = 1 << FIX},
    {"tol", "1e-14", READ_POSITIVE(tolerance),
     "on theta; for the flow 5e-4, on a link's error in an adaptive step",
     .commands = 1 << FIX | 1 << FLOW},
    {"max-iter", "100000", READ_POSITIVE_COUNT(max_iterations), "of the gauge fixing",
     .commands = 1 << FIX},

    {.help = "Running"},
    {"memory", "20GB", READ_BYTES(memory_limit), "use at most this much per rank",
     .commands = READING | WRITING}};
static const command_line syntax = {
    .usage = usage, .rows = rows, .count = COUNT_OF(rows), .most_operands = INT_MAX};

static void read_command(const program *self, gauge_options *o) {
    static const char *const commands[] = {"info",  "convert", "generate", "flow",
                                           "smear", "loops",   "fix"};
    static const char *const no_input = NULL;
    const int count = self->operand_count;
    if (count == 0)
        program_fail(self, EXIT_USAGE,
                     "give a command: info, convert, generate, flow, smear, loops or fix");
    const option_value command = {
        .program = self, .name = "the command", .text = self->operands[0]};
    o->command = (gauge_command)option_choice(&command, commands, COUNT_OF(commands));
    const bool many = MANY_FILES >> o->command & 1, generating = o->command == GENERATE;
    if (many ? count < 2 : count != 3 - generating)
        program_fail(self, EXIT_USAGE, "%s takes %s", commands[o->command],
                     many         ? "FILE..."
                     : generating ? "OUT"
                                  : "IN and OUT");
    o->inputs = generating ? &no_input : (const char *const *)self->operands + 1;
    o->input_count = many ? count - 1 : 1;
    o->out = many ? NULL : self->operands[count - 1];
    for (const option_row *row = rows; row < rows + COUNT_OF(rows); ++row)
        if (row->name && program_given(self, row->name) && !(row->commands >> o->command & 1))
            program_fail(self, EXIT_USAGE, "%s takes no --%s", command.text, row->name);
}

static void check_measurement(const program *self, gauge_options *o) {
    static const char *const needed[] = {[SMEAR] = "links", [LOOPS] = "max", [FIX] = NULL};
    static const char *const exclusive[][2] = {
        {"steps", "until"}, {"step", "tol"}, {"landau", "coulomb"}};
    if (needed[o->command] && !program_given(self, needed[o->command]))
        program_fail(self, EXIT_USAGE, "%s needs --%s", self->operands[0], needed[o->command]);
    for (int i = 0; i < COUNT_OF(exclusive); ++i)
        if (program_given(self, exclusive[i][0]) && program_given(self, exclusive[i][1]))
            program_fail(self, EXIT_USAGE, "give --%s or --%s, not both", exclusive[i][0],
                         exclusive[i][1]);
    if (o->command == FIX && !o->landau && !o->coulomb)
        program_fail(self, EXIT_USAGE, "fix needs --landau or --coulomb");
    if (program_given(self, "every") && !o->count)
        program_fail(self, EXIT_USAGE, "--every needs --count");
    if (!program_given(self, "tol"))
        o->tolerance = o->command == FIX ? 1e-14 : QCU_FLOW_TOLERANCE;
    if (!program_given(self, "until"))
        o->until = o->steps < 0 ? (flow_end){0, UNTIL_T0 | UNTIL_W0} : (flow_end){INFINITY, 0};
}

gauge_options read_gauge_options(program *self, int argc, char **argv) {
    gauge_options o = {
        .sweeps = 60, .every = 20, .steps = -1, .reference = 0.3, .links = NO_SMEARING};
    program_read_options(self, &syntax, argc, argv, &o);
    read_command(self, &o);
    check_measurement(self, &o);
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
