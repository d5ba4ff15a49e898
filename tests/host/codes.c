#include "codes.h"

#include <string.h>

typedef struct milc_site {
    short coordinates[4];
    char parity;
    float complex link[4][3][3];
    float mom[4][10];
    float complex vectors[2][4][3];
} milc_site;

enum { HALO = 6 };

static bool time_first(const host_code *c) {
    return c->id == QCU_OPENQCD || c->id == QCU_TMLQCD || c->id == QCU_HIREP;
}

static int axis_of(const host_code *c, int mu) { return time_first(c) ? (mu + 3) % 4 : mu; }

static int lexicographic(const host_code *c, const int x[4]) {
    const int *e = c->w->local.extent;
    return time_first(c) ? x[2] + e[2] * (x[1] + e[1] * (x[0] + e[0] * x[3]))
                         : site_at(&c->w->local, x);
}

int code_position(const host_code *c, const int x[4]) {
    const int n = lexicographic(c, x), odd = (x[0] + x[1] + x[2] + x[3]) % 2;
    return c->table ? c->table[n] : c->id == QCU_MILC ? (n + odd * c->w->local.volume) / 2 : n;
}

/* The block that holds a global site, and its position there. */
static char *locate(const host_code *c, int site, int *position) {
    int x[4], block = 0;
    for (int mu = 0; mu < 4; ++mu) {
        x[mu] = coordinate(&c->w->lattice, site, mu) % c->w->local.extent[mu];
        block = block * c->w->info.grid[mu] +
                coordinate(&c->w->lattice, site, mu) / c->w->local.extent[mu];
    }
    *position = code_position(c, x);
    return c->everyones + c->bytes * (size_t)block;
}

static void *link_entry(const host_code *c, int site, int mu, int row, int column) {
    const int volume = c->w->local.volume;
    const bool held_ahead = c->id == QCU_OPENQCD && is_among(&c->w->lattice, site, QCU_EVEN_SITES);
    int n = 0;
    char *block = locate(c, neighbour(&c->w->lattice, site, axis_of(c, mu), held_ahead), &n);
    switch (c->id) {
    case QCU_MILC: return &((milc_site *)block)[n].link[mu][row][column];
    case QCU_OPENQCD:
        return &((matrix *)block)[8 * (n - volume / 2) + 2 * mu + held_ahead].e[row][column];
    case QCU_SU2HMC: return (number *)block + n + (volume + HALO) * (4 * column + mu);
    default: return &((matrix *)block)[4 * n + mu].e[row][column];
    }
}

static void *spinor_entry(const host_code *c, const void *vector, int site, int spin, int colour) {
    int n = 0;
    char *base = locate(c, site, &n) + ((const char *)vector - c->block);
    switch (c->id) {
    case QCU_MILC:
        return (float complex *)(base + sizeof(milc_site) * (size_t)n) + 3 * spin + colour;
    case QCU_SU2HMC: return (number *)base + n + (c->w->local.volume + HALO) * (2 * spin + colour);
    default: return &((site_vector *)base)[n].e[spin][colour];
    }
}

static number get(const host_code *c, const void *at) {
    return c->single ? *(const float complex *)at : *(const number *)at;
}

static void put(const host_code *c, void *at, number z) {
    if (c->single)
        *(float complex *)at = (float complex)z;
    else
        *(number *)at = z;
}

static matrix link_of(const host_code *c, int site, int mu) {
    matrix u = {0};
    for (int n = 0; n < (c->id == QCU_SU2HMC ? 2 : 9); ++n)
        u.e[n / 3][n % 3] = get(c, link_entry(c, site, mu, n / 3, n % 3));
    if (c->id == QCU_SU2HMC) {
        u.e[1][0] = -conj(u.e[0][1]);
        u.e[1][1] = conj(u.e[0][0]);
    }
    return u;
}

static char *own_block(const host_code *c) { return locate(c, c->w->global_site[0], &(int){0}); }

