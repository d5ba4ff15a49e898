/* qcu-propagator: a quark propagator from a point or a smeared source, and its correlators. */
#include "job.h"
#include "many_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char file_suffix[] = ".propagator.lime";

void check(const job *j, qcu_status status) {
    program_check(&j->program, j->field.context, status);
}

static void *zeroed(const job *j, size_t per_slice, size_t size) {
    void *memory = calloc(per_slice * (size_t)j->info.lattice[3], size);
    program_require(&j->program, memory != NULL, "out of memory");
    return memory;
}

static void contract(job *j) {
    const propagator_options *o = &j->options;
    const quark_lines lines = {&j->propagators[QUARK], &j->propagators[j->lines - 1]};
    const qcu_momentum_list momenta = {o->momentum_count, o->momenta[0]};
    qcu_context *context = j->field.context;
    for (int i = 0; i < CHANNELS; ++i)
        if (j->found.correlators[i])
            check(j, contract_channel(context, i, lines, &momenta, j->found.correlators[i]));
    if (o->mesons)
        check(j, contract_local_mesons(context, lines, j->found.mesons));
    if (o->pcac)
        check(j, qcu_pcac_mass(context, lines.quark, lines.antiquark, j->found.pcac));
}

/* With --quark-links it keeps the smeared links alive. */
static void create_dirac(job *j, const links_option *links) {
    const propagator_options *o = &j->options;
    qcu_context *context = j->field.context;
    qcu_gauge *smeared = NULL;
    qcu_dirac_destroy(j->dirac);
    j->dirac = NULL;
    if (o->fermion.kind == WILSON) {
        check(j, create_valence_dirac(context, j->field.gauge, links, &o->dirac, &j->dirac));
        return;
    }
    qcu_status status = smear_valence_links(context, j->field.gauge, links, &smeared);
    status = status ? status
                    : create_fermion_dirac(context, smeared ? smeared : j->field.gauge, &o->fermion,
                                           o->quark, o->dirac.boundary, &j->dirac);
    qcu_gauge_destroy(smeared);
    check(j, status);
}

/* On unit links and zero fields, so that bad options and a lack of memory show at once. */
static void rehearse(job *j) {
    const propagator_options *o = &j->options;
    qcu_context *context = j->field.context;
    qcu_spinor *source = NULL;
    qcu_memory_need need;
    if (o->fermion.kind != WILSON)
        create_dirac(j, &(links_option){0});
    check(j, qcu_solve_memory(context, &o->dirac, &(qcu_spinor_params){.kind = o->kind}, &o->solve,
                              &need));
    qcu_status status = qcu_spinor_create(context, NULL, &source);
    status = status ? status : qcu_source_point(context, source, o->source, 0, 0);
    status = status ? status : smear_spinors(j, source);
    qcu_spinor_destroy(source);
    check(j, status);
    if (j->propagators[QUARK].columns && (o->channels || o->mesons || o->pcac))
        contract(j);
    check(j, qcu_context_trim(context));
    if (o->save)
        check(j, qcu_check_write(context,
                                 path_to_save(&j->program, o->save, o->gauge, file_suffix).text,
                                 &(qcu_write_params){QCU_FORMAT_NERSC, .overwrite = o->overwrite}));
}

static void prepare(job *j) {
    const propagator_options *o = &j->options;
    measurements *found = &j->found;
    const bool whole = !is_staggered(&o->fermion) &&
                       (o->channels || o->mesons || o->pcac || o->smear_sink || o->save || o->load);
    for (int i = 0; i < CHANNELS; ++i) {
        const char *obstacle = channel_obstacle(i, j->info.colours, o->kind, o->dirac.twist);
        if (o->channels >> i & 1 && obstacle)
            program_fail(&j->program, EXIT_USAGE, "the channel %s %s", channel_names[i], obstacle);
    }
    j->sums = zeroed(j, QCU_LOCAL_MESONS, sizeof *j->sums);
    j->overlaps = zeroed(j, 1, sizeof *j->overlaps);
    found->slice_norms = zeroed(j, 1, sizeof *found->slice_norms);
    found->pion = o->kind == QCU_FOUR_SPIN ? zeroed(j, 1, sizeof *found->pion) : NULL;
    found->pcac = o->pcac ? zeroed(j, 1, sizeof *found->pcac) : NULL;
    found->midpoint = o->fermion.kind == MOBIUS ? zeroed(j, 2, sizeof *found->midpoint) : NULL;
    found->residual_mass = found->midpoint ? found->midpoint + j->info.lattice[3] : NULL;
    found->mesons = o->mesons ? zeroed(j, MESONS, sizeof *found->mesons) : NULL;
    for (int i = 0; i < CHANNELS; ++i)
        if (o->channels >> i & 1)
            found->correlators[i] =
                zeroed(j, 3 * (size_t)o->momentum_count, sizeof **found->correlators);
    for (int which = 0; whole && which < j->lines; ++which)
        check(j, qcu_propagator_create(j->field.context, o->kind, &j->propagators[which]));
    rehearse(j);
}

