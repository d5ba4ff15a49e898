/* What ../kernel.h describes, on a GPU: a thread takes one item, and arguments come by value. */
#ifndef QCU_BACKEND_CUDA_KERNEL_H
#define QCU_BACKEND_CUDA_KERNEL_H

enum { QCU_THREADS = 128 };

/* A thread block takes QCU_THREADS items of one or two columns, which then share links in L1. The
 * blocks of a batch's other columns run next, and share them in L2. Or two blocks of one column are
 * stacked, as one thread block, for the same reason. */
typedef struct qcu_work {
    int64_t end;
    unsigned columns, blocks;   /* blocks per column */
    volatile uint64_t *partial; /* [column][sum][block, then group]; awaited between kernels */
    volatile uint64_t *result;  /* [column][sum] */
    unsigned long long *half;   /* the same or NULL: where the half that ends first waits */
} qcu_work;

enum { QCU_PAIRED_COLUMNS = 2 };

/* From compute capability 9.0 on, a kernel is launched while the one before it runs, and waits for
 * that one's results. Only then does it admit the next, so that no queue of them takes up room. */
#define QCU_CHAINED (QCU_FIRST(__CUDA_ARCH_LIST__) >= 900)

#if __CUDA_ARCH__ >= 900
QCU_DEVICE void qcu_await_predecessor(void) { asm volatile("griddepcontrol.wait;" ::: "memory"); }
QCU_DEVICE void qcu_admit_successor(void) { asm volatile("griddepcontrol.launch_dependents;"); }
#else
QCU_DEVICE void qcu_await_predecessor(void) {}
QCU_DEVICE void qcu_admit_successor(void) {}
#endif

#define QCU_PAIRING_KERNEL(name, type, registers)                                                  \
    static __global__ void __maxnreg__(registers)                                                  \
        name(const __grid_constant__ type qcu_arguments, const qcu_work qcu_range)
#define QCU_KERNEL(name, type)                                                                     \
    static __global__ void __launch_bounds__(QCU_THREADS)                                          \
        name(const __grid_constant__ type qcu_arguments, const qcu_work qcu_range)
#define QCU_KERNEL_OF(type) __typeof__(void (*)(type, qcu_work))
#define QCU_EARLY_ARGUMENTS(type) (&qcu_arguments)
#define qcu_await_inputs() (qcu_await_predecessor(), qcu_admit_successor())
#define QCU_BATCH_INDEX ((int)(blockIdx.x * blockDim.y + threadIdx.y))
#define QCU_BLOCK_INDEX ((blockIdx.z * gridDim.y + blockIdx.y) * blockDim.z + threadIdx.z)
#define QCU_FIRST_ITEM ((int64_t)QCU_BLOCK_INDEX * QCU_THREADS + threadIdx.x)
#define QCU_FOR_ITEMS(i)                                                                           \
    for (int64_t i = QCU_FIRST_ITEM, qcu_once = 1; qcu_once && i < qcu_range.end; qcu_once = 0)
#define QCU_FOR_SUMMED_ITEMS(i)                                                                    \
    for (int64_t i = QCU_FIRST_ITEM; i < qcu_range.end;                                            \
         i += (int64_t)qcu_range.blocks * QCU_THREADS)

/* For a kernel's SIMT form: the thread's number in its block, the block's own memory, a barrier. */
#define QCU_THREAD ((int)threadIdx.x)
#define QCU_BLOCK_MEMORY __shared__
QCU_DEVICE void qcu_block_barrier(void) { __syncthreads(); }

enum { QCU_TILE_ITEMS = QCU_THREADS };
#define QCU_TILE_ROOM(type, name, most) type *const name = (type *)qcu_warp_memory(0)
#define QCU_FIRST_SHARE QCU_THREAD
#define QCU_FOR_SHARES(share, count)                                                               \
    QCU_NO_UNROLL                                                                                  \
    for (int share = QCU_THREAD; (share) < (count); (share) += QCU_THREADS)

#define QCU_WHOLE_WARP 0xFFFFFFFFU
QCU_DEVICE bool qcu_vote_any(bool vote) { return __any_sync(QCU_WHOLE_WARP, vote); }

#endif
