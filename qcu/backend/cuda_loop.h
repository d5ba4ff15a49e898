/* A solver's two nested loops as one CUDA graph, so that the GPU runs them without the host:
 *
 *     do { do inner(); while (inner condition); outer(); } while (outer condition);
 *
 * Kernels set the conditions. */
#ifndef QCU_BACKEND_CUDA_LOOP_H
#define QCU_BACKEND_CUDA_LOOP_H

#include "device.h"

#if CUDART_VERSION < 12040
#error "qcu's solvers need CUDA 12.4 or later"
#endif

typedef struct qcu_conditions {
    cudaGraphConditionalHandle inner, outer;
} qcu_conditions;

/* Makes its launches, which are recorded once and not run. */
typedef void (*qcu_loop_body)(void *state);

/* Adds a loop to an empty graph, and returns the graph of its body. */
QCU_PRIVATE cudaGraph_t qcu_add_loop(qcu_device *device, cudaGraph_t graph,
                                     cudaGraphConditionalHandle *condition, cudaGraphNode_t *node) {
    if (!graph || !qcu_cuda_ok(device,
                               cudaGraphConditionalHandleCreate(condition, graph, 1,
                                                                cudaGraphCondAssignDefault),
                               "to build a loop"))
        return NULL;
    cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
    params.conditional.handle = *condition;
    params.conditional.type = cudaGraphCondTypeWhile;
    params.conditional.size = 1;
#if CUDART_VERSION >= 13000
    const cudaError_t code = cudaGraphAddNode(node, graph, NULL, NULL, 0, &params);
#else
    const cudaError_t code = cudaGraphAddNode(node, graph, NULL, 0, &params);
#endif
    return qcu_cuda_ok(device, code, "to build a loop") ? params.conditional.phGraph_out[0] : NULL;
}

/* Records on the side stream, since the caller's may be one that cannot be captured. */
QCU_PRIVATE bool qcu_record_body(qcu_device *device, cudaGraph_t graph,
                                 const cudaGraphNode_t *after, qcu_loop_body body, void *state) {
    if (!graph ||
        !qcu_cuda_ok(device,
                     cudaStreamBeginCaptureToGraph(device->side, graph, after, NULL, after ? 1 : 0,
                                                   cudaStreamCaptureModeRelaxed),
                     "to record a loop"))
        return false;
    qcu_device_use_side(device, true);
    body(state);
    qcu_device_use_side(device, false);
    return qcu_cuda_ok(device, cudaStreamEndCapture(device->side, &graph), "to record a loop") &&
           device->error->status == QCU_OK;
}

/* `conditions` is filled before the bodies are called. Returns when the loops have ended. */
QCU_PRIVATE void qcu_run_loops(qcu_device *device, qcu_conditions *conditions, qcu_loop_body inner,
                               qcu_loop_body outer, void *state) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    cudaGraphNode_t outer_node = NULL, inner_node = NULL;
    if (device->error->status != QCU_OK ||
        !qcu_cuda_ok(device, cudaGraphCreate(&graph, 0), "to build a loop"))
        return;
    const cudaGraph_t outer_body = qcu_add_loop(device, graph, &conditions->outer, &outer_node);
    const cudaGraph_t inner_body =
        qcu_add_loop(device, outer_body, &conditions->inner, &inner_node);
    if (qcu_record_body(device, inner_body, NULL, inner, state) &&
        qcu_record_body(device, outer_body, &inner_node, outer, state) &&
        qcu_cuda_ok(device, cudaGraphInstantiate(&runnable, graph, 0), "to build a loop") &&
        qcu_cuda_ok(device, cudaGraphLaunch(runnable, device->main), "to start a loop"))
        qcu_device_wait(device);
    if (runnable)
        cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
}

#endif
