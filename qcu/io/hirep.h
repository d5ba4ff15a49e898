/* HiRep's header: big-endian colours, extents t x y z, and the plaquette. */
#ifndef QCU_IO_HIREP_H
#define QCU_IO_HIREP_H

#include "openqcd.h"

enum { QCU_HIREP_HEADER = 28 };

QCU_PRIVATE bool qcu_is_hirep(const unsigned char header[QCU_HIREP_HEADER]) {
    return qcu_decode_integer(header, 4, true) - 2 < 30 && qcu_has_extents(header + 4, true);
}

QCU_PRIVATE bool qcu_parse_hirep(qcu_file *file, const unsigned char header[QCU_HIREP_HEADER]) {
    qcu_file_info *info = &file->info;
    info->format = QCU_FORMAT_HIREP;
    info->colours = file->rows = (int)qcu_decode_integer(header, 4, true);
    info->precision = QCU_F64;
    info->plaquette = qcu_decode_real(header + 20, 8, true);
    for (size_t i = 0; i < 4; ++i)
        info->lattice[(i + 3) % 4] = (int)qcu_decode_integer(header + 4 + 4 * i, 4, true);
    file->plaquette_tolerance = 1e-9;
    file->big_endian = true;
    file->data_offset = QCU_HIREP_HEADER;
    return QCU_WELL_FORMED(file, info->colours <= 3, "this HiRep file has %d colours, not 2 or 3",
                           info->colours) &&
           QCU_WELL_FORMED(file, isfinite(info->plaquette), "the plaquette is stated as %g",
                           info->plaquette) &&
           qcu_check_data_length(file, file->size - QCU_HIREP_HEADER, 0);
}

#endif
