/* The header of MILC's own format, versions 5 to 7. */
#ifndef QCU_IO_MILC_H
#define QCU_IO_MILC_H

#include "file.h"

enum { QCU_MILC_MAGIC = 20103, QCU_MILC_HEADER = 96 };

QCU_PRIVATE bool qcu_is_old_milc(uint64_t magic) { return magic == 59354 || magic == 53546; }

QCU_PRIVATE bool qcu_parse_milc(qcu_file *file, bool big_endian) {
    unsigned char header[QCU_MILC_HEADER];
    if (!qcu_file_read(file, 0, header, sizeof header))
        return false;
    file->info.format = QCU_FORMAT_MILC;
    file->info.colours = file->rows = 3;
    file->info.precision = QCU_F32;
    file->info.has_checksum = true;
    file->big_endian = big_endian;
    file->data_offset = QCU_MILC_HEADER;
    for (size_t mu = 0; mu < 4; ++mu)
        file->info.lattice[mu] = (int)qcu_decode_integer(header + 4 + 4 * mu, 4, big_endian);
    for (size_t i = 0; i < 2; ++i)
        file->checksum[i] = (uint32_t)qcu_decode_integer(header + 88 + 4 * i, 4, big_endian);
    return QCU_WELL_FORMED(file, qcu_decode_integer(header + 84, 4, big_endian) == 0,
                           "this MILC file is a checkpoint with a site list; save it with "
                           "save_serial or save_parallel") &&
           qcu_check_data_length(file, file->size - QCU_MILC_HEADER, 0);
}

#endif
