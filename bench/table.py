"""Markdown tables, printed as their rows arrive."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from debian import Failure
from programs import Program, can_build

Rows = Iterator[list[str]]
failures: list[Failure] = []


@dataclass(frozen=True)
class Choices:
    """The command line. An empty list leaves the choice to each table."""
    pleat: str
    targets: list[str]
    flavors: list[str]
    levels: list[str]
    programs: list[str]
    runs: int
    each: bool

    def wants(self, name: str) -> bool:
        return not self.programs or name in self.programs

    def among(self, programs: list[Program], target: str, flavor: str) -> list[Program]:
        return [program for program in programs if can_build(program, target, flavor) and self.wants(program.name)]

    def builds(self, usual: dict[str, str]) -> list[tuple[str, str]]:
        """Pairs of target and flavor, given the flavors that a table usually shows for each target."""
        return [(target, flavor) for target in self.targets for flavor in self.flavors or usual.get(target, "").split()]


@contextmanager
def attempt() -> Iterator[None]:
    """A failure costs the rows inside, and the exit status, but the run goes on."""
    try:
        yield
    except Failure as failure:
        print(f"bench: {failure}", file=sys.stderr, flush=True)
        failures.append(failure)


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: Callable[[Choices], Rows]

    def show(self, choices: Choices) -> str:
        lines = []

        def add(cells: list[str]) -> None:
            lines.append(f"| {' | '.join(cells)} |\n")
            print(lines[-1], end="", flush=True)

        print(f"\n## {self.title}\n")
        add(self.columns)
        add(["---"] * len(self.columns))
        with attempt():
            for cells in self.rows(choices):
                add(cells)
        return "".join(lines)

    def paste(self, text: str, page: Path) -> None:
        """Replaces the first table under the page's heading of this title, if it has one."""
        place = rf"(?m)^(#+ {re.escape(self.title)}\n(?:[^|#\n].*\n|\n)*)(?:\|.*\n)+"
        page.write_text(re.sub(place, lambda match: match[1] + text, page.read_text()))
