/* Stands in for that of an Open MPI which was built with CUDA. */
#define MPIX_CUDA_AWARE_SUPPORT 1
static inline int MPIX_Query_cuda_support(void) { return answer; }
