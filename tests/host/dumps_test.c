/* The guide's code for each host against arrays dumped from the five real codes. */
#include "codes.h"

#include "guide.inc"
#include "hmc/probe.h"
#include "support/bounded.h"
#include "support/text.h"

#include <string.h>

/* A rank keeps the records of its own sites, in the order that they have in the dumps. */
typedef struct dump {
    world *w;
    const char *folder;
    int *place; /* in this rank's arrays, by position in the dumps; -1 for another rank's site */
    int *table; /* the site table of this rank's arrays */
    qcu_host_system host;
    qcu_algebra_layout forces;
} dump;

static void *dumped(const dump *d, const char *name, size_t bytes) {
    size_t size = 0;
    void *data = file_bytes(reference_path(formatted("hosts/%s/%s.bin", d->folder, name)), &size);
    cr_assert(data && size == bytes, "%s has %zu bytes, not %zu", name, size, bytes);
    return data;
}

static int time_first_number(const lattice *l, int site) {
    int n = 0;
    for (int i = 0; i < 4; ++i)
        n = n * l->extent[(i + 3) % 4] + coordinate(l, site, (i + 3) % 4);
    return n;
}

static dump open_bounded_dump(qcu_host_code id, int colours, qcu_time_boundary boundary) {
    static const char *const folders[] = {"milc", "openqcd", "tmlqcd", "hirep", "su2hmc"};
    reference_path("hosts");
    use_colours(colours);
    qcu_context_params params = case_settings();
    memcpy(params.lattice, (int[]){4, 4, 4, id == QCU_OPENQCD ? 6 : 4}, sizeof params.lattice);
    params.time_boundary = boundary;
    if (id == QCU_OPENQCD && params.grid[3] == 2)
        memset(params.grid, 0, sizeof params.grid);
    dump d = {
        .w = open_world_with(params), .folder = folders[id], .forces = qcu_algebra_preset(id)};
    const lattice *l = &d.w->lattice;
    const size_t volume = (size_t)l->volume;
    const int *table = id == QCU_OPENQCD || id == QCU_HIREP
                           ? dumped(&d, id == QCU_HIREP ? "table" : "ipt", volume * sizeof(int))
                           : NULL;
    int *own_site = case_memory(volume, sizeof(int)); /* plus 1, by position */
    for (int own = 0; own < d.w->local.volume; ++own) {
        const int site = d.w->global_site[own], n = time_first_number(l, site);
        own_site[table              ? table[n]
                 : id == QCU_TMLQCD ? n
                 : id == QCU_MILC   ? (site + is_among(l, site, QCU_ODD_SITES) * l->volume) / 2
                                    : site] = 1 + own;
    }
    d.place = case_memory(volume, sizeof(int));
    d.table = case_memory(volume, sizeof(int));
    for (int position = 0, next = 0; position < l->volume; ++position) {
        d.place[position] = own_site[position] ? next++ : -1;
        if (own_site[position])
            d.table[time_first_number(&d.w->local, own_site[position] - 1)] = d.place[position];
    }
    d.forces.array.site_table = table ? d.table : NULL;
    return d;
}

static dump open_dump(qcu_host_code id, int colours) {
    return open_bounded_dump(id, colours, (qcu_time_boundary){0});
}

typedef struct array {
    double *reals;
    size_t count;
} array;

/* A file is [outer][position][reals]. For one parity, the even positions come first. */
typedef struct shape {
    int reals, outer;
    qcu_sites sites;
} shape;

static array load(const dump *d, const char *name, shape s) {
    const size_t volume = (size_t)d->w->lattice.volume, reals = (size_t)s.reals,
                 positions = s.sites ? volume / 2 : volume,
                 first = s.sites == QCU_ODD_SITES ? positions : 0,
                 records = positions * (size_t)(s.outer ? s.outer : 1);
    const double *all = dumped(d, name, records * reals * sizeof(double));
    array own = {case_memory(records * reals, sizeof(double)), 0};
    for (size_t n = 0; n < records; ++n)
        if (d->place[first + n % positions] >= 0) {
            memcpy(own.reals + own.count, all + n * reals, reals * sizeof(double));
            own.count += reals;
        }
    return own;
}

