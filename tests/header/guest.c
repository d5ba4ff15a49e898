/* The header after a host's names, private to this file. */
#include "host_names.h"

#define QCU_STATIC
#include <qcu/io.h>

int main(void) {
    qcu_context_params params = QCU_ZEROED;
    for (int mu = 0; mu < 4; ++mu)
        params.lattice[mu] = 2;
    qcu_context *context = NULL;
    qcu_gauge *gauge = NULL;
    qcu_plaquettes plaquettes = {0, 0, 0};
    const bool failed = qcu_context_create(&context, &params) ||
                        qcu_gauge_create(context, &gauge) ||
                        qcu_plaquette(context, gauge, &plaquettes);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    return failed || plaquettes.mean != 1;
}
