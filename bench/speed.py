"""The tables of time and memory: pleat's own, and that of the programs it has shrunk."""

import os
import platform
import random
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import median, quantiles

from debian import Failure, shell
from generate import chain, generate, giant, nest, ordinary, repeated, switch, twins
from measure import Cost, emulator, run_workload, scratch_folder, sizes, timed
from programs import (CORPUS, DEBIAN_ARCHITECTURES, HELD_OUT, LLVM_PARTS, SQLITE, ZSTD, Program, build, build_large,
                      triple)
from table import Choices, Rows, Table, attempt

BOLT = "llvm-bolt-22 --lite=0 --icf=all"
COSTS = ["elapsed", "CPU", "peak memory"]
REPEAT_FOR_SECONDS = 3


def machine(_: Choices) -> Rows:
    model = re.findall(r"Model name: *(.*)", shell("LC_ALL=C lscpu"))[0]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    yield [model, str(len(os.sched_getaffinity(0))), f"{memory / 2**30:.0f} GiB"]


def typical_cost(command: str, runs: int, scratch: Path) -> Cost:
    """Medians. A slow command runs fewer times."""
    costs = [timed(command, scratch)]
    while len(costs) < runs and sum(cost.seconds for cost in costs) < REPEAT_FOR_SECONDS:
        costs.append(timed(command, scratch))
    return Cost(median(cost.seconds for cost in costs), median(cost.cpu_seconds for cost in costs),
                median(cost.mebibytes for cost in costs))


@cache
def printed_by(binary: Path, target: str) -> str:
    return shell(f"timeout 120 {emulator(target)} {binary}")


@cache
def rewriting_cost(tool: str, binary: Path, target: str, runs: int) -> Cost:
    """pleat's output must print the same, if it is a program that runs without a workload."""
    with scratch_folder() as scratch:
        cost = typical_cost(f"{tool} {binary} -o output", runs, scratch)
        if tool != BOLT and (binary.name == "llvm" or binary.parent.name == "generated"):
            if printed_by(scratch / "output", target) != printed_by(binary, target):
                raise Failure(f"{binary} behaves differently after {tool}")
    return cost


def cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds:.2f} s", f"{cost.cpu_seconds:.2f} s", f"{cost.mebibytes:,.0f} MiB"]


def megabytes_of_code(binary: Path) -> float:
    return sizes(binary)["code"] / 1e6


def beside_bolt(choices: Choices) -> Rows:
    for target in choices.targets:
        inputs = [build(SQLITE, target, "gcc-Os")] if choices.wants("sqlite") else []
        inputs += [build_large(target)] if choices.wants("llvm") and target in DEBIAN_ARCHITECTURES else []
        for binary in inputs:
            with attempt():
                start = [target, binary.name, f"{megabytes_of_code(binary):.1f} MB"]
                bolt = None if target.startswith("ppc") else rewriting_cost(BOLT, binary, target, choices.runs)
                for level in choices.levels:
                    cost = rewriting_cost(f"{choices.pleat} -{level}", binary, target, choices.runs)
                    yield [*start, f"pleat -{level}", *cells(cost),
                           f"{cost.seconds / bolt.seconds:.2f}" if bolt else "",
                           f"{cost.mebibytes / bolt.mebibytes:.2f}" if bolt else ""]
                if bolt:
                    yield [*start, "BOLT 22", *cells(bolt), "", ""]


def growth(choices: Choices) -> Rows:
    target, tool = "aarch64", f"{choices.pleat} -{choices.levels[0]}"
    inputs: dict[str, Callable[[], Path]] = {
        **{program.name: partial(build, program, target, "gcc-Os") for program in (ZSTD, SQLITE)},
        **{part: partial(build_large, target, part) for part in (*LLVM_PARTS, "llvm")},
        "generated": partial(generate, ordinary, 12_000, target),
        "generated-huge": partial(generate, ordinary, 192_000, target)}
    for name in filter(choices.wants, inputs if target in choices.targets else ()):
        with attempt():
            binary = inputs[name]()
            cost, size = rewriting_cost(tool, binary, target, choices.runs), megabytes_of_code(binary)
            yield [name, f"{size:.1f} MB", f"-{choices.levels[0]}", *cells(cost),
                   f"{cost.cpu_seconds / size:.2f} s", f"{cost.mebibytes / size:.0f} MiB"]


SHAPES = [
    (repeated, 1_000_000, "one instruction, {:,} times"),
    (twins, 100_000, "{:,} identical functions"),
    (switch, 65_000, "a switch of {:,} cases"),
    (giant, 200_000, "one function of {:,} blocks"),
    (chain, 100_000, "a call chain {:,} deep"),
    (nest, 1_000, "loops nested {:,} deep"),
]


