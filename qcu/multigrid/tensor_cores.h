/* A qcu_product by 16 x 8 x 8 products in TF32. A row is real numbers (re, im, re...), and each
 * column x of the batch is two, (re, -im) and (im, re); so a tile holds 4 columns, and the matrix
 * is read once for all 12. Matrices in f32 keep their digits: both factors are split in two.
 * product.h includes this where there are tensor cores. */
#ifndef QCU_MULTIGRID_TENSOR_CORES_H
#define QCU_MULTIGRID_TENSOR_CORES_H

enum { QCU_ROW_TILES = QCU_PRODUCT_ROWS / 16, QCU_WARPS = QCU_THREADS / QCU_WARP };

/* Four entries of a row. */
QCU_DEVICE void qcu_load_entries(const void *matrices, bool fp16, uint64_t first, bool there,
                                 qcu_complex_f32 entries[4]) {
    const uint4 none = make_uint4(0, 0, 0, 0);
    if (fp16) {
        const uint4 bits = there ? ((const uint4 *)matrices)[first / 4] : none;
        const unsigned words[4] = {bits.x, bits.y, bits.z, bits.w};
        QCU_FOR_UNROLLED (i, 4)
            entries[i] = qcu_unpack_fp16(words[i]);
    } else {
        const uint4 bits[2] = {there ? ((const uint4 *)matrices)[first / 2] : none,
                               there ? ((const uint4 *)matrices)[first / 2 + 1] : none};
        memcpy(entries, bits, sizeof bits);
    }
}

/* Adds 16 of the inner index from `first` on. Lane 4 g + t of the warp loads 4 of them, for row g
 * of each 8 and real column g of each tile. */
QCU_DEVICE void qcu_add_tiles(const qcu_product *p, bool fp16, int tiles, int item, int first_row,
                              int first, qcu_complex_f32 sums[QCU_ROW_TILES][3][2]) {
    const int g = QCU_THREAD % QCU_WARP / 4, k = first + 4 * (QCU_THREAD % 4);
    const int2 offsets =
        k < p->inner ? *(const int2 *)(p->in.table + (int64_t)item * p->in.table_stride + k / 2)
                     : make_int2(-1, -1);
    const bool there = fp16 ? k < p->inner : offsets.x >= 0 || offsets.y >= 0;
    qcu_complex_f32 a[2 * QCU_ROW_TILES][4], x[3][4];
    QCU_FOR_UNROLLED (i, 2 * QCU_ROW_TILES) {
        const int row = first_row + 8 * i + g;
        qcu_load_entries(p->matrices, fp16,
                         (uint64_t)(item * p->item_stride + row * p->row_stride + k),
                         there && row < p->rows, a[i]);
    }
    QCU_FOR_UNROLLED (tile, tiles)
        QCU_FOR_UNROLLED (pair, 2) {
            const int column = 4 * tile + g / 2, offset = pair ? offsets.y : offsets.x;
            const float4 v =
                offset >= 0 && column < p->columns
                    ? *(const float4 *)((const float *)((const char *)p->in.data +
                                                        p->in.column_bytes * (size_t)column) +
                                        (offset - p->in.shift))
                    : make_float4(0, 0, 0, 0);
            x[tile][2 * pair] = g % 2 ? qcu_cmake_f32(v.y, v.x) : qcu_cmake_f32(v.x, -v.y);
            x[tile][2 * pair + 1] = g % 2 ? qcu_cmake_f32(v.w, v.z) : qcu_cmake_f32(v.z, -v.w);
        }
    QCU_FOR_UNROLLED (m, QCU_ROW_TILES)
        if (m == 0 || first_row + 16 * m < p->rows)
            QCU_FOR_UNROLLED (i, 4)
                QCU_FOR_UNROLLED (tile, tiles) {
                    const qcu_complex_f32 upper = a[2 * m][i], lower = a[2 * m + 1][i],
                                          rounded = qcu_nearest_tf32(x[tile][i]);
                    const qcu_complex_f32 upper_head = fp16 ? upper : qcu_nearest_tf32(upper),
                                          lower_head = fp16 ? lower : qcu_nearest_tf32(lower);
                    if (!fp16) {
                        qcu_mma_tf32(sums[m][tile], qcu_csub_f32(upper, upper_head),
                                     qcu_csub_f32(lower, lower_head), rounded);
                        qcu_mma_tf32(sums[m][tile], upper_head, lower_head,
                                     qcu_csub_f32(x[tile][i], rounded));
                    }
                    qcu_mma_tf32(sums[m][tile], upper_head, lower_head, rounded);
                }
}

