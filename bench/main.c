/* qcu-bench: the table of cases, their selection and their report. */
#include "bench.h"
#include "json_line.h"
#include "options.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: qcu-bench [options]\n"
    "\n"
    "Times the library's kernels after checking their results, and sets each time against the\n"
    "least bytes that the work must move at the memory bandwidth measured in the same run.\n";

typedef struct row {
    const char *family, *unit;
    bench_case run;
    qcu_storage storage;
    int extent; /* of the lattice extent^4; 0 for 24^3 x 32 */
} row;

#define CHOICE(family, extent)                                                                     \
    { family, "ratio", bench_choice, QCU_F64, extent }
#define CHOICES(variant, extent)                                                                   \
    CHOICE("choice1." variant, extent), CHOICE("choice12." variant, extent)

static const row rows[] = {
    {"hop.f64", "us", bench_hop, QCU_F64, 32},
    {"hop.f32", "us", bench_hop, QCU_F32, 32},
    {"hop.i16", "us", bench_hop, QCU_I16, 32},
    {"hop12.f64", "us", bench_hop12, QCU_F64, 32},
    {"hop12.f32", "us", bench_hop12, QCU_F32, 32},
    {"hop12.i16", "us", bench_hop12, QCU_I16, 32},
    {"blas.axpy.f64", "us", bench_axpy, QCU_F64, 32},
    {"blas.triple_cg_update.f32", "us", bench_triple_cg_update, QCU_F32, 32},
    {"blas.axpy_norm.f32", "us", bench_axpy_norm, QCU_F32, 32},
    {"clover_build.f64", "us", bench_clover_build, QCU_F64, 32},
    {"halo.hop.f32", "ratio", bench_halo_hop, QCU_F32, 32},
    {"halo.bicgstab", "ratio", bench_halo_bicgstab, QCU_F64, 16},
    {"bicgstab", "us", bench_bicgstab, QCU_F64, 8},
    {"bicgstab", "us", bench_bicgstab, QCU_F64, 16},
    {"bicgstab", "us", bench_bicgstab, QCU_F64, 32},
    {"cg", "us", bench_cg, QCU_F64, 32},
    {"bicgstab12", "us", bench_bicgstab12, QCU_F64, 32},
    {"shifts12.f64", "us", bench_shifts12, QCU_F64, 32},
    {"shifts12.f32", "us", bench_shifts12, QCU_F32, 32},
    {"solve", "s", bench_solve, QCU_F64, 32},
    {"propagator", "s", bench_propagator, QCU_F64, 32},
    {"propagator.1342", "s", bench_default_propagator, QCU_F64, 32},
    {"propagator.1348", "s", bench_default_propagator, QCU_F64, 32},
    {"memory", "B/site", bench_solve_memory, QCU_F64, 32},
    {"mg.setup", "s", bench_mg_setup, QCU_F64, 32},
    {"mg.solve", "s", bench_mg_solve, QCU_F64, 32},
    {"mg.solve12", "s", bench_mg_solve12, QCU_F64, 32},
    {"mg.propagator", "s", bench_mg_propagator, QCU_F64, 32},
    CHOICES("all.1250", 32),
    CHOICES("all.1300", 32),
    CHOICES("all.1325", 32),
    CHOICES("all.1335", 32),
    CHOICES("all.1342", 32),
    CHOICES("all.1348", 32),
    CHOICES("all.1350", 32),
    CHOICES("all.135032", 32),
    CHOICES("second.1342", 32),
    CHOICES("second.1348", 32),
    CHOICES("third.1342", 32),
    CHOICES("third.1348", 32),
    CHOICES("twisted.1342", 32),
    CHOICES("twisted.135032", 32),
    CHOICES("long.1342", 24),
    CHOICES("long.1348", 24),
    CHOICES("1342", 16),
    CHOICES("1348", 16),
    CHOICES("1342", 48),
    CHOICES("1348", 48),
    {"su2.half.f32", "us", bench_su2_half, QCU_F32, 32},
    {"su2.half.f64", "us", bench_su2_half, QCU_F64, 32},
    {"su2.gorkov.f32", "us", bench_su2_gorkov, QCU_F32, 32},
    {"su2.gorkov.f64", "us", bench_su2_gorkov, QCU_F64, 32},
    {"su2.arrays.half.f32", "us", bench_su2_half_arrays, QCU_F32, 32},
    {"su2.arrays.half.f64", "us", bench_su2_half_arrays, QCU_F64, 32},
    {"su2.arrays.gorkov.f32", "us", bench_su2_gorkov_arrays, QCU_F32, 32},
    {"su2.arrays.gorkov.f64", "us", bench_su2_gorkov_arrays, QCU_F64, 32},
    {"su2.cg", "us", bench_su2_cg, QCU_F64, 32},
    {"su2.even_odd.half", "ratio", bench_su2_half_gain, QCU_F64, 32},
    {"su2.even_odd.gorkov", "ratio", bench_su2_gorkov_gain, QCU_F64, 32},
    {"clover_derivative.f64", "us", bench_clover_derivative, QCU_F64, 32},
    {"clover_force.f64", "us", bench_clover_force, QCU_F64, 32},
    {"gauge_force.wilson", "us", bench_gauge_force, QCU_F64, 32},
    {"gauge_force.symanzik", "us", bench_gauge_force, QCU_F64, 32},
    {"heat_bath", "us", bench_heat_bath, QCU_F64, 32},
    {"over_relaxation", "us", bench_over_relaxation, QCU_F64, 32},
    {"stout", "us", bench_stout, QCU_F64, 32},
    {"stout_force", "us", bench_stout_force, QCU_F64, 32},
    {"su2.trajectory", "s", bench_su2_trajectory, QCU_F64, 16},
    {"trajectory", "s", bench_two_plus_one, QCU_F64, 24},

    {"import.links", "us", bench_import, QCU_F64, 32},
    {"import.links.tmlqcd", "us", bench_import, QCU_F64, 32},
    {"import.links.openqcd", "us", bench_import, QCU_F64, 32},
    {"import.spinor", "us", bench_import, QCU_F64, 32},
    {"import.spinor.tmlqcd", "us", bench_import, QCU_F64, 32},
    {"import.pinned.links", "ratio", bench_import, QCU_F64, 32},
    {"import.pinned.spinor", "ratio", bench_import, QCU_F64, 32},
    {"einsum.f64", "us", bench_einsum, QCU_F64, 32},
    {"einsum.f32", "us", bench_einsum, QCU_F32, 32},
    {"einsum.mesons", "us", bench_einsum_mesons, QCU_F64, 32},
    {"gaussian12", "us", bench_gaussian12, QCU_F64, 32},
    {"flow", "us", bench_flow, QCU_F64, 32},
    {"charge", "us", bench_charge, QCU_F64, 32},
    {"ape", "us", bench_link_smearing, QCU_F64, 32},
    {"hyp", "us", bench_link_smearing, QCU_F64, 32},
    {"gauge_fix", "us", bench_gauge_fix, QCU_F64, 32},
    {"mesons", "us", bench_mesons, QCU_F64, 32},
    {"nucleon", "us", bench_nucleon, QCU_F64, 32},
    {"eigen64", "s", bench_eigen64, QCU_F64, 32},
    {"hisq.hop.f64", "us", bench_hisq_hop, QCU_F64, 32},
    {"hisq.hop.f32", "us", bench_hisq_hop, QCU_F32, 32},
    {"hisq.hop.i16", "us", bench_hisq_hop, QCU_I16, 32},
    {"hisq.hop12.i16", "us", bench_hisq_hop, QCU_I16, 32},
    {"hisq.cg", "us", bench_hisq_cg, QCU_F64, 32},
    {"hisq.cg12", "us", bench_hisq_cg, QCU_F64, 32},
    {"hisq.links", "us", bench_hisq_links, QCU_F64, 32},
    {"hisq.force", "us", bench_hisq_force, QCU_F64, 32},
    {"mobius.schur.f32", "us", bench_moebius_schur, QCU_F32, 32},
    {"mobius.schur.i16", "us", bench_moebius_schur, QCU_I16, 32},
    {"mobius.ls8.schur.f32", "us", bench_moebius_schur, QCU_F32, 32},
    {"mobius.ls8.schur.i16", "us", bench_moebius_schur, QCU_I16, 32},
    {"mobius.ls16.schur.f32", "us", bench_moebius_schur, QCU_F32, 32},
    {"mobius.ls16.schur.i16", "us", bench_moebius_schur, QCU_I16, 32},
    {"mobius.ls24.schur.f32", "us", bench_moebius_schur, QCU_F32, 32},
    {"mobius.ls24.schur.i16", "us", bench_moebius_schur, QCU_I16, 32},
    {"mobius.cg", "us", bench_moebius_cg, QCU_F64, 32},
    {"mobius.force", "us", bench_moebius_force, QCU_F64, 32},
    {"calls", "ratio", bench_calls, QCU_F64, 32},
    {"write.nersc", "ratio", bench_file, QCU_F64, 32},
    {"write.ildg", "ratio", bench_file, QCU_F64, 32},
    {"read.nersc", "ratio", bench_file, QCU_F64, 16},
    {"read.nersc", "ratio", bench_file, QCU_F64, 32},
    {"read.ildg", "ratio", bench_file, QCU_F64, 32},
    {"read.milc", "ratio", bench_file, QCU_F64, 32},
    {"cpu.schur.f32", "share", bench_schur, QCU_F32, 0},
    {"cpu.schur.f64", "share", bench_schur, QCU_F64, 0},
    {"cpu.schur.f32", "hops", bench_schur, QCU_F32, 16},
    {"cpu.gauge_force.wilson", "hops", bench_gauge_force, QCU_F64, 16},
    {"cpu.gauge_force.symanzik", "hops", bench_gauge_force, QCU_F64, 16},
    {"cpu.stout_force", "hops", bench_stout_force, QCU_F64, 16},
    {"cpu.link_update", "hops", bench_link_update, QCU_F64, 16},
    {"cpu.heat_bath", "hops", bench_heat_bath, QCU_F64, 16},
    {"cpu.clover_build", "hops", bench_clover_build, QCU_F64, 16},
    {"cpu.clover_force", "hops", bench_clover_force, QCU_F64, 16},
    {"cpu.einsum.mesons", "hops", bench_einsum_mesons, QCU_F64, 16},
    {"cpu.gaussian12", "hops", bench_gaussian12, QCU_F64, 16},
    {"cpu.flow", "hops", bench_flow, QCU_F64, 16},
    {"cpu.charge", "hops", bench_charge, QCU_F64, 16},
    {"cpu.ape", "hops", bench_link_smearing, QCU_F64, 16},
    {"cpu.hyp", "hops", bench_link_smearing, QCU_F64, 16},
    {"cpu.gauge_fix", "hops", bench_gauge_fix, QCU_F64, 16},
    {"cpu.mesons", "hops", bench_mesons, QCU_F64, 16},
    {"cpu.nucleon", "hops", bench_nucleon, QCU_F64, 16},
    {"cpu.hisq.hop.f32", "hops", bench_hisq_hop, QCU_F32, 16},
    {"cpu.hisq.links", "hops", bench_hisq_links, QCU_F64, 16},
    {"cpu.hisq.force", "hops", bench_hisq_force, QCU_F64, 16},
    {"cpu.mobius.schur.f32", "hops", bench_moebius_schur, QCU_F32, 16},
    {"cpu.read.nersc", "ratio", bench_file, QCU_F64, 16},
    {"cpu.read.ildg", "ratio", bench_file, QCU_F64, 16},
    {"cpu.write.nersc", "ratio", bench_file, QCU_F64, 16},
    {"cpu.write.ildg", "ratio", bench_file, QCU_F64, 16},
    {"cpu.calls", "ratio", bench_calls, QCU_F64, 16},
    {"cpu.choice12.1348", "ratio", bench_choice, QCU_F64, 8},
    {"cpu.propagator.1348", "hops", bench_default_propagator, QCU_F64, 16},
};

