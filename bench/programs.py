"""The programs that are measured, and how each is built and exercised."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from debian import CACHE, produce, source_tree, unpack

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    files: str  # Patterns for the sources.
    workload: str  # A shell command, in which $RUN is the program, $SRC its source tree and $HERE this folder.
    stable: str = ".*"  # The part of a printed line that is compared.
    training: str = ""  # Like the workload, on other input: what a profile is made from.
    flags: str = ""
    libraries: str = ""
    prepare: str = "true"
    cxx: bool = False

    def tree(self) -> Path:
        return source_tree(self.package, self.prepare)


def round_trips(files: str, compress: str, levels: str) -> str:
    return (f"cat {files} > in && for level in {levels}; do "
            f"$RUN {compress}$level -c in > z && cksum < z && $RUN -dc z | cmp - in || exit 1; done")


CORPUS = [
    Program("lua", "lua5.4", "src/l[!u]*.c src/lua.c src/lundump.c src/lutf8lib.c",
            "$RUN $HERE/workloads/exercise.lua", training="$RUN $HERE/workloads/train.lua",
            flags="-DLUA_USE_POSIX", libraries="-lm"),
    Program("sqlite", "sqlite3", "sqlite3.c test/speedtest1.c",
            "$RUN --memdb --size 5 --verify --testset main,cte,orm,rtree", "Verification Hash.*",
            training="$RUN --size 2 --verify --testset main,cte,orm,rtree on-disk.db",
            flags="-I. -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_ENABLE_RTREE", libraries="-lm -pthread",
            prepare="./configure && make sqlite3.c"),
    Program("zstd", "libzstd",
            "lib/common/*.c lib/compress/*.c lib/decompress/*.[cS] lib/dictBuilder/*.c programs/*.c",
            round_trips("$SRC/lib/*/*.c", "-q -T1 -", "1 3 6 9 13 17"),
            training=round_trips("$SRC/programs/*.c $SRC/doc/*.md $SRC/tests/*.c", "-q -T1 -", "2 4 7 10 14 18"),
            flags="-DZSTD_MULTITHREAD -DZSTD_LEGACY_SUPPORT=0", libraries="-pthread"),
    Program("tinyxml2", "tinyxml2", "tinyxml2.cpp xmltest.cpp",
            "cp -r $SRC/resources . && mkdir -p resources/out && $RUN", r"(\[pass\]|\[fail\]|Pass \d+).*",
            training="for file in dream utf8test utf8testverify; do $RUN $SRC/resources/$file.xml; done", cxx=True),
    # Each run leaves a file in its temporary folder, and looks at all that earlier runs left.
    Program("gtest", "googletest",
            "googletest/src/gtest-all.cc googletest/src/gtest_main.cc googletest/test/gtest_unittest.cc",
            "TEST_TMPDIR=$PWD/ $RUN --gtest_print_time=0", r"\[ +(OK|PASSED|FAILED) +\] \S+",
            training="TEST_TMPDIR=$PWD/ $RUN --gtest_shuffle --gtest_random_seed=1 '--gtest_filter=*e*t.*a*'",
            flags="-Igoogletest -Igoogletest/include", libraries="-pthread", cxx=True),
]
LUA, SQLITE, ZSTD, _, GTEST = CORPUS

# No pass is tuned on these.
HELD_OUT = [
    Program("mujs", "mujs", "one.c main.c", "$RUN $HERE/workloads/exercise.js", libraries="-lm"),
    Program("brotli", "brotli", "c/common/*.c c/dec/*.c c/enc/*.c c/tools/brotli.c",
            round_trips("$SRC/c/dec/*.c $SRC/c/enc/e*.c", "-q ", "0 1 3 5 9 10"),
            flags="-Ic/include", libraries="-lm"),
    Program("jsoncpp", "libjsoncpp", "src/lib_json/*.cpp src/test_lib_json/*.cpp", "$RUN", flags="-Iinclude", cxx=True),
]


@dataclass(frozen=True)
class Flavor:
    compiler: str
    flags: str
    link_flags: str = ""


LTO = "-Oz -flto -fuse-ld=lld "
FLAVORS = {
    "gcc-Os": Flavor("gcc", "-Os"),
    "gcc-O2": Flavor("gcc", "-O2"),
    "gcc-Os-static": Flavor("gcc", "-Os", "-static"),
    "gcc-Os-g": Flavor("gcc", "-Os -g"),
    "clang-Oz": Flavor("clang", "-Oz -flto", LTO + "-Wl,-mllvm,-enable-machine-outliner=never"),
    "clang-best": Flavor("clang", "-Oz -flto", LTO + "-Wl,--icf=safe,-mllvm,-enable-machine-outliner=always,"
                         "-mllvm,-machine-outliner-reruns=5,-mllvm,-enable-linkonceodr-outlining"),
}
DEBIAN_ARCHITECTURES = {"aarch64": "arm64", "ppc64le": "ppc64el", "x86_64": "amd64"}


def triple(target: str) -> str:
    return target.replace("ppc", "powerpc") + "-linux-gnu"


def can_build(program: Program, target: str, flavor: str) -> bool:
    """lld cannot link ELFv1, LLVM has no outliner for PowerPC, and Clang's SQLite for it fails under qemu 7.2."""
    if target.startswith("ppc") and flavor.startswith("clang"):
        return (target, flavor) == ("ppc64le", "clang-Oz") and program.name != "sqlite"
    return True


