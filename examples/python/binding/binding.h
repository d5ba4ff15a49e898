/* All that Python calls: the library, and the parts of the programs that hold their defaults. */
#ifndef BINDING_H
#define BINDING_H

#include "channels.h"
#include "flow_point.h"

#include <qcu/domain_wall.h>
#include <qcu/io.h>
#include <qcu/staggered.h>

typedef struct qcu_python_build {
    const char *version;
    bool cuda;
    char mpi[256]; /* the start of MPI's own description, or empty */
    double symanzik, iwasaki;
} qcu_python_build;

void qcu_python_describe(qcu_python_build *build);

/* Why one of the calls below was false. */
typedef struct qcu_python_failure {
    qcu_status status;
    bool usage; /* the options are at fault */
    char message[4 * QCU_MESSAGE_SIZE];
} qcu_python_failure;

/* The boundary in time in the note of a program's file. `stated` is false for another note. */
bool qcu_python_read_boundary(const char *file, const char *note, qcu_time_boundary *boundary,
                              bool *stated, qcu_python_failure *failure);
/* A note that states the context's. */
void qcu_python_state_boundary(const qcu_context *context, char note[QCU_NOTE_SIZE]);

/* A job of qcu-hmc on the caller's links, which outlive it. */
typedef struct qcu_python_chain qcu_python_chain;

/* `options` begins with a name, as a command line does. Only one thread at a time may call it. */
bool qcu_python_chain_create(qcu_context *context, qcu_gauge *gauge, const void *communicator,
                             int count, char **options, qcu_python_chain **created,
                             qcu_python_failure *failure);
void qcu_python_chain_destroy(qcu_python_chain *chain);
int qcu_python_chain_trajectory(const qcu_python_chain *chain);

/* Makes a trajectory, unless one waits to be concluded. A failure leaves all as it was. */
bool qcu_python_chain_advance(qcu_python_chain *chain, qcu_python_failure *failure);
/* Measures and saves it. After a failure it can be called again. `json` lasts until the next call.
 */
bool qcu_python_chain_conclude(qcu_python_chain *chain, const char **json, bool *stuck,
                               qcu_python_failure *failure);

#endif
