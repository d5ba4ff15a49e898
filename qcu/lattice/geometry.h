/* The numbering of one rank's sites.
 *
 * Each parity is numbered by itself. On the GPU the order is lexicographic, x fastest. On the CPU
 * the lattice is cut into up to 8 equal sub-lattices whose sites are interleaved, so that a block
 * holds one site of each and its neighbours are again a block.
 *
 * Ghost sites, the copies of other ranks' sites, follow the local ones: a box for each of the 80
 * ways to be outside. A context's geometry has one layer of them, with corners. A kernel that
 * reaches further takes a copy with more, from qcu_set_ghost_depth. */
#ifndef QCU_LATTICE_GEOMETRY_H
#define QCU_LATTICE_GEOMETRY_H

#include "../backend/kernel.h"

/* Hop directions are 2 mu (forward) and 2 mu + 1 (backward). */
enum { QCU_HOPS = 8, QCU_REGIONS = 81 };

/* The planes xy, xz, xt, yz, yt, zt: the first (0) or second (1) axis of one, and the one of two
 * axes. */
enum { QCU_PLANES = 6 };
QCU_INLINE int qcu_plane_axis(int plane, int which) {
    return (which ? 0x332321 : 0x211000) >> 4 * plane & 3;
}
QCU_INLINE int qcu_plane_of(int mu, int nu) { return mu + nu - (mu == 0 || nu == 0); }

/* Division of a non-negative int by a constant, as a product and a shift. */
typedef struct qcu_divisor {
    uint32_t magic;
    int shift;
} qcu_divisor;

QCU_INLINE qcu_divisor qcu_divisor_of(int d) {
    qcu_divisor divisor = {0, 31};
    while ((int64_t)1 << (divisor.shift - 31) < d)
        ++divisor.shift;
    divisor.magic = (uint32_t)((((uint64_t)1 << divisor.shift) + (uint64_t)d - 1) / (uint64_t)d);
    return divisor;
}

QCU_INLINE int qcu_divide(int n, qcu_divisor d) {
    return (int)((uint64_t)(uint32_t)n * d.magic >> d.shift);
}

typedef struct qcu_box {
    int first[4], extent[4];
} qcu_box;

typedef struct qcu_geometry {
    int extent[4], origin[4], global[4];
    int split;            /* bit mu: this axis has ghost sites */
    int sites, all_sites; /* of one parity; the second counts ghosts and fills the last block */
    int inner[4];         /* extents of a sub-lattice */
    int cut_shift[5];     /* bits cut_shift[mu] to cut_shift[mu + 1] of a site: its cut along mu */
    qcu_divisor by_half_x, by_inner[4];
    int ghost_start[QCU_REGIONS]; /* by sum over mu of 3^mu (0 inside, 1 ahead, 2 behind) */
    int depth[4];                 /* layers of ghosts; 0 along an unsplit axis */
    bool corners;                 /* there are ghosts that lie outside along several axes */
} qcu_geometry;

QCU_INLINE bool qcu_is_split(const qcu_geometry *g, int mu) { return g->split >> mu & 1; }
QCU_INLINE int qcu_parity_of(const int x[4]) { return (x[0] + x[1] + x[2] + x[3]) & 1; }

/* Items over both parities take a block of each in turn, since the two share their links. */
QCU_INLINE int qcu_item_parity(int64_t item) { return (int)((uint64_t)item / QCU_BLOCK % 2); }
QCU_INLINE int qcu_item_site(int64_t item) {
    return (int)((uint64_t)item / QCU_BLOCK / 2 * QCU_BLOCK + (uint64_t)item % QCU_BLOCK);
}

/* x[mu] and y = x + steps mu, written so that a GPU keeps x in registers for any mu. */
QCU_INLINE int qcu_component(const int x[4], int mu) {
    return mu == 0 ? x[0] : mu == 1 ? x[1] : mu == 2 ? x[2] : x[3];
}

QCU_INLINE void qcu_step(const int x[4], int mu, int steps, int y[4]) {
    QCU_FOR_UNROLLED (nu, 4)
        y[nu] = x[nu] + (nu == mu ? steps : 0);
}

QCU_INLINE void qcu_coordinates(const qcu_geometry *g, int parity, int site, int x[4]) {
    const int n = QCU_SIMT ? site : site >> g->cut_shift[4];
    const int row = qcu_divide(n, g->by_half_x), plane = qcu_divide(row, g->by_inner[1]);
    x[3] = qcu_divide(plane, g->by_inner[2]);
    x[2] = plane - x[3] * g->inner[2];
    x[1] = row - plane * g->inner[1];
    x[0] = 2 * n - row * g->inner[0] + ((x[1] + x[2] + x[3] + parity) & 1);
    if (!QCU_SIMT)
        QCU_FOR_UNROLLED (mu, 4)
            x[mu] +=
                g->inner[mu] * ((site & ((1 << g->cut_shift[mu + 1]) - 1)) >> g->cut_shift[mu]);
}

/* The number of a local site within its parity. */
QCU_INLINE int qcu_local_site(const qcu_geometry *g, const int x[4]) {
    unsigned n = 0;
    int cut = 0;
    QCU_FOR_UNROLLED (i, 4) {
        const int mu = 3 - i, part = QCU_SIMT ? 0 : qcu_divide(x[mu], g->by_inner[mu]);
        n = n * (unsigned)g->inner[mu] + (unsigned)(x[mu] - part * g->inner[mu]);
        cut |= part << g->cut_shift[mu];
    }
    return QCU_SIMT ? (int)(n / 2) : (int)(n / 2) << g->cut_shift[4] | cut;
}

