/* The subscripts of an einsum. Labels 0 to 51 are the letters, in ASCII's order; those after them
 * are the axes under an ellipsis, aligned at their ends. */
#ifndef QCU_TENSOR_SUBSCRIPTS_H
#define QCU_TENSOR_SUBSCRIPTS_H

#include "tensor.h"

#define QCU_ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
enum { QCU_LETTERS = 52, QCU_LABELS = QCU_LETTERS + QCU_MAX_RANK };

/* A tensor, with the step in entries that each label makes: 0 for one that it lacks. */
typedef struct qcu_labelled {
    qcu_tensor tensor;
    int stride[QCU_LABELS];
    bool conjugated;
} qcu_labelled;

typedef struct qcu_subscripts {
    qcu_context *context;
    const char *text, *at;
    int extent[QCU_LABELS], uses[QCU_LABELS];
} qcu_subscripts;

/* A check whose message shows the text around `place`. */
#define QCU_CHECK_AT(s, place, condition, status, format, ...)                                     \
    QCU_CHECK((s)->context, condition, status, "%s: " format, qcu_text_around(s, place).text,      \
              __VA_ARGS__)
#define QCU_SYNTAX_AT(s, place, condition, cause)                                                  \
    QCU_CHECK_AT(s, place, condition, QCU_ERROR_ARGUMENT, "%s", cause)

QCU_PRIVATE qcu_phrase qcu_text_around(const qcu_subscripts *s, const char *place) {
    const int before = place - s->text < 40 ? (int)(place - s->text) : 40;
    qcu_phrase around;
    snprintf(around.text, sizeof around.text, "character %td of subscripts, \"%.*s<HERE>%.40s\"",
             place - s->text + 1, before, place - before, place);
    return around;
}

/* Takes this token, and the blanks after it, if it is next. */
QCU_PRIVATE bool qcu_take_token(qcu_subscripts *s, const char *token) {
    const bool found = strncmp(s->at, token, strlen(token)) == 0;
    if (found)
        s->at += strlen(token) + strspn(s->at + strlen(token), " \t\r\n");
    return found;
}

/* The indices as written: where each letter stands, and how many precede an ellipsis, or -1. */
typedef struct qcu_indices {
    const char *start, *place[QCU_LETTERS];
    int letters, ellipsis;
} qcu_indices;

QCU_PRIVATE bool qcu_read_indices(qcu_subscripts *s, qcu_indices *w) {
    bool ok = true;
    w->start = s->at;
    w->letters = 0;
    w->ellipsis = -1;
    while (ok && *s->at && strchr(QCU_ALPHABET ".", *s->at))
        if (*s->at == '.') {
            ok = QCU_SYNTAX_AT(
                s, s->at, w->ellipsis < 0 && qcu_take_token(s, "..."),
                "dots come as one ellipsis of three; the lattice's axes are not written");
            w->ellipsis = w->letters;
        } else {
            ok = QCU_SYNTAX_AT(s, s->at, w->letters < QCU_MAX_RANK,
                               "a tensor has at most 8 indices");
            w->place[w->letters++] = s->at++;
            qcu_take_token(s, "");
        }
    return ok;
}

/* The label of axis i if `hidden` axes lie under the ellipsis, and where it was written. */
QCU_PRIVATE int qcu_label_of_axis(const qcu_indices *w, int hidden, int i, const char **place) {
    const char *alphabet = QCU_ALPHABET;
    const int beyond = w->ellipsis < 0 ? -1 : i - w->ellipsis;
    const bool under = beyond >= 0 && beyond < hidden;
    *place = under ? w->start : w->place[beyond < 0 ? i : i - hidden];
    return under ? QCU_LABELS - hidden + beyond : (int)(strchr(alphabet, **place) - alphabet);
}

QCU_PRIVATE void qcu_attach_labels(qcu_labelled *t, const qcu_indices *w) {
    const int *shape = t->tensor.params.shape, rank = t->tensor.rank;
    const char *place = NULL;
    for (int i = rank - 1, stride = 1; i >= 0; stride *= shape[i--])
        t->stride[qcu_label_of_axis(w, rank - w->letters, i, &place)] += shape[i] > 1 ? stride : 0;
}

