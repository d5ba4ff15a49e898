#include "valence.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void read_mass(const option_value *value, void *mass) { *(double *)mass = option_above(value, -4); }

double settle_valence_mass(const program *self, qcu_dirac_params *quark) {
    const double mass = quark->mass;
    if (program_given(self, "kappa") && program_given(self, "mass"))
        program_fail(self, EXIT_USAGE, "give --kappa or --mass, not both");
    quark->kappa = program_given(self, "mass") ? 0.5 / (4 + mass) : quark->kappa;
    quark->mass = 0;
    return mass;
}

bool take_sea_quark(const program *self, const char *path, const qcu_file_info *file,
                    qcu_dirac_params *quark, links_option *links, stated_action *sea) {
    if (!read_stated_action(self, path, file, sea) ||
        (sea->quark.kappa == 0 && sea->further.single_count == 0))
        return false;
    if (!program_given(self, "kappa") && !program_given(self, "mass"))
        quark->kappa = sea->quark.kappa != 0 ? sea->quark.kappa : sea->further.singles[0];
    if (!program_given(self, "quark-links"))
        *links = quark_links_of(&sea->further);
    if (!program_given(self, "csw"))
        quark->csw = sea->quark.csw;
    if (!program_given(self, "clover"))
        quark->clover = sea->quark.clover;
    if (!program_given(self, "bc"))
        memcpy(quark->boundary, sea->quark.boundary, sizeof quark->boundary);
    return true;
}

void check_stored_signs(const program *self, const char *path, const qcu_file_info *file) {
    for (int mu = 0; mu < 4; ++mu)
        if (file->boundary_sign[mu] && !program_given(self, "bc"))
            program_fail(self, EXIT_USAGE,
                         "%s holds an antiperiodic sign in its %c links, so --bc must be given. It "
                         "applies on top of the links as stored: with --bc 1,1,1,1 the stored sign "
                         "alone counts",
                         path, "xyzt"[mu]);
}

qcu_status smear_valence_links(qcu_context *context, qcu_gauge *gauge, const links_option *links,
                               qcu_gauge **smeared) {
    *smeared = NULL;
    const qcu_status status = links->smearing.steps ? qcu_gauge_create(context, smeared) : QCU_OK;
    return *smeared ? qcu_smear_links(context, gauge, &links->smearing, *smeared) : status;
}

qcu_status create_valence_dirac(qcu_context *context, qcu_gauge *gauge, const links_option *links,
                                const qcu_dirac_params *quark, qcu_dirac **dirac) {
    qcu_gauge *smeared = NULL;
    qcu_status status = smear_valence_links(context, gauge, links, &smeared);
    status = status ? status : qcu_dirac_create(context, smeared ? smeared : gauge, quark, dirac);
    qcu_gauge_destroy(smeared);
    return status;
}

void json_put_valence(json_t *json, const qcu_dirac_params *quark, const links_option *links) {
    json_put(json, "kappa", json_of_real(quark->kappa));
    json_put(json, "csw", json_of_real(quark->csw));
    json_put(json, "bc", json_string(boundaries_text(quark->boundary).text));
    json_put(json, "clover", json_string(clover_kind_name(quark->clover)));
    json_put(json, "quark_links", json_string(links->text));
}

saved_path path_to_save(const program *self, const char *option, const char *gauge,
                        const char *suffix) {
    struct stat found;
    saved_path path;
    bool folder = stat(option, &found) == 0 && S_ISDIR(found.st_mode);
    program_share(self, &folder, sizeof folder);
    if (!folder && self->files.count > 1)
        program_fail(self, EXIT_USAGE, "with several gauge files, %s must be a folder that exists",
                     option);
    const char *name = !gauge ? "quenched" : strrchr(gauge, '/') ? strrchr(gauge, '/') + 1 : gauge;
    const int length =
        snprintf(path.text, sizeof path.text, folder ? "%s/%s%s" : "%s", option, name, suffix);
    program_require(self, length < (int)sizeof path.text, "the path %.100s... is too long", option);
    return path;
}
