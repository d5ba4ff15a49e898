/* From a file to a gauge field. */
#ifndef QCU_IO_READ_H
#define QCU_IO_READ_H

#include "../field/gauge_transfer.h"
#include "../gauge/observables.h"
#include "inspect.h"
#include "local_part.h"

typedef struct qcu_sign_arguments {
    qcu_geometry geometry;
    qcu_links links;
    qcu_box slice;
    int mu;
} qcu_sign_arguments;

#define QCU_ONLY_F64
#define QCU_COLOUR_TEMPLATE "../io/scans.inc.h"
#include "../core/each_storage.h"

/* Collective. */
QCU_PRIVATE void qcu_find_boundary_signs(qcu_gauge *gauge, bool found[4], bool remove) {
    qcu_context *context = gauge->context;
    const qcu_geometry *g = &context->geometry;
    bool changed = false;
    for (int mu = 0; mu < 4; ++mu) {
        const qcu_sign_arguments arguments = {*g, gauge->links,
                                              qcu_slice_box(g, mu, g->extent[mu] - 1), mu};
        const int items =
            g->origin[mu] + g->extent[mu] == g->global[mu] ? 2 * qcu_face_sites(g, mu) : 0;
        found[mu] = qcu_total(context, QCU_PICK_F64(count_unsigned, context->colours), &arguments,
                              items) == 0;
        if (found[mu] && remove)
            qcu_launch(&context->device, QCU_PICK_F64(negate_slice, context->colours), &arguments,
                       items, QCU_LIGHT_ITEMS);
        changed = changed || (found[mu] && remove);
    }
    if (changed)
        qcu_gauge_changed(gauge);
}

/* Collective. */
QCU_PRIVATE bool qcu_matches_header(const qcu_gauge *gauge, const qcu_file *file) {
    const qcu_file_info *info = &file->info;
    const double plaquette = isnan(info->plaquette) ? 0 : qcu_plaquettes_of(gauge).mean;
    const double trace = isnan(info->link_trace) ? 0 : qcu_link_means_of(gauge).trace;
    return qcu_agree(gauge->context, true) &&
           QCU_FILE_CHECK(file, !(fabs(plaquette - info->plaquette) > file->plaquette_tolerance),
                          QCU_ERROR_CHECKSUM,
                          "the plaquette is stated as %.12g, but the links give %.12g",
                          info->plaquette, plaquette) &&
           QCU_FILE_CHECK(file, !(fabs(trace - info->link_trace) > file->link_trace_tolerance),
                          QCU_ERROR_CHECKSUM,
                          "the link trace is stated as %.12g, but the links give %.12g",
                          info->link_trace, trace);
}

/* Collective. With nothing else to go by, links far from the group betray a wrong guess at the
 * shape. Zero links, as at an open boundary, are too few to matter. */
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
QCU_PRIVATE bool qcu_load_links(qcu_gauge *gauge, qcu_file *file, const qcu_file_params *params) {
    qcu_context *context = gauge->context;
    unsigned char *data =
        (unsigned char *)qcu_host_allocate(&context->team.error, qcu_local_bytes(context, file), 1);
    const void *const array = data;
    const qcu_layout layout = qcu_file_layout(file);
    qcu_allocation replaced = QCU_ZEROED;
    const bool imported = qcu_agree(context, data != NULL) &&
                          qcu_read_local_part(context, file, data) &&
                          qcu_verify_local_part(context, file, data, params->ignore_checksum) &&
                          qcu_import_links(context, gauge, &array, &layout, QCU_LINKS, &replaced);
    free(data);
    const bool ok = imported && qcu_matches_header(gauge, file) && qcu_is_plausible(gauge, file);
    if (ok)
        qcu_find_boundary_signs(gauge, file->info.boundary_sign, !params->keep_boundary_signs);
    if (imported && !ok) {
        qcu_swap_links(gauge, &replaced);
        --gauge->version;
    }
    qcu_pool_free(&context->pool, &replaced);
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
