#include "flow_point.h"

flow_bulk bulk_of(const qcu_context *context) {
    const qcu_context_info info = qcu_context_describe(context);
    const int margin = info.time_boundary.kind ? (info.lattice[3] + 2) / 4 : 0;
    return (flow_bulk){margin, info.lattice[3] - 1 - margin};
}

double last_flow_time(const qcu_context *context) {
    const qcu_context_info info = qcu_context_describe(context);
    return pow(fmin(info.lattice[0], fmin(info.lattice[1], info.lattice[2])), 2) / 8;
}

qcu_status measure_flow_point(qcu_context *context, const qcu_gauge *gauge, flow_point *point,
                              qcu_topology *slices) {
    const flow_bulk bulk = bulk_of(context);
    qcu_topology total;
    qcu_plaquettes plaquettes;
    qcu_status status = qcu_measure_topology(context, gauge, QCU_IMPROVED_LEAVES, &total, slices);
    status = status ? status : qcu_plaquette(context, gauge, &plaquettes);
    if (status != QCU_OK)
        return status;
    *point = (flow_point){.energy_plaquette =
                              12 * qcu_context_describe(context).colours * (1 - plaquettes.mean),
                          .charge = total.plain.charge,
                          .charge_improved = total.improved.charge};
    for (int t = bulk.first; t <= bulk.last; ++t) {
        point->energy += slices[t].plain.energy / (bulk.last - bulk.first + 1);
        point->energy_improved += slices[t].improved.energy / (bulk.last - bulk.first + 1);
    }
    return QCU_OK;
}
