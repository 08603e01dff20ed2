/* GCC puts a jump table among the instructions, with a word for each case. In a short function, half of that is enough.
 *
 *     sldi r9, r3, 2              sldi r9, r3, 1
 *     lwax r9, r10, r9            lhax r9, r10, r9
 *     add  r9, r9, r10            ...
 *     mtctr r9
 *     bctr
 */
#include "analysis/liveness.h"
#include "passes/pass.h"
#include "ppc64/words.h"

/* Half the reach, since layout may still add nops. */
enum { LONGEST_FUNCTION = 1 << 14, LHAX = 0x7c0002ae };

static u32 word_at(const struct program *prog, const struct insn *insn)
{
    return insn && form_of(prog, insn)->size == 4 ? word_in(form_of(prog, insn)->bytes) : 0;
}

/* The instruction of the block that gives `user` the register, if no other reads that first. */
static struct insn *private_source(const struct program *prog, const struct block *block, struct insn *user,
                                   unsigned reg)
{
    for (struct insn *insn = user; insn && insn-- > block->insns;) {
        const struct form *form = form_of(prog, insn);
        if (has_reg(form->writes, reg))
            return insn;
        if (has_reg(form->reads, reg) || form->kind != INSN_PLAIN)
            break;
    }
    return nullptr;
}

/* The same shift by one place less; 0 unless it shifts an index by two. */
static u32 halved_shift(u32 word)
{
    static const u32 shifts[][2] = {
        { 0x78001764, 0x78000fa4 }, /* sldi 2; sldi 1 */
        { 0x78001788, 0x78000fc8 }, /* rldic 2, 30; rldic 1, 31 */
    };
    for (size_t i = 0; i < COUNT_OF(shifts); i++)
        if ((word & 0xfc00ffff) == shifts[i][0])
            return (word & 0x03ff0000) | shifts[i][1];
    return 0;
}

static struct insn *entry_load(const struct program *prog, const struct block *block)
{
    struct insn *move = private_source(prog, block, last_insn(block), PPC_CTR);
    struct insn *sum = private_source(prog, block, move, rt_of(word_at(prog, move)));
    u32 word = word_at(prog, sum);
    if (!is_x_form(word, ADD))
        return nullptr;
    struct insn *first = private_source(prog, block, sum, ra_of(word));
    struct insn *second = private_source(prog, block, sum, rb_of(word));
    if (is_x_form(word_at(prog, first), LWAX) == is_x_form(word_at(prog, second), LWAX))
        return nullptr;
    return is_x_form(word_at(prog, first), LWAX) ? first : second;
}

static bool can_narrow(const struct program *prog, const struct function *function, const struct jump_table *table)
{
    const struct block *home = prog->blocks.at[table->at.block];
    if (table->width != 4 || !home || home->function != function || home->escapes || table->base != home->id ||
        home->count != table->targets.count || block_size(prog, home) != 4 * (u64)home->count ||
        (home->next && home->next->is_data))
        return false;
    for_each(to, &table->targets)
        if (!target_block(prog, *to) || target_block(prog, *to)->function != function)
            return false;
    return true;
}

/* Whether the load is the last to read the scaled index. */
static bool is_last_use(struct pass_run *run, const struct block *block, const struct insn *load, unsigned index)
{
    if (form_of(run->prog, load)->dest == index)
        return true;
    const struct liveness *liveness = shared_liveness(run);
    regset live = live_out(liveness, block);
    for (const struct insn *insn = last_insn(block); insn > load; insn--)
        live = live_before(liveness, insn, live);
    return !has_reg(live, index);
}

static void narrow(struct pass_run *run, struct block *block, struct jump_table *table)
{
    struct program *prog = run->prog;
    struct insn *load = entry_load(prog, block);
    u32 word = word_at(prog, load);
    if (!load || !ra_of(word) || ra_of(word) == rb_of(word) || !can_narrow(prog, block->function, table))
        return;
    unsigned index = rb_of(word);
    if (!halved_shift(word_at(prog, private_source(prog, block, load, index))))
        index = ra_of(word);
    struct insn *shift = private_source(prog, block, load, index);
    u32 halved = halved_shift(word_at(prog, shift));
    if (!halved || !is_last_use(run, block, load, index) || !may_change(run, "jump table"))
        return;
    shift->form = ppc64_form(prog, halved, FIELD_NONE);
    load->form = ppc64_form(prog, x_form(LHAX, rt_of(word), ra_of(word), rb_of(word)), FIELD_NONE);
    table->width = 2;
    prog->blocks.at[table->at.block]->count = (table->targets.count + 1) / 2;
    block->function->has_tables = true;
}

void ppc64_narrow_tables(struct pass_run *run)
{
    struct program *prog = run->prog;
    u32 *jumps = allocate(prog->tables.count, sizeof *jumps);
    for_each_function(function, prog)
        for_each_block(block, function)
            if (table_of(prog, block))
                jumps[id_of(last_insn(block)->target)]++;
    for_each_function(function, prog) {
        if (function->rigid || function_size(prog, function) > LONGEST_FUNCTION)
            continue;
        for_each_block(block, function) {
            struct jump_table *table = table_of(prog, block);
            if (table && jumps[table - prog->tables.at] == 1)
                narrow(run, block, table);
        }
    }
    free(jumps);
}
