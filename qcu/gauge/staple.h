/* The staple: the three other links of a plaquette through U_mu(x), multiplied so that U_mu(x)
 * times the staple is that plaquette. In the plane of mu and nu there is one above and one below,
 *
 *     U_nu(x + mu) U_mu(x + nu)^+ U_nu(x)^+    and    U_nu(x + mu - nu)^+ U_mu(x - nu)^+ U_nu(x -
 * nu).
 *
 * The factors are called out, over and back, and are multiplied from the left. The heat bath,
 * smearing, the field strength and all forces are made of them. */
#ifndef QCU_GAUGE_STAPLE_H
#define QCU_GAUGE_STAPLE_H

#include "../field/storage.h"

/* The sites x, x + mu, x + mu +- nu and x +- nu of a plaquette, and the parity of x. */
typedef struct qcu_corners {
    int site[4];
    int parity, mu, nu;
    bool below;
} qcu_corners;

QCU_INLINE qcu_corners qcu_corners_of(const qcu_geometry *g, const int x[4], int mu, int nu,
                                      bool below) {
    qcu_corners c = {{0}, qcu_parity_of(x), mu, nu, below};
    QCU_FOR_UNROLLED (corner, 4) {
        int y[4];
        qcu_step(x, mu, corner == 1 || corner == 2, y);
        qcu_step(y, nu, corner < 2 ? 0 : below ? -1 : 1, y);
        c.site[corner] = qcu_site(g, y);
    }
    return c;
}

enum { QCU_STAPLE_OUT, QCU_STAPLE_OVER, QCU_STAPLE_BACK };

/* Whether a kernel has to expect compressed links. */
typedef enum qcu_matrix_forms { QCU_FULL_MATRICES, QCU_ANY_LINK_FORM } qcu_matrix_forms;

#define QCU_ONLY_FLOATS
#define QCU_COLOUR_TEMPLATE "../gauge/staple.inc.h"
#include "../core/each_storage.h"

#endif
