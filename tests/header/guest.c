/* A solve after a host's names, with the implementation private to this file. */
#include "host_names.h"

#define QCU_STATIC
#define QCU_WITHOUT_ARRAY_CALLS
#define QCU_WITHOUT_GENERATORS
#define QCU_WITHOUT_HMC
#define QCU_WITHOUT_MULTIGRID
#define QCU_WITHOUT_TENSORS
#include <qcu/qcu.h>

#ifdef QCU_WITHOUT_SU3
enum { COLOURS = 2 };
#else
enum { COLOURS = 3 };
#endif

#ifndef GUEST
#define GUEST main
#endif

/* On unit links with periodic boundaries, M is 1 - 8 kappa on a constant. */
int GUEST(void) {
    enum { SITES = 16, MATRIX = COLOURS * COLOURS };
    static qcu_complex_f64 links[4 * SITES * MATRIX], x[4 * SITES * COLOURS];
    for (int n = 0; n < 4 * SITES * MATRIX; ++n) {
        links[n].re = n % MATRIX % (COLOURS + 1) == 0;
        x[n / COLOURS].re = 1;
    }
    const qcu_context_params lattice = {.lattice = {2, 2, 2, 2}, .colours = COLOURS};
    const qcu_host_system host = {
        {links}, .dirac = {.kappa = 0.1, .boundary[3].kind = QCU_BOUNDARY_PERIODIC}};
    return qcu_solve_once(&lattice, &host, x, x, NULL, NULL, NULL) || !(fabs(x[7].re - 5) < 1e-8);
}
