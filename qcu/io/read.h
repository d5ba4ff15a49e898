/* From a file to a gauge field. The links stream into work space one time slice at a time, and are
 * held to all that the header states: checksum, plaquette and link trace. */
#ifndef QCU_IO_READ_H
#define QCU_IO_READ_H

#include "../gauge/observables.h"
#include "boundaries.h"
#include "inspect.h"
#include "slices.h"

/* Collective, once all slices are read. */
QCU_PRIVATE bool qcu_matches_checksum(qcu_slices *s) {
    const qcu_file *file = s->file;
    const size_t room = file->info.format == QCU_FORMAT_NERSC ? 9 : 18;
    uint32_t sums[2];
    char text[2][18];
    qcu_total_checksum(file, &s->checksum, sums);
    snprintf(text[0], room, "%08x %08x", (unsigned)file->checksum[0], (unsigned)file->checksum[1]);
    snprintf(text[1], room, "%08x %08x", (unsigned)sums[0], (unsigned)sums[1]);
    return QCU_FILE_CHECK(file, memcmp(sums, file->checksum, sizeof sums) == 0, QCU_ERROR_CHECKSUM,
                          "the checksum is stated as %s, but the links give %s; the file is "
                          "damaged, or its writer's sum is wrong",
                          text[0], text[1]);
}

/* What else than damage may lie behind a wrong plaquette. */
QCU_PRIVATE const char *qcu_other_cause(const qcu_file *file) {
    const qcu_file_info *info = &file->info;
    const bool fixed = info->boundary >= QCU_FILE_SF;
    if (file->format_in_doubt && !fixed)
        return "; it is either openQCD's or DDalphaAMG's, and without the plaquette the format "
               "must be given, or the angles of its boundaries in time";
    if (info->format == QCU_FORMAT_OPENQCD && info->boundary != QCU_FILE_OPEN)
        return fixed ? "; it seems to have Schroedinger-functional boundaries in time, so their "
                       "exact angles phi_prime must be given"
                     : "; it is damaged, or has open-sf boundaries whose angles must be given";
    return info->format == QCU_FORMAT_HIREP && fixed
               ? "; it has Schroedinger-functional boundaries in time, so their weight cg must be "
                 "given"
               : "";
}

/* Collective: whether the links give the header's plaquette and link trace. */
QCU_PRIVATE bool qcu_matches_header(const qcu_gauge *gauge, const qcu_file *file,
                                    double plaquette) {
    const qcu_file_info *info = &file->info;
    const double trace = isnan(info->link_trace) ? 0 : qcu_link_means_of(gauge).trace;
    return qcu_all_ok(gauge->context, true) &&
           QCU_FILE_CHECK(file, qcu_states_plaquette(file, plaquette), QCU_ERROR_CHECKSUM,
                          "the plaquette is stated as %.12g, but the links give %.12g%s",
                          info->plaquette, plaquette, qcu_other_cause(file)) &&
           QCU_FILE_CHECK(file, !(fabs(trace - info->link_trace) > file->link_trace_tolerance),
                          QCU_ERROR_CHECKSUM,
                          "the link trace is stated as %.12g, but the links give %.12g",
                          info->link_trace, trace);
}

/* Collective. A zeroed block moves the plaquette by about 4 / V, which six digits miss from 32^4
 * on. With nothing else to go by, links far from the group betray a wrong guess at the shape. */
QCU_PRIVATE bool qcu_is_plausible(const qcu_gauge *gauge, const qcu_file *file, double plaquette,
                                  bool ignore_checksum) {
    const qcu_file_info *info = &file->info;
    if (info->has_checksum || fabs(plaquette - info->plaquette) < 1e-12 * fmax(1, fabs(plaquette)))
        return true;
    const double damaged = qcu_count_faults(gauge, 0, 0).damaged;
    return qcu_all_ok(gauge->context, true) &&
           QCU_WELL_FORMED(
               file,
               damaged < 2 * qcu_file_volume(file) || !isnan(info->plaquette) ||
                   qcu_link_means_of(gauge).deviation < 0.75,
               "the links are far from SU(%d); the lattice, colours or byte order must be wrong",
               info->colours) &&
           QCU_FILE_CHECK(
               file, damaged == 0 || ignore_checksum, QCU_ERROR_CHECKSUM,
               "%.0f links are not in SU(%d), and no checksum vouches for them; the file "
               "seems to be damaged",
               damaged, info->colours);
}

/* Collective: all checks of links that have arrived whole. It also finds their boundary in time. */
QCU_PRIVATE bool qcu_verify_links(qcu_gauge *gauge, qcu_file *file, const qcu_file_params *params) {
    const double mean = isnan(file->info.plaquette) ? 0 : qcu_plaquettes_of(gauge).mean;
    if (!qcu_all_ok(gauge->context, true))
        return false;
    const double plaquette = qcu_find_boundary(gauge, file, params, mean);
    return qcu_all_ok(gauge->context, true) &&
           ((params->ignore_checksum && !file->format_in_doubt) ||
            qcu_matches_header(gauge, file, plaquette)) &&
           qcu_is_plausible(gauge, file, plaquette, params->ignore_checksum) &&
           qcu_matches_angles(gauge, file, params) &&
           qcu_matches_boundary(gauge->context, file, params);
}

