/* The hadrons that qcu-propagator names, and their contractions. */
#ifndef CHANNELS_H
#define CHANNELS_H

#include "propagator_options.h"

enum { CHANNELS = 11, MESONS = 16 };

extern const char *const channel_names[CHANNELS], *const meson_names[MESONS];

/* Ends the run if a channel does not exist for this group or operator. */
void check_channels(const program *self, const propagator_options *options, int colours);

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
