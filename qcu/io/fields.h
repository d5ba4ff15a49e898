/* Propagators and eigenvectors in files. A column passes through the host whole. */
#ifndef QCU_IO_FIELDS_H
#define QCU_IO_FIELDS_H

#include "../blas/run.h"
#include "../field/import.h"
#include "field_records.h"
#include "write.h"

typedef struct qcu_field_transfer {
    qcu_field_file contents;
    qcu_temporary temporary;
    qcu_slices slices;
    qcu_frame frame;
    unsigned char *column;
    qcu_field whole; /* a column on all sites, for a field of one parity */
} qcu_field_transfer;

/* Collective, once the file is shaped. */
QCU_PRIVATE bool qcu_open_columns(qcu_field_transfer *t, const qcu_field *field) {
    qcu_context *context = field->context;
    qcu_slices *s = &t->slices;
    s->file = t->contents.file;
    s->scope = qcu_scope_open(context);
    s->lattices = 1;
    for (int i = 0; i < 3; ++i)
        s->axes[i] = i;
    s->bytes =
        2 * (size_t)qcu_face_sites(&context->geometry, 3) * (size_t)qcu_file_site_bytes(s->file);
    t->column = QCU_NEW(context, unsigned char, s->bytes *(size_t)context->geometry.extent[3]);
    t->whole = qcu_field_pattern(context, field->shape, field->storage, QCU_ALL_SITES, 1);
    if (field->sites != QCU_ALL_SITES) {
        t->whole = qcu_take_like(&s->scope, &t->whole);
        qcu_field_clear(&t->whole);
    }
    return qcu_all_ok(context, t->column != NULL);
}

QCU_PRIVATE void qcu_move_column(const qcu_field_transfer *t, const qcu_field *field, int column,
                                 qcu_flow flow) {
    const qcu_field own = qcu_column_view(field, column, 1),
                    half = qcu_parity_view(&t->whole, qcu_first_parity(field->sites));
    qcu_layout layout = QCU_ZEROED;
    layout.precision = t->contents.info.field.storage;
    if (t->whole.data && flow == QCU_EXPORT)
        qcu_convert(&own, &half);
    qcu_move_field(field->context, t->whole.data ? &t->whole : &own, t->column, &layout,
                   QCU_OF_NUMBERS, flow);
    if (t->whole.data && flow == QCU_IMPORT)
        qcu_convert(&half, &own);
}

/* Collective: a column from the file to the host, held to its checksum. */
QCU_PRIVATE bool qcu_read_column(qcu_field_transfer *t, int column) {
    qcu_slices *s = &t->slices;
    qcu_context *context = s->scope.context;
    qcu_file *file = t->contents.file;
    uint32_t sums[2];
    file->data_offset = t->contents.data[column];
    memset(&s->checksum, 0, sizeof s->checksum);
    for (int slice = 0; slice < context->geometry.extent[3]; ++slice)
        for (qcu_piece p = QCU_ZEROED; qcu_next_piece(s, context->geometry.origin, slice, &p);)
            qcu_read_piece(s, &p, t->column + s->bytes * (size_t)slice + p.start);
    qcu_total_checksum(file, &s->checksum, sums);
    return qcu_all_ok(context, true) &&
           QCU_FILE_CHECK(file, memcmp(sums, t->contents.checksums[column], sizeof sums) == 0,
                          QCU_ERROR_CHECKSUM, "column %d fails its checksum; the file is damaged",
                          column);
}

QCU_PRIVATE bool qcu_verify_columns(qcu_field_transfer *t) {
    bool ok = true;
    for (int column = 0; ok && column < t->contents.info.field.columns; ++column)
        ok = qcu_read_column(t, column);
    return ok;
}

QCU_PRIVATE qcu_status qcu_end_field_transfer(qcu_context *context, qcu_field_transfer *t) {
    if (t) {
        qcu_temporary_end(&t->temporary);
        qcu_scope_park(&t->slices.scope);
        qcu_host_free(t->column);
        qcu_host_free(t->contents.values);
        qcu_host_free(t);
    }
    return qcu_leave(context);
}