enum { ROWS = COUNT_OF(rows), ID_SIZE = 64 };

typedef struct selection {
    row row;
    char id[ID_SIZE];
} selection;

static selection selected(row r) {
    selection s = {.row = r};
    snprintf(s.id, ID_SIZE, r.extent ? "%s.%d" : "%s", r.family, r.extent);
    return s;
}

static int select_cases(const char *pattern, bool cuda, selection chosen[ROWS]) {
    int count = 0;
    for (int i = 0; i < ROWS; ++i) {
        const bool for_cpu = strncmp(rows[i].family, "cpu.", 4) == 0;
        chosen[count] = selected(rows[i]);
        count += pattern ? fnmatch(pattern, chosen[count].id, 0) == 0 && !(cuda && for_cpu)
                         : cuda != for_cpu;
    }
    const char *dot = pattern ? strrchr(pattern, '.') : NULL;
    for (int i = 0; count == 0 && dot && i < ROWS; ++i) {
        row resized = rows[i];
        resized.extent = (int)strtol(dot + 1, NULL, 10);
        chosen[0] = selected(resized);
        count = rows[i].extent && strcmp(chosen[0].id, pattern) == 0;
    }
    return count;
}

static void report(const bench *b, const row *r, measurement m, double bandwidth) {
    const double floor_seconds = m.least_bytes / bandwidth, share = floor_seconds / m.seconds;
    const double value = strcmp(r->unit, "us") == 0      ? 1e6 * m.seconds
                         : strcmp(r->unit, "share") == 0 ? share
                         : strcmp(r->unit, "ratio") == 0 || strcmp(r->unit, "hops") == 0
                             ? m.seconds / m.baseline
                         : strcmp(r->unit, "B/site") == 0 ? m.bytes_per_site
                                                          : m.seconds;
    if (b->program->json) {
        json_t *json = json_line();
        json_put(json, "case", json_string(b->id));
        json_put(json, "value", json_of_real(value));
        json_put(json, "unit", json_string(r->unit));
        json_put(json, "device", json_of_text(qcu_context_describe(b->context).device_name));
        json_put(json, "seconds", json_of_real(m.seconds));
        json_put(json, "bandwidth", json_of_real(bandwidth));
        json_put(json, "error", json_of_real(m.error));
        if (m.least_bytes > 0) {
            json_put(json, "least_bytes", json_of_real(m.least_bytes));
            json_put(json, "floor_seconds", json_of_real(floor_seconds));
            json_put(json, "share", json_of_real(share));
        }
        if (m.iterations > 0)
            json_put(json, "iterations", json_integer(m.iterations));
        if (m.f64_iterations > 0) {
            json_put(json, "f64_iterations", json_integer(m.f64_iterations));
            json_put(json, "counts", json_boolean(!m.too_many_iterations));
        }
        if (m.steps > 0)
            json_put(json, "steps", json_integer(m.steps));
        if (m.first_seconds > 0)
            json_put(json, "first_seconds", json_of_real(m.first_seconds));
        if (m.bytes_per_site > 0)
            json_put(json, "bytes_per_site", json_of_real(m.bytes_per_site));
        if (m.baseline > 0)
            json_put(json, "baseline_seconds", json_of_real(m.baseline));
        for (qcu_method method = QCU_AUTO; method < QCU_METHOD_COUNT; ++method)
            if (m.named[method] > 0)
                json_put(json, qcu_method_name(method), json_of_real(m.named[method]));
        if (m.profile)
            json_put(json, "profile", m.profile);
        json_print_line(json, NULL);
    } else {
        json_decref(m.profile);
        printf("%-30s %9.4g %-6s", b->id, value, r->unit);
        if (m.least_bytes > 0)
            printf(" %10.1f %6.2f", 1e6 * floor_seconds, share);
        else
            printf(" %10s %6s", "-", "-");
        printf(" %8.1e", m.error);
        if (m.iterations > 0)
            printf("  %d iterations", m.iterations);
        if (m.f64_iterations > 0)
            printf(", %d in f64%s", m.f64_iterations,
                   m.too_many_iterations ? ": too many to count" : "");
        puts("");
    }
    fflush(stdout);
}

