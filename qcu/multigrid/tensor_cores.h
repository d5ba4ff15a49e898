/* A qcu_product by 16 x 8 x 8 products in TF32. A row is real numbers (re, im, re...), and each
 * column x of the batch is two, (re, -im) and (im, re); so a tile holds 4 columns, and the matrix
 * is read once for all 12. Matrices in f32 keep their digits: both factors are split in two.
 * product.h includes this where there are tensor cores. */
#ifndef QCU_MULTIGRID_TENSOR_CORES_H
#define QCU_MULTIGRID_TENSOR_CORES_H

/* Lane 4 g + t of a warp works on row g of each strip of 8. */
enum { QCU_STRIPS = QCU_PRODUCT_ROWS / 8, QCU_WARPS = QCU_THREADS / QCU_WARP };

/* Entries k to k + 3 of the lane's rows, from `row` on. Only `count` of them are wanted. */
QCU_DEVICE void qcu_load_entries(const qcu_product *p, bool fp16, int item, int row, int k,
                                 int count, qcu_complex_f32 entries[QCU_STRIPS][4]) {
    const int size = fp16 ? 1 : 2, step = p->matrix.stride / 2 * size; /* in words */
    const unsigned *matrix = (const unsigned *)p->matrix.data +
                             ((p->matrix.first + item * p->matrix.item_stride) >> 1) * size;
    const int row_step = (int)p->matrix.column_stride / 2 * size, first = row * row_step + k * step;
    uint2 bits[QCU_STRIPS][4] = QCU_ZEROED;
    if (step == size) {
        QCU_FOR_UNROLLED (s, QCU_STRIPS)
            QCU_FOR_UNROLLED (i, size)
                if (count > 0 && row + 8 * s < p->rows) {
                    const uint4 v = *(const uint4 *)(matrix + (first + 8 * s * row_step + 4 * i));
                    const unsigned words[4] = {v.x, v.y, v.z, v.w};
                    QCU_FOR_UNROLLED (j, 4 / size)
                        bits[s][2 * i + j] =
                            make_uint2(words[size * j], words[size * j + size - 1]);
                }
    } else {
        QCU_FOR_UNROLLED (i, 4)
            QCU_FOR_UNROLLED (s, QCU_STRIPS)
                if (i < count && row + 8 * s < p->rows) {
                    const unsigned *at = matrix + (first + i * step) + 8 * s * size;
                    bits[s][i] = fp16 ? make_uint2(*at, 0) : *(const uint2 *)at;
                }
    }
    QCU_FOR_UNROLLED (s, QCU_STRIPS)
        QCU_FOR_UNROLLED (i, 4)
            if (fp16)
                entries[s][i] = qcu_unpack_fp16(bits[s][i].x);
            else
                memcpy(&entries[s][i], &bits[s][i], sizeof bits[s][i]);
}

/* Adds 16 of the inner index from `first` on. The lane loads 4 of them, for its rows and for real
 * column g of each tile. */
QCU_DEVICE void qcu_add_tiles(const qcu_product *p, bool fp16, int tiles, int item, int top,
                              int first, qcu_complex_f32 sums[3][QCU_STRIPS]) {
    const int g = QCU_THREAD % QCU_WARP / 4, k = first + 4 * (QCU_THREAD % 4);
    const float sign = p->conjugate ? 1 : -1;
    int64_t places[2];
    QCU_FOR_UNROLLED (pair, 2)
        places[pair] = k + 2 * pair < p->inner ? qcu_number_place(&p->in, item, k + 2 * pair) : -1;
    /* The Galerkin product's tables have long gaps. Rough matrices do not wait for the table. */
    const bool there = fp16 || places[0] >= 0 || places[1] >= 0;
    if (!fp16 && !qcu_vote_any(there))
        return;
    qcu_complex_f32 a[QCU_STRIPS][4], x[3][4];
    qcu_load_entries(p, fp16, item, top + g, k, there ? p->inner - k : 0, a);
    QCU_FOR_UNROLLED (tile, tiles)
        QCU_FOR_UNROLLED (pair, 2) {
            const int column = QCU_BATCH_INDEX * QCU_PRODUCT_COLUMNS + 4 * tile + g / 2;
            const float *in =
                (const float *)p->in.data + (p->in.first + column * p->in.column_stride);
            const float4 v = places[pair] >= 0 && column < p->columns
                                 ? *(const float4 *)(in + places[pair])
                                 : make_float4(0, 0, 0, 0);
            x[tile][2 * pair] = qcu_cmake_f32(g % 2 ? v.y : v.x, sign * (g % 2 ? -v.x : v.y));
            x[tile][2 * pair + 1] = qcu_cmake_f32(g % 2 ? v.w : v.z, sign * (g % 2 ? -v.z : v.w));
        }
    QCU_FOR_UNROLLED (m, QCU_STRIPS / 2)
        if (m == 0 || top + 16 * m < p->rows)
            QCU_FOR_UNROLLED (i, 4)
                QCU_FOR_UNROLLED (tile, tiles) {
                    const qcu_complex_f32 upper = a[2 * m][i], lower = a[2 * m + 1][i],
                                          rounded = qcu_nearest_tf32(x[tile][i]);
                    const qcu_complex_f32 upper_head = fp16 ? upper : qcu_nearest_tf32(upper),
                                          lower_head = fp16 ? lower : qcu_nearest_tf32(lower);
                    qcu_complex_f32 *sum = &sums[tile][2 * m];
                    if (!fp16) {
                        qcu_mma_tf32(sum, qcu_csub_f32(upper, upper_head),
                                     qcu_csub_f32(lower, lower_head), rounded);
                        qcu_mma_tf32(sum, upper_head, lower_head,
                                     qcu_csub_f32(x[tile][i], rounded));
                    }
                    qcu_mma_tf32(sum, upper_head, lower_head, rounded);
                }
}

