/* What became of each function, and why some were only moved. */
#include "report/parts.h"

struct reason {
    const char *text;
    json_int_t functions, size;
};

static int compare_reasons(const void *a, const void *b)
{
    const struct reason *x = a, *y = b;
    return x->size != y->size ? COMPARE(y->size, x->size) : strcmp(x->text, y->text);
}

static json_t *sum_up_reasons(const struct outcome *outcome)
{
    vec(struct reason) reasons = {};
    for_each(original, &outcome->originals) {
        if (!original->rigid)
            continue;
        u32 i = 0;
        while (i < reasons.count && strcmp(reasons.at[i].text, original->rigid) != 0)
            i++;
        if (i == reasons.count)
            push(&reasons, (struct reason){ .text = original->rigid });
        reasons.at[i].functions++;
        reasons.at[i].size += original->size;
    }
    sort(&reasons, compare_reasons);
    json_t *list = json_array();
    for_each(reason, &reasons)
        json_array_append_new(list, json_pack("{ss sI sI}", "reason", reason->text, "functions", reason->functions,
                                              "size", reason->size));
    free(reasons.at);
    return list;
}

/* By function id. A function that is gone has 0. */
static u64 *final_sizes(const struct outcome *outcome)
{
    const struct program *prog = outcome->prog;
    u64 *sizes = allocate(prog ? prog->function_count : 0, sizeof *sizes);
    if (outcome->unchanged_because) {
        for_each(original, &outcome->originals)
            sizes[original->function->id] = original->size;
    } else if (prog) {
        for_each_function(function, prog)
            sizes[function->id] = function_size(prog, function);
    }
    return sizes;
}

static void list_function(json_t *report, const struct original *original, json_int_t size)
{
    bool is_plt = original->function->kind == FUNCTION_PLT;
    json_t *name = demangled_name(is_plt ? original->function->section->name : original->name, original->address);
    if (original->rigid)
        json_array_append_new(
            json_object_get(report, "rigid"),
            json_pack("{sO sI ss}", "name", name, "size", (json_int_t)original->size, "reason", original->rigid));
    json_array_append_new(json_object_get(report, "functions"),
                          json_pack("{so sI sI so*}", "name", name, "before", (json_int_t)original->size, "after", size,
                                    "rigid", original->rigid ? json_true() : nullptr));
}

void add_functions(json_t *report, const struct outcome *outcome, bool lists_each)
{
    u64 *sizes = final_sizes(outcome);
    json_int_t understood = 0, rigid = 0, shared = 0;
    for (u32 id = 0; outcome->prog && id < outcome->prog->function_count; id++)
        shared += sizes[id];
    for_each(original, &outcome->originals) {
        *(original->rigid ? &rigid : &understood) += original->size;
        shared -= sizes[original->function->id];
    }
    json_object_update_new(report,
                           json_pack("{s{sI sI sI} so s[] s[]}", "code", "understood", understood, "rigid", rigid,
                                     "shared", shared, "reasons", sum_up_reasons(outcome), "rigid", "functions"));
    for_each(original, &outcome->originals)
        if (lists_each)
            list_function(report, original, sizes[original->function->id]);
    free(sizes);
}
