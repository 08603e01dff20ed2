#include "passes/early_exit/light.h"

#include "analysis/graph.h"

static struct line line_from(const struct program *prog, struct block *block)
{
    struct line line = {};
    for (const struct function *function = block->function; block && block->function == function;) {
        const struct form *form = block->count ? form_of(prog, last_insn(block)) : nullptr;
        if (line.count == MAX_LINE || (form && form->flags & ~FORM_CONDITIONAL && ends_block(form)))
            break;
        line.blocks[line.count++] = block;
        if (!form || !ends_block(form)) {
            block = fall_through(prog, block);
            continue;
        }
        block = branch_target(prog, last_insn(block));
        if (form->kind == INSN_RETURN ? !form->flags : block && (form->flags || block->function != function))
            return line;
    }
    return (struct line){};
}

static struct block *line_end(const struct line *line)
{
    return line->blocks[line->count - 1];
}

/* All but its last instruction. */
static bool run_line(const struct finder *f, struct machine *m, const struct line *line, u32 index)
{
    for (u32 i = 0; i < line->count; i++)
        for_each_insn(insn, line->blocks[i])
            m->wanted |= form_of(f->prog, insn)->writes;
    for (u32 i = 0; i < line->count; i++, index = 0) {
        const struct block *block = line->blocks[i];
        forget_dead(m, live_in(f->liveness, block));
        for (const struct insn *insn = block->insns + index; insn < block->insns + block->count; insn++) {
            m->steps += is_terminator(form_of(f->prog, insn));
            if (!ends_block(form_of(f->prog, insn)) && !run_light(m, insn))
                return false;
        }
    }
    return true;
}

static bool is_exit(const struct finder *f, const struct machine *machine, struct way *way)
{
    const struct block *end = way->line.count ? line_end(&way->line) : nullptr;
    if (!end || !is_terminator(form_of(f->prog, last_insn(end))))
        return false;
    struct machine m = *machine;
    m.is_leaving = true;
    m.light.count = 0;
    if (!run_line(f, &m, &way->line, 0))
        return false;
    const struct block *routine = branch_target(f->prog, last_insn(end));
    if (routine && !(end = run_routine(&m, routine)))
        return false;

    const struct insn *last = last_insn(end);
    regset live = live_out(f->liveness, end) | form_of(f->prog, last)->reads;
    if (!put_in_place(&m, live, &m.light) || m.light.count >= MAX_EXIT)
        return false;
    memcpy(way->exit, m.light.at, m.light.count * sizeof *way->exit);
    way->exit[m.light.count] = *last;
    way->exit_count = m.light.count + 1;
    for (u32 i = 0; routine && i < way->exit_count; i++)
        way->exit[i].origin = last_insn(line_end(&way->line))->origin;
    return true;
}

static bool same_code(const struct code *a, const struct code *b)
{
    return a->count == b->count && memcmp(a->at, b->at, a->count * sizeof *a->at) == 0;
}

/* All ways to the heavy path must need the same prologue. */
static bool go_heavy(const struct finder *f, struct attempt *a, struct way *way)
{
    const struct machine *m = &a->machine;
    struct light_path *path = &a->path;
    struct code prologue = m->frame;
    if (!m->frame.count || !way->block->count || way->block->is_data ||
        !put_in_place(m, live_in(f->liveness, way->block), &prologue) ||
        (path->heavy && (path->heavy != way->block || !same_code(&path->prologue, &prologue))))
        return false;
    i32 added = (i32)(m->light.count + prologue.count - m->steps);
    path->added_steps = path->heavy ? MAX(path->added_steps, added) : added;
    path->heavy = way->block;
    path->prologue = prologue;
    path->frame_count = m->frame.count;
    way->kind = WAY_HEAVY;
    return true;
}

static bool ends_in_test(const struct program *prog, const struct line *line)
{
    const struct block *block = line->count ? line_end(line) : nullptr;
    const struct block *taken = block ? branch_target(prog, last_insn(block)) : nullptr;
    return taken && taken->function == block->function && fall_through(prog, block) == block->next && block->next &&
           taken != block->next;
}

static bool run_test(const struct finder *f, struct attempt *a, u32 index)
{
    struct block *block = line_end(&a->next);
    struct test *test = &a->path.tests[a->path.test_count++];
    test->branch = *last_insn(block);
    if (!run_line(f, &a->machine, &a->next, index) || !run_branch(&a->machine, &test->branch) ||
        !f->prog->arch->semantics->invert(f->prog, test->branch.form))
        return false;
    test->end = a->machine.light.count;
    for (int i = 0; i < 2; i++) {
        struct way *way = &test->ways[i];
        way->block = i ? block->next : branch_target(f->prog, last_insn(block));
        way->line = line_from(f->prog, way->block);
        way->kind = is_exit(f, &a->machine, way) ? WAY_EXIT : WAY_ON;
        a->path.exit_count += way->kind == WAY_EXIT;
    }
    return true;
}

/* Tries way `on` as the next test, or if that is -1, ends the chain here. Any other way is an exit or heavy. */
static void branch_out(struct finder *f, const struct attempt *from, int on)
{
    const struct way *old = from->path.tests[from->path.test_count - 1].ways;
    if (on < 0 ? old[0].kind != WAY_EXIT && old[1].kind != WAY_EXIT
               : from->path.test_count == MAX_TESTS || !ends_in_test(f->prog, &old[on].line))
        return;

    struct attempt a = *from;
    struct way *ways = a.path.tests[a.path.test_count - 1].ways;
    for (int i = 0; i < 2; i++)
        if (i != on && ways[i].kind != WAY_EXIT && !go_heavy(f, &a, &ways[i]))
            return;
    if (on >= 0) {
        a.next = ways[on].line;
        push(&f->attempts, a);
    } else if (a.path.heavy) {
        a.path.light = a.machine.light;
        a.path.renamed = a.machine.renamed;
        push(&f->found, a.path);
    }
}

/* Most functions fail this. */
static bool may_start_light(const struct program *prog, const struct line *line)
{
    bool has_frame = false;
    for (u32 i = 0; i < line->count; i++)
        for_each_insn(insn, line->blocks[i]) {
            const struct form *form = form_of(prog, insn);
            if ((is_call(form) && has_frame) || (form->flags & FORM_STORES && form->base != prog->arch->stack_pointer))
                return false;
            has_frame |= form->base == prog->arch->stack_pointer;
        }
    return has_frame && ends_in_test(prog, line);
}

void find_light_paths(struct finder *f, struct block *start, u32 index)
{
    struct line first = line_from(f->prog, start);
    f->found.count = 0;
    if (!may_start_light(f->prog, &first))
        return;
    extend(&f->attempts, 1);
    f->attempts.at->next = f->attempts.at->path.first = first;
    start_machine(&f->attempts.at->machine, f->prog, live_in(f->liveness, start));
    while (f->attempts.count) {
        struct attempt a = pop(&f->attempts);
        if (run_test(f, &a, a.path.test_count ? 0 : index))
            for (int on = -1; on < 2; on++)
                branch_out(f, &a, on);
    }
}
