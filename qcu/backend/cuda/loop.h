/* What ../loop.h describes, as one CUDA graph with a while node for each loop.
 *
 * The graph is built node by node. A stream capture would make every device-wide wait of the
 * process's other threads fail while it lasts, and be spoilt by them. */
#ifndef QCU_BACKEND_CUDA_LOOP_H
#define QCU_BACKEND_CUDA_LOOP_H

/* The first driver with loops in graphs. Programs of any CUDA 12 also start on older ones. */
enum { QCU_LOOPING_DRIVER = 12040 };

QCU_DEVICE void qcu_set_condition(qcu_device_loop loop, bool value) {
    if (loop.recorded && threadIdx.x == 0)
        cudaGraphSetConditional(loop.condition, value);
}

QCU_PRIVATE bool qcu_is_recording(const qcu_device *device) { return device->draft.graph != NULL; }

QCU_PRIVATE void qcu_record_into(qcu_device *device, cudaGraph_t graph, qcu_loop_body body,
                                 void *state) {
    const qcu_draft outer = device->draft, none = QCU_ZEROED;
    device->draft = none;
    device->draft.graph = graph;
    body(state);
    qcu_settle(device);
    device->draft = outer;
}

/* For a loop that the body under way is about to add. */
QCU_PRIVATE qcu_device_loop qcu_new_loop(qcu_device *device) {
    qcu_device_loop loop = {0, qcu_is_recording(device)};
    if (loop.recorded)
        QCU_CUDA(device, "to build a loop",
                 cudaGraphConditionalHandleCreate(&loop.condition, device->draft.graph, 1,
                                                  cudaGraphCondAssignDefault));
    return loop;
}

QCU_PRIVATE void qcu_record_while(qcu_device *device, qcu_device_loop loop, qcu_loop_body body,
                                  void *state) {
    cudaGraphNodeParams node = {};
    node.type = cudaGraphNodeTypeConditional;
    node.conditional.handle = loop.condition;
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
    qcu_settle(device);
    if (qcu_add_node(device, &node))
        qcu_record_into(device, node.conditional.phGraph_out[0], body, state);
}

QCU_PRIVATE void qcu_discard(qcu_recording recording) {
    if (recording.runnable)
        cudaGraphExecDestroy((cudaGraphExec_t)recording.runnable);
    if (recording.graph)
        cudaGraphDestroy((cudaGraph_t)recording.graph);
}

/* If the driver cannot build the graph, the recording is empty and the call has not failed: the
 * host then runs the loops, and meets any fault of the GPU itself. */
QCU_PRIVATE qcu_recording qcu_record(qcu_device *device, qcu_loop_body body, void *state) {
    const qcu_error before = *device->error;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    if (device->driver_version >= QCU_LOOPING_DRIVER &&
        QCU_CUDA(device, "to build a loop", cudaGraphCreate(&graph, 0))) {
        qcu_record_into(device, graph, body, state);
        if (!QCU_CUDA(device, "to build a loop", cudaGraphInstantiate(&runnable, graph, 0)))
            cudaGraphDestroy(graph);
    }
    *device->error = before;
    const qcu_recording recording = {runnable ? graph : NULL, runnable, 0};
    return recording;
}

QCU_PRIVATE void qcu_play(qcu_device *device, qcu_recording recording) {
    qcu_settle(device);
    QCU_CUDA(device, "to start a loop",
             cudaGraphLaunch((cudaGraphExec_t)recording.runnable, qcu_current_stream(device)));
}

#endif