/* A long inner index is shared out among the warps of a thread block; otherwise each has its rows.
 */
QCU_INLINE int qcu_warps_on_rows(const qcu_product *p) { return p->inner >= 128 ? QCU_WARPS : 1; }

QCU_DEVICE void qcu_tensor_product(const qcu_product *p, int64_t thread, bool fp16, int tiles) {
    QCU_BLOCK_MEMORY qcu_complex_f32 partial[QCU_WARPS][3 * QCU_STRIPS][QCU_WARP];
    const int warps = qcu_warps_on_rows(p), lane = QCU_THREAD % QCU_WARP,
              warp = warps > 1 ? QCU_THREAD / QCU_WARP : 0,
              groups = (p->rows - 1) / QCU_PRODUCT_ROWS + 1,
              group = (int)(warps > 1 ? thread / QCU_THREADS : thread / QCU_WARP);
    if (group / groups >= p->items)
        return;
    const int item = qcu_item_in_turn(&p->in, &p->out, group / groups),
              top = group % groups * QCU_PRODUCT_ROWS;
    qcu_complex_f32 sums[3][QCU_STRIPS] = QCU_ZEROED;
    for (int first = 16 * warp; first < p->inner; first += 16 * warps)
        qcu_add_tiles(p, fp16, tiles, item, top, first, sums);
    int64_t places[QCU_STRIPS];
    QCU_FOR_UNROLLED (s, QCU_STRIPS) {
        const int row = top + 8 * s + lane / 4;
        places[s] = row < p->rows ? qcu_number_place(&p->out, item, row) : -1;
    }
    if (warps > 1) {
        QCU_FOR_UNROLLED (n, tiles * QCU_STRIPS)
            partial[warp][n][lane] = sums[n / QCU_STRIPS][n % QCU_STRIPS];
        qcu_block_barrier();
    }
    QCU_FOR_UNROLLED (n, tiles * QCU_STRIPS) {
        if (warps > 1 && n % QCU_WARPS != warp)
            continue;
        qcu_complex_f32 z = sums[n / QCU_STRIPS][n % QCU_STRIPS];
        QCU_FOR_UNROLLED (other, QCU_WARPS)
            if (warps > 1 && other != n % QCU_WARPS)
                z = qcu_cadd_f32(z, partial[other][n][lane]);
        qcu_put_result(p, item, places[n % QCU_STRIPS],
                       QCU_BATCH_INDEX * QCU_PRODUCT_COLUMNS + n / QCU_STRIPS * 4 + lane % 4, z);
    }
}

#define QCU_TENSOR_KERNEL(name, fp16, tiles)                                                       \
    QCU_KERNEL(name, qcu_product) {                                                                \
        qcu_tensor_product(QCU_ARGUMENTS(qcu_product), QCU_FIRST_ITEM, fp16, tiles);               \
    }
QCU_TENSOR_KERNEL(qcu_narrow_fp16_product, true, 1)
QCU_TENSOR_KERNEL(qcu_wide_fp16_product, true, 3)
QCU_TENSOR_KERNEL(qcu_narrow_f32_product, false, 1)
QCU_TENSOR_KERNEL(qcu_wide_f32_product, false, 3)

QCU_PRIVATE void qcu_multiply_on_tensor_cores(qcu_context *context, const qcu_product *p,
                                              int64_t groups, int turns) {
    const QCU_KERNEL_OF(qcu_product) kernels[2][2] = {
        {qcu_narrow_f32_product, qcu_wide_f32_product},
        {qcu_narrow_fp16_product, qcu_wide_fp16_product}};
    qcu_launch_each(context, kernels[p->matrix.fp16][p->columns > 4], p,
                    groups * qcu_warps_on_rows(p) * QCU_WARP, turns);
}

#endif
