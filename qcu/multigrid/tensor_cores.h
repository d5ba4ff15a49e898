/* A qcu_product by 16 x 8 x 8 products in TF32. A row is real numbers (re, im, re...), and each
 * column x of the batch is two, (re, -im) and (im, re); so a tile holds 4 columns, and the matrix
 * is read once for all 12. Matrices in f32 keep their digits: both factors are split in two.
 * product.h includes this where there are tensor cores. */
#ifndef QCU_MULTIGRID_TENSOR_CORES_H
#define QCU_MULTIGRID_TENSOR_CORES_H

enum { QCU_STRIPS = QCU_PRODUCT_ROWS / 16, QCU_WARPS = QCU_THREADS / QCU_WARP, QCU_MOST_DEPTH = 3 };

/* A warp's step takes 16 of the inner index. Lane 4 g + t has the four from 4 t on: of rows 2 g and
 * 2 g + 1 in each strip of 16 rows, and of real column g in each tile. They are kept as they were
 * loaded, so that the loads of several steps can be under way. */
typedef struct qcu_step_inputs {
    unsigned entries[QCU_STRIPS][16]; /* [row][k], or if transposed [k][row] */
    float4 pairs[3][2];
} qcu_step_inputs;

/* Where a lane reads. Rows and columns beyond the last repeat it, and their results are dropped. */
typedef struct qcu_lane_sources {
    const char *strips[QCU_STRIPS];
    const float *tiles[3];
    int top;
} qcu_lane_sources;

/* Of the pairs of `in` from k and from k + 2 on. */
QCU_DEVICE int2 qcu_pair_places(const qcu_product *p, bool transposed, int item, int k) {
    if (!transposed && p->in.table && k < p->inner)
        return ((const int2 *)p->in.table)[(unsigned)(item * (int)p->in.item_stride + k / 2) / 2];
    return make_int2(k < p->inner ? 2 * k : -1, k + 2 < p->inner ? 2 * k + 4 : -1);
}

/* From inner index k on. False if the warp has nothing there. */
QCU_DEVICE bool qcu_load_step(const qcu_product *p, bool fp8, bool transposed, int tiles,
                              const qcu_lane_sources *from, int k, int2 pairs,
                              qcu_step_inputs *loaded) {
    const int places[2] = {pairs.x, pairs.y};
    /* The Galerkin product's tables have long gaps. */
    const bool there = fp8 || (places[0] & places[1]) >= 0;
    if (!fp8 && !transposed && !qcu_vote_any(there))
        return false;
    const unsigned size = fp8 ? 1 : 4, step = (transposed ? (unsigned)p->matrix.stride : 2) * size;
    QCU_FOR_UNROLLED (i, 4) {
        const int n = k + (transposed ? i : fp8 ? 0 : i % 2 * 2);
        const unsigned offset = (there && n < p->inner ? (unsigned)n * step : 0) +
                                (transposed ? 0 : i / 2 * (unsigned)p->matrix.column_stride * size);
        QCU_FOR_UNROLLED (m, QCU_STRIPS) {
            unsigned *words = loaded->entries[m];
            if (m > 0 && from->top + 16 * m >= p->rows)
                continue;
            if (!fp8) {
                const uint4 v = *(const uint4 *)(from->strips[m] + offset);
                memcpy(words + 4 * i, &v, sizeof v);
            } else if (transposed) {
                words[i] = *(const unsigned *)(from->strips[m] + offset);
            } else if (i % 2 == 0) {
                const uint2 v = *(const uint2 *)(from->strips[m] + offset);
                memcpy(words + i, &v, sizeof v);
            }
        }
    }
    QCU_FOR_UNROLLED (tile, tiles)
        QCU_FOR_UNROLLED (i, 2)
            loaded->pairs[tile][i] =
                places[i] >= 0 ? *(const float4 *)(from->tiles[tile] + (unsigned)places[i])
                               : make_float4(0, 0, 0, 0);
    return true;
}

