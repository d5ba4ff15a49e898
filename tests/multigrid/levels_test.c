/* P^+ P = 1 and the Galerkin identity on every level, with the plain operator at the top. */
#include "support/world.h"

#include <string.h>

typedef struct hierarchy {
    world *w;
    qcu_dirac *dirac;
    qcu_multigrid_info info;
    reference plain;
} hierarchy;

/* Level 0 is a global array of the reference's; the others are this rank's coarse arrays. */
static int count_on(const hierarchy *h, int level) {
    const int *e = h->info.local[level];
    return 2 * h->info.params.vectors[level - 1] * e[0] * e[1] * e[2] * e[3];
}

static void *room_on(const hierarchy *h, int level) {
    return to_device(h->w, case_memory((size_t)count_on(h, level), 8),
                     8 * (size_t)count_on(h, level));
}

static void *noise_on(const hierarchy *h, int level, unsigned seed) {
    const double *reals =
        (double *)random_numbers((size_t)count_on(h, level), seed + 50U * (unsigned)case_rank());
    float *single = case_memory((size_t)count_on(h, level), 8);
    for (int i = 0; i < 2 * count_on(h, level); ++i)
        single[i] = (float)reals[i];
    return to_device(h->w, single, 8 * (size_t)count_on(h, level));
}

static number dot_on(const hierarchy *h, int level, const void *a, const void *b) {
    qcu_complex_f64 dot;
    if (level == 0)
        return inner(&h->w->lattice, a, b);
    OK(h->w, qcu_dot_f32(h->w->context, count_on(h, level), a, b, &dot));
    return dot.re + I * dot.im;
}

/* Overwrites a. */
static double distance_on(const hierarchy *h, int level, void *a, const void *b) {
    OK(h->w, qcu_mxpy_f32(h->w->context, count_on(h, level), b, a));
    return sqrt(creal(dot_on(h, level, a, a) / dot_on(h, level, b, b)));
}

static void *prolonged(const hierarchy *h, int level, const void *coarse, qcu_sites sites) {
    void *fine = level > 1 ? room_on(h, level - 1) : new_spinor(h->w, QCU_F32, sites);
    OK(h->w, level > 1
                 ? qcu_multigrid_prolong_coarse(h->w->context, h->dirac, level - 1, fine, coarse)
                 : qcu_multigrid_prolong(h->w->context, h->dirac, fine, coarse));
    return level > 1 ? fine : values_of(h->w, fine);
}

static void *restricted(const hierarchy *h, int level, const void *fine, qcu_sites sites) {
    void *coarse = room_on(h, level);
    OK(h->w, level > 1
                 ? qcu_multigrid_restrict_coarse(h->w->context, h->dirac, level - 1, coarse, fine)
                 : qcu_multigrid_restrict(h->w->context, h->dirac, coarse,
                                          spinor_from(h->w, QCU_F32, sites, fine)));
    return coarse;
}

static void *applied_on(const hierarchy *h, int level, qcu_mode mode, const void *in) {
    if (level == 0)
        return reference_apply(&h->plain, QCU_FULL, mode, QCU_ALL_SITES, in);
    void *out = room_on(h, level);
    OK(h->w, qcu_multigrid_apply(h->w->context, h->dirac, level, mode, out, in));
    return out;
}

static void check_levels(const hierarchy *h) {
    for (int level = 1; level < h->info.params.levels; ++level) {
        const void *x = noise_on(h, level, 1), *y = noise_on(h, level, 2),
                   *fine = prolonged(h, level, x, QCU_ALL_SITES);
        const double size = creal(dot_on(h, level, x, x));
        AT_MOST(distance_on(h, level, restricted(h, level, fine, QCU_ALL_SITES), x), 3e-6);
        for (qcu_mode mode = QCU_PLAIN; mode <= QCU_ADJOINT; ++mode)
            AT_MOST(distance_on(
                        h, level, applied_on(h, level, mode, x),
                        restricted(h, level, applied_on(h, level - 1, mode, fine), QCU_ALL_SITES)),
                    5e-6);
        AT_MOST(cabs(dot_on(h, level, x, applied_on(h, level, QCU_PLAIN, y)) -
                     dot_on(h, level, applied_on(h, level, QCU_ADJOINT, x), y)),
                1e-6 * size);
        for (qcu_sites sites = QCU_ALL_SITES; sites <= (level == 1 ? QCU_ODD_SITES : QCU_ALL_SITES);
             ++sites) {
            const void *other =
                level == 1 ? (void *)random_vector(h->w, 3) : noise_on(h, level - 1, 3);
            AT_MOST(cabs(dot_on(h, level, x, restricted(h, level, other, sites)) -
                         dot_on(h, level - 1, prolonged(h, level, x, sites), other)),
                    1e-6 * size);
        }
    }
}

