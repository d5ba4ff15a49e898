/* What ../loop.h describes, on the CPU: nothing is recorded, and the host runs every loop. */
#ifndef QCU_BACKEND_CPU_LOOP_H
#define QCU_BACKEND_CPU_LOOP_H

typedef struct qcu_device_loop {
    bool recorded;
} qcu_device_loop;

typedef struct qcu_recording {
    char nothing;
} qcu_recording;

QCU_PRIVATE qcu_device_loop qcu_new_loop(qcu_device *device) {
    const qcu_device_loop loop = QCU_ZEROED;
    (void)device;
    return loop;
}

QCU_PRIVATE qcu_recording qcu_record(qcu_device *device, qcu_loop_body body, void *state) {
    const qcu_recording empty = QCU_ZEROED;
    (void)device, (void)body, (void)state;
    return empty;
}

#define qcu_is_recording(device) ((void)(device), false)
#define qcu_is_recorded(recording) ((void)(recording), false)
#define qcu_set_condition(loop, value) ((void)(loop), (void)(value))
#define qcu_record_while(device, loop, body, state) ((void)(device))
#define qcu_play(device, recording) ((void)(device))
#define qcu_discard(recording) ((void)(recording))

#endif
