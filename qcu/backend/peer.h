/* Memory through which halos leave a GPU.
 *
 *     qcu_peer_export(&handle, memory)   names a whole allocation for the node's other ranks
 *     qcu_peer_map(&handle)              that memory, for this rank's kernels; or NULL
 *     qcu_peer_unmap(mapped)             before its owner frees it
 *     qcu_pinned_allocate(device, bytes), qcu_pinned_free(memory)   host memory for queued copies
 *
 * Ranks that have mapped each other's boards, of qcu_board_bytes(ranks) zeroed bytes, and set
 * device->peers can wait for each other in the order of a stream, and in a recording:
 *
 *     qcu_meet(device, sums, count)      adds up sums in device memory, in the order of the ranks
 *     qcu_announce_halos(device)         waits until all ranks have packed theirs
 *
 * Only qcu_pinned_allocate records a failure: without peer memory there are other ways. A back end
 * with neither QCU_PEER_MEMORY nor QCU_SEPARATE_MEMORY has none of these to give. */
#ifndef QCU_BACKEND_PEER_H
#define QCU_BACKEND_PEER_H

#include "device.h"

#if QCU_ON_CUDA
#include "cuda/peer.h"
#else
typedef char qcu_peer_handle;
#define qcu_peer_export(handle, memory) ((void)(handle), (void)(memory), false)
#define qcu_peer_map(handle) ((void)(handle), (void *)NULL)
#define qcu_peer_unmap(mapped) ((void)(mapped))
#define qcu_pinned_allocate(device, bytes) ((void)(device), (void)(bytes), (void *)NULL)
#define qcu_pinned_free(memory) ((void)(memory))
#define qcu_board_bytes(ranks) ((void)(ranks), (size_t)0)
#define qcu_meet qcu_device_nothing
#define qcu_announce_halos qcu_device_nothing
#endif

#endif
