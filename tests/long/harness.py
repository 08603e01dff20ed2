"""What the long suites share: running a program for any target, and judging its rewritten copies."""

import filecmp
import platform
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent.parent / "bench"))
import debian as debian

CACHE = debian.CACHE.parent / "pleat-long"
VERDICTS = ["passed", "failed", "refused", "unchanged", "skipped"]
DEBIAN_ARCHITECTURES = {"aarch64": "arm64", "ppc64le": "ppc64el", "x86_64": "amd64"}
# These enforce BTI and PAC, and know the prefixed instructions.
CPUS = {"aarch64": "max,pauth-impdef=on,sve=off", "ppc64le": "power10", "ppc64": "power9", "x86_64": "max"}


@dataclass(frozen=True)
class Behaviour:
    status: int
    output: str


def execute(command: str, folder: Path, seconds: int = 600) -> Behaviour:
    """The limit is on CPU time, so that a busy machine changes no verdict."""
    limits = ["prlimit", f"--cpu={seconds}", "--core=0", f"--fsize={1 << 30}", "timeout", str(600 + 20 * seconds)]
    done = subprocess.run([*limits, "sh", "-c", command], cwd=folder, check=False, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return Behaviour(done.returncode, done.stdout.decode(errors="replace"))


def triple(target: str) -> str:
    return target.replace("ppc", "powerpc") + "-linux-gnu"


def emulator(target: str) -> str:
    return "" if target == platform.machine() else f"qemu-{target} -cpu {CPUS[target]} -L /usr/{triple(target)}"


def unpacked(packages: str, architecture: str) -> Path:
    folder = CACHE / "packages" / f"{packages.split()[0]}-{architecture}"
    if not (folder / ".ready").exists():
        debian.unpack(packages, architecture, folder)
        (folder / ".ready").touch()
    return folder


@dataclass
class Trial:
    """One job at work. Its folder is kept, and with it what was built."""

    target: str
    folder: Path
    pleat: Path
    levels: list[str]
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def count(self, verdict: str, note: str = "", times: int = 1) -> None:
        self.counts[verdict] += times
        if note and times:
            self.notes.append(f"{verdict}: {note.strip()[-400:]}")

    def skip(self, note: str, tests: int = 1) -> None:
        self.count("skipped", note, tests * len(self.levels))

    def once(self, name: str, command: str, seconds: int = 600) -> Behaviour:
        """Runs a command that does not depend on pleat, unless an earlier run has."""
        record = self.folder / f"{name}.log"
        if not record.exists():
            done = execute(command, self.folder, seconds)
            record.write_text(f"{command}\0{done.status}\0{done.output}")
        old_command, status, output = record.read_bytes().decode().split("\0", 2)
        if old_command != command:
            for stale in self.folder.glob("*.log"):
                stale.unlink()
            return self.once(name, command, seconds)
        return Behaviour(int(status), output)

    def rewrite(self, source: str, output: str, level: str, tests: int = 1) -> bool:
        """Counts the tests, and returns False, unless there is a new file to run them on."""
        done = execute(f"{shlex.quote(str(self.pleat))} --verify-each {level} {source} -o {output}", self.folder)
        if done.status:
            is_refusal = done.status == 1 and "please report" not in done.output
            self.count("refused" if is_refusal else "failed", f"{level}: status {done.status}: {done.output}", tests)
        elif filecmp.cmp(self.folder / source, self.folder / output, shallow=False):
            self.count("unchanged", times=tests)
        else:
            return True
        return False

    def compare(self, level: str, expected: dict[str, str], actual: dict[str, str]) -> None:
        """Both map the name of a test to what it did."""
        wrong = [name for name in expected if actual.get(name) != expected[name]]
        self.count("passed", times=len(expected) - len(wrong))
        self.count("failed", f"{level}: {' '.join(wrong[:20])}", len(wrong))


@dataclass(frozen=True)
class Job:
    target: str
    name: str
    work: Callable[[Trial], None]