static void gather(const host_code *c) {
    memset(c->everyones, 0, c->bytes * (size_t)c->w->info.ranks);
    memcpy(own_block(c), c->block, c->bytes);
    merge_over_ranks(c->everyones, c->bytes * (size_t)c->w->info.ranks);
}

/* On the hop across the link from `site`. MILC, openQCD and HiRep have their sign in the links. */
static number hop_factor(const host_code *c, int site, int mu, bool forward) {
    const int axis = axis_of(c, mu), extent = c->w->lattice.extent[axis];
    const double sign = coordinate(&c->w->lattice, site, 3) == extent - 1 ? -1 : 1,
                 angle = forward ? QCU_PI / extent : -QCU_PI / extent;
    if (axis < 3)
        return c->anisotropy * (c->id == QCU_OPENQCD && axis == 1 ? cexp(0.3 * I * angle) : 1);
    return c->id == QCU_TMLQCD   ? cexp(I * angle)
           : c->id == QCU_SU2HMC ? sign * exp(forward ? 0.25 : -0.25)
           : c->id == QCU_ILDG   ? sign
                                 : 1;
}

static void add_term(site_vector *sum, number factor, const number spin[4][4], matrix colour,
                     const site_vector *in) {
    for (int n = 0; n < 16; ++n)
        for (int k = 0; spin[n / 4][n % 4] != 0 && k < 9; ++k)
            sum->e[n / 4][k / 3] +=
                factor * spin[n / 4][n % 4] * colour.e[k / 3][k % 3] * in->e[n % 4][k % 3];
}

static site_vector vector_at(const host_code *c, const void *vector, int site) {
    site_vector v = {0};
    for (int n = 0; n < 4 * case_colours(); ++n)
        v.e[n % 4][n / 4] = get(c, spinor_entry(c, vector, site, n % 4, n / 4));
    return v;
}

static site_vector operator_at(const host_code *c, const void *in, int site) {
    const site_vector here = vector_at(c, in, site);
    site_vector sum;
    for (int n = 0; n < 12; ++n)
        sum.e[n / 3][n % 3] =
            (c->diagonal + (n < 6 ? 2 : -2) * I * c->hopping * c->twist) * here.e[n / 3][n % 3];
    for (int hop = 0; hop < 8; ++hop) {
        const int mu = hop / 2, steps = hop % 2 ? -1 : 1,
                  from = neighbour(&c->w->lattice, site, axis_of(c, mu), steps),
                  start = steps > 0 ? site : from;
        const site_vector there = vector_at(c, in, from);
        number projector[4][4];
        for (int n = 0; n < 16; ++n)
            projector[n / 4][n % 4] =
                (n % 5 == 0) + c->hop_sign * steps * c->gammas[mu][n / 4][n % 4];
        add_term(&sum, -c->hopping * hop_factor(c, start, mu, steps > 0),
                 (const number(*)[4])projector,
                 steps > 0 ? link_of(c, start, mu) : dagger(link_of(c, start, mu)), &there);
    }
    for (int plane = 0; plane < 16; ++plane) {
        number both[4][4] = {0};
        for (int n = 0; plane / 4 < plane % 4 && n < 64; ++n)
            both[n / 16][n % 4] +=
                c->gammas[plane / 4][n / 16][n / 4 % 4] * c->gammas[plane % 4][n / 4 % 4][n % 4];
        add_term(&sum, -c->hopping * c->csw, (const number(*)[4])both,
                 c->field_strength[16 * site + plane], &here);
    }
    return sum;
}

qcu_status apply_code(void *user, void *out, const void *in) {
    host_code *c = user;
    ++c->calls;
    gather(c);
    for (int n = 0; n < c->w->local.volume; ++n) {
        const site_vector sum = operator_at(c, in, c->w->global_site[n]);
        for (int k = 0; k < 4 * case_colours(); ++k)
            put(c, spinor_entry(c, out, c->w->global_site[n], k % 4, k / 4), sum.e[k % 4][k / 4]);
    }
    memcpy(c->block, own_block(c), c->bytes);
    return QCU_OK;
}

