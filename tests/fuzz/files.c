/* Gauge files. The first byte chooses what the caller states. */
#include "input_file.h"

#include <qcu/io.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const char *path = input_file(data + 1, size - 1);
    qcu_file_params params = {.ignore_checksum = data[0] & 1,
                              .remove_boundary_signs = data[0] & 2,
                              .format = data[0] / 16 % QCU_FORMAT_COUNT,
                              .colours = data[0] & 8 ? 2 : 0};
    for (int mu = 0; data[0] & 4 && mu < 4; ++mu)
        params.lattice[mu] = 2;
    params.phi_prime[0] = data[0] >= 240;
    qcu_file_info info;
    if (qcu_file_inspect(path, &params, &info) != QCU_OK)
        return 0;
    /* No header may claim more links than the file has room for. */
    if (64.0 * info.lattice[0] * info.lattice[1] * info.lattice[2] * info.lattice[3] > (double)size)
        abort();
    qcu_context_params lattice = {.colours = info.colours, .threads = 1};
    memcpy(lattice.lattice, info.lattice, sizeof lattice.lattice);
    qcu_context *context = NULL;
    qcu_gauge *gauge = NULL;
    if (qcu_context_create(&context, &lattice) == QCU_OK &&
        qcu_gauge_create(context, &gauge) == QCU_OK)
        qcu_gauge_read(context, gauge, path, &params, NULL);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    return 0;
}
