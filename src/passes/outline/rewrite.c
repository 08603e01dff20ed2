/* Makes the body of a chosen repeat, and turns its sites into calls and jumps. Until the round ends, positions point
 * into the blocks, so a replaced instruction is only marked, by having no form. */
#include "ir/history.h"
#include "ir/strike.h"
#include "ir/unwind.h"
#include "passes/outline/outline.h"
#include "support/bitset.h"
#include "support/parallel.h"

static bool hops_to_end(const struct text *text, const struct choice *choice)
{
    for (u32 i = 0; i < choice->length; i++)
        if (i + letter_at(text, choice->sites.at->start + i)->hop == choice->length)
            return true;
    return false;
}

/* Copies the letters, leaving the targets of hops for later. Returns how many instructions come before the first. */
static u32 emit_body(struct emitter *out, const struct text *text, const struct choice *choice)
{
    const struct round *round = text->round;
    struct program *prog = round->prog;
    const struct arch *arch = prog->arch;
    u32 start = choice->sites.at->start;
    bool is_framed = choice->kind == BODY_FRAMED, returns = true;
    out->model = (struct insn){ .row = round->entry_row, .origin = text->positions[start].insn->origin };
    if (is_framed)
        arch->save_link(out, ON_STACK);
    if (choice->thunk.guard)
        emit(out, choice->thunk.guard, 0);

    u32 lead = out->insns.count;
    for (u32 i = 0; i < choice->length; i++) {
        const struct letter *letter = letter_at(text, start + i);
        u32 form = letter->form;
        out->model.origin = text->positions[start + i].insn->origin;
        if (i + 1 < choice->length || !is_call(&prog->forms.at[form]) || choice->keeps_last_call) {
            form = rebased_form(prog, form, stack_shift(arch, choice->kind));
        } else {
            if (is_framed)
                arch->restore_link(out, ON_STACK);
            out->model.row = round->entry_row;
            form = arch->call_as_jump(prog, rebased_form(prog, form, stack_shift(arch, BODY_THUNK)));
            is_framed = returns = false;
        }
        emit(out, form, letter->target);
    }
    if (is_framed)
        arch->restore_link(out, ON_STACK);
    out->model.row = round->entry_row;
    if (returns || hops_to_end(text, choice))
        emit(out, round->ret, 0);
    return lead;
}

static float heat_of_sites(const struct text *text, const struct choice *choice)
{
    float heat = 0;
    for_each(site, &choice->sites)
        heat += text->round->prog->blocks.at[text->positions[site->start].block]->heat;
    return heat;
}

static struct block *make_body(struct text *text, const struct choice *choice)
{
    struct round *round = text->round;
    struct program *prog = round->prog;
    struct emitter code = { .prog = prog };
    bool is_prologue = choice->kind == BODY_PROLOGUE;
    u32 lead = is_prologue ? 0 : emit_body(&code, text, choice), start = choice->sites.at->start;
    struct function *body =
        is_prologue ? make_prologue(text, choice) : function_from(&code, text->first->section, FUNCTION_OUTLINED);
    free(code.insns.at);
    body->first->address = body->end = text->last->end;
    body->first->heat = heat_of_sites(text, choice);
    insert_function(text->newest, body);
    text->newest = body;

    struct insn *insns = body->first->insns + lead;
    for (u32 i = 0; i < choice->length; i++) {
        i32 hop = letter_at(text, start + i)->hop;
        if (hop) {
            block_starting_at(prog, body->first, insns + i + 1);
            insns[i].target = block_starting_at(prog, body->first, insns + i + hop)->id;
        }
    }
    target fed = last_insn(last_block(body))->target;
    if (kind_of(fed) == TARGET_BLOCK)
        set_bit(round->has_feeder, fed);
    return body->first;
}

