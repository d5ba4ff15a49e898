/* Contractions against plain loops, and matrix functions against their identities. */
#include "fields.h"

#include "support/text.h"

#include <string.h>

static int extent_of(char letter) { return 2 + (letter - 'a') % 4; }

static int entry_at(const char *letters, const int values[26]) {
    int entry = 0;
    for (; *letters >= 'a'; ++letters)
        entry = entry * extent_of(*letters) + values[*letters - 'a'];
    return entry;
}

static qcu_tensor_params shaped(const char *letters, qcu_storage precision, qcu_sites sites) {
    qcu_tensor_params params = {.precision = precision, .sites = sites};
    for (int i = 0; letters[i] >= 'a'; ++i)
        params.shape[i] = extent_of(letters[i]);
    return params;
}

/* Patterns have the letters a to e. */
static void check_pattern(const world *w, const char *pattern, qcu_storage precision,
                          qcu_sites sites) {
    const char *terms[6], *result = strchr(pattern, '>') + 1;
    const qcu_tensor *operands[6];
    const number *values[6];
    int count = 0;
    for (const char *at = pattern; at < result - 1; at += strcspn(at, ",-") + 1, ++count) {
        terms[count] = at;
        operands[count] =
            new_tensor(w, shaped(at, precision, sites), random_entries(w, 400, (unsigned)count));
        values[count] = numbers_of(w, operands[count]);
    }
    qcu_tensor *out = new_tensor(w, shaped(result, precision, sites), NULL);
    const int entries = entries_of(out), slices = w->lattice.extent[3];
    number *expected = case_memory((size_t)entries * (size_t)w->lattice.volume, sizeof(number)),
           *sums = case_memory((size_t)entries * (size_t)(slices + 1), sizeof(number));
    for (int n = 0; n < 240; ++n) {
        int letters[26];
        bool counts = true;
        for (int i = 0, rest = n; i < 5; rest /= extent_of((char)('a' + i++))) {
            letters[i] = rest % extent_of((char)('a' + i));
            counts = counts && (letters[i] == 0 || strchr(pattern, 'a' + i));
        }
        for (int site = 0; counts && site < w->lattice.volume; ++site) {
            number product = 1;
            for (int i = 0; i < count; ++i) {
                const number z =
                    values[i][site * entries_of(operands[i]) + entry_at(terms[i], letters)];
                product *= terms[i][strspn(terms[i], "abcde")] == '*' ? conj(z) : z;
            }
            expected[site * entries + entry_at(result, letters)] += product;
            sums[coordinate(&w->lattice, site, 3) * entries + entry_at(result, letters)] += product;
            sums[slices * entries + entry_at(result, letters)] += product;
        }
    }
    qcu_complex_f64 *found = case_memory((size_t)entries * (size_t)(slices + 1), sizeof *found);
    OK(w, qcu_einsum(w->context, pattern, count, operands, out));
    OK(w,
       qcu_einsum_slices(w->context, pattern, count, operands, (int64_t)entries * slices, found));
    OK(w, qcu_einsum_sum(w->context, pattern, count, operands, entries, found + entries * slices));
    AT_MOST(tensor_distance(w, out, expected), rounding(precision));
    AT_MOST(distance(found, sums, (size_t)entries * (size_t)(slices + 1)),
            10 * rounding(precision));
}

CASE(einsum, matches_plain_loops_per_site_per_slice_and_summed) {
    const world *w = open_world(2, 2, 2, 6);
    const char *const patterns[] = {"bd,cd->cb",         "ab,cd*->dcab", "bb->",     "abb,ca*->bc",
                                    "ab,bc,cd*,de,ea->", "d,d,cd->cd",   "ab,cd->c", "dc->cd"};
    for (int i = 0; i < 2 * COUNT(patterns); ++i)
        check_pattern(w, patterns[i / 2], i % 2 ? QCU_F32 : QCU_F64, (qcu_sites)(i % 3));
}

/* Slices of 140 sites in a parity end within a block, and take more than one run of turns. */
CASE(einsum, sums_cover_long_slices_with_real_and_uniform_operands) {
    const world *w = open_world(10, 14, 2, 2);
    const number *values = random_entries(w, 5, 1), *weights = random_entries(w, 5, 2);
    for (int k = 0; k < 3; ++k) {
        const qcu_tensor *const operands[] = {
            new_tensor(w, (qcu_tensor_params){.shape = {5}}, values),
            new_tensor(w, (qcu_tensor_params){{5}, .real_valued = k == 1, .uniform = k == 2},
                       weights)};
        const size_t count = 25 * (size_t)w->lattice.extent[3];
        number *expected = case_memory(count, sizeof *expected);
        qcu_complex_f64 *found = case_memory(count, sizeof *found);
        for (int n = 0; n < 25 * w->lattice.volume; ++n) {
            const number weight = weights[(k == 2 ? 0 : n / 25 * 5) + n % 5];
            expected[25 * coordinate(&w->lattice, n / 25, 3) + n % 25] +=
                values[n / 5] * (k == 1 ? creal(weight) : conj(weight));
        }
        OK(w, qcu_einsum_slices(w->context, "a,b*->ab", 2, operands, (int64_t)count, found));
        AT_MOST(distance(found, expected, count), 1e-14);
    }
}

