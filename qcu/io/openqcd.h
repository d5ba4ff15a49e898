/* openQCD and DDalphaAMG files. They share header and length, and differ in the order of axes and
 * links: only the plaquette tells them apart. */
#ifndef QCU_IO_OPENQCD_H
#define QCU_IO_OPENQCD_H

#include "file.h"

enum {
    QCU_OPENQCD_HEADER = 24,
    QCU_SU3_BYTES = 144,
    QCU_SAMPLED_SITES = 64,
    QCU_SMALL_VOLUME = 1 << 15
};

/* The header's extents: t x y z for openQCD, t z y x for DDalphaAMG. */
QCU_PRIVATE void qcu_assume_format(qcu_file *file, qcu_format format, const int extents[4]) {
    file->info.format = format;
    for (int mu = 0; mu < 4; ++mu)
        file->info.lattice[mu] = extents[format == QCU_FORMAT_OPENQCD ? (mu + 1) % 4 : 3 - mu];
}

/* The link from x along an axis, both in the header's order. */
QCU_PRIVATE qcu_su3_matrix_f64 qcu_sample_link(const qcu_file *file, qcu_format format,
                                               const int extents[4], const int x[4], int axis) {
    const bool held_ahead = format == QCU_FORMAT_OPENQCD && (x[0] + x[1] + x[2] + x[3]) % 2 == 0;
    int64_t site = 0;
    for (int i = 0; i < 4; ++i)
        site = site * extents[i] + (x[i] + (held_ahead && i == axis)) % extents[i];
    const int64_t link = format == QCU_FORMAT_OPENQCD
                             ? site / 2 * 8 + (int64_t)2 * axis + held_ahead
                             : 4 * site + axis;
    unsigned char bytes[QCU_SU3_BYTES] = {0};
    qcu_file_read(file, QCU_OPENQCD_HEADER + link * QCU_SU3_BYTES, bytes, sizeof bytes);
    qcu_su3_matrix_f64 u;
    for (size_t i = 0; i < 9; ++i)
        u.e[i] = qcu_cmake_f64(qcu_decode_real(bytes + 16 * i, 8, QCU_LITTLE_ENDIAN),
                               qcu_decode_real(bytes + 16 * i + 8, 8, QCU_LITTLE_ENDIAN));
    return u;
}

/* The plaquette from all sites, or to about 0.012 from some scattered ones. */
QCU_PRIVATE double qcu_sample_plaquette(const qcu_file *file, qcu_format format,
                                        const int extents[4], bool all) {
    const qcu_random fixed = {0, 0};
    const int samples = all ? (int)qcu_file_volume(file) : QCU_SAMPLED_SITES;
    qcu_stream stream = qcu_stream_of(fixed, 0);
    double sum = 0;
    for (int sample = 0; sample < samples; ++sample) {
        int x[4];
        for (int i = 0, rest = sample; i < 4; rest /= extents[i++])
            x[i] = all ? rest % extents[i] : (int)(qcu_uniform_pair(&stream).re * extents[i]);
        for (int plane = 0; plane < 16; ++plane) {
            const int axes[2] = {plane / 4, plane % 4};
            qcu_su3_matrix_f64 corners[2];
            if (axes[0] >= axes[1])
                continue;
            for (int turn = 0; turn < 2; ++turn) {
                const qcu_su3_matrix_f64 first =
                    qcu_sample_link(file, format, extents, x, axes[turn]);
                ++x[axes[turn]];
                const qcu_su3_matrix_f64 second =
                    qcu_sample_link(file, format, extents, x, axes[1 - turn]);
                --x[axes[turn]];
                corners[turn] = qcu_su3_mul_f64(&first, &second);
            }
            sum += qcu_su3_inner_f64(&corners[0], &corners[1]);
        }
    }
    return sum / (18 * samples);
}

