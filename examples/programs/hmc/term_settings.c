#include "term_settings.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const keys[TERM_SETTINGS] = {"scale", "solver",    "force-tol", "energy-tol",
                                                "split", "low-scale", "error"};
static const char *const scales[TIME_SCALES] = {"outer", "inner", "gauge"};

static bool takes(int place, term_setting setting) {
    return place >= FIRST_SINGLE ? setting != SET_SOLVER : setting < SET_SPLIT;
}

int place_of_term(const char *name) {
    char numbered[sizeof(term_name) + 1];
    snprintf(numbered, sizeof numbered, "%.20s1", name);
    for (int place = 0; place < QUARK_TERMS; ++place)
        if (strcasecmp(name_of_term(place).text, name) == 0 ||
            strcasecmp(name_of_term(place).text, numbered) == 0)
            return place;
    return -1;
}

static double value_of(const option_value *value, term_setting setting) {
    qcu_method method = QCU_AUTO;
    if (option_is(value, "default"))
        return 0;
    if (setting == SET_SCALE || setting == SET_LOW_SCALE)
        return 1 + option_choice(value, scales, TIME_SCALES);
    if (setting == SET_SOLVER) {
        read_method(value, &method);
        return 1 + method;
    }
    if (setting == SET_SPLIT)
        return option_is(value, "none") ? -1 : option_above(value, 0);
    const double tolerance = option_above(value, 0);
    if (tolerance > 0.1)
        option_refuse(value, "must be at most 0.1");
    return tolerance;
}

void read_term_setting(const option_value *value, void *to) {
    char term[24], key[64];
    int used = 0, setting = 0;
    if (sscanf(value->text, " %23[^. ].%63[^= ] =%n", term, key, &used) != 2 || used == 0)
        option_refuse(value, "needs TERM.KEY=VALUE, such as single1.scale=outer");
    const int place = place_of_term(term);
    if (place < 0)
        option_refuse(
            &(option_value){value->program, value->name, term},
            "needs a term: pair, ratio1 to %d, single1 to %d, doublet1 to %d or quark1 to %d",
            MAX_RATIOS, MAX_SINGLES, MAX_DOUBLETS, MAX_GROUPS);
    while (setting < TERM_SETTINGS && strcasecmp(key, keys[setting]) != 0)
        ++setting;
    if (setting == TERM_SETTINGS || !takes(place, (term_setting)setting))
        program_fail(value->program, EXIT_USAGE, "%s is unknown; %s takes scale, %s", value->name,
                     name_of_term(place).text,
                     place >= FIRST_SINGLE ? "force-tol, energy-tol, split, low-scale and error"
                                           : "solver, force-tol and energy-tol");
    const char *text = value->text + used;
    ((model *)to)->settings[place][setting] =
        value_of(&(option_value){value->program, value->name, text + strspn(text, " ")},
                 (term_setting)setting);
}

static bool has_settings(const model *m, int place) {
    bool any = false;
    for (int setting = 0; setting < TERM_SETTINGS; ++setting)
        any = any || m->settings[place][setting] != 0;
    return any;
}

void check_term_settings(const program *self, const model *m) {
    for (int place = 0; place < QUARK_TERMS; ++place)
        if (has_settings(m, place) && !has_term(m, place))
            program_fail(self, EXIT_USAGE, "%s has settings, but the run has no such term%s",
                         name_of_term(place).text,
                         place < PAIR ? "; --hasenbusch states the ratios" : "");
}

static term_name word_of(const char *kind, int place) {
    term_name word;
    snprintf(word.text, sizeof word.text, "%.6s.%.16s", kind, name_of_term(place).text);
    return word;
}

void add_term_words(line *note, const model *m) {
    for (int place = 0; place < QUARK_TERMS; ++place) {
        if (has_settings(m, place))
            add_numbers(note, word_of("set", place).text, m->settings[place], TERM_SETTINGS);
        if (m->ranges[place][0] != 0)
            add_numbers(note, word_of("range", place).text, m->ranges[place], 2);
    }
}

static bool is_choice(double value, int count) {
    return value >= 0 && value <= count && value == floor(value);
}

bool read_term_words(const char *note, model *m) {
    bool whole = true;
    for (int place = 0; place < QUARK_TERMS; ++place) {
        const double *own = m->settings[place];
        whole =
            whole &&
            optional_numbers(note, word_of("set", place).text, m->settings[place], TERM_SETTINGS) &&
            optional_numbers(note, word_of("range", place).text, m->ranges[place], 2) &&
            is_choice(own[SET_SCALE], TIME_SCALES) && is_choice(own[SET_LOW_SCALE], TIME_SCALES) &&
            is_choice(own[SET_SOLVER], QCU_METHOD_COUNT);
    }
    return whole;
}

json_t *term_settings_json(const model *m) {
    json_t *all = json_line();
    for (int n = 0; n < QUARK_TERMS * TERM_SETTINGS; ++n) {
        const int place = n / TERM_SETTINGS, setting = n % TERM_SETTINGS;
        const double value = m->settings[place][setting];
        char key[64];
        if (value == 0)
            continue;
        snprintf(key, sizeof key, "%s.%s", name_of_term(place).text, keys[setting]);
        json_put(
            all, key,
            setting == SET_SCALE || setting == SET_LOW_SCALE ? json_string(scales[(int)value - 1])
            : setting == SET_SOLVER ? json_string(qcu_method_name((qcu_method)((int)value - 1)))
            : value < 0             ? json_string("none")
                                    : json_of_real(value));
    }
    return all;
}
