/* The gauge field of qcu-propagator, and the lattice that it needs. */
#include "fields.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>

static void create_context(job *j) {
    propagator_options *o = &j->options;
    gauge_file *field = &j->field;
    field->info.colours = o->file.colours;
    memcpy(field->info.lattice, o->file.lattice, sizeof field->info.lattice);
    if (o->gauge && qcu_file_inspect(o->gauge, &o->file, &field->info) != QCU_OK)
        program_fail(&j->program, EXIT_FAILURE, "%s", field->info.message);
    complete_propagator_options(&j->program, &field->info, o);
    /* These options need boundaries, so the links are asked before a context can refuse them. */
    if (o->gauge && !o->boundary.kind && (o->boundary.cf != 0 || o->boundary.cg != 0)) {
        open_gauge_file(&j->program, o->gauge, &o->file, o->boundary, o->memory_limit, field);
        o->boundary.kind = field->boundary.kind;
        close_gauge_file(field);
        complete_propagator_options(&j->program, &field->info, o);
    }
    program_create_context(&j->program, &field->info, o->boundary, o->memory_limit,
                           &field->context);
    j->info = qcu_context_describe(j->field.context);
    if (o->kind == QCU_GORKOV && j->info.colours != 2)
        program_fail(&j->program, EXIT_USAGE, "--diquark needs two colours, but the field has %d",
                     j->info.colours);
    j->found.columns = (is_staggered(&o->fermion) ? 1
                        : o->kind == QCU_GORKOV   ? 8
                                                  : 4) *
                       j->info.colours;
    j->lines = o->kind == QCU_FOUR_SPIN && o->dirac.chemical_potential != 0 ? 2 : 1;
}

/* False if the links are open and the lattice is not. --bc alone asks for them as they are stored.
 */
static bool read_gauge(job *j) {
    const propagator_options *o = &j->options;
    const bool stated = program_given(&j->program, "boundary");
    qcu_file_info file;
    program_read_gauge_up_to(&j->program, j->field.context, j->field.gauge, o->gauge, &o->file,
                             &file, stated ? QCU_FILE_PERIODIC : QCU_FILE_OPEN);
    const bool as_stored = file.boundary == QCU_FILE_OPEN && !o->boundary.kind;
    if (as_stored && !o->has_boundaries)
        return false;
    j->found.cut_in_time |= as_stored;
    if (as_stored && o->source[3] % (j->info.lattice[3] - 1) == 0)
        program_fail(&j->program, EXIT_USAGE,
                     "%s has open boundaries in time, and the source is on one; give --source a t "
                     "from 1 to %d",
                     o->gauge, j->info.lattice[3] - 2);
    check_stored_signs(&j->program, o->gauge, &file);
    return true;
}

void make_field(job *j, void (*prepare)(job *j), void (*release)(job *j)) {
    propagator_options *o = &j->options;
    for (;;) {
        create_context(j);
        check(j, qcu_gauge_create(j->field.context, &j->field.gauge));
        prepare(j);
        if (!o->gauge)
            program_thermalise(&j->program, j->field.context, j->field.gauge, o->beta, o->sweeps,
                               o->seed);
        if (!o->gauge || read_gauge(j))
            return;
        release(j);
        o->boundary.kind = QCU_TIME_OPEN;
    }
}
