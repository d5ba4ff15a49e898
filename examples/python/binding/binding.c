#include "binding.h"
#include "hmc_report.h"
#include "time_boundary.h"

#include <stdlib.h>
#include <string.h>

#ifdef QCU_MPI
#include <mpi.h>
#endif

void qcu_python_describe(qcu_python_build *build) {
    *build = (qcu_python_build){QCU_VERSION, QCU_PYTHON_CUDA, "", QCU_SYMANZIK, QCU_IWASAKI};
#ifdef QCU_MPI
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(text, &length);
    snprintf(build->mpi, sizeof build->mpi, "%.255s", text);
#endif
}

static bool report(program_host *host, qcu_python_failure *failure) {
    failure->status = host->status  ? host->status
                      : host->usage ? QCU_ERROR_ARGUMENT
                                    : QCU_ERROR_FILE;
    failure->usage = host->usage;
    memcpy(failure->message, host->message, sizeof failure->message);
    host->status = QCU_OK;
    return false;
}

static bool try_boundary(const program *self, const char *file, const char *note,
                         qcu_time_boundary *boundary, bool *stated) {
    if (setjmp(self->host->failure))
        return false;
    *stated = read_stated_boundary(self, file, note, boundary);
    return true;
}

bool qcu_python_read_boundary(const char *file, const char *note, qcu_time_boundary *boundary,
                              bool *stated, qcu_python_failure *failure) {
    program_host host = {0};
    return try_boundary(&(program){.host = &host}, file, note, boundary, stated) ||
           report(&host, failure);
}

void qcu_python_state_boundary(const qcu_context *context, char note[QCU_NOTE_SIZE]) {
    const qcu_context_info info = qcu_context_describe(context);
    snprintf(note, QCU_NOTE_SIZE, "qcu-gauge 1:%.400s", boundary_words(&info.time_boundary).text);
}

struct qcu_python_chain {
    program_host host;
    program program;
    hmc_options options;
    hmc_job job;
    bool waiting;     /* a trajectory is made, but not concluded */
    bool terms_stale; /* they are not those of job.state */
    run_state before; /* the step under way */
    trajectory_record record;
    qcu_random random;
    char json[1 << 15];
    FILE *output; /* into that */
};

static bool try_start(qcu_python_chain *c, int count, char **options) {
    if (setjmp(c->host.failure))
        return false;
    c->output = fmemopen(c->json, sizeof c->json, "w");
    program_require(&c->program, c->output != NULL, "out of memory");
    c->options = read_hmc_options(&c->program, count, options);
    start_job(&c->job, &c->program, &c->options);
    return true;
}

bool qcu_python_chain_create(qcu_context *context, qcu_gauge *gauge, const void *communicator,
                             int count, char **options, qcu_python_chain **created,
                             qcu_python_failure *failure) {
    qcu_python_chain *c = *created = calloc(1, sizeof *c);
    if (!c) {
        *failure = (qcu_python_failure){QCU_ERROR_MEMORY, false, "out of memory"};
        return false;
    }
    c->host.context = context;
    c->host.gauge = gauge;
    c->program = (program){.name = "qcu",
                           .prints = qcu_context_describe(context).rank == 0,
                           .context.communicator = communicator,
                           .host = &c->host};
    if (try_start(c, count, options))
        return true;
    report(&c->host, failure);
    qcu_python_chain_destroy(c);
    *created = NULL;
    return false;
}

void qcu_python_chain_destroy(qcu_python_chain *chain) {
    close_job(&chain->job);
    program_forget_options(&chain->program);
    if (chain->output)
        fclose(chain->output);
    free(chain);
}

int qcu_python_chain_trajectory(const qcu_python_chain *chain) {
    return chain->job.state.trajectory - chain->waiting;
}

bool qcu_python_chain_advance(qcu_python_chain *chain, qcu_python_failure *failure) {
    hmc_job *job = &chain->job;
    if (chain->waiting)
        return true;
    chain->before = job->state;
    if (setjmp(chain->host.failure)) {
        job->state = chain->before;
        chain->terms_stale = true;
        return report(&chain->host, failure);
    }
    if (chain->terms_stale)
        simulation_make_terms(&job->simulation, &job->state.model);
    chain->terms_stale = false;
    if (is_stuck(&job->state))
        job->state.rejections = 0; /* the user has been told */
    make_trajectory(job, &chain->record, &chain->random);
    chain->waiting = true;
    return true;
}

bool qcu_python_chain_conclude(qcu_python_chain *chain, const char **json, bool *stuck,
                               qcu_python_failure *failure) {
    hmc_job *job = &chain->job;
    chain->before = job->state;
    if (setjmp(chain->host.failure)) {
        job->state = chain->before;
        return report(&chain->host, failure);
    }
    measure_trajectory(job, &chain->record, chain->random);
    rewind(chain->output);
    write_trajectory_json(job, &chain->record, chain->output);
    fputc('\0', chain->output);
    fflush(chain->output);
    conclude_trajectory(job, &chain->record, chain->options.checkpoint);
    chain->waiting = false;
    *json = chain->json;
    *stuck = is_stuck(&job->state);
    return true;
}