QCU_DEVICE void qcu_add_step_product(const qcu_product *p, bool fp8, bool transposed, int tiles,
                                     int top, const qcu_step_inputs *loaded,
                                     qcu_complex_f32 sums[][2]) {
    const bool imaginary = QCU_THREAD / 4 % 2;
    /* Tensor cores cut off the last bits, which a rough product makes up for on average. */
    const float gain = fp8 ? 1.00035F : 1, sign = p->conjugate != imaginary ? gain : -gain;
    QCU_FOR_UNROLLED (i, 4)
        QCU_FOR_UNROLLED (m, QCU_STRIPS) {
            if (m > 0 && top + 16 * m >= p->rows)
                continue;
            qcu_complex_f32 a[2], head[2];
            QCU_FOR_UNROLLED (s, 2) {
                const int n = transposed ? 2 * i + s : 4 * s + i;
                const unsigned *words = loaded->entries[m];
                memcpy(&a[s], words + 2 * n, sizeof a[s]);
                head[s] = fp8 ? qcu_unpack_fp8((uint16_t)(words[n / 2] >> n % 2 * 16))
                              : qcu_nearest_tf32(a[s]);
            }
            QCU_FOR_UNROLLED (tile, tiles) {
                const float4 v = loaded->pairs[tile][i / 2];
                const float re = i % 2 ? v.z : v.x, im = i % 2 ? v.w : v.y;
                const qcu_complex_f32 x = {gain * (imaginary ? im : re),
                                           sign * (imaginary ? re : im)},
                                      rounded = fp8 ? x : qcu_nearest_tf32(x);
                qcu_complex_f32 *sum = sums[QCU_STRIPS * tile + m];
                if (!fp8) {
                    qcu_mma_tf32(sum, qcu_csub_f32(a[0], head[0]), qcu_csub_f32(a[1], head[1]),
                                 rounded);
                    qcu_mma_tf32(sum, head[0], head[1], qcu_csub_f32(x, rounded));
                }
                qcu_mma_tf32(sum, head[0], head[1], rounded);
            }
        }
}

/* The results for an even row and the next, in one store where they lie together. */
QCU_DEVICE void qcu_put_results(const qcu_product *p, bool fp8, float weight, int64_t offset,
                                const qcu_complex_f32 z[2]) {
    const float4 extra =
        p->extra ? *(const float4 *)((const float *)p->extra + offset) : make_float4(0, 0, 0, 0);
    const qcu_complex_f32 first = qcu_cscale_add_f32(weight, z[0], qcu_cmake_f32(extra.x, extra.y)),
                          second =
                              qcu_cscale_add_f32(weight, z[1], qcu_cmake_f32(extra.z, extra.w));
    if (fp8 || (p->out.stride == 2 && !p->out.fp8)) {
        *(float4 *)((float *)p->out.data + offset) =
            make_float4(first.re, first.im, second.re, second.im);
        return;
    }
    qcu_put_number(&p->out, offset, first);
    qcu_put_number(&p->out, offset + p->out.stride, second);
}

/* A long inner index is shared out among the warps of a thread block; otherwise each has its rows.
 */
QCU_INLINE int qcu_warps_on_rows(const qcu_product *p) {
    return p->inner >= 128 && p->matrix.stride == 2 ? QCU_WARPS : 1;
}

