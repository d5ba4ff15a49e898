/* Which boundary in time a file has. None states it: the links show some, and the headers of
 * openQCD and HiRep others, by the way in which their plaquette is averaged. */
#ifndef QCU_IO_BOUNDARIES_H
#define QCU_IO_BOUNDARIES_H

#include "file.h"
#include "scans.h"

QCU_API const char *qcu_file_boundary_name(qcu_file_boundary boundary) {
    return qcu_time_kind_name((qcu_time_kind)boundary);
}

QCU_PRIVATE bool qcu_states_plaquette(const qcu_file *file, double plaquette) {
    return !(fabs(plaquette - file->info.plaquette) > file->plaquette_tolerance);
}

/* Collective: the plaquette as openQCD's header has it with a last slice of fixed links. That slice
 * is not in the file, and its plaquettes count 1. Taken as periodic, such a field has a seam, where
 * the temporal plaquettes are near 0. Their mean scatters by 1 / sqrt(18 n) on a slice of n. */
QCU_PRIVATE double qcu_openqcd_plaquette(const qcu_gauge *gauge, qcu_file *file,
                                         const qcu_file_params *params, double mean) {
    const int slices = file->info.lattice[3];
    const qcu_slice_means first = qcu_slice_means_of(gauge, 0, NULL),
                          last = qcu_slice_means_of(gauge, slices - 1, params->phi_prime);
    const double plaquette = mean + (last.closed - last.temporal + 1) / (2 * slices),
                 scatter = 1 / sqrt(54 * qcu_file_volume(file) / slices);
    const bool seam = first.temporal > 12 * scatter && fabs(last.temporal) < first.temporal / 2;
    if (first.off_diagonal == 0)
        file->info.boundary = QCU_FILE_SF;
    else if (seam || qcu_has_angles(params->phi_prime) || qcu_states_plaquette(file, plaquette))
        file->info.boundary = QCU_FILE_OPEN_SF;
    return file->info.boundary ? plaquette : mean;
}

/* Collective: the same for HiRep. Open boundaries halve the first and the last slice's spatial
 * plaquettes. The Schroedinger functional lies between slices 1 and T - 1, without their spatial
 * plaquettes, and weights the temporal ones that touch them by cg. The sum is divided by the time
 * between the boundaries or, in some builds, by T. */
QCU_PRIVATE double qcu_hirep_plaquette(const qcu_gauge *gauge, qcu_file *file,
                                       const qcu_file_params *params, double mean) {
    const int slices = file->info.lattice[3];
    const qcu_slice_means first = qcu_slice_means_of(gauge, 0, NULL),
                          last = qcu_slice_means_of(gauge, slices - 1, NULL);
    double sum = 2 * slices * mean - (first.spatial + last.spatial) / 2;
    int time = slices - 1;
    if (file->info.boundary != QCU_FILE_OPEN) {
        if (first.from_fixed != 0 || slices < 4)
            return mean;
        const qcu_slice_means second = qcu_slice_means_of(gauge, 1, NULL);
        const double touching =
            second.temporal + qcu_slice_means_of(gauge, slices - 2, NULL).temporal;
        sum += (qcu_or_one(params->cg) - 1) * touching - (first.spatial + last.spatial) / 2 -
               first.temporal - second.spatial - last.temporal;
        file->info.boundary = QCU_FILE_SF;
        time = slices - 2;
    }
    return sum / (2 * (qcu_states_plaquette(file, sum / (2 * slices)) ? slices : time));
}

/* Collective: sets the file's boundary, and gives the plaquette that its header should state. */
QCU_PRIVATE double qcu_find_boundary(qcu_gauge *gauge, qcu_file *file,
                                     const qcu_file_params *params, double mean) {
    qcu_file_info *info = &file->info;
    info->boundary = gauge->static_links == QCU_DEAD_SLICE    ? QCU_FILE_OPEN
                     : gauge->static_links == QCU_FIXED_SLICE ? QCU_FILE_SF
                                                              : QCU_FILE_PERIODIC;
    if (qcu_states_plaquette(file, mean))
        return mean;
    const double plaquette = info->format == QCU_FORMAT_HIREP
                                 ? qcu_hirep_plaquette(gauge, file, params, mean)
                             : info->format == QCU_FORMAT_OPENQCD && info->boundary != QCU_FILE_OPEN
                                 ? qcu_openqcd_plaquette(gauge, file, params, mean)
                                 : mean;
    if (info->boundary >= QCU_FILE_SF)
        gauge->static_links = QCU_FIXED_SLICE;
    return plaquette;
}