/* How much nearer to this plaquette a file comes as openQCD's than as DDalphaAMG's. */
QCU_PRIVATE double qcu_openqcd_advantage(const qcu_file *file, const int extents[4],
                                         double plaquette, bool all) {
    return fabs(qcu_sample_plaquette(file, QCU_FORMAT_DDALPHAAMG, extents, all) - plaquette) -
           fabs(qcu_sample_plaquette(file, QCU_FORMAT_OPENQCD, extents, all) - plaquette);
}

QCU_PRIVATE bool qcu_tell_formats_apart(qcu_file *file, const int extents[4],
                                        const qcu_file_params *params) {
    const bool all_even = !((extents[0] | extents[1] | extents[2] | extents[3]) & 1);
    const qcu_format stated = qcu_has_angles(params->phi) || qcu_has_angles(params->phi_prime)
                                  ? QCU_FORMAT_OPENQCD
                                  : params->format;
    if (stated == QCU_FORMAT_OPENQCD || stated == QCU_FORMAT_DDALPHAAMG || !all_even) {
        qcu_assume_format(file, all_even ? stated : QCU_FORMAT_DDALPHAAMG, extents);
        return true;
    }
    /* The wrong order gives zero on a thermalised field, but not on a hot or a gauge-fixed one. */
    double advantage = qcu_openqcd_advantage(
        file, extents, params->ignore_checksum ? 1 : file->info.plaquette, false);
    bool clear = fabs(advantage) > 0.07;
    if (!clear && extents[1] != extents[3] && !params->lattice[0] && !params->ignore_checksum &&
        qcu_file_volume(file) <= QCU_SMALL_VOLUME) {
        advantage = qcu_openqcd_advantage(file, extents, file->info.plaquette, true);
        clear = fabs(advantage) > 1e-10;
    }
    const bool by_lattice = !clear && extents[1] != extents[3];
    qcu_assume_format(file,
                      (by_lattice ? params->lattice[0] == extents[1] : advantage >= 0)
                          ? QCU_FORMAT_OPENQCD
                          : QCU_FORMAT_DDALPHAAMG,
                      extents);
    file->format_in_doubt = !clear && !by_lattice;
    return QCU_WELL_FORMED(file, !by_lattice || params->lattice[0],
                           "this is an openQCD file of %dx%dx%dx%d or a DDalphaAMG file of "
                           "%dx%dx%dx%d, and its plaquette does not tell which; give the lattice",
                           extents[1], extents[2], extents[3], extents[0], extents[3], extents[2],
                           extents[1], extents[0]);
}

/* These files have no magic number: any that begins with four plausible extents is taken for one.
 */
QCU_PRIVATE bool qcu_has_extents(const unsigned char header[16], bool big_endian) {
    bool plausible = true;
    for (size_t i = 0; i < 4; ++i)
        plausible = plausible && qcu_decode_integer(header + 4 * i, 4, big_endian) - 1 < 4096;
    return plausible;
}

QCU_PRIVATE bool qcu_parse_openqcd(qcu_file *file, const unsigned char header[QCU_OPENQCD_HEADER],
                                   const qcu_file_params *params) {
    int extents[4];
    for (size_t i = 0; i < 4; ++i)
        extents[i] = (int)qcu_decode_integer(header + 4 * i, 4, QCU_LITTLE_ENDIAN);
    file->info.colours = file->rows = 3;
    file->info.precision = QCU_F64;
    file->info.plaquette = qcu_decode_real(header + 16, 8, QCU_LITTLE_ENDIAN) / 3;
    file->plaquette_tolerance = 1e-9;
    file->data_offset = QCU_OPENQCD_HEADER;
    qcu_assume_format(file, QCU_FORMAT_OPENQCD, extents);
    return QCU_WELL_FORMED(
               file, qcu_has_extents(header, QCU_LITTLE_ENDIAN) && isfinite(file->info.plaquette),
               "this is no NERSC, ILDG, SciDAC, MILC, openQCD, DDalphaAMG, HiRep or "
               "su2hmc gauge file") &&
           qcu_check_data_length(file, file->size - QCU_OPENQCD_HEADER, 0) &&
           qcu_tell_formats_apart(file, extents, params) && file->error->status == QCU_OK;
}

#endif
