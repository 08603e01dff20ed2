/* Unwinds from a signal handler, and finds out whether the return address in `anchor` is on the stack. */
#pragma once

#include <ucontext.h>
#include <unwind.h>

static void *volatile anchor;

struct walk {
    int depth, found;
    void (*note)(struct _Unwind_Context *frame, const struct walk *walk); /* Optional. */
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *c, void *arg) {
    struct walk *w = arg;
    w->found = (void *)_Unwind_GetIP(c) == anchor;
    if (w->note)
        w->note(c, w);
    return w->found || ++w->depth > 32 ? _URC_END_OF_STACK : _URC_NO_REASON;
}
#ifdef __powerpc64__
/* The signal trampoline of qemu-ppc64le 7.2 cannot be unwound. This shim stands in for it: its
   CFI says that the caller's registers are the saved ones in regs[]. */
__attribute__((used)) static void walk_here(struct walk *w) { _Unwind_Backtrace(visit, w); }

void signal_shim(struct walk *w, void *regs) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n.balign 4\n.globl signal_shim\n.type signal_shim, @function\n"
        ".macro saved col, slot\n"
        ".cfi_escape 0x10, \\col, 3, 0x8f, ((8 * \\slot) & 127) | 128, (8 * \\slot) >> 7\n.endm\n"
        "signal_shim: mflr 0\n std 0, 16(1)\n stdu 1, -48(1)\n std 31, 40(1)\n mr 31, 4\n"
        ".cfi_startproc\n.cfi_signal_frame\n.cfi_return_column 67\n.cfi_escape 0x0f, 3, 0x8f, 8, 6\n"
        ".irp r, 0,2,3,4,5,6,7,8,9,10,11,12,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "saved \\r, \\r\n.endr\n saved 65, 36\n saved 67, 32\n bl walk_here\n nop\n.cfi_endproc\n"
        " ld 31, 40(1)\n addi 1, 1, 48\n ld 0, 16(1)\n mtlr 0\n blr\n"
        ".size signal_shim, . - signal_shim\n.popsection\n");

static void walk_from(ucontext_t *uc, struct walk *w) { signal_shim(w, uc->uc_mcontext.gp_regs); }
#else
static void walk_from(ucontext_t *uc, struct walk *w) {
    (void)uc;
    _Unwind_Backtrace(visit, w);
}
#endif
