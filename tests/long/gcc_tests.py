"""GCC's executable torture tests and its exception tests, from Debian's source package."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import HERE, Behaviour, Job, Trial, debian, triple, unpacked
from toolchains import Toolchain, choose, try_levels, try_program

BATCH = 60


def testsuite() -> Path:
    root = unpacked("gcc-12-source", "amd64")
    if not (root / "testsuite").exists():
        debian.shell("mkdir -p partial && tar xf usr/src/gcc-12/gcc-12*.tar.xz -C partial --strip-components=3 "
                     "--wildcards '*/gcc/testsuite/gcc.*' '*/gcc/testsuite/g++.*' && mv partial testsuite", root)
    return root / "testsuite"


def own_flags(source: Path) -> str:
    """Those that the test asks for on every target."""
    return " ".join(re.findall(r'dg-(?:additional-)?options\s+"([^"]*)"\s*}', source.read_text(errors="replace")))


def tests_in(behaviour: Behaviour) -> dict[str, str]:
    return dict(re.findall(r"^=== start (\S+)\n(.*?^=== status \d+)$", behaviour.output, re.MULTILINE | re.DOTALL))


def build_batch(trial: Trial, toolchain: Toolchain, sources: list[Path], inputs: str = "") -> Behaviour:
    """One test alone has nothing to share, so many go into one program."""
    names = ["test_" + re.sub(r"\W", "_", f"{source.parent.name}/{source.stem}") for source in sources]
    trial.once("compile", "\n".join(
        f"{toolchain.compile()} -std=gnu89 {own_flags(source)} -c {source} -o {name}.o || "
        f"{toolchain.compile()} {own_flags(source)} -c {source} -o {name}.o && "
        f"{triple(trial.target)}-objcopy --redefine-sym main={name} -w -G {name} -G 'DW.ref.*' {name}.o"
        for source, name in zip(sources, names)))

    # Some tests name a function that only an optimizer removes.
    names = [name for name in names if (trial.folder / f"{name}.o").exists()]
    for attempt in range(6):
        tests = "".join(f"TEST({name})" for name in names)
        objects = " ".join(f"{name}.o" for name in names)
        linked = trial.once(f"link-{attempt}", toolchain.link(f"'-DTESTS={tests}' {HERE}/batch.c {objects} -lm{inputs}"))
        culprits = set(re.findall(r"\b(test_\w+)\.o", linked.output))
        if not linked.status or not culprits:
            break
        names = [name for name in names if name not in culprits]
    return linked


def try_batch(sources: list[Path], trial: Trial) -> None:
    toolchain = choose(trial.target, f"torture {trial.folder.name}")
    linked = build_batch(trial, toolchain, sources)
    original = tests_in(linked if linked.status else trial.once("run", toolchain.run("original"), 30))
    expected = {name: result for name, result in original.items() if result.endswith("status 0")}
    trial.skip("" if expected else f"none works before it is rewritten: {linked.output}", len(sources) - len(expected))
    if expected:
        try_levels(trial, toolchain, expected, tests_in)


def torture_batches() -> list[list[Path]]:
    folder = testsuite() / "gcc.c-torture/execute"
    sources = sorted([*folder.glob("*.c"), *folder.glob("ieee/*.c")])
    count = len(sources) // BATCH + 1
    return [sources[number::count] for number in range(count)]


def torture_jobs(targets: list[str]) -> Iterator[Job]:
    for number, sources in enumerate(torture_batches()):
        for target in targets:
            yield Job(target, str(number), partial(try_batch, sources))


def try_exceptions(source: Path, trial: Trial) -> None:
    flags, cxx = own_flags(source), source.suffix == ".C"
    toolchain = choose(trial.target, source.name, cxx, may_use_clang="-fnon-call-exceptions" not in flags)
    try_program(trial, toolchain, f"{'-std=gnu++14' * cxx} -fasynchronous-unwind-tables {flags} {source} -pthread")


def exception_jobs(targets: list[str]) -> Iterator[Job]:
    for pattern in ("gcc.dg/cleanup-*.c", "g++.dg/eh/*.C", "g++.old-deja/g++.eh/*.C"):
        for source in sorted(testsuite().glob(pattern)):
            if re.search(r"dg-do\s+run", source.read_text(errors="replace")):
                for target in targets:
                    yield Job(target, f"{source.parent.name}-{source.stem}", partial(try_exceptions, source))
