/* Staggered quarks, plain and HISQ: operators, fattened links, forces and hadrons. Include this in
 * the implementation file too. */
#include "qcu.h"

#if defined(QCU_WITHOUT_SOLVERS) || defined(QCU_WITHOUT_HMC)
#error "qcu/staggered.h needs the solvers and the forces, which this build leaves out"
#endif

#include "dirac/staggered/api.h"
#include "measure/staggered/api.h"

#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "dirac/staggered/calls.h"
#include "measure/staggered/hadrons.h"
#endif
