/* A tensor's entries at the next sites, on this rank or another; and rolling. */
#ifndef QCU_TENSOR_NEIGHBOURS_H
#define QCU_TENSOR_NEIGHBOURS_H

#include "pointwise.h"

/* Entries `first` to `first + count` of one parity, with the faces of the ranks around. */
typedef struct qcu_neighbourhood {
    qcu_geometry geometry; /* split only along the axes that are exchanged */
    qcu_entries entries;
    int parity, first, count;
    qcu_faces faces;
    qcu_halo_buffers boxes; /* [entry][site of the face] */
} qcu_neighbourhood;

/* What the halo buffers hold. */
QCU_PRIVATE int qcu_most_halo_entries(const qcu_context *context) {
    return 2 * context->colours * QCU_MAX_HALO_COLUMNS;
}

QCU_INLINE qcu_entries qcu_box_entries(const qcu_neighbourhood *n, void *box, int mu) {
    const qcu_entries e = {(char *)box, 0,     16 * (int64_t)qcu_face_sites(&n->geometry, mu),
                           16,          false, false};
    return e;
}

QCU_KERNEL(qcu_pack_tensor_kernel, qcu_neighbourhood) {
    const qcu_neighbourhood *n = QCU_ARGUMENTS(qcu_neighbourhood);
    QCU_FOR_ITEMS (item) {
        int x[4], place = 0;
        const int hop = qcu_face_item(&n->geometry, &n->faces, n->parity, (int)item, &place, x);
        const qcu_entries box = qcu_box_entries(n, n->boxes.out[hop], hop / 2);
        for (int k = 0; k < n->count; ++k)
            qcu_put_entry(&box, 0, place, k,
                          qcu_get_entry(&n->entries, n->parity, qcu_tensor_site(&n->geometry, x),
                                        n->first + k));
    }
}

/* The entries one hop from x, as those of parity 0 and site 0. */
QCU_DEVICE qcu_entries qcu_entries_beside(const qcu_neighbourhood *n, const int x[4], int hop) {
    const qcu_geometry *g = &n->geometry;
    const int mu = hop / 2, last = g->extent[mu] - 1;
    const bool wraps = qcu_component(x, mu) == (hop % 2 ? 0 : last),
               remote = wraps && qcu_is_split(g, mu);
    int y[4];
    qcu_step(x, mu, (hop % 2 ? -1 : 1) * (wraps ? -last : 1), y);
    qcu_entries e = remote ? qcu_box_entries(n, n->boxes.in[hop], mu) : n->entries;
    e.data = remote ? qcu_entry_place(&e, 0, qcu_face_site(g, x, mu), 0)
                    : qcu_entry_place(&e, n->parity, qcu_tensor_site(g, y), n->first);
    return e;
}

/* Collective: runs a kernel over the other parity, whose arguments contain `n`. */
QCU_PRIVATE void qcu_launch_beside(qcu_context *context, qcu_neighbourhood *n, int axes,
                                   qcu_kernel kernel, const void *arguments) {
    size_t bytes[4];
    n->geometry = context->geometry;
    n->geometry.split &= axes;
    if (n->geometry.split) {
        n->faces = qcu_faces_of(&n->geometry, 16 * (size_t)n->count, bytes);
        n->boxes = qcu_exchange_begin(&context->halos, bytes);
        qcu_launch(&context->device, (qcu_kernel)qcu_pack_tensor_kernel, n,
                   n->faces.first[QCU_HOPS], QCU_HEAVY_ITEMS);
        qcu_exchange_send(&context->halos);
        qcu_exchange_receive(&context->halos);
    }
    qcu_launch(&context->device, kernel, arguments, context->geometry.sites, QCU_HEAVY_ITEMS);
    if (n->geometry.split)
        qcu_exchange_end(&context->halos);
}

typedef struct qcu_roll_arguments {
    qcu_neighbourhood from;
    qcu_entries out;
    int parity, hop; /* -1: not a hop, but `ahead` within the rank */
    int ahead[4];
} qcu_roll_arguments;