def shapes(choices: Choices) -> Rows:
    for target in filter(DEBIAN_ARCHITECTURES.get, choices.targets):
        for shape, size, description in SHAPES:
            for level in choices.levels if choices.wants(shape.__name__) else ():
                with attempt():
                    tool = f"{choices.pleat} -{level}"
                    quarter, whole = (rewriting_cost(tool, generate(shape, count, target), target, 1)
                                      for count in (size // 4, size))
                    yield [target, f"`{shape.__name__}`: {description.format(size)}", f"-{level}", *cells(whole),
                           f"{whole.cpu_seconds / quarter.cpu_seconds:.1f}"]


def write_samples(binary: Path, count: int, profile: Path) -> None:
    """In the form of BOLT's .fdata, at the starts of functions."""
    names = re.findall(r"(?m)^\w+ T (_Z\w+)$", shell(f"nm {binary}"))
    profile.write_text("no_lbr\n" + "".join(f"1 {name} 0 1\n" for name in random.Random(0).choices(names, k=count)))


def other_commands(pleat: str, target: str, scratch: Path) -> Iterator[tuple[str, str, Callable[[], str]]]:
    """A name, a description, and a function that prepares the input and gives the command."""
    def on_llvm(options: str) -> str:
        return f"{pleat} {options} {build_large(target, 'llvm-reader')} -o output"

    def on_debug(tool: str) -> str:
        return f"{tool} {build(SQLITE, target, 'gcc-Os-g')} -o output"

    def on_many(tool: str) -> str:
        small = generate(ordinary, 4, target)
        shell(f"mkdir -p inputs && for i in $(seq 1000); do cp {small} inputs/$i; done", scratch)
        return f"cp -r inputs/. many && {tool} many/*"

    def with_profile() -> str:
        write_samples(build_large(target, "llvm-reader"), 1_000_000, scratch / "profile")
        return on_llvm("--profile=profile")

    def refusal() -> str:
        shell(f"{triple(target)}-strip {build_large(target)} -o stripped", scratch)
        return f"{pleat} stripped 2>&1 | grep -q '^pleat: stripped: '"

    yield "debug", "SQLite with `-g`", partial(on_debug, pleat)
    yield "debug", "the same by BOLT, `--update-debug-sections`", partial(on_debug, f"{BOLT} --update-debug-sections")
    yield "archive", "`libc.a`", lambda: f"{pleat} /usr/{triple(target)}/lib/libc.a -o output"
    yield "many", "1,000 small files, copied and then shrunk in one call", partial(on_many, pleat)
    yield "many", "the same by `strip`", partial(on_many, f"{triple(target)}-strip")
    yield "reports", "llvm-reader", partial(on_llvm, "")
    yield "reports", "llvm-reader with a JSON report", partial(on_llvm, "--report=report.json")
    yield "reports", "llvm-reader with an HTML report", partial(on_llvm, "--report=report.html")
    yield "profile", "llvm-reader with a profile of 1,000,000 lines", with_profile
    yield "refusal", "llvm, stripped and so refused", refusal


def paths(choices: Choices) -> Rows:
    with scratch_folder() as scratch:
        for name, description, prepare in other_commands(choices.pleat, "aarch64", scratch):
            with attempt():
                if choices.wants(name) and "aarch64" in choices.targets:
                    yield [f"`{name}`: {description}", *cells(typical_cost(prepare(), choices.runs, scratch))]


def run_time_ratios(program: Program, binaries: list[Path], runs: int) -> list[list[float]]:
    """For each binary after the first, its time over the first's in each round. They run at once on one CPU, so that a
    slow moment of the machine slows them all."""
    cpu = min(os.sched_getaffinity(0))

    def run_one(binary: Path) -> tuple[list[str], Cost]:
        with scratch_folder() as scratch:
            return run_workload(program, program.workload, f"taskset -c {cpu} {binary}", scratch)

    ratios: list[list[float]] = [[] for _ in binaries[1:]]
    for run in range(runs):
        order = binaries[::-1] if run % 2 else binaries
        with ThreadPoolExecutor(len(order)) as pool:
            results = dict(zip(order, pool.map(run_one, order)))
        expected, base = results[binaries[0]]
        for binary, found in zip(binaries[1:], ratios):
            if results[binary][0] != expected:
                raise Failure(f"{binaries[0]} behaves differently as {binary}")
            found.append(results[binary][1].cpu_seconds / base.cpu_seconds)
    return ratios


def native(choices: Choices) -> Rows:
    host = platform.machine()
    for target, flavor in choices.builds({host: "gcc-O2"}):
        for program in choices.among(CORPUS + HELD_OUT, target, flavor) if target == host else ():
            with attempt(), scratch_folder() as scratch:
                # The original is copied too, so that all are read from the same file system.
                binaries = [scratch / level / program.name for level in ("in", *choices.levels)]
                shell(f"install -D {build(program, target, flavor)} {binaries[0]}")
                for level, output in zip(choices.levels, binaries[1:]):
                    shell(f"mkdir {output.parent} && {choices.pleat} -{level} {binaries[0]} -o {output}")
                for level, ratios in zip(choices.levels, run_time_ratios(program, binaries, max(choices.runs, 2))):
                    low, middle, high = quantiles(ratios)
                    yield [target, flavor, program.name, f"-{level}", f"{middle:.3f}", f"{low:.3f} to {high:.3f}"]


TABLES = {
    "native": Table("Native run time", ["target", "input", "program", "level", "after / before", "quartiles"], native),
    "speed": Table("Time and memory", ["target", "input", "code", "tool", *COSTS, "of BOLT's time",
                                       "of BOLT's memory"], beside_bolt),
    "growth": Table("Growth", ["input", "code", "level", *COSTS, "CPU per MB", "memory per MB"], growth),
    "shapes": Table("Hostile shapes", ["target", "shape", "level", *COSTS, "growth"], shapes),
    "paths": Table("Other paths", ["run", *COSTS], paths),
    "machine": Table("Machine", ["CPU", "cores", "memory"], machine),
}
