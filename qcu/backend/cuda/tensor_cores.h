/* A qcu_product by 16 x 8 x 8 products in TF32. A row is real numbers (re, im, re...), and each
 * column x of the batch is two, (re, -im) and (im, re); so a tile holds 4 columns, and the matrix
 * is read once for all 12. Matrices in f32 keep their digits: both factors are split in two. */
#ifndef QCU_MULTIGRID_TENSOR_CORES_H
#define QCU_MULTIGRID_TENSOR_CORES_H

enum { QCU_ROW_TILES = QCU_PRODUCT_ROWS / 16, QCU_WARPS = QCU_THREADS / 32 };

QCU_DEVICE unsigned qcu_to_halves(qcu_complex_f32 z) {
    unsigned word;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(z.im), "f"(z.re));
    return word;
}

QCU_DEVICE qcu_complex_f32 qcu_from_halves(unsigned word) {
    qcu_complex_f32 z;
    asm("{ .reg .f16 re, im; mov.b32 {re, im}, %2; cvt.f32.f16 %0, re; cvt.f32.f16 %1, im; }"
        : "=f"(z.re), "=f"(z.im)
        : "r"(word));
    return z;
}

/* Tensor cores drop the last 13 bits; this rounds them off. */
QCU_DEVICE qcu_complex_f32 qcu_round_to_tf32(qcu_complex_f32 z) {
    return qcu_cmake_f32(__uint_as_float((__float_as_uint(z.re) + 0x1000U) & 0xFFFFE000U),
                         __uint_as_float((__float_as_uint(z.im) + 0x1000U) & 0xFFFFE000U));
}

/* Lane 4 g + t holds inner index t of rows g and g + 8 and of real column g, and gets complex
 * column t of those rows. */
QCU_DEVICE void qcu_mma(qcu_complex_f32 sums[2], qcu_complex_f32 upper, qcu_complex_f32 lower,
                        qcu_complex_f32 x) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0].re), "+f"(sums[0].im), "+f"(sums[1].re), "+f"(sums[1].im)
        : "r"(__float_as_uint(upper.re)), "r"(__float_as_uint(lower.re)),
          "r"(__float_as_uint(upper.im)), "r"(__float_as_uint(lower.im)),
          "r"(__float_as_uint(x.re)), "r"(__float_as_uint(x.im)));
}

/* Four entries of a row. */
QCU_DEVICE void qcu_load_entries(const void *matrices, bool half, uint64_t first, bool there,
                                 qcu_complex_f32 entries[4]) {
    const uint4 none = make_uint4(0, 0, 0, 0);
    if (half) {
        const uint4 bits = there ? ((const uint4 *)matrices)[first / 4] : none;
        const unsigned words[4] = {bits.x, bits.y, bits.z, bits.w};
        QCU_FOR_UNROLLED (i, 4)
            entries[i] = qcu_from_halves(words[i]);
    } else {
        const uint4 bits[2] = {there ? ((const uint4 *)matrices)[first / 2] : none,
                               there ? ((const uint4 *)matrices)[first / 2 + 1] : none};
        memcpy(entries, bits, sizeof bits);
    }
}

