/* Lists the repeats of a text, each at the rank that it would have if every occurrence were usable. */
#include "passes/outline/outline.h"

enum { SIZE_BITS = 14 };

static_assert(LONGEST_REPEAT * MAX_INSN_SIZE < 1 << SIZE_BITS);

/* What ranking needs of the text at a position, small enough that a repeat is one cache miss. */
struct milestone {
    u32 size : SIZE_BITS; /* Of the letters from here on. It may wrap. */
    u32 shareable : 8;    /* How many of them any body could hold. */
    u32 callable : 8;
    u32 is_branch : 1, is_return : 1;
};

/* A system call may come back on another stack, or after a child has used this one. */
static bool can_be_called(const struct program *prog, const struct letter *letter)
{
    const struct form *form = &prog->forms.at[letter->form];
    const struct arch *arch = prog->arch;
    const struct block *callee = is_call(form) ? target_block(prog, letter->target) : nullptr;
    regset used = form->reads | (is_call(form) ? NO_REGS : form->writes);
    return !has_reg(used, arch->link_register) && !has_reg(form->writes, arch->stack_pointer) &&
           (letter->hop || !ends_block(form)) && !(is_call(form) && (form->flags & FORM_CONDITIONAL)) &&
           !(arch->call_depth && (form->flags & FORM_SYSCALL)) && !(callee && callee->function->frame_size);
}

/* LONGEST_REPEAT stands for "this and those after it". */
static struct milestone describe_letter(const struct round *round, const struct letter *letter)
{
    const struct form *form = &round->prog->forms.at[letter->form];
    return (struct milestone){ form->size, is_call(form) && !round->run->smallest ? 1 : LONGEST_REPEAT,
                               can_be_called(round->prog, letter) ? LONGEST_REPEAT : 0,
                               is_call(form) || is_terminator(form), letter->form == round->ret };
}

static struct milestone *find_milestones(const struct text *text)
{
    struct milestone *letters = allocate(text->letters.count, sizeof *letters), next = {};
    struct milestone *milestones = allocate(text->symbols.count, sizeof *milestones);
    for (u32 i = 0; i < text->letters.count; i++)
        letters[i] = describe_letter(text->round, &text->letters.at[i]);
    for (u32 i = text->symbols.count; i--;) {
        struct milestone here =
            text->symbols.at[i] == UNIQUE_SYMBOL ? (struct milestone){} : letters[text->symbols.at[i]];
        here.size += next.size;
        here.shareable = MIN(here.shareable, next.shareable + 1);
        here.callable = MIN(here.callable, next.callable + 1);
        milestones[i] = next = here;
    }
    free(letters);
    return milestones;
}

static void enqueue(struct text *text, const struct milestone *milestones, const struct suffix_node *node)
{
    const struct round *round = text->round;
    const u32 *leaves = text->leaves + node->first_leaf;
    const struct milestone *start = &milestones[*leaves];
    u32 length = MIN(node->depth, start->shareable), callable = MIN(length, start->callable);
    if (!start[length - 1].is_branch && (callable || !starts_prologue(text, *leaves)))
        length = callable;
    if (length <= node->parent_depth)
        return;
    u32 size = bits(start->size - start[length].size, SIZE_BITS - 1, 0);
    i64 each = (i64)size - round->call_size, benefit = each * (node->leaf_count - 1);

    /* A body needs a return of its own, unless it ends in a branch or one of the occurrences can serve. */
    i64 body = round->call_size + round->return_size;
    bool is_whole = start[length - 1].is_branch;
    for (u32 i = 0; !is_whole && benefit > 0 && benefit <= body && i < node->leaf_count; i++)
        is_whole = milestones[leaves[i] + length].is_return;
    benefit -= is_whole ? 0 : body;

    /* A tail that only branches lead to costs no jump. */
    if (benefit > 0 || start[length - 1].is_branch)
        push(&text->ranks[rank_of((float)MAX(benefit, 0), size, node->leaf_count)],
             (struct repeat){ node->first_leaf, node->leaf_count, length, node->parent_depth + 1, callable });
}

void find_repeats(struct text *text)
{
    enum { AHEAD = 16 };
    struct suffix_tree tree = build_suffix_tree(text->symbols.at, text->symbols.count, text->letters.count);
    struct milestone *milestones = find_milestones(text);
    text->leaves = tree.leaves;
    text->ranks = tree.node_count ? allocate(RANK_COUNT, sizeof *text->ranks) : nullptr;
    for (u32 i = 0; i < tree.node_count; i++) {
        if (i + 2 * AHEAD < tree.node_count) {
            __builtin_prefetch(&tree.leaves[tree.nodes[i + 2 * AHEAD].first_leaf]);
            __builtin_prefetch(&milestones[tree.leaves[tree.nodes[i + AHEAD].first_leaf]]);
        }
        enqueue(text, milestones, &tree.nodes[i]);
    }
    free(milestones);
    free(tree.nodes);
}
