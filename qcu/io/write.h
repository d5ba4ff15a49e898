/* From a gauge field to a file. The links stream into a temporary file one time slice at a time,
 * which gets its name only when it has been read back and found as written. */
#ifndef QCU_IO_WRITE_H
#define QCU_IO_WRITE_H

#include "framing.h"
#include "read.h"
#include "temporary.h"

/* The header's content, but for what the links give; false if the format cannot hold it. */
QCU_PRIVATE bool qcu_describe_file(qcu_context *context, const qcu_write_params *params,
                                   qcu_file *file) {
    qcu_file_info *info = &file->info;
    const qcu_format stated = params->format ? params->format : qcu_format_of_path(file->path),
                     format = stated ? stated : QCU_FORMAT_NERSC;
    const bool nersc = format == QCU_FORMAT_NERSC, any_kind = nersc || format == QCU_FORMAT_ILDG,
               su2hmc = format == QCU_FORMAT_SU2HMC;
    const qcu_storage usual = format == QCU_FORMAT_MILC ? QCU_F32 : QCU_F64;
    const char *note = params->note ? params->note : "", *name = qcu_format_name(format);
    int named[4];
    memcpy(info->lattice, context->geometry.global, sizeof info->lattice);
    qcu_set_format(file, format, context->colours, params->precision ? params->precision : usual,
                   any_kind);
    info->has_checksum = any_kind || format == QCU_FORMAT_MILC;
    info->seed = params->seed;
    info->trajectory = params->trajectory;
    for (int label = 0; params->labels && label < QCU_LABEL_COUNT; ++label)
        memcpy(info->labels.text[label], params->labels->text[label], QCU_NOTE_SIZE - 1);
    snprintf(info->note, QCU_NOTE_SIZE, "%s", note);
    file->rows -= su2hmc || params->two_rows;
    return QCU_CHECK(context,
                     any_kind || su2hmc || format == QCU_FORMAT_MILC ||
                         format == QCU_FORMAT_OPENQCD,
                     QCU_ERROR_UNSUPPORTED,
                     "format is %s, but only nersc, ildg, milc, openqcd and su2hmc can be written",
                     name) &&
           QCU_REQUIRE(context, any_kind || context->colours == (su2hmc ? 2 : 3),
                       "the format %s needs %s colours", name, su2hmc ? "two" : "three") &&
           QCU_REQUIRE(context,
                       info->precision == usual || (any_kind && info->precision == QCU_F32),
                       "the format %s cannot hold %s", name, qcu_storage_name(info->precision)) &&
           QCU_REQUIRE(context, !params->two_rows || (nersc && context->colours == 3),
                       "two_rows needs the format nersc and three colours") &&
           QCU_REQUIRE(context,
                       !*note ||
                           (any_kind && strlen(note) < QCU_NOTE_SIZE && !strpbrk(note, "\r\n")),
                       "note must be one line of fewer than %d bytes, and the format nersc or ildg",
                       QCU_NOTE_SIZE) &&
           QCU_REQUIRE(context, params->trajectory >= 0, "trajectory is negative") &&
           QCU_FILE_MATCH(file,
                          !su2hmc || !qcu_su2hmc_named_lattice(file->path, named) ||
                              memcmp(named, info->lattice, sizeof named) == 0,
                          "the name states another lattice than the field's");
}

