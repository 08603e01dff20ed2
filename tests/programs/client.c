/* Uses library.c: calls it, overrides one of its functions, shares its data and looks up its symbols. */
#define _GNU_SOURCE 1
#include "case.h"

#include <dlfcn.h>
#include <string.h>

#define DECLARE(n) uint32_t exported##n(uint32_t);
REP8(DECLARE)
uint32_t call_kept(uint32_t), call_overridden(uint32_t), interpret(const char *, uint32_t);
void *own_address(void);
extern uint32_t exported_data;
extern __thread uint32_t exported_tls;

uint32_t overridden(uint32_t x)
{
    return x + 1;
}

int main(void)
{
    CHECK(call_kept(4) == ref(4) + 4);
    CHECK(call_overridden(4) == 9);
    CHECK(own_address() == (void *)exported0);
    exported_data = 7;
#define CALL(n) printf("%08x\n", exported##n(n));
    REP8(CALL)
    printf("%08x %08x\n", exported_tls, interpret("8172635440", 1));

    uint32_t (*found)(uint32_t) = dlsym(RTLD_DEFAULT, "kept");
    Dl_info info;
    CHECK(found && found(2) == ref(2));
    CHECK(dladdr(found, &info) && info.dli_sname && !strcmp(info.dli_sname, "kept"));
    return 0;
}
