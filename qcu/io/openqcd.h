/* openQCD and DDalphaAMG files. They share header and length, and differ in the order of axes and
 * links: only the plaquette tells them apart. */
#ifndef QCU_IO_OPENQCD_H
#define QCU_IO_OPENQCD_H

#include "file.h"

enum { QCU_OPENQCD_HEADER = 24, QCU_SAMPLED_SITES = 64, QCU_SMALL_VOLUME = 1 << 15 };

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
    unsigned char bytes[18][8] = {{0}};
    qcu_su3_matrix_f64 u;
    qcu_file_read(file, QCU_OPENQCD_HEADER + link * (int64_t)sizeof bytes, bytes, sizeof bytes);
    for (int i = 0; i < 18; ++i)
        ((double *)&u)[i] = qcu_decode_real(bytes[i], 8, QCU_LITTLE_ENDIAN);
    return u;
}

/* The plaquette from all sites, or to about 0.012 from fewer, which are scattered. */
QCU_PRIVATE double qcu_sample_plaquette(const qcu_file *file, qcu_format format,
                                        const int extents[4], int samples) {
    const qcu_random fixed = {0, 0};
    qcu_stream stream = qcu_stream_of(fixed, 0);
    double sum = 0;
    for (int sample = 0; sample < samples; ++sample) {
        int x[4], ahead[4];
        for (int i = 0, rest = sample; i < 4; rest /= extents[i++])
            x[i] = samples == qcu_file_volume(file)
                       ? rest % extents[i]
                       : (int)(qcu_uniform_pair(&stream).re * extents[i]);
        for (int plane = 0; plane < QCU_PLANES; ++plane) {
            qcu_su3_matrix_f64 corners[2];
            for (int turn = 0; turn < 2; ++turn) {
                qcu_step(x, qcu_plane_axis(plane, turn), 1, ahead);
                const qcu_su3_matrix_f64 first = qcu_sample_link(file, format, extents, x,
                                                                 qcu_plane_axis(plane, turn)),
                                         second = qcu_sample_link(file, format, extents, ahead,
                                                                  qcu_plane_axis(plane, !turn));
                corners[turn] = qcu_su3_mul_f64(&first, &second);
            }
            sum += qcu_su3_inner_f64(&corners[0], &corners[1]);
        }
    }
    return sum / (18 * samples);
}

/* How much nearer to this plaquette a file comes as openQCD's than as DDalphaAMG's. */
QCU_PRIVATE double qcu_openqcd_advantage(const qcu_file *file, const int extents[4],
                                         double plaquette, int samples) {
    return fabs(qcu_sample_plaquette(file, QCU_FORMAT_DDALPHAAMG, extents, samples) - plaquette) -
           fabs(qcu_sample_plaquette(file, QCU_FORMAT_OPENQCD, extents, samples) - plaquette);
}

/* For even extents. The wrong order gives a plaquette of zero on a thermalised field, but not on a
 * hot or a gauge-fixed one. */
QCU_PRIVATE bool qcu_seems_openqcd(qcu_file *file, const int extents[4],
                                   const qcu_file_params *params) {
    const double stated = file->info.plaquette, volume = qcu_file_volume(file);
    double advantage = qcu_openqcd_advantage(file, extents, params->ignore_checksum ? 1 : stated,
                                             QCU_SAMPLED_SITES);
    if (fabs(advantage) > 0.07 || extents[1] == extents[3]) {
        file->format_in_doubt = !(fabs(advantage) > 0.07);
        return advantage >= 0;
    }
    if (params->lattice[0])
        return params->lattice[0] == extents[1];
    advantage = !params->ignore_checksum && volume <= QCU_SMALL_VOLUME
                    ? qcu_openqcd_advantage(file, extents, stated, (int)volume)
                    : 0;
    QCU_WELL_FORMED(file, fabs(advantage) > 1e-10,
                    "this is an openQCD file of %dx%dx%dx%d or a DDalphaAMG file of "
                    "%dx%dx%dx%d, and its plaquette does not tell which; give the lattice",
                    QCU_EXTENTS(file->info.lattice), extents[3], extents[2], extents[1],
                    extents[0]);
    return advantage >= 0;
}

/* Sets the lattice from four words t x y z. Files without a magic number are known by these being
 * plausible. */
QCU_PRIVATE bool qcu_read_extents(qcu_file *file, const unsigned char words[16], bool big_endian) {
    bool plausible = true;
    for (size_t i = 0; i < 4; ++i) {
        const uint64_t extent = qcu_decode_integer(words + 4 * i, 4, big_endian);
        file->info.lattice[(i + 3) % 4] = (int)extent;
        plausible = plausible && extent - 1 < 4096;
    }
    return plausible;
}

/* With the extents read. DDalphaAMG's are t z y x. */
QCU_PRIVATE void qcu_parse_openqcd(qcu_file *file, const qcu_file_params *params) {
    int *lattice = file->info.lattice;
    const int extents[4] = {lattice[3], lattice[0], lattice[1], lattice[2]};
    const qcu_format stated = qcu_has_angles(params->phi) || qcu_has_angles(params->phi_prime)
                                  ? QCU_FORMAT_OPENQCD
                                  : params->format;
    qcu_set_format(file, QCU_FORMAT_OPENQCD, 3, QCU_F64, QCU_LITTLE_ENDIAN);
    file->plaquette_tolerance = 1e-9;
    file->data_offset = QCU_OPENQCD_HEADER;
    if (qcu_check_data_length(file, file->size - QCU_OPENQCD_HEADER, 0) &&
        ((extents[0] | extents[1] | extents[2] | extents[3]) & 1 ||
         stated == QCU_FORMAT_DDALPHAAMG ||
         (stated != QCU_FORMAT_OPENQCD && !qcu_seems_openqcd(file, extents, params)))) {
        file->info.format = QCU_FORMAT_DDALPHAAMG;
        lattice[0] = extents[3];
        lattice[2] = extents[1];
    }
}

#endif