static hierarchy set_up(world *w, qcu_gauge *gauge, qcu_dirac_params quark,
                        qcu_multigrid_params params) {
    hierarchy h = {w, new_dirac(w, gauge, quark),
                   .plain = reference_dirac(&w->lattice, links_of(w, gauge), quark, NULL)};
    params.setup_smoothing = 4;
    params.setup_rounds = 1;
    OK(w, qcu_multigrid_setup(w->context, h.dirac, &params));
    h.info = qcu_multigrid_describe(h.dirac);
    return h;
}

/* Each rank has these extents. */
static world *open_local(int x, int y, int z, int t) {
    const qcu_context_params settings = case_settings();
    const int *grid = settings.grid[0] ? settings.grid : (int[]){1, 1, 1, 1};
    return open_world(x * grid[0], y * grid[1], z * grid[2], t * grid[3]);
}

CASE(levels, are_galerkin_down_to_extent_one) {
    world *w = open_local(4, 2, 4, 4);
    const hierarchy h =
        set_up(w, new_gauge(w, 0.4), generic_params(),
               (qcu_multigrid_params){.levels = 4,
                                      .block = {{2, 1, 2, 1}, {1, 1, 1, 2}, {2, 2, 1, 1}},
                                      .vectors = {8, 6, 10}});
    cr_assert(memcmp(h.info.local[3], (int[]){1, 1, 2, 2}, sizeof h.info.local[3]) == 0 &&
              h.info.memory > 0);
    check_levels(&h);
}

CASE(levels, are_galerkin_with_odd_blocks_and_extents) {
    world *w = open_local(6, 2, 6, 2);
    const hierarchy h =
        set_up(w, new_gauge(w, 0.4), clover_params(),
               (qcu_multigrid_params){.block = {{3, 1, 2, 2}, {2, 1, 3, 1}}, .vectors = {26, 4}});
    cr_assert_eq(h.info.params.levels, 3);
    check_levels(&h);
}

CASE(levels, follow_new_parameters_and_links_with_the_same_vectors) {
    world *w = open_local(4, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.3);
    qcu_dirac_params quark = clover_params();
    hierarchy h =
        set_up(w, gauge, quark, (qcu_multigrid_params){.block = {{2, 1, 1, 2}}, .vectors = {4}});
    const void *x = noise_on(&h, 1, 1), *before = prolonged(&h, 1, x, QCU_ALL_SITES);
    for (int change = 0; change < 2; ++change) {
        matrix *links = links_of(w, gauge);
        quark.kappa = 0.11;
        links[0] = times(links[0], links[1]);
        if (change == 0)
            OK(w, qcu_dirac_set_params(w->context, h.dirac, &quark));
        else
            set_links(w, gauge, links);
        h.plain = reference_dirac(&w->lattice, links_of(w, gauge), quark, NULL);
        check_levels(&h);
        cr_assert(same_vector_bits(w, prolonged(&h, 1, x, QCU_ALL_SITES), before));
    }
    const qcu_multigrid_info info = qcu_multigrid_describe(h.dirac);
    cr_assert(info.setups == 1 && info.refreshes == 0 && info.updates == 4);
}

CASE(levels, impossible_blocking_is_explained) {
    world *w = open_local(4, 2, 2, 6);
    qcu_dirac *dirac = new_dirac(w, new_gauge(w, 0.3), clover_params());
    const struct {
        qcu_multigrid_params params;
        const char *words;
    } rows[] = {{{.block = {{3}}}, "does not divide a rank's extent 4 along x"},
                {{.levels = 5}, "levels is 5"},
                {{.vectors = {7}}, "must be even"},
                {{.block = {{2, 1, 1, 1}}, .vectors = {14}}, "has only"},
                {{.levels = 3, .block = {{4, 2, 2, 6}}}, "nothing coarser"},
                {{.tolerance = {NAN}}, "out of range"}};
    for (int i = 0; i < COUNT(rows); ++i)
        FAILS(w, qcu_multigrid_setup(w->context, dirac, &rows[i].params), QCU_ERROR_ARGUMENT,
              rows[i].words);
    FAILS(w, qcu_multigrid_apply(w->context, dirac, 1, QCU_PLAIN, NULL, NULL), QCU_ERROR_ARGUMENT,
          "no hierarchy");
    OK(w, qcu_multigrid_setup(w->context, dirac, &(qcu_multigrid_params){.vectors = {2}}));
    FAILS(w, qcu_multigrid_restrict_coarse(w->context, dirac, 1, NULL, NULL), QCU_ERROR_ARGUMENT,
          "none below");
    FAILS(w, qcu_multigrid_restrict(w->context, dirac, NULL, new_spinor(w, QCU_F64, QCU_ALL_SITES)),
          QCU_ERROR_MISMATCH, "f32");
    OK(w, qcu_multigrid_drop(w->context, dirac));
    cr_assert_eq(qcu_multigrid_describe(dirac).params.levels, 0);
}