site_vector *code_vector(host_code *c, const void *vector) {
    site_vector *values = case_memory((size_t)c->w->lattice.volume, sizeof *values);
    gather(c);
    for (int site = 0; site < c->w->lattice.volume; ++site)
        values[site] = vector_at(c, vector, site);
    return values;
}

/* The chiral basis, with the signs by which a code's differs from it. */
static void set_gammas(host_code *c) {
    const number sigma[4][2][2] = {
        {{0, 1}, {1, 0}}, {{0, -I}, {I, 0}}, {{1, 0}, {0, -1}}, {{-I, 0}, {0, -I}}};
    for (int n = 0; n < 16; ++n) {
        const int mu = n / 4, axis = axis_of(c, mu), i = n / 2 % 2, j = n % 2;
        const bool flipped = c->id == QCU_SU2HMC ? axis == 3 : !time_first(c) && axis != 1;
        c->gammas[mu][i][2 + j] = (flipped ? I : -I) * sigma[axis][i][j];
        c->gammas[mu][2 + j][i] = conj(c->gammas[mu][i][2 + j]);
    }
}

/* openQCD's table keeps the parities apart, and HiRep's has pieces. Both are scrambled here. */
static void set_table(host_code *c) {
    const int volume = c->w->local.volume;
    c->table = case_memory((size_t)volume, sizeof(int));
    for (int site = 0; site < volume; ++site) {
        int x[4];
        for (int mu = 0; mu < 4; ++mu)
            x[mu] = coordinate(&c->w->local, site, mu);
        const int n = lexicographic(c, x);
        c->table[n] = c->id == QCU_HIREP
                          ? 7 * n % volume
                          : 7 * (n / 2) % (volume / 2) +
                                is_among(&c->w->local, site, QCU_ODD_SITES) * volume / 2;
    }
}

static void fill(host_code *c) {
    const lattice *l = &c->w->lattice;
    const matrix *links = links_of(c->w, new_gauge(c->w, 0.6));
    const site_vector *values = random_vector(c->w, 5);
    const int signed_slice = c->id == QCU_HIREP ? 0 : c->id <= QCU_OPENQCD ? l->extent[3] - 1 : -1;
    matrix *stored = case_memory(4 * (size_t)l->volume, sizeof *stored);
    for (int n = 0; n < 4 * l->volume; ++n) {
        const int site = n / 4, axis = axis_of(c, n % 4);
        for (int k = 0; k < (c->id == QCU_SU2HMC ? 2 : 9); ++k)
            put(c, link_entry(c, site, n % 4, k / 3, k % 3),
                links[4 * site + axis].e[k / 3][k % 3] *
                    (axis == 3 && coordinate(l, site, 3) == signed_slice ? -1 : 1));
        for (int colour = 0; colour < case_colours(); ++colour)
            put(c, spinor_entry(c, c->vectors[0], site, n % 4, colour),
                values[site].e[n % 4][colour]);
        stored[4 * site + axis] = link_of(c, site, n % 4);
    }
    memcpy(c->block, own_block(c), c->bytes);
    c->field_strength = case_memory(16 * (size_t)l->volume, sizeof(matrix));
    for (int n = 0; n < 16 * l->volume; ++n) {
        const int a = 1 + axis_of(c, n / 4 % 4), b = 1 + axis_of(c, n % 4),
                  turns[7] = {a, b, -a, -b, a, b, -a};
        for (int leaf = 0; n / 4 % 4 < n % 4 && leaf < 4; ++leaf) {
            const matrix q = path_product(l, stored, n / 16, turns + leaf, 4);
            for (int k = 0; k < 9; ++k)
                c->field_strength[n].e[k / 3][k % 3] +=
                    (q.e[k / 3][k % 3] - conj(q.e[k % 3][k / 3])) / 8;
        }
    }
}