static void release(job *j) {
    void *const arrays[] = {j->sums,       j->overlaps,     j->found.slice_norms, j->found.pion,
                            j->found.pcac, j->found.mesons, j->found.midpoint};
    for (int i = 0; i < COUNT_OF(arrays); ++i)
        free(arrays[i]);
    for (int i = 0; i < CHANNELS; ++i)
        free(j->found.correlators[i]);
    for (int which = 0; which < LINES; ++which)
        qcu_propagator_destroy(&j->propagators[which]);
    qcu_dirac_destroy(j->dirac);
    qcu_gauge_destroy(j->smearing_links);
    close_gauge_file(&j->field);
    memset(&j->field, 0, sizeof *j - offsetof(job, field));
}

static void save(const job *j) {
    const propagator_options *o = &j->options;
    const qcu_dirac_params *q = &o->dirac;
    line note = {"qcu-propagator 1:"};
    add_fermion_words(&note, &o->fermion);
    if (o->fermion.kind == WILSON)
        add_text(&note, " kappa=%s csw=%s clover=%s", exact_text(q->kappa).text,
                 exact_text(q->csw).text, clover_kind_name(q->clover));
    else
        add_numbers(&note, "mass", &o->quark.mass, 1);
    add_text(
        &note,
        " twist=%s mu=%s bc=%.200s links=%s smear=%s,%d smear-links=%s tol=%g%.400s file=%.800s",
        exact_text(q->twist).text, exact_text(q->chemical_potential).text,
        boundaries_text(q->boundary).text, o->quark_links.text, exact_text(o->smear_width).text,
        o->smear_steps, o->smear_links.text, o->solve.tolerance, boundary_words(&o->boundary).text,
        o->gauge ? o->gauge : "");
    check(j,
          qcu_propagator_write(j->field.context, &j->propagators[QUARK],
                               path_to_save(&j->program, o->save, o->gauge, file_suffix).text,
                               &(qcu_write_params){.overwrite = o->overwrite, .note = note.text}));
}

/* A loaded propagator counts only if it solves this run's system. */
static void solve_or_load(job *j) {
    const propagator_options *o = &j->options;
    const saved_path loaded =
        o->load ? path_to_save(&j->program, o->load, o->gauge, file_suffix) : (saved_path){""};
    qcu_field_file_info file = {0};
    if (o->load)
        check(j, qcu_propagator_read(j->field.context, &j->propagators[QUARK], loaded.text, &file));
    solve_columns(j);
    for (int i = 0; o->load && i < j->found.columns; ++i)
        program_require(&j->program,
                        j->found.results[i].residual <= 1.01 * o->solve.tolerance + 1e-15,
                        "%s has the residual %.1e here, so it is not of these links, options and "
                        "--tol. Its note is: %.600s",
                        loaded.text, j->found.results[i].residual, file.note);
    for (int which = 0; which < LINES; ++which) {
        memcpy(j->propagators[which].source, o->source, sizeof o->source);
        j->propagators[which].diquark = o->dirac.diquark;
    }
}

static void smear_sink(job *j) {
    const qcu_meson pion = qcu_meson_of("5", "5");
    const qcu_propagator *s = j->propagators;
    for (int which = 0; which < j->lines; ++which)
        check(j, smear_spinors(j, s[which].columns));
    check(j, qcu_spinor_slice_norms(j->field.context, s->columns, 3, j->found.slice_norms));
    if (j->lines == 2)
        check(j, qcu_contract_mesons(j->field.context, s, s + 1, 1, &pion, NULL, j->overlaps));
    for (int t = 0; j->found.pion && t < j->info.lattice[3]; ++t)
        j->found.pion[t] = j->lines == 2 ? j->overlaps[t].re : j->found.slice_norms[t];
}

static void solve_spinors(job *j) {
    solve_or_load(j);
    if (j->options.save)
        save(j);
    if (j->options.smear_sink)
        smear_sink(j);
    contract(j);
}

static void run(void *state, const char *path) {
    job *j = state;
    const propagator_options *o = &j->options;
    j->options = j->given;
    j->options.gauge = path;
    make_field(j, prepare, release);
    qcu_context *context = j->field.context;
    qcu_plaquettes plaquettes;
    check(j, qcu_plaquette(context, j->field.gauge, &plaquettes));
    j->found.plaquette = plaquettes.mean;
    j->found.cut_in_time |= o->dirac.boundary[3].kind == QCU_BOUNDARY_OPEN;
    if (o->smear_links.smearing.steps) {
        check(j, qcu_gauge_create(context, &j->smearing_links));
        check(j, qcu_smear_links(context, j->field.gauge, &o->smear_links.smearing,
                                 j->smearing_links));
    }
    create_dirac(j, &o->quark_links);
    (is_staggered(&o->fermion) ? solve_staggered : solve_spinors)(j);
    if (j->program.prints)
        (j->program.json ? print_propagator_json : print_propagator_table)(context, o, &j->found);
}

static void clean_up(void *j) { release(j); }

int main(int argc, char **argv) {
    job j = {.program = program_start("qcu-propagator", &argc, &argv)};
    j.given = read_propagator_options(&j.program, argc, argv);
    program_run_on_files(
        &j.program, j.given.gauge ? (const char *const *)j.program.operands : &j.given.gauge,
        j.given.gauge ? j.program.operand_count : 1, (file_work){run, clean_up, &j});
}
