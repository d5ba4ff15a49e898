/* The subscripts of an einsum. Labels 0 to 51 are the letters, in ASCII's order; those after them
 * are the axes under an ellipsis, aligned at their ends. */
#ifndef QCU_TENSOR_SUBSCRIPTS_H
#define QCU_TENSOR_SUBSCRIPTS_H

#include "../core/error.h"
#include "api.h"

enum { QCU_LETTERS = 52, QCU_LABELS = QCU_LETTERS + QCU_MAX_RANK };

/* An operand or the result. The caller sets an operand's shape and rank. */
typedef struct qcu_indices {
    int shape[QCU_MAX_RANK], rank;
    int label[QCU_MAX_RANK];
    bool conjugated;
} qcu_indices;

typedef struct qcu_subscripts {
    qcu_error *error;
    const char *text, *at;
    int extent[QCU_LABELS], uses[QCU_LABELS];
    qcu_indices result;
} qcu_subscripts;

/* Records the cause, with the text around `place`. Always false. */
__attribute__((format(printf, 4, 5))) QCU_PRIVATE bool
qcu_refuse_subscripts(const qcu_subscripts *s, qcu_status status, const char *place,
                      const char *format, ...) {
    char cause[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const int before = place - s->text < 40 ? (int)(place - s->text) : 40;
    return QCU_FAIL(s->error, status, "character %td of subscripts, \"%.*s<HERE>%.40s\": %s",
                    place - s->text + 1, before, place - before, place, cause);
}

/* Takes this token, and the blanks after it, if it is next. */
QCU_PRIVATE bool qcu_take_token(qcu_subscripts *s, const char *token) {
    const bool found = strncmp(s->at, token, strlen(token)) == 0;
    if (found)
        s->at += strlen(token) + strspn(s->at + strlen(token), " \t\r\n");
    return found;
}

/* The indices as written: `ellipsis` letters stand before one, or it is -1. */
typedef struct qcu_written {
    int label[QCU_MAX_RANK], letters, ellipsis;
    const char *place[QCU_MAX_RANK], *start;
} qcu_written;

QCU_PRIVATE bool qcu_read_indices(qcu_subscripts *s, qcu_written *w) {
    w->start = s->at;
    w->letters = 0;
    w->ellipsis = -1;
    for (;;) {
        const char *place = s->at, c = *place;
        const int letter = c >= 'A' && c <= 'Z'   ? c - 'A'
                           : c >= 'a' && c <= 'z' ? 26 + c - 'a'
                                                  : -1;
        if (letter >= 0 && w->letters == QCU_MAX_RANK)
            return qcu_refuse_subscripts(s, QCU_ERROR_ARGUMENT, place,
                                         "a tensor has at most %d indices", QCU_MAX_RANK);
        if (letter >= 0) {
            w->place[w->letters] = s->at++;
            w->label[w->letters++] = letter;
            qcu_take_token(s, "");
        } else if (c != '.') {
            return true;
        } else if (w->ellipsis >= 0 || !qcu_take_token(s, "...")) {
            return qcu_refuse_subscripts(
                s, QCU_ERROR_ARGUMENT, place,
                "dots come as one ellipsis of three; the lattice's axes are not written");
        } else {
            w->ellipsis = w->letters;
        }
    }
}

/* Fills in the labels, with `hidden` axes under the ellipsis, and where each was written. */
QCU_PRIVATE void qcu_spell_out(const qcu_written *w, int hidden, qcu_indices *indices,
                               const char *places[QCU_MAX_RANK]) {
    for (int i = 0; i < indices->rank; ++i) {
        const int beyond = w->ellipsis < 0 ? -1 : i - w->ellipsis,
                  letter = beyond < 0 ? i : i - hidden;
        const bool under = beyond >= 0 && beyond < hidden;
        indices->label[i] = under ? QCU_LABELS - hidden + beyond : w->label[letter];
        places[i] = under ? w->start : w->place[letter];
    }
}

/* An axis of length 1 stretches to the other operands', but not within a trace. */
QCU_PRIVATE bool qcu_read_operand(qcu_subscripts *s, int number, qcu_indices *operand) {
    qcu_written w;
    const char *places[QCU_MAX_RANK];
    if (!qcu_read_indices(s, &w))
        return false;
    operand->conjugated = qcu_take_token(s, "*");
    if (*s->at && *s->at != ',' && strncmp(s->at, "->", 2) != 0)
        return qcu_refuse_subscripts(s, QCU_ERROR_ARGUMENT, s->at,
                                     operand->conjugated
                                         ? "after * comes a comma or ->"
                                         : "expected a letter, ..., *, a comma or ->");
    if (w.ellipsis < 0 ? w.letters != operand->rank : w.letters > operand->rank)
        return qcu_refuse_subscripts(s, QCU_ERROR_MISMATCH, w.start,
                                     "%d indices, but operands[%d] has rank %d", w.letters, number,
                                     operand->rank);
    qcu_spell_out(&w, operand->rank - w.letters, operand, places);
    for (int i = 0; i < operand->rank; ++i) {
        const int label = operand->label[i], length = operand->shape[i];
        int known = length > 1 && s->extent[label] > 1 ? s->extent[label] : length;
        for (int j = 0; j < i; ++j)
            known = operand->label[j] == label ? operand->shape[j] : known;
        if (known != length)
            return qcu_refuse_subscripts(
                s, QCU_ERROR_MISMATCH, places[i],
                "axis %d of operands[%d] has length %d, but this index had %d", i, number, length,
                known);
        s->extent[label] = length > s->extent[label] ? length : s->extent[label];
        ++s->uses[label];
    }
    return true;
}

/* Without ->, the result has the ellipsis and then the letters that stand once. */
QCU_PRIVATE bool qcu_read_result(qcu_subscripts *s) {
    qcu_written w = {{0}, 0, 0, {NULL}, s->at};
    const char *places[QCU_MAX_RANK];
    int hidden = 0, single = 0;
    for (int label = QCU_LETTERS; label < QCU_LABELS; ++label)
        hidden += s->uses[label] > 0;
    if (!qcu_take_token(s, "->")) {
        for (int label = 0; label < QCU_LETTERS; ++label)
            if (s->uses[label] == 1 && single++ < QCU_MAX_RANK) {
                w.place[w.letters] = s->at;
                w.label[w.letters++] = label;
            }
    } else if (!qcu_read_indices(s, &w)) {
        return false;
    }
    if (*s->at)
        return qcu_refuse_subscripts(s, QCU_ERROR_ARGUMENT, s->at,
                                     "the result has only letters and ...");
    if (hidden > 0 && w.ellipsis < 0)
        return qcu_refuse_subscripts(
            s, QCU_ERROR_ARGUMENT, w.start,
            "the result needs ... for the %d axes that the operands have under theirs", hidden);
    if (hidden + w.letters > QCU_MAX_RANK || single > QCU_MAX_RANK)
        return qcu_refuse_subscripts(s, QCU_ERROR_ARGUMENT, w.start,
                                     "the result has more than %d indices", QCU_MAX_RANK);
    s->result.rank = hidden + w.letters;
    qcu_spell_out(&w, hidden, &s->result, places);
    for (int i = 0; i < s->result.rank; ++i) {
        const int label = s->result.label[i];
        if (s->uses[label] <= 0)
            return qcu_refuse_subscripts(s, QCU_ERROR_ARGUMENT, places[i],
                                         s->uses[label] ? "the result has this index twice"
                                                        : "no operand has this index");
        s->uses[label] = -1;
        s->result.shape[i] = s->extent[label];
    }
    return true;
}

/* `s` starts zeroed. */
QCU_PRIVATE bool qcu_parse_subscripts(qcu_error *error, const char *text, int count,
                                      qcu_indices *operands, qcu_subscripts *s) {
    s->error = error;
    s->text = s->at = text;
    qcu_take_token(s, "");
    for (int i = 0; i < count; ++i) {
        if (!qcu_read_operand(s, i, &operands[i]))
            return false;
        const char *end = s->at;
        if (qcu_take_token(s, ",") != (i + 1 < count))
            return qcu_refuse_subscripts(s, QCU_ERROR_MISMATCH, end,
                                         "%s operands than count, which is %d",
                                         i + 1 < count ? "fewer" : "more", count);
    }
    return qcu_read_result(s);
}

#endif
