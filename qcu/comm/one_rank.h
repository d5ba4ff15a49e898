/* What transport.h describes, in a build without MPI: one rank has nothing to exchange. */
#ifndef QCU_COMM_ONE_RANK_H
#define QCU_COMM_ONE_RANK_H

QCU_PRIVATE bool qcu_comm_join(qcu_comm *comm, const void *communicator) {
    (void)communicator;
    return QCU_FAIL(&comm->error, QCU_ERROR_UNSUPPORTED,
                    "communicator is set, but the implementation was compiled without QCU_MPI");
}

/* Takes the arguments of any call, so that they count as used. */
QCU_PRIVATE void qcu_comm_nothing(const qcu_comm *comm, ...) { (void)comm; }

#define qcu_comm_close qcu_comm_nothing
#define qcu_comm_post qcu_comm_nothing
#define qcu_comm_wait qcu_comm_nothing
#define qcu_comm_sum qcu_comm_nothing
#define qcu_comm_xor qcu_comm_nothing
#define qcu_comm_minimum qcu_comm_nothing
#define qcu_comm_broadcast qcu_comm_nothing
#define qcu_comm_barrier qcu_comm_nothing
#define qcu_node_broadcast qcu_comm_nothing
#define qcu_node_count qcu_comm_nothing
#define qcu_comm_takes_device_memory() false

#endif