/* The number of a site up to one step outside along each axis: a ghost or a periodic image. */
QCU_INLINE int qcu_site(const qcu_geometry *g, const int x[4]) {
    int y[4], region = 0;
    unsigned n = 0;
    QCU_FOR_UNROLLED (mu, 4)
        y[mu] = x[mu] < 0 ? g->extent[mu] - 1 : x[mu] == g->extent[mu] ? 0 : x[mu];
    if (g->split)
        QCU_FOR_UNROLLED (i, 4) {
            const int mu = 3 - i;
            const bool outside = y[mu] != x[mu] && qcu_is_split(g, mu);
            region = 3 * region + (outside ? 1 + (x[mu] < 0) : 0);
            n = outside ? n : n * (unsigned)g->extent[mu] + (unsigned)y[mu];
        }
    return region ? g->ghost_start[region] + (int)(n / 2) : qcu_local_site(g, y);
}

/* The same in a geometry of any depth: for a site within its ghost layers, and any distance away
 * along unsplit axes. */
QCU_INLINE int qcu_far_site(const qcu_geometry *g, const int x[4]) {
    int y[4], region = 0;
    unsigned n = 0;
    QCU_FOR_UNROLLED (i, 4) {
        const int mu = 3 - i, extent = g->extent[mu], depth = g->depth[mu];
        int at = x[mu];
        while (!qcu_is_split(g, mu) && (at < 0 || at >= extent))
            at += at < 0 ? extent : -extent;
        const bool ahead = at >= extent, behind = at < 0;
        y[mu] = ahead ? at - extent : behind ? at + depth : at;
        region = 3 * region + ahead + 2 * behind;
        n = n * (unsigned)(ahead || behind ? depth : extent) + (unsigned)y[mu];
    }
    return region ? g->ghost_start[region] + (int)(n / 2) : qcu_local_site(g, y);
}

/* The first ghost site of the face that a hop in this direction reaches. */
QCU_INLINE int qcu_face_start(const qcu_geometry *g, int hop) {
    const int mu = hop / 2;
    return g->ghost_start[(1 + hop % 2) * (mu == 0 ? 1 : mu == 1 ? 3 : mu == 2 ? 9 : 27)];
}

/* Sites of one parity on a face. */
QCU_INLINE int qcu_face_sites(const qcu_geometry *g, int mu) { return g->sites / g->extent[mu]; }

/* Site n of one parity on the local time slice t, counting in the order of memory. */
QCU_INLINE int qcu_slice_site(const qcu_geometry *g, int t, int n) {
    const int in_space = g->cut_shift[3], part = qcu_divide(t, g->by_inner[3]);
    const int place =
        (t - part * g->inner[3]) * (qcu_face_sites(g, 3) >> in_space) + (n >> in_space);
    return place << g->cut_shift[4] | part << in_space | (n & ((1 << in_space) - 1));
}

/* The position of a local site on a face across mu. */
QCU_INLINE int qcu_face_site(const qcu_geometry *g, const int x[4], int mu) {
    unsigned n = 0;
    QCU_FOR_UNROLLED (i, 4)
        n = 3 - i == mu ? n : n * (unsigned)g->extent[3 - i] + (unsigned)x[3 - i];
    return (int)(n / 2);
}

/* Whether as many hops from a local site as there are ghost layers can reach a ghost. */
QCU_INLINE bool qcu_on_boundary(const qcu_geometry *g, const int x[4]) {
    bool found = false;
    QCU_FOR_UNROLLED (mu, 4)
        found |= (x[mu] < g->depth[mu]) | (x[mu] >= g->extent[mu] - g->depth[mu]);
    return found;
}

/* The global lexicographic number of a local site, x fastest. */
QCU_INLINE int64_t qcu_global_site(const qcu_geometry *g, const int x[4]) {
    int64_t n = 0;
    QCU_FOR_UNROLLED (i, 4)
        n = n * g->global[3 - i] + g->origin[3 - i] + x[3 - i];
    return n;
}

/* The local sites whose coordinate mu is `at`; all of them for mu = -1. */
QCU_INLINE qcu_box qcu_slice_box(const qcu_geometry *g, int mu, int at) {
    qcu_box box;
    QCU_FOR_UNROLLED (nu, 4) {
        box.first[nu] = nu == mu ? at : 0;
        box.extent[nu] = nu == mu ? 1 : g->extent[nu];
    }
    return box;
}

/* The most sites of one parity in a box. */
QCU_INLINE int64_t qcu_box_sites(const qcu_box *box) {
    return ((int64_t)box->extent[0] * box->extent[1] * box->extent[2] * box->extent[3] + 1) / 2;
}

QCU_INLINE size_t qcu_whole_blocks(int64_t sites) {
    return (size_t)((sites + QCU_BLOCK - 1) / QCU_BLOCK * QCU_BLOCK);
}

/* Site n of one parity in a box. False if its volume is odd and its last site has the other. */
QCU_INLINE bool qcu_box_coordinates(const qcu_box *box, int parity, int n, int x[4]) {
    unsigned rest = 2 * (unsigned)n;
    QCU_FOR_UNROLLED (mu, 4) {
        x[mu] = box->first[mu] + (int)(mu < 3 ? rest % (unsigned)box->extent[mu] : rest);
        rest /= (unsigned)box->extent[mu];
    }
    bool carry = qcu_parity_of(x) != parity;
    QCU_FOR_UNROLLED (mu, 4) {
        x[mu] += carry;
        carry = x[mu] == box->first[mu] + box->extent[mu];
        x[mu] = carry ? box->first[mu] : x[mu];
    }
    return !carry;
}

#endif
