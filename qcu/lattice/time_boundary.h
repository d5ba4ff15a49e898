/* A context's boundaries in time: their defaults, and the slices on which quarks live. */
#ifndef QCU_LATTICE_TIME_BOUNDARY_H
#define QCU_LATTICE_TIME_BOUNDARY_H

#include "call.h"

#define QCU_TIME_KIND_NAME(id, name) name,
QCU_API const char *qcu_time_kind_name(qcu_time_kind kind) {
    static const char *const names[] = {QCU_TIME_KIND_LIST(QCU_TIME_KIND_NAME)};
    return (unsigned)kind < QCU_TIME_KIND_COUNT ? names[kind] : "unknown";
}

QCU_PRIVATE bool qcu_is_bounded(const qcu_context *context) {
    return context->time_boundary.kind != QCU_TIME_PERIODIC;
}

QCU_PRIVATE bool qcu_has_angles(const double phi[2]) { return phi[0] != 0 || phi[1] != 0; }

/* Checks the caller's, and gives the context a copy with the defaults filled in. */
QCU_PRIVATE bool qcu_set_time_boundary(qcu_context *context, qcu_time_boundary b, int slices) {
    const double numbers[] = {(double)b.kind, b.cf,     b.cf_prime,     b.cg,          b.cg_prime,
                              b.phi[0],       b.phi[1], b.phi_prime[0], b.phi_prime[1]};
    bool finite = true;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i)
        finite = finite && isfinite(numbers[i]);
    const bool improved = b.cf != 0 || b.cf_prime != 0 || b.cg != 0 || b.cg_prime != 0;
    b.cf = qcu_or_one(b.cf);
    b.cg = qcu_or_one(b.cg);
    b.cf_prime = b.cf_prime != 0 ? b.cf_prime : b.cf;
    b.cg_prime = b.cg_prime != 0 ? b.cg_prime : b.cg;
    context->time_boundary = b;
    return QCU_REQUIRE(context, (unsigned)b.kind < QCU_TIME_KIND_COUNT,
                       "time_boundary.kind is %d, which is no qcu_time_kind", (int)b.kind) &&
           QCU_CHECK(context, finite, QCU_ERROR_NOT_FINITE,
                     "time_boundary has a number that is not finite") &&
           QCU_REQUIRE(context, b.kind || !improved,
                       "time_boundary has cf or cg, but its kind is periodic") &&
           QCU_REQUIRE(context, b.kind == QCU_TIME_SF || !qcu_has_angles(b.phi),
                       "time_boundary.phi is for sf boundaries, but the kind is %s",
                       qcu_time_kind_name(b.kind)) &&
           QCU_REQUIRE(
               context, b.kind >= QCU_TIME_SF || !qcu_has_angles(b.phi_prime),
               "time_boundary.phi_prime is for sf and open-sf boundaries, but the kind is %s",
               qcu_time_kind_name(b.kind)) &&
           QCU_REQUIRE(context, context->colours == 3 || (b.phi[1] == 0 && b.phi_prime[1] == 0),
                       "time_boundary has a second angle, but two colours have only one") &&
           QCU_REQUIRE(context, !b.kind || slices >= 4,
                       "lattice has %d time slices, but boundaries need 4 or more", slices) &&
           QCU_SAME_NUMBERS(context, numbers, "time_boundary");
}

/* Two global time slices, for the boundary at time 0 and that at T. */
typedef struct qcu_ends {
    int slice[2];
} qcu_ends;

/* The first and the last with quarks. */
QCU_PRIVATE qcu_ends qcu_live_ends(const qcu_context *context) {
    const qcu_ends ends = {
        {qcu_is_bounded(context),
         context->geometry.global[3] - 1 - (context->time_boundary.kind == QCU_TIME_OPEN)}};
    return ends;
}

QCU_PRIVATE qcu_ends qcu_stored_ends(const qcu_context *context) {
    const qcu_ends ends = {{0, context->geometry.global[3] - 1}};
    return ends;
}

/* t may lie outside the lattice, where a periodic one has its images. */
QCU_PRIVATE bool qcu_is_live(const qcu_context *context, int t) {
    const qcu_ends live = qcu_live_ends(context);
    return !qcu_is_bounded(context) || (t >= live.slice[0] && t <= live.slice[1]);
}

QCU_PRIVATE double qcu_slice_volume(const qcu_context *context) {
    return qcu_global_volume(context) / context->geometry.global[3];
}

QCU_PRIVATE double qcu_live_volume(const qcu_context *context) {
    const qcu_ends live = qcu_live_ends(context);
    return qcu_slice_volume(context) * (live.slice[1] - live.slice[0] + 1);
}

/* For calls that know no boundaries. */
QCU_PRIVATE bool qcu_check_periodic(qcu_context *context, const char *what) {
    return QCU_CHECK(context, !qcu_is_bounded(context), QCU_ERROR_UNSUPPORTED,
                     "%s needs a periodic lattice, but this one is %s in time", what,
                     qcu_time_kind_name(context->time_boundary.kind));
}

#endif
