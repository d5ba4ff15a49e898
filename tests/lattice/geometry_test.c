#include "support/world.h"

#include <qcu/field/blocks.h>
#include <qcu/lattice/numbering.h>
#include <string.h>

static qcu_geometry geometry_of(const int extent[4], int split) {
    qcu_geometry g = {.split = split};
    memcpy(g.extent, extent, sizeof g.extent);
    memcpy(g.global, extent, sizeof g.global);
    cr_assert(qcu_number_sites(&g));
    return g;
}

static void check_numbering(const int extent[4], int split, int depth) {
    qcu_geometry g = geometry_of(extent, split);
    cr_assert(qcu_set_ghost_depth(&g, depth, QCU_WITH_CORNERS));
    lattice padded = {.volume = 1};
    for (int mu = 0; mu < 4; ++mu)
        padded.volume *= padded.extent[mu] = extent[mu] + 2 * depth * (split >> mu & 1);
    char *taken = case_memory(2 * (size_t)g.all_sites, 1);
    bool ok = true;
    for (int n = 0; ok && n < padded.volume; ++n) {
        int x[4], back[4];
        bool inside = true;
        for (int mu = 0; mu < 4; ++mu) {
            x[mu] = coordinate(&padded, n, mu) - depth * (split >> mu & 1);
            inside = inside && x[mu] >= 0 && x[mu] < extent[mu];
        }
        const int site = qcu_far_site(&g, x), parity = qcu_parity_of(x);
        ok = site >= 0 && site < g.all_sites && (site < g.sites) == inside &&
             !taken[2 * site + parity]++ && (depth > 1 || site == qcu_site(&g, x));
        qcu_coordinates(&g, parity, site, back);
        ok = ok && (!inside || memcmp(x, back, sizeof x) == 0);
    }
    cr_assert(ok, "%dx%dx%dx%d, split %d", extent[0], extent[1], extent[2], extent[3], split);
}

CASE(geometry, every_site_and_ghost_has_its_own_number) {
    const int extents[][4] = {
        {2, 2, 2, 2}, {2, 4, 6, 10}, {6, 6, 6, 6}, {8, 4, 4, 12}, {16, 2, 2, 2}};
    for (int i = 0; i < COUNT(extents); ++i)
        for (int split = 0; split < 16; ++split)
            for (int depth = 1; depth <= 3; ++depth)
                check_numbering(extents[i], split, depth);
}

CASE(geometry, division_by_a_product_is_exact) {
    const int divisors[] = {1, 2, 3, 5, 6, 7, 12, 24, 48, 96, 641, 65537, INT32_MAX};
    for (int i = 0; i < COUNT(divisors); ++i) {
        const int d = divisors[i], top = INT32_MAX / d * d;
        const int dividends[] = {0, d - 1, d, top - 1, top, INT32_MAX};
        for (int j = 0; j < COUNT(dividends); ++j)
            cr_assert_eq(qcu_divide(dividends[j], qcu_divisor_of(d)), dividends[j] / d);
    }
}

CASE(geometry, indices_and_offsets_pass_32_bits) {
    qcu_geometry g = geometry_of((int[]){192, 192, 192, 192}, 8);
    g.global[3] = 768;
    g.origin[3] = 576;
    const int last[4] = {191, 191, 191, 191};
    cr_assert_eq(qcu_global_site(&g, last), (int64_t)192 * 192 * 192 * 768 - 1);
    cr_assert_eq(qcu_site(&g, last), g.sites - 1);
    cr_assert_eq(qcu_site_offset(qcu_site_format_of(8, 72, false), g.sites - QCU_BLOCK),
                 (uint64_t)576 * (uint64_t)(g.sites - QCU_BLOCK));
}
