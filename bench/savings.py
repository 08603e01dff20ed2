"""The tables of bytes and executed instructions."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import geometric_mean, mean

from debian import shell
from measure import Outcome, observe, shrink, train
from programs import CORPUS, HELD_OUT, LUA, SQLITE, Program, build, can_build
from table import Choices, Rows, Table, attempt

FIGURES = ["code", "loaded", "file", "executed"]
LLVM = "LLVM 22"


def for_each(programs: list[Program], target: str, flavor: str, measure: Callable[[Program], Outcome]) -> list[Outcome]:
    for program in programs:
        build(program, target, flavor)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(measure, programs))


def shrink_all(programs: list[Program], target: str, flavor: str, tool: str) -> list[Outcome]:
    return for_each(programs, target, flavor, lambda program: shrink(program, target, flavor, tool))


def llvm_outliner(programs: list[Program], target: str, flavor: str) -> list[Outcome]:
    """Empty where LLVM has nothing to compare."""
    if flavor != "clang-Oz" or not can_build(programs[0], target, "clang-best"):
        return []
    return [Outcome(*(observe(build(program, target, name), program, target)[1] for name in (flavor, "clang-best")))
            for program in programs]


def mean_change(outcomes: list[Outcome], figure: str) -> float:
    return mean(outcome.change(figure) for outcome in outcomes)


def mean_changes(outcomes: list[Outcome], digits: int = 1) -> list[str]:
    return [f"{mean_change(outcomes, figure):+.{digits}%}" for figure in FIGURES]


def worst_executed(outcomes: list[Outcome]) -> str:
    return f"{max(outcome.change('executed') for outcome in outcomes):+.1%}"


def summary(outcomes: list[Outcome], peers: list[Outcome]) -> list[str]:
    ratios = [ours.change("code") / theirs.change("code") for ours, theirs in zip(outcomes, peers)]
    understood = [outcome.understood() for outcome in outcomes if outcome.report]
    return [*mean_changes(outcomes), worst_executed(outcomes),
            f"{geometric_mean(ratios):.2f}" if ratios and min(ratios) > 0 else "",
            f"{min(understood):.1%}" if understood else "",
            f"{max(outcome.after['file'] - outcome.after['loaded'] for outcome in outcomes) / 1024:.1f} KiB"]


def sizes(candidates: list[Program], usual: dict[str, str], choices: Choices) -> Rows:
    for target, flavor in choices.builds(usual):
        if not (programs := choices.among(candidates, target, flavor)):
            continue
        with attempt():
            peers = llvm_outliner(programs, target, flavor)
            results = {f"pleat -{level}": shrink_all(programs, target, flavor, f"{choices.pleat} -{level}")
                       for level in choices.levels}
            for tool, outcomes in (results | ({LLVM: peers} if peers else {})).items():
                for i, program in enumerate(programs if choices.each else []):
                    yield [target, f"{flavor} {program.name}", tool, *summary(outcomes[i:i + 1], peers[i:i + 1])]
                yield [target, flavor, tool, *summary(outcomes, peers)]


def headline(choices: Choices) -> Rows:
    usual = {"aarch64": "clang-Oz gcc-Os", "ppc64le": "gcc-Os", "ppc64": "gcc-Os", "x86_64": "clang-Oz gcc-Os"}
    for target, flavor in choices.builds(usual):
        if programs := choices.among(CORPUS, target, flavor):
            results = [shrink_all(programs, target, flavor, f"{choices.pleat} -{level}") for level in ("Os", "Oz")]
            yield [target, flavor, *(f"{mean_change(each, 'code'):+.1%} ({mean_change(each, 'executed'):+.1%})"
                                     if each else "" for each in (*results, llvm_outliner(programs, target, flavor)))]


def profiled(choices: Choices) -> Rows:
    for target, flavor in choices.builds({"aarch64": "clang-Oz"}):
        programs = choices.among(CORPUS, target, flavor)
        smallest = shrink_all(programs, target, flavor, f"{choices.pleat} -Oz")
        guided = for_each(programs, target, flavor, lambda program: shrink(
            program, target, flavor, f"{choices.pleat} -Os --profile={train(program, target, flavor)}"))
        groups = [(program.name, slice(i, i + 1)) for i, program in enumerate(programs)] + [("mean", slice(None))]
        for name, part in groups:
            kept = mean_change(guided[part], "code") / mean_change(smallest[part], "code")
            yield [target, flavor, name, *mean_changes(guided[part], 2), f"{kept:.0%}"]


def pass_names(choices: Choices) -> list[str]:
    return [line.split()[0] for line in shell(f"{choices.pleat} --list-passes").splitlines()]


def passes(choices: Choices) -> Rows:
    for target, flavor in choices.builds({"aarch64": "clang-Oz"}):
        programs = choices.among(CORPUS, target, flavor)
        for level in choices.levels:
            tool = f"{choices.pleat} -{level}"
            whole = shrink_all(programs, target, flavor, tool)
            for name in filter(whole[0].ran, pass_names(choices)):
                with attempt():
                    rest = shrink_all(programs, target, flavor, f"{tool} --skip-pass={name}")
                    yield [target, flavor, f"-{level}", name,
                           *(f"{100 * (mean_change(whole, figure) - mean_change(rest, figure)):+.2f}"
                             for figure in ("code", "loaded", "executed"))]


def passes_alone(choices: Choices) -> Rows:
    for target, flavor in choices.builds({"aarch64": "gcc-Os", "ppc64le": "gcc-Os"}):
        names = ["none", *pass_names(choices)]
        build(SQLITE, target, flavor)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            base, *outcomes = pool.map(partial(shrink, SQLITE, target, flavor),
                                       [f"{choices.pleat} --passes={name}" for name in names])
        for name, outcome in zip(names[1:], outcomes):
            gain = Outcome(base.after, outcome.after)
            yield [target, flavor, name, f"{outcome.report['passes'][0]['changes']:,}",
                   *(f"{gain.change(figure):+.2%}" for figure in ("code", "loaded", "executed"))]


def demo(choices: Choices) -> None:
    for target in choices.targets:
        print(f"Lua 5.4 for {target}, built with gcc -Os, before and after pleat -Oz:", flush=True)
        outcome = shrink(LUA, target, "gcc-Os", f"{choices.pleat} -Oz")
        for figure, label in ("code", "code"), ("file", "stripped file"):
            print(f"  {label:14}{outcome.before[figure]:9,} -> {outcome.after[figure]:7,} bytes "
                  f"({outcome.change(figure):+.1%})")
        print("  Both versions ran the same script and printed the same.")


SIZE_COLUMNS = ["target", "input", "tool", *FIGURES, "worst executed", "times LLVM", "understood", "overhead"]
TABLES = {
    "headline": Table("Savings", ["target", "input", "pleat -Os", "pleat -Oz", LLVM], headline),
    "size": Table("The corpus", SIZE_COLUMNS, partial(sizes, CORPUS, {
        "aarch64": "clang-Oz clang-best gcc-Os gcc-O2 gcc-Os-static", "ppc64le": "gcc-Os", "ppc64": "gcc-Os",
        "x86_64": "clang-Oz gcc-Os"})),
    "held-out": Table("Held-out programs", SIZE_COLUMNS, partial(sizes, HELD_OUT, {
        "aarch64": "clang-Oz gcc-Os", "ppc64le": "gcc-Os", "x86_64": "clang-Oz"})),
    "profile": Table("With a profile", ["target", "input", "program", *FIGURES, "of -Oz's saving"], profiled),
    "passes": Table("What each pass adds", ["target", "input", "level", "pass", "code", "loaded", "executed"], passes),
    "alone": Table("Each pass alone", ["target", "input", "pass", "changes", "code", "loaded", "executed"],
                   passes_alone),
}
