"""Seeded choices among the ways to build a program."""

import platform
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch

from harness import CACHE, DEBIAN_ARCHITECTURES, Behaviour, Trial, emulator, execute, triple, unpacked

COMMON_FLAGS = ["-fno-inline", "-g", "-fstack-protector-strong", "-fno-omit-frame-pointer", "-fno-plt",
                "-ffunction-sections -fdata-sections", "-fno-asynchronous-unwind-tables", "-fstack-clash-protection"]
TARGET_FLAGS = {
    "aarch64": ["-mbranch-protection=standard", "-march=armv8.3-a", "-mno-outline-atomics"],
    "ppc64le": ["-mcpu=power9", "-mcpu=power10", "-mcmodel=large"],
    "ppc64": ["-mcpu=power8", "-mcmodel=small"],
    "x86_64": ["-fcf-protection", "-march=x86-64-v2", "-mno-red-zone"],
}
# Two builds in five get one of these. The key names the compiler and the CPUs that know it.
RARE_FLAGS = {
    "* *": ["-ftrapv", "-finstrument-functions", "-fpatchable-function-entry=2", "-funroll-loops", "-fno-jump-tables",
            "-fstack-protector-all", "-fexceptions", "-ftrivial-auto-var-init=pattern", "-Wl,--gc-sections", "-Wl,-z,now"],
    "gcc *": ["-fnon-call-exceptions -fexceptions", "-fstack-check", "-fharden-compares -fharden-conditional-branches",
              "-fsanitize=undefined -fsanitize-undefined-trap-on-error", "-fipa-pta -fno-schedule-insns2"],
    "clang *": ["-fsanitize=bounds -fsanitize-trap=all", "-fsanitize=kcfi"],
    "* aarch64": ["-mharden-sls=all", "-fzero-call-used-regs=all", "-mcmodel=tiny", "-mbranch-protection=pac-ret+leaf+b-key"],
    "clang aarch64": ["-moutline", "-mspeculative-load-hardening"],
    "* ppc64*": ["-mlongcall", "-mcmodel=large"],
    "gcc ppc64*": ["-fno-section-anchors", "-mminimal-toc", "-msave-toc-indirect"],
    "* x86_64": ["-fzero-call-used-regs=used", "-mstackrealign", "-mcmodel=medium", "-mcmodel=large", "-mavx2"],
    "gcc x86_64": ["-mindirect-branch=thunk -mfunction-return=thunk", "-maccumulate-outgoing-args", "-mfpmath=387"],
    "clang x86_64": ["-mretpoline", "-fbasic-block-sections=all"],
}
# The flags to compile with, and those to link with.
LINK_KINDS = {"pie": ("-fPIE", "-pie"), "no-pie": ("-fno-PIE", "-no-pie"), "shared": ("-fPIC", "-shared"),
              "static": ("", "-static"), "static-pie": ("-fPIE", "-static-pie"), "musl": ("", "-static")}


def linker_flag(target: str, linker: str) -> str:
    """A cross compiler does not find the linkers that serve every CPU."""
    folder = CACHE / "linkers" / target / linker
    program = {"lld": "ld.lld-22", "mold": "ld.mold"}.get(linker, f"{triple(target)}-ld.{linker}")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("ld", f"{triple(target)}-ld"):
        if not (folder / name).exists():
            (folder / name).write_text(f'#!/bin/sh\nexec {shutil.which(program)} "$@"\n')
            (folder / name).chmod(0o755)
    return f"-B{folder}"


def newest_gcc(target: str, cxx: bool) -> str | None:
    """The host's own, or a cross compiler from conda-forge. Each comes with a newer GNU ld than Debian's."""
    name = "g++" if cxx else "gcc"
    if target != platform.machine():
        name = f"{triple(target).replace('-linux', '-conda-linux')}-{name}"
    return name + " -static-libstdc++" * cxx if shutil.which(name) else None


def musl_flags(target: str) -> str:
    root, name = unpacked("musl-dev", DEBIAN_ARCHITECTURES[target]), triple(target).replace("gnu", "musl")
    own_headers = execute(f"{triple(target)}-gcc -print-file-name=include", root).output.strip()
    return (f"-nostdinc -isystem {root}/usr/include/{name} -isystem {own_headers} -B{root}/usr/lib/{name} -L{root}/usr/lib/{name}"
            + (" -mlong-double-64" if target == "ppc64le" else ""))


