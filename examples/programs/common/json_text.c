/* Users' text in JSON. */
#include "program.h"

#include <stdio.h>

/* The bytes of the UTF-8 character that begins here, or 0 if none does (RFC 3629). */
static int character_bytes(const unsigned char *at) {
    const int bytes = *at < 0x80 ? 1 : *at < 0xC2 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    uint32_t code = *at & (0xFFU >> (bytes + 1));
    for (int i = 1; i < bytes; ++i) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    const bool fits = bytes == 3 ? code >= 0x800 && (code < 0xD800 || code > 0xDFFF)
                                 : bytes < 3 || (*at <= 0xF4 && code >= 0x10000 && code < 0x110000);
    return fits ? bytes : 0;
}

void program_print_json_text(const char *text) {
    if (!text) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const int bytes = character_bytes(at);
        if (bytes == 0 || *at < ' ')
            printf("\\u%04x", bytes == 0 ? 0xFFFDU : *at);
        else
            printf("%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", bytes, (const char *)at);
        at += bytes == 0 ? 1 : bytes;
    }
    putchar('"');
}
