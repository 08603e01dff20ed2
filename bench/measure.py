"""Sizes, executed instructions, time and memory. A program that behaves differently is a failure."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from debian import CACHE, Failure, produce, shell
from programs import HERE, Program, build, triple

Figures = dict[str, int]

# A miscompiled program may loop, allocate or print forever.
LIMITS = "ulimit -c 0; ulimit -v 4000000; ulimit -f 200000; "
PATIENCE = 600


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Outcome:
    before: Figures
    after: Figures
    report: dict[str, Any] = field(default_factory=dict)

    def change(self, figure: str) -> float:
        return self.after[figure] / self.before[figure] - 1

    def understood(self) -> float:
        code: Figures = self.report["code"]
        return code["understood"] / (code["understood"] + code["rigid"])

    def ran(self, name: str) -> bool:
        return any(entry["name"] == name for entry in self.report["passes"])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def timed(command: str, scratch: Path) -> Cost:
    """Runs a shell command in the folder, and leaves its output there as "printed"."""
    # A child of this process would start with our peak memory as its own, so GNU time stands between.
    wrapped = ["time", "--quiet", "--format=%M", "--output=peak", "timeout", str(PATIENCE), "sh", "-c", command]
    with (scratch / "printed").open("w") as output, (scratch / "complaints").open("w") as complaints:
        start = time.monotonic()
        child = subprocess.Popen(wrapped, cwd=scratch, stdin=subprocess.DEVNULL, stdout=output, stderr=complaints)
        _, ending, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
    child.returncode = os.waitstatus_to_exitcode(ending)
    if child.returncode:
        raise Failure(f"status {child.returncode}: {command}\n"
                      + (scratch / "complaints").read_text(errors="replace")[-2000:])
    return Cost(seconds, usage.ru_utime + usage.ru_stime, int((scratch / "peak").read_text()) / 1024)


def sizes(path: Path) -> Figures:
    """Bytes of code, of everything loaded from the file, and of the whole file."""
    rows = [line.split() for line in re.findall(r"(?m)^ *\[ *[1-9]\d*\] (.*)", shell(f"readelf -SW {path}"))]
    loaded = [(row[6], int(row[4], 16)) for row in rows if "A" in row[6] and row[1] != "NOBITS"]
    return {"code": sum(size for flags, size in loaded if "X" in flags),
            "loaded": sum(size for _, size in loaded), "file": path.stat().st_size}


def emulator(target: str) -> str:
    return f"qemu-{target} " + ("-cpu max" if target == "x86_64" else f"-L /usr/{triple(target)}")


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:32]


def plugin(source: Path) -> Path:
    return produce(CACHE / "plugins" / f"{digest(source.read_bytes())}.so", f"cc -O2 -shared -fPIC {source} -o $OUT")


def run_workload(program: Program, workload: str, launcher: str, scratch: Path) -> tuple[list[str], Cost]:
    """Gives the lines that must not change."""
    variables = f"RUN='{launcher}' HERE='{HERE}' SRC='{program.tree()}'; export INSTRUCTION_LOG='{scratch}/counts'; "
    cost = timed(LIMITS + variables + workload, scratch)
    lines = (scratch / "printed").read_text(errors="replace").splitlines()
    return [match[0] for line in lines if (match := re.match(program.stable, line))], cost


def observe(binary: Path, program: Program, target: str) -> tuple[list[str], Figures]:
    """What the stripped program prints, and its figures. The same bytes run the same workload only once."""
    scripts = [(HERE / name).read_bytes() for name in re.findall(r"\$HERE/(\S+)", program.workload)]
    memo = CACHE / "observed" / digest(binary.read_bytes(), repr((program.workload, program.stable)).encode(), *scripts)
    if not memo.exists():
        with scratch_folder() as scratch:
            stripped = scratch / program.name
            shell(f"{triple(target)}-strip -o {stripped} {binary}")
            launcher = f"{emulator(target)} -plugin {plugin(HERE / 'count-instructions.c')} {stripped}"
            printed, _ = run_workload(program, program.workload, launcher, scratch)
            if not printed:
                raise Failure(f"the workload of {binary} prints nothing to compare")
            executed = sum(map(int, (scratch / "counts").read_text().split()))
            (scratch / "memo").write_text(json.dumps([printed, sizes(stripped) | {"executed": executed}]))
            produce(memo, f"cp {scratch}/memo $OUT")
    lines, figures = json.loads(memo.read_text())
    return lines, figures


@cache
def shrink(program: Program, target: str, flavor: str, tool: str) -> Outcome:
    binary = build(program, target, flavor)
    expected, before = observe(binary, program, target)
    with scratch_folder() as scratch:
        shell(f"{tool} {binary} -o output --report=report.json", scratch)
        try:
            lines, after = observe(scratch / "output", program, target)
        except Failure as failure:
            raise Failure(f"{binary} fails after {tool}: {failure}") from failure
        if lines != expected:
            raise Failure(f"{binary} behaves differently after {tool}")
        return Outcome(before, after, json.loads((scratch / "report.json").read_text()))


def train(program: Program, target: str, flavor: str) -> Path:
    """A profile of the training workload, made afresh."""
    binary, recorder = build(program, target, flavor), plugin(HERE.parent / "contrib/qemu-profile.c")
    with scratch_folder() as scratch:
        run_workload(program, program.training, f"{emulator(target)} -plugin {recorder},out=profile {binary}", scratch)
        shell(f"mv profile {binary}.profile", scratch)
    return binary.with_suffix(".profile")
