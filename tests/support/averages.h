/* Long runs, which are opt-in, against other codes' averages. */
#ifndef TESTS_AVERAGES_H
#define TESTS_AVERAGES_H

typedef struct stated {
    const char *key;
    double mean, error;
} stated;

/* Skips the case unless QCU_PHYSICS_TESTS is set. */
void require_opt_in(void);
/* Prints the mean, and expects it within three combined errors. Gives its own, from 40 bins. */
double compare_mean(const double *values, int count, stated expected);

#endif
