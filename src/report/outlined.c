/* The shared bodies that save the most, with their code and their callers. */
#include "ir/print.h"
#include "report/parts.h"

enum { MOST_BODIES = 25, MOST_CALLERS = 12 };

struct body {
    const struct function *function;
    vec(const struct function *) callers;
    json_int_t sites, saved;
};

/* A site stands for the body from where it enters; so a body that is used once saves nothing. */
static void count_site(const struct program *prog, struct body *bodies, const struct function *caller,
                       const struct insn *insn)
{
    const struct block *entry = target_block(prog, insn->target);
    if (!entry || entry->function == caller || !bodies[entry->function->id].function)
        return;
    struct body *body = &bodies[entry->function->id];
    const struct insn *last = last_insn(last_block(entry->function));
    bool has_own_return = form_of(prog, insn)->kind == INSN_CALL && last && form_of(prog, last)->kind == INSN_RETURN;
    body->sites++;
    body->saved += (i64)(entry->function->end - entry->address) - form_of(prog, insn)->size;
    body->saved -= has_own_return ? form_of(prog, last)->size : 0;
    if (!body->callers.count || last_of(&body->callers) != caller)
        push(&body->callers, caller);
}

static int compare_bodies(const void *a, const void *b)
{
    const struct body *x = a, *y = b;
    if (!x->sites || !y->sites)
        return COMPARE(y->sites, x->sites);
    return x->saved != y->saved ? COMPARE(y->saved, x->saved) : COMPARE(x->function->id, y->function->id);
}

static json_t *name_of(const struct function *function)
{
    return demangled_name(function->name ? function->name : function->label, function->first->address);
}

static json_t *disassemble(const struct program *prog, const struct function *function)
{
    json_t *lines = json_array();
    const struct section *section = function->section;
    for_each_block(block, function) {
        u64 address = block->address;
        for_each_insn(insn, block) {
            u8 size = form_of(prog, insn)->size;
            const char *text = insn_text(prog, section->output.at + (address - section->address), size, address);
            const struct block *to = target_block(prog, insn->target);
            json_t *name = to && to->function != function ? name_of(to->function) : nullptr;
            json_array_append_new(lines,
                                  name ? json_sprintf("%s <%s>", text, json_string_value(name)) : json_text(text));
            json_decref(name);
            address += size;
        }
    }
    return lines;
}

static json_t *describe(const struct program *prog, const struct body *body)
{
    json_t *callers = json_array();
    for (u32 i = 0; i < MIN(body->callers.count, MOST_CALLERS); i++)
        json_array_append_new(callers, name_of(body->callers.at[i]));
    return json_pack("{so sI sI sI so si so}", "name", name_of(body->function), "size",
                     (json_int_t)function_size(prog, body->function), "sites", body->sites, "saved", body->saved,
                     "code", disassemble(prog, body->function), "caller_count", body->callers.count, "callers",
                     callers);
}

void add_outlined(json_t *report, const struct program *prog)
{
    json_t *list = json_array();
    json_object_set_new(report, "outlined", list);
    if (!prog)
        return;
    struct body *bodies = allocate(prog->function_count, sizeof *bodies);
    for_each_function(function, prog)
        if (function->kind == FUNCTION_OUTLINED)
            bodies[function->id] = (struct body){ .function = function, .saved = -(i64)function_size(prog, function) };
    for_each_function(function, prog)
        for_each_block(block, function)
            for_each_insn(insn, block)
                count_site(prog, bodies, function, insn);

    qsort(bodies, prog->function_count, sizeof *bodies, compare_bodies);
    for (u32 i = 0; i < prog->function_count && bodies[i].sites; i++) {
        if (i < MOST_BODIES)
            json_array_append_new(list, describe(prog, &bodies[i]));
        free(bodies[i].callers.at);
    }
    free(bodies);
}
