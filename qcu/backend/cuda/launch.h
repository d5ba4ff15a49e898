/* Launches on a GPU, into the current stream or the graph being recorded, and the arrival of their
 * sums in host memory. */
#ifndef QCU_BACKEND_CUDA_LAUNCH_H
#define QCU_BACKEND_CUDA_LAUNCH_H

#include "device.h"

#if CUDART_VERSION < 13000
#define QCU_ADD_GRAPH_NODE cudaGraphAddNode_v2
#else
#define QCU_ADD_GRAPH_NODE cudaGraphAddNode
#endif

QCU_PRIVATE bool qcu_add_node(qcu_device *device, cudaGraphNodeParams *node) {
    qcu_tails *tails = &device->draft.tails[device->stream];
    const qcu_tails before = *tails;
    tails->count = 1;
    tails->chains = node->type == cudaGraphNodeTypeKernel;
    cudaGraphEdgeData chain = {};
    chain.type = cudaGraphDependencyTypeProgrammatic;
    chain.from_port = cudaGraphKernelNodePortProgrammatic;
    const bool chained = device->chained && before.chains && tails->chains;
    return QCU_CUDA(device, "to build a loop",
                    QCU_ADD_GRAPH_NODE(tails->nodes, device->draft.graph,
                                       before.count ? before.nodes : NULL, chained ? &chain : NULL,
                                       before.count, node));
}

QCU_PRIVATE void qcu_start_kernel(qcu_device *device, qcu_kernel_call call, qcu_work work,
                                  dim3 grid, dim3 block, unsigned block_bytes) {
    void *parameters[] = {(void *)call.arguments, &work};
    if (block_bytes)
        QCU_CUDA(device, "to give a kernel its memory",
                 cudaFuncSetAttribute((const void *)call.kernel,
                                      cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      (int)block_bytes));
    if (device->draft.graph) {
        cudaGraphNodeParams node = {};
        node.type = cudaGraphNodeTypeKernel;
        node.kernel.func = (void *)call.kernel;
        node.kernel.gridDim = grid;
        node.kernel.blockDim = block;
        node.kernel.sharedMemBytes = block_bytes;
        node.kernel.kernelParams = parameters;
        qcu_add_node(device, &node);
        return;
    }
    cudaLaunchAttribute chain = QCU_ZEROED;
    chain.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    chain.val.programmaticStreamSerializationAllowed = 1;
    const bool chained = device->chained && device->stream == QCU_MAIN_STREAM;
    const cudaLaunchConfig_t config = {grid,   block,  block_bytes, qcu_current_stream(device),
                                       &chain, chained};
    qcu_cuda_ok(device, cudaLaunchKernelExC(&config, (const void *)call.kernel, parameters),
                "to launch a kernel");
}

/* Light items share a thread, and with it the cost of its part in a sum. Heavy ones that are summed
 * are at most the sites of the lattice. */
QCU_PRIVATE unsigned qcu_blocks_for(const qcu_device *device, int64_t items, qcu_batch batch) {
    const unsigned needed =
        (unsigned)(((items > 0 ? items : batch.summing) + QCU_THREADS - 1) / QCU_THREADS);
    /* Blocks that stay on their multiprocessors leave some to a halo's kernels. */
    if (batch.sharing_warps)
        return min(needed, (unsigned)(device->multiprocessors -
                                      (device->halved ? device->multiprocessors / 16 : 0)));
    if (!batch.summing || batch.weight == QCU_HEAVY_ITEMS)
        return needed;
    const unsigned most = QCU_BLOCKS_PER_UNIT * (unsigned)device->multiprocessors,
                   turns = (needed + most - 1) / most;
    return (needed + turns - 1) / turns;
}

QCU_PRIVATE void qcu_run_batch(qcu_device *device, qcu_kernel_call call, int64_t items,
                               qcu_batch batch) {
    const unsigned blocks = qcu_blocks_for(device, items, batch), columns = (unsigned)batch.columns;
    if (blocks == 0)
        return;
    /* A grid has at most 65535 rows. Blocks that fill up the last layer find no items. */
    const unsigned together = batch.pairing == QCU_PAIR_COLUMNS && columns % 2 == 0 ? 2 : 1,
                   stacked = batch.pairing == QCU_PAIR_BLOCKS ? 2 : 1;
    const unsigned last = (blocks - 1) / stacked, layers = last / 65535 + 1,
                   rows = last / layers + 1;
    qcu_work work = {
        items, columns, rows * layers * stacked, device->partial + device->stream * device->slots,
        NULL,  NULL};
    if (batch.summing)
        work.result =
            batch.resident ? (uint64_t *)batch.resident : device->mailbox + device->pending;
    if (device->halved)
        work.half = (unsigned long long *)device->partial + 2 * device->slots;
    for (int k = 0; batch.summing && !batch.resident && k < batch.columns * batch.sums; ++k)
        work.result[k] = QCU_AWAITED;
    if (batch.sharing_warps)
        qcu_start_kernel(device, call, work, dim3(1, blocks),
                         dim3(QCU_BLOCK, QCU_WARP_COLUMNS, batch.sharing_warps), batch.block_bytes);
    else
        qcu_start_kernel(device, call, work, dim3(columns / together, rows, layers),
                         dim3(QCU_THREADS, together, stacked), batch.block_bytes);
}

/* Waits for the pending sums. After a while it lets the driver wait, which notices a failure. */
QCU_PRIVATE const volatile double *qcu_device_results(qcu_device *device) {
    int patience = 1 << 20;
    for (int k = 0; k < device->pending; ++k)
        while (device->error->status == QCU_OK && device->mailbox[k] == QCU_AWAITED && patience > 0)
            --patience;
    if (patience == 0 || device->error->status != QCU_OK)
        qcu_device_wait(device);
    return (const volatile double *)device->mailbox;
}

#endif
