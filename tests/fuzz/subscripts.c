/* Einsum strings. The first byte counts the operands, and a byte for each gives its shape. */
#define QCU_STATIC
#define QCU_WITHOUT_F32
#define QCU_WITHOUT_SOLVERS
#include <qcu/qcu.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Up to rank 4 with extents of 1 to 3, or higher with extents of 1 and 2. */
static qcu_tensor_params shape_of(int byte) {
    qcu_tensor_params params = {.real_valued = byte & 1, .uniform = byte % 7 == 0};
    const int rank = byte % 9;
    for (int i = 0, digits = byte / 9; i<rank; ++i, digits /= rank> 4 ? 2 : 3)
        params.shape[i] = 1 + (digits + 1) % (rank > 4 ? 2 : 3) * (rank <= 4 || i < 4);
    return params;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static qcu_context *context;
    const size_t count = size ? 1 + data[0] % 5U : 0;
    if (size <= count)
        return 0;
    if (!context &&
        qcu_context_create(&context, &(qcu_context_params){.lattice = {2, 2, 2, 2}, .threads = 1}))
        abort();
    qcu_tensor *operands[5], *out = NULL;
    char *text = calloc(size - count, 1);
    if (!text)
        abort();
    memcpy(text, data + 1 + count, size - count - 1);
    for (size_t i = 0; i < count; ++i) {
        const qcu_tensor_params params = shape_of(data[1 + i]);
        if (qcu_tensor_create(context, &params, &operands[i]))
            abort();
    }
    /* Whatever parses must also run. */
    qcu_einsum_job job = QCU_ZEROED;
    const qcu_tensor *const *given = (const qcu_tensor *const *)operands;
    qcu_enter(context, "fuzz");
    const bool parsed = qcu_start_einsum(context, &job, text, (int)count, given);
    qcu_end_einsum(&job);
    qcu_leave(context);
    if (parsed && (qcu_tensor_create(context, &job.result.tensor.params, &out) ||
                   qcu_einsum(context, text, (int)count, given, out)))
        abort();
    if (!parsed && !strstr(qcu_message(context), "<HERE>"))
        abort();
    qcu_tensor_destroy(out);
    for (size_t i = 0; i < count; ++i)
        qcu_tensor_destroy(operands[i]);
    free(text);
    return 0;
}
