#include "measure_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

static bool parse_numbers(const char *text, int count, unsigned whole, double *numbers) {
    for (int i = 0; i < count; ++i) {
        char *end = NULL;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite(numbers[i]) ||
            (whole >> i & 1 && (numbers[i] != floor(numbers[i]) || fabs(numbers[i]) > 1e9)))
            return false;
        text = end + strspn(end, blanks);
        if (*text++ != (i + 1 < count ? ',' : '\0'))
            return false;
    }
    return true;
}

void option_numbers(const option_value *value, int count, unsigned whole, const char *example,
                    double *numbers) {
    if (!parse_numbers(value->text, count, whole, numbers))
        option_refuse(value, "needs %s", example);
}

/* Past "Nx", if that is there. */
static const char *parse_steps(const char *text, long *steps) {
    static const char times[] = "\xC3\x97";
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    const char *sign = end + strspn(end, blanks);
    const size_t length = strncmp(sign, times, 2) == 0 ? 2 : *sign && strchr("xX*", *sign);
    if (end == text || length == 0)
        return text;
    *steps = count;
    return sign + length;
}

static const char *const kinds[] = {"stout", "ape", "hyp"};

static void spell_links(links_option *links) {
    const qcu_link_smearing *s = &links->smearing;
    const bool hyp = s->kind == QCU_HYP;
    int used =
        snprintf(links->text, sizeof links->text, hyp && s->steps == 1 ? "%s%s:" : "%s%s:%dx",
                 kinds[s->kind], s->spatial ? "3" : "", s->steps);
    for (int i = 0; i < (hyp ? 3 - s->spatial : 1); ++i)
        used += snprintf(links->text + used, sizeof links->text - (size_t)used, "%s%.15g",
                         i ? "," : "", hyp ? s->alpha[i] : s->weight);
}

links_option quark_links_of(const further_quarks *sea) {
    links_option links = NO_SMEARING;
    links.smearing.steps = sea->stout_steps;
    links.smearing.weight = sea->stout_rho;
    if (sea->stout_steps > 0)
        spell_links(&links);
    return links;
}

void read_links(const option_value *value, void *to) {

    links_option *links = to;
    qcu_link_smearing *s = &links->smearing;
    const char *text = value->text + strspn(value->text, blanks);
    int kind = 0;
    *links = NO_SMEARING;
    if (option_is(value, "none"))
        return;
    while (kind < COUNT_OF(kinds) && strncasecmp(text, kinds[kind], strlen(kinds[kind])) != 0)
        ++kind;
    text += kind < COUNT_OF(kinds) ? strlen(kinds[kind]) : 0;
    s->kind = (qcu_smearing_kind)kind;
    s->spatial = *text == '3';
    text += s->spatial;
    const int count = kind == QCU_HYP ? 3 - s->spatial : 1;
    double *numbers = kind == QCU_HYP ? s->alpha : &s->weight;
    long steps = kind == QCU_HYP ? 1 : -1;
    if (kind == COUNT_OF(kinds) || *text != ':' ||
        !parse_numbers(parse_steps(text + 1, &steps), count, 0, numbers) || steps < 0 ||
        steps > 1000000)
        option_refuse(value, "needs " LINKS_HELP);
    s->steps = (int)steps;
    spell_links(links);
}

unsigned option_set(const option_value *value, const char *const *names, int count) {
    unsigned set = 0;
    for (const char *text = value->text; text;) {
        char word[32];
        text += strspn(text, blanks);
        size_t length = strcspn(text, ",");
        while (length > 0 && strchr(blanks, text[length - 1]))
            --length;
        snprintf(word, sizeof word, "%.*s", (int)(length < sizeof word ? length : sizeof word),
                 text);
        set |=
            1U << option_choice(&(option_value){value->program, value->name, word}, names, count);
        text = strchr(text, ',') ? strchr(text, ',') + 1 : NULL;
    }
    return set;
}
