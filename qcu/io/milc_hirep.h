/* Two fixed headers: that of MILC's versions 5 to 7, and HiRep's, which has the colours, extents
 * and plaquette. */
#ifndef QCU_IO_MILC_HIREP_H
#define QCU_IO_MILC_HIREP_H

#include "file.h"

enum { QCU_MILC_MAGIC = 20103, QCU_MILC_HEADER = 96, QCU_HIREP_HEADER = 28 };

QCU_PRIVATE void qcu_parse_milc(qcu_file *file, const unsigned char *header, bool big_endian) {
    qcu_set_format(file, QCU_FORMAT_MILC, 3, QCU_F32, big_endian);
    file->info.has_checksum = true;
    file->data_offset = QCU_MILC_HEADER;
    for (size_t mu = 0; mu < 4; ++mu)
        file->info.lattice[mu] = (int)qcu_decode_integer(header + 4 + 4 * mu, 4, big_endian);
    for (size_t i = 0; i < 2; ++i)
        file->checksum[i] = (uint32_t)qcu_decode_integer(header + 88 + 4 * i, 4, big_endian);
    QCU_WELL_FORMED(file, qcu_decode_integer(header + 84, 4, big_endian) == 0,
                    "this MILC file is a checkpoint with a site list; save it with save_serial or "
                    "save_parallel");
    qcu_check_data_length(file, file->size - QCU_MILC_HEADER, 0);
}

/* With the extents read. An SU(2) link is a quaternion unless the file has room for matrices. */
QCU_PRIVATE void qcu_parse_hirep(qcu_file *file, const unsigned char *header, int colours) {
    qcu_set_format(file, QCU_FORMAT_HIREP, colours, QCU_F64, QCU_BIG_ENDIAN);
    file->rows -=
        colours == 2 && (double)file->size <= QCU_HIREP_HEADER + 192 * qcu_file_volume(file);
    file->info.plaquette = qcu_decode_real(header + 20, 8, QCU_BIG_ENDIAN);
    file->plaquette_tolerance = 1e-9;
    file->data_offset = QCU_HIREP_HEADER;
    QCU_WELL_FORMED(file, colours <= 3, "this HiRep file has %d colours, not 2 or 3", colours);
    QCU_WELL_FORMED(file, isfinite(file->info.plaquette), "the plaquette is stated as %g",
                    file->info.plaquette);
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
