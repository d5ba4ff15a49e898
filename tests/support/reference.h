/* A plain, slow lattice in global arrays, which shares no code with qcu. Sites are lexicographic;
 * spinors are [site][spin][colour] and links [site][direction][row][column]. With two colours the
 * third row and column are zero. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "cases.h"

#include <complex.h>

typedef double complex number;

typedef struct lattice {
    int extent[4];
    int volume;
} lattice;

typedef struct matrix {
    number e[3][3];
} matrix;

typedef struct site_vector {
    number e[4][3];
} site_vector;

typedef struct site_matrix {
    number e[12][12];
} site_matrix;

extern const number gamma_matrices[5][4][4]; /* x, y, z, t, 5 */

int coordinate(const lattice *l, int site, int mu);
int site_at(const lattice *l, const int x[4]);
int neighbour(const lattice *l, int site, int mu, int steps);
bool is_among(const lattice *l, int site, qcu_sites sites);

matrix times(matrix a, matrix b);
matrix dagger(matrix a);
number trace(matrix a);

/* The product along a path of steps mu + 1 (forward) and -(mu + 1) (backward). */
matrix path_product(const lattice *l, const matrix *links, int site, const int *steps, int count);
double reference_plaquette(const lattice *l, const matrix *links, bool temporal);

/* The factor that a boundary puts on the link from coordinate `at`. */
number boundary_factor(qcu_boundary boundary, int at, int extent);

/* Gives log det a. */
number invert_site_matrix(const site_matrix *a, site_matrix *inverse);

typedef struct reference {
    lattice lattice;
    const matrix *links;
    qcu_dirac_params params;
    double hopping; /* kappa, or 1/2 */
    site_matrix *clover, *diagonal, *inverse;
    number log_det[2];
} reference;

/* `clover` replaces the term C made from the links, unless NULL. */
reference reference_dirac(const lattice *l, const matrix *links, qcu_dirac_params params,
                          const site_matrix *clover);

/* `in` counts on `sites` only, and the result is zero where it is not defined. */
site_vector *reference_apply(const reference *r, qcu_form form, qcu_mode mode, qcu_sites sites,
                             const site_vector *in);

/* M^-1 b for a heavy quark, by Jacobi steps, which get small slices as right as large ones. */
site_vector *hopping_series(const reference *r, const site_vector *b);

site_vector *on_spin(const lattice *l, const number spin[4][4], const site_vector *in);
number inner(const lattice *l, const site_vector *a, const site_vector *b);

/* |a - b| / |b| for `count` numbers. */
double distance(const void *a, const void *b, size_t count);

/* Uniform in the square between -1 - i and 1 + i; the same on all ranks. */
number *random_numbers(size_t count, unsigned seed);

#endif
