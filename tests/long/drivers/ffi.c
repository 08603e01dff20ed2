/* Calls and closures for each type of result. libffi jumps into rows of code by arithmetic, and maps a page of its own
 * text a second time. */
#include "sums.h"

#include <ffi.h>
#include <string.h>

enum { ARGUMENTS = 12 };

static void answer(ffi_cif *signature, void *result, void **arguments, void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < signature->nargs; i++)
        add(arguments[i], signature->arg_types[i]->size);
    memcpy(result, input + 300, signature->rtype->size < 8 ? 8 : signature->rtype->size);
}

int main(void)
{
    ffi_type *floats[] = { &ffi_type_float, &ffi_type_float, &ffi_type_float, NULL };
    ffi_type *mixed[] = { &ffi_type_double, &ffi_type_sint64, NULL };
    ffi_type *large[] = { &ffi_type_sint64, &ffi_type_sint64, &ffi_type_sint64, NULL };
    ffi_type structures[] = { { .type = FFI_TYPE_STRUCT, .elements = floats },
                              { .type = FFI_TYPE_STRUCT, .elements = mixed },
                              { .type = FFI_TYPE_STRUCT, .elements = large } };
    ffi_type *types[ARGUMENTS] = { &ffi_type_uint8,  &ffi_type_sint8,  &ffi_type_uint16, &ffi_type_sint16,
                                   &ffi_type_uint32, &ffi_type_sint32, &ffi_type_sint64, &ffi_type_float,
                                   &ffi_type_double, &structures[0],   &structures[1],   &structures[2] };
    for (int i = 0; i < ARGUMENTS; i++) {
        void *arguments[ARGUMENTS], *code;
        for (size_t j = 0; j < ARGUMENTS; j++)
            arguments[j] = input + 32 * j;
        ffi_cif signature;
        ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code);
        if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, ARGUMENTS, types[i], types) != FFI_OK ||
            ffi_prep_closure_loc(closure, &signature, answer, NULL, code) != FFI_OK)
            return 1;
        ffi_call(&signature, FFI_FN(code), output, arguments);
        add(output, types[i]->size);
        print_sum("closure");
    }
    return 0;
}
