/* su2hmc's input file. A refusal, which ends the program, here jumps back. */
#include "input_file.h"

#include "refusal.h"

#include <su2hmc_input.h>

void program_require(const program *self, bool holds, const char *format, ...) {
    (void)self, (void)format;
    if (!holds)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (setjmp(refused))
        return 0;
    const su2hmc_input in = read_su2hmc_input(NULL, input_file(data, size));
    const bool finite = isfinite(in.dt) && isfinite(in.beta) && isfinite(in.akappa) &&
                        isfinite(in.jqq) && isfinite(in.c_sw) && isfinite(in.fmu);
    if (!finite || in.dt <= 0 || in.akappa <= 0 || in.stepl < 1 || in.ntraj < 1 || in.icheck < 1 ||
        in.iread + in.ntraj < 1)
        abort();
    return 0;
}
