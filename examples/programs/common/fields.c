#include "fields.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void program_create_context(const program *self, const qcu_file_info *file,
                            qcu_time_boundary boundary, size_t memory_limit,
                            qcu_context **context) {
    qcu_context_params params = self->context;
    memcpy(params.lattice, file->lattice, sizeof params.lattice);
    params.colours = file->colours;
    params.time_boundary = boundary;
    params.memory_limit = memory_limit;
    const qcu_status status = qcu_context_create(context, &params);
    program_check(self, *context, status);
    if (!memory_limit && !qcu_context_describe(*context).cuda)
        program_check(self, *context,
                      qcu_context_set_memory_limit(*context, (size_t)sysconf(_SC_PHYS_PAGES) *
                                                                 (size_t)sysconf(_SC_PAGESIZE)));
}

void program_read_gauge_up_to(const program *self, qcu_context *context, qcu_gauge *gauge,
                              const char *path, const qcu_file_params *params, qcu_file_info *info,
                              qcu_file_boundary most) {
    const qcu_status status = qcu_gauge_read(context, gauge, path, params, info);
    const bool unverified = status == QCU_ERROR_CHECKSUM;
    if ((status == QCU_OK || unverified) && info->boundary > most &&
        !qcu_context_describe(context).time_boundary.kind)
        program_fail(self, EXIT_FAILURE,
                     "%s %s %s boundaries in time, which this run would treat as periodic%s", path,
                     unverified ? "seems to have" : "has", qcu_file_boundary_name(info->boundary),
                     most ? "; give --boundary and the angles" : "");
    if (unverified && info->boundary >= QCU_FILE_SF && !info->has_checksum)
        program_fail(self, EXIT_FAILURE, "%s (%s)", qcu_message(context),
                     info->format == QCU_FORMAT_HIREP ? "--cg C" : "--phi-prime A,B");
    if (unverified && !params->ignore_checksum)
        program_fail(self, EXIT_FAILURE, "%s (--ignore-checksum reads it anyway)",
                     qcu_message(context));
    program_check(self, context, status);
}

void program_read_gauge(const program *self, qcu_context *context, qcu_gauge *gauge,
                        const char *path, const qcu_file_params *params, qcu_file_info *info) {
    program_read_gauge_up_to(self, context, gauge, path, params, info, QCU_FILE_PERIODIC);
}

bool program_is_open(const program *self, const char *path, const qcu_file_params *params,
                     const qcu_file_info *header) {
    qcu_context *context = NULL;
    qcu_gauge *gauge = NULL;
    qcu_file_info file;
    program_create_context(self, header, (qcu_time_boundary){0}, 0, &context);
    program_check(self, context, qcu_gauge_create(context, &gauge));
    program_read_gauge_up_to(self, context, gauge, path, params, &file, QCU_FILE_OPEN);
    qcu_gauge_destroy(gauge);
    qcu_context_destroy(context);
    return file.boundary == QCU_FILE_OPEN;
}

void program_thermalise(const program *self, qcu_context *context, qcu_gauge *gauge, double beta,
                        int sweeps, uint64_t seed) {
    qcu_random random = {.seed = seed};
    const double started = program_seconds();
    program_check(self, context, qcu_gauge_haar(context, gauge, &random));
    for (int step = 0; step < sweeps; ++step) {
        program_check(self, context, qcu_gauge_heat_bath(context, gauge, beta, 1, 4, &random));
        program_progress(self, "heat bath", step + 1, sweeps, started);
    }
}
