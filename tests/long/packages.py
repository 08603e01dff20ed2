"""Debian's packages, built by their own build systems and judged by their own test suites."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import DEBIAN_ARCHITECTURES, Job, Trial, debian, emulator, execute, triple, unpacked
from toolchains import musl_flags

CONFIGURE = './configure --host=$HOST CC="$CC" LDFLAGS=-Wl,--emit-relocs'


@dataclass(frozen=True)
class Package:
    name: str
    source: str
    build: str  # A shell command, in which $HOST is the triple and $CC its compiler.
    test: str
    passed: str  # Finds the name of each test that passed.
    is_musl: bool = False


JIM_TESTS = 'cd tests && for file in *.test; do JIMLIB=.. ../jimsh $file -verbose 2>&1; done'
PACKAGES = [
    # A shared library that loads plugins.
    Package("jimtcl", "jimtcl",
            f"{CONFIGURE} CFLAGS=-O2 --shared --disable-ssl --disable-docs --without-ext=zlib,sqlite3 --utf8 --math "
            "--with-mod=regexp,pack,array,clock,json && make && ln -sf libjim.so.* libjim.so",
            f"export LD_LIBRARY_PATH=$PWD && {JIM_TESTS}", r"^(\S+) OK "),
    Package("jimtcl-musl", "jimtcl",
            f"{CONFIGURE} CFLAGS=-Os --disable-ssl --disable-docs --without-ext=zlib,sqlite3,load && make",
            JIM_TESTS, r"^(\S+) OK ", is_musl=True),
    # A threaded program.
    Package("xz", "xz-utils",
            f"{CONFIGURE} --disable-static --disable-nls --disable-doc --disable-sandbox && make && make -C tests check TESTS=",
            "make -C tests check; src/xz/xz -T4 --block-size=20000 <configure | src/xz/xz -dT4 | cmp - configure && "
            "echo PASS: threads", r"^PASS: (\S+)$"),
    # An interpreter with plugins.
    Package("gawk", "gawk", f"{CONFIGURE} CFLAGS=-Os --disable-nls --disable-pma --without-readline --without-mpfr && "
            "make -C support && make gawk && make -C extension",  # Debian leaves out the manual, so the whole does not build.
            "cd test && rm -f _* && make basic gawk-extensions shlib-tests >names 2>&1; "
            "grep -xE '\\w+' names | while read -r name; do [ -e _$name ] || echo PASS: $name; done",
            r"^PASS: (?!time$)(\S+)$"),  # That one fails on a busy machine.
]

PYTHON_TESTS = """array base64 binop bisect bool builtin call class cmath codeccallbacks complex contextlib coroutines csv
    dataclasses deque descr dict enumerate except_star exceptions float format fractions fstring funcattrs functools generators
    grammar heapq int iter list math memoryview operator patma range re scope slice sort string struct super syntax
    sys_settrace thread tuple types unpack with yield_from"""


def is_linked(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    return b".rela.text" in (contents := path.read_bytes()) and contents.startswith(b"\x7fELF")


def put_in_place(trial: Trial, variant: str, files: list[Path]) -> None:
    """A test suite knows no emulator, so a script stands in for each program. The dates stay, lest make link again."""
    for file in files:
        real, place = trial.folder / variant / file, trial.folder / "tree" / file
        old = place.stat()
        if ".so" in file.name or not emulator(trial.target):
            shutil.copy(real, place)
        else:
            place.write_text(f'#!/bin/sh\nexec {emulator(trial.target)} -0 "$0" {real} "$@"\n')
        os.utime(place, ns=(old.st_atime_ns, old.st_mtime_ns))


def run_own_tests(trial: Trial, command: str, passed: str) -> None:
    """Rewrites each file that was linked in the folder `tree`."""
    tree, original = trial.folder / "tree", trial.folder / "original"
    if not original.exists():
        for path in filter(is_linked, list(tree.rglob("*"))):
            (original / path.relative_to(tree)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, original / path.relative_to(tree))
    files = [path.relative_to(original) for path in original.rglob("*") if path.is_file()]
    put_in_place(trial, "original", files)
    printed = trial.once("test", f"cd tree && {command}").output
    expected = dict.fromkeys(re.findall(passed, printed, re.MULTILINE), "")
    if not expected:
        trial.skip(f"no test passes before it is rewritten: {printed}")
        return
    for index, level in enumerate(trial.levels):
        variant = f"rewritten-{index}"
        shutil.copytree(original, trial.folder / variant, dirs_exist_ok=True)
        if any([trial.rewrite(f"original/{file}", f"{variant}/{file}", level) for file in files]):
            put_in_place(trial, variant, files)
            printed = execute(command, tree).output
            (trial.folder / f"{variant}.txt").write_text(printed)
            trial.compare(level, expected, dict.fromkeys(re.findall(passed, printed, re.MULTILINE), ""))


def try_package(package: Package, trial: Trial) -> None:
    host = triple(trial.target)
    compiler = f"{host}-gcc -static {musl_flags(trial.target)}" if package.is_musl else f"{host}-gcc"
    built = trial.once("build", f"rm -rf tree original && cp -a {debian.source_tree(package.source, 'true')} tree && "
                                f"cd tree && HOST={host} CC='{compiler}' && {package.build}")
    if built.status:
        trial.skip(f"it does not build: {built.output}")
    else:
        run_own_tests(trial, package.test, package.passed)


def try_python(trial: Trial) -> None:
    """Debian's own objects, which were compiled with a profile, are linked again."""
    host = triple(trial.target)
    root = unpacked("libpython3.11-dev libpython3.11-minimal libpython3.11-stdlib libpython3.11-testsuite libexpat1-dev "
                    "zlib1g-dev", DEBIAN_ARCHITECTURES[trial.target])
    objects, libraries = f"{root}/usr/lib/python3.11/config-3.11-{host}", f"{root}/usr/lib/{host}"
    trial.once("build", f"mkdir -p tree && {host}-gcc -fno-lto -no-pie -Wl,--emit-relocs,--export-dynamic {objects}/python.o "
                        f"{objects}/libpython3.11.a {libraries}/libexpat.a {libraries}/libz.a -lm -o tree/python")
    modules = " ".join(f"test.test_{name}" for name in PYTHON_TESTS.split())
    run_own_tests(trial, f"PYTHONHOME={root}/usr PYTHONDONTWRITEBYTECODE= ./python -m unittest -v {modules}",
                  r"^\w+ \((\S+)\) \.\.\. ok$")


def jobs(targets: list[str]) -> Iterator[Job]:
    """Debian has neither musl nor Python for big-endian PowerPC."""
    for package in PACKAGES:
        for target in targets:
            if not package.is_musl or target in DEBIAN_ARCHITECTURES:
                yield Job(target, package.name, partial(try_package, package))
    for target in targets:
        if target in DEBIAN_ARCHITECTURES:
            yield Job(target, "python", try_python)
