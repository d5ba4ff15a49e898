/* Reading and writing gauge fields, propagators and eigenvectors. All ranks pass the same path and
 * params. */
#ifndef QCU_IO_API_H
#define QCU_IO_API_H

#include "../field/api.h"

/* X(enumerator, name) */
/* clang-format off */
#define QCU_FORMAT_LIST(X)                                                                         \
    X(QCU_FORMAT_AUTO, "auto")                                                                     \
    X(QCU_FORMAT_NERSC, "nersc")                                                                   \
    X(QCU_FORMAT_ILDG, "ildg")                                                                     \
    X(QCU_FORMAT_SCIDAC, "scidac")                                                                 \
    X(QCU_FORMAT_MILC, "milc")                                                                     \
    X(QCU_FORMAT_OPENQCD, "openqcd")                                                               \
    X(QCU_FORMAT_DDALPHAAMG, "ddalphaamg") \
    X(QCU_FORMAT_HIREP, "hirep")                                                                   \
    X(QCU_FORMAT_SU2HMC, "su2hmc")
/* clang-format on */
#define QCU_FORMAT_ENUMERATOR(id, name) id,
typedef enum qcu_format { QCU_FORMAT_LIST(QCU_FORMAT_ENUMERATOR) QCU_FORMAT_COUNT } qcu_format;

QCU_API const char *qcu_format_name(qcu_format format);

/* What a path's extension states: a format's name or .lime, in any case. The name of an su2hmc
 * configuration counts too. Otherwise QCU_FORMAT_AUTO. */
QCU_API qcu_format qcu_format_of_path(const char *path);

/* The boundary in time that a file's links have. The values are those of qcu_time_kind. */
typedef enum qcu_file_boundary {
    QCU_FILE_PERIODIC = QCU_TIME_PERIODIC,
    QCU_FILE_OPEN = QCU_TIME_OPEN,
    QCU_FILE_SF = QCU_TIME_SF,
    QCU_FILE_OPEN_SF = QCU_TIME_OPEN_SF,
    QCU_FILE_BOUNDARY_COUNT
} qcu_file_boundary;

QCU_API const char *qcu_file_boundary_name(qcu_file_boundary boundary);

/* Whatever is set must agree with what the file states. */
typedef struct qcu_file_params {
    int lattice[4]; /* for a file that does not state it; qcu_gauge_read takes the context's */
    int colours;
    qcu_format format;          /* needed only where openQCD and DDalphaAMG cannot be told apart */
    bool ignore_checksum;       /* read despite a wrong checksum, plaquette, link trace or link */
    bool remove_boundary_signs; /* see qcu_file_info.boundary_sign */
    const void *communicator;   /* for qcu_file_inspect: as in qcu_context_params */

    /* What the plaquette of a file with sf or open-sf boundaries depends on: openQCD's angles at
     * times 0 and T, and HiRep's weight ct of the plaquettes at the boundaries (default 1). */
    double phi[2], phi_prime[2], cg;
} qcu_file_params;

enum { QCU_NOTE_SIZE = 2048 };

/* What other codes write about a field: two keys of NERSC, and four records of LIME. */
typedef enum qcu_label {
    QCU_LABEL_ENSEMBLE_ID,
    QCU_LABEL_ENSEMBLE_LABEL,
    QCU_LABEL_XLF_INFO,
    QCU_LABEL_LFN,
    QCU_LABEL_FILE_XML,
    QCU_LABEL_RECORD_XML,
    QCU_LABEL_COUNT
} qcu_label;

typedef struct qcu_labels {
    char text[QCU_LABEL_COUNT][QCU_NOTE_SIZE];
    bool incomplete; /* the file has one that is too long, and is left empty here */
} qcu_labels;

typedef struct qcu_file_info {
    int lattice[4], colours;
    qcu_format format;
    qcu_storage precision;
    bool has_checksum;
    double plaquette, link_trace; /* as stated in the file and normalised to 1, or NaN */

    /* Set by qcu_gauge_read: a slice of the links along this axis has determinant -1, because the
     * writer left its quarks' antiperiodic sign in them. While the sign is in the time links, an
     * operator refuses to work unless its boundary in time is stated. */
    bool boundary_sign[4];
    uint64_t seed;                  /* the bits of the first seed in a file of su2hmc's */
    char note[QCU_NOTE_SIZE];       /* from qcu_write_params */
    char message[QCU_MESSAGE_SIZE]; /* why qcu_file_inspect failed */
    int64_t trajectory;             /* from the header, xlf-info or su2hmc's name; or 0 */
    qcu_labels labels;
    qcu_file_boundary boundary; /* set by qcu_gauge_read; after QCU_ERROR_CHECKSUM, the likeliest */
} qcu_file_info;

