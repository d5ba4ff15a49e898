#include "text.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROOM = 1 << 16, MOST_OUTPUT = 1 << 23 };

char *formatted(const char *format, ...) {
    char *text = case_memory(ROOM, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, ROOM, format, arguments);
    va_end(arguments);
    return text;
}

static char *read_all(FILE *stream) {
    char *text = case_memory(MOST_OUTPUT, 1);
    cr_assert(stream && fread(text, 1, MOST_OUTPUT, stream) < MOST_OUTPUT);
    return text;
}

char *file_text(const char *path) {
    FILE *stream = fopen(path, "r");
    cr_assert(stream, "cannot open %s", path);
    char *text = read_all(stream);
    fclose(stream);
    return text;
}

static const char *variable(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

char *reference_path(const char *name) {
    const char *folder = variable("QCU_REFERENCE_DIR", "");
    if (!*folder)
        skip_case("QCU_REFERENCE_DIR is not set");
    return formatted("%s/%s", folder, name);
}

static void wait_for_all_ranks(void) { merge_over_ranks(&(char){0}, 1); }

static void remove_folder(void *path) {
    char command[600];
    snprintf(command, sizeof command, "rm -rf '%s'", (char *)path);
    wait_for_all_ranks();
    cr_assert(case_rank() != 0 || system(command) == 0);
}

const char *new_folder(void) {
    char *path = case_memory(512, 1);
    if (case_rank() == 0) {
        snprintf(path, 512, "%s/qcu-folder-XXXXXX", variable("TMPDIR", "/tmp"));
        cr_assert(mkdtemp(path));
    }
    merge_over_ranks(path, 512);
    return case_owns(path, remove_folder);
}

unsigned char *file_bytes(const char *path, size_t *size) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return NULL;
    cr_assert(fseek(stream, 0, SEEK_END) == 0);
    *size = (size_t)ftell(stream);
    unsigned char *bytes = case_memory(*size + 64, 1);
    cr_assert(fseek(stream, 0, SEEK_SET) == 0 && fread(bytes, 1, *size, stream) == *size);
    fclose(stream);
    return bytes;
}

void save_bytes(const char *path, const void *bytes, size_t size) {
    wait_for_all_ranks();
    if (case_rank() == 0) {
        FILE *stream = fopen(path, "wb");
        cr_assert(stream && fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0);
    }
    wait_for_all_ranks();
}

const char *programs_folder(void) { return variable("QCU_TEST_BIN", QCU_BUILD_BIN); }

outcome run_program(const char *name, const char *arguments) {
    return run_program_in(".", 0, name, arguments);
}

outcome run_program_in(const char *folder, double seconds, const char *name,
                       const char *arguments) {
    char *errors = formatted("%s/qcu-errors-XXXXXX", variable("TMPDIR", "/tmp"));
    cr_assert(close(mkstemp(errors)) == 0);
    FILE *stream =
        popen(formatted("cd '%s' && exec timeout --foreground -s KILL %g %s '%s/%s' %s %s 2>'%s'",
                        folder, seconds, variable("QCU_TEST_LAUNCHER", ""), programs_folder(), name,
                        variable("QCU_TEST_ARGUMENTS", ""), arguments, errors),
              "r");
    outcome result = {.output = read_all(stream)};
    const int status = pclose(stream);
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    result.errors = file_text(errors);
    unlink(errors);
    return result;
}

/* The next value, or NULL at the end. A seed need not fit jansson's integers, so all are reals. */
static json_t *next_value(const char **text) {
    json_error_t error;
    *text += strspn(*text, " \t\r\n");
    json_t *value = json_loads(
        *text, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &error);
    cr_assert(value || !strchr(*text, '\n'), "%s in %.500s", error.text, *text);
    *text += value ? error.position : 0;
    return value;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the JSON */
static json_t *member_within(json_t *parent, const char *key) {
    json_t *found = json_object_get(parent, key);
    for (void *at = json_object_iter(parent); at && !found; at = json_object_iter_next(parent, at))
        found = member_within(json_object_iter_value(at), key);
    for (size_t i = 0; i < json_array_size(parent) && !found; ++i)
        found = member_within(json_array_get(parent, i), key);
    return found;
}

/* From the next value that has the key, or NULL. The caller owns it. */
static json_t *next_member(const char **text, const char *key) {
    json_t *found = NULL;
    for (json_t *value; !found && (value = next_value(text)); json_decref(value))
        found = json_incref(member_within(value, key));
    return found;
}

static double as_number(const json_t *value, const char *key) {
    cr_assert(json_is_number(value) || json_is_boolean(value), "%s is no number", key);
    return json_is_true(value) ? 1 : json_number_value(value);
}

int json_numbers(const char *json, const char *key, double *values, int room) {
    json_t *member = next_member(&json, key);
    const int length = json_is_array(member) ? (int)json_array_size(member) : member != NULL;
    int count = 0;
    for (; count < length && count < room; ++count)
        values[count] =
            as_number(json_is_array(member) ? json_array_get(member, (size_t)count) : member, key);
    json_decref(member);
    return count;
}

int json_series(const char *lines, const char *key, double *values, int room) {
    int count = 0;
    for (json_t *member; count < room && (member = next_member(&lines, key)); json_decref(member))
        values[count++] = as_number(member, key);
    return count;
}

const char *json_text(const char *json, const char *key) {
    json_t *member = next_member(&json, key);
    const char *text = json_is_string(member) ? formatted("%s", json_string_value(member)) : NULL;
    json_decref(member);
    return text;
}

bool json_holds(const char *json, const char *members) {
    const char *braced = formatted("{%s}\n", members);
    json_t *object = next_value(&json), *wanted = next_value(&braced);
    bool holds = true;
    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at))
        holds = holds && json_equal(json_object_get(object, json_object_iter_key(at)),
                                    json_object_iter_value(at));
    json_decref(object);
    json_decref(wanted);
    return holds;
}

double json_number(const char *json, const char *key) {
    double value = NAN;
    cr_assert(json_numbers(json, key, &value, 1) == 1, "no %s in %s", key, json);
    return value;
}

bool same_files(const char *a, const char *b) {
    size_t sizes[2] = {0, 1};
    const unsigned char *first = file_bytes(a, &sizes[0]), *second = file_bytes(b, &sizes[1]);
    return sizes[0] == sizes[1] && memcmp(first, second, sizes[0]) == 0;
}

double now(void) {
    struct timespec t;
    timespec_get(&t, TIME_UTC);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}
