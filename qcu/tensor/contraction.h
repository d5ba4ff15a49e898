/* One step of an einsum: out[g, m, n] = sum_k a[g, m, k] b[g, n, k], where each letter is a set of
 * labels, and tables turn its values into offsets. It may sum over sites as well.
 *
 * An item keeps a square of m and n in registers, on all lanes. The squares of a block of sites
 * follow each other, and so share a and b in the cache. */
#ifndef QCU_TENSOR_CONTRACTION_H
#define QCU_TENSOR_CONTRACTION_H

#include "../backend/prefetch.h"
#include "subscripts.h"

enum { QCU_SQUARE = 4, QCU_TURNS_AHEAD = 2, QCU_ITEMS_PER_BLOCK = QCU_BLOCK / QCU_LANES_F64 };
enum { QCU_GROUPS, QCU_ROWS, QCU_COLUMNS, QCU_SUMMED, QCU_INDEX_SETS };

/* In bytes, within a, b and out. */
typedef struct qcu_offsets {
    int64_t in[3];
} qcu_offsets;

/* A parity is `slices` slices of `sites` sites. For each slice out has `out_sites`, each of which
 * sums up to `turns` of those: from adjacent blocks on the CPU, and from evenly spread ones on a
 * GPU, whose threads then move through memory side by side. */
typedef struct qcu_contraction {
    qcu_entries operand[3]; /* a, b and out */
    int slices, sites, out_sites, turns;
    int64_t out_slice_stride;
    bool conjugated[2];
    const qcu_offsets *table[QCU_INDEX_SETS];
    int values[QCU_INDEX_SETS];
} qcu_contraction;

QCU_INLINE int qcu_squares_along(int values) { return (values + QCU_SQUARE - 1) / QCU_SQUARE; }

/* An entry on all lanes, of which `sites` exist. */
QCU_DEVICE qcu_complex_v64 qcu_load_lanes(const qcu_entries *e, const char *place, int sites) {
    double re[QCU_LANES_F64], im[QCU_LANES_F64];
    qcu_complex_v64 lanes;
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64) {
        const qcu_complex_f64 z =
            lane < sites ? qcu_load_entry(e, place + lane * e->site_stride) : qcu_cmake_f64(0, 0);
        re[lane] = z.re;
        im[lane] = z.im;
    }
    memcpy(&lanes.re, re, sizeof re);
    memcpy(&lanes.im, im, sizeof im);
    return lanes;
}

QCU_DEVICE void qcu_store_lanes(const qcu_entries *e, char *place, int sites,
                                qcu_complex_v64 lanes) {
    double re[QCU_LANES_F64], im[QCU_LANES_F64];
    memcpy(re, &lanes.re, sizeof re);
    memcpy(im, &lanes.im, sizeof im);
    QCU_FOR_UNROLLED (lane, QCU_LANES_F64)
        if (lane < sites)
            qcu_store_entry(e, place + lane * e->site_stride, qcu_cmake_f64(re[lane], im[lane]));
}

/* The usual case is complex numbers on all lanes. Their format is then a constant, so that they
 * move as whole vectors. */
QCU_DEVICE bool qcu_is_usual(const qcu_entries *e, bool single, int sites) {
    return e->single == single && !e->real_valued && sites >= QCU_LANES_F64;
}

QCU_DEVICE qcu_entries qcu_usual_format(bool single) {
    const qcu_entries e = {NULL, 0, 0, single ? 8 : 16, single, false};
    return e;
}

QCU_DEVICE qcu_complex_v64 qcu_load_usual_lanes(const qcu_entries *format, const char *place,
                                                bool uniform) {
    const qcu_complex_f64 first = qcu_load_entry(format, place);
    return QCU_SIMT || uniform ? qcu_csplat_v64(first.re, first.im)
                               : qcu_load_lanes(format, place, QCU_LANES_F64);
}

QCU_OUT_OF_LINE_ON_CPU qcu_complex_v64 qcu_load_any_lanes(const qcu_entries *e, const char *place,
                                                          int sites) {
    return qcu_load_lanes(e, place, sites);
}

QCU_OUT_OF_LINE_ON_CPU void qcu_store_any_lanes(const qcu_entries *e, char *place, int sites,
                                                qcu_complex_v64 z) {
    const qcu_entries doubles = qcu_usual_format(false), singles = qcu_usual_format(true);
    if (!QCU_SIMT && qcu_is_usual(e, false, sites) && e->site_stride == doubles.site_stride)
        qcu_store_lanes(&doubles, place, QCU_LANES_F64, z);
    else if (!QCU_SIMT && qcu_is_usual(e, true, sites))
        qcu_store_lanes(&singles, place, QCU_LANES_F64, z);
    else
        qcu_store_lanes(e, place, sites, z);
}

/* An item's share of the work. */
typedef struct qcu_square {
    const char
        *places[2][QCU_SQUARE]; /* of its rows in a and its columns in b, at the first turn */
    const char *asked; /* one of them, which a GPU thread prefetches for its block of sites */
    int asked_operand, height, sites, turns, turn_sites;
} qcu_square;

