#include "json_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TYPED_DIGITS = 15, ALL_DIGITS = 17, LONGEST_CHARACTER = 4 };

static const char seed_key[] = "seed";

/* Only rank 0 makes JSON, so this cannot wait for the others. */
static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) {
        fputs("out of memory for the JSON output\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

json_t *json_line(void) {
    json_set_alloc_funcs(allocate, free);
    return json_object();
}

void json_put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value);
}

void json_put_seed(json_t *object, uint64_t seed) {
    json_put(object, seed_key, json_integer((json_int_t)seed));
}

json_t *json_of_real(double value) {
    if (!isfinite(value))
        return json_null();
    const bool whole = value == floor(value) && fabs(value) < 0x1p53;
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

json_t *json_of_reals(const double *values, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; ++i)
        json_array_append_new(list, json_of_real(values[i]));
    return list;
}

json_t *json_of_complex(qcu_complex_f64 value) {
    return json_of_reals((double[]){value.re, value.im}, 2);
}

json_t *json_of_extents(const int values[4]) {
    return json_pack("[iiii]", values[0], values[1], values[2], values[3]);
}

/* The bytes of the character that jansson finds here, or 0 if it finds none. */
static size_t character_bytes(const char *text) {
    for (size_t bytes = 1; bytes <= LONGEST_CHARACTER && text[bytes - 1]; ++bytes) {
        json_t *character = json_stringn(text, bytes);
        if (character) {
            json_decref(character);
            return bytes;
        }
    }
    return 0;
}

json_t *json_of_text(const char *text) {
    static const char replacement[] = "\xEF\xBF\xBD";
    if (!text)
        return json_null();
    char *valid = allocate(strlen(replacement) * strlen(text) + 1), *end = valid;
    while (*text) {
        const size_t bytes = character_bytes(text);
        end = bytes ? stpncpy(end, text, bytes) : stpcpy(end, replacement);
        text += bytes ? bytes : 1;
    }
    json_t *string = json_stringn(valid, (size_t)(end - valid));
    free(valid);
    return string;
}

static void print_value(FILE *to, const json_t *value, int digits) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
    json_t *read_back = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_equal(read_back, value))
        fputs(text, to);
    else
        json_dumpf(value, to, JSON_ENCODE_ANY | JSON_REAL_PRECISION(ALL_DIGITS));
    json_decref(read_back);
    free(text);
}

static void print_members(FILE *to, json_t *object, int digits, const char *opening) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        fprintf(to, "%s\"%s\": ", opening, key);
        if (strcmp(key, seed_key) == 0)
            fprintf(to, "%" PRIu64, (uint64_t)json_integer_value(value));
        else
            print_value(to, value, digits);
        opening = ", ";
    }
    json_decref(object);
}

void json_write_line(FILE *to, json_t *results, json_t *settings) {
    print_members(to, results, ALL_DIGITS, "{");
    print_members(to, settings, TYPED_DIGITS, ", ");
    fputs("}\n", to);
}

void json_print_line(json_t *results, json_t *settings) {
    json_write_line(stdout, results, settings);
}