/* NULL unless the call has begun, and `ok` holds on all ranks. */
QCU_PRIVATE qcu_field_transfer *qcu_begin_field_transfer(qcu_context *context, bool ok,
                                                         const char *path) {
    qcu_field_transfer *t = QCU_NEW(context, qcu_field_transfer, 1);
    if (!qcu_all_ok(context, t && ok &&
                                 QCU_REQUIRE(context, path && *path, "path is NULL or empty") &&
                                 qcu_require_same_text(context, path, "path"))) {
        qcu_host_free(t);
        return NULL;
    }
    t->contents.file = &t->temporary.file;
    t->temporary.file.comm = &context->comm;
    t->temporary.file.path = path;
    return t;
}

/* ---- Writing ---- */

/* Rank 0 puts bytes at the file's present end. */
QCU_PRIVATE void qcu_append_bytes(qcu_file *file, void *bytes, size_t count) {
    if (file->comm->rank == 0)
        qcu_file_move(file, QCU_TO_DISK, file->data_offset, bytes, count);
    file->data_offset += (int64_t)count;
}

QCU_PRIVATE void qcu_write_column(qcu_field_transfer *t, const qcu_field *field, int column) {
    qcu_slices *s = &t->slices;
    qcu_file *file = t->contents.file;
    qcu_frame_column_head(&t->contents, column, &t->frame);
    qcu_append_bytes(file, t->frame.bytes, t->frame.length);
    qcu_move_column(t, field, column, QCU_EXPORT);
    memset(&s->checksum, 0, sizeof s->checksum);
    for (int slice = 0;
         slice < field->context->geometry.extent[3] && qcu_all_ok(field->context, true); ++slice) {
        s->data = t->column + s->bytes * (size_t)slice;
        qcu_send_slice(s, slice, NULL);
    }
    qcu_total_checksum(file, &s->checksum, file->checksum);
    file->data_offset += qcu_file_data_bytes(file);
    memset(&t->frame, 0, sizeof t->frame);
    qcu_frame_scidac_checksum(file, &t->frame);
    qcu_append_bytes(file, t->frame.bytes, t->frame.length);
}

QCU_PRIVATE void qcu_write_fields_record(qcu_field_transfer *t, const double *values) {
    qcu_file *file = t->contents.file;
    const int64_t bytes = qcu_fields_record_bytes(t->contents.info.values);
    unsigned char *record =
        (unsigned char *)qcu_host_allocate(&file->comm->error, (size_t)bytes, 1);
    memset(&t->frame, 0, sizeof t->frame);
    qcu_wrap_record(&t->frame, "qcu-fields", QCU_LIME_FIRST | QCU_LIME_LAST, bytes);
    qcu_append_bytes(file, t->frame.bytes, t->frame.length);
    if (record) {
        qcu_encode_fields_record(&t->contents.info, values, record);
        qcu_append_bytes(file, record, (size_t)bytes);
    }
    qcu_host_free(record);
}

