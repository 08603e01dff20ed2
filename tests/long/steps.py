"""Unwinds at each instruction of GCC's torture tests, and compares with what the original does. See stepper.c."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from batches import build_batch, is_repeatable, name_of, tests_in
from gcc_tests import torture_batches, with_own_flags
from harness import CPUS, HERE, Job, Trial, emulator, execute, triple
from toolchains import choose

Chain = tuple[str, ...]
BATCHES = 6  # A signal for each instruction is slow, so we take a sample.

# A function that does nothing but jump to another.
STUB = r"^<\.?(\S+)>:\n(?:\s(?:bti|endbr64|addis? +r2,|lis +r2,|nop).*\n)*\s(?:b|jmp)\s+<\.?([^>+]+)(?:\+0x[48])?>"


class Stepped:
    """One file, and what the stepper saw in each of its tests."""

    def __init__(self, trial: Trial, file: str) -> None:
        tools, target = triple(trial.target), trial.target
        listing = execute(f"{tools}-nm -nS --synthetic {file}", trial.folder).output
        found = re.findall(r"^(\w+) (?:(\w{16}) )?[tTW] \.?([^$\s]\S*)$", listing, re.MULTILINE)
        self.ends = {name: int(address, 16) + int(size, 16) for address, size, name in found if size and is_shared(name)}
        self.symbols: list[tuple[int, str]] = [(int(address, 16), name) for address, _, name in found]
        self.starts = [address for address, _ in self.symbols]
        size, start = execute(f"{tools}-objdump -h {file} | grep ' .text '", trial.folder).output.split()[2:4]
        trace = execute(f"qemu-{target} -cpu {CPUS[target]} -L /usr/{tools} -singlestep -d in_asm -dfilter 0x{start}+0x{size} "
                        f"./{file} 2>&1 >/dev/null | grep -aA1 ^IN: | grep -aoE '^0x[0-9a-f]+:' | sort -u",
                        trial.folder, 60).output
        self.text = range(int(start, 16), int(start, 16) + int(size, 16))
        entries = {address for address, name in self.symbols if not is_shared(name)}
        if target == "ppc64le":
            entries |= {address + 8 for address in entries if file.startswith("original")}  # The local ones.
        code = execute(f"{tools}-objdump -d --no-show-raw-insn --no-addresses {file}", trial.folder).output
        self.stubs: list[tuple[str, str]] = re.findall(STUB, code, re.MULTILINE)
        addresses = sorted(int(address, 16) for address in re.findall(r"^0x(\w+):", trace, re.MULTILINE))
        (trial.folder / "steps").write_text("".join(f"{at:x} {int(at in entries)}\n" for at in addresses))
        self.tests = tests_in(execute(f"STEPS=steps {emulator(target)} ./{file}", trial.folder, 60))

    def function_at(self, address: int) -> str:
        if address not in self.text:
            return "elsewhere"
        # Shared code may lie within another function.
        names = (self.symbols[index][1] for index in reversed(range(bisect_right(self.starts, address))))
        return next(name for name in names if address < self.ends.get(name, self.text.stop)).removesuffix(".body")

    def has_unwound(self, test: str) -> bool:
        printed = self.tests.get(test, "")
        return printed.endswith("status 0") and "=== frames" in printed and "=== lost" not in printed

    def callers(self, test: str) -> set[Chain]:
        """The last of a line is the stepper's own."""
        lines = [line.split() for line in re.findall(r"^=== frames (.*)$", self.tests[test], re.MULTILINE)]
        return {(self.function_at(int(line[0], 16)), *(self.function_at(int(at, 16) - 1) for at in line[1:-1]))
                for line in lines}


def is_shared(name: str) -> bool:
    return name.startswith("OUTLINED_") or name.endswith(".body") or "plt_call" in name


def twins_in(after: Stepped) -> dict[str, str]:
    """One name for all those that lead to the same code."""
    groups = {name: {name} for _, name in after.symbols} | {"elsewhere": {"elsewhere"}}
    neighbours = [(a, b) for (here, a), (there, b) in zip(after.symbols, after.symbols[1:]) if here == there]
    for a, b in neighbours + after.stubs:
        if a in groups and b in groups:
            joined = groups[a] | groups[b]
            groups.update(dict.fromkeys(joined, joined))
    return {name: min(group, key=lambda name: (is_shared(name), name)) for name, group in groups.items()}


def keeps_callers(before: Stepped, after: Stepped, test: str) -> bool:
    """Twins are one function afterwards, and what was inlined has no frame. The innermost may be any shared code."""
    twins = twins_in(after)
    known, found = ({tuple(twins[name] for name in chain if name in twins) for chain in stepped.callers(test)}
                    for stepped in (before, after))
    return {chain[1:] for chain in found} <= known | {chain[1:] for chain in known}


def try_batch(sources: list[Path], trial: Trial) -> None:
    toolchain = choose(trial.target, f"steps {trial.folder.name}")
    flags = re.sub(r"-nostdinc.*|-mcpu=power10", "", toolchain.flags) + " -fasynchronous-unwind-tables"
    toolchain = replace(toolchain, kind="no-pie", flags=flags)
    trial.once("stepper", f"{triple(trial.target)}-gcc -O2 -D_GNU_SOURCE -shared -fPIC -I{HERE}/../cases "
                          f"{HERE}/stepper.c -Wl,-z,now -o libstepper.so")
    build_batch(trial, toolchain, with_own_flags(sources), " -DSTEPS ./libstepper.so")
    if not (trial.folder / "original/subject").exists():
        trial.skip("it does not link", len(sources))
        return
    before = Stepped(trial, "original/subject")
    tests = [name_of(source) for source in sources if is_repeatable(source) and before.has_unwound(name_of(source))]
    trial.skip("", len(sources) - len(tests))
    for index, level in enumerate(trial.levels):
        if tests and trial.rewrite("original/subject", f"rewritten-{index}", level, len(tests)):
            after = Stepped(trial, f"rewritten-{index}")
            lost = {test: after.tests.get(test, "") for test in tests
                    if not after.has_unwound(test) or "-Oz" not in level and not keeps_callers(before, after, test)}
            (trial.folder / f"lost-{index}").write_text("".join(f"{test}\n{text}\n" for test, text in lost.items()))
            trial.compare(level, dict.fromkeys(tests, ""), {test: "" for test in tests if test not in lost})


def jobs(targets: list[str]) -> Iterator[Job]:
    for number, sources in enumerate(torture_batches()[:BATCHES]):
        for target in targets:
            yield Job(target, str(number), partial(try_batch, sources))
