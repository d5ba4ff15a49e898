/* "While the condition holds, run this body": on the device alone where that is possible, and else
 * with the host in between. Loops nest, and the same text serves both ways:
 *
 *     void run(void *state) {
 *         s->loop = qcu_new_loop(device);               goes by value into kernels' arguments
 *         qcu_while(device, s->loop, holds, body, s);   a kernel calls qcu_set_condition(loop, ...)
 *     }
 *
 *     qcu_recording recording = qcu_record(device, run, s);   or zeros, to leave it to the host
 *     qcu_replay(device, recording, run, s);                  any number of times
 *     qcu_discard(recording);
 *
 * qcu_record gives an empty recording, and no failure, where the back end or the driver cannot
 * record. A kernel that sets a condition has one thread block, and its first thread's value counts.
 */
#ifndef QCU_BACKEND_LOOP_H
#define QCU_BACKEND_LOOP_H

#include "peer.h"

/* While it is being recorded, a body's launches do not run. So it must then neither wait, copy nor
 * communicate, and leave nothing behind that counts on its having run: a recording may be dropped.
 */
typedef void (*qcu_loop_body)(void *state);
typedef bool (*qcu_loop_test)(void *state);

typedef struct qcu_device_loop {
    unsigned long long condition;
    bool recorded;
} qcu_device_loop;

typedef struct qcu_recording {
    void *graph, *runnable;
    int64_t version; /* of the buffers that it names, for whoever owns those */
} qcu_recording;

QCU_PRIVATE bool qcu_is_recorded(qcu_recording recording) { return recording.runnable != NULL; }

#if QCU_ON_CUDA
#include "cuda/loop.h"
#else
static const qcu_device_loop qcu_host_loop = QCU_ZEROED;
static const qcu_recording qcu_no_recording = QCU_ZEROED;
#define qcu_new_loop(device) ((void)(device), qcu_host_loop)
#define qcu_record(device, body, state) (qcu_device_nothing(device, body, state), qcu_no_recording)
#define qcu_is_recording(device) ((void)(device), false)
#define qcu_set_condition(loop, value) ((void)(loop), (void)(value))
#define qcu_record_while qcu_device_nothing
#define qcu_play qcu_device_nothing
#define qcu_discard(recording) ((void)(recording))
#endif

/* while (condition) body(state). A recorded loop reads the condition that kernels last set, which
 * is true when its recording starts to run. Otherwise the host asks `holds`. */
QCU_PRIVATE void qcu_while(qcu_device *device, qcu_device_loop loop, qcu_loop_test holds,
                           qcu_loop_body body, void *state) {
    if (loop.recorded)
        qcu_record_while(device, loop, body, state);
    else
        while (holds(state))
            body(state);
}

/* Enqueues what qcu_record made of the body, or calls the body if the recording is empty. */
QCU_PRIVATE void qcu_replay(qcu_device *device, qcu_recording recording, qcu_loop_body body,
                            void *state) {
    if (qcu_is_recorded(recording))
        qcu_play(device, recording);
    else
        body(state);
}

#endif
