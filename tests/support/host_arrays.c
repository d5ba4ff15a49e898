#include "host_arrays.h"

#include <string.h>

static int real_bytes(qcu_storage precision) { return precision == QCU_F32 ? 4 : 8; }

static const int *reversed_sites(const world *w) {
    int *table = case_memory((size_t)w->local.volume, sizeof *table);
    for (int n = 0; n < w->local.volume; ++n)
        table[n] = w->local.volume - 1 - n;
    return table;
}

/* A spin map that is no permutation. Clover terms need one that keeps the chiralities apart. */
static void rotate_spins(qcu_layout *layout, bool mixes_chiralities) {
    for (int spin = 0; spin < 4; ++spin) {
        layout->spin_map[spin][spin] = qcu_cmake_f64(0.6, 0);
        layout->spin_map[spin][spin ^ (mixes_chiralities ? 2 : 1)] = qcu_cmake_f64(0, 0.8);
    }
}

static qcu_layout sample_conventions(const world *w, int which, array_content content) {
    qcu_layout layout =
        which >= 1 && which <= 3 ? qcu_layout_preset((qcu_host_code)(which - 1)) : (qcu_layout){0};
    if (which == 3)
        layout.site_table = reversed_sites(w);
    if (which == 4) {
        layout = (qcu_layout){.order = QCU_ORDER_ODD_EVEN,
                              .axis_order = {3, 1, 0, 2},
                              .direction_order = {2, 0, 3, 1},
                              .scale = 0.25,
                              .clover_shift = 4.1,
                              .link_format =
                                  case_colours() == 2 ? QCU_LINKS_FIRST_ROW : QCU_LINKS_TWO_ROWS};
        rotate_spins(&layout, content != CLOVER);
    }
    if (which == 2 || which == 4 || which == 5) {
        layout.stored_boundary[0] = (qcu_boundary){.kind = QCU_BOUNDARY_SPREAD_PHASE, .angle = 0.9};
        layout.stored_boundary[2] =
            (qcu_boundary){.kind = QCU_BOUNDARY_PHASE, .angle = -2, .origin = 1};
        layout.stored_boundary[3].kind = QCU_BOUNDARY_ANTIPERIODIC;
    }
    layout.order = which == 6 ? QCU_ORDER_LEXICOGRAPHIC : layout.order;
    return layout;
}

static int rows_of(const qcu_layout *layout) {
    return layout->link_format == QCU_LINKS_FIRST_ROW  ? 1
           : layout->link_format == QCU_LINKS_TWO_ROWS ? 2
                                                       : case_colours();
}

qcu_layout sample_layout(const world *w, int which, array_content content, qcu_storage precision) {
    qcu_layout layout = sample_conventions(w, which, content);
    const int64_t real = real_bytes(precision), sites = w->local.volume + 3;
    const int64_t columns =
        case_colours() * (content != CLOVER                             ? 1L
                          : layout.clover_format == QCU_CLOVER_MATRICES ? 4L * case_colours()
                                                                        : 2L * case_colours());
    const int64_t link_rows = (layout.link_format == QCU_LINKS_PAIRED ? 2L : 1L) * rows_of(&layout);
    const int64_t rows = content == SPINORS ? 4 : content == CLOVER ? 2 : link_rows;
    /* 5 has the site fastest and the imaginary parts last, 6 has rows and columns exchanged. */
    layout.precision = precision;
    layout.colour_stride = which == 5 ? real * sites : which == 6 ? 2 * real * rows : 2 * real;
    layout.row_stride = which == 6 ? 2 * real : layout.colour_stride * columns;
    layout.direction_stride = (which == 5 ? sites : 2) * real * rows * columns;
    const int64_t all = layout.direction_stride * (content == LINKS ? 4 : 1);
    layout.imaginary_stride = which == 5 ? all : real;
    layout.site_stride = which == 5 ? real : all + (which == 1 ? 5 * real : 0);
    return layout;
}

static void put_real(host_array array, int64_t offset, double value) {
    if (array.precision == QCU_F32)
        *(float *)(array.data + offset) = (float)value;
    else
        *(double *)(array.data + offset) = value;
}

static double real_at(qcu_storage precision, const char *data, size_t offset) {
    return precision == QCU_F32 ? *(const float *)(data + offset)
                                : *(const double *)(data + offset);
}

static host_array blank_array(const world *w, const qcu_layout *layout) {
    const size_t bytes =
        (size_t)(w->local.volume + 3) * 149 * (size_t)real_bytes(layout->precision);
    const host_array array = {case_memory(bytes, 1), bytes, layout->precision};
    for (size_t offset = 0; offset < bytes; offset += (size_t)real_bytes(array.precision))
        put_real(array, (int64_t)offset, 7);
    return array;
}

static int64_t site_offset(const world *w, const qcu_layout *layout, int site, bool one_parity) {
    const int *axes = layout->axis_order;
    const bool odd = is_among(&w->local, site, QCU_ODD_SITES);
    int n = 0;
    for (int i = 3; i >= 0; --i) {
        const int mu = axes[0] || axes[1] ? axes[i] : i;
        n = n * w->local.extent[mu] + coordinate(&w->local, site, mu);
    }
    if (layout->site_table)
        n = layout->site_table[n];
    else if (one_parity)
        n /= 2;
    else if (layout->order >= QCU_ORDER_EVEN_ODD)
        n = n / 2 + (odd == (layout->order == QCU_ORDER_EVEN_ODD) ? w->local.volume / 2 : 0);
    return n * layout->site_stride;
}