/* With the comma after it. An axis of length 1 stretches to the other operands', but not within a
 * trace. */
QCU_PRIVATE bool qcu_read_operand(qcu_subscripts *s, int number, int count, qcu_labelled *operand) {
    const int rank = operand->tensor.rank;
    int own_extent[QCU_LABELS] = {0};
    qcu_indices w;
    bool ok = qcu_read_indices(s, &w);
    operand->conjugated = qcu_take_token(s, "*");
    const char *end = s->at, *place = NULL;
    ok = ok &&
         QCU_SYNTAX_AT(s, end, !*end || *end == ',' || strncmp(end, "->", 2) == 0,
                       operand->conjugated ? "after * comes a comma or ->"
                                           : "expected a letter, ..., *, a comma or ->") &&
         QCU_CHECK_AT(s, w.start, w.ellipsis < 0 ? w.letters == rank : w.letters <= rank,
                      QCU_ERROR_MISMATCH, "%d indices, but operands[%d] has rank %d", w.letters,
                      number, rank);
    for (int i = 0; ok && i < rank; ++i) {
        const int label = qcu_label_of_axis(&w, rank - w.letters, i, &place),
                  length = operand->tensor.params.shape[i],
                  known = own_extent[label]                    ? own_extent[label]
                          : length > 1 && s->extent[label] > 1 ? s->extent[label]
                                                               : length;
        ok = QCU_CHECK_AT(s, place, known == length, QCU_ERROR_MISMATCH,
                          "axis %d of operands[%d] has length %d, but this index had %d", i, number,
                          length, known);
        own_extent[label] = length;
        s->extent[label] = length > s->extent[label] ? length : s->extent[label];
        ++s->uses[label];
    }
    if (ok)
        qcu_attach_labels(operand, &w);
    return ok && QCU_CHECK_AT(s, end, qcu_take_token(s, ",") == (number + 1 < count),
                              QCU_ERROR_MISMATCH, "%s operands than count, which is %d",
                              number + 1 < count ? "fewer" : "more", count);
}

/* Gives it its shape. Without ->, it has the ellipsis and then the letters that stand once. */
QCU_PRIVATE bool qcu_read_result(qcu_subscripts *s, qcu_labelled *result) {
    qcu_indices w = {s->at, {NULL}, 0, 0};
    qcu_tensor *t = &result->tensor;
    const char *place = NULL;
    int hidden = 0;
    for (int label = 0; label < QCU_LABELS; ++label)
        if (label >= QCU_LETTERS)
            hidden += s->uses[label] > 0;
        else if (s->uses[label] == 1)
            w.place[w.letters++] = &QCU_ALPHABET[label];
    bool ok =
        (!qcu_take_token(s, "->") || qcu_read_indices(s, &w)) &&
        QCU_SYNTAX_AT(s, s->at, !*s->at, "the result has only letters and ...") &&
        QCU_CHECK_AT(s, w.start, hidden == 0 || w.ellipsis >= 0, QCU_ERROR_ARGUMENT,
                     "the result needs ... for the %d axes that the operands have under theirs",
                     hidden) &&
        QCU_SYNTAX_AT(s, w.start, hidden + w.letters <= QCU_MAX_RANK,
                      "the result has more than 8 indices");
    for (int i = 0; ok && i < hidden + w.letters; ++i) {
        const int label = qcu_label_of_axis(&w, hidden, i, &place);
        ok = QCU_SYNTAX_AT(s, place, s->uses[label] > 0,
                           s->uses[label] ? "the result has this index twice"
                                          : "no operand has this index");
        s->uses[label] = -1;
        t->params.shape[i] = s->extent[label];
    }
    ok = ok && qcu_count_entries(s->context, &t->params, t);
    if (ok)
        qcu_attach_labels(result, &w);
    return ok;
}

#endif