def build(program: Program, target: str, flavor_name: str) -> Path:
    binary = CACHE / "bin" / target / flavor_name / program.name
    if binary.exists():
        return binary
    tree, flavor = program.tree(), FLAVORS[flavor_name]
    if flavor.compiler == "gcc":
        compiler = f"{triple(target)}-{'g++' if program.cxx else 'gcc'}"
    else:
        compiler = f"{'clang++' if program.cxx else 'clang'}-22 --target={triple(target)}"
    folder = CACHE / "obj" / target / (flavor.compiler + flavor.flags.replace(" ", "")) / program.name

    def compile_source(source: str) -> str:
        return str(produce(folder / (source.replace("/", "_") + ".o"), f"{compiler} {flavor.flags} -w "
                           f"-ffunction-sections -fdata-sections {program.flags} -c {source} -o $OUT", tree))

    sources = sorted(str(path.relative_to(tree)) for pattern in program.files.split() for path in tree.glob(pattern))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = " ".join(pool.map(compile_source, sources))
    return produce(binary, f"{compiler} {flavor.link_flags} -Wl,--gc-sections,--emit-relocs {objects} "
                   f"{program.libraries} -o $OUT")


# Smaller programs from the same libraries: each holds what one function needs, and is never run.
LLVM_PARTS = {"llvm-reader": "LLVMParseIRInContext", "llvm-optimizer": "LLVMRunPasses"}


def build_large(target: str, part: str = "llvm") -> Path:
    """Most of LLVM 14 in one executable, which compiles a function for eight CPUs."""
    binary, root, prefix = CACHE / "bin" / target / "large" / part, CACHE / "large" / target, triple(target)
    if not binary.exists() and not (root / f"usr/lib/{prefix}/libz.a").exists():
        unpack("llvm-14-dev zlib1g-dev libncurses-dev", DEBIAN_ARCHITECTURES[target], root)
    main = (f"echo 'void {LLVM_PARTS[part]}(); int main() {{ {LLVM_PARTS[part]}(); }}'" if part in LLVM_PARTS
            else f"cat {HERE}/workloads/llvm-driver.c")
    return produce(binary, f"{main} | {prefix}-g++ -O2 -Iusr/include/llvm-14 -Iusr/include/llvm-c-14 -xc - -xnone "
                   "-Wl,--gc-sections,--emit-relocs,--start-group usr/lib/llvm-14/lib/libLLVM*.a -Wl,--end-group "
                   f"usr/lib/{prefix}/libz.a usr/lib/{prefix}/libtinfo.a -pthread -o $OUT", root)
