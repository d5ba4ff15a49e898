/* The GPU and the halo paths that two ranks take, on one node and on two. */
#include "runtime.h"

#include <criterion/criterion.h>
#include <mpi.h>
#include <qcu/qcu.h>

static bool two_nodes;

int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
    int rank = 0;
    (void)split_type, (void)info;
    MPI_Comm_rank(comm, &rank);
    return MPI_Comm_split(comm, two_nodes ? rank : 0, key, newcomm);
}

/* Whichever MPI is installed, it does not take GPU memory. */
int says_no(void) __asm__("MPIX_Query_cuda_support");
int says_no(void) { return 0; }
int fails_to_say(void) __asm__("MPIX_GPU_query_support");
int fails_to_say(void) { return MPI_ERR_OTHER; }

typedef struct layout {
    qcu_transport transport;
    bool two_nodes, ipc_fails;
    const char *path;
} layout;

/* MPI starts once in a process, so this is one test. */
Test(paths, follow_the_nodes_the_transport_and_a_failed_ipc) {
    static const layout layouts[] = {
        {QCU_TRANSPORT_AUTO, .path = "ipc"},
        {QCU_TRANSPORT_AUTO, .ipc_fails = true, .path = "host"},
        {QCU_TRANSPORT_MPI, .path = "host"},
        {QCU_TRANSPORT_HOST, .path = "host"},
        {QCU_TRANSPORT_CUDA_AWARE, .path = "ipc"},
        {QCU_TRANSPORT_CUDA_AWARE, .ipc_fails = true, .path = "host"},
        {QCU_TRANSPORT_AUTO, .two_nodes = true, .path = "host"},
        {QCU_TRANSPORT_CUDA_AWARE, .two_nodes = true, .path = "mpi"},
        {QCU_TRANSPORT_CUDA_AWARE, .two_nodes = true, .ipc_fails = true, .path = "mpi"}};
    MPI_Comm world = MPI_COMM_WORLD;
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(world, &rank);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; ++i) {
        const qcu_context_params params = {.lattice = {4, 4, 4, 8},
                                           .communicator = &world,
                                           .grid = {1, 1, 1, 2},
                                           .transport = layouts[i].transport};
        qcu_context *context = NULL;
        two_nodes = layouts[i].two_nodes;
        runtime.refused = layouts[i].ipc_fails && rank == 1 ? "cudaIpcOpenMemHandle" : NULL;
        runtime.refusal = cudaErrorInvalidValue;
        cr_assert_eq(qcu_context_create(&context, &params), QCU_OK, "%s", qcu_message(context));
        const qcu_context_info info = qcu_context_describe(context);
        cr_assert_str_eq(info.transport[3], layouts[i].path, "layout %zu takes %s", i,
                         info.transport[3]);
        cr_assert_eq(info.device, rank); /* alone on a node it keeps the GPU that is current */
        qcu_context_destroy(context);
        cr_assert(!runtime.has_context[1 - rank] && cudaGetLastError() == cudaSuccess);
    }
    MPI_Finalize();
}
