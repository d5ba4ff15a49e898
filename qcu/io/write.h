/* From a gauge field to a file. */
#ifndef QCU_IO_WRITE_H
#define QCU_IO_WRITE_H

#include "draft.h"
#include "framing.h"
#include "read.h"

/* Collective. */
QCU_PRIVATE bool qcu_describe_file(const qcu_gauge *gauge, const qcu_write_params *params,
                                   qcu_file *file) {
    qcu_context *context = gauge->context;
    qcu_file_info *info = &file->info;
    memcpy(info->lattice, context->geometry.global, sizeof info->lattice);
    info->format = params->format ? params->format : QCU_FORMAT_NERSC;
    info->colours = context->colours;
    info->precision = QCU_F64;
    info->seed = params->seed;
    const char *note = params->note ? params->note : "";
    snprintf(info->note, QCU_NOTE_SIZE, "%s", note);
    const bool first_row = info->format == QCU_FORMAT_SU2HMC;
    file->rows = first_row ? 1 : context->colours;
    file->big_endian = !first_row;
    if (!qcu_agree(
            context,
            QCU_CHECK(context,
                      first_row || info->format == QCU_FORMAT_NERSC ||
                          info->format == QCU_FORMAT_ILDG,
                      QCU_ERROR_UNSUPPORTED,
                      "format is %s, but only nersc, ildg and su2hmc can be written",
                      qcu_format_name(info->format)) &&
                QCU_REQUIRE(context, !first_row || context->colours == 2,
                            "su2hmc's format needs two colours") &&
                QCU_REQUIRE(context,
                            !*note || (info->format == QCU_FORMAT_NERSC &&
                                       strlen(note) < QCU_NOTE_SIZE && !strpbrk(note, "\r\n")),
                            "note must be one line of fewer than %d bytes, and the format nersc",
                            QCU_NOTE_SIZE)) ||
        !qcu_same_choice(context, info->format, "format"))
        return false;
    info->plaquette = qcu_plaquettes_of(gauge).mean;
    info->link_trace = qcu_link_means_of(gauge).trace;
    const qcu_gauge_arguments arguments = {context->geometry, gauge->links};
    const double lost = first_row
                            ? qcu_total(context, QCU_PICK_F64(count_incomplete, context->colours),
                                        &arguments, 2 * (int64_t)context->geometry.sites)
                            : 0;
    int named[4];
    return qcu_agree(context, true) &&
           qcu_agree(context, QCU_FILE_CHECK(file, lost == 0, QCU_ERROR_MISMATCH,
                                             "%.0f links are not of the form ((a, b), (-b*, a*)), "
                                             "which is all that su2hmc's format holds",
                                             lost) &&
                                  QCU_FILE_CHECK(
                                      file,
                                      !first_row || !qcu_su2hmc_named_lattice(file->path, named) ||
                                          memcmp(named, info->lattice, sizeof named) == 0,
                                      QCU_ERROR_MISMATCH,
                                      "the name states another lattice than the field's"));
}

/* Collective: this rank's links as the file holds them, and the checksum of all. */
QCU_PRIVATE bool qcu_encode_local_part(const qcu_gauge *gauge, qcu_file *file,
                                       unsigned char *data) {
    qcu_context *context = gauge->context;
    const qcu_layout layout = qcu_file_layout(file);
    void *const array = data;
    if (qcu_gauge_export_as(context, context->team.error.call, gauge, &array, &layout, QCU_LINKS) !=
        QCU_OK)
        return false;
    if (file->info.format == QCU_FORMAT_NERSC)
        qcu_checksum(context, file, data, file->checksum);
    if (file->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        qcu_swap_bytes(data, qcu_local_bytes(context, file), QCU_F64);
    if (file->info.format == QCU_FORMAT_ILDG)
        qcu_checksum(context, file, data, file->checksum);
    return true;
}

/* Collective. */
QCU_PRIVATE void qcu_write_file(qcu_context *context, qcu_file *file, unsigned char *data,
                                bool overwrite) {
    qcu_frame head = QCU_ZEROED, foot = QCU_ZEROED;
    qcu_draft draft;
    qcu_frame_file(file, &head, &foot);
    file->data_offset = (int64_t)head.length;
    if (qcu_draft_open(&context->team, &draft, file, overwrite)) {
        const size_t bytes = qcu_local_bytes(context, file);
        if (context->team.size == 1)
            qcu_draft_put(&draft, file->data_offset, data, bytes);
        else
            (void)qcu_move_parts(context, file, draft.path, data, true);
        qcu_draft_put(&draft, 0, head.bytes, head.length);
        qcu_draft_put(&draft, file->data_offset + (int64_t)bytes * context->team.size, foot.bytes,
                      foot.length);
    }
    qcu_draft_close(&context->team, &draft, overwrite);
}

QCU_API qcu_status qcu_gauge_write(qcu_context *context, const qcu_gauge *gauge, const char *path,
                                   const qcu_write_params *params) {
    static const qcu_write_params none = QCU_ZEROED;
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_file file = QCU_ZEROED;
    file.error = &context->team.error;
    file.path = path;
    params = params ? params : &none;
    if (qcu_agree(context, QCU_REQUIRE_OWN(context, gauge, "gauge") &&
                               QCU_REQUIRE(context, path && *path, "path is NULL or empty")) &&
        qcu_describe_file(gauge, params, &file)) {
        unsigned char *data =
            (unsigned char *)qcu_host_allocate(file.error, qcu_local_bytes(context, &file), 1);
        if (qcu_agree(context, data != NULL) && qcu_encode_local_part(gauge, &file, data))
            qcu_write_file(context, &file, data, params->overwrite);
        free(data);
    }
    return qcu_leave(context);
}

#endif
