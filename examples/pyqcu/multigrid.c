/* A preconditioner for the Schur operator S from the caller's null vectors P and coarse operators:
 * z = P A_1^-1 P^+ r, then minimal-residual steps on S z = r. A coarse level is solved by BiCGStab,
 * which a correction from the next level starts and interrupts. */
#include "adapter.h"

#include <stdlib.h>

/* set_ptrs has the null vectors, hop_nn, hop_diag and sit of each coarse level from this slot on.
 */
enum { FIRST_SLOT = 30, LEVEL_SLOTS = 4, WORK_VECTORS = 6 };

typedef struct level {
    qcu_box_shape above; /* the lattice of the null vectors */
    const void *null_vectors;
    coarse_operator op;
    int64_t count, iterations;     /* of a vector's numbers; over all solves */
    int max_iterations, smoothing; /* the latter on the level above */
    double tolerance;
    void *x, *r, *shadow, *p, *v, *t; /* one buffer */
} level;

typedef struct multigrid {
    const call *fine;
    call coarse; /* the same call in the context of the coarse levels */
    const qcu_operator *schur;
    qcu_spinor *work[2]; /* two columns in f64, and in f32 */
    int depth;
    level levels[MAX_COARSE_LEVELS];
} multigrid;

static qcu_complex_f64 quotient(qcu_complex_f64 a, qcu_complex_f64 b) {
    return qcu_cscale_f64(1 / qcu_cnorm_f64(b), qcu_cmul_f64(a, qcu_conj_f64(b)));
}

static bool is_usable(qcu_complex_f64 z) { return isnormal(qcu_cnorm_f64(z)); }

static qcu_complex_f64 dot(const call *c, const level *l, const void *x, const void *y) {
    qcu_complex_f64 sum = {0, 0};
    ON_ARRAYS(c, dot, l->count, x, y, &sum);
    return sum;
}

/* x += a direction, and r -= a image. Gives |r|^2. */
static double step(const call *c, const level *l, qcu_complex_f64 a, const void *direction,
                   const void *image) {
    double r2 = 0;
    ON_ARRAYS(c, caxpy, l->count, a, direction, l->x);
    ON_ARRAYS(c, caxpy_norm2, l->count, qcu_cneg_f64(a), image, l->r, &r2);
    return r2;
}

static void correct(multigrid *m, level *l, void *out, const void *in);

