#include "stream.h"

#include <stdlib.h>
#include <string.h>

enum { CHECK_BITS = 16 };

/* A step of SplitMix64. */
static uint64_t with_word(uint64_t digest, uint64_t word) {
    uint64_t z = (digest ^ word) + 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

static uint64_t with_reals(uint64_t digest, const double *values, int count) {
    for (int i = 0; i < count; ++i) {
        uint64_t bits = 0;
        if (values[i] != 0) /* zero has two signs */
            memcpy(&bits, &values[i], sizeof bits);
        digest = with_word(digest, bits);
    }
    return digest;
}

uint64_t action_digest(const simulation *s) {
    const qcu_context_info info = qcu_context_describe(s->context);
    const qcu_gauge_action *g = &s->action.gauge;
    const qcu_dirac_params *q = &s->action.quark;
    const double couplings[] = {
        g->beta, g->c1, q->kappa, q->csw, q->chemical_potential, q->diquark.re, q->diquark.im};
    uint64_t digest = with_reals((uint64_t)info.colours, couplings, 7);
    for (int mu = 0; mu < 4; ++mu) {
        const double axis[] = {info.lattice[mu], boundary_kind(q->boundary, mu),
                               q->boundary[mu].angle};
        digest = with_reals(digest, axis, 3);
    }
    line further = {""};
    add_further_words(&further, &s->action);
    for (const char *letter = further.text; *letter; ++letter)
        digest = with_word(digest, (uint64_t)*letter);
    return digest;
}

/* A sum over sites has no order. The last row of a link is left out: a file may lack it, and then
 * its rounding depends on the machine. */
static uint64_t links_digest(const simulation *s) {
    const qcu_context_info info = qcu_context_describe(s->context);
    const int row = 2 * info.colours, link = row * info.colours;
    double *links = malloc((size_t)info.local_volume * 4 * (size_t)link * sizeof *links);
    program_require(s->program, links != NULL, "no memory for a copy of the links");
    simulation_check(s, qcu_gauge_export(s->context, s->gauge, links, NULL));
    uint64_t sum = 0;
    for (int64_t site = 0; links && site < info.local_volume; ++site) {
        uint64_t digest = 0;
        for (int64_t mu = 0, rest = site; mu < 4; rest /= info.local[mu++]) {
            digest = with_word(digest, (uint64_t)(info.origin[mu] + rest % info.local[mu]));
            digest = with_reals(digest, links + (4 * site + mu) * link, link - row);
        }
        sum += digest;
    }
    free(links);
    return program_sum(s->program, sum);
}

/* The low bits check the others against the action. */
static uint64_t with_check(const simulation *s, uint64_t stream) {
    const uint64_t high = stream >> CHECK_BITS << CHECK_BITS;
    return high | with_word(action_digest(s), high) >> (64 - CHECK_BITS);
}

uint64_t new_stream(const simulation *s, chain_start start) {
    uint64_t digest = with_word(with_word(action_digest(s), start.seed), start.kind);
    if (start.kind == START_FILE) {
        digest = with_word(digest, links_digest(s));
        digest = with_word(digest, start.parent_stream);
        digest = with_word(digest, (uint64_t)start.parent_trajectory);
    }
    return with_check(s, digest);
}

bool is_stream_of(const simulation *s, uint64_t stream) { return with_check(s, stream) == stream; }
