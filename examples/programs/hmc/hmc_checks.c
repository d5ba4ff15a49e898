#include "hmc_checks.h"
#include "term_settings.h"

#include <stdlib.h>
#include <string.h>

static void check_groups(const program *self, const model *m) {
    const further_quarks *f = &m->further;
    const bool walls = f->fermion.kind == MOBIUS;
    const int split = split_group(m);
    double flavours = 0;
    refuse_for_fermion(self, &f->fermion,
                       "kappa twist single doublet csw clover mu diquark reweight-every");
    if (!walls)
        refuse_for_fermion(self, &f->fermion, "hasenbusch solver");
    if (f->group_count == 0)
        program_fail(self, EXIT_USAGE, "--fermion %s needs --quark",
                     fermion_names[f->fermion.kind]);
    for (const flavour_group *g = f->groups; g < f->groups + f->group_count; ++g) {
        if (g->epsilon != 0 && f->fermion.kind != HISQ)
            program_fail(self, EXIT_USAGE, "an epsilon in --quark needs --fermion hisq");
        if (!(g->flavours >= 1 && g->flavours <= (walls ? 3 : 16)) ||
            (flavours += g->flavours) > 24)
            program_fail(self, EXIT_USAGE, "a --quark takes up to %d flavours, and all together 24",
                         walls ? 3 : 16);
    }
    for (int i = 0; i < ratio_count(m); ++i)
        if (split < 0 || m->heavy_kappas[i] >= 1 ||
            m->heavy_kappas[i] <= (i ? m->heavy_kappas[i - 1] : f->groups[split].mass))
            program_fail(self, EXIT_USAGE,
                         "the masses of --hasenbusch must rise from that of the first --quark with "
                         "a pair, and stay below 1");
}

void check_hmc_state(const program *self, const run_state *state) {
    const model *m = &state->model;
    if (m->action.beta < 0)
        program_fail(self, EXIT_USAGE, "--beta must not be negative");
    const qcu_dirac_params *q = &m->quark;
    const bool diquark = qcu_cnorm_f64(q->diquark) != 0, wilson = m->further.fermion.kind == WILSON;
    if (!wilson)
        check_groups(self, m);
    else if (m->further.group_count > 0)
        program_fail(self, EXIT_USAGE, "--quark needs --fermion staggered, hisq or mobius");
    if (!has_term(m, PAIR) && (q->twist != 0 || m->further.doublet_count > 0))
        program_fail(self, EXIT_USAGE, "--twist and --doublet need --kappa");
    if (wilson && !has_term(m, PAIR) && !has_term(m, FIRST_SINGLE) &&
        (q->csw != 0 || q->chemical_potential != 0 || diquark || m->further.stout_steps))
        program_fail(self, EXIT_USAGE,
                     "--csw, --mu, --diquark and --quark-links need quarks: --kappa or --single");
    if (state->monitors.reweight_every &&
        (q->twist == 0 || diquark || state->monitors.reweight_noise < 2))
        program_fail(self, EXIT_USAGE,
                     "--reweight-every needs --twist, no --diquark, and two noise vectors");
    if (wilson && !state->fixed_splitting && state->fixed_steps > 0 &&
        program_given(self, "hasenbusch"))
        program_fail(self, EXIT_USAGE, "--hasenbusch auto needs --steps auto");
    model stated = *m;
    if (chooses_splitting(state))
        stated.heavy_kappas[0] = 0;
    check_term_settings(self, &stated);
    /* The ranges of the rational terms are still to come. */
    if (strlen(note_of(state).text) +
            80 * (size_t)(m->further.single_count + m->further.doublet_count +
                          m->further.group_count + 2) >=
        QCU_NOTE_SIZE)
        program_fail(self, EXIT_USAGE, "a checkpoint has no room for so many settings");
    for (int i = 0; wilson && i < ratio_count(m); ++i)
        if (m->heavy_kappas[i] >= (i ? m->heavy_kappas[i - 1] : m->quark.kappa))
            program_fail(self, EXIT_USAGE, "the kappas of --hasenbusch must fall from --kappa");
}
