/* qcu: lattice QCD on CUDA GPUs and CPUs. MIT licence.
 *
 * Include this wherever you call qcu. In exactly one file, define QCU_IMPLEMENTATION first:
 * compiled by a C compiler that file gives the CPU back end, compiled by nvcc the GPU back end.
 *
 * For the implementation file:
 *     QCU_MPI                  many ranks
 *     QCU_STATIC               the implementation, private to this file
 *     QCU_WITHOUT_SU2, _SU3    leave out a gauge group
 *     QCU_WITHOUT_I16          leaves out 16-bit storage
 *     QCU_WITHOUT_F32          leaves out single precision, and 16-bit storage with it
 *     QCU_WITHOUT_ARRAY_CALLS  leaves out operators, transposes and sums on a caller's arrays
 *     QCU_WITHOUT_GENERATORS   leaves out random gauge fields and the heat bath
 *     QCU_WITHOUT_TENSORS      leaves out tensors, the Laplacian and Gaussian smearing
 *     QCU_WITHOUT_MULTIGRID    leaves out multigrid, as does QCU_WITHOUT_F32
 *     QCU_WITHOUT_HMC          leaves out forces and molecular dynamics
 *     QCU_WITHOUT_SOLVERS      leaves out the solvers, and what needs them */
#ifndef QCU_H
#define QCU_H

#include "core/api.h"
#include "site/api.h"
#include "lattice/api.h"
#include "field/api.h"
#include "field/kernel/api.h"
#include "blas/api.h"
#ifndef QCU_WITHOUT_TENSORS
#include "tensor/api.h"
#endif
#include "gauge/api.h"
#include "dirac/api.h"
#ifndef QCU_WITHOUT_SOLVERS
#include "invert/api.h"
#endif
#if QCU_WITH_MULTIGRID
#include "multigrid/api.h"
#endif
#if !defined(QCU_WITHOUT_SOLVERS) && !defined(QCU_WITHOUT_HMC)
#include "hmc/api.h"
#endif
#ifndef QCU_WITHOUT_SOLVERS
#include "host/api.h"
#endif

#endif

/* Outside the guard, since an earlier header may have included this one for its declarations. */
#if defined(QCU_IMPLEMENTATION) || defined(QCU_STATIC)
#include "lattice/context.h"
#include "lattice/settings.h"
#include "field/gauge_import.h"
#include "field/presets.h"
#include "field/sources.h"
#include "field/shift.h"
#include "field/kernel/run.h"
#include "blas/calls.h"
#include "blas/gorkov.h"
#include "gauge/observables.h"
#include "gauge/stout.h"
#include "dirac/wilson/clover_import.h"
#include "dirac/wilson/forms.h"
#ifndef QCU_WITHOUT_TENSORS
#include "tensor/matrices.h"
#include "tensor/slice_sums.h"
#include "gauge/laplacian.h"
#endif
#ifndef QCU_WITHOUT_GENERATORS
#include "gauge/generate.h"
#endif
#ifndef QCU_WITHOUT_ARRAY_CALLS
#include "blas/reals.h"
#include "blas/transpose.h"
#include "dirac/wilson/arrays/su2hmc.h"
#endif
#ifndef QCU_WITHOUT_SOLVERS
#include "invert/estimators.h"
#include "invert/memory.h"
#include "host/conventions/check.h"
#endif
#if QCU_WITH_MULTIGRID
#include "multigrid/calls.h"
#include "multigrid/supplied/calls.h"
#endif
#if !defined(QCU_WITHOUT_SOLVERS) && !defined(QCU_WITHOUT_HMC)
#include "gauge/clover_derivative_arrays.h"
#include "gauge/algebra_presets.h"
#include "hmc/trajectory.h"
#include "hmc/gauge_term.h"
#include "hmc/quark_term.h"
#include "hmc/rational_term.h"
#include "hmc/stout_term.h"
#include "hmc/reweighting.h"
#include "host/force.h"
#endif
#endif