/* Reads the header, so that a context can be made to fit. params may be NULL. */
QCU_API qcu_status qcu_file_inspect(const char *path, const qcu_file_params *params,
                                    qcu_file_info *info);

/* Reads the links, and holds them to the file's checksum, plaquette and link trace. Where neither a
 * checksum nor a plaquette of 12 digits vouches for them, they must be unitary. A failure leaves
 * the field as it was. params and info may be NULL. */
QCU_API qcu_status qcu_gauge_read(qcu_context *context, qcu_gauge *gauge, const char *path,
                                  const qcu_file_params *params, qcu_file_info *info);

typedef struct qcu_write_params {
    qcu_format format;     /* NERSC, ILDG, MILC, openQCD or su2hmc; default: the path's, or NERSC */
    bool overwrite;        /* replace an existing file, which is otherwise an error */
    qcu_storage precision; /* f64 by default, or f32 for NERSC and ILDG. MILC is always f32 */
    bool two_rows;         /* NERSC without the third row */
    uint64_t seed;         /* for su2hmc to restart from */
    const char *note;      /* a line for a NERSC or ILDG file, such as the state of a run */

    /* NERSC and ILDG keep these; the other formats have no room for them. */
    int64_t trajectory;
    const qcu_labels *labels;
} qcu_write_params;

/* The file appears whole or not at all. QCU_OK means that it has been read back, and that it and
 * its name are on the disk. In f64 and with all rows it holds the links bit for bit. Two rows, or
 * su2hmc's one, are refused unless the last row follows from them to rounding. params may be NULL.
 */
QCU_API qcu_status qcu_gauge_write(qcu_context *context, const qcu_gauge *gauge, const char *path,
                                   const qcu_write_params *params);

/* Fails as qcu_gauge_write would for this path and these params, and leaves no file. Call it before
 * the slow work. It knows nothing of the links, or of the room on the disk. */
QCU_API qcu_status qcu_check_write(qcu_context *context, const char *path,
                                   const qcu_write_params *params);

typedef enum qcu_field_content { QCU_PROPAGATOR_FILE, QCU_EIGENVECTOR_FILE } qcu_field_content;

typedef struct qcu_field_file_info {
    qcu_field_content content;
    int lattice[4], colours;
    qcu_field_params field; /* its storage is the file's precision */
    int values;             /* how many eigenvalues it has */
    int source[4];
    qcu_complex_f64 diquark;
    char note[QCU_NOTE_SIZE];
    char message[QCU_MESSAGE_SIZE]; /* why qcu_field_file_inspect failed */
} qcu_field_file_info;

/* SciDAC files, with a record and a checksum for each column. They appear as gauge files do. Of
 * params, which may be NULL, `overwrite`, `precision` and `note` count. */
QCU_API qcu_status qcu_propagator_write(qcu_context *context, const qcu_propagator *propagator,
                                        const char *path, const qcu_write_params *params);
/* There are `count` values: one for each vector, or for each time slice of each. */
QCU_API qcu_status qcu_eigenpairs_write(qcu_context *context, const qcu_field *vectors, int count,
                                        const double *values, const char *path,
                                        const qcu_write_params *params);

/* A file that is damaged, or does not fit the field, leaves it as it was. info may be NULL. */
QCU_API qcu_status qcu_propagator_read(qcu_context *context, qcu_propagator *propagator,
                                       const char *path, qcu_field_file_info *info);
QCU_API qcu_status qcu_eigenpairs_read(qcu_context *context, qcu_field *vectors, int count,
                                       double *values, const char *path, qcu_field_file_info *info);

/* Describes such a file, so that a field can be made to fit. Each rank calls it by itself. */
QCU_API qcu_status qcu_field_file_inspect(const char *path, qcu_field_file_info *info);

#endif
