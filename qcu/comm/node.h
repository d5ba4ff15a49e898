/* Part of transport.h now. */
#ifndef QCU_COMM_NODE_H
#define QCU_COMM_NODE_H

#include "communicator.h"

#endif
