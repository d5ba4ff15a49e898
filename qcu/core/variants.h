/* The variant axes: storage, gauge group and link form, each as one list. Enumerators, sizes, names
 * and the choice of a kernel at run time all expand from the lists.
 *
 * A template is ordinary C that each_storage.h, each_colour.h or each_precision.h includes once for
 * each entry. No macro can expand to an #include, so those files have a block for each entry, with
 * the types that its template sees. QCU_PICK does not compile if an entry lacks its block. */
#ifndef QCU_CORE_VARIANTS_H
#define QCU_CORE_VARIANTS_H

#include "config.h"

/* X(enumerator, one-lane tag, all-lanes tag, bytes per real, largest error of a compressed link) */
#define QCU_STORAGE_F64(X, ...) X(QCU_F64, f64, v64, 8, 1e-14, __VA_ARGS__)
#define QCU_STORAGE_F32(X, ...) X(QCU_F32, f32, v32, 4, 2e-6, __VA_ARGS__)
#define QCU_STORAGE_I16(X, ...) X(QCU_I16, i16, v16, 2, 3e-4, __VA_ARGS__)
#define QCU_STORAGE_LIST(X, ...)                                                                   \
    QCU_STORAGE_F64(X, __VA_ARGS__) QCU_STORAGE_F32(X, __VA_ARGS__) QCU_STORAGE_I16(X, __VA_ARGS__)

/* 16-bit fixed point computes in f32, and goes with it. */
#ifdef QCU_WITHOUT_F32
#define QCU_WITH_F32 0
#define QCU_IF_F32(...)
#else
#define QCU_WITH_F32 1
#define QCU_IF_F32(...) __VA_ARGS__
#endif
#if defined(QCU_WITHOUT_F32) || defined(QCU_WITHOUT_I16)
#define QCU_WITH_I16 0
#define QCU_IF_I16(...)
#else
#define QCU_WITH_I16 1
#define QCU_IF_I16(...) __VA_ARGS__
#endif
#if defined(QCU_WITHOUT_F32) || defined(QCU_WITHOUT_SOLVERS) || defined(QCU_WITHOUT_MULTIGRID)
#define QCU_WITH_MULTIGRID 0
#else
#define QCU_WITH_MULTIGRID 1
#endif

#define QCU_BUILT_FLOAT_LIST(X, ...)                                                               \
    QCU_STORAGE_F64(X, __VA_ARGS__) QCU_IF_F32(QCU_STORAGE_F32(X, __VA_ARGS__))
#define QCU_BUILT_STORAGE_LIST(X, ...)                                                             \
    QCU_BUILT_FLOAT_LIST(X, __VA_ARGS__) QCU_IF_I16(QCU_STORAGE_I16(X, __VA_ARGS__))

#ifdef QCU_WITHOUT_SU3
#define QCU_IF_SU3(...)
#else
#define QCU_IF_SU3(...) __VA_ARGS__
#endif
#ifdef QCU_WITHOUT_SU2
#define QCU_IF_SU2(...)
#else
#define QCU_IF_SU2(...) __VA_ARGS__
#endif

/* clang-format off */
/* X(colours, tag) */
#define QCU_COLOUR_LIST(X, ...) QCU_IF_SU3(X(3, su3, __VA_ARGS__)) QCU_IF_SU2(X(2, su2, __VA_ARGS__))

/* X(reals per link), smallest first */
#define QCU_LINK_FORMS_su3(X, ...) X(8, __VA_ARGS__) X(12, __VA_ARGS__) X(18, __VA_ARGS__)
#define QCU_LINK_FORMS_su2(X, ...) X(4, __VA_ARGS__) X(8, __VA_ARGS__)
#define QCU_LINK_FORM_LIST(...) QCU_PASTE(QCU_LINK_FORMS_, QCU_GROUP, , )(__VA_ARGS__)
/* clang-format on */
enum { QCU_MOST_LINK_FORMS = 3 };

