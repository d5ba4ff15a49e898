#include "support/world.h"

static number plain_polyakov_loop(const lattice *l, const matrix *links, int axis) {
    int *steps = case_memory((size_t)l->extent[axis], sizeof *steps);
    for (int i = 0; i < l->extent[axis]; ++i)
        steps[i] = axis + 1;
    number sum = 0;
    for (int site = 0; site < l->volume; ++site)
        if (coordinate(l, site, axis) == 0)
            sum += trace(path_product(l, links, site, steps, l->extent[axis]));
    return sum * l->extent[axis] / (case_colours() * l->volume);
}

CASE(observables, match_plain_sums) {
    world *worlds[] = {open_world(2, 4, 6, 10), open_world(8, 4, 4, 4)};
    for (int i = 0; i < COUNT(worlds); ++i) {
        world *w = worlds[i];
        const qcu_gauge *gauge = new_gauge(w, 0.6);
        const matrix *links = links_of(w, gauge);
        qcu_plaquettes found;
        double link_trace = 0, expected = 0;
        OK(w, qcu_plaquette(w->context, gauge, &found));
        AT_MOST(fabs(found.spatial - reference_plaquette(&w->lattice, links, false)), 1e-15);
        AT_MOST(fabs(found.temporal - reference_plaquette(&w->lattice, links, true)), 1e-15);
        AT_MOST(fabs(2 * found.mean - found.spatial - found.temporal), 1e-15);
        OK(w, qcu_link_trace(w->context, gauge, &link_trace));
        for (int n = 0; n < 4 * w->lattice.volume; ++n)
            expected += creal(trace(links[n]));
        AT_MOST(fabs(link_trace - expected / (4 * case_colours() * w->lattice.volume)), 1e-14);
        for (int axis = 0; axis < 4; ++axis) {
            qcu_complex_f64 loop;
            OK(w, qcu_polyakov_loop(w->context, gauge, axis, &loop));
            AT_MOST(cabs(loop.re + I * loop.im - plain_polyakov_loop(&w->lattice, links, axis)),
                    2e-15);
        }
    }
}

CASE(observables, deviation_sees_one_link_outside_the_group) {
    world *w = open_small_world();
    qcu_gauge *gauge = new_gauge(w, 0.6);
    matrix *links = links_of(w, gauge);
    double deviation = 1;
    OK(w, qcu_link_deviation(w->context, gauge, &deviation));
    AT_MOST(deviation, 2e-15);
    links[9] = (matrix){0};
    set_links(w, gauge, links);
    OK(w, qcu_link_deviation(w->context, gauge, &deviation));
    AT_MOST(fabs(deviation - sqrt((case_colours() + 1) / 4.0 / w->lattice.volume)), 1e-15);
    FAILS(w, qcu_gauge_heat_bath(w->context, gauge, 6, 1, 0, &w->random), QCU_ERROR_ARGUMENT,
          case_colours() == 2 ? "not in SU(2)" : "not in SU(3)");
    FAILS(w, qcu_polyakov_loop(w->context, gauge, 4, &(qcu_complex_f64){0, 0}), QCU_ERROR_ARGUMENT,
          "axis is 4");
}