static void run_case(const program *self, const selection *s, double bandwidth, bool first) {
    bench b = {.program = self, .id = s->id, .storage = s->row.storage, .params = self->context};
    for (int mu = 0; mu < 4; ++mu)
        b.params.lattice[mu] = s->row.extent ? s->row.extent : mu < 3 ? 24 : 32;
    if (strstr(s->id, ".long."))
        b.params.lattice[3] = 64;
    b.params.colours = strncmp(s->id, "su2.", 4) == 0 ? 2 : 3;
    bench_open(&b);
    measurement m = s->row.run(&b);
    b.storage = QCU_F64;
    b.shape = (qcu_site_shape){0};
    if (strcmp(s->row.unit, "hops") == 0)
        m.baseline = 2 * bench_hop(&b).seconds;
    program_progress(self, "", 0, 0, 0);
    if (self->prints && !self->json && first)
        printf("%s, %.1f GB/s a rank\n\n%-30s %16s %10s %6s %8s\n",
               qcu_context_describe(b.context).device_name, 1e-9 * bandwidth, "case",
               "value       ", "floor (us)", "share", "error");
    if (self->prints)
        report(&b, &s->row, m, bandwidth);
    bench_close(&b);
}

static bool back_end_is_cuda(const program *self) {
    bench b = {.program = self, .params.lattice = {2, 2, 2, 2}};
    bench_open(&b);
    const bool cuda = qcu_context_describe(b.context).cuda;
    bench_close(&b);
    return cuda;
}