/* Adds 16 of the inner index, 4 for each t, from `first` on. */
QCU_DEVICE void qcu_add_tiles(const qcu_product *p, bool half, int tiles, int item, int first_row,
                              int first, qcu_complex_f32 sums[QCU_ROW_TILES][3][2]) {
    const int g = (int)threadIdx.x % 32 / 4, k = first + 4 * ((int)threadIdx.x % 4);
    const int2 offsets =
        k < p->inner ? *(const int2 *)(p->in.table + (int64_t)item * p->in.table_stride + k / 2)
                     : make_int2(-1, -1);
    const bool there = half ? k < p->inner : offsets.x >= 0 || offsets.y >= 0;
    qcu_complex_f32 a[2 * QCU_ROW_TILES][4], x[3][4];
    QCU_FOR_UNROLLED (i, 2 * QCU_ROW_TILES) {
        const int row = first_row + 8 * i + g;
        qcu_load_entries(p->matrices, half,
                         (uint64_t)(item * p->item_stride + row * p->row_stride + k),
                         there && row < p->rows, a[i]);
    }
    QCU_FOR_UNROLLED (tile, tiles)
        QCU_FOR_UNROLLED (pair, 2) {
            const int column = 4 * tile + g / 2, offset = pair ? offsets.y : offsets.x;
            const float4 v =
                offset >= 0 && column < p->columns
                    ? *(const float4 *)((const float *)((const char *)p->in.columns.data +
                                                        p->in.columns.stride * (size_t)column) +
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
                                          rounded = qcu_round_to_tf32(x[tile][i]);
                    const qcu_complex_f32 upper_head = half ? upper : qcu_round_to_tf32(upper),
                                          lower_head = half ? lower : qcu_round_to_tf32(lower);
                    if (!half) {
                        qcu_mma(sums[m][tile], qcu_csub_f32(upper, upper_head),
                                qcu_csub_f32(lower, lower_head), rounded);
                        qcu_mma(sums[m][tile], upper_head, lower_head,
                                qcu_csub_f32(x[tile][i], rounded));
                    }
                    qcu_mma(sums[m][tile], upper_head, lower_head, rounded);
                }
}

/* A long inner index is shared out among the warps of a thread block; otherwise each has its rows.
 */
QCU_INLINE bool qcu_warps_share_rows(const qcu_product *p) { return p->inner >= 128; }

QCU_DEVICE void qcu_tensor_product(const qcu_product *p, int64_t thread, int64_t threads, bool half,
                                   int tiles) {
    __shared__ float2 partial[QCU_WARPS][QCU_ROW_TILES * 3 * 2][32];
    const bool shared = qcu_warps_share_rows(p);
    const int lane = (int)threadIdx.x % 32, warp = (int)threadIdx.x / 32,
              groups = (p->rows - 1) / QCU_PRODUCT_ROWS + 1;
    const unsigned group = (unsigned)(thread / (shared ? QCU_THREADS : 32));
    const int item = (int)(group / (unsigned)groups),
              first_row = (int)(group % (unsigned)groups) * QCU_PRODUCT_ROWS;
    if (thread >= threads)
        return;
    qcu_complex_f32 sums[QCU_ROW_TILES][3][2] = QCU_ZEROED;
    for (int first = shared ? 16 * warp : 0; first < p->inner;
         first += shared ? 16 * QCU_WARPS : 16)
        qcu_add_tiles(p, half, tiles, item, first_row, first, sums);
    if (shared) {
        QCU_FOR_UNROLLED (n, 2 * QCU_ROW_TILES * tiles) {
            const qcu_complex_f32 z = sums[n / 2 % QCU_ROW_TILES][n / 2 / QCU_ROW_TILES][n % 2];
            partial[warp][n][lane] = make_float2(z.re, z.im);
        }
        __syncthreads();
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

#define QCU_TENSOR_KERNEL(name, half, tiles)                                                       \
    QCU_KERNEL(name, qcu_product) {                                                                \
        qcu_tensor_product(QCU_ARGUMENTS(qcu_product), QCU_FIRST_ITEM, qcu_range.end, half,        \
                           tiles);                                                                 \
    }
QCU_TENSOR_KERNEL(qcu_narrow_half_product, true, 1)
QCU_TENSOR_KERNEL(qcu_wide_half_product, true, 3)
QCU_TENSOR_KERNEL(qcu_narrow_single_product, false, 1)
QCU_TENSOR_KERNEL(qcu_wide_single_product, false, 3)

QCU_PRIVATE void qcu_multiply_on_tensor_cores(qcu_device *device, const qcu_product *p,
                                              int64_t groups) {
    const qcu_kernel kernels[2][2] = {
        {(qcu_kernel)qcu_narrow_single_product, (qcu_kernel)qcu_wide_single_product},
        {(qcu_kernel)qcu_narrow_half_product, (qcu_kernel)qcu_wide_half_product}};
    qcu_launch(device, kernels[p->half][p->columns > 4], p,
               groups * (qcu_warps_share_rows(p) ? QCU_THREADS : 32), QCU_HEAVY_ITEMS);
}

#endif
