/* Optimizes one function and compiles it for several targets, so that the link pulls in most of LLVM. */
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <string.h>

static const char ir[] =
    "define i64 @f(i32* %p, i64 %n) {\n"
    "entry:\n  br label %loop\n"
    "loop:\n  %i = phi i64 [0, %entry], [%next, %loop]\n  %s = phi i64 [0, %entry], [%t, %loop]\n"
    "  %a = getelementptr i32, i32* %p, i64 %i\n  %v = load i32, i32* %a\n  %w = sext i32 %v to i64\n"
    "  %q = sdiv i64 %w, 7\n  %t = add i64 %s, %q\n  %next = add i64 %i, 1\n"
    "  %c = icmp ult i64 %next, %n\n  br i1 %c, label %loop, label %done\n"
    "done:\n  ret i64 %t\n}\n";

int main(void)
{
    static const char *const triples[] = { "aarch64-linux-gnu", "powerpc64le-linux-gnu", "x86_64-linux-gnu",
                                           "riscv64-linux-gnu", "armv7-linux-gnueabihf", "s390x-linux-gnu",
                                           "mips64-linux-gnu",  "wasm32-unknown-unknown" };
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
    for (size_t i = 0; i < sizeof triples / sizeof *triples; i++) {
        char *error = NULL;
        LLVMModuleRef module;
        LLVMTargetRef target;
        LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir, strlen(ir), "f"), out;
        if (LLVMParseIRInContext(LLVMContextCreate(), text, &module, &error) ||
            LLVMGetTargetFromTriple(triples[i], &target, &error))
            return fputs(error, stderr), 1;
        LLVMSetTarget(module, triples[i]);
        LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triples[i], "", "", LLVMCodeGenLevelAggressive,
                                                               LLVMRelocDefault, LLVMCodeModelDefault);
        if (LLVMRunPasses(module, "default<O3>", machine, LLVMCreatePassBuilderOptions()) ||
            LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &error, &out))
            return 1;
        fwrite(LLVMGetBufferStart(out), 1, LLVMGetBufferSize(out), stdout);
    }
    return 0;
}