/* `depth` steps are loaded together. */
QCU_DEVICE void qcu_tensor_product(const qcu_product *p, int64_t thread, bool fp8, bool transposed,
                                   int tiles, int depth) {
    QCU_BLOCK_MEMORY qcu_complex_f32 partial[QCU_WARPS][3 * QCU_STRIPS][2][QCU_WARP];
    const int warps = transposed ? 1 : qcu_warps_on_rows(p), lane = QCU_THREAD % QCU_WARP,
              warp = warps > 1 ? QCU_THREAD / QCU_WARP : 0,
              groups = (p->rows - 1) / QCU_PRODUCT_ROWS + 1,
              group = (int)(warps > 1 ? thread / QCU_THREADS : thread / QCU_WARP);
    if (group / groups >= p->items)
        return;
    const int item = qcu_item_in_turn(&p->in, &p->out, group / groups),
              top = group % groups * QCU_PRODUCT_ROWS, row = top + lane / 4 * 2;
    const int first_column = QCU_BATCH_INDEX * QCU_PRODUCT_COLUMNS;
    qcu_lane_sources from;
    int places[QCU_STRIPS];
    from.top = top;
    QCU_FOR_UNROLLED (m, QCU_STRIPS) {
        const int own = min(row + 16 * m, p->rows - 2);
        from.strips[m] = (const char *)qcu_kept_address(
            (const char *)p->matrix.data + qcu_column_start(&p->matrix, item, own) * (fp8 ? 1 : 4));
        places[m] = qcu_number_place(&p->out, item, own);
    }
    QCU_FOR_UNROLLED (tile, tiles)
        from.tiles[tile] = (const float *)qcu_kept_address(
            (const float *)p->in.data +
            qcu_column_start(&p->in, item,
                             min(first_column + 4 * tile + lane / 8, p->columns - 1)));
    qcu_complex_f32 sums[3 * QCU_STRIPS][2] = QCU_ZEROED;
    /* The table is read a turn ahead, so that a step waits for memory only once. */
    const int leap = 16 * depth * warps;
    int k = 16 * depth * warp + 4 * (lane % 4);
    int2 pairs[QCU_MOST_DEPTH];
    QCU_FOR_UNROLLED (i, depth)
        pairs[i] = qcu_pair_places(p, transposed, item, k + 16 * i);
    for (int first = 16 * depth * warp; first < p->inner; first += leap, k += leap) {
        qcu_step_inputs loaded[QCU_MOST_DEPTH];
        bool found[QCU_MOST_DEPTH];
        QCU_FOR_UNROLLED (i, depth) {
            found[i] =
                qcu_load_step(p, fp8, transposed, tiles, &from, k + 16 * i, pairs[i], &loaded[i]);
            pairs[i] = qcu_pair_places(p, transposed, item, k + 16 * i + leap);
        }
        QCU_FOR_UNROLLED (i, depth)
            if (found[i])
                qcu_add_step_product(p, fp8, transposed, tiles, top, &loaded[i], sums);
    }
    if (warps > 1) {
        QCU_FOR_UNROLLED (n, 2 * tiles * QCU_STRIPS)
            partial[warp][n / 2][n % 2][lane] = sums[n / 2][n % 2];
        qcu_block_barrier();
    }
    QCU_FOR_UNROLLED (n, tiles * QCU_STRIPS) {
        const int m = n % QCU_STRIPS, column = first_column + n / QCU_STRIPS * 4 + lane % 4;
        if ((warps > 1 && n % QCU_WARPS != warp) || row + 16 * m >= p->rows || places[m] < 0 ||
            column >= p->columns)
            continue;
        QCU_FOR_UNROLLED (i, 2 * QCU_WARPS)
            if (warps > 1 && i / 2 != n % QCU_WARPS)
                sums[n][i % 2] = qcu_cadd_f32(sums[n][i % 2], partial[i / 2][n][i % 2][lane]);
        qcu_put_results(p, fp8, p->weight[item & 1] * (fp8 ? 1 / QCU_FP8_SCALE : 1),
                        qcu_column_start(&p->out, item, column) + places[m], sums[n]);
    }
}

/* The arguments are fp8, transposed, tiles and depth. */
#define QCU_TENSOR_KERNEL(name, ...)                                                               \
    QCU_KERNEL(qcu_##name##_product, qcu_product) {                                                \
        qcu_tensor_product(QCU_ARGUMENTS(qcu_product), QCU_FIRST_ITEM, __VA_ARGS__);               \
    }
QCU_TENSOR_KERNEL(wide_f32, false, false, 3, 1)
QCU_TENSOR_KERNEL(transposed_f32, false, true, 3, 1)
QCU_TENSOR_KERNEL(narrow_f32, false, false, 1, 1)
QCU_TENSOR_KERNEL(narrow_fp8, true, false, 1, 3)
QCU_TENSOR_KERNEL(wide_fp8, true, false, 3, 1)
QCU_TENSOR_KERNEL(narrow_transposed_fp8, true, true, 1, 2)
QCU_TENSOR_KERNEL(wide_transposed_fp8, true, true, 3, 2)

QCU_PRIVATE void qcu_multiply_on_tensor_cores(qcu_context *context, const qcu_product *p,
                                              int64_t groups, int turns) {
    const QCU_KERNEL_OF(qcu_product) kernels[4][2] = {
        {qcu_narrow_f32_product, qcu_transposed_f32_product},
        {qcu_wide_f32_product, qcu_transposed_f32_product},
        {qcu_narrow_fp8_product, qcu_narrow_transposed_fp8_product},
        {qcu_wide_fp8_product, qcu_wide_transposed_fp8_product}};
    qcu_launch_each(context, kernels[2 * p->matrix.fp8 + (p->columns > 4)][p->matrix.stride != 2],
                    p, groups * qcu_warps_on_rows(p) * QCU_WARP, turns);
}

#endif
