/* The values of the measurements' options. A refusal, which ends the program, here jumps back. */
#include "refusal.h"

#include <measure_values.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A smearing's own spelling must read as itself. */
static void read_twice(const option_value *value) {
    links_option first, second;
    read_links(value, &first);
    if (setjmp(refused))
        abort();
    read_links(&(option_value){.name = "--links", .text = first.text}, &second);
    if (strcmp(first.text, second.text) != 0 || first.smearing.steps < 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char text[256];
    const option_value value = {.name = "--option", .text = text};
    double numbers[3];
    if (size == 0 || size > sizeof text)
        return 0;
    snprintf(text, sizeof text, "%.*s", (int)size - 1, (const char *)data + 1);
    if (setjmp(refused))
        return 0;
    if (data[0] % 3 == 0)
        read_twice(&value);
    else if (data[0] % 3 == 1)
        option_numbers(&value, 3, 5, "numbers", numbers);
    else if (option_set(&value, (const char *[]){"pion", "rho"}, 2) - 1 > 2)
        abort();
    return 0;
}
