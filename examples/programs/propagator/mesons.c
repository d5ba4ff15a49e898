#include "mesons.h"

/* X(name, the bits of x y z t in the product K) */
/* clang-format off */
#define MESON_LIST(X)                                                                              \
    X("g5", 0) X("gtg5", 8) X("gx", 14) X("gy", 13) X("gz", 11)                                    \
    X("gxgt", 6) X("gygt", 5) X("gzgt", 3) X("1", 15) X("gt", 7)                                   \
    X("gxg5", 1) X("gyg5", 2) X("gzg5", 4) X("gygz", 9) X("gxgz", 10) X("gxgy", 12)
/* clang-format on */
#define MESON_NAME(name, bits) name,
#define MESON_BITS(name, bits) bits,

const char *const meson_names[MESONS] = {MESON_LIST(MESON_NAME)};

qcu_status propagator_create(qcu_context *context, qcu_tensor **propagator) {
    const int colours = qcu_context_describe(context).colours;
    return qcu_tensor_create(context, &(qcu_tensor_params){.shape = {4, colours, 4, colours}},
                             propagator);
}

qcu_status propagator_store(qcu_context *context, qcu_tensor *propagator, int first_column,
                            const qcu_spinor *solutions) {
    const int colours = qcu_context_describe(context).colours;
    const qcu_tensor_params batch = {.shape = {qcu_spinor_describe(solutions).columns, 4, colours}};
    qcu_tensor *columns = NULL;
    qcu_status status =
        qcu_tensor_view(context, propagator, 4 * colours * first_column, &batch, &columns);
    if (status == QCU_OK)
        status = qcu_tensor_from_spinor(context, columns, solutions);
    qcu_tensor_destroy(columns);
    return status;
}

/* A row of a product of gamma matrices has one entry. Gives its column, and its power of i. */
static int gamma_entry(int bits, int row, int *power) {
    *power = 0;
    for (int mu = 0; mu < 4; ++mu) {
        if (!(bits >> mu & 1))
            continue;
        const int upper = row < 2 ? row : qcu_gamma_column(mu, 0) != row,
                  own = qcu_gamma_is_imaginary(mu) + 2 * qcu_gamma_is_negative(mu, upper);
        *power += row < 2 ? own : 4 - own;
        row = row < 2 ? qcu_gamma_column(mu, row) : upper;
    }
    return row;
}

/* The device sums S_ab S*_cd over colours and each slice, which holds all channels. */
qcu_status measure_mesons(qcu_context *context, const qcu_tensor *quark,
                          const qcu_tensor *antiquark, qcu_complex_f64 *pairs,
                          double *correlators) {
    static const int products[MESONS] = {MESON_LIST(MESON_BITS)};
    const qcu_tensor *const lines[] = {quark, antiquark};
    const int slices = qcu_context_describe(context).lattice[3];
    const qcu_status status =
        qcu_einsum_slices(context, "bjai,djci*->abcd", 2, lines, (int64_t)256 * slices, pairs);
    for (int n = 0; status == QCU_OK && n < MESONS * slices; ++n) {
        correlators[n] = 0;
        for (int c = 0; c < 4; ++c)
            for (int d = 0; d < 4; ++d) {
                int sink = 0, source = 0;
                const int a = gamma_entry(products[n / slices], c, &sink),
                          b = gamma_entry(products[n / slices], d, &source);
                correlators[n] +=
                    qcu_crotate_f64(sink + 3 * source,
                                    pairs[256 * (n % slices) + 64 * a + 16 * b + 4 * c + d])
                        .re;
            }
    }
    return status;
}
