/* Gauge fields on lattices with boundaries in time. */
#include "hmc/probe.h"
#include "support/bounded.h"
#include "support/text.h"

#include <qcu/io.h>
#include <string.h>

static double energy_of(const world *w, const qcu_gauge *gauge, qcu_gauge_action action) {
    qcu_energy energy;
    OK(w, qcu_gauge_energy(w->context, gauge, &action, &energy));
    return energy.coarse + energy.fine;
}

static qcu_algebra *force_of(const world *w, const qcu_gauge *gauge, qcu_gauge_action action) {
    qcu_algebra *force = new_algebra(w, QCU_F64);
    OK(w, qcu_gauge_force(w->context, gauge, &action, 1, force));
    return force;
}

static double square(const world *w, const qcu_algebra *a) {
    double sum = 0;
    OK(w, qcu_algebra_dot(w->context, a, a, &sum));
    return sum;
}

/* The static links have their values, and `algebra` is zero on them and nowhere else. */
static void check_static_links(const world *w, const qcu_gauge *gauge, const qcu_algebra *algebra) {
    const qcu_time_boundary b = w->info.time_boundary;
    const matrix *links = links_of(w, gauge);
    const double *components = components_of(w, algebra);
    for (int n = 0; n < 4 * w->lattice.volume; ++n) {
        const int t = coordinate(&w->lattice, n / 4, 3), mu = n % 4;
        const bool missing = b.kind == QCU_TIME_OPEN && mu == 3 && t == w->lattice.extent[3] - 1,
                   fixed = b.kind == QCU_TIME_SF && mu < 3 && t == 0;
        const matrix field = boundary_link(w, b.phi, mu);
        cr_assert((components[(ptrdiff_t)8 * n] == 0) == (missing || fixed), "link %d", n);
        cr_assert(!fixed || distance(&links[n], &field, 9) < 1e-15, "link %d", n);
        cr_assert(missing == (trace(times(links[n], dagger(links[n]))) == 0), "link %d", n);
    }
}

CASE(ends, the_action_is_the_sum_over_its_loops_and_the_force_its_slope) {
    for (int k = 2; k < 2 * QCU_TIME_KIND_COUNT; ++k) {
        world *w = open_bounded(generic_boundary((qcu_time_kind)(k / 2)), 2, 4, 2, 4);
        qcu_gauge_action action = {5.5, k % 2 * QCU_IWASAKI};
        const qcu_gauge *gauge = new_gauge(w, 0.5);
        const matrix *links = links_of(w, gauge);
        const qcu_algebra *force = force_of(w, gauge, action);
        AT_MOST(fabs(energy_of(w, gauge, action) / bounded_action(w, links, &action) - 1), 1e-13);
        AT_MOST(force_error(w, links, force, bounded_action, &action), 1e-7);
        check_static_links(w, gauge, force);
    }
}

/* Its links in space go from one boundary field to the other with a constant electric field. */
CASE(ends, the_classical_field_of_the_schroedinger_functional_has_no_force) {
    qcu_time_boundary b = generic_boundary(QCU_TIME_SF);
    b.cg = b.cg_prime = 0;
    world *w = open_bounded(b, 4, 4, 4, 6);
    qcu_gauge *gauge = new_gauge(w, 0);
    matrix *links = links_of(w, gauge);
    const qcu_gauge_action wilson = {.beta = 6};
    cr_assert(square(w, force_of(w, gauge, wilson)) > 1);
    for (int n = 0; n < 4 * w->lattice.volume; ++n) {
        const double s = coordinate(&w->lattice, n / 4, 3) / (double)w->lattice.extent[3],
                     phi[2] = {(1 - s) * b.phi[0] + s * b.phi_prime[0],
                               (1 - s) * b.phi[1] + s * b.phi_prime[1]};
        links[n] = n % 4 < 3 ? boundary_link(w, phi, n % 4) : links[n];
    }
    set_links(w, gauge, links);
    cr_assert(energy_of(w, gauge, wilson) > 1);
    AT_MOST(square(w, force_of(w, gauge, wilson)), 1e-24);
}