/* Collective: whether the file can hold these links, and what its header says about them. */
QCU_PRIVATE bool qcu_check_links_fit(const qcu_gauge *gauge, qcu_file *file) {
    qcu_context *context = gauge->context;
    const bool single = file->info.precision == QCU_F32, shortened = file->rows < context->colours;
    const double most_defect2 = !shortened ? (double)INFINITY : single ? 4e-11 : 1e-26;
    qcu_link_faults faults = QCU_ZEROED;
    file->info.plaquette = qcu_header_plaquette(gauge, file->info.format);
    file->info.link_trace = qcu_link_means_of(gauge).trace;
    if (single || shortened)
        faults = qcu_count_faults(gauge, most_defect2, single ? 1e76 : (double)INFINITY);
    const double unfit = faults.unfit,
                 damaged = file->info.format == QCU_FORMAT_SU2HMC ? faults.damaged : 0;
    const bool hidden_boundary = qcu_has_hidden_boundary(gauge);
    file->info.boundary = qcu_has_zero_slice(gauge) ? QCU_FILE_OPEN : QCU_FILE_PERIODIC;
    return qcu_all_ok(context, true) &&
           QCU_FILE_MATCH(file, !hidden_boundary,
                          "the field has a boundary in time that the file would lose") &&
           QCU_FILE_MATCH(
               file, unfit == 0, "%.0f links are %s", unfit,
               !shortened ? "too large for f32"
               : context->colours == 2
                   ? "not of the form ((a, b), (-b*, a*)), which is all that su2hmc's format holds"
                   : "not in SU(3) to this precision, so two rows would not hold them") &&
           QCU_FILE_MATCH(file, damaged == 0,
                          "%.0f links are not in SU(2), so the file would read as damaged",
                          damaged);
}

/* Rank 0 writes its own part of a slice as it converts it, and then each other rank's in turn. */
QCU_PRIVATE void qcu_send_slice(qcu_slices *s, int t, qcu_fingerprint *print) {
    qcu_comm *comm = s->file->comm;
    int origin[4];
    memcpy(origin, s->scope.context->geometry.origin, sizeof origin);
    for (qcu_piece p = QCU_ZEROED; qcu_next_piece(s, origin, t, &p);) {
        qcu_add_to_checksum(&s->checksum, s->file, p.site, s->data + p.start, p.bytes);
        qcu_swap_bytes(s->file, s->data + p.start, p.bytes);
        if (print)
            *print = qcu_add_to_fingerprint(*print, s->data + p.start, p.bytes);
        if (comm->rank == 0)
            qcu_file_move(s->file, QCU_TO_DISK, p.offset, s->data + p.start, p.bytes);
    }
    if (comm->rank > 0) {
        qcu_comm_send(comm, origin, sizeof origin, 0);
        qcu_comm_send(comm, s->data, s->bytes, 0);
    }
    for (int sender = 1; comm->rank == 0 && sender < comm->size; ++sender) {
        qcu_comm_receive(comm, origin, sizeof origin, sender);
        qcu_comm_receive(comm, s->data, s->bytes, sender);
        for (qcu_piece p = QCU_ZEROED; qcu_next_piece(s, origin, t, &p);)
            qcu_file_move(s->file, QCU_TO_DISK, p.offset, s->data + p.start, p.bytes);
    }
}

QCU_PRIVATE void qcu_write_slice(qcu_slices *s, const qcu_gauge *gauge, int t,
                                 qcu_fingerprint *print) {
    qcu_launch_link_move(gauge, &s->view, t, QCU_EXPORT);
    qcu_device_copy(&gauge->context->device, s->data, s->copy, s->copy ? s->bytes : 0);
    qcu_device_wait(&gauge->context->device);
    qcu_send_slice(s, t, print);
}

/* Rank 0 moves head and foot, and adds them to its fingerprint. */
QCU_PRIVATE qcu_fingerprint qcu_move_frame(const qcu_file *file, qcu_frame *frame,
                                           qcu_disk_direction direction, qcu_fingerprint print) {
    const size_t head = (size_t)file->data_offset;
    if (file->comm->rank != 0)
        return print;
    qcu_file_move(file, direction, 0, frame->bytes, head);
    qcu_file_move(file, direction, file->data_offset + qcu_file_data_bytes(file),
                  frame->bytes + head, frame->length - head);
    return qcu_add_to_fingerprint(print, frame->bytes, frame->length);
}

