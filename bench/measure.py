"""Sizes, executed instructions, time and memory. A program that behaves differently ends the run."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from debian import CACHE, shell
from programs import HERE, Program, triple

Figures = dict[str, int]

# A miscompiled program may loop, allocate or print forever.
LIMITS = "ulimit -c 0; ulimit -v 4000000; ulimit -f 200000; "


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def timed(command: list[str], log: Path, folder: Path | None = None) -> Cost:
    with log.open("w") as output:
        start = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
        assert child.stderr
        complaints = child.stderr.read().decode(errors="replace")
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
    if child.returncode:
        sys.exit(f"bench: failed: {' '.join(command)}\n{complaints[-2000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def sizes(path: Path) -> Figures:
    """Bytes of code, of everything loaded from the file, and of the whole file."""
    rows = [line.split() for line in re.findall(r"(?m)^ *\[ *[1-9]\d*\] (.*)", shell(f"readelf -SW {path}"))]
    loaded = [(row[6], int(row[4], 16)) for row in rows if "A" in row[6] and row[1] != "NOBITS"]
    return {"code": sum(size for flags, size in loaded if "X" in flags),
            "loaded": sum(size for _, size in loaded), "file": path.stat().st_size}


def emulator(target: str) -> str:
    return f"qemu-{target} " + ("-cpu max" if target == "x86_64" else f"-L /usr/{triple(target)}")


@cache
def counting_plugin() -> Path:
    plugin = CACHE / "count-instructions.so"
    if not plugin.exists():
        shell(f"cc -O2 -shared -fPIC {HERE}/count-instructions.c -o {plugin}.$$ && mv {plugin}.$$ {plugin}")
    return plugin


def run_workload(program: Program, launcher: str, scratch: Path) -> tuple[list[str], Cost]:
    """Gives the lines that must not change."""
    variables = f"RUN='{launcher}' HERE='{HERE}' SRC='{program.tree()}'; export INSTRUCTION_LOG='{scratch}/counts'; "
    cost = timed(["timeout", "600", "sh", "-c", LIMITS + variables + program.workload], scratch / "printed", scratch)
    lines = (scratch / "printed").read_bytes().decode(errors="replace").splitlines()
    return [match[0] for line in lines if (match := re.match(program.stable, line))], cost


def observe(binary: Path, program: Program, target: str) -> tuple[list[str], Figures]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        stripped = scratch / program.name
        shell(f"{triple(target)}-strip -o {stripped} {binary}")
        lines, _ = run_workload(program, f"{emulator(target)} -plugin {counting_plugin()} {stripped}", scratch)
        return lines, sizes(stripped) | {"executed": sum(map(int, (scratch / "counts").read_text().split()))}


def observe_original(binary: Path, program: Program, target: str) -> tuple[list[str], Figures]:
    memo = binary.with_suffix(".json")
    if not memo.exists():
        memo.write_text(json.dumps(observe(binary, program, target)))
    lines, figures = json.loads(memo.read_text())
    if not lines:
        sys.exit(f"bench: the workload of {binary} prints nothing to compare")
    return lines, figures


def before_and_after(binary: Path, program: Program, target: str, tool: str) -> tuple[Figures, Figures]:
    expected, before = observe_original(binary, program, target)
    with tempfile.TemporaryDirectory() as scratch:
        shell(f"{tool} {binary} -o {scratch}/output")
        lines, after = observe(Path(scratch) / "output", program, target)
    if lines != expected:
        sys.exit(f"bench: {binary} behaves differently after {tool}")
    return before, after
