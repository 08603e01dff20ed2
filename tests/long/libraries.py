"""Debian's static libraries that are largely written in assembly, or that make code or switch stacks as they run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from harness import DEBIAN_ARCHITECTURES, HERE, Behaviour, Job, Trial, triple, unpacked
from toolchains import Toolchain, try_levels


@dataclass(frozen=True)
class Library:
    driver: str  # Prints a line for each test.
    packages: str
    archives: str
    variants: tuple[str, ...] = ("",)  # Environments that make it choose other code.


LIBRARIES = [
    Library("openssl", "libssl-dev", "crypto",
            ("", "OPENSSL_ia32cap=0:0 OPENSSL_armcap=0 OPENSSL_ppccap=0",
             "OPENSSL_ia32cap=~0x1200000000000000:0 OPENSSL_armcap=1 OPENSSL_ppccap=3", "OPENSSL_ia32cap=:0", "OPENSSL_ia32cap=:0x80128")),
    Library("gcrypt", "libgcrypt20-dev libgpg-error-dev", "gcrypt gpg-error"),
    Library("gmp", "libgmp-dev", "gmp"),
    Library("ffi", "libffi-dev", "ffi"),
    Library("jpeg", "libturbojpeg0-dev", "turbojpeg", ("", "JSIMD_FORCESSE2=1", "JSIMD_FORCENONE=1")),
    Library("luajit", "libluajit-5.1-dev", "luajit-5.1"),
    Library("x264", "libx264-dev", "x264"),
    Library("nettle", "nettle-dev", "nettle", ("", "NETTLE_FAT_OVERRIDE=none")),
    Library("gc", "libgc-dev", "gc"),
]
# Debian lacks the first, and the results of the second depend on memory that it never set.
UNUSABLE = [("ppc64le", "luajit"), ("ppc64le", "x264")]
LINKS = [("bfd", "pie"), ("lld", "no-pie")]


def try_library(library: Library, toolchain: Toolchain, trial: Trial) -> None:
    root, host = unpacked(library.packages, DEBIAN_ARCHITECTURES[trial.target]), triple(trial.target)
    toolchain = replace(toolchain, flags=f"-O2 -I{root}/usr/include -I{root}/usr/include/{host}")
    archives = " ".join(f"{root}/usr/lib/{host}/lib{name}.a" for name in library.archives.split())
    built = trial.once("build", toolchain.link(f"{HERE}/drivers/{library.driver}.c {archives} -lm"))
    original = built if built.status else trial.once("run", toolchain.run("original", library.variants))
    if original.status:
        trial.skip(f"status {original.status} before it is rewritten: {original.output}")
    else:
        try_levels(trial, toolchain, lines_in(original), lines_in, library.variants)


def lines_in(behaviour: Behaviour) -> dict[str, str]:
    return {f"{number}:{line.partition(' ')[0]}": line for number, line in enumerate(behaviour.output.splitlines())}


def jobs(targets: list[str]) -> Iterator[Job]:
    """Debian has none of them for big-endian PowerPC."""
    for linker, kind in LINKS:
        for library in LIBRARIES:
            for target in targets:
                if target in DEBIAN_ARCHITECTURES and (target, library.driver) not in UNUSABLE:
                    toolchain = Toolchain(target, f"{triple(target)}-gcc", "", linker, kind)
                    yield Job(target, f"{library.driver}-{linker}", partial(try_library, library, toolchain))
