#include "injection.h"
#include "writers.h"

#include <stdlib.h>

/* Adds to a variable's list, and gives the old value. */
static const char *extend(const char *variable, const char *entry) {
    const char *value = getenv(variable), *old = formatted("%s", value ? value : "");
    cr_assert(setenv(variable, formatted("%s%s%s", old, *old ? ":" : "", entry), 1) == 0);
    return old;
}

outcome run_with_fault(const char *folder, const char *kind, int call, int rank, const char *name,
                       const char *arguments) {
    const char *preloaded = extend("LD_PRELOAD", built_file("libqcu_faults.so")),
               *sanitizer = extend("ASAN_OPTIONS", "verify_asan_link_order=0");
    cr_assert(setenv("QCU_FAULT", formatted("%s %d %d %s", kind, call, rank, folder), 1) == 0);
    const outcome result = run_program_in(folder, 0, name, arguments);
    cr_assert(unsetenv("QCU_FAULT") == 0 && setenv("LD_PRELOAD", preloaded, 1) == 0 &&
              setenv("ASAN_OPTIONS", sanitizer, 1) == 0);
    return result;
}
