/* Each preset's code in miniature: its structs, its site order, its gamma matrices, its boundary
 * and its clover operator, written without qcu's layouts. */
#ifndef TESTS_HOST_CODES_H
#define TESTS_HOST_CODES_H

#include "support/world.h"

typedef struct host_code {
    world *w;
    qcu_host_code id;
    qcu_host_system host; /* as a user would describe it */
    size_t bytes;         /* of a rank's one block, which holds links and spinors */
    char *block;
    void *vectors[2];
    bool single;
    /* What its operator computes, in its own terms; a test may change them. */
    double diagonal, hopping, csw, twist, hop_sign, anisotropy;
    number gammas[4][4][4]; /* by its own directions */
    char *everyones;        /* the blocks of all ranks */
    matrix *field_strength;
    int *table, calls;
} host_code;

/* With random links and spinors, on a lattice of at least these extents. */
host_code *open_code(qcu_host_code id, int x, int y, int z, int t);
/* A qcu_host_operator's function; `user` is the code. */
qcu_status apply_code(void *user, void *out, const void *in);
/* The numbers of one of its vectors, over the whole lattice. */
site_vector *code_vector(host_code *code, const void *vector);
/* Its position of a local site. */
int code_position(const host_code *code, const int x[4]);

/* It lasts until the case ends. */
qcu_solver *new_solver(const world *w, const qcu_host_system *host);

#endif
