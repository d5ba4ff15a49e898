/* Spinors, gauge fields and fields of any shape, and their exchange with a caller's arrays. A field
 * holds this rank's sites in an order of qcu's own; a qcu_layout says how the caller's lie. */
#ifndef QCU_FIELD_API_H
#define QCU_FIELD_API_H

#include "../lattice/api.h"
#include "layout.h"

typedef struct qcu_field qcu_field;
typedef qcu_field qcu_spinor;
typedef struct qcu_gauge qcu_gauge;

/* What a field holds at a site: `copies` of `reals` numbers each. A spinor has 8 N reals, and a
 * Gor'kov field two copies of those. */
typedef struct qcu_site_shape {
    int reals, copies;
} qcu_site_shape;

/* A site is even if x + y + z + t is. */
typedef enum qcu_sites { QCU_ALL_SITES, QCU_EVEN_SITES, QCU_ODD_SITES } qcu_sites;

typedef struct qcu_field_params {
    qcu_site_shape shape; /* reals is even, and at most 24 in 16 bits; copies defaults to 1 */
    qcu_storage storage;  /* default f64 */
    qcu_sites sites;
    int columns; /* a batch of this many fields; default 1 */
} qcu_field_params;

/* A zero field of any shape, for the BLAS calls, noise, slice norms, import and export. A spinor is
 * a field of one shape, and these five calls do what their qcu_spinor_ namesakes do. */
QCU_API qcu_status qcu_field_create(qcu_context *context, const qcu_field_params *params,
                                    qcu_field **field);
QCU_API void qcu_field_destroy(qcu_field *field);
QCU_API qcu_field_params qcu_field_describe(const qcu_field *field);
QCU_API qcu_field *qcu_field_part(qcu_field *field, qcu_sites sites);
QCU_API qcu_field *qcu_field_column(qcu_field *field, int column);

/* One column, by default as [site][copy][complex number]. row_stride leads from a copy to the next,
 * and colour_stride from a number to the next; there is no spin basis. */
QCU_API qcu_status qcu_field_import(qcu_context *context, qcu_field *field, const void *array,
                                    const qcu_layout *layout);
QCU_API qcu_status qcu_field_export(qcu_context *context, const qcu_field *field, void *array,
                                    const qcu_layout *layout);

/* A Gor'kov field has eight spins: 0 to 3 are its upper half, 4 to 7 its lower. Two colours only.
 */
typedef enum qcu_spinor_kind { QCU_FOUR_SPIN, QCU_GORKOV } qcu_spinor_kind;

typedef struct qcu_spinor_params {
    qcu_storage storage; /* default f64 */
    qcu_sites sites;
    int columns; /* a batch of this many fields; default 1 */
    qcu_spinor_kind kind;
} qcu_spinor_params;

/* S from one source, as a batch on all sites in f64: column N s + c is for the source's spin s and
 * colour c. <qcu/measure.h> makes and contracts it, and <qcu/io.h> stores it. */
typedef struct qcu_propagator {
    qcu_spinor *columns;
    int source[4];           /* the site from which the phases of momenta count */
    qcu_complex_f64 diquark; /* the j of a Gor'kov propagator's operator */
} qcu_propagator;

/* A zero field. NULL params give f64 on all sites. */
QCU_API qcu_status qcu_spinor_create(qcu_context *context, const qcu_spinor_params *params,
                                     qcu_spinor **spinor);
QCU_API void qcu_spinor_destroy(qcu_spinor *spinor);
QCU_API qcu_spinor_params qcu_spinor_describe(const qcu_spinor *spinor);

/* These sites of the field, sharing its memory and lifetime; NULL if it lacks them. */
QCU_API qcu_spinor *qcu_spinor_part(qcu_spinor *spinor, qcu_sites sites);

/* The same for one column of a batch. Import, export, and point and wall sources take one. */
QCU_API qcu_spinor *qcu_spinor_column(qcu_spinor *spinor, int column);

/* A code's axes, site order, basis and formats, for spinors, links and clover terms alike. The
 * caller adds precision, site table and padding. An unknown code gives a layout that is refused. */
QCU_API qcu_layout qcu_layout_preset(qcu_host_code code);

/* A NULL layout is the zeroed one. Export leaves the gaps of a padded array as they are. */
QCU_API qcu_status qcu_spinor_import(qcu_context *context, qcu_spinor *spinor, const void *array,
                                     const qcu_layout *layout);
QCU_API qcu_status qcu_spinor_export(qcu_context *context, const qcu_spinor *spinor, void *array,
                                     const qcu_layout *layout);

/* norms[i] = sum of |psi|^2 over the sites with global coordinate i along `axis` (3 is time), and
 * over all columns. The field may have any shape. */
QCU_API qcu_status qcu_spinor_slice_norms(qcu_context *context, const qcu_spinor *spinor, int axis,
                                          double *norms);

/* 1 in one component at global site x, or on all of time slice t; zero elsewhere. */
QCU_API qcu_status qcu_source_point(qcu_context *context, qcu_spinor *spinor, const int x[4],
                                    int spin, int colour);
QCU_API qcu_status qcu_source_wall(qcu_context *context, qcu_spinor *spinor, int t, int spin,
                                   int colour);

/* Noise with <|z|^2> = 1 in every component: complex Gaussian, +-1, or (+-1 +- i)/sqrt 2.
 * Each column takes a draw. The field may have any shape; a spinor stays zero on dead slices. */
typedef enum qcu_noise { QCU_NOISE_GAUSSIAN, QCU_NOISE_Z2, QCU_NOISE_COMPLEX_Z2 } qcu_noise;
QCU_API qcu_status qcu_source_noise(qcu_context *context, qcu_field *field, qcu_noise noise,
                                    qcu_random *random);

/* Unit links. They are kept in f64 exactly as imported, in SU(N) or not. */
QCU_API qcu_status qcu_gauge_create(qcu_context *context, qcu_gauge **gauge);
QCU_API void qcu_gauge_destroy(qcu_gauge *gauge);

/* Grows whenever the links change. */
QCU_API uint64_t qcu_gauge_version(const qcu_gauge *gauge);

/* A failed import, such as of a NaN, leaves the field as it was. */
QCU_API qcu_status qcu_gauge_import(qcu_context *context, qcu_gauge *gauge, const void *array,
                                    const qcu_layout *layout);
QCU_API qcu_status qcu_gauge_export(qcu_context *context, const qcu_gauge *gauge, void *array,
                                    const qcu_layout *layout);

/* The same with one array per direction, in the layout's direction order. */
QCU_API qcu_status qcu_gauge_import_directions(qcu_context *context, qcu_gauge *gauge,
                                               const void *const arrays[4],
                                               const qcu_layout *layout);
QCU_API qcu_status qcu_gauge_export_directions(qcu_context *context, const qcu_gauge *gauge,
                                               void *const arrays[4], const qcu_layout *layout);

/* The same with one array for each of the two numbers of an SU(2) link. */
QCU_API qcu_status qcu_gauge_import_su2(qcu_context *context, qcu_gauge *gauge, const void *u11,
                                        const void *u12, const qcu_layout *layout);
QCU_API qcu_status qcu_gauge_export_su2(qcu_context *context, const qcu_gauge *gauge, void *u11,
                                        void *u12, const qcu_layout *layout);
QCU_API qcu_status qcu_gauge_copy(qcu_context *context, const qcu_gauge *from, qcu_gauge *to);

#endif
