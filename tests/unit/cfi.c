/* Whatever rows an FDE is written from, reading it gives them back. */
#include "aarch64/aarch64.h"
#include "unit.h"
#include "unwind/write.h"

enum { MOST_KINDS = 7, MOST_CHANGES = 80, CODE_FACTOR = 4 };

static u32 random_row(struct program *prog, unsigned *seed)
{
    struct row row;
    copy_row(&row, prog->arch->entry_row);
    row.cfa_column = random_below(seed, 4) ? A64_SP : A64_FP;
    row.cfa_offset = 8 * ((i64)random_below(seed, 90) - 4);
    row.is_signed = random_below(seed, 2);
    row.args_size = random_below(seed, 8) ? 0 : 16;
    for (u32 i = random_below(seed, 8); i--;)
        set_rule(&row, 19 + random_below(seed, 60), RULE_OFFSET, 8 * ((i64)random_below(seed, 100) - 90));
    return intern_row(prog, &row);
}

static u64 random_changes(struct program *prog, unsigned *seed, change_vec *changes)
{
    u32 rows[MOST_KINDS], kinds = 2 + random_below(seed, MOST_KINDS - 1);
    for (u32 i = 0; i < kinds; i++)
        rows[i] = i ? random_row(prog, seed) : entry_row(prog);
    u64 address = 0;
    changes->count = 0;
    for (u32 i = 1 + random_below(seed, MOST_CHANGES); i--;) {
        u32 row = rows[random_below(seed, kinds)];
        if (!changes->count || last_of(changes).id != row)
            push(changes, (struct change){ address, row });
        address += (u64)CODE_FACTOR * (1 + random_below(seed, 1 << random_below(seed, 18)));
    }
    return address;
}

START_TEST(round_trip)
{
    static struct program prog = { .arch = &aarch64 };
    init_program(&prog);
    struct cie cie = { .first_row = entry_row(&prog), .code_factor = CODE_FACTOR, .data_factor = USUAL_DATA_FACTOR };
    struct frames frames = { .cies = { &cie, 1, 1 } };
    change_vec written = {}, read = {};
    struct buffer out = {};
    for (unsigned seed = 1, trial = 0; trial < 5000; trial++) {
        struct fde fde = { .end = random_changes(&prog, &seed, &written) };
        out.count = 0;
        write_cfi_program(&out, &(struct table_writer){ .prog = &prog }, &written, USUAL_DATA_FACTOR);
        push(&out, DW_CFA_nop);
        fde.program = (struct reader){ .at = out.at, .end = out.at + out.count };
        read_rows(&prog, &frames, &fde, &read);
        expect(read.count == written.count);
        for (u32 i = 0; i < read.count; i++)
            expect(read.at[i].address == written.at[i].address && read.at[i].id == written.at[i].id);
    }
    free(written.at);
    free(read.at);
    free(out.at);
}
END_TEST

int main()
{
    TCase *tests = tcase_create("cfi");
    tcase_add_test(tests, round_trip);
    return run_tests(tests);
}
