#include "channels.h"

/* What a channel asks of the quarks. */
typedef enum channel_need { ANY_QUARKS, THREE_COLOURS, TWO_COLOURS, GORKOV_FIELDS } channel_need;

/* X(name, need, kind, sink, source). A k in the products takes the mean over x, y and z. */
/* clang-format off */
#define CHANNEL_LIST(X)                                                                            \
    X("pion", ANY_QUARKS, QCU_MESON, "5", "5")                                                     \
    X("rho", ANY_QUARKS, QCU_MESON, "k", "k")                                                      \
    X("axial", ANY_QUARKS, QCU_MESON, "t5", "5")                                                   \
    X("nucleon", THREE_COLOURS, QCU_MESON, "nucleon", "")                                          \
    X("delta", THREE_COLOURS, QCU_MESON, "delta", "")                                              \
    X("scalar", ANY_QUARKS, QCU_MESON, "1", "1")                                                   \
    X("a1", ANY_QUARKS, QCU_MESON, "k5", "5k")                                                     \
    X("diquark", TWO_COLOURS, QCU_DIQUARK, "5", "5")                                               \
    X("antidiquark", TWO_COLOURS, QCU_ANTIDIQUARK, "5", "5")                                       \
    X("higgs", GORKOV_FIELDS, QCU_HIGGS, "5", "5")                                                 \
    X("goldstone", GORKOV_FIELDS, QCU_GOLDSTONE, "5", "5")

/* X(name, Gamma) */
#define MESON_LIST(X)                                                                              \
    X("g5", "5") X("gtg5", "t5") X("gx", "x") X("gy", "y") X("gz", "z")                            \
    X("gxgt", "xt") X("gygt", "yt") X("gzgt", "zt") X("1", "1") X("gt", "t")                       \
    X("gxg5", "x5") X("gyg5", "y5") X("gzg5", "z5") X("gygz", "yz") X("gxgz", "xz") X("gxgy", "xy")
/* clang-format on */
#define NAME(name, ...) name,
#define REST(name, ...) {__VA_ARGS__},

const char *const channel_names[CHANNELS] = {CHANNEL_LIST(NAME)}, *const meson_names[MESONS] = {
                                                                      MESON_LIST(NAME)};

static const struct {
    channel_need need;
    qcu_pair_kind kind;
    char sink[8], source[8];
} channels[CHANNELS] = {CHANNEL_LIST(REST)};

const char *channel_obstacle(int channel, int colours, qcu_spinor_kind kind, double twist) {
    const channel_need need = channels[channel].need;
    if (need == THREE_COLOURS && colours != 3)
        return "needs three colours; with two the baryon is the diquark";
    if (need > THREE_COLOURS && colours != 2)
        return "is a hadron only with two colours";
    if (need == GORKOV_FIELDS && kind != QCU_GORKOV)
        return "needs --diquark";
    if (need == THREE_COLOURS && twist != 0)
        return "does not exist with a twist, where the two flavours differ";
    if (need == TWO_COLOURS && twist != 0 && kind != QCU_GORKOV)
        return "needs both flavours if there is a twist; add --diquark 0";
    return NULL;
}

static qcu_gamma gamma_along(const char product[8], int axis) {
    char text[8];
    for (int i = 0; i < 8; ++i)
        text[i] = product[i] == 'k' ? "xyz"[axis] : product[i];
    return qcu_gamma_of(text);
}

qcu_status contract_channel(qcu_context *context, int channel, quark_lines lines,
                            const qcu_momentum_list *momenta, qcu_complex_f64 *correlators) {
    const qcu_propagator *s = lines.quark, *other = lines.antiquark;
    const char *sink = channels[channel].sink;
    if (channels[channel].need == THREE_COLOURS) {
        const qcu_baryon baryon = *sink == 'n' ? qcu_nucleon() : qcu_delta();
        return qcu_contract_baryon(context, (const qcu_propagator *[]){s, s, s}, &baryon, momenta,
                                   correlators);
    }
    qcu_pair_kind kind = channels[channel].kind;
    if (kind != QCU_MESON && qcu_spinor_describe(s->columns).kind == QCU_FOUR_SPIN) {
        s = other = kind == QCU_DIQUARK ? lines.quark : lines.antiquark;
        kind = QCU_DIQUARK;
    }
    const int terms = *sink == 'k' ? 3 : 1,
              each = momenta->count * qcu_context_describe(context).lattice[3];
    qcu_meson mesons[3];
    for (int k = 0; k < terms; ++k)
        mesons[k] =
            (qcu_meson){gamma_along(sink, k), gamma_along(channels[channel].source, k), kind};
    const qcu_status status =
        qcu_contract_mesons(context, s, other, terms, mesons, momenta, correlators);
    for (int n = 0; status == QCU_OK && terms == 3 && n < each; ++n)
        correlators[n] = qcu_cscale_f64(
            1.0 / 3, qcu_cadd_f64(correlators[n],
                                  qcu_cadd_f64(correlators[n + each], correlators[n + 2 * each])));
    return status;
}

qcu_status contract_local_mesons(qcu_context *context, quark_lines lines,
                                 qcu_complex_f64 *correlators) {
    static const char products[MESONS][3] = {MESON_LIST(REST)};
    qcu_meson mesons[MESONS];
    for (int i = 0; i < MESONS; ++i)
        mesons[i] = (qcu_meson){qcu_gamma_of(products[i]),
                                qcu_gamma_adjoint(qcu_gamma_of(products[i])), QCU_MESON};
    return qcu_contract_mesons(context, lines.quark, lines.antiquark, MESONS, mesons, NULL,
                               correlators);
}
