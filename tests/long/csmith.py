"""Csmith's random programs, which print a checksum of their variables."""

import random
from collections.abc import Iterator
from functools import partial

from harness import Job, Trial
from toolchains import choose, try_program

PROGRAMS = 2400  # About one in eight runs too long, and is skipped.


def try_seed(seed: int, trial: Trial) -> None:
    dice = random.Random(seed)
    options = f"--max-funcs {dice.choice([4, 6, 10])} --max-expr-complexity {dice.choice([3, 5, 10])}"
    # The smallest are a main that does nothing.
    trial.once("generate", f'for i in 0 1 2 3 4 5 6 7 8 9; do csmith --seed {seed}$i {options} >random.c && '
                           '[ "$(wc -c <random.c)" -gt 20000 ] && break; done')
    try_program(trial, choose(trial.target, f"csmith {seed}"), "-I/usr/include/csmith random.c -lm")


def jobs(targets: list[str]) -> Iterator[Job]:
    """Each target has seeds of its own."""
    for number in range(PROGRAMS // 4):
        for index, target in enumerate(["aarch64", "ppc64le", "ppc64", "x86_64"]):
            if target in targets:
                yield Job(target, str(seed := 4 * number + index + 1), partial(try_seed, seed))