/* What other functions run too belongs to no one line of the source. */
static struct block *open_host(struct text *text, const struct choice *choice)
{
    struct program *prog = text->round->prog;
    struct position *host = &text->positions[choice->host];
    struct block *entry = block_starting_at(prog, prog->blocks.at[host->block], host->insn);
    bool is_shared = choice->kind != BODY_TAIL;
    for_each(site, &choice->sites)
        is_shared |= prog->blocks.at[text->positions[site->start].block]->function != entry->function;
    entry->is_shared |= is_shared;
    host->references = MANY_REFERENCES;
    for (u32 i = 0; i < choice->length + (choice->kind == BODY_PLAIN); i++) {
        host[i].flags |= IS_HOST;
        if (!is_generated(entry->function) && entry != entry->function->first)
            host[i].insn->origin = 0;
    }
    float heat = heat_of_sites(text, choice);
    entry->heat += heat;
    for (u32 i = 1; i < choice->length; i++)
        if (host[i].block != host[i - 1].block)
            prog->blocks.at[host[i].block]->heat += heat;
    return entry;
}

static void note_site(const struct position *positions, u32 length, const struct emitter *replacement)
{
    struct insn insns[LONGEST_REPEAT];
    for (u32 i = 0; i < length; i++)
        insns[i] = *positions[i].insn;
    note_replaced(replacement, replacement->prog->blocks.at[positions->block], insns, length);
}

static void rewrite_site(struct text *text, const struct choice *choice, struct site site, const struct block *body,
                         struct emitter *out)
{
    const struct round *round = text->round;
    struct program *prog = round->prog;
    struct position *positions = &text->positions[site.start];
    out->model = *positions->insn;
    out->insns.count = 0;
    for (u32 i = 0; i < choice->length && site.kind != SITE_JUMP; i++)
        if (may_throw(prog, form_of(prog, positions[i].insn))) {
            out->model.region = positions[i].insn->region;
            if (is_call(form_of(prog, positions[i].insn)))
                out->model.origin = positions[i].insn->origin;
        }

    unsigned link = site.kind == SITE_PARKED ? positions->spare : round->push_place;
    bool saves_link = site.kind == SITE_PARKED || site.kind == SITE_PUSHED;
    if (saves_link)
        prog->arch->save_link(out, link);
    emit(out, site.kind == SITE_JUMP ? round->jump : choice->thunk.call ? choice->thunk.call : round->call, body->id);
    if (saves_link)
        prog->arch->restore_link(out, link);

    /* A repeat may end in a call that never returns, and a hop over that. */
    if (site.kind != SITE_JUMP && hops_to_end(text, choice))
        prog->blocks.at[positions[choice->length - 1].block]->is_dead_end = false;

    if (prog->history)
        note_site(positions, choice->length, out);
    assert(out->insns.count <= choice->length);
    for (u32 i = 0; i < choice->length; i++) {
        *positions[i].insn = i < out->insns.count ? out->insns.at[i] : (struct insn){};
        set_bit(text->taken, site.start + i);
    }
}

static const char *name_of(const struct choice *choice, struct site site)
{
    static const char *const sites[] = { [SITE_PARKED] = "parked", [SITE_PUSHED] = "pushed", [SITE_JUMP] = "tail" };
    static const char *const calls[] = {
        [BODY_PLAIN] = "call", [BODY_THUNK] = "thunk", [BODY_FRAMED] = "framed", [BODY_PROLOGUE] = "prologue"
    };
    return site.kind == SITE_CALL ? calls[choice->kind] : sites[site.kind];
}

void outline_choice(struct text *text, const struct choice *choice)
{
    struct round *round = text->round;
    if (!may_change(round->run, choice->host == NO_HOST ? "bodies" : "hosts"))
        return;
    const struct block *body = choice->host == NO_HOST ? make_body(text, choice) : open_host(text, choice);
    struct emitter out = { .prog = round->prog };
    for_each(site, &choice->sites) {
        rewrite_site(text, choice, *site, body, &out);
        count_detail(round->run, name_of(choice, *site), 1);
    }
    round->saved += choice->benefit;
    free(out.insns.at);
}

static void close_gaps_in(void *slices, u32 index)
{
    for_each_function_in(function, (const struct slice *)slices + index)
        for_each_block(block, function)
            remove_struck(block);
}

void close_gaps(const struct text *text)
{
    slice_vec slices = find_slices(text->round->prog, text->first, text->last->next);
    parallel_for(slices.count, close_gaps_in, slices.at);
    free(slices.at);
}