CASE(ends, every_change_of_the_links_keeps_the_static_ones) {
    for (qcu_time_kind kind = QCU_TIME_OPEN; kind < QCU_TIME_KIND_COUNT; ++kind) {
        world *w = open_bounded(generic_boundary(kind), 2, 2, 2, 4);
        qcu_gauge *gauge = new_gauge(w, 0);
        const qcu_algebra *momenta = new_momenta(w);
        qcu_gauge_action action = {5.5, QCU_SYMANZIK};
        for (int change = 0; change < 6; ++change) {
            qcu_context *c = w->context;
            double deviation = 1;
            OK(w, change == 0   ? qcu_gauge_haar(c, gauge, &w->random)
                  : change == 1 ? qcu_gauge_heat_bath(c, gauge, 6, 2, 1, &w->random)
                  : change == 2 ? qcu_gauge_evolve(c, gauge, 0.3, momenta)
                  : change == 3 ? qcu_gauge_reunitarise(c, gauge)
                  : change == 4 ? qcu_smear_stout(c, gauge, 0.1, 2, false, gauge)
                                : qcu_gauge_copy(c, new_gauge(w, 0.3), gauge));
            check_static_links(w, gauge, momenta);
            OK(w, qcu_link_deviation(c, gauge, &deviation));
            AT_MOST(deviation, 1e-14);
            AT_MOST(
                fabs(energy_of(w, gauge, action) / bounded_action(w, links_of(w, gauge), &action) -
                     1),
                1e-13);
        }
    }
}

/* Half of the last slice's time links lie at the first slice there. */
CASE(ends, paired_links_go_out_and_come_back) {
    world *w = open_bounded(generic_boundary(QCU_TIME_SF), 2, 2, 2, 4);
    qcu_gauge *gauge = new_gauge(w, 0.5), *back = new_gauge(w, 0);
    const qcu_layout paired = qcu_layout_preset(QCU_OPENQCD);
    const qcu_gauge_action action = {6, QCU_SYMANZIK};
    void *array = case_memory(4 * (size_t)w->local.volume, sizeof(matrix));
    OK(w, qcu_gauge_export(w->context, gauge, array, &paired));
    OK(w, qcu_gauge_import(w->context, back, array, &paired));
    cr_assert(same_link_bits(w, links_of(w, back), links_of(w, gauge)));
    AT_MOST(fabs(energy_of(w, gauge, action) / energy_of(w, back, action) - 1), 1e-14);
}

CASE(ends, unit_links_have_the_plaquette_1_when_open) {
    world *w = open_bounded(generic_boundary(QCU_TIME_OPEN), 2, 2, 2, 4);
    qcu_plaquettes p;
    OK(w, qcu_plaquette(w->context, new_gauge(w, 0), &p));
    AT_MOST(fabs(p.mean - 1) + fabs(p.spatial - 1) + fabs(p.temporal - 1), 1e-15);
}

/* Schwinger and Dyson: the squared force has the mean of the action's Laplacian, which is the
 * second derivative along normal momenta. With weights of 1 the two differ by half or more. */
CASE(statistics, the_heat_bath_samples_the_action_with_its_boundaries) {
    enum { SAMPLES = 300 };
    for (qcu_time_kind kind = QCU_TIME_OPEN; kind < QCU_TIME_KIND_COUNT; ++kind) {
        qcu_time_boundary b = generic_boundary(kind);
        b.cg = 5;
        b.cg_prime = 4;
        world *w = open_bounded(b, 2, 2, 2, 4);
        const qcu_gauge_action action = {.beta = 5};
        const double step = 1e-3;
        qcu_gauge *gauge = new_gauge(w, 0.3), *moved = new_gauge(w, 0);
        double force2 = 0, laplacian = 0;
        OK(w, qcu_gauge_heat_bath(w->context, gauge, action.beta, 20, 1, &w->random));
        for (int i = 0; i < SAMPLES; ++i) {
            const qcu_algebra *direction = new_momenta(w);
            OK(w, qcu_gauge_heat_bath(w->context, gauge, action.beta, 1, 1, &w->random));
            force2 += square(w, force_of(w, gauge, action));
            for (int sign = -1; sign <= 1; ++sign) {
                OK(w, qcu_gauge_copy(w->context, gauge, moved));
                OK(w, qcu_gauge_evolve(w->context, moved, sign * step, direction));
                laplacian += (sign ? 1 : -2) * energy_of(w, moved, action) / (step * step);
            }
        }
        AT_MOST(fabs(force2 / laplacian - 1), 0.03);
    }
}

static const char *written(const world *w, const qcu_gauge *gauge, qcu_format format) {
    const char *path = formatted("%s/field", new_folder());
    OK(w, qcu_gauge_write(w->context, gauge, path, &(qcu_write_params){.format = format}));
    return path;
}

