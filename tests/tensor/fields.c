#include "fields.h"

static void destroy_tensor(void *object) { qcu_tensor_destroy(object); }

int entries_of(const qcu_tensor *tensor) {
    const qcu_tensor_params params = qcu_tensor_describe(tensor);
    int count = 1;
    for (int i = 0; i < QCU_MAX_RANK && params.shape[i]; ++i)
        count *= params.shape[i];
    return count;
}

static qcu_layout global_layout(const world *w) {
    return (qcu_layout){.site_table = w->global_site, .colour_stride = sizeof(number)};
}

qcu_tensor *new_tensor(const world *w, qcu_tensor_params params, const number *values) {
    const qcu_layout layout = global_layout(w);
    qcu_tensor *tensor = NULL;
    OK(w, qcu_tensor_create(w->context, &params, &tensor));
    if (values)
        OK(w, qcu_tensor_import(w->context, tensor, values, &layout));
    return case_owns(tensor, destroy_tensor);
}

qcu_tensor *new_view(const world *w, qcu_tensor *tensor, int first, qcu_tensor_params params) {
    qcu_tensor *view = NULL;
    OK(w, qcu_tensor_view(w->context, tensor, first, &params, &view));
    return case_owns(view, destroy_tensor);
}

number *numbers_of(const world *w, const qcu_tensor *tensor) {
    const qcu_layout layout = global_layout(w);
    const size_t bytes = sizeof(number) * (size_t)entries_of(tensor) * (size_t)w->lattice.volume;
    number *values = case_memory(bytes, 1);
    OK(w, qcu_tensor_export(w->context, tensor, values, &layout));
    if (w->info.ranks > 1)
        merge_over_ranks(values, bytes);
    return values;
}

number *random_entries(const world *w, int entries, unsigned seed) {
    return random_numbers((size_t)entries * (size_t)w->lattice.volume, seed);
}

double tensor_distance(const world *w, const qcu_tensor *tensor, const number *expected) {
    return distance(numbers_of(w, tensor), expected,
                    (size_t)entries_of(tensor) * (size_t)w->lattice.volume);
}
