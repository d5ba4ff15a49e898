#include "mesons.h"
#include "propagator.h"
#include "stated_action.h"

#include <inttypes.h>
#include <stdio.h>

static void print_list(const char *key, const double *values, int count) {
    printf("\"%s\": [", key);
    for (int i = 0; i < count; ++i)
        printf("%s%.17g", i ? ", " : "", values[i]);
    printf("]");
}

static void print_four(const char *key, const int values[4]) {
    printf(", \"%s\": [%d, %d, %d, %d]", key, values[0], values[1], values[2], values[3]);
}

/* All that the result depends on. */
static void print_json_setting(const propagator_options *o) {
    const qcu_dirac_params *quark = &o->dirac;
    printf(", \"file\": ");
    program_print_json_text(o->gauge);
    if (!o->gauge)
        printf(", \"beta\": %.17g, \"sweeps\": %d, \"seed\": %" PRIu64, o->beta, o->sweeps,
               o->seed);
    printf(", \"kappa\": %.17g, \"csw\": %.17g, \"twist\": %.17g, \"mu\": %.17g", quark->kappa,
           quark->csw, quark->twist, quark->chemical_potential);
    if (o->kind == QCU_GORKOV)
        printf(", \"diquark\": [%.17g, %.17g]", quark->diquark.re, quark->diquark.im);
    printf(", \"bc\": \"%s\"", boundaries_text(quark->boundary).text);
    print_four("source", o->source);
    printf(", \"tolerance\": %.17g, \"slice_tolerance\": %.17g, \"version\": \"%s\"",
           o->solve.tolerance, o->solve.slice_tolerance, QCU_VERSION);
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
    printf("{\"plaquette\": %.17g, ", found->plaquette);
    if (found->pion) {
        print_list("pion", found->pion, slices);
        printf(", ");
    }
    print_list("slice_norms", found->slice_norms, slices);
    printf(", ");
    print_list("iterations", iterations, found->columns);
    printf(", ");
    print_list("residual", residuals, found->columns);
    printf(", \"seconds\": %.17g", found->seconds);
    print_json_setting(options);
    for (int i = 0; found->mesons && i < MESONS; ++i) {
        fputs(i ? ", " : ", \"mesons\": {", stdout);
        print_list(meson_names[i], found->mesons + (ptrdiff_t)i * slices, slices);
        fputs(i + 1 < MESONS ? "" : "}", stdout);
    }
    printf(", \"colours\": %d", info.colours);
    print_four("lattice", info.lattice);
    print_four("grid", info.grid);
    printf(", \"halo\": [\"%s\", \"%s\", \"%s\", \"%s\"]", info.transport[0], info.transport[1],
           info.transport[2], info.transport[3]);
    printf(", \"peak_memory\": %zu, \"device\": \"%s\"}\n", qcu_context_usage(context).peak_memory,
           info.device_name);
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
    printf("plaquette  %.12f\n", plaquette);
    printf("quark      SU(%d), kappa %.10g, csw %.10g", info->colours, quark->kappa, quark->csw);
    if (quark->twist != 0)
        printf(", twist %.10g", quark->twist);
    if (quark->chemical_potential != 0)
        printf(", mu %.10g", quark->chemical_potential);
    if (o->kind == QCU_GORKOV)
        printf(", diquark %.10g%+.10gi", quark->diquark.re, quark->diquark.im);
    printf(", bc %s\nsource     %d,%d,%d,%d\n", boundaries_text(quark->boundary).text, o->source[0],
           o->source[1], o->source[2], o->source[3]);
}

/* cosh m = (P(t-1) + P(t+1)) / 2 P(t), which has no solution at the source. */
static double effective_mass(const measurements *found, int slices, int t) {
    const double *pion = found->pion;
    if (found->cut_in_time && (t == 0 || t == slices - 1))
        return NAN;
    return acosh((pion[(t + slices - 1) % slices] + pion[(t + 1) % slices]) / (2 * pion[t]));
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

static void print_mesons(const double *mesons, int slices) {
    for (int first = 0; first < MESONS; first += 4) {
        printf("\n%4s", "t");
        for (int i = first; i < first + 4; ++i)
            printf("  %19s", meson_names[i]);
        for (int t = 0; t < slices; ++t) {
            printf("\n%4d", t);
            for (int i = first; i < first + 4; ++i)
                printf("  %19.12e", mesons[i * slices + t]);
        }
        puts("");
    }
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
        print_mesons(found->mesons, info.lattice[3]);
}
