"""Runs the self-checking cases on Debian's aarch64 kernel, which refuses mappings that qemu-user lets pass."""

import re
import shutil
from collections.abc import Iterator

from batches import tests_in
from harness import CPUS, HERE, Job, Trial, debian, execute, unpacked
from toolchains import linker_flag

LINKS = [("bfd", "-pie"), ("bfd", "-no-pie"), ("bfd", "-static"), ("bfd", "-static-pie"), ("lld", "-pie"),
         ("lld", "-static"), ("mold", "-pie"), ("bfd", "-pie -Wl,-z,now,-z,separate-code")]
LIBRARIES = "ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libgcc_s.so.1 libstdc++.so.6"


def kernel_image() -> str:
    depends = debian.shell(f"dpkg-deb -f $({debian.apt_get('deb', 'arm64')} download linux-image-cloud-arm64 >&2 2>/dev/null; "
                           "ls linux-image-cloud-arm64_*.deb) Depends", unpacked("busybox-static", "arm64"))
    return str(next(unpacked(re.findall(r"linux-image-\d\S+", depends)[0], "arm64").glob("boot/vmlinuz-*")))


def build_cases(trial: Trial) -> list[str]:
    names = []
    sources = [path for path in sorted((HERE.parent / "cases").glob("[!.]*.c*")) if not path.name.startswith(("ppc", "x86"))]
    for index, source in enumerate(sources):
        flags = " ".join(re.findall(r"^// flags: (.*)", source.read_text(), re.MULTILINE))
        for choice in (index % len(LINKS), (index + 3) % len(LINKS)):
            name, (linker, kind) = f"{source.stem}-{choice}", LINKS[choice]
            trial.once(name, f"aarch64-linux-gnu-g{'++' if source.suffix == '.cc' else 'cc'} -O2 -DRELAXED "
                             f"-mbranch-protection=pac-ret -Wa,-I{source.parent} {linker_flag('aarch64', linker)} {kind} "
                             f"-Wl,--emit-relocs {source} {flags} -o {name}")
            names.append(name)
    return names


def boot(trial: Trial) -> None:
    root = trial.folder / "root"
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("lib", "tests"):
        (root / folder).mkdir(parents=True)
    shutil.copy(next(unpacked("busybox-static", "arm64").glob("**/bin/busybox")), root)
    for library in LIBRARIES.split():
        shutil.copy(f"/usr/aarch64-linux-gnu/lib/{library}", root / "lib")
    (root / "init").write_text('#!/busybox sh\nfor test in tests/*; do\necho "=== start ${test#*/}"; $test; '
                               'echo "=== status $?"\ndone\n/busybox poweroff -f\n')
    (root / "init").chmod(0o755)

    names = build_cases(trial)
    for name in names:
        execute(f"cp {name} root/tests", trial.folder)
        for index, level in enumerate(trial.levels):
            trial.rewrite(name, f"root/tests/{name}.{index}", level + " -s" * (index % 2))
    run = execute("(cd root && find . | cpio -o -H newc --quiet) >initrd && "
                  f"qemu-system-aarch64 -M virt -cpu {CPUS['aarch64']} -m 512 -nic none -nographic -no-reboot "
                  f"-kernel {kernel_image()} -initrd initrd -append 'quiet panic=-1' | tr -d '\\r' | tee console", trial.folder)
    results = tests_in(run)
    for index, level in enumerate(trial.levels):
        tried = [name for name in names if (root / f"tests/{name}.{index}").exists()]
        expected = {name: results[name] for name in tried if results.get(name, "").endswith("status 0")}
        trial.count("skipped", times=len(tried) - len(expected))
        trial.compare(level, expected, {name: results.get(f"{name}.{index}", "") for name in expected})


def jobs(targets: list[str]) -> Iterator[Job]:
    if "aarch64" in targets:
        yield Job("aarch64", "cases", boot)
