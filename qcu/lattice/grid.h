/* The grid of ranks: its choice, and each rank's place and neighbours in it. Every rank gets a box
 * of the same even extents, so that all halo messages in one direction have one size. */
#ifndef QCU_LATTICE_GRID_H
#define QCU_LATTICE_GRID_H

#include "api.h"
#include "numbering.h"
#include "../comm/communicator.h"

enum { QCU_GRIDS_OFFERED = 6 };

typedef struct qcu_grid {
    int shape[4];
    int neighbour[QCU_HOPS];
} qcu_grid;

typedef struct qcu_grid_offer {
    int shape[4];
    double cost;
} qcu_grid_offer;

/* Surface over volume; cuts along slow axes win ties, since their faces are contiguous. Infinite
 * unless the shape gives even local extents and keeps the non-zero entries of `wanted`. */
QCU_PRIVATE double qcu_grid_cost(const int lattice[4], const int wanted[4], const int shape[4]) {
    double cost = 0;
    for (int mu = 0; mu < 4; ++mu) {
        if ((wanted[mu] && wanted[mu] != shape[mu]) || lattice[mu] / 2 % shape[mu])
            return INFINITY;
        cost += shape[mu] > 1 ? (1.03 - 0.01 * mu) * shape[mu] / lattice[mu] + 1e-4 : 0;
    }
    return cost;
}

/* The cheapest grid that costs more than `above`. */
QCU_PRIVATE qcu_grid_offer qcu_best_grid(const int lattice[4], const int wanted[4], int ranks,
                                         double above) {
    qcu_grid_offer best = {{0, 0, 0, 0}, INFINITY};
    for (int x = 1; x <= ranks; ++x)
        for (int y = 1; ranks % x == 0 && y <= ranks / x; ++y)
            for (int z = 1; ranks / x % y == 0 && z <= ranks / x / y; ++z) {
                qcu_grid_offer offer = {{x, y, z, ranks / x / y / z}, 0};
                offer.cost = qcu_grid_cost(lattice, wanted, offer.shape);
                if (ranks / x / y % z == 0 && offer.cost > above && offer.cost < best.cost)
                    best = offer;
            }
    return best;
}

QCU_PRIVATE bool qcu_refuse_grid(qcu_comm *comm, const int lattice[4], const int wanted[4]) {
    const int any[4] = {0, 0, 0, 0};
    char advice[400] = "";
    int ranks = comm->size, used = 0;
    while (isinf(qcu_best_grid(lattice, any, ranks, -1).cost))
        --ranks;
    qcu_grid_offer offer = qcu_best_grid(lattice, any, ranks, -1);
    for (int i = 0; i < QCU_GRIDS_OFFERED && !isinf(offer.cost); ++i) {
        const int *s = offer.shape;
        used += snprintf(advice + used, sizeof advice - (size_t)used, "%s%dx%dx%dx%d",
                         i ? ", " : "", s[0], s[1], s[2], s[3]);
        offer = qcu_best_grid(lattice, any, ranks, offer.cost);
    }
    char subject[80] = "no grid divides";
    if (memcmp(wanted, any, sizeof any) != 0)
        snprintf(subject, sizeof subject, "grid %dx%dx%dx%d does not divide", wanted[0], wanted[1],
                 wanted[2], wanted[3]);
    return QCU_FAIL(
        &comm->error, QCU_ERROR_ARGUMENT,
        "%s lattice %dx%dx%dx%d into even extents on %d rank%s; grids that work on %d: %s", subject,
        lattice[0], lattice[1], lattice[2], lattice[3], comm->size, comm->size == 1 ? "" : "s",
        ranks, advice);
}

QCU_PRIVATE bool qcu_check_rank_map(qcu_comm *comm, const int *rank_map) {
    char *seen = (char *)qcu_host_allocate(&comm->error, (size_t)comm->size, 1);
    bool ok = seen != NULL;
    for (int i = 0; ok && rank_map && i < comm->size; ++i)
        ok = QCU_ENSURE(&comm->error,
                        rank_map[i] >= 0 && rank_map[i] < comm->size && !seen[rank_map[i]]++,
                        QCU_ERROR_ARGUMENT,
                        "rank_map[%d] is %d, but the map must hold each of the %d ranks once", i,
                        rank_map[i], comm->size);
    qcu_host_free(seen);
    return ok;
}

/* Fills the grid and this rank's geometry. */
QCU_PRIVATE bool qcu_place_rank(qcu_comm *comm, const qcu_context_params *params, qcu_grid *grid,
                                qcu_geometry *g) {
    const qcu_grid_offer best = qcu_best_grid(params->lattice, params->grid, comm->size, -1);
    if (best.shape[0] == 0)
        return qcu_refuse_grid(comm, params->lattice, params->grid);
    if (!qcu_check_rank_map(comm, params->rank_map))
        return false;
    int position = params->rank_map ? 0 : comm->rank;
    while (params->rank_map && params->rank_map[position] != comm->rank)
        ++position;
    for (int mu = 0, stride = 1; mu < 4; stride *= grid->shape[mu++]) {
        const int cuts = best.shape[mu], at = position / stride % cuts;
        grid->shape[mu] = cuts;
        g->global[mu] = params->lattice[mu];
        g->extent[mu] = params->lattice[mu] / cuts;
        g->origin[mu] = at * g->extent[mu];
        const bool holds_end = mu == 3 && params->time_boundary.kind >= QCU_TIME_SF;
        g->split |= (cuts > 1 || params->self_halos[mu] || holds_end) << mu;
        for (int back = 0; back < 2; ++back) {
            const int next = position + stride * ((at + (back ? cuts - 1 : 1)) % cuts - at);
            grid->neighbour[2 * mu + back] = params->rank_map ? params->rank_map[next] : next;
        }
    }
    return QCU_ENSURE(
        &comm->error, qcu_number_sites(g), QCU_ERROR_ARGUMENT,
        "lattice leaves %dx%dx%dx%d sites to a rank, which holds fewer than 2^31; use more ranks",
        g->extent[0], g->extent[1], g->extent[2], g->extent[3]);
}

#endif
