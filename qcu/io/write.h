/* From a gauge field to a file. */
#ifndef QCU_IO_WRITE_H
#define QCU_IO_WRITE_H

#include "framing.h"
#include "read.h"

/* Not collective. */
QCU_PRIVATE bool qcu_describe_file(qcu_context *context, const qcu_write_params *params,
                                   qcu_file *file) {
    qcu_file_info *info = &file->info;
    const qcu_format format = params->format ? params->format : QCU_FORMAT_NERSC;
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
                       !*note || (nersc && strlen(note) < QCU_NOTE_SIZE && !strpbrk(note, "\r\n")),
                       "note must be one line of fewer than %d bytes, and the format nersc",
                       QCU_NOTE_SIZE) &&
           QCU_FILE_CHECK(file,
                          !su2hmc || !qcu_su2hmc_named_lattice(file->path, named) ||
                              memcmp(named, info->lattice, sizeof named) == 0,
                          QCU_ERROR_MISMATCH, "the name states another lattice than the field's");
}

/* Collective: whether the file can hold these links, and what its header says about them. */
QCU_PRIVATE bool qcu_survey_links(const qcu_gauge *gauge, qcu_file *file) {
    qcu_context *context = gauge->context;
    const bool single = file->info.precision == QCU_F32, shortened = file->rows < context->colours;
    const qcu_scan_arguments arguments = {gauge->links, 0,
                                          !shortened ? (double)INFINITY
                                          : single   ? 4e-11
                                                     : 1e-26,
                                          single ? 1e76 : (double)INFINITY};
    file->info.plaquette = qcu_plaquettes_of(gauge).mean;
    file->info.link_trace = qcu_link_means_of(gauge).trace;
    const double unfit = single || shortened
                             ? qcu_total(context, QCU_PICK_F64(count_unfit, context->colours),
                                         &arguments, 2 * (int64_t)context->geometry.sites)
                             : 0;
    return qcu_agree(context, true) &&
           QCU_FILE_CHECK(
               file, unfit == 0, QCU_ERROR_MISMATCH, "%.0f links are %s", unfit,
               !shortened ? "too large for f32"
               : context->colours == 2
                   ? "not of the form ((a, b), (-b*, a*)), which is all that su2hmc's format holds"
                   : "not in SU(3) to this precision, so two rows would not hold them");
}

/* Collective: the links, which also give the checksum. */
QCU_PRIVATE void qcu_stream_links_out(const qcu_gauge *gauge, qcu_file *file,
                                      const qcu_draft *draft) {
    qcu_context *context = gauge->context;
    qcu_slices s = QCU_ZEROED;
    bool ok = qcu_open_slices(context, &s, file, draft);
    for (int t = 0; ok && t < context->geometry.extent[3]; ++t) {
        qcu_launch_link_transfer(gauge, &s.view, t, true);
        qcu_device_copy(&context->device, s.data, s.copy.data, s.copy.bytes);
        qcu_device_wait(&context->device);
        qcu_convert_slice(&context->geometry, file, t, true, s.data, &s.checksum);
        ok = qcu_move_slice(&s, t);
    }
    qcu_finish_checksum(&context->team, &s.checksum, file->checksum);
    qcu_close_slices(&s);
}

/* Collective. A header's length does not depend on its checksum. */
QCU_PRIVATE void qcu_write_file(const qcu_gauge *gauge, qcu_file *file, bool overwrite) {
    qcu_team *team = &gauge->context->team;
    qcu_frame head, foot;
    qcu_draft draft;
    qcu_frame_file(file, &head, &foot);
    file->data_offset = (int64_t)head.length;
    if (qcu_draft_open(team, &draft, file, overwrite)) {
        qcu_stream_links_out(gauge, file, &draft);
        qcu_frame_file(file, &head, &foot);
        qcu_draft_put(&draft, 0, head.bytes, head.length);
        qcu_draft_put(
            &draft, file->data_offset + (int64_t)qcu_file_volume(file) * qcu_file_site_bytes(file),
            foot.bytes, foot.length);
    }
    qcu_draft_close(team, &draft, overwrite);
}

/* Collective: checks the request, and starts `file` from it. */
QCU_PRIVATE bool qcu_plan_file(qcu_context *context, const char *path,
                               const qcu_write_params *params, qcu_file *file) {
    static const qcu_write_params none = QCU_ZEROED;
    file->error = &context->team.error;
    file->path = path;
    params = params ? params : &none;
    const double choices[] = {(double)params->format, (double)params->precision,
                              (double)params->two_rows,
                              params->note ? (double)strlen(params->note) : 0};
    return qcu_agree(context, QCU_REQUIRE(context, path && *path, "path is NULL or empty") &&
                                  qcu_describe_file(context, params, file)) &&
           qcu_team_same(&context->team, choices, 4, "format, precision, two_rows or note");
}

QCU_API qcu_status qcu_gauge_write(qcu_context *context, const qcu_gauge *gauge, const char *path,
                                   const qcu_write_params *params) {
    qcu_file file = QCU_ZEROED;
    if (qcu_enter(context, __func__) &&
        qcu_agree(context, QCU_REQUIRE_OWN(context, gauge, "gauge")) &&
        qcu_plan_file(context, path, params, &file) && qcu_survey_links(gauge, &file))
        qcu_write_file(gauge, &file, params && params->overwrite);
    return qcu_leave(context);
}

QCU_API qcu_status qcu_check_write(qcu_context *context, const char *path,
                                   const qcu_write_params *params) {
    qcu_file file = QCU_ZEROED;
    if (qcu_enter(context, __func__) && qcu_plan_file(context, path, params, &file)) {
        qcu_draft draft;
        qcu_draft_open(&context->team, &draft, &file, params && params->overwrite);
        qcu_draft_discard(&draft);
    }
    return qcu_leave(context);
}

#endif