static void put(host_array array, const qcu_layout *layout, int64_t offset, int row, int column,
                number z) {
    offset += row * layout->row_stride + column * layout->colour_stride;
    put_real(array, offset, creal(z));
    put_real(array, offset + layout->imaginary_stride, cimag(z));
}

/* Entry (i, j) of the map from qcu's spins to the array's. */
static number to_array_basis(const qcu_layout *layout, int i, int j) {
    bool set = false;
    for (int k = 0; k < 4; ++k)
        set = set || layout->spin_map[0][k].re != 0;
    return (layout->reversed_hop && j >= 2 ? -1 : 1) *
           (set ? layout->spin_map[j][i].re - I * layout->spin_map[j][i].im : i == j);
}

static double scale_of(const qcu_layout *layout) { return layout->scale != 0 ? layout->scale : 1; }

host_array spinor_array(const world *w, const qcu_layout *layout, qcu_sites sites,
                        const site_vector *values) {
    const host_array array = blank_array(w, layout);
    for (int site = 0; site < w->local.volume; ++site) {
        const int64_t offset = site_offset(
            w, layout, site, sites != QCU_ALL_SITES && layout->order == QCU_ORDER_PACKED);
        for (int i = 0; is_among(&w->local, site, sites) && i < 12; ++i) {
            number z = 0;
            for (int spin = 0; spin < 4; ++spin)
                z += to_array_basis(layout, i / 3, spin) *
                     values[w->global_site[site]].e[spin][i % 3];
            if (i % 3 < case_colours())
                put(array, layout, offset, i / 3, i % 3, scale_of(layout) * z);
        }
    }
    return array;
}

host_array link_array(const world *w, const qcu_layout *layout, const matrix *links) {
    const host_array array = blank_array(w, layout);
    const bool paired = layout->link_format == QCU_LINKS_PAIRED;
    const int *order = layout->direction_order, colours = case_colours();
    for (int site = 0; site < w->local.volume; ++site)
        for (int slot = 0; is_among(&w->local, site, paired ? QCU_ODD_SITES : QCU_ALL_SITES) &&
                           slot < (paired ? 8 : 4);
             ++slot) {
            const int mu = order[0] || order[1] ? order[slot % 4] : slot % 4, behind = slot / 4;
            const int start = neighbour(&w->lattice, w->global_site[site], mu, -behind);
            const number factor =
                boundary_factor(layout->stored_boundary[mu], coordinate(&w->lattice, start, mu),
                                w->lattice.extent[mu]);
            const int64_t offset =
                site_offset(w, layout, site, paired) + slot % 4 * layout->direction_stride;
            for (int n = 0; n < colours * rows_of(layout); ++n)
                put(array, layout, offset, colours * behind + n / colours, n % colours,
                    factor * links[4 * start + mu].e[n / colours][n % colours]);
        }
    return array;
}

static number clover_entry(const qcu_layout *layout, const site_matrix *c, int i, int j) {
    const int n = case_colours();
    number z = 0;
    for (int s = 0; s < 4; ++s)
        for (int t = 0; t < 4; ++t)
            z += to_array_basis(layout, i / n, s) * c->e[3 * s + i % n][3 * t + j % n] *
                 conj(to_array_basis(layout, j / n, t));
    return scale_of(layout) * z + (i == j ? layout->clover_shift : 0);
}

static void put_block(host_array array, const qcu_layout *layout, int64_t offset, int block,
                      const site_matrix *c) {
    const qcu_clover_format format = layout->clover_format;
    const int size = 2 * case_colours(), first = size * block;
    int next = 0;
    for (int i = first; format != QCU_CLOVER_MATRICES && i < first + size; i += 2)
        put(array, layout, offset, block, next++,
            creal(clover_entry(layout, c, i, i)) +
                I * creal(clover_entry(layout, c, i + 1, i + 1)));
    for (int i = first; i < first + size; ++i)
        for (int j = first; j < first + size; ++j)
            if (format == QCU_CLOVER_MATRICES || (format == QCU_CLOVER_LOWER ? j < i : j > i))
                put(array, layout, offset, block, next++, clover_entry(layout, c, i, j));
}

host_array clover_array(const world *w, const qcu_layout *layout, const site_matrix *clover) {
    const host_array array = blank_array(w, layout);
    for (int site = 0; site < w->local.volume; ++site)
        for (int block = 0; block < 2; ++block)
            put_block(array, layout, site_offset(w, layout, site, false), block,
                      &clover[w->global_site[site]]);
    return array;
}

double array_difference(host_array a, const void *b) {
    double largest = 0;
    for (size_t offset = 0; offset < a.bytes; offset += (size_t)real_bytes(a.precision)) {
        const double gap =
            fabs(real_at(a.precision, a.data, offset) - real_at(a.precision, b, offset));
        largest = isnan(gap) ? INFINITY : fmax(largest, gap);
    }
    return largest;
}

qcu_layout device_layout(const world *w, qcu_layout layout) {
    layout.memory = QCU_DEVICE_MEMORY;
    if (layout.site_table)
        layout.site_table = to_device(w, layout.site_table, sizeof(int) * (size_t)w->local.volume);
    return layout;
}
