/* A host's own HMC, with its own links, momenta, gauge force and leapfrog. qcu does the two things
 * that cost: the solve and the quark force. Halving the step quarters dH. */
#include "toy_code.h"

#include <qcu/qcu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double beta = 5.6;
static su3 momenta[SITES][4];
static spinor phi[SITES], x[SITES];
static qcu_context *context;
static qcu_solver *solver;

static void check(qcu_status status) {
    if (status != QCU_OK) {
        fprintf(stderr, "%s\n", qcu_message(context));
        exit(EXIT_FAILURE);
    }
}

/* x = (M^+ M)^-1 phi on the present links. */
static void solve(void) {
    check(qcu_solver_load_links(context, solver, NULL));
    check(qcu_solver_solve(context, solver, x, phi, &(qcu_solve_params){.mode = QCU_NORMAL}, NULL));
}

/* The host keeps a momentum as the whole matrix i p_a T_a: 18 reals. */
static void add_quark_force(double coefficient) {
    double basis[18][8];
    for (int a = 0; a < 8; ++a) {
        qcu_su3_algebra_f64 unit = {0};
        *(a % 2 ? &unit.e[a / 2].im : &unit.e[a / 2].re) = 1;
        const qcu_su3_matrix_f64 generator = qcu_su3_generator_f64(&unit, 1);
        for (int k = 0; k < 18; ++k)
            basis[k][a] = k % 2 ? generator.e[k / 2].im : generator.e[k / 2].re;
    }
    const qcu_algebra_layout layout = {
        .array = qcu_layout_preset(QCU_TMLQCD), .components = 18, .basis = (const double *)basis};
    solve();
    check(qcu_solver_force(context, solver, QCU_FULL, false, x, coefficient, momenta, &layout));
}

/* The sum of the six plaquettes that begin with this link. */
static su3 plaquettes(int site, int mu) {
    const int ahead = next_site(site, mu, 1);
    su3 staples = {0};
    for (int turn = 1; turn < 4; ++turn) {
        const int nu = (mu + turn) % 4, up = next_site(site, nu, 1), down = next_site(site, nu, -1);
        const su3 over =
                      product(links[ahead][nu], adjoint(product(links[site][nu], links[up][mu]))),
                  under = product(
                      adjoint(product(links[down][mu], links[next_site(ahead, nu, -1)][nu])),
                      links[down][nu]);
        for (int n = 0; n < 9; ++n)
            staples.e[n / 3][n % 3] += over.e[n / 3][n % 3] + under.e[n / 3][n % 3];
    }
    return product(links[site][mu], staples);
}

static double complex trace(su3 a) { return a.e[0][0] + a.e[1][1] + a.e[2][2]; }

static void move_momenta(double step) {
    for (int n = 0; n < 4 * SITES; ++n) {
        const su3 loops = plaquettes(n / 4, n % 4), reversed = adjoint(loops);
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j)
                momenta[n / 4][n % 4].e[i][j] -=
                    step * beta / 12 *
                    (loops.e[i][j] - reversed.e[i][j] - (i == j) * 2 * I * cimag(trace(loops)) / 3);
    }
    add_quark_force(-step);
}

static double energy(void) {
    double sum = 0;
    for (int n = 0; n < 4 * SITES; ++n)
        sum -= creal(trace(product(momenta[n / 4][n % 4], momenta[n / 4][n % 4])) +
                     beta / 12 * trace(plaquettes(n / 4, n % 4)));
    solve();
    for (int n = 0; n < 12 * SITES; ++n)
        sum += creal(conj(phi[n / 12].e[n / 3 % 4][n % 3]) * x[n / 12].e[n / 3 % 4][n % 3]);
    return sum;
}

static double leapfrog(double length, int steps) {
    const double before = energy(), step = length / steps;
    for (int done = 0; done < steps; ++done) {
        move_momenta(done ? step : step / 2);
        for (int n = 0; n < 4 * SITES; ++n)
            links[n / 4][n % 4] =
                product(exponential(step, momenta[n / 4][n % 4]), links[n / 4][n % 4]);
    }
    move_momenta(step / 2);
    return energy() - before;
}

int main(void) {
    static su3 start[2][SITES][4];
    qcu_host_system host = {.links = {links},
                            .link_layout = qcu_layout_preset(QCU_TMLQCD),
                            .spinor_layout = qcu_layout_preset(QCU_TMLQCD),
                            .dirac.kappa = kappa};
    host.link_layout.stored_boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    random_links(0.4);
    check(qcu_context_create(&context,
                             &(qcu_context_params){.lattice = {EXTENT, EXTENT, EXTENT, EXTENT}}));
    check(qcu_solver_create(context, &host, &solver));

    for (int n = 0; n < 12 * SITES; ++n) {
        const double re = normal(), im = normal();
        x[n / 12].e[n / 3 % 4][n % 3] = sqrt(0.5) * (re + I * im);
    }
    wilson(phi, x, -1);
    for (int n = 0; n < 4 * SITES; ++n)
        start[1][n / 4][n % 4] = random_generator();
    memcpy(start[0], links, sizeof links);
    for (int steps = 8; steps <= 16; steps *= 2) {
        memcpy(links, start[0], sizeof links);
        memcpy(momenta, start[1], sizeof momenta);
        printf("%d steps: dH = %.6f\n", steps, leapfrog(0.25, steps));
    }
    qcu_solver_destroy(solver);
    qcu_context_destroy(context);
    return 0;
}