/* Collective. */
QCU_PRIVATE bool qcu_describe_fields(qcu_field_transfer *t, const qcu_field *field,
                                     const qcu_write_params *p) {
    qcu_context *context = field->context;
    qcu_field_file_info *info = &t->contents.info;
    const char *note = p->note ? p->note : "";
    memcpy(info->lattice, context->geometry.global, sizeof info->lattice);
    info->colours = context->colours;
    info->field = qcu_field_describe(field);
    info->field.storage = qcu_or_f64(p->precision);
    snprintf(info->note, QCU_NOTE_SIZE, "%s", note);
    t->temporary.overwrite = p->overwrite;
    qcu_shape_field_file(&t->contents);
    bool ok = qcu_all_ok(
        context,
        QCU_REQUIRE(context, !p->format || p->format == QCU_FORMAT_SCIDAC,
                    "format must be scidac") &&
            QCU_REQUIRE(context, (unsigned)p->precision <= QCU_F32,
                        "precision must be f64 or f32") &&
            QCU_REQUIRE(context, strlen(note) < QCU_NOTE_SIZE, "note must have fewer than %d bytes",
                        QCU_NOTE_SIZE) &&
            QCU_CHECK(context, qcu_file_site_bytes(t->contents.file) <= QCU_MOST_FILE_SITE_BYTES,
                      QCU_ERROR_UNSUPPORTED, "a file holds at most %d bytes of a column at a site",
                      QCU_MOST_FILE_SITE_BYTES) &&
            qcu_require_same_text(context, note, "params->note") &&
            qcu_require_same(context, p->overwrite + 2 * info->field.storage, "params"));
    for (int column = 0; ok && column < field->columns; ++column) {
        const qcu_field one = qcu_column_view(field, column, 1);
        const double norm2 = qcu_norm2_of(&one);
        ok = qcu_check_finite(context, &norm2, 1, "the field") &&
             QCU_MATCH(context, p->precision != QCU_F32 || norm2 < 1e76,
                       "the field is too large for f32");
    }
    return ok;
}

/* Collective. The file gets its name once it has been read back whole. */
QCU_PRIVATE void qcu_write_fields(qcu_field_transfer *t, const qcu_field *field,
                                  const double *values, const qcu_write_params *params) {
    static const qcu_write_params none = QCU_ZEROED;
    qcu_context *context = field->context;
    if (!qcu_describe_fields(t, field, params ? params : &none) || !qcu_open_columns(t, field) ||
        !qcu_temporary_begin(&t->temporary))
        return;
    for (int column = 0; column < field->columns && qcu_all_ok(context, true); ++column)
        qcu_write_column(t, field, column);
    qcu_write_fields_record(t, values);
    if (qcu_temporary_reopen(&t->temporary) &&
        qcu_all_ok(context, qcu_scan_field_file(&t->contents)))
        qcu_verify_columns(t);
    qcu_temporary_publish(&t->temporary);
}

QCU_API qcu_status qcu_propagator_write(qcu_context *context, const qcu_propagator *propagator,
                                        const char *path, const qcu_write_params *params) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_field_transfer *t = qcu_begin_field_transfer(
        context, qcu_check_propagator(context, propagator, "propagator"), path);
    if (t) {
        t->contents.info.content = QCU_PROPAGATOR_FILE;
        t->contents.info.diquark = propagator->diquark;
        memcpy(t->contents.info.source, propagator->source, sizeof propagator->source);
        qcu_write_fields(t, propagator->columns, NULL, params);
    }
    return qcu_end_field_transfer(context, t);
}

QCU_PRIVATE bool qcu_check_eigenpairs(qcu_context *context, const qcu_field *vectors, int count,
                                      const double *values) {
    return QCU_OWN(context, vectors) && QCU_REQUIRE_SET(context, values) &&
           QCU_REQUIRE(
               context,
               count == vectors->columns || count == vectors->columns * context->geometry.global[3],
               "count is %d, but there is a value for each of the %d vectors, or for each of "
               "their time slices",
               count, vectors->columns) &&
           QCU_REQUIRE_SAME(context, count);
}

QCU_API qcu_status qcu_eigenpairs_write(qcu_context *context, const qcu_field *vectors, int count,
                                        const double *values, const char *path,
                                        const qcu_write_params *params) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_field_transfer *t = qcu_begin_field_transfer(
        context, qcu_check_eigenpairs(context, vectors, count, values), path);
    if (t) {
        t->contents.info.content = QCU_EIGENVECTOR_FILE;
        t->contents.info.values = count;
        qcu_write_fields(t, vectors, values, params);
    }
    return qcu_end_field_transfer(context, t);
}

/* ---- Reading ---- */