/* What the embedding guide tells each code's users to add to the preset. */
static void describe(host_code *c) {
    qcu_host_system *h = &c->host;
    const int64_t stride = (int64_t)sizeof(number) * (c->w->local.volume + HALO);
    const bool by_mass = c->id == QCU_OPENQCD || c->id == QCU_HIREP;
    h->spinor_layout = qcu_layout_preset(c->id);
    h->spinor_layout.site_table = c->table;
    h->spinor_layout.precision = c->single ? QCU_F32 : QCU_F64;
    h->spinor_layout.site_stride = c->id == QCU_MILC ? sizeof(milc_site) : 0;
    h->link_layout = h->spinor_layout;
    h->links[0] = c->id == QCU_MILC ? (char *)((milc_site *)c->block)->link : c->block;
    h->dirac = (qcu_dirac_params){.kappa = by_mass ? 0 : 0.11,
                                  .mass = by_mass ? 0.3 : 0,
                                  .normalisation = by_mass,
                                  .csw = 1.2,
                                  .twist = 0.2};
    c->diagonal = by_mass ? 4.3 : 1;
    c->hopping = by_mass ? 0.5 : 0.11;
    c->csw = c->id == QCU_SU2HMC ? 0.6 : 1.2;
    c->twist = 0.2;
    c->hop_sign = c->id == QCU_MILC ? 1 : -1;
    c->anisotropy = 1;
    if (c->id <= QCU_OPENQCD || c->id == QCU_HIREP)
        h->dirac.boundary[3] = h->link_layout.stored_boundary[3] =
            (qcu_boundary){.kind = QCU_BOUNDARY_ANTIPERIODIC, .origin = c->id == QCU_HIREP};
    if (c->id == QCU_OPENQCD)
        h->dirac.boundary[1] = (qcu_boundary){0.3 * QCU_PI, QCU_BOUNDARY_SPREAD_PHASE, 0};
    if (c->id == QCU_TMLQCD)
        h->dirac.boundary[3] = (qcu_boundary){QCU_PI, QCU_BOUNDARY_SPREAD_PHASE, 0};
    if (c->id == QCU_SU2HMC) {
        h->links[1] = c->block + 4 * stride;
        h->link_layout.direction_stride = h->spinor_layout.colour_stride = stride;
        h->dirac.chemical_potential = 0.25;
    }
}

host_code *open_code(qcu_host_code id, int x, int y, int z, int t) {
    use_colours(id == QCU_SU2HMC ? 2 : 3);
    host_code *c = case_memory(1, sizeof *c);
    c->w = open_world(x, y, z, t);
    c->id = id;
    c->single = id == QCU_MILC;
    const size_t volume = (size_t)c->w->local.volume,
                 link_bytes = 4 * sizeof(matrix) * (volume + HALO),
                 vector_bytes = sizeof(site_vector) * (volume + HALO);
    c->bytes = id == QCU_MILC ? sizeof(milc_site) * volume : link_bytes + 2 * vector_bytes;
    c->block = case_memory(c->bytes, 1);
    c->everyones = case_memory(c->bytes, (size_t)c->w->info.ranks);
    for (size_t i = 0; i < 2; ++i)
        c->vectors[i] = id == QCU_MILC ? (char *)((milc_site *)c->block)->vectors[i]
                                       : c->block + link_bytes + i * vector_bytes;
    if (id == QCU_OPENQCD || id == QCU_HIREP)
        set_table(c);
    set_gammas(c);
    fill(c);
    describe(c);
    return c;
}

static void destroy_solver(void *object) { qcu_solver_destroy(object); }

qcu_solver *new_solver(const world *w, const qcu_host_system *host) {
    qcu_solver *solver = NULL;
    OK(w, qcu_solver_create(w->context, host, &solver));
    return case_owns(solver, destroy_solver);
}