/* Each rank must find in the file what it has handed over. */
QCU_PRIVATE void qcu_verify_written(const qcu_slices *s, qcu_frame *frame,
                                    qcu_fingerprint written) {
    const qcu_geometry *g = &s->scope.context->geometry;
    qcu_fingerprint found = QCU_ZEROED;
    for (int t = 0; t < g->extent[3]; ++t)
        for (qcu_piece p = QCU_ZEROED; qcu_next_piece(s, g->origin, t, &p);) {
            qcu_file_move(s->file, QCU_FROM_DISK, p.offset, s->data, p.bytes);
            found = qcu_add_to_fingerprint(found, s->data, p.bytes);
        }
    found = qcu_move_frame(s->file, frame, QCU_FROM_DISK, found);
    QCU_FILE_CHECK(s->file, memcmp(&found, &written, sizeof found) == 0, QCU_ERROR_FILE,
                   "writing failed: the file does not read back as it was written");
}

/* Collective. The head is laid out twice: for its length, and when the checksum is known. */
QCU_PRIVATE void qcu_write_file(const qcu_gauge *gauge, qcu_temporary *temporary) {
    qcu_context *context = gauge->context;
    qcu_file *file = &temporary->file;
    qcu_slices s = QCU_ZEROED;
    qcu_fingerprint written = QCU_ZEROED;
    qcu_frame *frame = QCU_NEW(context, qcu_frame, 1);
    if (qcu_open_slices(context, &s, file) && frame && qcu_temporary_begin(temporary)) {
        file->data_offset = (int64_t)qcu_frame_file(file, frame);
        qcu_wrap_ghosts(gauge);
        for (int t = 0; t < context->geometry.extent[3] && qcu_all_ok(context, true); ++t)
            qcu_write_slice(&s, gauge, t, &written);
        qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
        qcu_total_checksum(file, &s.checksum, file->checksum);
        qcu_frame_file(file, frame);
        written = qcu_move_frame(file, frame, QCU_TO_DISK, written);
        if (qcu_temporary_reopen(temporary))
            qcu_verify_written(&s, frame, written);
        qcu_temporary_publish(temporary);
    }
    qcu_close_slices(&s);
    qcu_host_free(frame);
}

/* Collective: checks the request, and starts the temporary file from it. */
QCU_PRIVATE bool qcu_plan_file(qcu_context *context, const char *path,
                               const qcu_write_params *params, qcu_temporary *temporary) {
    static const qcu_write_params none = QCU_ZEROED;
    qcu_file *file = &temporary->file;
    const qcu_file_info *info = &file->info;
    params = params ? params : &none;
    file->comm = &context->comm;
    file->path = path;
    temporary->overwrite = params->overwrite;
    for (int label = 0; params->labels && label < QCU_LABEL_COUNT; ++label)
        qcu_require_same_text(context, params->labels->text[label], "params->labels");
    return qcu_all_ok(context,
                      QCU_REQUIRE(context, path && *path, "path is NULL or empty") &&
                          qcu_describe_file(context, params, file) &&
                          qcu_require_same_text(context, path, "path") &&
                          qcu_require_same_text(context, info->note, "params->note") &&
                          qcu_require_same(context, info->format, "params->format") &&
                          qcu_require_same(context, info->precision, "params->precision") &&
                          QCU_REQUIRE_SAME(context, params->two_rows) &&
                          QCU_REQUIRE_SAME(context, params->overwrite) &&
                          QCU_REQUIRE_SAME(context, params->seed) &&
                          QCU_REQUIRE_SAME(context, params->trajectory));
}

QCU_API qcu_status qcu_gauge_write(qcu_context *context, const qcu_gauge *gauge, const char *path,
                                   const qcu_write_params *params) {
    qcu_temporary temporary = QCU_ZEROED;
    if (QCU_BEGIN(context, QCU_OWN(context, gauge)) &&
        qcu_plan_file(context, path, params, &temporary) &&
        qcu_check_links_fit(gauge, &temporary.file))
        qcu_write_file(gauge, &temporary);
    qcu_temporary_end(&temporary);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_check_write(qcu_context *context, const char *path,
                                   const qcu_write_params *params) {
    qcu_temporary temporary = QCU_ZEROED;
    if (qcu_enter(context, __func__) && qcu_plan_file(context, path, params, &temporary) &&
        qcu_temporary_begin(&temporary))
        qcu_temporary_reopen(&temporary);
    qcu_temporary_end(&temporary);
    return qcu_leave(context);
}

#endif