QCU_PRIVATE bool qcu_file_fits_field(const qcu_field_file *f, qcu_field_content content,
                                     const qcu_field *field, int values) {
    const qcu_field_file_info *info = &f->info;
    const qcu_field_params *has = &info->field;
    qcu_file_params wanted = QCU_ZEROED;
    memcpy(wanted.lattice, field->context->geometry.global, sizeof wanted.lattice);
    wanted.colours = field->context->colours;
    QCU_FILE_MATCH(f->file, info->content == content, "it holds %s, and not %s",
                   qcu_content_name(info->content), qcu_content_name(content));
    qcu_check_expectations(f->file, &wanted);
    return QCU_FILE_MATCH(
               f->file,
               has->shape.reals == field->shape.reals && has->shape.copies == field->shape.copies &&
                   has->sites == field->sites && has->columns == field->columns,
               "it has %d columns of %d x %d reals on %s sites, but the field has %d of %d x "
               "%d on %s sites",
               has->columns, has->shape.copies, has->shape.reals, qcu_sites_name(has->sites),
               field->columns, field->shape.copies, field->shape.reals,
               qcu_sites_name(field->sites)) &&
           QCU_FILE_MATCH(f->file, info->values == values, "it has %d values, and not %d",
                          info->values, values);
}

/* Collective. All checksums pass before the field is touched. */
QCU_PRIVATE bool qcu_read_fields(qcu_field_transfer *t, qcu_field_content content,
                                 const qcu_field *field, int values, qcu_field_file_info *info) {
    qcu_context *context = field->context;
    qcu_field_file *f = &t->contents;
    bool ok =
        qcu_all_ok(context, qcu_file_open(f->file, f->file->path) && qcu_scan_field_file(f) &&
                                qcu_file_fits_field(f, content, field, values) &&
                                QCU_SAME_BYTES(context, f->checksums, "which file to read")) &&
        qcu_open_columns(t, field) && qcu_verify_columns(t);
    for (int column = 0; ok && column < field->columns; ++column) {
        ok = qcu_read_column(t, column);
        if (ok)
            qcu_move_column(t, field, column, QCU_IMPORT);
    }
    if (info)
        *info = f->info;
    return qcu_all_ok(context, ok);
}

QCU_API qcu_status qcu_propagator_read(qcu_context *context, qcu_propagator *propagator,
                                       const char *path, qcu_field_file_info *info) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_field_transfer *t = qcu_begin_field_transfer(
        context, qcu_check_propagator(context, propagator, "propagator"), path);
    if (t && qcu_read_fields(t, QCU_PROPAGATOR_FILE, propagator->columns, 0, info)) {
        propagator->diquark = t->contents.info.diquark;
        memcpy(propagator->source, t->contents.info.source, sizeof propagator->source);
    }
    return qcu_end_field_transfer(context, t);
}

QCU_API qcu_status qcu_eigenpairs_read(qcu_context *context, qcu_field *vectors, int count,
                                       double *values, const char *path,
                                       qcu_field_file_info *info) {
    if (!qcu_enter(context, __func__))
        return qcu_leave(context);
    qcu_field_transfer *t = qcu_begin_field_transfer(
        context, qcu_check_eigenpairs(context, vectors, count, values), path);
    if (t && qcu_read_fields(t, QCU_EIGENVECTOR_FILE, vectors, count, info))
        memcpy(values, t->contents.values, sizeof *values * (size_t)count);
    return qcu_end_field_transfer(context, t);
}

QCU_API qcu_status qcu_field_file_inspect(const char *path, qcu_field_file_info *info) {
    qcu_comm comm = QCU_ZEROED;
    qcu_file file = QCU_ZEROED;
    qcu_field_file f = QCU_ZEROED;
    comm.error.call = __func__;
    file.comm = &comm;
    file.path = path;
    f.file = &file;
    if (QCU_ENSURE(&comm.error, path && info, QCU_ERROR_ARGUMENT, "path or info is NULL") &&
        qcu_file_open(&file, path))
        qcu_scan_field_file(&f);
    qcu_file_close(&file);
    qcu_host_free(f.values);
    if (info) {
        *info = f.info;
        memcpy(info->message, comm.error.message, QCU_MESSAGE_SIZE);
    }
    return comm.error.status;
}

#endif
