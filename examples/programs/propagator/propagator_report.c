/* qcu-propagator's output, as JSON and as a table. */
#include "json_line.h"
#include "propagator.h"
#include "time_boundary.h"

#include <inttypes.h>
#include <stdio.h>

static const char *wall_name(const propagator_options *o) {
    return o->source_shape == QCU_STAGGERED_WALL ? "full" : "corner";
}

/* A staggered one is called by the axes of its sign. */
static const char *meson_name(const propagator_options *o, int meson) {
    static const char *const signs[QCU_LOCAL_MESONS] = {"1", "x",  "y",  "xy",
                                                        "z", "xz", "yz", "xyz"};
    return is_staggered(&o->fermion) ? signs[meson] : meson_names[meson];
}

static int meson_count(const propagator_options *o) {
    return is_staggered(&o->fermion) ? (int)QCU_LOCAL_MESONS : (int)MESONS;
}

/* All that the result depends on. */
static void put_setting(json_t *json, const propagator_options *o) {
    const qcu_dirac_params *quark = &o->dirac;
    json_put(json, "file", json_of_text(o->gauge));
    if (!o->gauge) {
        json_put(json, "beta", json_of_real(o->beta));
        json_put(json, "sweeps", json_integer(o->sweeps));
        json_put_seed(json, o->seed);
    }
    json_put_fermion(json, &o->fermion);
    if (o->fermion.kind == WILSON) {
        json_put_valence(json, quark, &o->quark_links);
        json_put(json, "twist", json_of_real(quark->twist));
        json_put(json, "mu", json_of_real(quark->chemical_potential));
    } else {
        json_put(json, "mass", json_of_real(o->quark.mass));
        json_put(json, "bc", json_string(boundaries_text(quark->boundary).text));
        json_put(json, "quark_links", json_string(o->quark_links.text));
    }
    if (o->fermion.kind == HISQ)
        json_put(json, "naik", json_of_real(o->quark.epsilon));
    if (o->source_shape)
        json_put(json, "wall", json_string(wall_name(o)));
    if (o->noise_vectors)
        json_put_seed(json, o->seed);
    if (o->kind == QCU_GORKOV)
        json_put(json, "diquark", json_of_complex(quark->diquark));
    json_put_boundary(json, &o->boundary);
    json_put(json, "source", json_of_extents(o->source));
    if (o->smear_steps) {
        json_put(json, "smear", json_of_reals((double[]){o->smear_width, o->smear_steps}, 2));
        json_put(json, "smear_links", json_string(o->smear_links.text));
        json_put(json, "smear_sink", json_boolean(o->smear_sink));
    }
    json_put(json, "tolerance", json_of_real(o->solve.tolerance));
    json_put(json, "slice_tolerance", json_of_real(o->solve.slice_tolerance));
    json_put(json, "version", json_string(QCU_VERSION));
}

static json_t *json_of_parts(const qcu_complex_f64 *values, int count, bool imaginary) {
    json_t *list = json_array();
    for (int i = 0; i < count; ++i)
        json_array_append_new(list, json_of_real(imaginary ? values[i].im : values[i].re));
    return list;
}

static json_t *mesons_json(const propagator_options *o, const qcu_complex_f64 *mesons, int slices) {
    json_t *channels = json_object();
    for (int i = 0; i < meson_count(o); ++i)
        json_put(channels, meson_name(o, i),
                 json_of_parts(mesons + (ptrdiff_t)i * slices, slices, false));
    return channels;
}

static json_t *correlators_json(const propagator_options *o, const measurements *found,
                                int slices) {
    json_t *list = json_array();
    for (int i = 0; i < CHANNELS; ++i)
        for (int p = 0; found->correlators[i] && p < o->momentum_count; ++p) {
            const qcu_complex_f64 *values = found->correlators[i] + (ptrdiff_t)p * slices;
            const int *n = o->momenta[p];
            json_array_append_new(list, json_pack("{ss s[iii] so so}", "name", channel_names[i],
                                                  "momentum", n[0], n[1], n[2], "re",
                                                  json_of_parts(values, slices, false), "im",
                                                  json_of_parts(values, slices, true)));
        }
    return list;
}

