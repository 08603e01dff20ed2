"""Csmith's random programs, which print a checksum of their variables."""

import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from batches import try_batch
from harness import Job, Trial
from toolchains import choose

BATCHES, BATCH = 440, 6  # About one program in six runs too long, and is skipped.


def generate(trial: Trial, seed: int) -> Path:
    dice = random.Random(seed)
    options = (f"--max-funcs {dice.choice([4, 6, 10])} --max-expr-complexity {dice.choice([3, 5, 10])} "
               f"--max-block-depth {dice.choice([3, 4, 5])} --max-array-dim 2 --concise")
    # The smallest are a main that does nothing.
    trial.once(f"generate-{seed}", f"for i in 0 1 2 3 4 5 6 7 8 9; do csmith --seed {seed}$i {options} >{seed}.c && "
                                   f'[ "$(wc -c <{seed}.c)" -gt 20000 ] && break; done')
    return trial.folder / f"{seed}.c"


def try_seeds(number: int, trial: Trial) -> None:
    sources = {generate(trial, BATCH * number + i): "-I/usr/include/csmith" for i in range(BATCH)}
    try_batch(trial, choose(trial.target, f"csmith {number}"), sources, milliseconds=200)


def jobs(targets: list[str]) -> Iterator[Job]:
    """Each target has seeds of its own."""
    for number in range(BATCHES):
        if (target := ["aarch64", "ppc64le", "ppc64", "x86_64"][number % 4]) in targets:
            yield Job(target, str(number), partial(try_seeds, number))
