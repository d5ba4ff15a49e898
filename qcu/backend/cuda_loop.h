/* Nested loops as one CUDA graph, so that the GPU runs them without the host. Launches are recorded
 * on the side stream, since the caller's may be one that cannot be captured. */
#ifndef QCU_BACKEND_CUDA_LOOP_H
#define QCU_BACKEND_CUDA_LOOP_H

#include "device.h"

#if CUDART_VERSION < 12040
#error "qcu's solvers need CUDA 12.4 or later"
#elif CUDART_VERSION < 13000
#define QCU_WITH_EDGES(function, version) function##_v##version
#else
#define QCU_WITH_EDGES(function, version) function
#endif

/* Kernels set it with cudaGraphSetConditional. It is true when the graph starts. */
typedef cudaGraphConditionalHandle qcu_condition;

/* Makes its launches, which are recorded once and not run. */
typedef void (*qcu_loop_body)(void *state);

enum { QCU_MAX_LOOPS = 8 };

/* The whole graph, then the bodies of its loops, each recorded after the one around it. */
typedef struct qcu_recording {
    qcu_device *device;
    cudaGraphExec_t runnable;
    int parts, current;
    struct {
        cudaGraph_t graph;
        qcu_loop_body body;
        void *state;
    } part[1 + QCU_MAX_LOOPS];
} qcu_recording;

/* For a loop that the body under way is about to add. */
QCU_PRIVATE qcu_condition qcu_new_condition(const qcu_recording *r) {
    qcu_condition condition = 0;
    qcu_cuda_ok(r->device,
                cudaGraphConditionalHandleCreate(&condition, r->part[r->current].graph, 1,
                                                 cudaGraphCondAssignDefault),
                "to build a loop");
    return condition;
}

/* while (condition) body(state); */
QCU_PRIVATE void qcu_record_loop(qcu_recording *r, qcu_condition condition, qcu_loop_body body,
                                 void *state) {
    qcu_device *device = r->device;
    cudaStreamCaptureStatus status;
    cudaGraph_t graph = NULL;
    const cudaGraphNode_t *last = NULL;
    const cudaGraphEdgeData *edges = NULL;
    size_t count = 0;
    cudaGraphNode_t node = NULL;
    cudaGraphNodeParams params = {};
    params.type = cudaGraphNodeTypeConditional;
    params.conditional.handle = condition;
    params.conditional.type = cudaGraphCondTypeWhile;
    params.conditional.size = 1;
    if (device->error->status == QCU_OK &&
        qcu_cuda_ok(device,
                    QCU_WITH_EDGES(cudaStreamGetCaptureInfo, 3)(device->side, &status, NULL, &graph,
                                                                &last, &edges, &count),
                    "to build a loop") &&
        qcu_cuda_ok(device,
                    QCU_WITH_EDGES(cudaGraphAddNode, 2)(&node, graph, last, edges, count, &params),
                    "to build a loop") &&
        qcu_cuda_ok(device,
                    QCU_WITH_EDGES(cudaStreamUpdateCaptureDependencies, 2)(
                        device->side, &node, NULL, 1, cudaStreamSetCaptureDependencies),
                    "to build a loop")) {
        r->part[r->parts].graph = params.conditional.phGraph_out[0];
        r->part[r->parts].body = body;
        r->part[r->parts++].state = state;
    }
}

/* The recording starts zeroed, and goes to qcu_discard in any case. */
QCU_PRIVATE void qcu_record(qcu_device *device, qcu_recording *r, qcu_loop_body body, void *state) {
    r->device = device;
    r->parts = 1;
    r->part[0].body = body;
    r->part[0].state = state;
    bool ok = device->error->status == QCU_OK &&
              qcu_cuda_ok(device, cudaGraphCreate(&r->part[0].graph, 0), "to build a loop");
    for (r->current = 0; ok && r->current < r->parts; ++r->current) {
        cudaGraph_t graph = r->part[r->current].graph;
        if (!qcu_cuda_ok(device,
                         cudaStreamBeginCaptureToGraph(device->side, graph, NULL, NULL, 0,
                                                       cudaStreamCaptureModeRelaxed),
                         "to record a loop"))
            return;
        qcu_device_use_side(device, true);
        r->part[r->current].body(r->part[r->current].state);
        qcu_device_use_side(device, false);
        ok = qcu_cuda_ok(device, cudaStreamEndCapture(device->side, &graph), "to record a loop") &&
             device->error->status == QCU_OK;
    }
    if (ok)
        qcu_cuda_ok(device, cudaGraphInstantiate(&r->runnable, r->part[0].graph, 0),
                    "to build a loop");
}

QCU_PRIVATE void qcu_play(const qcu_recording *r) {
    if (r->device->error->status == QCU_OK)
        qcu_cuda_ok(r->device, cudaGraphLaunch(r->runnable, r->device->main), "to start a loop");
}

QCU_PRIVATE void qcu_discard(const qcu_recording *r) {
    if (r->runnable)
        cudaGraphExecDestroy(r->runnable);
    if (r->part[0].graph)
        cudaGraphDestroy(r->part[0].graph);
}

#endif
