/* Files of propagators and eigenvectors: their bytes by a plain reader, and damage to them. */
#include "measure/fields.h"
#include "support/text.h"

#include <qcu/io.h>
#include <string.h>
#include <zlib.h>

static double field_distance(const world *w, const qcu_field *a, qcu_field *b) {
    double gap = 0, size = 0;
    OK(w, qcu_mxpy(w->context, a, b));
    OK(w, qcu_norm2(w->context, b, &gap));
    OK(w, qcu_norm2(w->context, a, &size));
    return sqrt(gap / size);
}

static uint64_t big_endian(const unsigned char *bytes) {
    uint64_t word = 0;
    for (int i = 0; i < 8; ++i)
        word = word << 8 | bytes[i];
    return word;
}

/* The content of the record of this type that has `earlier` ones before it. */
static const unsigned char *record_of(const unsigned char *file, size_t size, const char *type,
                                      int earlier) {
    for (size_t at = 0; at < size; at += 144 + (big_endian(file + at + 8) + 7) / 8 * 8)
        if (strcmp((const char *)file + at + 16, type) == 0 && earlier-- == 0)
            return file + at + 144;
    cr_assert_fail("no %s", type);
    return NULL;
}

static qcu_propagator *saved_propagator(world *w, const char *path) {
    qcu_propagator *p = new_propagator(w, QCU_FOUR_SPIN);
    OK(w, qcu_source_noise(w->context, p->columns, QCU_NOISE_GAUSSIAN, &w->random));
    p->source[2] = 1;
    p->diquark.im = 0.1;
    OK(w,
       qcu_propagator_write(w->context, p, path, &(qcu_write_params){.note = "<kappa> = 0.13\n&"}));
    return p;
}

CASE(field_files, a_propagator_is_a_scidac_record_for_each_column) {
    world *w = open_world(4, 2, 2, 6);
    const char *path = formatted("%s/s.lime", new_folder());
    const qcu_propagator *p = saved_propagator(w, path);
    size_t size = 0;
    const unsigned char *file = file_bytes(path, &size),
                        *data = record_of(file, size, "scidac-binary-data", 5);
    const site_vector *column = values_of(w, qcu_spinor_column(p->columns, 5));
    const int colours = case_colours(), site_bytes = 64 * colours;
    uint32_t sums[2] = {0, 0};
    for (int site = 0; site < w->lattice.volume; ++site, data += site_bytes) {
        const uint64_t crc = crc32(0, data, (unsigned)site_bytes);
        sums[0] ^= (uint32_t)(crc << site % 29 | crc >> (32 - site % 29));
        sums[1] ^= (uint32_t)(crc << site % 31 | crc >> (32 - site % 31));
        for (ptrdiff_t n = 0; n < 8 * colours; ++n) {
            const uint64_t bits = big_endian(data + 8 * n);
            cr_assert(
                memcmp(&bits,
                       (const char *)&column[site].e[n / 2 / colours][n / 2 % colours] + n % 2 * 8,
                       8) == 0);
        }
    }
    cr_assert(strstr((const char *)record_of(file, size, "scidac-checksum", 5),
                     formatted("<suma>%08x</suma><sumb>%08x</sumb>", sums[0], sums[1])));
    cr_assert(strstr((const char *)record_of(file, size, "scidac-private-record-xml", 5),
                     formatted("QDP_D%d_DiracFermion", colours)));

    qcu_propagator *again = new_propagator(w, QCU_FOUR_SPIN);
    qcu_field_file_info info;
    OK(w, qcu_propagator_read(w->context, again, path, &info));
    cr_assert(field_distance(w, p->columns, again->columns) == 0 && again->source[2] == 1 &&
              again->diquark.im == 0.1);
    cr_assert_str_eq(info.note, "<kappa> = 0.13\n&");
    FAILS(w, qcu_propagator_write(w->context, p, path, NULL), QCU_ERROR_FILE, "exists");
}