void print_propagator_json(const qcu_context *context, const propagator_options *options,
                           const measurements *found) {
    const qcu_context_info info = qcu_context_describe(context);
    const int slices = info.lattice[3];
    double iterations[MAX_COLUMNS], residuals[MAX_COLUMNS];
    for (int i = 0; i < found->columns; ++i) {
        iterations[i] = found->results[i].iterations;
        residuals[i] = found->results[i].residual;
    }
    json_t *json = json_line();
    json_put(json, "plaquette", json_of_real(found->plaquette));
    if (found->pion)
        json_put(json, "pion", json_of_reals(found->pion, slices));
    json_put(json, "slice_norms", json_of_reals(found->slice_norms, slices));
    json_put(json, "iterations", json_of_reals(iterations, found->columns));
    json_put(json, "residual", json_of_reals(residuals, found->columns));
    json_put(json, "seconds", json_of_real(found->seconds));
    put_setting(json, options);
    if (found->mesons)
        json_put(json, "mesons", mesons_json(options, found->mesons, slices));
    if (options->channels)
        json_put(json, "correlators", correlators_json(options, found, slices));
    if (found->pcac)
        json_put(json, "pcac", json_of_reals(found->pcac, slices));
    if (found->midpoint) {
        json_put(json, "midpoint", json_of_reals(found->midpoint, slices));
        json_put(json, "residual_mass", json_of_reals(found->residual_mass, slices));
    }
    if (options->noise_vectors) {
        json_put(json, "condensate", json_of_real(found->condensate.mean));
        json_put(json, "condensate_error", json_of_real(found->condensate.error));
        json_put(json, "noise_vectors", json_integer(options->noise_vectors));
    }
    json_put(json, "colours", json_integer(info.colours));
    json_put(json, "lattice", json_of_extents(info.lattice));
    json_put(json, "grid", json_of_extents(info.grid));
    json_put(json, "halo",
             json_pack("[ssss]", info.transport[0], info.transport[1], info.transport[2],
                       info.transport[3]));
    json_put(json, "peak_memory", json_integer((json_int_t)qcu_context_usage(context).peak_memory));
    json_put(json, "device", json_of_text(info.device_name));
    json_print_line(json, NULL);
}

static void print_setting(const qcu_context_info *info, const propagator_options *o,
                          double plaquette) {
    const qcu_dirac_params *quark = &o->dirac;
    printf("lattice    %dx%dx%dx%d on %s", info->lattice[0], info->lattice[1], info->lattice[2],
           info->lattice[3], info->device_name);
    if (info->ranks > 1)
        printf(", grid %dx%dx%dx%d", info->grid[0], info->grid[1], info->grid[2], info->grid[3]);
    printf(", qcu %s\n", QCU_VERSION);
    if (o->gauge)
        printf("field      %s\n", o->gauge);
    else
        printf("field      quenched at beta %.10g, %d steps from seed %" PRIu64 "\n", o->beta,
               o->sweeps, o->seed);
    print_boundary(&o->boundary);
    printf("plaquette  %.12f\n", plaquette);
    const fermion *f = &o->fermion;
    if (f->kind == WILSON)
        printf("quark      SU(%d), kappa %.10g, csw %.10g", info->colours, quark->kappa,
               quark->csw);
    else
        printf("quark      SU(%d), %s, mass %.10g", info->colours, fermion_names[f->kind],
               o->quark.mass);
    if (f->kind == HISQ)
        printf(", naik %.10g", o->quark.epsilon);
    if (f->kind == MOBIUS)
        printf(", ls %d, m5 %.10g, b %.10g, c %.10g", f->ls, f->m5, f->b, f->c);
    if (quark->clover)
        printf(" (exponential)");
    if (quark->twist != 0)
        printf(", twist %.10g", quark->twist);
    if (quark->chemical_potential != 0)
        printf(", mu %.10g", quark->chemical_potential);
    if (o->kind == QCU_GORKOV)
        printf(", diquark %.10g%+.10gi", quark->diquark.re, quark->diquark.im);
    printf(", bc %s\nsource     %d,%d,%d,%d\n", boundaries_text(quark->boundary).text, o->source[0],
           o->source[1], o->source[2], o->source[3]);
    if (o->source_shape)
        printf("wall       %s\n", wall_name(o));
    if (o->smear_steps)
        printf("smearing   of the source%s: width %g in %d steps; link smearing %s\n",
               o->smear_sink ? " and the sink" : "", o->smear_width, o->smear_steps,
               o->smear_links.text);
    if (o->quark_links.smearing.steps)
        printf("links      %s in the operator\n", o->quark_links.text);
}

