/* Compiles only if NAMED and PICKED are both `right`. */
#define QCU_STATIC
#include "qcu/backend/device.h"

#ifndef NAMED
#define NAMED right
#define PICKED right
#endif

typedef struct right {
    int value;
} right;

typedef struct wrong {
    int value;
} wrong;

QCU_KERNEL(qcu_su3_nothing_f64, right) { (void)QCU_ARGUMENTS(right), (void)qcu_range; }
QCU_KERNEL(qcu_su2_nothing_f64, right) { (void)QCU_ARGUMENTS(right), (void)qcu_range; }

void launch(qcu_device *device, int colours, const NAMED *named, const PICKED *picked) {
    qcu_launch(device, qcu_su3_nothing_f64, named, 1, QCU_LIGHT_ITEMS);
    qcu_launch(device, QCU_PICK_F64(nothing, colours), picked, 1, QCU_LIGHT_ITEMS);
}