static double *new_array(const dump *d) {
    return case_memory(72 * (size_t)d->w->local.volume, sizeof(double));
}

static double error(const double *found, array expected) {
    return distance(found, expected.reals, expected.count / 2);
}

static double *image(const dump *d, qcu_form form, const double *source) {
    double *out = new_array(d);
    OK(d->w,
       qcu_solver_apply(d->w->context, new_solver(d->w, &d->host), form, QCU_PLAIN, out, source));
    return out;
}

static double *gauge_force(const dump *d, qcu_gauge_action action, double coefficient) {
    qcu_algebra *force = new_algebra(d->w, QCU_F64);
    double *out = new_array(d);
    OK(d->w, qcu_gauge_force(d->w->context, qcu_solver_gauge(new_solver(d->w, &d->host)), &action,
                             coefficient, force));
    OK(d->w, qcu_algebra_export(d->w->context, force, out, &d->forces));
    return out;
}

static const shape spinors = {.reals = 24}, even_spinors = {.reals = 24, .sites = QCU_EVEN_SITES},
                   paired_links = {.reals = 144, .sites = QCU_ODD_SITES};

/* The solver is made for unit links and another quark, and then renewed. */
CASE(conformance_hosts, milc) {
    dump d = open_dump(QCU_MILC, 3);
    const world *w = d.w;
    const double *source = load(&d, "source", spinors).reals;
    double *solution = new_array(&d), *momenta = new_array(&d), *unit = new_array(&d);
    d.host = milc_system(unit, 0, QCU_F64, 0.1, 0, 1);
    OK(w, qcu_gauge_export(w->context, new_gauge(d.w, 0), unit, &d.host.link_layout));
    qcu_solver *solver = new_solver(w, &d.host);
    OK(w, milc_solve(w->context, solver, solution, source, 1e-6));
    d.host =
        milc_system(load(&d, "links", (shape){.reals = 72}).reals, 0, QCU_F64, 0.125, 1.1, 0.8695);
    OK(w, milc_renew(w->context, solver, &d.host));
    AT_MOST(error(image(&d, QCU_FULL, source), load(&d, "M_source", spinors)), 1e-14);
    OK(w, milc_solve(w->context, solver, solution, source, 1e-13));
    AT_MOST(error(solution, load(&d, "psi_even", even_spinors)), 1e-10);
    OK(w, milc_force(w->context, solver, solution, 1, momenta, 0, QCU_F64));
    AT_MOST(error(momenta, load(&d, "mom_fermion", (shape){.reals = 40})), 1e-10);
}

/* By openQCD's number of the boundary type. */
static dump open_openqcd(int bc, qcu_clover_kind clover) {
    const double theta[3] = {0.38, -1.25, 0.54};
    const qcu_time_boundary boundaries[4] = {{.kind = QCU_TIME_OPEN, .cf = 0.953, .cg = 1.1},
                                             {.kind = QCU_TIME_SF,
                                              .cf = 0.953,
                                              .cg = 1.1,
                                              .phi = {0.123, -0.534},
                                              .phi_prime = {0.912, 0.078}}};
    dump d = open_bounded_dump(QCU_OPENQCD, 3, boundaries[bc]);
    d.host = openqcd_system(load(&d, formatted("bc%d_links", bc), paired_links).reals, d.table, bc,
                            bc ? theta : (double[3]){0}, -0.0123, 1.782, (int)clover, 0.21, 0);
    return d;
}

static const shape paired_forces = {.reals = 64, .sites = QCU_ODD_SITES};

CASE(conformance_hosts, openqcd_operators) {
    for (int k = 0; k < 6; ++k) {
        const int bc = k < 4 ? k / 2 : 3;
        const dump d = open_openqcd(bc, (qcu_clover_kind)(k % 2));
        const double *source = load(&d, "source", spinors).reals;
        AT_MOST(error(image(&d, QCU_FULL, source),
                      load(&d, formatted("bc%d_isw%d_Dw", bc, k % 2), spinors)),
                1e-14);
        if (k == 4)
            AT_MOST(error(image(&d, QCU_SCHUR_ASYMMETRIC, source),
                          load(&d, "bc3_isw0_Dwhat", even_spinors)),
                    1e-14);
    }
}