CASE(einsum, the_result_may_be_an_operand_and_a_uniform_one_is_everywhere) {
    const world *w = open_world(2, 2, 2, 2);
    const number *spin = (const number *)gamma_matrices[0], *values = random_entries(w, 12, 1);
    const qcu_tensor *gamma = new_tensor(w, (qcu_tensor_params){{4, 4}, .uniform = true}, spin);
    qcu_tensor *psi = new_tensor(w, (qcu_tensor_params){.shape = {4, 3}}, values);
    qcu_complex_f64 sum;
    OK(w, qcu_einsum(w->context, " S s, s t , t u,u... -> S... ", 4,
                     (const qcu_tensor *[]){gamma, gamma, gamma, psi}, psi));
    cr_assert(tensor_distance(w, psi,
                              (number *)on_spin(&w->lattice, gamma_matrices[0],
                                                (const site_vector *)values)) == 0);
    OK(w, qcu_einsum_sum(w->context, "ab,ba", 2, (const qcu_tensor *[]){gamma, gamma}, 1, &sum));
    cr_assert(sum.re == 4 * w->lattice.volume && sum.im == 0);
}

CASE(einsum, an_error_points_at_its_place) {
    const world *w = open_world(2, 2, 2, 2);
    qcu_tensor *a = new_tensor(w, (qcu_tensor_params){.shape = {2, 3}}, NULL),
               *deep = new_tensor(w, (qcu_tensor_params){.shape = {1, 1, 1, 1, 1, 1, 1, 1}}, NULL);
    const qcu_tensor *const operands[] = {a, a, deep};
    const struct {
        const char *before, *after, *cause;
        int count;
    } rows[] = {{"ab,c", "$->a", "expected a letter", 2},
                {"ab,cb",
                 "\xE2\x86\x92"
                 "a",
                 "expected a letter", 2},
                {"ab,cb", "-a", "expected a letter", 2},
                {"a*", "b,cb->a", "after *", 2},
                {"ab", ".,cb.->a", "dots come as one ellipsis", 2},
                {"...a", "...,cb", "dots come", 2},
                {"ab,", "abc->a", "3 indices, but operands[1] has rank 2", 2},
                {"ab,", "bc->ac", "axis 0 of operands[1] has length 2, but this index had 3", 2},
                {"a", "a->", "axis 1 of operands[0] has length 3, but this index had 2", 1},
                {"ab,cb->a", "z", "no operand has", 2},
                {"ab,cb->ac", "a", "the result has this index twice", 2},
                {"ab,cb->a", ",c", "the result has only", 2},
                {"ab,cb->a", "*", "the result has only", 2},
                {"ab", "->a", "fewer operands", 2},
                {"ab", ",cb->a", "more operands", 1},
                {"a...->", "a", "the result needs ...", 1},
                {"abcdefgh", "i", "a tensor has at most 8", 1},
                {"ab,cd,efghijkl", "", "the result has more than 8", 3},
                {"", "", "0 indices", 1}};
    for (int i = 0; i < COUNT(rows); ++i) {
        const char *words =
            formatted("character %zu of subscripts, \"%s<HERE>%s\": %s", strlen(rows[i].before) + 1,
                      rows[i].before, rows[i].after, rows[i].cause);
        cr_assert(qcu_einsum(w->context, formatted("%s%s", rows[i].before, rows[i].after),
                             rows[i].count, operands, a) != QCU_OK &&
                      strstr(qcu_message(w->context), words),
                  "%s", qcu_message(w->context));
    }
    FAILS(w, qcu_einsum(w->context, "ab->ba", 1, operands, a), QCU_ERROR_MISMATCH,
          "must have (3, 2)");
    FAILS(w, qcu_einsum(w->context, "ab,ab", 2, (const qcu_tensor *[]){a, NULL}, a),
          QCU_ERROR_ARGUMENT, "operands[1] is NULL");
    FAILS(w,
          qcu_einsum(w->context, "ab,", 2,
                     (const qcu_tensor *[]){
                         a, new_tensor(w, (qcu_tensor_params){.precision = QCU_F32}, NULL)},
                     a),
          QCU_ERROR_MISMATCH, "precision");
    FAILS(w, qcu_einsum_slices(w->context, "ab->", 1, operands, 1, &(qcu_complex_f64){0}),
          QCU_ERROR_MISMATCH, "room is 1");
}

