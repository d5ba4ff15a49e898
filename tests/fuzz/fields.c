/* Files of propagators and eigenvectors. An odd first byte mends the CRC of the last record, so
 * that its words are reached. */
#include "input_file.h"

#include <qcu/io.h>
#include <string.h>
#include <zlib.h>

static void mend_last_record(uint8_t *file, size_t size) {
    for (size_t at = 0; at + 136 <= size; ++at)
        if (memcmp(file + at, "qcu-fields", 11) == 0) {
            const uint64_t crc = crc32_z(0, file + at + 128, size - at - 136);
            for (int i = 0; i < 8; ++i)
                file[size - 1 - i] = (uint8_t)(crc >> 8 * i);
        }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t file[1 << 16];
    static double values[1 << 13];
    if (size == 0 || size > sizeof file)
        return 0;
    memcpy(file, data + 1, size - 1);
    if (data[0] & 1)
        mend_last_record(file, size - 1);
    const char *path = input_file(file, size - 1);
    qcu_field_file_info info;
    if (qcu_field_file_inspect(path, &info) != QCU_OK)
        return 0;
    /* No record may claim more than the file has room for. */
    if (4.0 * info.lattice[0] * info.lattice[1] * info.lattice[2] * info.lattice[3] *
                info.field.columns * info.field.shape.reals * info.field.shape.copies +
            8.0 * info.values >
        (double)size)
        abort();
    qcu_context_params lattice = {.colours = info.colours, .threads = 1};
    memcpy(lattice.lattice, info.lattice, sizeof lattice.lattice);
    qcu_context *context = NULL;
    qcu_propagator p = {0};
    info.field.storage = QCU_F64;
    if (qcu_context_create(&context, &lattice) == QCU_OK &&
        qcu_field_create(context, &info.field, &p.columns) == QCU_OK &&
        qcu_propagator_read(context, &p, path, NULL) != QCU_OK)
        qcu_eigenpairs_read(context, p.columns, info.values, values, path, NULL);
    qcu_field_destroy(p.columns);
    qcu_context_destroy(context);
    return 0;
}
