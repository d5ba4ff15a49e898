/* How known host codes keep momenta and forces: their layout, scale and basis. */
#ifndef QCU_GAUGE_ALGEBRA_PRESETS_H
#define QCU_GAUGE_ALGEBRA_PRESETS_H

#include "../field/presets.h"
#include "api.h"

QCU_API qcu_algebra_layout qcu_algebra_preset(qcu_host_code code) {
    /* X = i p_a T_a. MILC keeps X_01, X_02, X_12, the diagonal's imaginary parts and a pad. */
    static const double milc[10][8] = {{0, 0.5},
                                       {0.5},
                                       {0, 0, 0, 0, 0.5},
                                       {0, 0, 0, 0.5},
                                       {0, 0, 0, 0, 0, 0, 0.5},
                                       {0, 0, 0, 0, 0, 0.5},
                                       {0, 0, 0.5, 0, 0, 0, 0, QCU_OVER_ROOT_3 / 2},
                                       {0, 0, -0.5, 0, 0, 0, 0, QCU_OVER_ROOT_3 / 2},
                                       {0, 0, 0, 0, 0, 0, 0, -QCU_OVER_ROOT_3},
                                       {0}};
    /* openQCD keeps (X_00 - X_11) / 3i, (X_00 - X_22) / 3i, X_01, X_02 and X_12. */
    static const double openqcd[8][8] = {{0, 0, 1.0 / 3},
                                         {0, 0, 1.0 / 6, 0, 0, 0, 0, QCU_OVER_ROOT_3 / 2},
                                         {0, 0.5},
                                         {0.5},
                                         {0, 0, 0, 0, 0.5},
                                         {0, 0, 0, 0.5},
                                         {0, 0, 0, 0, 0, 0, 0.5},
                                         {0, 0, 0, 0, 0, 0.5}};
    qcu_algebra_layout layout = QCU_ZEROED;
    layout.array = qcu_layout_preset(code);
    layout.array.scale = code == QCU_OPENQCD || code == QCU_ILDG ? 1 : 2;
    layout.generators = code == QCU_HIREP ? QCU_HIREP_ORDER : QCU_GELL_MANN_ORDER;
    if (code == QCU_MILC || code == QCU_OPENQCD) {
        layout.colours = 3;
        layout.components = code == QCU_MILC ? 10 : 8;
        layout.basis = code == QCU_MILC ? (const double *)milc : (const double *)openqcd;
    }
    return layout;
}

#endif
