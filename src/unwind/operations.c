#include "unwind/operations.h"

#include <dwarf.h>

static const char *const operands[256] = {
    [DW_OP_addr] = "a",
    [DW_OP_deref] = "m",
    [DW_OP_const1u] = "1",
    [DW_OP_const1s] = "1",
    [DW_OP_const2u] = "2",
    [DW_OP_const2s] = "2",
    [DW_OP_const4u] = "4",
    [DW_OP_const4s] = "4",
    [DW_OP_const8u] = "8",
    [DW_OP_const8s] = "8",
    [DW_OP_constu] = "u",
    [DW_OP_consts] = "u",
    [DW_OP_pick] = "1",
    [DW_OP_xderef] = "m",
    [DW_OP_plus_uconst] = "u",
    [DW_OP_bra] = "2",
    [DW_OP_skip] = "2",
    [DW_OP_regx] = "r",
    [DW_OP_fbreg] = "fcu",
    [DW_OP_bregx] = "rmu",
    [DW_OP_piece] = "u",
    [DW_OP_deref_size] = "m1",
    [DW_OP_xderef_size] = "m1",
    [DW_OP_call_frame_cfa] = "c",
    [DW_OP_bit_piece] = "uu",
    [DW_OP_implicit_value] = "b",
    [DW_OP_implicit_pointer] = "gu",
    [DW_OP_addrx] = "x",
    [DW_OP_constx] = "u",
    [DW_OP_entry_value] = "e",
    [DW_OP_const_type] = "tB",
    [DW_OP_regval_type] = "rt",
    [DW_OP_deref_type] = "m1t",
    [DW_OP_xderef_type] = "m1t",
    [DW_OP_convert] = "t",
    [DW_OP_reinterpret] = "t",
    [DW_OP_GNU_push_tls_address] = "",
    [DW_OP_GNU_uninit] = "",
    [DW_OP_GNU_implicit_pointer] = "gu",
    [DW_OP_GNU_entry_value] = "e",
    [DW_OP_GNU_const_type] = "tB",
    [DW_OP_GNU_regval_type] = "rt",
    [DW_OP_GNU_deref_type] = "m1t",
    [DW_OP_GNU_convert] = "t",
    [DW_OP_GNU_reinterpret] = "t",
    [DW_OP_GNU_parameter_ref] = "w",
    [DW_OP_GNU_addr_index] = "x",
    [DW_OP_GNU_const_index] = "u",
    [DW_OP_GNU_variable_value] = "g",
};

const char *operands_of(u8 operation)
{
    if (operands[operation])
        return operands[operation];
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
        return "mu";
    bool calls = operation >= DW_OP_call2 && operation <= DW_OP_call_ref;
    return operation >= DW_OP_dup && operation <= DW_OP_stack_value && !calls ? "" : nullptr;
}

bool skip_constant(struct reader *in, char letter)
{
    if (letter == 'u')
        read_uleb(in);
    else if (letter == 'b' || letter == 'B')
        skip_bytes(in, letter == 'b' ? read_uleb(in) : read_uint(in, 1));
    else if (letter >= '1' && letter <= '8')
        skip_bytes(in, letter - '0');
    else
        return false;
    return true;
}

int register_in(u8 operation)
{
    return operation >= DW_OP_reg0 && operation <= DW_OP_breg31 ? (operation - DW_OP_reg0) % 32 : -1;
}

/* Returns the register that it names, or -1. The reader fails unless the operation is movable. */
static i64 read_operation(struct reader *in)
{
    u8 operation = read_uint(in, 1);
    const char *letter = operands_of(operation);
    i64 column = register_in(operation);
    in->failed |= !letter;
    for (; letter && *letter; letter++) {
        if (*letter == 'r')
            column = (i64)read_uleb(in);
        else if (*letter != 'm' && !skip_constant(in, *letter))
            in->failed = true;
    }
    return column;
}

bool is_movable_expression(struct reader in)
{
    while (in.at < in.end && !in.failed)
        read_operation(&in);
    return !in.failed;
}

bool reads_column(struct reader in, u32 column)
{
    while (in.at < in.end)
        if (read_operation(&in) == column)
            return true;
    return false;
}
