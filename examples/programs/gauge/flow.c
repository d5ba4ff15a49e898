/* qcu-gauge flow: energy and charge along the gradient flow, and the scales t0 and w0. */
#include "flow_point.h"
#include "job.h"

#include <stdio.h>
#include <string.h>

enum { TIME, ENERGY, ENERGY_PLAQUETTE, ENERGY_IMPROVED, CHARGE, CHARGE_IMPROVED, SERIES };
static const char *const series_names[SERIES] = {
    "t", "energy", "energy_plaquette", "energy_improved", "charge", "charge_improved"};

/* j->numbers has a row for each step: the series, then the slices' qcu_topology. After them is room
 * for two series in one piece each. */
typedef struct history {
    job *job;
    int rows, slices;
    flow_bulk bulk;
    qcu_scales scales;
    double started;
} history;

static size_t row_length(const history *h) {
    return SERIES + (size_t)h->slices * sizeof(qcu_topology) / sizeof(double);
}

static double *row_of(const history *h, int row) {
    return h->job->numbers + row_length(h) * (size_t)row;
}

static qcu_topology *slices_of(const history *h, int row) {
    return (qcu_topology *)(row_of(h, row) + SERIES);
}

static const double *series_of(const history *h, int series, int place) {
    double *values = row_of(h, h->rows) + (ptrdiff_t)place * h->rows;
    for (int row = 0; row < h->rows; ++row)
        values[row] = row_of(h, row)[series];
    return values;
}

static void measure(history *h, double time) {
    job *j = h->job;
    reserve_numbers(j, (row_length(h) + 2) * (size_t)++h->rows);
    flow_point p;
    check(j, measure_flow_point(j->field.context, j->field.gauge, &p, slices_of(h, h->rows - 1)));
    const double row[SERIES] = {time,     p.energy,         p.energy_plaquette, p.energy_improved,
                                p.charge, p.charge_improved};
    memcpy(row_of(h, h->rows - 1), row, sizeof row);
    h->scales = qcu_flow_scales(h->rows, series_of(h, TIME, 0), series_of(h, ENERGY, 1),
                                j->options.reference);
}

/* Where it will end, as far as t^2 E tells by now. */
static double expected_end(const history *h, double until) {
    const gauge_options *o = &h->job->options;
    const double *last = row_of(h, h->rows - 1);
    return o->steps > 0 ? last[TIME] * o->steps / (h->rows - 1)
           : o->until.scales
               ? fmin(until, fmax(o->reference / (last[TIME] * last[ENERGY]), 1.05 * last[TIME]))
               : until;
}

static bool has_ended(const history *h) {
    const gauge_options *o = &h->job->options;
    const unsigned reached =
        (isnan(h->scales.t0) ? 0 : UNTIL_T0) | (isnan(h->scales.w0) ? 0 : UNTIL_W0);
    return o->until.scales ? !(o->until.scales & ~reached) : h->rows - 1 == o->steps;
}

static json_t *slices_json(const history *h, bool charge) {
    json_t *rows = json_array();
    for (int row = 0; row < h->rows; ++row) {
        json_t *values = json_array();
        for (int t = 0; t < h->slices; ++t) {
            const qcu_densities *d = &slices_of(h, row)[t].plain;
            json_array_append_new(values, json_of_real(charge ? d->charge : d->energy));
        }
        json_array_append_new(rows, values);
    }
    return rows;
}

static void print_json(const history *h) {
    const gauge_options *o = &h->job->options;
    json_t *found = json_line(), *settings = json_of_gauge_file(&h->job->field);
    for (int series = 0; series < SERIES; ++series)
        json_put(found, series_names[series], json_of_reals(series_of(h, series, 0), h->rows));
    json_put(found, "t0", json_of_real(h->scales.t0));
    json_put(found, "w0", json_of_real(h->scales.w0));
    json_put(found, "seconds", json_of_real(program_seconds() - h->started));
    if (o->slices) {
        json_put(found, "energy_slices", slices_json(h, false));
        json_put(found, "charge_slices", slices_json(h, true));
    }
    json_put(settings, "action", json_string(action_name(o->c1)));
    json_put(settings, "step", o->step > 0 ? json_of_real(o->step) : json_null());
    json_put(settings, "tolerance", o->step > 0 ? json_null() : json_of_real(o->tolerance));
    json_put(settings, "reference", json_of_real(o->reference));
    json_put(settings, "bulk", json_pack("[ii]", h->bulk.first, h->bulk.last));
    json_print_line(found, settings);
}

static void print_table(const history *h) {
    const gauge_options *o = &h->job->options;
    print_gauge_file(&h->job->field);
    printf("flow       %s action, %s %g; energies on slices %d to %d\n\n", action_name(o->c1),
           o->step > 0 ? "step" : "adaptive steps to", o->step > 0 ? o->step : o->tolerance,
           h->bulk.first, h->bulk.last);
    for (int series = 0; series < SERIES; ++series)
        printf(series ? "  %17s" : "%9s", series_names[series]);
    printf("  %12s\n", "t^2 energy");
    for (int row = 0; row < h->rows; ++row) {
        const double *values = row_of(h, row);
        for (int series = 0; series < SERIES; ++series)
            printf(series ? "  %17.10e" : "%9.5f", values[series]);
        printf("  %12.8f\n", values[TIME] * values[TIME] * values[ENERGY]);
    }
    for (int i = 0; i < 2; ++i) {
        const double scale = i ? h->scales.w0 : h->scales.t0;
        printf(isnan(scale) ? "%s         not reached\n" : "%s         %.6f\n", i ? "w0" : "\nt0",
               scale);
    }
}

void run_flow(job *j) {
    const gauge_options *o = &j->options;
    open_gauge_file(&j->program, j->in, &o->file, o->boundary, o->memory_limit, &j->field);
    const double until = o->until.scales ? last_flow_time(j->field.context) : o->until.time;
    history h = {
        j, 0, j->field.info.lattice[3], bulk_of(j->field.context), {NAN, NAN}, program_seconds()};
    qcu_gradient_flow flow = {.c1 = o->c1, .step = o->step, .tolerance = o->tolerance},
                      whole = flow;
    /* A step that is unstable by the end is refused at the start. */
    whole.steps = o->step == 0    ? 0
                  : o->steps >= 0 ? o->steps
                                  : (int)fmin(ceil(until / o->step - 1e-9), 1e9);
    check(j, qcu_flow_until(j->field.context, j->field.gauge, &whole, 0));
    for (measure(&h, 0); flow.time < until && !has_ended(&h);) {
        check(j, qcu_flow_step(j->field.context, j->field.gauge, &flow, until));
        measure(&h, flow.time);
        program_progress(&j->program, "flow, in %", (int)(99 * flow.time / expected_end(&h, until)),
                         100, h.started);
    }
    program_status(&j->program, "");
    if (j->program.prints && o->until.scales && !has_ended(&h))
        fprintf(stderr,
                "%s: %s: the flow covers the lattice at t = %g, before it reaches the scale\n",
                j->program.name, j->in, until);
    if (j->program.prints)
        (j->program.json ? print_json : print_table)(&h);
}