/* A long inner index is shared out among the warps of a thread block; otherwise each has its rows.
 */
QCU_INLINE bool qcu_warps_share_rows(const qcu_product *p) { return p->inner >= 128; }

QCU_DEVICE void qcu_tensor_product(const qcu_product *p, int64_t thread, int64_t threads, bool fp16,
                                   int tiles) {
    QCU_BLOCK_MEMORY float2 partial[QCU_WARPS][QCU_ROW_TILES * 3 * 2][QCU_WARP];
    const bool shared = qcu_warps_share_rows(p);
    const int lane = QCU_THREAD % QCU_WARP, warp = QCU_THREAD / QCU_WARP,
              groups = (p->rows - 1) / QCU_PRODUCT_ROWS + 1;
    const unsigned group = (unsigned)(thread / (shared ? QCU_THREADS : QCU_WARP));
    const int item = (int)(group / (unsigned)groups),
              first_row = (int)(group % (unsigned)groups) * QCU_PRODUCT_ROWS;
    if (thread >= threads)
        return;
    qcu_complex_f32 sums[QCU_ROW_TILES][3][2] = QCU_ZEROED;
    for (int first = shared ? 16 * warp : 0; first < p->inner;
         first += shared ? 16 * QCU_WARPS : 16)
        qcu_add_tiles(p, fp16, tiles, item, first_row, first, sums);
    if (shared) {
        QCU_FOR_UNROLLED (n, 2 * QCU_ROW_TILES * tiles) {
            const qcu_complex_f32 z = sums[n / 2 % QCU_ROW_TILES][n / 2 / QCU_ROW_TILES][n % 2];
            partial[warp][n][lane] = make_float2(z.re, z.im);
        }
        qcu_block_barrier();
    }
    QCU_FOR_UNROLLED (n, 2 * QCU_ROW_TILES * tiles) {
        const int row = first_row + 8 * (n % (2 * QCU_ROW_TILES)) + lane / 4,
                  column = n / 2 / QCU_ROW_TILES * 4 + lane % 4;
        if ((shared && n % QCU_WARPS != warp) || row >= p->rows || column >= p->columns)
            continue;
        qcu_complex_f32 z = shared ? qcu_cmake_f32(0, 0)
                                   : sums[n / 2 % QCU_ROW_TILES][n / 2 / QCU_ROW_TILES][n % 2];
        QCU_FOR_UNROLLED (other, QCU_WARPS)
            if (shared)
                z = qcu_cadd_f32(
                    z, qcu_cmake_f32(partial[other][n][lane].x, partial[other][n][lane].y));
        qcu_scatter_number(&p->out, p->extra, item, row, column,
                           qcu_cscale_f32(p->weight[item % 2], z));
    }
}

#define QCU_TENSOR_KERNEL(name, fp16, tiles)                                                       \
    QCU_KERNEL(name, qcu_product) {                                                                \
        qcu_tensor_product(QCU_ARGUMENTS(qcu_product), QCU_FIRST_ITEM, qcu_range.end, fp16,        \
                           tiles);                                                                 \
    }
QCU_TENSOR_KERNEL(qcu_narrow_fp16_product, true, 1)
QCU_TENSOR_KERNEL(qcu_wide_fp16_product, true, 3)
QCU_TENSOR_KERNEL(qcu_narrow_f32_product, false, 1)
QCU_TENSOR_KERNEL(qcu_wide_f32_product, false, 3)

QCU_PRIVATE void qcu_multiply_on_tensor_cores(qcu_device *device, const qcu_product *p,
                                              int64_t groups) {
    const QCU_KERNEL_OF(qcu_product) kernels[2][2] = {
        {qcu_narrow_f32_product, qcu_wide_f32_product},
        {qcu_narrow_fp16_product, qcu_wide_fp16_product}};
    qcu_launch(device, kernels[p->fp16][p->columns > 4], p,
               groups * (qcu_warps_share_rows(p) ? QCU_THREADS : QCU_WARP), QCU_HEAVY_ITEMS);
}

#endif
