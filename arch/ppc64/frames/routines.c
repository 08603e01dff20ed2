/* The routines that save and restore. Each is made when its first user asks for it. */
#include "ir/unwind.h"
#include "ppc64/frames/frames.h"

enum { ROUTINE_ROWS_SIZE = 12 };

struct routine_key saving_key(const struct sharer *s, const struct frame *frame, bool makes_frame)
{
    return (struct routine_key){ frame->function->section->index, frame->count, s->copied[frame->count],
                                 .size = makes_frame ? frame->size : 0 };
}

struct routine_key restoring_key(const struct frame *frame)
{
    return (struct routine_key){ frame->function->section->index, frame->count, .restores = true };
}

struct routine *routine_at(struct sharer *s, struct routine_key key)
{
    u32 id = intern(&s->routine_ids, &key, sizeof key);
    extend(&s->routines, id);
    return &s->routines.at[id - 1];
}

bool routine_pays(struct sharer *s, struct routine_key key)
{
    u32 length = key.count + __builtin_popcount(key.copied) + (key.size || key.restores) + 2;
    return routine_at(s, key)->gain > (float)(length * INSN_SIZE + ROUTINE_ROWS_SIZE + key.count);
}

u32 row_in_frame(struct program *prog, u32 model, i32 depth, u32 pool, u32 saved)
{
    if (!model)
        return 0;
    struct row row;
    copy_row(&row, row_of(prog, model));
    row.cfa_offset = depth;
    for (u32 left = pool | LINK_BIT; left; left &= left - 1) {
        unsigned reg = __builtin_ctz(left);
        set_rule(&row, reg ? reg : LINK_COLUMN, saved >> reg & 1 ? RULE_OFFSET : RULE_SAME, slot_of(reg));
    }
    return intern_row(prog, &row);
}

void emit_slot_moves(struct emitter *out, enum opcode opcode, u32 count)
{
    emit_word(out, d_form(opcode, 0, PPC_SP, LINK_SLOT));
    for (unsigned reg = 32 - count; reg < 32; reg++)
        emit_word(out, d_form(opcode, reg, PPC_SP, slot_of(reg)));
}

static void emit_routine(struct emitter *out, struct routine_key key)
{
    struct program *prog = out->prog;
    u32 pool = pool_of(key.count), entry = entry_row(prog);
    out->model.row = key.restores ? row_in_frame(prog, entry, 0, pool, pool | LINK_BIT) : entry;
    emit_slot_moves(out, key.restores ? OP_LD : OP_STD, key.count);
    if (key.restores)
        emit_word(out, MTLR);
    u32 homes = 0;
    for (u32 left = key.copied; left; left &= left - 1)
        homes |= 1U << home_of(__builtin_ctz(left));
    out->model.row = row_in_frame(prog, out->model.row, 0, pool, key.restores ? pool | LINK_BIT : homes);
    for (u32 left = key.copied; left; left &= left - 1) {
        unsigned from = FIRST_ARGUMENT + __builtin_ctz(left);
        emit_word(out, x_form(OR, from, home_of(__builtin_ctz(left)), from));
    }
    if (key.size) {
        emit_word(out, d_form(OP_STD, PPC_SP, PPC_SP, -key.size) | UPDATES);
        out->model.row = row_in_frame(prog, entry, key.size, pool, homes);
    }
    emit_word(out, BLR);
}

target routine_target(struct sharer *s, struct routine_key key, const struct block *user)
{
    struct routine *routine = routine_at(s, key);
    if (!routine->entry) {
        struct function *last = s->last_in_section[key.section];
        struct emitter code = { s->prog, .model.origin = user->origin };
        emit_routine(&code, key);
        struct function *function = function_from(&code, last->section, FUNCTION_OUTLINED);
        function->first->address = function->end = last->end;
        function->frame_size = key.size;
        insert_function(last, function);
        routine->entry = function->first;
        free(code.insns.at);
    }
    routine->entry->heat += user->heat;
    return routine->entry->id;
}
