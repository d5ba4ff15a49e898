/* What ../loop.h describes, as one CUDA graph with a while node for each loop.
 *
 * The graph is built node by node. A stream capture would make every device-wide wait of the
 * process's other threads fail while it lasts, and be spoilt by them. */
#ifndef QCU_BACKEND_CUDA_LOOP_H
#define QCU_BACKEND_CUDA_LOOP_H

#if CUDART_VERSION < 13000
#define QCU_ADD_GRAPH_NODE cudaGraphAddNode_v2
#else
#define QCU_ADD_GRAPH_NODE cudaGraphAddNode
#endif

/* The first driver with loops in graphs. Programs of any CUDA 12 also start on older ones. */
enum { QCU_LOOPING_DRIVER = 12040 };

typedef struct qcu_device_loop {
    cudaGraphConditionalHandle condition;
    bool recorded;
} qcu_device_loop;

QCU_DEVICE void qcu_set_condition(qcu_device_loop loop, bool value) {
    if (loop.recorded && threadIdx.x == 0)
        cudaGraphSetConditional(loop.condition, value);
}

typedef struct qcu_recording {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
} qcu_recording;

QCU_PRIVATE bool qcu_is_recording(const qcu_device *device) { return device->graph != NULL; }
QCU_PRIVATE bool qcu_is_recorded(qcu_recording recording) { return recording.runnable != NULL; }

QCU_PRIVATE void qcu_record_into(qcu_device *device, cudaGraph_t graph, qcu_loop_body body,
                                 void *state) {
    const cudaGraph_t outer = device->graph;
    const cudaGraphNode_t last_node = device->last_node;
    device->graph = graph;
    device->last_node = NULL;
    body(state);
    device->graph = outer;
    device->last_node = last_node;
}

/* For a loop that the body under way is about to add. */
QCU_PRIVATE qcu_device_loop qcu_new_loop(qcu_device *device) {
    qcu_device_loop loop = QCU_ZEROED;
    loop.recorded = qcu_is_recording(device);
    if (loop.recorded)
        qcu_cuda_ok(device,
                    cudaGraphConditionalHandleCreate(&loop.condition, device->graph, 1,
                                                     cudaGraphCondAssignDefault),
                    "to build a loop");
    return loop;
}

QCU_PRIVATE void qcu_record_while(qcu_device *device, qcu_device_loop loop, qcu_loop_body body,
                                  void *state) {
    const cudaGraphNode_t last_node = device->last_node;
    cudaGraphNodeParams params = {};
    params.type = cudaGraphNodeTypeConditional;
    params.conditional.handle = loop.condition;
    params.conditional.type = cudaGraphCondTypeWhile;
    params.conditional.size = 1;
    if (device->error->status == QCU_OK &&
        qcu_cuda_ok(device,
                    QCU_ADD_GRAPH_NODE(&device->last_node, device->graph,
                                       last_node ? &last_node : NULL, NULL, last_node != NULL,
                                       &params),
                    "to build a loop"))
        qcu_record_into(device, params.conditional.phGraph_out[0], body, state);
}

QCU_PRIVATE void qcu_discard(qcu_recording recording) {
    if (recording.runnable)
        cudaGraphExecDestroy(recording.runnable);
    if (recording.graph)
        cudaGraphDestroy(recording.graph);
}

/* If the driver cannot build the graph, the recording is empty and the call has not failed: the
 * host then runs the loops, and meets any fault of the GPU itself. */
QCU_PRIVATE qcu_recording qcu_record(qcu_device *device, qcu_loop_body body, void *state) {
    const qcu_error before = *device->error;
    const qcu_recording empty = QCU_ZEROED;
    qcu_recording recording = empty;
    if (before.status != QCU_OK || device->driver_version < QCU_LOOPING_DRIVER)
        return empty;
    if (qcu_cuda_ok(device, cudaGraphCreate(&recording.graph, 0), "to build a loop"))
        qcu_record_into(device, recording.graph, body, state);
    if (device->error->status == QCU_OK &&
        qcu_cuda_ok(device, cudaGraphInstantiate(&recording.runnable, recording.graph, 0),
                    "to build a loop"))
        return recording;
    qcu_discard(recording);
    *device->error = before;
    return empty;
}

QCU_PRIVATE void qcu_play(qcu_device *device, qcu_recording recording) {
    if (device->error->status == QCU_OK)
        qcu_cuda_ok(device, cudaGraphLaunch(recording.runnable, device->main), "to start a loop");
}

#endif
