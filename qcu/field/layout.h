/* The description of a caller's array, which holds this rank's sites. */
#ifndef QCU_FIELD_LAYOUT_H
#define QCU_FIELD_LAYOUT_H

#include "../core/api.h"
#include "../core/api.h"
#include "../site/api.h"

/* With n a site's lexicographic number under the axis order, its position in the array is: */
typedef enum qcu_site_order {
    QCU_ORDER_PACKED,        /* n, or n/2 if the field has one parity */
    QCU_ORDER_LEXICOGRAPHIC, /* n */
    QCU_ORDER_EVEN_ODD,      /* n/2, plus half the volume if the site is odd */
    QCU_ORDER_ODD_EVEN       /* n/2, plus half the volume if the site is even */
} qcu_site_order;

typedef enum qcu_link_format {
    QCU_LINKS_FULL,     /* U_mu(x) at x */
    QCU_LINKS_TWO_ROWS, /* its first two rows */
    QCU_LINKS_PAIRED,   /* U_mu(x), then U_mu(x - mu), at odd x only; positions count odd sites */
    QCU_LINKS_FIRST_ROW /* of SU(2): the two numbers of ((a, b), (-b*, a*)) */
} qcu_link_format;

/* Two Hermitian blocks per site, one for each pair of spins. */
typedef enum qcu_clover_format {
    QCU_CLOVER_MATRICES, /* n x n complex numbers, row after row; n is twice the colours */
    QCU_CLOVER_LOWER,    /* n reals on the diagonal, then the complex numbers below, by rows */
    QCU_CLOVER_UPPER     /* the same with those above */
} qcu_clover_format;

typedef enum qcu_boundary_kind {
    QCU_BOUNDARY_DEFAULT, /* for quarks: antiperiodic in time, periodic in space */
    QCU_BOUNDARY_PERIODIC,
    QCU_BOUNDARY_ANTIPERIODIC,
    QCU_BOUNDARY_OPEN,
    QCU_BOUNDARY_PHASE,       /* exp(i angle) on the links that cross the boundary */
    QCU_BOUNDARY_SPREAD_PHASE /* exp(i angle / extent) on every link of the direction */
} qcu_boundary_kind;

typedef struct qcu_boundary {
    double angle; /* radians */
    qcu_boundary_kind kind;
    int origin; /* the boundary lies just below this global coordinate */
} qcu_boundary;

/* Codes that mean something else than qcu by some operators. */
typedef enum qcu_dialect {
    QCU_NO_DIALECT,
    QCU_OPENQCD_DIALECT, /* an open boundary; a Schur complement's twist is on the even sites */
    QCU_TMLQCD_DIALECT /* the default Schur sites; a Schur complement's F^+ F has the opposite twist
                        */
} qcu_dialect;

/* All zero: f64 on the host, x fastest, then [site][spin][colour] for spinors and
 * [site][direction x y z t][row][column] for links, in qcu's basis. */
typedef struct qcu_layout {
    /* Byte strides. Zero packs an index directly outside the one above it. */
    int64_t imaginary_stride;
    int64_t colour_stride;    /* a spinor's colour, a link's column, a clover block's entry pair */
    int64_t row_stride;       /* a spinor's spin, a link's row, a site's clover block */
    int64_t direction_stride; /* links only */
    int64_t site_stride;
    int64_t parity_stride;    /* if set, from the first parity of an even-odd order to the second */
    int64_t block_row_stride; /* if set, between the rows of a QCU_CLOVER_MATRICES block */
    bool site_fastest; /* zero strides pack in the order imaginary, site, direction, colour, row */
    qcu_storage precision;
    qcu_memory memory;
    qcu_site_order order;
    int axis_order[4];     /* from fastest to slowest, with 0 = x ... 3 = t */
    const int *site_table; /* if set, position = site_table[n]; in the same memory as the array */

    /* Spinors and clover terms. */
    qcu_complex_f64 spin_map[4][4]; /* unitary; qcu's spinor = spin_map times the array's */
    bool reversed_hop;              /* after spin_map, the host's forward hop has 1 + gamma */
    double scale;                   /* array = scale times qcu's field; default 1 */
    double clover_shift;            /* added to the diagonal of the array's clover blocks */
    qcu_clover_format clover_format;

    /* What the host's parameters mean; see qcu_translate_params. */
    bool reversed_gamma5; /* its g_5, after spin_map, is minus qcu's */
    double csw_factor;    /* qcu's csw over the host's; default 1 */

    /* Links. */
    qcu_link_format link_format;
    int direction_order[4];          /* the axis of each stored direction */
    qcu_boundary stored_boundary[4]; /* factors that the array's links contain; default none */

    qcu_dialect dialect;
} qcu_layout;

#define QCU_HOST_CODE_LIST(X)                                                                      \
    X(QCU_MILC) X(QCU_OPENQCD) X(QCU_TMLQCD) X(QCU_HIREP) X(QCU_SU2HMC) X(QCU_ILDG)
#define QCU_HOST_CODE_ENUMERATOR(id) id,
typedef enum qcu_host_code {
    QCU_HOST_CODE_LIST(QCU_HOST_CODE_ENUMERATOR) QCU_HOST_CODE_COUNT
} qcu_host_code;

#endif
