/* The 16 local meson correlators, sum over a slice of Re tr[K S K^+ S'^+] with K = g_5 Gamma.
 * S is the quark's propagator, and the antiquark's S' is that at minus the chemical potential. */
#ifndef MESONS_H
#define MESONS_H

#include <qcu/qcu.h>

enum { MESONS = 16 };

extern const char *const meson_names[MESONS];

/* Room for S as [source spin][source colour][spin][colour]. */
qcu_status propagator_create(qcu_context *context, qcu_tensor **propagator);
qcu_status propagator_store(qcu_context *context, qcu_tensor *propagator, int first_column,
                            const qcu_spinor *solutions);
/* `pairs` is work space of 256 numbers per time slice; `correlators` is [meson][t]. */
qcu_status measure_mesons(qcu_context *context, const qcu_tensor *quark,
                          const qcu_tensor *antiquark, qcu_complex_f64 *pairs, double *correlators);

#endif
