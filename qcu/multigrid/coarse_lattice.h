/* A rank's part of a coarse lattice, whose extents may be odd or 1. Sites are numbered by a table:
 * the even ones, the odd ones, then the ghosts. Without a checkerboard all count as even. */
#ifndef QCU_MULTIGRID_COARSE_LATTICE_H
#define QCU_MULTIGRID_COARSE_LATTICE_H

#include "../field/storage.h"

typedef struct qcu_coarse_lattice {
    int extent[4], split, first_parity;
    bool checkered;
    int even, sites, all_sites;
    const int *numbers; /* by position in the box with one layer around it */
    const int *places;  /* the positions of the local sites */
    const int *send[QCU_HOPS], *receive[QCU_HOPS]; /* on the faces, widened as for matrices */
    int face_sites[4];
} qcu_coarse_lattice;

QCU_INLINE int qcu_padded_position(const int extent[4], const int x[4]) {
    int position = 0;
    QCU_FOR_UNROLLED (i, 4)
        position = position * (extent[3 - i] + 2) + x[3 - i] + 1;
    return position;
}

/* The coordinates of number n in a box, x fastest, with `margin` layers around it. */
QCU_INLINE void qcu_unfold(const int extent[4], int margin, int n, int x[4]) {
    QCU_FOR_UNROLLED (mu, 4) {
        x[mu] = n % (extent[mu] + 2 * margin) - margin;
        n /= extent[mu] + 2 * margin;
    }
}

QCU_INLINE int qcu_volume_of(const int extent[4], int margin) {
    return (extent[0] + 2 * margin) * (extent[1] + 2 * margin) * (extent[2] + 2 * margin) *
           (extent[3] + 2 * margin);
}

/* For x up to one step outside along each axis. */
QCU_DEVICE int qcu_coarse_site(const qcu_coarse_lattice *l, const int x[4]) {
    return l->numbers[qcu_padded_position(l->extent, x)];
}

/* 0 even, 1 odd, 2 a ghost, 3 a periodic image of one of those; `image` is that one's position. */
QCU_PRIVATE int qcu_classify_position(const qcu_coarse_lattice *l, int position, int *image) {
    int x[4];
    bool ghost = false;
    qcu_unfold(l->extent, 1, position, x);
    for (int mu = 0; mu < 4; ++mu) {
        const int inside = (x[mu] + l->extent[mu]) % l->extent[mu];
        ghost = ghost || (inside != x[mu] && l->split >> mu & 1);
        x[mu] = l->split >> mu & 1 ? x[mu] : inside;
    }
    *image = qcu_padded_position(l->extent, x);
    return *image != position ? 3 : ghost ? 2 : l->checkered && qcu_parity_of(x) != l->first_parity;
}

QCU_PRIVATE void qcu_number_coarse_sites(qcu_coarse_lattice *l, int *numbers, int *places) {
    int next = 0, image = 0;
    for (int kind = 0; kind < 4; ++kind) {
        for (int position = 0; position < qcu_volume_of(l->extent, 1); ++position)
            if (qcu_classify_position(l, position, &image) == kind)
                numbers[position] = kind < 3 ? next++ : numbers[image];
        *(kind == 0 ? &l->even : kind == 1 ? &l->sites : &l->all_sites) = next;
    }
    for (int position = 0; position < qcu_volume_of(l->extent, 1); ++position)
        if (qcu_classify_position(l, position, &image) < 2)
            places[numbers[position]] = position;
}

/* Lists the widened slice at x[mu] = at, if there is a list, and returns its size. */
QCU_PRIVATE int qcu_list_coarse_face(const qcu_coarse_lattice *l, const int *numbers, int mu,
                                     int at, int *list) {
    int box[4], x[4];
    for (int nu = 0; nu < 4; ++nu)
        box[nu] =
            nu == mu ? l->split >> mu & 1 : l->extent[nu] + (nu < mu && l->split >> nu & 1 ? 2 : 0);
    for (int n = 0; list && n < qcu_volume_of(box, 0); ++n) {
        qcu_unfold(box, 0, n, x);
        for (int nu = 0; nu < 4; ++nu)
            x[nu] = nu == mu ? at : x[nu] - (box[nu] > l->extent[nu]);
        list[n] = numbers[qcu_padded_position(l->extent, x)];
    }
    return qcu_volume_of(box, 0);
}