#define QCU_STORAGE_ENUMERATOR(id, ...) id,
typedef enum qcu_storage {
    QCU_STORAGE_DEFAULT,
    QCU_STORAGE_LIST(QCU_STORAGE_ENUMERATOR, ~) QCU_STORAGE_END
} qcu_storage;

#define QCU_STORAGE_BYTES_CASE(id, one, all, bytes, error, storage) (storage) == (id) ? (bytes):
QCU_INLINE int qcu_storage_bytes(qcu_storage storage) {
    return QCU_STORAGE_LIST(QCU_STORAGE_BYTES_CASE, storage) 8;
}

#define QCU_STORAGE_NAME_CASE(id, one, all, bytes, error, storage) (storage) == (id) ? #one:
QCU_INLINE const char *qcu_storage_name(qcu_storage storage) {
    return QCU_STORAGE_LIST(QCU_STORAGE_NAME_CASE, storage) "auto";
}

/* Names inside a template:
 *   QCU_R(cmul)   qcu_cmul_f32       arithmetic on the template's number type
 *   QCU_C(mul)    qcu_su3_mul_f32    the same, for its gauge group
 *   QCU_K(load)   qcu_su3_load_f32   accessors and kernels for its storage
 *   QCU_D(mul)    qcu_su3_mul_f64    its gauge group in scalar double precision */
#define QCU_PASTE_NOW(a, b, c, d) a##b##c##d
#define QCU_PASTE(a, b, c, d) QCU_PASTE_NOW(a, b, c, d)
#define QCU_R(name) QCU_PASTE(qcu, , _##name##_, QCU_NUMBER)
#define QCU_C(name) QCU_PASTE(qcu_, QCU_GROUP, _##name##_, QCU_NUMBER)
#define QCU_K(name) QCU_PASTE(qcu_, QCU_GROUP, _##name##_, QCU_STORED)
#define QCU_D(name) QCU_PASTE(qcu_, QCU_GROUP, _##name##_, f64)

/* The instance of QCU_K(name) for colours and a storage known at run time, with its own type; NULL
 * if the build leaves it out. The macro says for what the template was included: */
/* clang-format off */
#define QCU_PICK(name, colours, storage)       /* every storage, on one lane */                    \
    QCU_PICK_AMONG(QCU_BUILT_STORAGE_LIST, QCU_PICK_ONE, _##name##_, colours, storage)
#define QCU_PICK_LANES(name, colours, storage) /* with QCU_ALL_LANES */                            \
    QCU_PICK_AMONG(QCU_BUILT_STORAGE_LIST, QCU_PICK_ALL, _##name##_, colours, storage)
#define QCU_PICK_FLOAT(name, colours, storage) /* with QCU_ONLY_FLOATS */                          \
    QCU_PICK_AMONG(QCU_BUILT_FLOAT_LIST, QCU_PICK_ONE, _##name##_, colours, storage)
#define QCU_PICK_F64(name, colours)            /* with QCU_ONLY_F64 */                             \
    QCU_PICK_AMONG(QCU_STORAGE_F64, QCU_PICK_ONE, _##name##_, colours, QCU_F64)
#define QCU_PICK_LANES_F64(name, colours)      /* with QCU_ALL_LANES and QCU_ONLY_F64 */           \
    QCU_PICK_AMONG(QCU_STORAGE_F64, QCU_PICK_ALL, _##name##_, colours, QCU_F64)

#define QCU_PICK_AMONG(...) (QCU_COLOUR_LIST(QCU_PICK_GROUP, __VA_ARGS__) NULL)
#define QCU_PICK_GROUP(count, group, list, choice, name, colours, storage)                         \
    (colours) == (count) ? (list(choice, group, name, storage) NULL) :
#define QCU_PICK_ONE(id, one, all, bytes, error, group, name, storage)                             \
    (storage) == (id) ? &qcu_##group##name##one :
#define QCU_PICK_ALL(id, one, all, bytes, error, group, name, storage)                             \
    (storage) == (id) ? &qcu_##group##name##all :
/* clang-format on */

#endif