CASE(field_files, eigenvectors_come_back_with_their_values) {
    world *w = open_world(2, 6, 2, 4);
    const char *path = formatted("%s/v.lime", new_folder());
    for (int k = 0; k < 2; ++k) {
        qcu_field *fields[2];
        for (int i = 0; i < 2; ++i)
            fields[i] = k ? new_shaped_field(w, 2 * case_colours(), 1, 3)
                          : new_batch(w, QCU_F64, QCU_ODD_SITES, 3);
        const int count = k ? 3 * w->lattice.extent[3] : 3;
        const double *values = (const double *)random_numbers((size_t)count, 1);
        double found[48];
        qcu_field_file_info info;
        OK(w, qcu_source_noise(w->context, fields[0], QCU_NOISE_GAUSSIAN, &w->random));
        OK(w, qcu_eigenpairs_write(
                  w->context, fields[0], count, values, path,
                  &(qcu_write_params){.overwrite = true, .precision = k ? QCU_F32 : QCU_F64}));
        cr_assert(qcu_field_file_inspect(path, &info) == QCU_OK &&
                  info.content == QCU_EIGENVECTOR_FILE && info.values == count &&
                  info.field.columns == 3 &&
                  info.field.sites == (k ? QCU_ALL_SITES : QCU_ODD_SITES));
        OK(w, qcu_eigenpairs_read(w->context, fields[1], count, found, path, NULL));
        AT_MOST(field_distance(w, fields[0], fields[1]), k ? 6e-8 : 0);
        cr_assert(
            memcmp((const char *)found, (const char *)values, sizeof *found * (size_t)count) == 0);
        FAILS(w, qcu_propagator_read(w->context, new_propagator(w, QCU_FOUR_SPIN), path, NULL),
              QCU_ERROR_MISMATCH, "it holds eigenvectors");
        FAILS(w,
              qcu_eigenpairs_read(w->context, new_batch(w, QCU_F64, QCU_EVEN_SITES, 3), 3, found,
                                  path, NULL),
              QCU_ERROR_MISMATCH, "the even sites");
    }
}

CASE(field_files, a_damaged_or_mismatched_file_leaves_the_propagator) {
    world *w = open_world(2, 2, 2, 4), *other = open_world(2, 2, 2, 4 * w->lattice.extent[3]);
    const char *folder = new_folder(), *path = formatted("%s/s.lime", folder),
               *bad = formatted("%s/bad.lime", folder);
    saved_propagator(w, path);
    qcu_propagator *p = new_propagator(w, QCU_FOUR_SPIN);
    size_t size = 0;
    unsigned char *file = file_bytes(path, &size);
    const size_t data = (size_t)(record_of(file, size, "scidac-binary-data", 7) - file),
                 last = (size_t)(record_of(file, size, "qcu-fields", 0) - file);
    const size_t flips[] = {data + 99, last + 103},
                 cuts[] = {data + 8, data - 144, last - 144, size - 1};
    for (int i = 0; i < COUNT(flips); ++i) {
        file[flips[i]] ^= 1;
        save_bytes(bad, file, size);
        FAILS(w, qcu_propagator_read(w->context, p, bad, NULL), QCU_ERROR_CHECKSUM,
              i ? "damaged" : "column 7");
        file[flips[i]] ^= 1;
    }
    for (int i = 0; i < COUNT(cuts); ++i) {
        save_bytes(bad, file, cuts[i]);
        FAILS(w, qcu_propagator_read(w->context, p, bad, NULL), QCU_ERROR_FORMAT, "cut short");
    }
    FAILS(other,
          qcu_propagator_read(other->context, new_propagator(other, QCU_FOUR_SPIN), path, NULL),
          QCU_ERROR_MISMATCH, "lattice is");
    OK(w,
       qcu_gauge_write(w->context, new_gauge(w, 0), bad, &(qcu_write_params){.overwrite = true}));
    FAILS(w, qcu_propagator_read(w->context, p, bad, NULL), QCU_ERROR_FORMAT, "no file of qcu's");
    FAILS(w, qcu_gauge_read(w->context, new_gauge(w, 0), path, NULL, NULL), QCU_ERROR_FORMAT,
          "gauge field");
    double norm = 1;
    OK(w, qcu_norm2(w->context, p->columns, &norm));
    cr_assert(norm == 0 && p->source[2] == 0);
}