/* sums = a b, with a conjugated if just one of the two is to be. `format` is that of both, or NULL,
 * and `width` a constant number of columns. */
QCU_DEVICE void qcu_sum_square(const qcu_contraction *c, const qcu_square *s,
                               const qcu_entries *format, int width,
                               qcu_complex_v64 sums[QCU_SQUARE][QCU_SQUARE]) {
    const qcu_entries *e = c->operand;
    const qcu_v64 sign = qcu_splat_v64(c->conjugated[0] != c->conjugated[1] ? -1 : 1);
    QCU_NO_UNROLL
    for (int k = 0; k < c->values[QCU_SUMMED]; ++k) {
        int64_t offset[2] = {c->table[QCU_SUMMED][k].in[0], c->table[QCU_SUMMED][k].in[1]};
        /* Loads of f32 are too few bytes to hide a GPU's latency. */
        if (QCU_SIMT && format && format->single && s->turns == 1 && k + 1 < c->values[QCU_SUMMED])
            QCU_FOR_UNROLLED (n, QCU_SQUARE + width)
                qcu_prefetch(s->places[n / QCU_SQUARE][n % QCU_SQUARE] +
                             c->table[QCU_SUMMED][k + 1].in[n / QCU_SQUARE]);
        QCU_NO_UNROLL
        for (int turn = 0; turn < s->turns; ++turn) {
            qcu_complex_v64 z[2][QCU_SQUARE];
            if (QCU_SIMT && turn + QCU_TURNS_AHEAD < s->turns)
                qcu_prefetch(s->asked + (s->asked_operand ? offset[1] : offset[0]));
            QCU_FOR_UNROLLED (i, 2) {
                QCU_FOR_UNROLLED (j, QCU_SQUARE) {
                    if (i == 1 && j >= width)
                        continue;
                    const char *place = s->places[i][j] + offset[i];
                    z[i][j] =
                        format ? qcu_load_usual_lanes(format, place, !e[i].site_stride)
                               : qcu_load_any_lanes(&e[i], place, s->sites - turn * s->turn_sites);
                }
                offset[i] += s->turn_sites * e[i].site_stride;
            }
            QCU_FOR_UNROLLED (i, QCU_SQUARE)
                if (i < s->height)
                    QCU_FOR_UNROLLED (j, width)
                        sums[i][j] = qcu_cmul_add_v64(qcu_cmake_v64(z[0][i].re, sign * z[0][i].im),
                                                      z[1][j], sums[i][j]);
        }
    }
}

/* Items run over [slice][block][square][lanes of the block], and the batch counts parities. A
 * square that sticks out repeats its first row or column. */
QCU_PAIRING_KERNEL(qcu_contraction_kernel, qcu_contraction, 128) {
    const qcu_contraction *c = QCU_ARGUMENTS(qcu_contraction);
    const unsigned down = (unsigned)qcu_squares_along(c->values[QCU_ROWS]),
                   across = (unsigned)qcu_squares_along(c->values[QCU_COLUMNS]),
                   squares = down * across * (unsigned)c->values[QCU_GROUPS];
    const int blocks = (int)qcu_whole_blocks(c->out_sites) / QCU_BLOCK;
    const qcu_entries *e = c->operand, *out = &e[2], doubles = qcu_usual_format(false),
                      singles = qcu_usual_format(true);
    QCU_FOR_ITEMS (item) {
        const unsigned rest = (unsigned)(item / QCU_ITEMS_PER_BLOCK), square = rest % squares;
        const int lane = (int)(item % QCU_ITEMS_PER_BLOCK) * QCU_LANES_F64,
                  block = (int)(rest / squares) % blocks, slice = (int)(rest / squares) / blocks,
                  first[2] = {(int)(square / across % down) * QCU_SQUARE,
                              (int)(square % across) * QCU_SQUARE},
                  left[2] = {c->values[QCU_ROWS] - first[0], c->values[QCU_COLUMNS] - first[1]};
        const qcu_offsets *group = &c->table[QCU_GROUPS][square / across / down],
                          *lines[2] = {&c->table[QCU_ROWS][first[0]],
                                       &c->table[QCU_COLUMNS][first[1]]};
        const int start = QCU_BLOCK * block * (QCU_SIMT ? 1 : c->turns) + lane;
        qcu_square s;
        s.height = left[0];
        s.sites = c->sites - start;
        s.turn_sites = QCU_BLOCK * (QCU_SIMT ? blocks : 1);
        s.turns = c->turns == 1 ? s.sites > 0 : (s.sites + s.turn_sites - 1) / s.turn_sites;
        s.turns = s.turns < c->turns ? s.turns : c->turns;
        s.asked_operand = lane % 2;
        QCU_FOR_UNROLLED (i, 2) {
            const char *origin =
                qcu_entry_place(&e[i], QCU_BATCH_INDEX, (int64_t)slice * c->sites + start, 0) +
                group->in[i];
            const int asked = first[1 - i] / QCU_SQUARE % QCU_SQUARE;
            QCU_FOR_UNROLLED (j, QCU_SQUARE)
                s.places[i][j] = origin + lines[i][j < left[i] ? j : 0].in[i];
            if (i == 0 || s.asked_operand)
                s.asked = origin + lines[i][asked < left[i] ? asked : 0].in[i] +
                          QCU_TURNS_AHEAD * s.turn_sites * e[i].site_stride;
        }
        qcu_complex_v64 sums[QCU_SQUARE][QCU_SQUARE] = QCU_ZEROED;
        const int last_sites = s.sites - (s.turns - 1) * s.turn_sites;
        const bool single = e[0].single, usual = qcu_is_usual(&e[0], single, last_sites) &&
                                                 qcu_is_usual(&e[1], single, last_sites);
        if (usual && !single)
            qcu_sum_square(c, &s, &doubles, QCU_SQUARE, sums);
        else if (usual && left[1] == 1) /* a matrix times a vector, where converting is the cost */
            qcu_sum_square(c, &s, &singles, 1, sums);
        else if (usual)
            qcu_sum_square(c, &s, &singles, QCU_SQUARE, sums);
        else
            qcu_sum_square(c, &s, NULL, QCU_SQUARE, sums);
        const int site = QCU_BLOCK * block + lane;
        char *place = qcu_entry_place(out, QCU_BATCH_INDEX, site, 0) + slice * c->out_slice_stride +
                      group->in[2];
        QCU_FOR_UNROLLED (i, QCU_SQUARE)
            QCU_FOR_UNROLLED (j, QCU_SQUARE)
                if (i < left[0] && j < left[1])
                    qcu_store_any_lanes(out, place + lines[0][i].in[2] + lines[1][j].in[2],
                                        c->out_sites - site,
                                        c->conjugated[1] ? qcu_conj_v64(sums[i][j]) : sums[i][j]);
    }
}

