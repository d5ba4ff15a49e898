/* qcu-su2hmc: su2hmc's simulation, with its files and conventions. */
#include "options.h"
#include "su2hmc_files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: qcu-su2hmc --lattice 8x8x8x16 [options] [midout]\n"
    "\n"
    "Stands in for su2hmc: two colours and two flavours, with a chemical potential and a\n"
    "diquark source. The input file holds\n"
    "\n"
    "    dt beta akappa jqq c_sw fmu aNf stepl ntraj istart icheck iread\n"
    "\n"
    "in su2hmc's units: c_sw is twice the usual one, and dt is for the generators sigma_a.\n"
    "The run goes on from config.*.<iread> unless iread is 0, and writes config.*, bose.*,\n"
    "fermi.*, diq.* and Output.* in the current folder. In Output.*, dH is old minus new.\n";

/* Relative, where su2hmc's are absolute. */
#define FORCE_TOLERANCE 1e-7
#define ENERGY_TOLERANCE 1e-10
#define MEASUREMENT_TOLERANCE 1e-8

/* What is averaged over the run. */
enum {
    ACCEPTED,
    DH,
    DH2,
    WEIGHT,
    WEIGHT2,
    GUIDANCE,
    ACCEPTANCE,
    PBP,
    VELOCITY2,
    ACTION,
    ENERGY,
    DENSITY,
    AVERAGES
};

typedef struct run {
    program program;
    int lattice[4];
    uint64_t seed;
    su2hmc_input input;
    model model;
    simulation simulation;
    run_files files;
    qcu_spinor *noise;
    double means[AVERAGES];
} run;

typedef run option_target;
static const option_row rows[] = {
    {.help = "Options"},
    {"lattice", "8x8x8x16", READ_EXTENTS(lattice), "x, y, z and t, with equal spatial extents"},
    {"seed", "N", READ_SEED(seed),
     "default: that of the run in this folder, or else a fresh one, which is printed"},
    {"integrator", "omf2", READ_INTEGRATOR(model.integrators[OUTER_SCALE]), "or leapfrog, omf4"},
    {"max-iter", "100000", READ_POSITIVE_COUNT(model.solver.max_iterations),
     "a solve that fails ends the run"}};
static const command_line syntax = {
    .usage = usage, .rows = rows, .count = COUNT_OF(rows), .most_operands = 1};

static void read_options(run *r, int argc, char **argv) {
    program *self = &r->program;
    program_read_options(self, &syntax, argc, argv, r);
    if (r->lattice[0] == 0)
        program_fail(self, EXIT_USAGE, "--lattice is needed");
    if (r->lattice[1] != r->lattice[0] || r->lattice[2] != r->lattice[0])
        program_fail(
            self, EXIT_USAGE,
            "--lattice needs equal spatial extents, since su2hmc's file names state only one");
    r->input = read_su2hmc_input(self, self->operand_count > 0 ? self->operands[0] : "midout");
}

/* With the generators sigma_a / 2, the same trajectory has twice the length. */
static void set_up(run *r) {
    const su2hmc_input *in = &r->input;
    simulation *s = &r->simulation;
    r->model.action.beta = in->beta;
    r->model.quark = (qcu_dirac_params){.kappa = in->akappa,
                                        .csw = in->c_sw / 2,
                                        .chemical_potential = in->fmu,
                                        .diquark = {in->jqq, 0}};
    r->model.length = 2 * in->dt * in->stepl;
    r->model.solver.force_tolerance = FORCE_TOLERANCE;
    r->model.solver.energy_tolerance = ENERGY_TOLERANCE;
    r->model.solver.whole_lattice = true;
    simulation_open(s, &r->program, r->lattice, 2, &r->model, UNMONITORED);
    simulation_check(
        s, qcu_spinor_create(s->context, &(qcu_spinor_params){.kind = QCU_GORKOV}, &r->noise));
    open_run_files(&r->files, s, in, program_given(&r->program, "seed") ? &r->seed : NULL);
}

