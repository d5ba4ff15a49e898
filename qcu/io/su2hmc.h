/* su2hmc's files: a word, u11 and u12 of all links, and seeds. The word counts the seeds or, from
 * the Fortran program, the record's bytes. Only the name states the lattice. */
#ifndef QCU_IO_SU2HMC_H
#define QCU_IO_SU2HMC_H

#include "text.h"

enum { QCU_SU2HMC_HEADER = 4, QCU_SU2HMC_SITE = 128 };

/* From a name such as config.b170k1780mu0250j040s08t16.000040. */
QCU_PRIVATE bool qcu_su2hmc_named_lattice(const char *path, int lattice[4]) {
    const char *name = qcu_base_name(path), *digits = "0123456789";
    const char *parameters = strstr(name, "mu");
    for (const char *s = parameters ? strchr(parameters, 's') : NULL; s; s = strchr(s + 1, 's')) {
        const size_t space = strspn(s + 1, digits),
                     time = s[1 + space] == 't' ? strspn(s + 2 + space, digits) : 0;
        if (space >= 1 && space <= 4 && time >= 1 && time <= 4 && s[-1] >= '0' && s[-1] <= '9') {
            lattice[0] = lattice[1] = lattice[2] = (int)strtol(s + 1, NULL, 10);
            lattice[3] = (int)strtol(s + 2 + space, NULL, 10);
            return true;
        }
    }
    return false;
}

/* The bytes after the links, if the file's size fits its first word; else -1. Seeds take 8 or 4
 * bytes each, and a volume is a multiple of 16. */
QCU_PRIVATE int64_t qcu_su2hmc_trailer(int64_t size, int64_t word) {
    const bool fortran = word == size - 8;
    for (int64_t seed_bytes = 8; seed_bytes >= 4; seed_bytes -= 4) {
        const int64_t trailer = fortran ? seed_bytes + 4 : word * seed_bytes,
                      links = size - QCU_SU2HMC_HEADER - trailer;
        if (word > 0 && links > trailer && links % ((int64_t)16 * QCU_SU2HMC_SITE) == 0)
            return trailer;
    }
    return -1;
}

/* From the first word in both byte orders. False if nothing suggests that the file is su2hmc's. */
QCU_PRIVATE bool qcu_parse_su2hmc(qcu_file *file, int64_t little, int64_t big,
                                  const qcu_file_params *params) {
    const bool big_endian = qcu_su2hmc_trailer(file->size, little) < 0 &&
                            qcu_su2hmc_trailer(file->size, big) >= 0,
               converted = 2 * little + 16 == file->size;
    const int64_t word = big_endian ? big : little, trailer = qcu_su2hmc_trailer(file->size, word),
                  links = file->size - QCU_SU2HMC_HEADER - (trailer < 0 ? 0 : trailer);
    const int seed_bytes = trailer == (word == file->size - 8 ? 12 : 8 * word) ? 8 : 4;
    unsigned char seed[8] = {0};
    memcpy(file->info.lattice, params->lattice, sizeof params->lattice);
    const bool named = qcu_su2hmc_named_lattice(file->path, file->info.lattice);
    if (!named && trailer < 0 && !converted && params->format != QCU_FORMAT_SU2HMC)
        return false;
    if (named && strchr(qcu_base_name(file->path), '.'))
        qcu_parse_trajectory(file, strrchr(file->path, '.') + 1);
    qcu_set_format(file, QCU_FORMAT_SU2HMC, 2, QCU_F64, big_endian);
    file->rows = 1;
    file->data_offset = QCU_SU2HMC_HEADER;
    QCU_WELL_FORMED(
        file, trailer >= 0 || !converted,
        "this is the single-precision output of su2hmc's convert; use the file it was made from");
    QCU_WELL_FORMED(file, qcu_file_volume(file) != 0,
                    "this su2hmc file has %lld sites, and its name does not state the lattice, so "
                    "it must be given",
                    (long long)(links / QCU_SU2HMC_SITE));
    qcu_check_data_length(file, links, trailer < 0 ? 1024 : 0);
    QCU_WELL_FORMED(
        file, trailer >= 0,
        "the seeds at the end of this su2hmc file are cut short, or its first word is damaged");
    qcu_file_read(file, QCU_SU2HMC_HEADER + links, seed, seed_bytes);
    file->info.seed = qcu_decode_integer(seed, seed_bytes, big_endian);
    return true;
}

#endif
