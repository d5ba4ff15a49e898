/* The device loop where the host runs it. backend/loops_test.c has the recorded form. */
#define QCU_STATIC
#include <criterion/criterion.h>
#include <qcu/backend/loop.h>

/* Counts the cells of a triangle: row r has r of them. */
typedef struct counters {
    int rows_left, left_in_row, cells;
} counters;

typedef struct triangle {
    qcu_device *device;
    counters *counters;
    qcu_device_loop rows, row;
} triangle;

QCU_KERNEL(count_cell, triangle) {
    const triangle *t = QCU_ARGUMENTS(triangle);
    QCU_FOR_ITEMS (i) {
        ++t->counters->cells;
        --t->counters->left_in_row;
    }
    qcu_set_condition(t->row, qcu_vote_any(t->counters->left_in_row > 0));
}

QCU_KERNEL(start_row, triangle) {
    const triangle *t = QCU_ARGUMENTS(triangle);
    QCU_FOR_ITEMS (i)
        t->counters->left_in_row = t->counters->rows_left--;
    qcu_set_condition(t->row, true);
    qcu_set_condition(t->rows, t->counters->rows_left > 0);
}

static bool cells_are_left(void *state) { return ((triangle *)state)->counters->left_in_row > 0; }
static bool rows_are_left(void *state) { return ((triangle *)state)->counters->rows_left > 0; }

static void run_cell(void *state) {
    const triangle *t = state;
    qcu_launch(t->device, count_cell, t, 1, QCU_LIGHT_ITEMS);
}

static void run_row(void *state) {
    triangle *t = state;
    t->row = qcu_new_loop(t->device);
    qcu_launch(t->device, start_row, t, 1, QCU_LIGHT_ITEMS);
    qcu_while(t->device, t->row, cells_are_left, run_cell, t);
}

static void run_rows(void *state) {
    triangle *t = state;
    t->rows = qcu_new_loop(t->device);
    qcu_while(t->device, t->rows, rows_are_left, run_row, t);
}

Test(device, nested_loops_run_when_replayed_and_not_when_recorded) {
    static qcu_error error = {.call = "test"};
    static qcu_device device = {.threads = 1};
    device.error = &error;
    counters c = {.rows_left = 3};
    triangle t = {.device = &device, .counters = &c};
    const qcu_recording recording = qcu_record(&device, run_rows, &t);
    cr_assert(c.cells == 0 && !qcu_is_recorded(recording));
    for (int rows = 0; rows < 6; ++rows) {
        c = (counters){.rows_left = rows};
        qcu_replay(&device, recording, run_rows, &t);
        cr_assert_eq(c.cells, rows * (rows + 1) / 2);
    }
    qcu_discard(recording);
    cr_assert_eq(error.status, QCU_OK);
}

Test(device, a_kernel_that_the_build_leaves_out_is_an_error) {
    static qcu_error error = {.call = "test"};
    static qcu_device device = {.threads = 1};
    device.error = &error;
    QCU_KERNEL_OF(triangle) missing = NULL;
    const triangle t = {0};
    qcu_launch(&device, missing, &t, 1, QCU_LIGHT_ITEMS);
    cr_assert_eq(error.status, QCU_ERROR_UNSUPPORTED);
}
