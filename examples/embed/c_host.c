/* A C code that hands its solves to qcu. It keeps its own compiler, and gains the GPU from qcu.cu:
 *
 *     gcc -I. -c examples/embed/c_host.c examples/embed/toy_code.c
 *     nvcc -O3 -arch=sm_90 -I. c_host.o toy_code.o examples/qcu.cu -lz */
#include "toy_code.h"

#include <qcu/qcu.h>
#include <stdio.h>

static spinor source[SITES], solution[SITES], image[SITES];

static qcu_status apply_own(void *user, void *out, const void *in) {
    (void)user;
    wilson(out, in, 1);
    return QCU_OK;
}

int main(void) {
    const qcu_context_params lattice = {.lattice = {EXTENT, EXTENT, EXTENT, EXTENT}};
    qcu_host_system host = {.links = {links},
                            .link_layout = qcu_layout_preset(QCU_TMLQCD),
                            .spinor_layout = qcu_layout_preset(QCU_TMLQCD),
                            .dirac.kappa = kappa};
    random_links(0.5);

    /* While porting: the check finds the sign in the links, which this description leaves out. */
    const qcu_host_operator own = {.apply = apply_own, .out = image, .in = solution};
    qcu_context *context = NULL;
    if (qcu_context_create(&context, &lattice) || qcu_check_conventions(context, &host, &own, NULL))
        puts(qcu_message(context));
    qcu_context_destroy(context);
    host.link_layout.stored_boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;

    char message[QCU_MESSAGE_SIZE];
    source[0].e[0][0] = 1;
    if (qcu_solve_once(&lattice, &host, solution, source, NULL, NULL, message)) {
        fprintf(stderr, "%s\n", message);
        return 1;
    }
    double residual = 0;
    wilson(image, solution, 1);
    for (int n = 0; n < 12 * SITES; ++n)
        residual = hypot(residual, cabs(image[n / 12].e[n / 3 % 4][n % 3] - (n == 0)));
    printf("residual by the host's own operator: %.1e\n", residual);
    return 0;
}
