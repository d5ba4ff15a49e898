/* HiRep's header: big-endian colours, extents t x y z, and the plaquette. */
#ifndef QCU_IO_HIREP_H
#define QCU_IO_HIREP_H

#include "openqcd.h"

enum { QCU_HIREP_HEADER = 28 };

QCU_PRIVATE bool qcu_is_hirep(const unsigned char header[QCU_HIREP_HEADER]) {
    return qcu_decode_integer(header, 4, QCU_BIG_ENDIAN) - 2 < 30 &&
           qcu_has_extents(header + 4, QCU_BIG_ENDIAN);
}

QCU_PRIVATE bool qcu_parse_hirep(qcu_file *file, const unsigned char header[QCU_HIREP_HEADER]) {
    qcu_file_info *info = &file->info;
    info->format = QCU_FORMAT_HIREP;
    info->colours = file->rows = (int)qcu_decode_integer(header, 4, QCU_BIG_ENDIAN);
    info->precision = QCU_F64;
    info->plaquette = qcu_decode_real(header + 20, 8, QCU_BIG_ENDIAN);
    for (size_t i = 0; i < 4; ++i)
        info->lattice[(i + 3) % 4] = (int)qcu_decode_integer(header + 4 + 4 * i, 4, QCU_BIG_ENDIAN);
    /* An SU(2) link is a quaternion unless the file has the length for matrices. */
    if (info->colours == 2 && (double)file->size <= QCU_HIREP_HEADER + 192 * qcu_file_volume(file))
        file->rows = 1;
    file->plaquette_tolerance = 1e-9;
    file->big_endian = true;
    file->data_offset = QCU_HIREP_HEADER;
    return QCU_WELL_FORMED(file, info->colours <= 3, "this HiRep file has %d colours, not 2 or 3",
                           info->colours) &&
           QCU_WELL_FORMED(file, isfinite(info->plaquette), "the plaquette is stated as %g",
                           info->plaquette) &&
           qcu_check_data_length(file, file->size - QCU_HIREP_HEADER, 0);
}

/* From q0 q1 q2 q3 to the first row (q0 + i q3, -q2 + i q1). */
QCU_PRIVATE void qcu_rows_from_quaternions(double *q, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof *q; i += 4) {
        const double q1 = q[i + 1];
        q[i + 1] = q[i + 3];
        q[i + 2] = -q[i + 2];
        q[i + 3] = q1;
    }
}

#endif
