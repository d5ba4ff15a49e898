/* Shamir and Moebius domain-wall quarks: operators, physical propagators and forces. Include this
 * in the implementation file too. */
#include "qcu.h"

#if defined(QCU_WITHOUT_SOLVERS) || defined(QCU_WITHOUT_HMC)
#error "qcu/domain_wall.h needs the solvers and the forces, which this build leaves out"
#endif

#include "dirac/domain_wall/api.h"
#include "measure/domain_wall/api.h"

#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "measure/domain_wall/midpoint.h"
#endif