/* Collective: whether the field has a boundary of which only its file's header told. */
QCU_PRIVATE bool qcu_has_hidden_boundary(const qcu_gauge *gauge) {
    bool hidden = !gauge->bounded && gauge->static_links == QCU_FIXED_SLICE;
    for (int t = 0; hidden && t < gauge->context->geometry.global[3]; ++t)
        hidden = qcu_slice_means_of(gauge, t, NULL).off_diagonal != 0;
    return hidden;
}

/* Collective: whether the angles given belong to this file, and phi to its first slice. */
QCU_PRIVATE bool qcu_matches_angles(const qcu_gauge *gauge, const qcu_file *file,
                                    const qcu_file_params *params) {
    const qcu_file_info *info = &file->info;
    const bool has_phi = qcu_has_angles(params->phi);
    return QCU_FILE_MATCH(file,
                          (!has_phi && !qcu_has_angles(params->phi_prime)) ||
                              (info->format == QCU_FORMAT_OPENQCD && info->boundary >= QCU_FILE_SF),
                          "phi and phi_prime are for openQCD's sf and open-sf boundaries, but this "
                          "%s file's are %s",
                          qcu_format_name(info->format), qcu_file_boundary_name(info->boundary)) &&
           QCU_FILE_MATCH(file,
                          !has_phi || info->boundary != QCU_FILE_SF ||
                              qcu_slice_means_of(gauge, 0, params->phi).from_fixed < 1e-16,
                          "the links at time 0 are not those of phi = %.15g, %.15g", params->phi[0],
                          params->phi[1]);
}

/* openQCD's plaquette depends on the angles, which the context has unless they were given. */
QCU_PRIVATE qcu_file_params qcu_with_own_angles(const qcu_context *context, const qcu_file *file,
                                                qcu_file_params params) {
    const qcu_time_boundary *b = &context->time_boundary;
    if (file->info.format == QCU_FORMAT_OPENQCD && !qcu_has_angles(params.phi) &&
        !qcu_has_angles(params.phi_prime)) {
        memcpy(params.phi, b->phi, sizeof params.phi);
        memcpy(params.phi_prime, b->phi_prime, sizeof params.phi_prime);
    }
    return params;
}

/* Of a lattice with boundaries. Only openQCD's header tells open-sf links from periodic ones. */
QCU_PRIVATE bool qcu_matches_boundary(const qcu_context *context, qcu_file *file,
                                      const qcu_file_params *params) {
    const qcu_time_boundary *b = &context->time_boundary;
    qcu_file_info *info = &file->info;
    const bool told = info->format == QCU_FORMAT_OPENQCD && !params->ignore_checksum;
    if (b->kind >= QCU_TIME_SF && !told && info->boundary == QCU_FILE_PERIODIC)
        info->boundary = (qcu_file_boundary)b->kind;
    return !b->kind ||
           (QCU_FILE_MATCH(file, (int)info->boundary == (int)b->kind,
                           "its boundaries in time are %s, but the lattice's are %s",
                           qcu_file_boundary_name(info->boundary), qcu_time_kind_name(b->kind)) &&
            QCU_FILE_MATCH(file,
                           !told || (params->phi_prime[0] == b->phi_prime[0] &&
                                     params->phi_prime[1] == b->phi_prime[1]),
                           "phi_prime differs from that of the lattice's time_boundary"));
}

/* Collective: the plaquette that a header states. Other formats than openQCD's have that of the
 * links taken as periodic, which every reader can check. */
QCU_PRIVATE double qcu_header_plaquette(const qcu_gauge *gauge, qcu_format format) {
    const qcu_context *context = gauge->context;
    if (context->time_boundary.kind < QCU_TIME_SF)
        return qcu_plaquettes_of(gauge).mean;
    if (format == QCU_FORMAT_OPENQCD)
        return qcu_plaquettes_of(gauge).mean + 0.5 / context->geometry.global[3];
    qcu_wrap_ghosts(gauge);
    const double periodic = qcu_plaquettes_of(gauge).mean;
    qcu_restore_boundary(gauge, QCU_MISSING_ARE_ZERO);
    return periodic;
}

#endif
