/* A program's output as one line of JSON. Values are jansson's; the functions here make those that
 * need care, and always succeed. */
#ifndef JSON_LINE_H
#define JSON_LINE_H

#include "program.h"

#include <jansson.h>
#include <stdio.h>

/* An empty object. From here on, a lack of memory in jansson ends the process. */
json_t *json_line(void);
/* The object takes the value over. */
void json_put(json_t *object, const char *key, json_t *value);
/* The key "seed". jansson's integers are signed, so only json_write_line shows all 64 bits. */
void json_put_seed(json_t *object, uint64_t seed);

/* JSON has no NaN or infinity: these give null. */
json_t *json_of_real(double value);
json_t *json_of_reals(const double *values, int count);
json_t *json_of_complex(qcu_complex_f64 value); /* [re, im] */
json_t *json_of_extents(const int values[4]);
/* NULL gives null. A byte that is not UTF-8 gives U+FFFD. */
json_t *json_of_text(const char *text);

/* Prints the members of both objects as one, and frees them. Results have 17 digits. Settings,
 * which may be NULL, have 15 if these give the same doubles, so that 0.15 reads as it was typed. */
void json_write_line(FILE *to, json_t *results, json_t *settings);
/* To standard output. */
void json_print_line(json_t *results, json_t *settings);

#endif
