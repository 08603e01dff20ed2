"""Generated programs: shapes that invite more than linear work, and ordinary-looking code of any size.

Each function takes a number and returns one. main prints the sum of what f0 returns for a few hundred."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from debian import CACHE, produce
from measure import scratch_folder
from programs import HERE, triple

Lines = Iterator[str]


@dataclass(frozen=True)
class Dialect:
    """Assembly for one CPU, on top of the macros in tests/cases."""
    enter: str
    leave: str
    call: str
    jump: str
    branch_on_bit: str
    steps: list[str]  # Each stirs the number. The first is one instruction.

    def function(self, name: str, body: str) -> str:
        return f"proc {name}\n{self.enter}\n{body}\n{self.leave}\nendproc {name}"

    def step(self, seed: int, kind: int = 0) -> str:
        return self.steps[kind].format(k=seed % 4093 + 1, s=seed % 29 + 1, t=seed % 3 + 9)

    def either(self, bit: int, first: str, second: str) -> str:
        return f"{self.branch_on_bit.format(bit=bit, to='1f')}\n{first}\n{self.jump} 2f\n1: {second}\n2:"


POWER = Dialect("prologue", "epilogue\nblr", "bl {}\nnop", "b", "andi. 9, 3, 1 << {bit}\nbne {to}", [
    "addi 3, 3, {k}", "li {t}, {k}\nxor 3, 3, {t}", "slwi {t}, 3, {s}\nadd 3, 3, {t}", "rotlwi 3, 3, {s}"])
DIALECTS = {
    "aarch64": Dialect("prologue", "epilogue\nret", "bl {}", "b", "tbnz w0, {bit}, {to}", [
        "add w0, w0, {k}", "mov w{t}, {k}\neor w0, w0, w{t}, ror {s}", "lsl w{t}, w0, {s}\nadd w0, w0, w{t}",
        "ror w0, w0, {s}", "adrp x{t}, words\nldr w{t}, [x{t}, :lo12:words + 4 * {s}]\nadd w0, w0, w{t}"]),
    "ppc64le": POWER,
    "ppc64": POWER,
    "x86_64": Dialect("reserve 8", "mov %edi, %eax\nrelease 8\nret", "call {}\nmov %eax, %edi", "jmp",
                      "test $1 << {bit}, %edi\njnz {to}", [
        "add ${k}, %edi", "mov ${k}, %r{t}d\nxor %r{t}d, %edi", "mov %edi, %r{t}d\nshl ${s}, %r{t}d\nadd %r{t}d, %edi",
        "rol ${s}, %edi", "add words + 4 * {s}(%rip), %edi"]),
}


def repeated(asm: Dialect, count: int) -> Lines:
    yield asm.function("f0", f".rept {count}\n{asm.step(1)}\n.endr")


def twins(asm: Dialect, count: int) -> Lines:
    yield asm.function("f0", "\n".join(asm.call.format(f"f{i + 1}") for i in range(count)))
    body = "\n".join(asm.step(7, kind) for kind in range(4))
    for i in range(count):
        yield asm.function(f"f{i + 1}", body)


def giant(asm: Dialect, blocks: int) -> Lines:
    yield asm.function("f0", "\n".join(
        f"{asm.either(i % 7, asm.step(i), asm.step(i, 1))}\n{asm.step(i, 3)}" for i in range(blocks // 3)))


def chain(asm: Dialect, depth: int) -> Lines:
    for i in range(depth):
        # Whether to go on is never known, but a run ends long before the stack does.
        go_on = asm.call.format(f"f{i + 1}") if i + 1 < depth else ""
        yield asm.function(f"f{i}", f"{asm.step(i * i)}\n{asm.either(i % 7, go_on, asm.step(i, 2))}\n{asm.step(i, 1)}")


def nest(asm: Dialect, depth: int) -> Lines:
    """No loop ends for sure, so f0 enters them only with a bit that main never sets."""
    heads = [f".L{i}: {asm.step(i, 1)}" for i in range(depth)]
    ends = [f"{asm.step(i)}\n{asm.branch_on_bit.format(bit=i % 7, to=f'.L{i}')}" for i in reversed(range(depth))]
    yield asm.function("f0", asm.either(15, asm.step(0), asm.call.format("f1")))
    yield asm.function("f1", "\n".join(heads + ends))


def switch(_: Dialect, cases: int) -> Lines:
    """In C, so that the table is a compiler's."""
    yield "unsigned f0(unsigned x) { switch (x * 97) {"
    for i in range(cases):
        yield f"case {i}: return x + {i};"
    yield "} return 0; }"


def ordinary(asm: Dialect, functions: int) -> Lines:
    """A tree of calls in shuffled order, so that calls span the program. Some idioms are common, most are rare."""
    chance = random.Random(functions)
    steps = [asm.step(chance.getrandbits(32), chance.randrange(len(asm.steps))) for _ in range(100_000)]
    idioms = ["\n".join(chance.choices(steps, k=chance.randint(1, 4))) for _ in range(functions * 8)]
    weights = list(accumulate(rank ** -0.5 for rank in range(1, len(idioms) + 1)))

    def code(length: int) -> str:
        return "\n".join(chance.choices(idioms, cum_weights=weights, k=length))

    for place, i in enumerate(chance.sample(range(functions), functions)):
        if place % 1000 == 0:  # A linker can put veneers only between sections.
            yield f'.section .text.{place}, "ax"'
        calls = [asm.call.format(f"f{child}") if child < functions else "" for child in (2 * i + 1, 2 * i + 2)]
        parts = [asm.either(chance.randrange(16), code(2), code(1)) + "\n" + code(2)
                 for _ in range(chance.randint(1, 16))]
        yield asm.function(f"f{i}", "\n".join([*parts, asm.either(i % 16, *calls)]))


MAIN = """#include <stdio.h>
const unsigned words[32] = { 3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3 };
unsigned f0(unsigned);
int main(void) { unsigned sum = 0; for (unsigned x = 0; x < 200; x++) sum = sum * 3 + f0(x); printf("%u\\n", sum); }
"""


def generate(shape: Callable[[Dialect, int], Lines], size: int, target: str) -> Path:
    binary = CACHE / "bin" / target / "generated" / f"{shape.__name__}-{size}"
    if binary.exists():
        return binary
    with scratch_folder() as scratch:
        (scratch / "main.c").write_text(MAIN)
        source = scratch / ("shape.c" if shape is switch else "shape.s")
        with source.open("w") as output:
            if shape is not switch:
                print(f'.include "{target}.inc"', file=output)
            for line in shape(DIALECTS[target], size):
                print(line, file=output)
        # GCC takes quadratic time over a switch.
        compiler = f"clang-22 --target={triple(target)}" if shape is switch else f"{triple(target)}-gcc"
        return produce(binary, f"{compiler} -Wa,-I{HERE.parent}/tests/cases main.c {source} -Wl,--emit-relocs -o $OUT",
                       scratch)
