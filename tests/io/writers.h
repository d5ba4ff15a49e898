/* Gauge files for the tests, written independently of the readers. */
#ifndef TESTS_IO_WRITERS_H
#define TESTS_IO_WRITERS_H

#include "support/text.h"
#include "support/world.h"

#include <qcu/io.h>

typedef struct file_image {
    unsigned char *bytes;
    size_t size;
    size_t links_at;
} file_image;

typedef struct file_style {
    qcu_format format;
    bool single, little, two_rows;
    bool bare; /* NERSC: no byte order stated. ILDG: only the binary record. */
    const char *xlf_info;
    bool short_su2;   /* NERSC: the first row. HiRep: a quaternion */
    double plaquette; /* for the header, in place of the plain mean */
} file_style;

double mean_plaquette(const lattice *l, const matrix *links);

/* Two colours go into NERSC and HiRep files only. */
file_image write_image(const lattice *l, const matrix *links, file_style style);

/* Replaces the first `old` before the links, or every one. */
file_image edit_header(file_image image, const char *old, const char *replacement, bool every);

/* The path of a temporary file that all ranks see, until the case ends. */
const char *save_image(file_image image);

/* The path of a file in the build's lib/. */
const char *built_file(const char *name);

/* How many entries a folder has. Also a barrier. */
int files_in(const char *folder);
void empty_folder(const char *folder);

#endif
