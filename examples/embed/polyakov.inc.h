/* One kernel for each gauge group and precision. Links are [site][direction], x fastest. */
static __global__ void QCU_C(own_polyakov)(const void *links, int space, int slices, double *sum) {
    const int site = blockIdx.x * blockDim.x + threadIdx.x;
    if (site >= space)
        return;
    QCU_C(matrix) line = QCU_C(diagonal_matrix)(1);
    for (int t = 0; t < slices; ++t)
        line = QCU_C(mul)(&line, (const QCU_C(matrix) *)links + 4 * (site + (size_t)space * t) + 3);
    atomicAdd(sum, QCU_C(trace)(&line).re / (QCU_NC * space));
}