CASE(conformance_hosts, openqcds_phases_count_once) {
    dump d = open_openqcd(3, QCU_STANDARD_CLOVER);
    const double *source = load(&d, "source", spinors).reals;
    memset(d.host.link_layout.stored_boundary, 0, 3 * sizeof(qcu_boundary));
    FAILS(d.w,
          qcu_solver_apply(d.w->context, new_solver(d.w, &d.host), QCU_FULL, QCU_PLAIN,
                           new_array(&d), source),
          QCU_ERROR_MISMATCH, "hold a phase");
    memset(d.host.dirac.boundary, 0, sizeof d.host.dirac.boundary);
    AT_MOST(error(image(&d, QCU_FULL, source), load(&d, "bc3_isw0_Dw", spinors)), 1e-14);
}

CASE(conformance_hosts, openqcd_quark_forces) {
    const struct {
        int bc;
        qcu_clover_kind clover;
        qcu_form form;
    } actions[] = {{1, QCU_STANDARD_CLOVER, QCU_FULL},
                   {3, QCU_STANDARD_CLOVER, QCU_SCHUR_ASYMMETRIC},
                   {0, QCU_EXPONENTIAL_CLOVER, QCU_SCHUR_ASYMMETRIC}};
    for (int i = 0; i < COUNT(actions); ++i) {
        const dump d = open_openqcd(actions[i].bc, actions[i].clover);
        const world *w = d.w;
        const qcu_form form = actions[i].form;
        double *source = load(&d, "source", spinors).reals, *x = new_array(&d);
        for (int own = 0; own < w->local.volume; ++own)
            if (!is_live(w, w->global_site[own]))
                memset(source + (ptrdiff_t)24 * d.table[time_first_number(&w->local, own)], 0,
                       sizeof(site_vector));
        qcu_solver *solver = new_solver(w, &d.host);
        double *force = new_array(&d);
        OK(w, openqcd_solve(w->context, solver, form, x, source, 1e-13));
        OK(w, openqcd_force(w->context, solver, form, x, 1, force, d.table));
        AT_MOST(error(force, load(&d,
                                  formatted("bc%d_isw%d_force%d", actions[i].bc,
                                            (int)actions[i].clover, form == QCU_FULL ? 1 : 4),
                                  paired_forces)),
                1e-10);
    }
}

CASE(conformance_hosts, openqcd_gauge_forces) {
    for (int bc = 0; bc < 2; ++bc) {
        const dump d = open_openqcd(bc, QCU_STANDARD_CLOVER);
        AT_MOST(error(gauge_force(&d, (qcu_gauge_action){5.5, QCU_SYMANZIK}, 1),
                      load(&d, formatted("bc%d_force0", bc), paired_forces)),
                1e-13);
    }
}

/* The force is for the dump's first spinors as those of the odd sites. */
CASE(conformance_hosts, tmlqcd) {
    dump d = open_dump(QCU_TMLQCD, 3);
    const world *w = d.w;
    const site_vector *source = dumped(&d, "source", (size_t)w->lattice.volume * sizeof *source);
    site_vector *x = (site_vector *)new_array(&d);
    d.host = tmlqcd_system(load(&d, "links", (shape){.reals = 72}).reals, 0.13, 1.57,
                           2 * 0.13 * 0.21, 0, 1);
    AT_MOST(error(image(&d, QCU_FULL, load(&d, "source", spinors).reals),
                  load(&d, "Msw_full", spinors)),
            1e-14);
    for (int position = 0; position < w->lattice.volume; position += 2)
        if (d.place[position] >= 0)
            x[d.place[position] / 2] = source[position / 2];
    double *force = new_array(&d);
    OK(w, tmlqcd_force(w->context, new_solver(w, &d.host), x, force));
    AT_MOST(error(force, load(&d, "cloverdet_derivative", (shape){.reals = 32})), 1e-13);
}

