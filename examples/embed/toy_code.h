/* A stand-in for a host code. Like tmLQCD it has directions t x y z, z fastest, and the chiral
 * basis; its time links hold the antiperiodic sign. It knows nothing of qcu. */
#ifndef TOY_CODE_H
#define TOY_CODE_H

#include <complex.h>

enum { EXTENT = 4, SITES = EXTENT * EXTENT * EXTENT * EXTENT };

typedef struct su3 {
    double complex e[3][3];
} su3;

typedef struct spinor {
    double complex e[4][3];
} spinor;

extern su3 links[SITES][4];
extern const double kappa;

int next_site(int site, int mu, int steps);
su3 product(su3 a, su3 b);
su3 adjoint(su3 a);
double normal(void);
/* i sum_a p_a lambda_a / 2, with normal p_a */
su3 random_generator(void);
/* exp(step a) */
su3 exponential(double step, su3 a);
void random_links(double width);
/* out = M in, or for sign = -1 its adjoint. */
void wilson(spinor *out, const spinor *in, double sign);

#endif
