#include "gauge_file.h"
#include "fields.h"
#include "time_boundary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void read_with(const program *self, const qcu_file_params *params,
                      qcu_time_boundary boundary, size_t memory_limit, gauge_file *file) {
    close_gauge_file(file);
    file->boundary = boundary;
    program_create_context(self, &file->info, boundary, memory_limit, &file->context);
    program_check(self, file->context, qcu_gauge_create(file->context, &file->gauge));
    program_read_gauge_up_to(self, file->context, file->gauge, file->path, params, &file->info,
                             program_given(self, "boundary") ? QCU_FILE_PERIODIC : QCU_FILE_OPEN);
}

/* Only the links tell that a file without a note is open. */
void open_gauge_file(const program *self, const char *path, const qcu_file_params *params,
                     qcu_time_boundary boundary, size_t memory_limit, gauge_file *file) {
    const qcu_time_boundary periodic = {0};
    file->path = path;
    if (qcu_file_inspect(path, params, &file->info) != QCU_OK)
        program_fail(self, EXIT_FAILURE, "%s", file->info.message);
    take_stated_boundary(self, path, file->info.note, &boundary);
    read_with(self, params, boundary.kind ? boundary : periodic, memory_limit, file);
    if (!boundary.kind && file->info.boundary == QCU_FILE_OPEN)
        boundary.kind = QCU_TIME_OPEN;
    if (differing_boundary_option(&boundary, &file->boundary))
        read_with(self, params, boundary, memory_limit, file);
}

void close_gauge_file(gauge_file *file) {
    qcu_gauge_destroy(file->gauge);
    qcu_context_destroy(file->context);
    file->gauge = NULL;
    file->context = NULL;
}

json_t *json_of_gauge_file(const gauge_file *file) {
    json_t *json = json_line();
    json_put(json, "file", json_of_text(file->path));
    json_put(json, "lattice", json_of_extents(file->info.lattice));
    json_put(json, "colours", json_integer(file->info.colours));
    json_put_boundary(json, &file->boundary);
    json_put(json, "version", json_string(QCU_VERSION));
    return json;
}

void print_gauge_file(const gauge_file *file) {
    const int *l = file->info.lattice;
    printf("field      %s: SU(%d) on %dx%dx%dx%d, qcu %s\n", file->path, file->info.colours, l[0],
           l[1], l[2], l[3], QCU_VERSION);
    print_boundary(&file->boundary);
}
