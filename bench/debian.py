"""Debian's packages, fetched into the cache without root and without touching the system's package state."""

import os
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pleat-corpus"


class Failure(Exception):
    pass


def shell(command: str, folder: Path | None = None) -> str:
    done = subprocess.run(command, shell=True, cwd=folder, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    printed = done.stdout.decode(errors="replace")
    if done.returncode:
        raise Failure(f"failed: {command}\n{printed[-2000:]}")
    return printed


def produce(output: Path, command: str, folder: Path | None = None) -> Path:
    """Unless the file is there, runs a command that writes it as $OUT. An interrupted run leaves no half of it."""
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        shell(f"OUT={output}.$$ && {command} && mv $OUT {output}", folder)
    return output


def apt_get(kind: str, architecture: str) -> str:
    """The start of an apt-get command for "deb" or "deb-src" packages from the system's Debian mirrors."""
    state = CACHE / "packages" / f"{kind}-{architecture}"
    command = (f"apt-get -q -o Dir::Etc::sourcelist={state}/sources.list -o Dir::Etc::sourceparts=/dev/null "
               f"-o Dir::State::lists={state}/lists -o Dir::Cache={state} -o Dir::State::status=/dev/null "
               f"-o APT::Architecture={architecture} -o APT::Architectures::={architecture}")
    if not (state / "ready").exists():
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        mirrors = shell(f"apt-get indextargets --format '{kind} $(REPO_URI) $(RELEASE) main' 'Origin: Debian'")
        if not mirrors:
            raise Failure("apt knows no Debian mirror; run apt-get update")
        (state / "sources.list").write_text("\n".join(sorted(set(mirrors.splitlines()))) + "\n")
        shell(f"{command} update")
        (state / "ready").touch()
    return command


def source_tree(package: str, prepare: str) -> Path:
    """The upstream source of a package, after the prepare command has run in it."""
    tree = CACHE / "src" / package
    if not (tree / ".ready").exists():
        tree.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            shell(f"{apt_get('deb-src', 'amd64')} source --download-only {package}", Path(scratch))
            tarball = next(path for path in Path(scratch).glob("*.orig.tar.*") if path.suffix != ".asc")
            shell(f"tar xf {tarball} -C {tree} --strip-components=1")
        shell(prepare, tree)
        (tree / ".ready").touch()
    return tree


def unpack(packages: str, architecture: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shell(f"{apt_get('deb', architecture)} download {packages} && "
          "for file in *.deb; do dpkg-deb -x $file . && rm $file; done", folder)