QCU_PRIVATE void qcu_read_piece(qcu_slices *s, const qcu_piece *p, unsigned char *data) {
    qcu_file_move(s->file, QCU_FROM_DISK, p->offset, data, p->bytes);
    qcu_swap_bytes(s->file, data, p->bytes);
    qcu_add_to_checksum(&s->checksum, s->file, p->site, data, p->bytes);
}

/* A piece travels to the GPU while the next is read. The import waits for all of them. */
QCU_PRIVATE void qcu_read_slice(qcu_slices *s, int t, qcu_arrival *arrival) {
    qcu_context *context = s->scope.context;
    const qcu_file *file = s->file;
    for (qcu_piece p = QCU_ZEROED; qcu_next_piece(s, context->geometry.origin, t, &p);) {
        unsigned char *data = s->data + p.start;
        qcu_read_piece(s, &p, data);
        if (file->info.format == QCU_FORMAT_HIREP && file->rows == 1)
            qcu_rows_from_quaternions((double *)data, p.bytes);
        if (s->copy)
            qcu_queue_copy(&context->device, s->copy + p.start, data, p.bytes);
    }
    qcu_receive_links(arrival, &s->view, t);
}

/* Collective: the file's links, slice by slice, into work space. */
QCU_PRIVATE bool qcu_stream_links_in(qcu_scope *scope, qcu_arrival *arrival, const qcu_file *file,
                                     bool ignore_checksum) {
    qcu_context *context = scope->context;
    qcu_slices s = QCU_ZEROED;
    bool ok = qcu_open_slices(context, &s, file);
    if (ok) {
        *arrival = qcu_take_arrival(scope, &s.view);
        ok = qcu_all_ok(context, true);
    }
    for (int t = 0; ok && t < context->geometry.extent[3]; ++t)
        qcu_read_slice(&s, t, arrival);
    ok = qcu_all_ok(context, ok) && (ignore_checksum || qcu_matches_checksum(&s));
    qcu_close_slices(&s);
    return qcu_all_ok(context, ok) && qcu_complete_arrival(arrival);
}

/* Collective: reads an open file's links, which replace the field's only if they pass. */
QCU_PRIVATE bool qcu_load_links(qcu_gauge *gauge, qcu_file *file, const qcu_file_params *params) {
    qcu_context *context = gauge->context;
    qcu_scope scope = qcu_scope_open(context);
    qcu_arrival arrival = QCU_ZEROED;
    qcu_gauge *fresh = &arrival.gauge;
    const qcu_file_params wanted = qcu_with_own_angles(context, file, *params);
    const bool ok = qcu_stream_links_in(&scope, &arrival, file, params->ignore_checksum) &&
                    qcu_all_ok(context, qcu_verify_links(fresh, file, &wanted)) &&
                    qcu_fit_to_boundary(fresh);
    for (int mu = 0; ok && mu < 4; ++mu)
        file->info.boundary_sign[mu] = fresh->signed_axes >> mu & 1;
    if (ok && fresh->signed_axes && params->remove_boundary_signs) {
        const qcu_scan_arguments arguments = {fresh->links, fresh->signed_axes, 0, 0};
        qcu_launch(&context->device, QCU_PICK_F64(remove_signs, context->colours), &arguments,
                   qcu_local_volume(context), QCU_LIGHT_ITEMS);
        qcu_gauge_changed(fresh);
        fresh->signed_axes = 0;
    }
    if (ok)
        qcu_adopt_links(gauge, &scope, fresh);
    qcu_scope_park(&scope);
    return ok;
}

QCU_API qcu_status qcu_gauge_read(qcu_context *context, qcu_gauge *gauge, const char *path,
                                  const qcu_file_params *params, qcu_file_info *info) {
    qcu_file file = QCU_ZEROED;
    if (QCU_BEGIN(context, QCU_OWN(context, gauge))) {
        qcu_file_params wanted = QCU_ZEROED;
        if (params)
            wanted = *params;
        memcpy(wanted.lattice, context->geometry.global, sizeof wanted.lattice);
        wanted.colours = context->colours;
        if (qcu_open_gauge_file(&context->comm, &file, path, &wanted) &&
            !qcu_load_links(gauge, &file, &wanted) && file.format_in_doubt &&
            file.info.boundary < QCU_FILE_SF &&
            qcu_withdraw(&context->comm.error, QCU_ERROR_CHECKSUM)) {
            file.info.format =
                file.info.format == QCU_FORMAT_OPENQCD ? QCU_FORMAT_DDALPHAAMG : QCU_FORMAT_OPENQCD;
            qcu_load_links(gauge, &file, &wanted);
        }
    }
    qcu_file_close(&file);
    if (info)
        *info = file.info;
    return qcu_leave(context);
}

#endif