static void write_parameters(run *r) {
    const su2hmc_input *in = &r->input;
    add_lines(
        &r->files.logs, OUTPUT,
        "ksize = %d ksizet = %d Nf = 1 Halo =0\nTime step dt = %e Trajectory length = %e\nNo. of "
        "Trajectories = %d β = %e\nκ = %e μ = %e\nDiquark source = %e Clover coefficient = %e\n"
        "Stopping Residuals: Guidance: %e Acceptance: %e, Estimator: %e\nSeed = %" PRIu64 "\n",
        r->lattice[0], r->lattice[3], in->dt, in->dt * in->stepl, in->ntraj, in->beta, in->akappa,
        in->fmu, in->jqq, in->c_sw, FORCE_TOLERANCE, ENERGY_TOLERANCE, MEASUREMENT_TOLERANCE,
        r->files.chain.seed);
}

typedef struct record {
    qcu_trajectory_result update;
    qcu_plaquettes plaquettes;
    qcu_complex_f64 polyakov;
    qcu_quark_observables quarks;
} record;

static record make_trajectory(run *r, int trajectory) {
    simulation *s = &r->simulation;
    qcu_random random = simulation_random(r->files.chain.stream, trajectory);
    record found = {.update = simulation_update(s, trajectory, r->input.stepl, &random)};
    found.plaquettes = simulation_plaquettes(s);
    simulation_check(s, qcu_polyakov_loop(s->context, s->gauge, 3, &found.polyakov));
    simulation_check(s, qcu_source_noise(s->context, r->noise, QCU_NOISE_GAUSSIAN, &random));
    simulation_check(
        s, qcu_measure_quarks(s->context, s->pair, r->noise,
                              &(qcu_solve_params){.tolerance = MEASUREMENT_TOLERANCE,
                                                  .max_iterations = r->model.solver.max_iterations},
                              &found.quarks));
    return found;
}

/* su2hmc's gauge action lacks the constant 6 beta per site. */
static void write_record(run *r, int trajectory, const record *found) {
    const qcu_trajectory_result *u = &found->update;
    const qcu_quark_observables *q = &found->quarks;
    const double volume = pow(r->lattice[0], 3) * r->lattice[3], dh = -u->energy_change;
    const double values[AVERAGES] = {u->accepted,
                                     dh,
                                     dh * dh,
                                     exp(dh),
                                     exp(2 * dh),
                                     (double)u->force_iterations / r->input.stepl,
                                     u->energy_iterations / 2.0,
                                     q->chiral_condensate.mean,
                                     u->kinetic_energy / (6 * volume),
                                     u->action / volume - 6 * r->input.beta,
                                     q->energy_density.mean,
                                     q->number_density.mean};
    for (int i = 0; i < AVERAGES; ++i)
        r->means[i] += values[i] / r->input.ntraj;
    run_logs *logs = &r->files.logs;
    for (log_kind i = BOSE; trajectory == 1 && i < SERIES; ++i)
        add_lines(logs, i, "%s", series_headings[i]);
    if (trajectory > r->files.last_saved)
        add_lines(logs, OUTPUT,
                  "dH = %e dS = %e\nMeasure (CG) %d Update (CG) %.3f Hamiltonian (CG) %.3f\n", dh,
                  -u->action_change, q->iterations, values[GUIDANCE], values[ACCEPTANCE]);
    add_lines(logs, BOSE, "%e\t%e\t%e\n", found->plaquettes.spatial, found->plaquettes.temporal,
              found->polyakov.re);
    add_lines(logs, FERMI, "%e\t%e\t%e\n", values[PBP], values[ENERGY], values[DENSITY]);
    add_lines(logs, DIQ, "%e\n", q->diquark_condensate.mean);
}

static void print_heading(const run *r) {
    const su2hmc_input *in = &r->input;
    printf("start      %s\nseed       %" PRIu64 "\naction     beta %.15g, akappa %.15g, jqq %.15g, "
           "c_sw %.15g, fmu %.15g\nversion    qcu " QCU_VERSION "\n\n",
           in->iread > 0    ? r->files.start.text
           : in->istart > 0 ? "hot"
                            : "cold",
           r->files.chain.seed, in->beta, in->akappa, in->jqq, in->c_sw, in->fmu);
    printf("%10s %14s %9s %10s %9s %9s %9s\n", "trajectory", "dH (old - new)", "accepted",
           "plaquette", "Re(qq)", "denf", "seconds");
}