CASE(ends, files_keep_the_links_and_pass_their_own_checks) {
    const qcu_format formats[] = {QCU_FORMAT_NERSC, QCU_FORMAT_ILDG, QCU_FORMAT_OPENQCD};
    for (qcu_time_kind kind = QCU_TIME_OPEN; kind < QCU_TIME_KIND_COUNT; ++kind) {
        const qcu_time_boundary b = generic_boundary(kind);
        world *w = open_bounded(b, 4, 4, 4, 4), *periodic = open_world(4, 4, 4, 4);
        qcu_gauge *gauge = new_gauge(w, 0.3), *read = new_gauge(w, 0);
        for (int i = 0; i < (case_colours() == 3 ? COUNT(formats) : 2); ++i) {
            const char *path = written(w, gauge, formats[i]);
            qcu_file_info info;
            qcu_file_params angles = {0};
            OK(w, qcu_gauge_read(w->context, read, path, NULL, &info));
            cr_assert((int)info.boundary == (int)kind &&
                      same_link_bits(w, links_of(w, read), links_of(w, gauge)));
            cr_assert(energy_of(w, read, (qcu_gauge_action){6, 0}) ==
                      energy_of(w, gauge, (qcu_gauge_action){6, 0}));
            if (i == 2)
                memcpy(angles.phi_prime, b.phi_prime, sizeof b.phi_prime);
            OK(periodic,
               qcu_gauge_read(periodic->context, new_gauge(periodic, 0), path, &angles, NULL));
        }
    }
}

CASE(ends, links_and_files_that_contradict_the_boundary_are_refused) {
    for (int k = 0; k < 16; ++k) {
        const qcu_time_kind theirs = (qcu_time_kind)(k / 4), ours = (qcu_time_kind)(k % 4);
        if (ours == theirs || !ours)
            continue;
        world *from = open_bounded(generic_boundary(theirs), 4, 4, 4, 4),
              *w = open_bounded(generic_boundary(ours), 4, 4, 4, 4);
        const qcu_gauge *other = new_gauge(from, 0.3);
        qcu_gauge *gauge = new_gauge(w, 0.3);
        const matrix *before = links_of(w, gauge);
        void *array = case_memory(4 * (size_t)w->local.volume, sizeof(matrix));
        OK(from, qcu_gauge_export(from->context, other, array, NULL));
        if (ours != QCU_TIME_OPEN_SF || theirs == QCU_TIME_OPEN)
            FAILS(w, qcu_gauge_import(w->context, gauge, array, NULL), QCU_ERROR_MISMATCH,
                  ours == QCU_TIME_OPEN ? "are not zero"
                  : ours == QCU_TIME_SF ? "time_boundary.phi"
                                        : "slice of zeros");
        if (case_colours() == 3) {
            const char *path = written(from, other, QCU_FORMAT_OPENQCD);
            cr_assert(qcu_gauge_read(w->context, gauge, path, NULL, NULL) != QCU_OK, "%d", k);
        }
        cr_assert(same_link_bits(w, links_of(w, gauge), before));
    }
}

CASE(ends, bad_boundaries_are_named) {
    const struct {
        qcu_time_boundary boundary;
        const char *words;
    } bad[] = {{{.cf = 1.1}, "kind is periodic"},
               {{.kind = QCU_TIME_KIND_COUNT}, "no qcu_time_kind"},
               {{.kind = QCU_TIME_OPEN, .cg = NAN}, "not finite"},
               {{.kind = QCU_TIME_OPEN_SF, .phi = {1}}, "phi is for sf"},
               {{.kind = QCU_TIME_OPEN, .phi_prime = {1}}, "phi_prime is for"}};
    for (int i = 0; i < COUNT(bad); ++i) {
        qcu_context_params params = settings_for(2, 2, 2, 4);
        qcu_context *context = NULL;
        params.time_boundary = bad[i].boundary;
        cr_assert(qcu_context_create(&context, &params) &&
                      strstr(qcu_message(context), bad[i].words),
                  "%s", qcu_message(context));
        qcu_context_destroy(context);
    }
    world *w = open_bounded(generic_boundary(QCU_TIME_SF), 2, 2, 2, 4);
    qcu_spinor *x = new_noise(w, QCU_F64, QCU_ALL_SITES);
    FAILS(w, qcu_laplacian(w->context, new_gauge(w, 0), 0, x, x), QCU_ERROR_UNSUPPORTED,
          "needs a periodic lattice");
}
