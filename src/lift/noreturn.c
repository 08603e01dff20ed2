/* Finds the calls that do not come back, and the imported functions that come back twice. */
#include "lift/lifter.h"

/* Only names that the C and C++ standards or the ABI reserve. */
static const char *const never_return[] = { "abort",
                                            "exit",
                                            "_exit",
                                            "_Exit",
                                            "quick_exit",
                                            "longjmp",
                                            "_longjmp",
                                            "siglongjmp",
                                            "__longjmp_chk",
                                            "pthread_exit",
                                            "__assert_fail",
                                            "__stack_chk_fail",
                                            "__chk_fail",
                                            "_Unwind_Resume",
                                            "__cxa_throw",
                                            "__cxa_rethrow",
                                            "__cxa_bad_cast",
                                            "__cxa_bad_typeid",
                                            "__cxa_throw_bad_array_new_length",
                                            "_ZSt9terminatev",
                                            "_ZSt[0-9][0-9]__throw_*",
                                            nullptr };

/* Generous, since a wrong match costs only a few bytes. */
static const char *const return_twice[] = { "*setjmp*", "*vfork*", "*[tp]context*",         "*savectx*",
                                            "*clone*",  "syscall", "_ITM_beginTransaction", nullptr };

bool may_return_twice(const char *name)
{
    return matches_any(name, return_twice);
}

static const char *import_in(const struct lifter *l, u64 slot)
{
    u32 id = find_interned(&l->word_ids, &slot, sizeof slot);
    return id ? l->words.at[id - 1].import : nullptr;
}

static const char *import_loaded_by(const struct lifter *l, u32 insn)
{
    target slot = l->insns.at[insn].target;
    if (kind_of(slot) != TARGET_PLACE || !(gist_at(l, insn).flags & FORM_LOADS))
        return nullptr;
    return import_in(l, input_address(l, slot));
}

static unsigned marks_for(const char *import)
{
    return matches_any(import, never_return) ? MARK_NO_RETURN : may_return_twice(import) ? MARK_TWICE : 0;
}

void mark_import(struct lifter *l, u32 insn, u64 slot)
{
    if (import_in(l, slot))
        mark(l, insn, marks_for(import_in(l, slot)));
}

static void mark_imports(struct lifter *l, const struct piece *piece)
{
    unsigned marks = 0;
    for (u32 insn = piece->end; insn-- > piece->first;) {
        if (is_terminator(form_at(l, insn)))
            marks = 0;
        const char *name = import_loaded_by(l, insn);
        if (name)
            marks = marks_for(name);
        mark(l, insn, marks);
    }
}

/* `from` may return if the piece that holds this edge in its list may. */
struct dependency {
    u32 from, next;
};

struct returns {
    u32 *last_dependency; /* By piece. */
    vec(struct dependency) dependencies;
    u32_vec work;
};

static u32 last_real_insn(const struct lifter *l, const struct piece *piece)
{
    u32 last = piece->declared_end - 1;
    while (last > piece->first && gist_at(l, last).kind == INSN_NOP)
        last--;
    return last;
}

static void add_dependency(const struct lifter *l, const struct piece *piece, u32 to, struct returns *r)
{
    if ((to >= piece->first && to < piece->end) || has_mark(l, to, MARK_NO_RETURN))
        return;
    u32 *last_dependency = &r->last_dependency[piece_of(l, to) - l->pieces.at];
    push(&r->dependencies, (struct dependency){ piece - l->pieces.at, *last_dependency });
    *last_dependency = r->dependencies.count;
}

static bool leaves_by_itself(const struct lifter *l, const struct piece *piece, struct returns *r)
{
    const struct form *last = form_at(l, last_real_insn(l, piece));
    if (!piece->is_code || piece->is_plt || !(is_terminator(last) || is_call(last) || last->kind == INSN_TRAP) ||
        (is_call(last) && !l->insns.at[last_real_insn(l, piece)].row))
        return true;
    for (u32 insn = piece->first; insn < piece->declared_end; insn++) {
        struct gist gist = gist_at(l, insn);
        if (gist.kind == INSN_RETURN || gist.kind == INSN_JUMP_INDIRECT || (gist.flags & FORM_SYSCALL) ||
            gist.kind == INSN_INVALID)
            return true;
        u32 pad = target_insn(l, l->prog->regions.at[l->insns.at[insn].region].pad);
        if (pad != NO_INSN)
            add_dependency(l, piece, pad, r);

        /* An address that it takes may be that of a label in its cold part, to which a nonlocal goto comes. */
        u32 to = gist.is_call ? NO_INSN : target_insn(l, l->insns.at[insn].target);
        if (to != NO_INSN)
            add_dependency(l, piece, to, r);
        else if (gist.kind == INSN_JUMP)
            return true;
    }
    return false;
}

static void find_returning_pieces(struct lifter *l)
{
    struct returns r = { .last_dependency = allocate(l->pieces.count, sizeof(u32)) };
    for_each(piece, &l->pieces)
        if ((piece->may_return = leaves_by_itself(l, piece, &r)))
            push(&r.work, piece - l->pieces.at);
    while (r.work.count) {
        for (u32 id = r.last_dependency[pop(&r.work)]; id; id = r.dependencies.at[id - 1].next) {
            u32 from = r.dependencies.at[id - 1].from;
            if (!l->pieces.at[from].may_return)
                push(&r.work, from);
            l->pieces.at[from].may_return = true;
        }
    }
    free(r.last_dependency);
    free(r.dependencies.at);
    free(r.work.at);
}

bool never_returns(const struct lifter *l, u32 call)
{
    const struct form *form = form_at(l, call);
    u32 callee = form->kind == INSN_CALL && !(form->flags & FORM_CONDITIONAL) ? target_insn(l, l->insns.at[call].target)
                                                                              : NO_INSN;
    return callee != NO_INSN && (has_mark(l, callee, MARK_NO_RETURN) || !piece_of(l, callee)->may_return);
}

void find_dead_ends(struct lifter *l)
{
    for_each(piece, &l->pieces)
        if (piece->is_plt)
            mark_imports(l, piece);
    find_returning_pieces(l);

    /* A function that ends in a trap, or in a call and has unwind data to say that it does end, falls into nothing. */
    for_each(piece, &l->pieces) {
        u32 last = last_real_insn(l, piece);
        const struct form *form = form_at(l, last);
        if (form->kind == INSN_TRAP ||
            (is_call(form) && !(form->flags & FORM_CONDITIONAL) && (l->insns.at[last].row || never_returns(l, last))))
            mark(l, last, MARK_DEAD_END);
    }
}