CASE(einsum, sums_take_the_start_of_a_larger_buffer) {
    const world *w = open_world(2, 2, 2, 4);
    qcu_tensor *one = new_tensor(w, (qcu_tensor_params){.shape = {2, 2}}, NULL);
    const qcu_tensor *const operands[] = {one};
    const int slices = w->lattice.extent[3], room = 100 + case_rank();
    qcu_complex_f64 *sums = case_memory((size_t)room, sizeof *sums);
    OK(w, qcu_tensor_identity(w->context, one));
    sums[slices].re = 7;
    OK(w, qcu_einsum_slices(w->context, "aa->", 1, operands, room, sums));
    OK(w, qcu_einsum_sum(w->context, "aa->", 1, operands, INT64_MAX, sums));
    for (int t = 0; t <= slices; ++t)
        cr_assert_eq(sums[t].re, t == slices ? 7 : 2.0 * w->lattice.volume / (t ? slices : 1));
}

/* det exp A = exp tr A, and exp(A) exp(-A) = 1. */
CASE(matrices, exponential_and_determinant_agree_at_every_size) {
    const world *w = open_world(2, 2, 2, 2);
    for (int size = 1; size <= 6; ++size) {
        const qcu_tensor_params params = {.shape = {2, size, size}};
        const number *values = random_entries(w, 2 * size * size, 1);
        qcu_tensor *up = new_tensor(w, params, values), *down = new_tensor(w, params, NULL),
                   *one = new_tensor(w, params, NULL),
                   *determinant = new_tensor(w, (qcu_tensor_params){.shape = {2}}, NULL);
        number *expected = random_entries(w, 2, 2);
        for (int n = 0; n < 2 * w->lattice.volume; ++n) {
            expected[n] = 1;
            for (int i = 0; i < size; ++i)
                expected[n] *= cexp(values[n * size * size + i * (size + 1)]);
        }
        OK(w, qcu_tensor_determinant(w->context, determinant, down));
        cr_assert(tensor_distance(w, determinant,
                                  case_memory(2 * (size_t)w->lattice.volume, sizeof(number))) == 0);
        OK(w, qcu_tensor_caxpby(w->context, qcu_cmake_f64(-1, 0), up, qcu_cmake_f64(0, 0), down));
        OK(w, qcu_tensor_exponential(w->context, up, up));
        OK(w, qcu_tensor_exponential(w->context, down, down));
        OK(w, qcu_tensor_determinant(w->context, determinant, up));
        AT_MOST(tensor_distance(w, determinant, expected), 1e-13);
        OK(w, qcu_tensor_matmul(w->context, up, up, down));
        OK(w, qcu_tensor_identity(w->context, one));
        AT_MOST(tensor_distance(w, up, numbers_of(w, one)), 1e-13);
    }
}

CASE(matrices, qr_is_orthonormal_and_triangular_at_any_rank_and_scale) {
    const world *w = open_world(2, 2, 2, 2);
    const int shapes[][2] = {{7, 3}, {4, 4}, {2, 5}};
    for (int k = 0; k < 2 * COUNT(shapes); ++k) {
        const int rows = shapes[k / 2][0], columns = shapes[k / 2][1],
                  least = rows < columns ? rows : columns, size = rows * columns;
        number *values = random_entries(w, size, 1);
        /* By site: a repeated column, a zero matrix, a tiny one. */
        for (int n = 0; n < size * w->lattice.volume; ++n)
            values[n] = n / size % 4 == 0 && n % columns == 1 ? values[n - 1]
                        : n / size % 4 == 1                   ? 0
                                            : values[n] * (n / size % 4 == 2 ? 1e-200 : 1);
        qcu_tensor *a = new_tensor(w, (qcu_tensor_params){{rows, columns}, .real_valued = k % 2},
                                   values),
                   *q = new_tensor(w, (qcu_tensor_params){{rows, least}, .real_valued = k % 2},
                                   NULL),
                   *r = new_tensor(w, (qcu_tensor_params){{least, columns}, .real_valued = k % 2},
                                   NULL),
                   *gram = new_tensor(w, (qcu_tensor_params){.shape = {least, least}}, NULL),
                   *one = new_tensor(w, (qcu_tensor_params){.shape = {least, least}}, NULL);
        const number *before = numbers_of(w, a);
        OK(w, qcu_tensor_qr(w->context, q, r, a));
        OK(w, qcu_einsum(w->context, "ki*,kj->ij", 2, (const qcu_tensor *[]){q, q}, gram));
        OK(w, qcu_tensor_identity(w->context, one));
        OK(w, qcu_tensor_matmul(w->context, a, q, r));
        AT_MOST(tensor_distance(w, gram, numbers_of(w, one)), 2e-15);
        const number *after = numbers_of(w, a), *triangle = numbers_of(w, r);
        for (int n = 0; n < size * w->lattice.volume; ++n)
            AT_MOST(cabs(after[n] - before[n]), n / size % 4 == 2 ? 1e-214 : 1e-14);
        for (int n = 0; n < least * columns * w->lattice.volume; ++n) {
            const int above = n % columns - n / columns % least;
            cr_assert(above > 0 || triangle[n] == (above < 0 ? 0 : cabs(triangle[n])));
        }
    }
}