/* From r to x, which is zero if the iteration ends worse than it began. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void solve_level(multigrid *m, level *l) {
    const call *c = &m->coarse;
    level *const next = l + 1 < m->levels + m->depth ? l + 1 : NULL;
    const qcu_complex_f64 one = {1, 0};
    const double b2 = dot(c, l, l->r, l->r).re, target2 = l->tolerance * l->tolerance * b2;
    double r2 = b2;
    qcu_complex_f64 rho = one, alpha = one, omega = one;
    ON_ARRAYS(c, zero, l->count, l->x);
    for (int i = 0; i < l->max_iterations && r2 > target2 && r2 < 1e12 * b2; ++i) {
        const bool restart = next ? i % next->smoothing == 0 : i == 0;
        if (restart && next) {
            correct(m, next, l->p, l->r);
            apply_stencil(c, &l->op, l->v, l->p);
            r2 = step(c, l, one, l->p, l->v);
        }
        if (restart) {
            ON_ARRAYS(c, copy, l->count, l->r, l->shadow);
            ON_ARRAYS(c, copy, l->count, l->r, l->p);
            rho = qcu_cmake_f64(r2, 0);
        } else {
            const qcu_complex_f64 former = rho;
            rho = dot(c, l, l->shadow, l->r);
            const qcu_complex_f64 beta =
                qcu_cmul_f64(quotient(rho, former), quotient(alpha, omega));
            if (!is_usable(beta))
                break;
            ON_ARRAYS(c, cxpaypbz, l->count, l->r, qcu_cneg_f64(qcu_cmul_f64(beta, omega)), l->v,
                      beta, l->p);
        }
        ++l->iterations;
        apply_stencil(c, &l->op, l->v, l->p);
        alpha = quotient(rho, dot(c, l, l->shadow, l->v));
        if (!is_usable(alpha) || (r2 = step(c, l, alpha, l->p, l->v)) <= target2)
            break;
        apply_stencil(c, &l->op, l->t, l->r);
        omega = quotient(dot(c, l, l->t, l->r), dot(c, l, l->t, l->t));
        if (!is_usable(omega))
            break;
        r2 = step(c, l, omega, l->r, l->t);
    }
    if (r2 > b2)
        ON_ARRAYS(c, zero, l->count, l->x);
}

/* out = P A^-1 P^+ in, on the level above `l`. They may be the same array. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void correct(multigrid *m, level *l, void *out, const void *in) {
    const call *c = &m->coarse;
    ON_ARRAYS(c, restrict, &t_fastest, &l->above, &l->op.shape, l->r, in, l->null_vectors);
    solve_level(m, l);
    ON_ARRAYS(c, prolong, &t_fastest, &l->above, &l->op.shape, out, l->x, l->null_vectors);
}

static qcu_status cycle(qcu_context *context, void *user, qcu_spinor *z, const qcu_spinor *in) {
    multigrid *m = user;
    const call *c = m->fine;
    const qcu_layout layout = spinor_layout(c, QCU_ODD_SITES);
    char *const array = scratch(c, 12);
    check(c, qcu_spinor_export(context, in, array, &layout));
    correct(m, m->levels, array, array);
    check(c, qcu_spinor_import(context, z, array, &layout));

    const qcu_spinor_params pair = {
        .storage = qcu_spinor_describe(in).storage, .sites = QCU_ODD_SITES, .columns = 2};
    qcu_spinor **const work = &m->work[pair.storage == QCU_F32];
    if (!*work)
        check(c, qcu_spinor_create(context, &pair, work));
    qcu_spinor *const r = qcu_spinor_column(*work, 0), *const t = qcu_spinor_column(*work, 1);
    check(c, m->schur->apply(context, m->schur->user, r, z));
    check(c, qcu_xpay(context, in, -1, r));
    for (int i = 0; i < m->levels[0].smoothing; ++i) {
        qcu_complex_f64 overlap = {0, 0}, t2 = {0, 0};
        check(c, m->schur->apply(context, m->schur->user, t, r));
        check(c, qcu_dot(context, t, r, &overlap));
        check(c, qcu_norm2(context, t, &t2.re));
        if (!is_usable(quotient(overlap, t2)))
            break;
        check(c, qcu_caxpyXmaz(context, quotient(overlap, t2), r, z, t));
    }
    return QCU_OK;
}

static int or_default(int given, int usual) { return given > 0 ? given : usual; }

static const void *supplied(const call *c, int index, int which) {
    static const char *const names[] = {"null vectors", "hop_nn", "hop_diag", "sit"};
    const int slot = FIRST_SLOT + LEVEL_SLOTS * index + which;
    if (!c->slots[slot] || slot == c->live[P_SET_INDEX])
        fail(c->name, "set_ptrs[%d] must hold the %s of level %d, as params[17] is %d", slot,
             names[which], index + 1, c->set->params[P_LEVELS]);
    return pointer(c, c->slots[slot], NULL);
}

static void open_level(multigrid *m, int index, qcu_box_shape above) {
    const call *c = &m->coarse;
    const int32_t *given = c->set->params + P_COARSE + L_COUNT * index;
    const double tolerance = c->set->coarse_tolerance[index],
                 usual_tolerance = index + 1 == m->depth ? 1e-3 : 1e-2;
    level *l = &m->levels[index];
    *l = (level){.above = above,
                 .null_vectors = supplied(c, index, 0),
                 .op = {.shape.components = or_default(given[L_COMPONENTS], 24),
                        .hops = supplied(c, index, 1),
                        .diagonals = supplied(c, index, 2),
                        .site = supplied(c, index, 3)},
                 .max_iterations = or_default(given[L_MAX_ITER], 50),
                 .smoothing = or_default(given[L_SMOOTHING], 3),
                 .tolerance = tolerance > 0 ? tolerance : usual_tolerance};
    l->count = l->op.shape.components;
    for (int mu = 0; mu < 4; ++mu) {
        const int extent = or_default(given[L_LATTICE + mu], above.extent[mu] / 2);
        if (extent < 1 || above.extent[mu] % extent)
            fail(c->name, "the extent of level %d in %c is %d, which does not divide %d", index + 1,
                 "xyzt"[mu], extent, above.extent[mu]);
        l->op.shape.extent[mu] = extent;
        l->count *= extent;
    }
    const size_t bytes = (size_t)(l->count * c->number + 63) / 64 * 64;
    void **const vectors[WORK_VECTORS] = {&l->x, &l->r, &l->shadow, &l->p, &l->v, &l->t};
    check(c, qcu_buffer_create(c->context, WORK_VECTORS * bytes, &l->x));
    for (size_t i = 1; i < WORK_VECTORS; ++i)
        *vectors[i] = (char *)l->x + i * bytes;
}

qcu_operator open_multigrid(const call *c, const qcu_operator *schur_operator) {
    const int32_t *local = c->set->params + P_LATTICE;
    const int depth = c->set->params[P_LEVELS] - 1;
    if (depth > MAX_COARSE_LEVELS)
        fail(c->name, "params[17] is %d, but there are at most %d levels", depth + 1,
             MAX_COARSE_LEVELS + 1);
    multigrid *m = malloc(sizeof *m);
    if (!m)
        fail(c->name, "out of memory");
    *m = (multigrid){.fine = c, .coarse = *c, .schur = schur_operator, .depth = depth};
    m->coarse.context = unturned_context(c);
    const qcu_box_shape odd_sites = {.extent = {local[0], local[1], local[2], local[3] / 2},
                                     .components = 12};
    for (int i = 0; i < depth; ++i)
        open_level(m, i, i ? m->levels[i - 1].op.shape : odd_sites);
    return (qcu_operator){.apply = cycle, .user = m, .takes_f32 = schur_operator->takes_f32};
}

void close_multigrid(const qcu_operator *preconditioner) {
    multigrid *m = preconditioner->user;
    for (int i = 0; i < m->depth; ++i) {
        const level *l = &m->levels[i];
        const int *extent = l->op.shape.extent;
        report(m->fine, "level %d, %dx%dx%dx%d with %d components, %lld iterations", i + 1,
               extent[0], extent[1], extent[2], extent[3], l->op.shape.components,
               (long long)l->iterations);
        qcu_buffer_destroy(m->coarse.context, l->x);
    }
    qcu_spinor_destroy(m->work[0]);
    qcu_spinor_destroy(m->work[1]);
    free(m);
}
