/* Every reason not to touch the inside of a function, other than doubt about what is data. */
#include "lift/lifter.h"
#include "semantics.h"
#include "unwind/operations.h"

#include <fnmatch.h>

enum { MOST_GOTO_EDGES = 1 << 20, LONGEST_EPILOGUE = 64, LINK_SLOT = 16 };

struct survey {
    u32_vec jumps; /* Indirect, and not through a table that we know. */
    u32 labels;
    bool has_unused_code, takes_own_address, has_pool;
};

/* Only the unwinder's own entry points, and other code that returns in strange ways, save a result register. */
static bool saves_results(const struct program *prog, u32 row_id)
{
    const struct row *row = row_of(prog, row_id);
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->kind == RULE_OFFSET && has_reg(prog->arch->results, prog->arch->column_register(rule->column)))
            return true;
    return false;
}

static bool rule_reads(const struct program *prog, i64 expression, u32 column)
{
    const struct interned *bytes = expression ? interned(&prog->expressions, expression) : nullptr;
    return bytes &&
           reads_column((struct reader){ .at = bytes->key, .end = (const u8 *)bytes->key + bytes->size }, column);
}

/* Without a link register, the return column holds the program counter, which is right only where the code was. */
static bool unwinds_by_address(const struct program *prog, u32 row_id)
{
    const struct row *row = row_of(prog, row_id);
    bool reads = rule_reads(prog, row->cfa_expression, row->return_column);
    for (const struct rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        reads |= rule->kind >= RULE_EXPRESSION && rule_reads(prog, rule->value, row->return_column);
    return reads && prog->arch->link_register == NO_REG;
}

/* After this, a return leads to other code than the function's callers. Freeing an array of variable length looks much
 * the same, but then the frame is found by another register, and the old stack pointer was kept in that frame. */
static bool switches_stacks(struct lifter *l, u32 insn)
{
    const struct arch *arch = l->prog->arch;
    const struct form *form = form_at(l, insn);
    regset frame = reg_bit(arch->stack_pointer) | reg_bit(arch->semantics->frame_pointer);
    if (form->kind != INSN_PLAIN || form->flags & FORM_UNKNOWN || any_reg(form->reads & frame))
        return false;
    const struct row *row = l->insns.at[insn].row ? row_of(l->prog, l->insns.at[insn].row) : nullptr;
    u8 finder = row && !row->cfa_expression ? arch->column_register(row->cfa_column) : NO_REG;
    if (form->flags & FORM_LOADS || !row || finder == arch->stack_pointer)
        return true;
    u32 source = form->flags & FORM_ADDS ? trace_definition(l, insn, form->base) : NO_INSN;
    if (source == NO_INSN)
        return finder != NO_REG && !has_reg(arch->preserved, finder);
    return (gist_at(l, source).flags & FORM_LOADS) && !any_reg(form_at(l, source)->reads & frame);
}

static bool follows_in_line(const struct lifter *l, u32 insn, u32 end)
{
    return has_mark(l, insn, MARK_FALLEN_INTO) && end - insn < LONGEST_EPILOGUE && !is_call(form_at(l, insn - 1));
}

static bool stores_return_address(const struct lifter *l, u32 ret)
{
    unsigned stack = l->prog->arch->stack_pointer;
    for (u32 insn = ret; follows_in_line(l, insn, ret); insn--) {
        const struct form *form = form_at(l, insn - 1);
        if (has_reg(form->writes, stack))
            return form->step < 0;
        if ((form->flags & (FORM_STORES | FORM_INDEXED | FORM_EFFECT)) == FORM_STORES && form->base == stack &&
            !form->offset)
            return true;
    }
    return false;
}

/* Whether a return is really a jump, to an address that came neither from the call nor from the frame. */
static bool returns_elsewhere(const struct lifter *l, u32 ret)
{
    const struct arch *arch = l->prog->arch;
    if (arch->call_depth)
        return stores_return_address(l, ret);
    unsigned reg = form_at(l, ret)->base;
    u32 insn = ret;
    for (; follows_in_line(l, insn, ret); insn--) {
        const struct form *form = form_at(l, insn - 1);
        if (!has_reg(form->writes, reg) || form->flags & FORM_UNKNOWN)
            continue;
        if (form->flags &
            FORM_LOADS) /* A shadow stack is popped. Where frames have a header, any register may find it. */
            return form->base != arch->stack_pointer && form->base != arch->semantics->frame_pointer && !form->step &&
                   !(arch->linkage_size && form->offset == LINK_SLOT);
        if (!(form->flags & FORM_ADDS) || form->offset)
            return !has_reg(form->reads, arch->link_register);
        reg = form->base;
    }
    return reg != arch->link_register && (has_mark(l, insn, MARK_ENTRY) || reg == form_at(l, ret)->base);
}

static void check_target(struct lifter *l, struct piece *piece, u32 insn, struct survey *survey)
{
    u32 to = target_insn(l, l->insns.at[insn].target);
    if (to == NO_INSN)
        return;
    if (!starts_insn(l, id_of(l->insns.at[insn].target)) && !has_mark(l, to, MARK_DATA))
        make_rigid(piece_of(l, to), "address inside an instruction");

    if (piece_of(l, to)->grows_stack)
        make_rigid(piece, "grows its stack");
    survey->takes_own_address |= to == piece->first && gist_at(l, insn).kind == INSN_PLAIN;
}

static void check_insn(struct lifter *l, struct piece *piece, u32 insn, struct survey *survey)
{
    const struct insn *here = &l->insns.at[insn];
    if (has_mark(l, insn, MARK_ESCAPES) && insn != piece->first && (piece->is_code || !has_mark(l, insn, MARK_DATA)))
        make_rigid(piece, "inner address taken");
    survey->has_pool |= has_mark(l, insn, MARK_LOADED);
    if (insn >= piece->declared_end && has_mark(l, insn, MARK_ESCAPES | MARK_GOTO_LABEL | MARK_DATA))
        glue_to_next(l, piece, "padding in use");
    if (insn + 1 == piece->end && piece->falls_through && has_mark(l, insn, MARK_UNUSED) && !is_filler(l, insn))
        glue_to_next(l, piece, "data beside a function");
    if (has_mark(l, insn, MARK_REACHED) && gist_at(l, insn).kind == INSN_INVALID)
        make_rigid(piece, "unknown instruction");
    if (here->row && (!insn || here->row != here[-1].row) &&
        (saves_results(l->prog, here->row) || unwinds_by_address(l->prog, here->row)))
        make_rigid(piece, "unusual frame");
    if (has_mark(l, insn, MARK_REACHED) && gist_at(l, insn).moves_stack && switches_stacks(l, insn))
        make_rigid(piece, "switches stacks");
    if (has_mark(l, insn, MARK_REACHED) && gist_at(l, insn).kind == INSN_RETURN && returns_elsewhere(l, insn))
        make_rigid(piece, "returns elsewhere");
    if (is_unresolved_jump(l, insn))
        push(&survey->jumps, insn);
    survey->labels += has_mark(l, insn, MARK_GOTO_LABEL);
    survey->has_unused_code |= has_mark(l, insn, MARK_UNUSED);
    check_target(l, piece, insn, survey);
}

/* A jump that names the array it loads from, as `jmp *cases(,%rax,8)` does, keeps that place in a table of its own. */
static const struct place *array_of(const struct lifter *l, u32 jump)
{
    const struct place *place = target_place(l->prog, l->insns.at[jump].target);
    bool is_constant = place && !(l->prog->elf.sections.at[place->section].in.sh_flags & SHF_WRITE);
    return is_constant && (gist_at(l, jump).flags & FORM_INDEXED) ? place : nullptr;
}

static target add_label_table(struct lifter *l, const struct piece *piece, const struct place *at)
{
    struct jump_table table = { .at = at ? *at : (struct place){} };
    for (u32 insn = piece->first; insn < piece->end; insn++)
        if (has_mark(l, insn, MARK_GOTO_LABEL))
            push(&table.targets, make_target(TARGET_ORIGIN, l->insns.at[insn].origin));
    push(&l->prog->tables, table);
    return make_target(TARGET_TABLE, l->prog->tables.count - 1);
}

static void make_label_tables(struct lifter *l, const struct piece *piece, const struct survey *survey)
{
    target shared = 0;
    for_each(jump, &survey->jumps) {
        const struct place *array = array_of(l, *jump);
        if (!array && !shared)
            shared = add_label_table(l, piece, nullptr);
        l->insns.at[*jump].target = array ? add_label_table(l, piece, array) : shared;
    }
}

/* A jump that we cannot follow is a tail call, unless there is any sign that it computes an address in here. */
static void check_jumps(struct lifter *l, struct piece *piece, const struct survey *survey)
{
    if (!survey->jumps.count) {
        if (survey->labels)
            make_rigid(piece, "inner address taken");
        return;
    }
    if (survey->has_unused_code || (u64)survey->labels * survey->jumps.count > MOST_GOTO_EDGES)
        make_rigid(piece, "indirect jump not understood");
    if (!survey->labels && !survey->takes_own_address)
        return;
    for_each(jump, &survey->jumps)
        if (!piece->rigid &&
            (!is_loaded_value(l, *jump, form_at(l, *jump)->base) || (l->insns.at[*jump].target && !array_of(l, *jump))))
            make_rigid(piece, "indirect jump not understood");
    if (survey->labels && !piece->rigid)
        make_label_tables(l, piece, survey);
}

/* Data that nothing names can only be found from the code beside it, as -fsanitize=function's is. */
static void check_nameless(struct lifter *l, struct piece *piece)
{
    bool has_data = false;
    for (u32 insn = piece->first; insn < piece->end; insn++)
        has_data |= has_mark(l, insn, MARK_DATA);
    bool is_pool = has_mark(l, piece->first, MARK_LABEL) && has_mark(l, piece->first, MARK_SAID_DATA);
    if (!has_data || is_pool)
        return;
    glue_to_next(l, piece, "data beside a function");
    if (piece != l->pieces.at)
        glue_to_next(l, piece - 1, "data beside a function");
}

/* Such data may also look like code that nothing reaches, or like the end of a function that has no size. That
 * of -fsanitize=kcfi even has a function's symbol. */
static bool may_have_prefix(const struct lifter *l, const struct piece *piece)
{
    enum { PREFIX_SIZE = 8 };
    if (!has_mark(l, piece->first, MARK_ESCAPES))
        return false;
    if (piece[-1].is_sized)
        return piece[-1].falls_through && piece[-1].name && has_prefix(piece[-1].name, "__cfi_");
    u32 size = 0;
    for (u32 insn = piece->first; insn-- > piece[-1].first && size < PREFIX_SIZE; size += l->scanned.at[insn].size)
        if (has_mark(l, insn, MARK_UNUSED | MARK_DATA) && !is_filler(l, insn))
            return true;
    return false;
}

/* -fsanitize=cfi-icall checks a pointer by its distance from the start of a row of these. */
static bool is_bare_jump(const struct lifter *l, const struct piece *piece)
{
    u32 insn = piece->first + ((gist_at(l, piece->first).flags & FORM_PINNED) != 0);
    if (insn >= piece->end || gist_at(l, insn).kind != INSN_JUMP || l->insns.at[insn].row)
        return false;
    while (++insn < piece->end)
        if (!is_filler(l, insn))
            return false;
    return true;
}

static void check_piece(struct lifter *l, struct piece *piece)
{
    struct survey survey = {};
    for (u32 insn = piece->first; insn < piece->end; insn++)
        check_insn(l, piece, insn, &survey);
    check_jumps(l, piece, &survey);
    free(survey.jumps.at);
    if (survey.has_pool && survey.takes_own_address)
        make_rigid(piece, "may hold distances");
    if (!piece->is_code && !piece->name)
        check_nameless(l, piece);
    if (piece != l->pieces.at && !piece->is_code && !piece[-1].is_code && piece->name && piece[-1].name)
        glue_to_next(l, piece - 1, "data beside data"); /* One object may be reached from the address of another. */
    if (piece != l->pieces.at && may_have_prefix(l, piece))
        glue_to_next(l, piece - 1, "data beside a function");
    if (piece != l->pieces.at && is_bare_jump(l, piece - 1) && is_bare_jump(l, piece) &&
        (has_mark(l, piece[-1].first, MARK_ESCAPES) || has_mark(l, piece->first, MARK_ESCAPES) || piece[-1].rigid))
        glue_to_next(l, piece - 1, "row of jumps");
}

/* Debuggers learn of events from breakpoints on these empty functions, and Valgrind finds wrappers by their names. */
static bool must_keep(const char *name, const string_vec *keep)
{
    static const char *const hooks[] = { "_dl_debug_state", "__jit_debug_register_code", "_Unwind_DebugHook",
                                         "__nptl_create_event", "__nptl_death_event" };
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        if (strcmp(name, hooks[i]) == 0)
            return true;
    for_each(pattern, keep)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return has_prefix(name, "_vgw") || has_prefix(name, "_vgr");
}

static void check_symbols(struct lifter *l, const string_vec *keep)
{
    struct program *prog = l->prog;
    const struct symbol_table *table = &prog->elf.symtab;
    for (u32 i = 1; i < table->count; i++) {
        const struct section *section = &prog->elf.sections.at[prog->symtab[i].at.section];
        if (section->role != SECTION_CODE || prog->symtab[i].is_dropped)
            continue;
        u32 insn = target_insn(l, input_target(prog, prog->symtab[i].at));
        if (insn == NO_INSN)
            continue;
        struct piece *piece = piece_of(l, insn);
        if (must_keep(symbol_name(table, &table->at[i]), keep)) {
            piece->rigid = "kept";
            piece->is_kept = true;
        }

        /* A bare label may mark the end of code that the program measures or copies. */
        if (ELF64_ST_TYPE(table->at[i].st_info) == STT_NOTYPE && table->at[i].st_shndx != SHN_UNDEF &&
            insn == piece->first && piece != l->pieces.at && has_mark(l, insn, MARK_ESCAPES))
            glue_to_next(l, piece - 1, "end address taken");
    }
}

/* Nops at the end of a piece belong to the entry of the next. */
static void keep_patch_site(struct lifter *l, u32 insn)
{
    struct piece *piece = piece_of(l, insn);
    make_rigid(piece, "patched at run time");
    while (insn < piece->end && is_filler(l, insn))
        insn++;
    if (insn == piece->end)
        glue_to_next(l, piece, "patched at run time");
}

static void check_patch_tables(struct lifter *l)
{
    static const char *const names[] = { "__patchable_function_entries", "__mcount_loc", "xray_*", ".note.stapsdt",
                                         nullptr };
    const struct elf_file *elf = &l->prog->elf;
    bool *is_patch_table = allocate(elf->sections.count, sizeof *is_patch_table);
    for_each(section, &elf->sections)
        is_patch_table[section->index] = matches_any(section->name, names);
    for_each(ref, &l->prog->data_refs)
        if (is_patch_table[ref->holder] && kind_of(ref->target) == TARGET_ORIGIN)
            keep_patch_site(l, target_insn(l, ref->target));
    free(is_patch_table);
}

/* A request to Valgrind does nothing on a real CPU, so it and its operands look dead. */
static void keep_valgrind_requests(struct lifter *l)
{
    const struct elf_file *elf = &l->prog->elf;
    const size_t size = sizeof l->prog->arch->valgrind_marker;
    for_each(section, &elf->sections) {
        if (section->role != SECTION_CODE)
            continue;
        const u8 *at = elf->image + section->in.sh_offset, *end = at + section->in.sh_size;
        for (; (at = memmem(at, end - at, l->prog->arch->valgrind_marker, size)); at += size)
            make_rigid(piece_of(l, insn_at(l, at - elf->image)), "talks to Valgrind");
    }
}

/* A rigid function cannot widen a branch. Returns the first piece that this newly ties to it, or else the next. */
static struct piece *glue_short_branches(struct lifter *l, struct piece *piece)
{
    enum { SHORT_REACH = 16 };
    struct piece *next = piece + 1;
    for (u32 insn = piece->first; insn < piece->end; insn++) {
        u32 to = target_insn(l, l->insns.at[insn].target);
        const struct field *field = field_of(l->prog->arch, gist_at(l, insn).field);
        if (to == NO_INSN || field->origin == FROM_ZERO || field->reach >= SHORT_REACH || field->part != PART_WHOLE)
            continue;
        struct piece *other = piece_of(l, to);
        if (other == piece || other->section != piece->section)
            continue;
        if (other < piece && other->glued_until < piece - l->pieces.at)
            next = MIN(next, other);
        glue(l, insn, to, piece->rigid);
    }
    return next;
}

/* It also keeps the padding through which it falls. */
static void glue_rigid_pieces(struct lifter *l)
{
    u32 glued_until = 0;
    for (struct piece *piece = l->pieces.at, *next; piece < l->pieces.at + l->pieces.count; piece = next) {
        u32 index = piece - l->pieces.at;
        if (index && index <= glued_until)
            make_rigid(piece, piece[-1].rigid);
        if (piece->rigid && piece->falls_through)
            glue_to_next(l, piece, piece->rigid);
        next = piece->rigid ? glue_short_branches(l, piece) : piece + 1;
        glued_until = MAX(glued_until, piece->glued_until);
    }
}

void find_rigid_pieces(struct lifter *l, const string_vec *keep)
{
    check_parts(l);
    check_symbols(l, keep);
    check_patch_tables(l);
    keep_valgrind_requests(l);
    for_each(piece, &l->pieces)
        check_piece(l, piece);
    glue_rigid_pieces(l);
}
