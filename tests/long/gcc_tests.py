"""GCC's executable torture tests and its exception tests, from Debian's source package."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from batches import try_batch
from harness import Job, Trial, debian, unpacked
from toolchains import choose, try_program

BATCH = 60
PRINT_ADDRESSES = ["ptr1.C"]
OTHER_SYSTEMS = "ilp32|ia64|mips|mingw|solaris"


def testsuite() -> Path:
    root = unpacked("gcc-12-source", "amd64")
    if not (root / "testsuite").exists():
        debian.shell("mkdir -p partial && tar xf usr/src/gcc-12/gcc-12*.tar.xz -C partial --strip-components=3 "
                     "--wildcards '*/gcc/testsuite/gcc.*' '*/gcc/testsuite/g++.*' && mv partial testsuite", root)
    return root / "testsuite"


def own_flags(source: Path) -> str:
    """Those that the test asks for on every target."""
    return " ".join(re.findall(r'dg-(?:additional-)?options\s+"([^"]*)"\s*}', source.read_text(errors="replace")))


def with_own_flags(sources: list[Path]) -> dict[Path, str]:
    return {source: own_flags(source) for source in sources}


def try_torture(sources: list[Path], trial: Trial) -> None:
    try_batch(trial, choose(trial.target, f"torture {trial.folder.name}"), with_own_flags(sources), milliseconds=2000)


def torture_batches() -> list[list[Path]]:
    folder = testsuite() / "gcc.c-torture/execute"
    sources = sorted([*folder.glob("*.c"), *folder.glob("ieee/*.c")])
    count = len(sources) // BATCH + 1
    return [sources[number::count] for number in range(count)]


def torture_jobs(targets: list[str]) -> Iterator[Job]:
    for number, sources in enumerate(torture_batches()):
        for target in targets:
            yield Job(target, str(number), partial(try_torture, sources))


def try_exceptions(source: Path, trial: Trial) -> None:
    flags, cxx, text = own_flags(source), source.suffix == ".C", source.read_text(errors="replace")
    standard = "-std=gnu89" if not cxx else "-std=gnu++98" if "run { target { ! c++11" in text else "-std=gnu++14"
    others = " ".join(str(source.parent / name) for name in re.findall(r'dg-additional-sources "(\S+)"', text))
    toolchain = choose(trial.target, source.name, cxx, may_use_clang="-fnon-call-exceptions" not in flags)
    if source.name in PRINT_ADDRESSES:
        trial.skip("it prints an address")
        return
    try_program(trial, toolchain, f"{standard} -fasynchronous-unwind-tables {flags} {source} {others}".strip() + " -pthread")


def exception_jobs(targets: list[str]) -> Iterator[Job]:
    for pattern in ("gcc.dg/cleanup-*.c", "g++.dg/eh/*.C", "g++.old-deja/g++.eh/*.C"):
        for source in sorted(testsuite().glob(pattern)):
            if re.search(rf"dg-do\s+run(?!.*({OTHER_SYSTEMS}))", source.read_text(errors="replace")):
                for target in targets:
                    yield Job(target, f"{source.parent.name}-{source.stem}", partial(try_exceptions, source))
