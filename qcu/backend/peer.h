/* Memory through which halos leave a GPU.
 *
 *     qcu_peer_export(&handle, memory)    names a whole allocation of qcu_device_allocate's, in
 * bytes that can be sent to another rank of the node; or is false qcu_peer_map(&handle) that
 * memory, for this rank's kernels; or NULL qcu_peer_unmap(mapped)              before its owner
 * frees it qcu_pinned_allocate(device, bytes)  host memory that copies reach while kernels run; or
 * NULL qcu_pinned_free(memory)             takes NULL too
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
#endif

#endif
