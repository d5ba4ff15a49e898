/* qcu-hmc's input file. Its keys are the options, and under a term's name those of --set. */
#ifndef HMC_INPUT_H
#define HMC_INPUT_H

#include "program.h"

/* Adds the file's options to those of the command line, which go first. */
void add_input_options(program *self, const char *path);

#endif
