/* From a gauge field to a file. The links stream into a temporary file one time slice at a time,
 * which gets its name only when it has been read back and found as written. */
#ifndef QCU_IO_WRITE_H
#define QCU_IO_WRITE_H

#include "framing.h"
#include "read.h"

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
    info->format = format;
    info->colours = context->colours;
    info->precision = params->precision ? params->precision : usual;
    info->has_checksum = any_kind || format == QCU_FORMAT_MILC;
    info->seed = params->seed;
    info->trajectory = params->trajectory;
    for (int label = 0; params->labels && label < QCU_LABEL_COUNT; ++label)
        memcpy(info->labels.text[label], params->labels->text[label], QCU_NOTE_SIZE - 1);
    snprintf(info->note, QCU_NOTE_SIZE, "%s", note);
    file->rows = context->colours - (su2hmc || params->two_rows);
    file->big_endian = any_kind;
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
           QCU_FILE_CHECK(file,
                          !su2hmc || !qcu_su2hmc_named_lattice(file->path, named) ||
                              memcmp(named, info->lattice, sizeof named) == 0,
                          QCU_ERROR_MISMATCH, "the name states another lattice than the field's");
}

/* Collective: whether the file can hold these links, and what its header says about them. */
QCU_PRIVATE bool qcu_check_links_fit(const qcu_gauge *gauge, qcu_file *file) {
    qcu_context *context = gauge->context;
    const bool single = file->info.precision == QCU_F32, shortened = file->rows < context->colours;
    const double most_defect2 = !shortened ? (double)INFINITY : single ? 4e-11 : 1e-26;
    qcu_link_faults faults = QCU_ZEROED;
    file->info.plaquette = qcu_plaquettes_of(gauge).mean;
    file->info.link_trace = qcu_link_means_of(gauge).trace;
    if (single || shortened)
        faults = qcu_count_faults(gauge, most_defect2, single ? 1e76 : (double)INFINITY);
    const double unfit = faults.unfit,
                 damaged = file->info.format == QCU_FORMAT_SU2HMC ? faults.damaged : 0;
    const bool hidden_boundary = qcu_has_hidden_boundary(gauge);
    file->info.boundary =
        gauge->time_boundary == QCU_DEAD_SLICE ? QCU_FILE_OPEN : QCU_FILE_PERIODIC;
    return qcu_all_ok(context, true) &&
           QCU_FILE_CHECK(file, !hidden_boundary, QCU_ERROR_MISMATCH,
                          "the field has a boundary in time that the file would lose") &&
           QCU_FILE_CHECK(
               file, unfit == 0, QCU_ERROR_MISMATCH, "%.0f links are %s", unfit,
               !shortened ? "too large for f32"
               : context->colours == 2
                   ? "not of the form ((a, b), (-b*, a*)), which is all that su2hmc's format holds"
                   : "not in SU(3) to this precision, so two rows would not hold them") &&
           QCU_FILE_CHECK(file, damaged == 0, QCU_ERROR_MISMATCH,
                          "%.0f links are not in SU(2), so the file would read as damaged",
                          damaged);
}

/* Collective: the links, which also give the checksum. Returns the CRC of this rank's bytes. */
QCU_PRIVATE uint32_t qcu_stream_links_out(const qcu_gauge *gauge, qcu_slices *s, qcu_file *file) {
    qcu_context *context = gauge->context;
    uint32_t crc = 0;
    bool ok = true;
    for (int t = 0; ok && t < context->geometry.extent[3]; ++t) {
        qcu_launch_link_move(gauge, &s->view, t, QCU_EXPORT);
        qcu_device_copy(&context->device, s->data, s->copy, s->copy ? s->bytes : 0);
        qcu_device_wait(&context->device);
        qcu_convert_slice(&context->geometry, file, t, QCU_TO_DISK, s->data, &s->checksum);
        crc = qcu_crc(crc, s->data, s->bytes);
        ok = qcu_write_slice(s, t);
    }
    qcu_total_checksum(&context->comm, &s->checksum, file->checksum);
    return crc;
}

