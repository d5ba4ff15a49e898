/* The hadrons that qcu-propagator and Python name, and their contractions. */
#ifndef CHANNELS_H
#define CHANNELS_H

#include <qcu/measure.h>

enum { CHANNELS = 11, MESONS = 16 };

extern const char *const channel_names[CHANNELS], *const meson_names[MESONS];

/* Why a channel does not exist for this group or operator; or NULL. */
const char *channel_obstacle(int channel, int colours, qcu_spinor_kind kind, double twist);

/* The antiquark's propagator is that at minus the chemical potential, and may be the quark's. */
typedef struct quark_lines {
    const qcu_propagator *quark, *antiquark;
} quark_lines;

/* `correlators` is [momentum][t], and has room for three times that. */
qcu_status contract_channel(qcu_context *context, int channel, quark_lines lines,
                            const qcu_momentum_list *momenta, qcu_complex_f64 *correlators);

/* The 16 local channels at rest, with Gamma at the sink and its adjoint at the source. */
qcu_status contract_local_mesons(qcu_context *context, quark_lines lines,
                                 qcu_complex_f64 *correlators);

#endif