/* cosh m = (P(t-1) + P(t+1)) / 2 P(t), which has no solution at the source. */
static double effective_mass(const measurements *found, int slices, int t) {
    const double *pion = found->pion;
    const double before = pion[(t + slices - 1) % slices], after = pion[(t + 1) % slices];
    if ((found->cut_in_time && (t == 0 || t == slices - 1)) || before == 0 || after == 0)
        return NAN;
    return acosh((before + after) / (2 * pion[t]));
}

static void print_pion(const measurements *found, int slices, bool with_norms) {
    printf("%4s  %18s  %14s%s\n", "t", "P(t)", "effective mass",
           with_norms ? "        sum of |S|^2" : "");
    for (int t = 0; t < slices; ++t) {
        const double mass = effective_mass(found, slices, t);
        printf("%4d  %18.12e  ", t, found->pion[t]);
        if (isfinite(mass))
            printf("%14.6f", mass);
        else
            printf("%14s", "-");
        if (with_norms)
            printf("  %18.12e", found->slice_norms[t]);
        puts("");
    }
}

static void print_slice_norms(const double *norms, int slices) {
    printf("%4s  %18s\n", "t", "sum of |S|^2");
    for (int t = 0; t < slices; ++t)
        printf("%4d  %18.12e\n", t, norms[t]);
}

static void print_mesons(const propagator_options *o, const qcu_complex_f64 *mesons, int slices) {
    for (int first = 0; first < meson_count(o); first += 4) {
        printf("\n%4s", "t");
        for (int i = first; i < first + 4; ++i)
            printf("  %19s", meson_name(o, i));
        for (int t = 0; t < slices; ++t) {
            printf("\n%4d", t);
            for (int i = first; i < first + 4; ++i)
                printf("  %19.12e", mesons[i * slices + t].re);
        }
        puts("");
    }
}

static void print_correlators(const propagator_options *o, const measurements *found, int slices) {
    for (int i = 0; i < CHANNELS; ++i)
        for (int n = 0; found->correlators[i] && n < o->momentum_count * slices; ++n) {
            const int *p = o->momenta[n / slices];
            if (n % slices == 0)
                printf("\n%s at momentum %d,%d,%d\n%4s  %19s  %19s\n", channel_names[i], p[0], p[1],
                       p[2], "t", "re", "im");
            printf("%4d  %19.12e  %19.12e\n", n % slices, found->correlators[i][n].re,
                   found->correlators[i][n].im);
        }
    for (int t = 0; found->pcac && t < slices; ++t)
        printf(isfinite(found->pcac[t]) ? "%s%4d  %19.12e\n" : "%s%4d                    -\n",
               t ? "" : "\n   t            PCAC mass\n", t, found->pcac[t]);
}

void print_propagator_table(const qcu_context *context, const propagator_options *options,
                            const measurements *found) {
    const qcu_context_info info = qcu_context_describe(context);
    const qcu_solve_result *last = &found->results[found->columns - 1];
    int iterations = 0;
    double residual = 0;
    for (int i = 0; i < found->columns; ++i) {
        iterations += found->results[i].iterations;
        residual = fmax(residual, found->results[i].residual);
    }
    print_setting(&info, options, found->plaquette);
    printf("solver     %s in %s: %d columns, %d iterations, largest true residual %.1e, %.3g s\n\n",
           qcu_method_name(last->method), qcu_storage_name(last->precision), found->columns,
           iterations, residual, found->seconds);
    if (found->pion)
        print_pion(found, info.lattice[3], options->dirac.chemical_potential != 0);
    else
        print_slice_norms(found->slice_norms, info.lattice[3]);
    if (found->mesons)
        print_mesons(options, found->mesons, info.lattice[3]);
    print_correlators(options, found, info.lattice[3]);
    for (int t = 0; found->midpoint && t < info.lattice[3]; ++t)
        printf("%s%4d  %19.12e  %19.12e\n",
               t ? "" : "\n   t        midpoint J(t)          J(t) / P(t)\n", t, found->midpoint[t],
               found->residual_mass[t]);
    if (options->noise_vectors)
        printf("\ncondensate %.8g +- %.2g from %d vectors of seed %" PRIu64 "\n",
               found->condensate.mean, found->condensate.error, options->noise_vectors,
               options->seed);
}