/* Rank 0 moves head and foot, and adds them to its CRC. */
QCU_PRIVATE uint32_t qcu_move_frame(const qcu_temporary *temporary, const qcu_frame *frame,
                                    qcu_disk_direction direction, uint32_t crc) {
    const qcu_file *file = temporary->file;
    const size_t head = (size_t)file->data_offset;
    if (temporary->comm->rank != 0 || file->error->status != QCU_OK)
        return crc;
    if (qcu_file_move(file, direction, 0, frame->bytes, head))
        qcu_file_move(file, direction, file->data_offset + qcu_file_link_bytes(file),
                      frame->bytes + head, frame->length - head);
    return qcu_crc(crc, frame->bytes, frame->length);
}

/* Collective: whether each rank finds in the temporary file what it has handed over. */
QCU_PRIVATE void qcu_verify_written(const qcu_temporary *temporary, const qcu_slices *s,
                                    const qcu_frame *frame, uint32_t written) {
    uint32_t crc = 0;
    for (int t = 0; t < s->context->geometry.extent[3] && qcu_read_slice(s, t); ++t)
        crc = qcu_crc(crc, s->data, s->bytes);
    QCU_FILE_CHECK(temporary->file, qcu_move_frame(temporary, frame, QCU_FROM_DISK, crc) == written,
                   QCU_ERROR_FILE, "writing failed: the file does not read back as it was written");
}

/* Collective. The head is laid out twice: for its length, and when the checksum is known. */
QCU_PRIVATE void qcu_write_file(const qcu_gauge *gauge, qcu_temporary *temporary) {
    qcu_file *file = temporary->file;
    qcu_slices s = QCU_ZEROED;
    qcu_frame frame = QCU_ZEROED;
    file->data_offset = (int64_t)qcu_frame_file(file, &frame);
    frame.room = frame.length + 1;
    frame.length = 0;
    frame.bytes = (char *)qcu_host_allocate(file->error, frame.room, 1);
    if (qcu_open_slices(gauge->context, &s, file) && frame.bytes &&
        qcu_temporary_begin(temporary)) {
        const uint32_t links = qcu_stream_links_out(gauge, &s, file);
        qcu_frame_file(file, &frame);
        const uint32_t written = qcu_move_frame(temporary, &frame, QCU_TO_DISK, links);
        if (qcu_temporary_reopen(temporary))
            qcu_verify_written(temporary, &s, &frame, written);
        qcu_temporary_publish(temporary);
    }
    qcu_close_slices(&s);
    qcu_host_free(frame.bytes);
}

/* Collective: checks the request, and starts the temporary file from it. */
QCU_PRIVATE bool qcu_plan_file(qcu_context *context, const char *path,
                               const qcu_write_params *params, qcu_temporary *temporary) {
    static const qcu_write_params none = QCU_ZEROED;
    qcu_file *file = temporary->file;
    const qcu_file_info *info = &file->info;
    params = params ? params : &none;
    file->error = &context->comm.error;
    file->path = path;
    temporary->comm = &context->comm;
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
    qcu_file file = QCU_ZEROED;
    qcu_temporary temporary = QCU_ZEROED;
    temporary.file = &file;
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(context, QCU_REQUIRE_OWN(context, gauge, "gauge")) &&
        qcu_plan_file(context, path, params, &temporary) && qcu_check_links_fit(gauge, &file))
        qcu_write_file(gauge, &temporary);
    qcu_temporary_end(&temporary);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_check_write(qcu_context *context, const char *path,
                                   const qcu_write_params *params) {
    qcu_file file = QCU_ZEROED;
    qcu_temporary temporary = QCU_ZEROED;
    temporary.file = &file;
    if (qcu_enter(context, __func__) && qcu_plan_file(context, path, params, &temporary) &&
        qcu_temporary_begin(&temporary))
        qcu_temporary_reopen(&temporary);
    qcu_temporary_end(&temporary);
    return qcu_leave(context);
}

#endif