static json_t *settings_json(const run *r) {
    const su2hmc_input *in = &r->input;
    json_t *settings = json_line();
    json_put(settings, "beta", json_of_real(in->beta));
    json_put(settings, "akappa", json_of_real(in->akappa));
    json_put(settings, "jqq", json_of_real(in->jqq));
    json_put(settings, "c_sw", json_of_real(in->c_sw));
    json_put(settings, "fmu", json_of_real(in->fmu));
    json_put(settings, "dt", json_of_real(in->dt));
    json_put(settings, "stepl", json_integer(in->stepl));
    put_simulation_settings(settings, &r->simulation, &r->model, r->files.start.text,
                            r->files.chain.seed);
    return settings;
}

static void print_record(const run *r, int trajectory, const record *found, double seconds) {
    const qcu_trajectory_result *u = &found->update;
    const qcu_quark_observables *q = &found->quarks;
    if (r->program.json) {
        json_t *results = trajectory_json(trajectory, -u->energy_change, u->accepted,
                                          found->plaquettes.mean, seconds);
        json_put(results, "avplaqs", json_of_real(found->plaquettes.spatial));
        json_put(results, "avplaqt", json_of_real(found->plaquettes.temporal));
        json_put(results, "poly", json_of_real(found->polyakov.re));
        json_put(results, "pbp", json_of_real(q->chiral_condensate.mean));
        json_put(results, "endenf", json_of_real(q->energy_density.mean));
        json_put(results, "denf", json_of_real(q->number_density.mean));
        json_put(results, "qq", json_of_real(q->diquark_condensate.mean));
        json_print_line(results, settings_json(r));
    } else {
        printf("%10d %14.4g %9s %10.6f %9.5f %9.5f %9.3g\n", trajectory, -u->energy_change,
               u->accepted ? "yes" : "no", found->plaquettes.mean, q->diquark_condensate.mean,
               q->number_density.mean, seconds);
    }
}

static void write_averages(run *r) {
    const double *m = r->means, others = fmax(r->input.ntraj - 1, 1);
    add_lines(
        &r->files.logs, OUTPUT,
        "Averages for the last %d trajectories\nNumber of acceptances: %ld\tAverage Trajectory "
        "Length = %e\n<dH>=%e+/-%e\t<exp(dH)>=%e+/-%e\tTrajectory cost=N_cg/dt =%e\n"
        "Average number of congrad iter guidance: %.3f acceptance %.3f\npsibarpsi = %e\nMean "
        "Square Velocity = %e\tAction Per Site = %e\nEnergy Density = %e\tNumber Density %e\n",
        r->input.ntraj, lround(m[ACCEPTED] * r->input.ntraj), r->input.dt * r->input.stepl, m[DH],
        sqrt(fmax(m[DH2] - m[DH] * m[DH], 0) / others), m[WEIGHT],
        sqrt(fmax(m[WEIGHT2] - m[WEIGHT] * m[WEIGHT], 0) / others), m[GUIDANCE] / r->input.dt,
        m[GUIDANCE], m[ACCEPTANCE], m[PBP], m[VELOCITY2], m[ACTION], m[ENERGY], m[DENSITY]);
}

int main(int argc, char **argv) {
    run r = {.program = program_start("qcu-su2hmc", &argc, &argv)};
    read_options(&r, argc, argv);
    set_up(&r);
    if (r.program.prints && !r.program.json)
        print_heading(&r);
    program_flush(&r.program);
    const double started = program_seconds();
    const int last = r.input.iread + r.input.ntraj, saved = r.files.last_saved;
    for (int trajectory = r.input.iread + 1; trajectory <= last; ++trajectory) {
        if (trajectory - 1 == saved) {
            set_later_lines_aside(&r.files.logs, saved, r.files.chain);
            write_parameters(&r);
        }
        const double begun = program_seconds();
        program_progress(&r.program, "trajectories", trajectory - 1 - r.input.iread, r.input.ntraj,
                         started);
        const record found = make_trajectory(&r, trajectory);
        program_progress(&r.program, "", 0, 0, 0);
        write_record(&r, trajectory, &found);
        if (r.program.prints)
            print_record(&r, trajectory, &found, program_seconds() - begun);
        program_flush(&r.program);
        if (trajectory % r.input.icheck == 0 || trajectory == saved)
            save_configuration(&r.files, trajectory);
    }
    if (last > saved)
        write_averages(&r);
    /* The averages then stay when the run goes on. */
    if (last > saved && last % r.input.icheck == 0)
        add_bookmark(&r.files.logs, last, r.files.chain);
    qcu_spinor_destroy(r.noise);
    simulation_close(&r.simulation);
    program_exit(&r.program, EXIT_SUCCESS);
}