_Noreturn static void list_cases(const program *self) {
    for (int i = 0; self->prints && i < ROWS; ++i)
        puts(selected(rows[i]).id);
    program_exit(self, EXIT_SUCCESS);
}

typedef struct bench_options {
    const char *patterns[ROWS];
    int pattern_count;
    bool list;
} bench_options;

static void read_case(const option_value *value, void *options) {
    bench_options *o = options;
    if (o->pattern_count == ROWS)
        program_fail(value->program, EXIT_USAGE, "--case can be given at most %d times", ROWS);
    o->patterns[o->pattern_count++] = value->text;
}

typedef bench_options option_target;
static const option_row option_rows[] = {
    {.help = "Options"},
    {"case", "GLOB", READ_ALL(read_case),
     "the cases to run, such as 'hop.*' (default: this back end's). An id ends in the extent, and "
     "a whole id may name another: hop.f32.24. Give it again for more cases",
     .repeats = true},
    {"list", NULL, READ_FLAG(list), "print the ids"}};
static const command_line syntax = {
    .usage = usage, .rows = option_rows, .count = COUNT_OF(option_rows)};

int main(int argc, char **argv) {
    program self = program_start("qcu-bench", &argc, &argv);
    bench_options o = {0};
    program_read_options(&self, &syntax, argc, argv, &o);
    if (o.list)
        list_cases(&self);
    static selection chosen[ROWS * ROWS];
    const bool cuda = back_end_is_cuda(&self);
    int count = 0;
    for (int i = 0; i == 0 || i < o.pattern_count; ++i) {
        const int found = select_cases(o.patterns[i], cuda, chosen + count);
        if (found == 0)
            program_fail(
                &self, EXIT_USAGE,
                "no case of this build matches \"%s\"; --list prints the ids, and cpu.* needs "
                "a CPU build",
                o.patterns[i]);
        count += found;
    }
    const double bandwidth = bench_bandwidth(&self), started = program_seconds();
    for (int i = 0; i < count; ++i) {
        program_progress(&self, "cases", i, count, started);
        run_case(&self, &chosen[i], bandwidth, i == 0);
    }
    program_exit(&self, EXIT_SUCCESS);
}
