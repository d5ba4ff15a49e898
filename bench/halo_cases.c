/* What halos add to a solver's iteration, with the z and t faces exchanged within the device. */
#include "bench.h"

/* Both solves are held to their true residual. */
measurement bench_halo_bicgstab(bench *b) {
    measurement m[2];
    for (int halos = 0; halos < 2; ++halos) {
        bench_close(b);
        b->params.self_halos[2] = b->params.self_halos[3] = halos;
        bench_open(b);
        const problem p = bench_pose(b, 1, 1);
        m[halos] = bench_iteration(b, &p, (qcu_solve_params){.method = QCU_BICGSTAB}, 1.15);
    }
    m[1].baseline = m[0].seconds;
    return m[1];
}