/* Not collective. The tables go to `memory`. */
QCU_PRIVATE bool qcu_chart_coarse_lattice(qcu_context *context, const int extent[4],
                                          bool with_ghosts, qcu_coarse_lattice *l,
                                          qcu_allocation *memory) {
    const qcu_geometry *g = &context->geometry;
    memcpy(l->extent, extent, sizeof l->extent);
    l->split = with_ghosts ? g->split : 0;
    l->checkered = true;
    l->first_parity = 0;
    const size_t padded = (size_t)qcu_volume_of(extent, 1);
    size_t count = padded + (size_t)qcu_volume_of(extent, 0), used = count;
    for (int mu = 0; mu < 4; ++mu) {
        l->checkered = l->checkered && extent[mu] * context->grid.shape[mu] % 2 == 0;
        l->first_parity ^= g->origin[mu] / g->extent[mu] * extent[mu] & 1;
        l->face_sites[mu] = qcu_list_coarse_face(l, NULL, mu, 0, NULL);
        count += 4 * (size_t)l->face_sites[mu];
    }
    int *tables = (int *)qcu_host_allocate(&context->comm.error, count, sizeof(int));
    const bool ok = tables && qcu_pool_take(&context->pool, memory, sizeof(int) * count);
    if (ok) {
        l->numbers = (const int *)memory->data;
        l->places = l->numbers + padded;
        qcu_number_coarse_sites(l, tables, tables + padded);
        for (int i = 0; i < 2 * QCU_HOPS; ++i) {
            const int hop = i / 2, last = extent[hop / 2] - 1, slices[4] = {0, last + 1, last, -1};
            (i % 2 ? l->receive : l->send)[hop] = l->numbers + used;
            used += (size_t)qcu_list_coarse_face(l, tables, hop / 2, slices[i % 4], tables + used);
        }
        qcu_device_upload(&context->device, memory->data, tables, sizeof(int) * count);
    }
    qcu_host_free(tables);
    return ok;
}

typedef struct qcu_coarse_halo_arguments {
    const int *lists[QCU_HOPS];
    void *boxes[QCU_HOPS];
    qcu_columns field;
    int words, columns;         /* 8-byte words in a site */
    int64_t first[4], count[4]; /* of the words under way */
    bool unpacking;
} qcu_coarse_halo_arguments;

/* The column is the hop. */
QCU_KERNEL(qcu_coarse_halo_kernel, qcu_coarse_halo_arguments) {
    const qcu_coarse_halo_arguments *a = QCU_ARGUMENTS(qcu_coarse_halo_arguments);
    const int hop = QCU_COLUMN;
    QCU_FOR_ITEMS (item) {
        if (item >= a->count[hop / 2])
            continue;
        const int64_t word = a->first[hop / 2] + item, part = word / a->words;
        char *own = (char *)qcu_column_data(a->field, (int)(part % a->columns)) +
                    8 * ((int64_t)a->lists[hop][part / a->columns] * a->words + word % a->words),
             *boxed = (char *)a->boxes[hop] + 8 * item;
        memcpy(__builtin_assume_aligned(a->unpacking ? own : boxed, 8),
               __builtin_assume_aligned(a->unpacking ? boxed : own, 8), 8);
    }
}

/* Collective: renews the ghosts along the axes whose bits are set, in as many messages as the fine
 * lattice's buffers need. One axis after the other also brings the corners. */
QCU_PRIVATE void qcu_exchange_coarse(qcu_context *context, const qcu_coarse_lattice *l, int axes,
                                     qcu_columns field, int words, int columns) {
    qcu_halos *halos = &context->halos;
    const qcu_batch hops = {QCU_HOPS, false, NULL, QCU_UNPAIRED};
    qcu_coarse_halo_arguments a = {{NULL}, {NULL}, field, words, columns, {0}, {0}, false};
    while (axes & l->split) {
        size_t bytes[4];
        int64_t most = 0;
        for (int mu = 0; mu < 4; ++mu) {
            const int64_t room =
                (int64_t)(halos->offset[2 * mu + 1] - halos->offset[(ptrdiff_t)2 * mu]) / 8;
            a.first[mu] += a.count[mu];
            const int64_t left =
                (axes >> mu & 1) * (int64_t)l->face_sites[mu] * words * columns - a.first[mu];
            a.count[mu] = left < room ? left : room;
            bytes[mu] = 8 * (size_t)a.count[mu];
            most = a.count[mu] > most ? a.count[mu] : most;
        }
        if (most == 0)
            return;
        const qcu_halo_buffers boxes = qcu_exchange_begin(halos, bytes);
        for (int step = 0; step < 2; ++step) {
            a.unpacking = step;
            memcpy((void *)a.lists, (const void *)(step ? l->receive : l->send), sizeof a.lists);
            memcpy((void *)a.boxes, (const void *)(step ? boxes.in : boxes.out), sizeof a.boxes);
            qcu_launch_batch(&context->device, (qcu_kernel)qcu_coarse_halo_kernel, &a, most, hops);
            if (step == 0) {
                qcu_exchange_send(halos);
                qcu_exchange_receive(halos);
            }
        }
        qcu_exchange_end(halos);
    }
}

#endif