CASE(conformance_hosts, hirep) {
    for (int n = 2; n <= 3; ++n) {
        dump d = open_dump(QCU_HIREP, n);
        d.host =
            hirep_system(load(&d, formatted("su%d_links_f", n), (shape){.reals = 8 * n * n}).reals,
                         d.table, 0, -0.1, 1.3);
        AT_MOST(error(gauge_force(&d, (qcu_gauge_action){.beta = 2.3}, -1),
                      load(&d, formatted("su%d_force0", n), (shape){.reals = 4 * (n * n - 1)})),
                1e-13);
        if (n == 2)
            AT_MOST(error(image(&d, QCU_FULL, load(&d, "su2_source", (shape){.reals = 16}).reals),
                          load(&d, "su2_Cphi", (shape){.reals = 16})),
                    1e-14);
    }
}

/* It computes the clover term and the forces partly in single precision. */
CASE(conformance_hosts, su2hmc) {
    const shape links = {.reals = 2, .outer = 4}, gorkov = {.reals = 2, .outer = 16},
                forces = {.reals = 1, .outer = 12};
    dump d = open_dump(QCU_SU2HMC, 2);
    const double *source = load(&d, "source", gorkov).reals;
    const qcu_dirac_params quark = {
        .kappa = 0.178F, .csw = 1.3F, .chemical_potential = 0.25, .diquark.re = 0.04F};
    qcu_layout solutions;
    d.host = su2hmc_system(load(&d, "u11", links).reals, load(&d, "u12", links).reals,
                           d.w->local.volume, quark, QCU_GORKOV, &solutions);
    AT_MOST(error(image(&d, QCU_FULL, source), load(&d, "Dslash_clover", gorkov)), 1e-7);
    d.host.kind = QCU_FOUR_SPIN;
    double *force = gauge_force(&d, (qcu_gauge_action){.beta = 1.7F}, 1);
    AT_MOST(error(force, load(&d, "gauge_force", forces)), 1e-6);
    OK(d.w, su2hmc_force(d.w->context, new_solver(d.w, &d.host), source, force));
    AT_MOST(error(force, load(&d, "force_clover", forces)), 1e-6);
}

/* As MPI_Cart_rank numbers a grid of 2 x 3 x 1 x 2, the last fastest. */
static int cartesian_rank(int *at) { return at[3] + 2 * (at[1] + 3 * at[0]); }

CASE(hosts, the_guide_gives_each_codes_grid_and_rank_map) {
    const int n[4] = {8, 6, 2, 4}, ranks[4] = {2, 3, 1, 2}, turned[4] = {6, 2, 4, 8},
              time_first[12] = {0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11},
              time_last[12] = {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11};
    int maps[4][12], places[12][4];
    for (int rank = 0; rank < 12; ++rank)
        memcpy(places[rank], (int[]){rank / 6, rank / 2 % 3, 0, rank % 2}, sizeof places[rank]);
    const qcu_context_params all[] = {
        openqcd_lattice(n, ranks, cartesian_rank, maps[0], 2, (qcu_time_boundary){0}),
        tmlqcd_lattice(n, ranks, cartesian_rank, maps[1]),
        hirep_lattice(n, ranks, cartesian_rank, maps[2], 2),
        su2hmc_lattice(n, ranks, places[0], maps[3]), milc_lattice(n, ranks)};
    cr_assert(all[0].time_boundary.kind == QCU_TIME_OPEN_SF && !all[4].rank_map);
    for (int i = 0; i < COUNT(all); ++i) {
        cr_assert_arr_eq(all[i].lattice, i < 3 ? turned : n, sizeof n);
        cr_assert_arr_eq(all[i].grid, (i < 3 ? (const int[]){3, 1, 2, 2} : ranks), sizeof n);
        cr_assert(i == 4 ||
                  !memcmp(all[i].rank_map, i < 3 ? time_first : time_last, sizeof maps[0]));
    }
}
