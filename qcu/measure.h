/* qcu's measurements: flow and topology, smearing, loops, gauge fixing, hadrons and eigenpairs.
 * Include this in the implementation file too. */
#include "qcu.h"

#if defined(QCU_WITHOUT_SOLVERS) || defined(QCU_WITHOUT_HMC) || defined(QCU_WITHOUT_TENSORS)
#error "qcu/measure.h needs the solvers, the forces and the Laplacian, which this build leaves out"
#endif

#include "measure/links/api.h"
#include "measure/quarks/api.h"
#include "measure/spectrum/api.h"

#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "measure/links/densities.h"
#include "measure/links/fixing.h"
#include "measure/links/flow.h"
#include "measure/links/loops.h"
#include "measure/links/scales.h"
#include "measure/links/smearing.h"
#include "measure/quarks/baryons.h"
#include "measure/quarks/current.h"
#include "measure/quarks/disconnected.h"
#include "measure/spectrum/calls.h"
#include "measure/spectrum/deflation.h"
#endif
