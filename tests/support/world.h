/* A context for a case, with fields moved to and from the reference's global arrays.
 * Everything made here lasts until the case ends. */
#ifndef TESTS_WORLD_H
#define TESTS_WORLD_H

#include "reference.h"

typedef struct world {
    qcu_context *context;
    qcu_context_info info;
    lattice lattice, local;
    int *global_site; /* of each local site */
    qcu_random random;
} world;

/* Extents grow as far as the grid needs. */
qcu_context_params settings_for(int x, int y, int z, int t);
world *open_world(int x, int y, int z, int t);
world *open_small_world(void);
/* These extents on each rank, for a kernel that only a GPU has. On the CPU it skips the case. */
world *open_gpu_world(int x, int y, int z, int t);
world *open_world_with(qcu_context_params params);

/* The same lattice on this rank alone, without halos. */
world *open_single(const world *w);

void assert_status(const qcu_context *context, qcu_status found, qcu_status expected,
                   const char *words, const char *file, int line);
#define OK(w, call) assert_status((w)->context, call, QCU_OK, "", __FILE__, __LINE__)

/* The call returns this status, and its message contains these words. */
#define FAILS(w, call, status, words)                                                              \
    assert_status((w)->context, call, status, words, __FILE__, __LINE__)

void assert_at_most(double value, double bound, const char *expression, const char *file, int line);
#define AT_MOST(value, bound) assert_at_most(value, bound, #value, __FILE__, __LINE__)

/* What rounding leaves of one operator application. */
double rounding(qcu_storage storage);

qcu_spinor *new_batch(const world *w, qcu_storage storage, qcu_sites sites, int columns);
qcu_spinor *new_spinor(const world *w, qcu_storage storage, qcu_sites sites);
qcu_spinor *new_noise(world *w, qcu_storage storage, qcu_sites sites);
qcu_spinor *spinor_from(const world *w, qcu_storage storage, qcu_sites sites,
                        const site_vector *values);
site_vector *values_of(const world *w, const qcu_spinor *spinor);
site_vector *random_vector(const world *w, unsigned seed);
double vector_distance(const world *w, const site_vector *a, const site_vector *b);
bool same_vector_bits(const world *w, const site_vector *a, const site_vector *b);

/* Gaussian links; unit links for sigma = 0. */
qcu_gauge *new_gauge(world *w, double sigma);
void set_links(const world *w, qcu_gauge *gauge, const matrix *links);
matrix *links_of(const world *w, const qcu_gauge *gauge);
bool same_link_bits(const world *w, const matrix *a, const matrix *b);

qcu_dirac *new_dirac(const world *w, qcu_gauge *gauge, qcu_dirac_params params);

/* F in through qcu, with fields in this storage. */
site_vector *applied(const world *w, qcu_dirac *dirac, qcu_form form, qcu_mode mode,
                     qcu_storage storage, qcu_sites sites, const site_vector *in);

/* Every coefficient set, and none special. */
qcu_dirac_params generic_params(void);
qcu_dirac_params clover_params(void);
/* The reals of a small (0), middling or full (2) link. */
int link_form(int size);

/* A copy of host data that kernels can reach, and a copy back. */
void *to_device(const world *w, const void *data, size_t bytes);
void *from_device(const world *w, const void *buffer, size_t bytes);

/* For case_owns. */
void destroy_dirac(void *object);
void destroy_field(void *object);

#endif
