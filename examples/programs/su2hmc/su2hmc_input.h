/* su2hmc's input file: twelve numbers between white space, and then anything. */
#ifndef SU2HMC_INPUT_H
#define SU2HMC_INPUT_H

#include "program.h"

/* With su2hmc's own names and units. */
typedef struct su2hmc_input {
    double dt, beta, akappa, jqq, c_sw, fmu;
    int stepl, ntraj, istart, icheck, iread;
} su2hmc_input;

/* Ends the process, naming the number, if one is missing, malformed or out of range. */
su2hmc_input read_su2hmc_input(const program *self, const char *path);

#endif
