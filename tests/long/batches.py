"""One small test has nothing to share, and costs mostly its link. So many go into one program; see batch.c."""

import re
from pathlib import Path

from harness import HERE, Behaviour, Trial, triple
from toolchains import Toolchain, try_levels


def tests_in(behaviour: Behaviour) -> dict[str, str]:
    return dict(re.findall(r"^=== start (\S+)\n(.*?^=== status \d+)$", behaviour.output, re.MULTILINE | re.DOTALL))


def name_of(source: Path) -> str:
    return "test_" + re.sub(r"\W", "_", f"{source.parent.name}/{source.stem}")


def is_repeatable(source: Path) -> bool:
    """One that prints addresses is not. Nor, in C89, is the status of a main that does not return one."""
    text = source.read_text(errors="replace")
    return "%p" not in text and bool(re.search(r"return|exit", re.split(r"\bmain\s*\(", text)[-1]))


def build_batch(trial: Trial, toolchain: Toolchain, sources: dict[Path, str], inputs: str = "") -> Behaviour:
    """Each source comes with flags of its own."""
    names = list(map(name_of, sources))
    trial.once("compile", "\n".join(
        f"rm -f {name}.o; {toolchain.compile()} -std=gnu89 {flags} -c {source} -o {name}.o || "
        f"{toolchain.compile()} -std=gnu11 {flags} -c {source} -o {name}.o && "
        f"{triple(trial.target)}-objcopy --redefine-sym main={name} -w -G {name} -G 'DW.ref.*' {name}.o"
        for (source, flags), name in zip(sources.items(), names)))

    # Some tests name a function that only an optimizer removes.
    names = [name for name in names if (trial.folder / f"{name}.o").exists()]
    for attempt in range(6):
        tests = "".join(f"TEST({name})" for name in names)
        objects = " ".join(f"{name}.o" for name in names)
        linked = trial.once(f"link-{attempt}", toolchain.link(f"'-DTESTS={tests}' {HERE}/batch.c {objects} -lm{inputs}"))
        culprits = set(re.findall(r"\b(test_\w+)\.o", linked.output))
        if not linked.status or not culprits:
            break
        names = [name for name in names if name not in culprits]
    return linked


def try_batch(trial: Trial, toolchain: Toolchain, sources: dict[Path, str], milliseconds: int) -> None:
    """A test is skipped unless it passes in that time before it is rewritten."""
    linked = build_batch(trial, toolchain, sources)
    run = toolchain.run("original", (f"MILLISECONDS={milliseconds}",))
    original = tests_in(linked if linked.status else trial.once("run", run, 30))
    names = [name_of(source) for source in sources if is_repeatable(source)]
    expected = {name: original[name] for name in names if original.get(name, "").endswith("status 0")}
    trial.skip("" if expected else f"none works before it is rewritten: {linked.output}", len(sources) - len(expected))
    if expected:
        skipped = "".join(f"[{name}]" for name in original if name not in expected)
        try_levels(trial, toolchain, expected, tests_in, (f"SKIP='{skipped}'",))