QCU_KERNEL(qcu_roll_kernel, qcu_roll_arguments) {
    const qcu_roll_arguments *a = QCU_ARGUMENTS(qcu_roll_arguments);
    const qcu_geometry *g = &a->from.geometry;
    QCU_FOR_ITEMS (site) {
        int x[4];
        qcu_tensor_coordinates(g, a->parity, (int)site, x);
        qcu_entries from = a->from.entries;
        if (a->hop >= 0) {
            from = qcu_entries_beside(&a->from, x, a->hop);
        } else {
            QCU_FOR_UNROLLED (mu, 4)
                x[mu] = (x[mu] + a->ahead[mu]) % g->extent[mu];
            from.data =
                qcu_entry_place(&from, qcu_parity_of(x), qcu_tensor_site(g, x), a->from.first);
        }
        for (int k = 0; k < a->from.count; ++k)
            qcu_put_entry(&a->out, a->parity, (int)site, a->from.first + k,
                          qcu_get_entry(&from, 0, 0, k));
    }
}

/* Collective. */
QCU_PRIVATE void qcu_roll_once(const qcu_tensor *out, const qcu_tensor *in, qcu_roll_arguments *a) {
    const int most = a->hop < 0 ? in->count : qcu_most_halo_entries(in->context);
    a->out = out->entries;
    a->from.entries = in->entries;
    for (a->from.first = 0; a->from.first < in->count; a->from.first += most)
        for (a->parity = 0; a->parity < 2; ++a->parity) {
            a->from.count = in->count - a->from.first < most ? in->count - a->from.first : most;
            a->from.parity = 1 - a->parity;
            qcu_launch_beside(in->context, &a->from, a->hop < 0 ? 0 : 1 << a->hop / 2,
                              (qcu_kernel)qcu_roll_kernel, a);
        }
}

/* Collective: one move within the rank, then single hops along the split axes, the shorter way
 * round. */
QCU_PRIVATE void qcu_roll_tensor(const qcu_tensor *out, const qcu_tensor *in, const int shifts[4]) {
    qcu_context *context = in->context;
    const qcu_geometry *g = &context->geometry;
    qcu_roll_arguments a = QCU_ZEROED;
    int hops[QCU_HOPS] = {0};
    for (int mu = 0; mu < 4; ++mu) {
        const int ahead = (g->global[mu] - shifts[mu] % g->global[mu]) % g->global[mu],
                  back = 2 * ahead > g->global[mu];
        if (qcu_is_split(g, mu))
            hops[2 * mu + back] = back ? g->global[mu] - ahead : ahead;
        else
            a.ahead[mu] = ahead;
    }
    int moves = 0;
    for (int hop = 0; hop < QCU_HOPS; ++hop)
        moves += hops[hop];
    qcu_tensor spare = QCU_ZEROED;
    const bool direct = moves == 0 && !qcu_tensors_overlap(out, in);
    if (qcu_all_ok(context,
                   direct || qcu_take_tensor(context, &spare, &in->params, in->count, g->sites))) {
        const qcu_tensor *current = direct ? out : &spare;
        a.hop = -1;
        qcu_roll_once(current, in, &a);
        for (a.hop = 0; a.hop < QCU_HOPS; ++a.hop)
            for (int step = 0; step < hops[a.hop]; ++step) {
                const qcu_tensor *next = current == out ? &spare : out;
                qcu_roll_once(next, current, &a);
                current = next;
            }
        if (current != out)
            qcu_copy_tensor(out, current);
    }
    qcu_give_back_tensor(&spare);
}

QCU_API qcu_status qcu_tensor_roll(qcu_context *context, qcu_tensor *out, const qcu_tensor *in,
                                   const int shifts[4]) {
    if (qcu_enter(context, __func__) &&
        qcu_all_ok(
            context,
            QCU_REQUIRE_OWN(context, in, "in") && QCU_REQUIRE_SET(context, shifts) &&
                qcu_comm_require_same(&context->comm, shifts, 4 * sizeof *shifts, "shifts") &&
                QCU_CHECK(context, in->params.sites == QCU_ALL_SITES, QCU_ERROR_MISMATCH,
                          "in must be on all sites, and not uniform") &&
                qcu_check_result(context, out, "out", in, in->params.shape, in->rank,
                                 in->params.real_valued)))
        qcu_roll_tensor(out, in, shifts);
    return qcu_leave(context);
}

#endif