QCU_PRIVATE int qcu_index_set_of(const qcu_labelled *const t[3], int label) {
    const bool in_a = t[0]->stride[label], in_b = t[1]->stride[label];
    return !in_a && !in_b         ? -1
           : !t[2]->stride[label] ? QCU_SUMMED
           : in_a && in_b         ? QCU_GROUPS
           : in_a                 ? QCU_ROWS
                                  : QCU_COLUMNS;
}

/* Multiplies a and b, whose labels are those of t[0] and t[1], into c.operand[2], which has those
 * of t[2]. If b has no data, it is the number 1, which goes before the tables. Local to a rank. */
QCU_PRIVATE void qcu_contract(qcu_contraction c, const int extent[QCU_LABELS],
                              const qcu_labelled *const t[3]) {
    qcu_context *context = t[0]->tensor.context;
    int first[QCU_INDEX_SETS + 1] = {1}, filled[QCU_INDEX_SETS] = {1, 1, 1, 1};
    for (int i = 0; i < 2; ++i) {
        c.operand[i] = t[i]->tensor.entries;
        c.conjugated[i] = t[i]->conjugated;
    }
    for (int set = 0; set < QCU_INDEX_SETS; ++set) {
        c.values[set] = 1;
        for (int label = 0; label < QCU_LABELS; ++label)
            c.values[set] *= qcu_index_set_of(t, label) == set ? extent[label] : 1;
        first[set + 1] = first[set] + c.values[set];
    }
    qcu_offsets *tables = QCU_NEW(context, qcu_offsets, first[QCU_INDEX_SETS]);
    if (!tables)
        return;
    const float single_one = 1;
    const double one = 1;
    c.operand[1].single = c.operand[0].single;
    memcpy(tables, c.operand[1].single ? (const void *)&single_one : &one,
           c.operand[1].single ? 4 : 8);
    for (int label = QCU_LABELS - 1; label >= 0; --label) {
        const int set = qcu_index_set_of(t, label);
        if (set < 0)
            continue;
        qcu_offsets *table = tables + first[set];
        for (int n = filled[set]; n < filled[set] * extent[label]; ++n)
            for (int i = 0; i < 3; ++i)
                table[n].in[i] =
                    table[n - filled[set]].in[i] + t[i]->stride[label] * c.operand[i].entry_stride;
        filled[set] *= extent[label];
    }
    qcu_scope scope = qcu_scope_open(context);
    qcu_offsets *uploaded = (qcu_offsets *)qcu_take_upload(
        &scope, tables, sizeof *tables * (size_t)first[QCU_INDEX_SETS]);
    for (int set = 0; uploaded && set < QCU_INDEX_SETS; ++set)
        c.table[set] = uploaded + first[set];
    c.operand[1].data = c.operand[1].data ? c.operand[1].data : (char *)uploaded;
    const int64_t squares = (int64_t)c.values[QCU_GROUPS] * qcu_squares_along(c.values[QCU_ROWS]) *
                            qcu_squares_along(c.values[QCU_COLUMNS]);
    qcu_launch_each(context, qcu_contraction_kernel, &c,
                    squares * c.slices * (int64_t)qcu_whole_blocks(c.out_sites) / QCU_LANES_F64,
                    c.operand[2].parity_stride ? 2 : 1);
    qcu_scope_close(&scope);
    qcu_host_free(tables);
}

#endif
