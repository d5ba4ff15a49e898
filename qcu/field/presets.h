/* The layouts of known host codes. */
#ifndef QCU_FIELD_PRESETS_H
#define QCU_FIELD_PRESETS_H

#include "api.h"

QCU_API qcu_layout qcu_layout_preset(qcu_host_code code) {
    qcu_layout layout = QCU_ZEROED;
    if (code == QCU_ILDG)
        return layout;
    if (code == QCU_MILC) {
        layout.order = QCU_ORDER_EVEN_ODD;
        layout.clover_format = QCU_CLOVER_LOWER;
        layout.reversed_hop = true;
        return layout;
    }
    if (code == QCU_SU2HMC) {
        layout.site_fastest = true;
        layout.csw_factor = 0.5;
        layout.link_format = QCU_LINKS_FIRST_ROW;
        for (int spin = 0; spin < 4; ++spin)
            layout.spin_map[spin][spin ^ 1].re = spin % 2 ? 1 : -1;
        return layout;
    }
    layout.reversed_gamma5 = true;
    for (int i = 0; i < 4; ++i) {
        layout.axis_order[i] = i < 3 ? 2 - i : 3;
        layout.direction_order[i] = (i + 3) % 4;
        layout.spin_map[i][3 - i].re = i == 0 || i == 3 ? -1 : 1;
    }
    if (code == QCU_OPENQCD) {
        layout.order = QCU_ORDER_EVEN_ODD;
        layout.link_format = QCU_LINKS_PAIRED;
        layout.clover_format = QCU_CLOVER_UPPER;
        layout.dialect = QCU_OPENQCD_DIALECT;
    }
    if (code == QCU_TMLQCD)
        layout.dialect = QCU_TMLQCD_DIALECT;
    if ((unsigned)code >= QCU_HOST_CODE_COUNT)
        layout.axis_order[0] = -1;
    return layout;
}

#endif
