/* From a file to a gauge field. */
#ifndef QCU_IO_READ_H
#define QCU_IO_READ_H

#include "../gauge/observables.h"
#include "inspect.h"
#include "scans.h"
#include "slices.h"

/* Collective. */
QCU_PRIVATE bool qcu_matches_checksum(qcu_slices *s) {
    const qcu_file *file = s->file;
    const size_t room = file->info.format == QCU_FORMAT_NERSC ? 9 : 18;
    uint32_t sums[2];
    char text[2][18];
    qcu_finish_checksum(&s->context->team, &s->checksum, sums);
    snprintf(text[0], room, "%08x %08x", (unsigned)file->checksum[0], (unsigned)file->checksum[1]);
    snprintf(text[1], room, "%08x %08x", (unsigned)sums[0], (unsigned)sums[1]);
    return QCU_FILE_CHECK(file, memcmp(sums, file->checksum, sizeof sums) == 0, QCU_ERROR_CHECKSUM,
                          "the checksum is stated as %s, but the links give %s; the file is "
                          "damaged, or its writer's sum is wrong",
                          text[0], text[1]);
}

/* Collective. */
QCU_PRIVATE bool qcu_matches_header(const qcu_gauge *gauge, const qcu_file *file) {
    const qcu_file_info *info = &file->info;
    const double plaquette = isnan(info->plaquette) ? 0 : qcu_plaquettes_of(gauge).mean;
    const double trace = isnan(info->link_trace) ? 0 : qcu_link_means_of(gauge).trace;
    return qcu_agree(gauge->context, true) &&
           QCU_FILE_CHECK(file, !(fabs(plaquette - info->plaquette) > file->plaquette_tolerance),
                          QCU_ERROR_CHECKSUM,
                          "the plaquette is stated as %.12g, but the links give %.12g%s",
                          info->plaquette, plaquette,
                          file->format_in_doubt ? "; it is either openQCD's or DDalphaAMG's, and "
                                                  "without the plaquette the format must be given"
                                                : "") &&
           QCU_FILE_CHECK(file, !(fabs(trace - info->link_trace) > file->link_trace_tolerance),
                          QCU_ERROR_CHECKSUM,
                          "the link trace is stated as %.12g, but the links give %.12g",
                          info->link_trace, trace);
}

/* Collective. With nothing else to go by, links far from the group betray a wrong guess at the
 * shape. Zero or signed links, as on a boundary, are too few to matter. */
QCU_PRIVATE bool qcu_is_plausible(const qcu_gauge *gauge, const qcu_file *file) {
    if (file->info.has_checksum || !isnan(file->info.plaquette))
        return true;
    const double deviation = qcu_link_means_of(gauge).deviation;
    return QCU_WELL_FORMED(
        file, deviation < 0.75,
        "the links are far from SU(%d); the lattice, colours or byte order must be wrong",
        file->info.colours);
}

/* Collective. */
QCU_PRIVATE bool qcu_stream_links_in(qcu_context *context, qcu_arrival *arrival,
                                     const qcu_file *file, bool ignore_checksum) {
    qcu_slices s = QCU_ZEROED;
    bool ok = qcu_open_slices(context, &s, file) &&
              qcu_agree(context, qcu_start_arrival(context, arrival, s.view.paired));
    for (int t = 0; ok && t < context->geometry.extent[3]; ++t) {
        ok = qcu_read_slice(&s, t);
        qcu_convert_slice(&context->geometry, file, t, false, s.data, &s.checksum);
        qcu_device_copy(&context->device, s.copy.data, s.data, s.copy.bytes);
        qcu_receive_links(arrival, &s.view, t);
    }
    ok = qcu_agree(context, ok) && (ignore_checksum || qcu_matches_checksum(&s));
    qcu_close_slices(&s);
    return qcu_agree(context, ok) && qcu_complete_arrival(arrival);
}

/* Collective. */
QCU_PRIVATE bool qcu_load_links(qcu_gauge *gauge, qcu_file *file, const qcu_file_params *params) {
    qcu_context *context = gauge->context;
    qcu_arrival arrival = QCU_ZEROED;
    qcu_gauge *fresh = &arrival.gauge;
    const bool ok =
        qcu_stream_links_in(context, &arrival, file, params->ignore_checksum) &&
        ((params->ignore_checksum && !file->format_in_doubt) || qcu_matches_header(fresh, file)) &&
        qcu_is_plausible(fresh, file);
    for (int mu = 0; ok && mu < 4; ++mu)
        file->info.boundary_sign[mu] = fresh->signed_axes >> mu & 1;
    if (ok && fresh->signed_axes && params->remove_boundary_signs) {
        const qcu_scan_arguments arguments = {fresh->links, fresh->signed_axes, 0, 0};
        qcu_launch(&context->device, QCU_PICK_F64(remove_signs, context->colours), &arguments,
                   2 * (int64_t)context->geometry.sites, QCU_LIGHT_ITEMS);
        qcu_gauge_changed(fresh);
        fresh->signed_axes = 0;
    }
    qcu_end_arrival(context, &arrival, ok ? gauge : NULL);
    return ok;
}

QCU_API qcu_status qcu_gauge_read(qcu_context *context, qcu_gauge *gauge, const char *path,
                                  const qcu_file_params *params, qcu_file_info *info) {
    qcu_file file = QCU_ZEROED;
    if (qcu_enter(context, __func__) &&
        qcu_agree(context, QCU_REQUIRE_OWN(context, gauge, "gauge"))) {
        qcu_file_params wanted = QCU_ZEROED;
        if (params)
            wanted = *params;
        memcpy(wanted.lattice, context->geometry.global, sizeof wanted.lattice);
        wanted.colours = context->colours;
        if (qcu_open_gauge_file(&context->team, &file, path, &wanted) &&
            !qcu_load_links(gauge, &file, &wanted) && file.format_in_doubt &&
            context->team.error.status == QCU_ERROR_CHECKSUM) {
            context->team.error.status = QCU_OK;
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
