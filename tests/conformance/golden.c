#include "golden.h"

#include "support/text.h"

#include <qcu/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <jansson.h>
#include <string.h>
#include <zlib.h>

golden open_golden(bool clover) {
    const char *values = file_text(reference_path("su2/golden/values.json"));
    use_colours(2);
    golden g = {.w = open_world(4, 4, 4, 8), .values = values, .suffix = clover ? "_clover" : ""};
    g.gauge = new_gauge(g.w, 0);
    OK(g.w, qcu_gauge_read(g.w->context, g.gauge,
                           reference_path("su2/golden/config.b170k1780mu0250j040s04t08.000040"),
                           NULL, NULL));
    double j[2];
    cr_assert(json_numbers(values, "j", j, 2) == 2);
    g.params = (qcu_dirac_params){.kappa = json_number(values, "kappa"),
                                  .chemical_potential = json_number(values, "mu"),
                                  .csw = clover ? json_number(values, "csw") / 2 : 0,
                                  .diquark = {j[0], j[1]}};
    return g;
}

void *golden_array(const char *name, size_t bytes) {
    FILE *stream = fopen(reference_path(formatted("su2/golden/%s.npy", name)), "rb");
    unsigned char start[10];
    void *data = case_memory(bytes, 1);
    cr_assert(stream && fread(start, 1, 10, stream) == 10 &&
                  fseek(stream, start[8] + 256L * start[9], SEEK_CUR) == 0 &&
                  fread(data, 1, bytes + 1, stream) == bytes,
              "%s", name);
    fclose(stream);
    return data;
}

pair golden_spinors(const golden *g, const char *name, int halves) {
    const int count = 8 * halves * g->w->lattice.volume;
    const number *data = golden_array(name, sizeof(number) * (size_t)count);
    pair values = pair_sum(g->w, random_pair(g->w, 0), -1, random_pair(g->w, 0));
    for (int n = 0; n < count; ++n) {
        const int spin = n / 2 % 4;
        values.half[n / 8 % halves][n / 8 / halves].e[spin ^ 1][n % 2] =
            spin % 2 ? -data[n] : data[n];
    }
    return values;
}

qcu_gauge *bridge_field(world *w) {
    const int count = 72 * w->lattice.volume;
    double *reals = case_memory((size_t)count, sizeof *reals);
    gzFile file = gzopen(reference_path("su3/data/bridge_4x4x4x8.txt.gz"), "r");
    char line[100];
    for (int i = 0; file && i < count && gzgets(file, line, sizeof line); ++i)
        reals[i] = strtod(line, NULL);
    gzclose(file);
    qcu_gauge *gauge = new_gauge(w, 0);
    set_links(w, gauge, (matrix *)reals);
    return gauge;
}

void check_quark_answer(const char *name, const double *found) {
    json_t *all = json_load_file(reference_path("quarks/answers.json"), 0, NULL);
    const json_t *answers = json_object_get(all, "answers");
    size_t checked = 0;
    for (size_t i = 0; i < json_array_size(answers); ++i) {
        const json_t *answer = json_array_get(answers, i),
                     *values = json_object_get(answer, "values");
        if (strcmp(json_string_value(json_object_get(answer, "name")), name) != 0)
            continue;
        for (; checked < json_array_size(values); ++checked) {
            const double value = json_number_value(json_array_get(values, checked));
            cr_assert(fabs(found[checked] / value - 1) <=
                          json_number_value(json_object_get(answer, "tolerance")),
                      "%s[%zu] is %.14g, not %.14g", name, checked, found[checked], value);
        }
    }
    json_decref(all);
    cr_assert(checked > 0, "no answer is called %s", name);
}