@dataclass(frozen=True)
class Toolchain:
    target: str
    compiler: str
    flags: str
    linker: str  # "own" for the one that the compiler finds.
    kind: str

    def compile(self) -> str:
        return f"{self.compiler} -w {self.flags} {LINK_KINDS[self.kind][0]}"

    def link(self, inputs: str) -> str:
        """Makes original/subject, which is the file to rewrite, and original/main if that is a library."""
        linker = "" if self.linker == "own" else linker_flag(self.target, self.linker)
        command = (f"mkdir -p original && {self.compile()} {linker} "
                   f"{LINK_KINDS[self.kind][1]} -Wl,--emit-relocs {inputs} -o original/subject")
        if self.kind == "shared":
            command += f" && {triple(self.target)}-gcc -Loriginal -l:subject '-Wl,-rpath,$ORIGIN' -o original/main"
        return command

    def run(self, folder: str, environments: tuple[str, ...] = ("",)) -> str:
        program = "main" if self.kind == "shared" else "subject"
        return f"cd {folder}" + "".join(f" && {each} {emulator(self.target)} ./{program}" for each in environments)


def choose(target: str, seed: str, cxx: bool = False, may_use_clang: bool = True) -> Toolchain:
    dice = random.Random(f"{target} {seed}")
    family = dice.choice(["debian", "newest", "clang" if may_use_clang else "newest"])
    flags = [dice.choice(["-O0", "-O1", "-O2", "-O2", "-O3", "-Os", "-Os", "-Oz"])]
    flags += [flag for flag in COMMON_FLAGS + TARGET_FLAGS[target] if dice.random() < 0.2]
    kind = dice.choice(["pie"] * 4 + ["no-pie", "shared"] * 3 + ["static", "static-pie", "musl"])
    linker = dice.choice(["bfd", "bfd", "lld", "lld", "mold", "gold"])
    if dice.random() < 0.4:
        user = f"{'clang' if family == 'clang' else 'gcc'} {target}"
        flags.append(dice.choice([flag for users, some in RARE_FLAGS.items() if fnmatch(user, users) for flag in some]))
    newest = newest_gcc(target, cxx) if family == "newest" else None

    # The rest do not link, or fail before they are rewritten.
    if (kind == "static-pie" and (target.startswith("ppc") or newest and emulator(target))
            or kind == "musl" and (cxx or target == "ppc64")):
        kind = "static"
    flags = [flag for flag in flags if not (flag == "-finstrument-functions" and kind == "musl"
                                            or flag == "-fsanitize=kcfi" and target == "ppc64")]
    has_rare_relocations = target.startswith("ppc") and ({"-fno-plt", "-mlongcall"} & set(flags)
                                                         or "-mcmodel=large" in flags and family != "clang")
    if (target == "ppc64" and linker != "gold" or has_rare_relocations
            or linker == "mold" and (target == "ppc64le" or "-mcmodel=tiny" in flags)
            or linker == "gold" and (target == "aarch64" or "static" in kind or "-Wl,--gc-sections" in flags)):
        linker = "bfd"

    compiler = f"{triple(target)}-g{'++' if cxx else 'cc'}"
    if kind == "musl":
        flags.append(musl_flags(target))
    if family == "clang":
        compiler = f"clang{'++' * cxx}-22 --target={triple(target)}"
    elif newest and kind != "musl":
        compiler, linker = newest, "own" if linker == "bfd" else linker
    return Toolchain(target, compiler, " ".join(flags), linker, kind)


def try_levels(trial: Trial, toolchain: Toolchain, expected: dict[str, str],
               tests_in: Callable[[Behaviour], dict[str, str]], environments: tuple[str, ...] = ("",)) -> None:
    """Rewrites original/subject at each level, and compares what it does."""
    for index, level in enumerate(trial.levels):
        folder = trial.folder / f"rewritten-{index}"
        shutil.copytree(trial.folder / "original", folder, dirs_exist_ok=True)
        if trial.rewrite("original/subject", f"{folder.name}/subject", level, len(expected)):
            behaviour = execute(toolchain.run(folder.name, environments), trial.folder, 60)
            (trial.folder / f"{folder.name}.txt").write_text(behaviour.output)
            trial.compare(level, expected, tests_in(behaviour))
        if not trial.counts["failed"]:
            shutil.rmtree(folder)


def try_program(trial: Trial, toolchain: Toolchain, inputs: str) -> None:
    """For a program that is one test, and passes it by leaving with status 0."""
    built = trial.once("build", toolchain.link(inputs))
    original = built if built.status else trial.once("run", toolchain.run("original"), 2)
    if original.status:
        trial.skip(f"status {original.status} before it is rewritten: {original.output}")
    else:
        try_levels(trial, toolchain, {"run": str(original)}, lambda behaviour: {"run": str(behaviour)})
