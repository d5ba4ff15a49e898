/* Whether MPI takes GPU memory. A false yes is a crash at the first exchange, and a false no only
 * costs time, so only answers about the running library count. Follows <mpi.h>. */
#ifndef QCU_COMM_MPI_SUPPORT_H
#define QCU_COMM_MPI_SUPPORT_H

#include "../core/config.h"

/* Before version 5, Open MPI's query tells how it was built, also where CUDA is switched off. */
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#define QCU_ASK_OPEN_MPI 1
#else
#define QCU_ASK_OPEN_MPI 0
#endif

QCU_PRIVATE bool qcu_mpi_takes_device_memory(void) {
#if QCU_ASK_OPEN_MPI && defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA) && !defined(I_MPI_VERSION)
    /* MPICH and its offspring, but for Intel's, which lacks some of the queries. Their
     * MPIX_Query_cuda_support can abort before MPICH 4. */
    int supported = 0;
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported;
#else
    return false;
#endif
}

#endif
