/* The quark that a program solves for on a stored field. */
#ifndef VALENCE_H
#define VALENCE_H

#include "measure_values.h"
#include "time_boundary.h"

option_reader read_mass;

/* The rows for a qcu_dirac_params `quark` and a links_option `links`. */
/* clang-format off */
#define VALENCE_ROWS(quark, links, csw_default) \
    {"kappa", "0.13", READ_POSITIVE(quark.kappa), "the hopping parameter of M = 1 - kappa H ..."}, \
    {"mass", "MASS", READ(read_mass, double, quark.mass), \
     "sets kappa instead, by 1/(2 kappa) = 4 + MASS; M keeps its form"}, \
    {"csw", "C", READ_REAL(quark.csw), "clover coefficient (default: " csw_default ")"}, \
    CLOVER_ROW(quark.clover), \
    {"bc", "1,1,1,-1", READ_BOUNDARIES(quark.boundary), \
     "1 periodic, -1 antiperiodic, 0 open, or a phase angle such as 0.5pi; on top of any sign that " \
     "the file's links hold"}, \
    {"quark-links", "LINKS", READ_LINKS(links), \
     "the operator's links, in its hops and its clover term: " LINKS_HELP}
/* clang-format on */

/* Turns --mass into kappa, and gives it. */
double settle_valence_mass(const program *self, qcu_dirac_params *quark);

/* Takes the sea quark's values for those of these rows that were not given. That is the pair, or
 * else the first single flavour. False if the file states none. */
bool take_sea_quark(const program *self, const char *path, const qcu_file_info *file,
                    qcu_dirac_params *quark, links_option *links, stated_action *sea);

/* Ends the run if the links hold a sign and --bc does not say what is meant. */
void check_stored_signs(const program *self, const char *path, const qcu_file_info *file);

/* The links that the option asks for, in *smeared for the caller to destroy; or else NULL. */
qcu_status smear_valence_links(qcu_context *context, qcu_gauge *gauge, const links_option *links,
                               qcu_gauge **smeared);
/* On smeared links if the option asks for them; the operator keeps those alive. */
qcu_status create_valence_dirac(qcu_context *context, qcu_gauge *gauge, const links_option *links,
                                const qcu_dirac_params *quark, qcu_dirac **dirac);

/* "kappa", "csw", "bc", "clover" and "quark_links". */
void json_put_valence(json_t *json, const qcu_dirac_params *quark, const links_option *links);

/* A file of the option --save: itself or, in that folder, the gauge file's name with a suffix. */
typedef struct saved_path {
    char text[4096];
} saved_path;
saved_path path_to_save(const program *self, const char *option, const char *gauge,
                        const char *suffix);

#endif
