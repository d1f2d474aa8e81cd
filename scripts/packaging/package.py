"""Makes the wheels and the tarball from a finished build. Run it as `./dev package`, which provides the tools."""

import argparse
import contextlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from scikit_build_core.build import build_wheel

ROOT = Path(__file__).resolve().parents[2]
MODULES = "_native.*.so"

# The wheels' platform, and the newest symbol versions that they may ask of that platform's libraries. auditwheel cannot
# work this out: it takes the versions of our private libstdc++ for demands on the system.
MANYLINUX = "manylinux_2_28"
NEWEST_VERSIONS = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        sys.exit(f"package: {' '.join(map(str, command))} failed:\n{done.stdout}")
    return done.stdout


def versions_asked_of_the_system(file: Path) -> list[str]:
    needs = run("readelf", "--version-info", "--wide", file).partition("Version needs section")[2]
    from_outside = [block for block in needs.split("File: ")[1:] if "mortise" not in block.split()[0]]
    return re.findall(r"Name: (\S+)", "".join(from_outside))


def is_promised(version: str) -> bool:
    match = re.fullmatch(r"(GLIBC|GCC)_([\d.]+)", version)
    return match is not None and tuple(map(int, match[2].split("."))) <= NEWEST_VERSIONS[match[1]]


def check_platform(prefix: Path) -> None:
    for file in prefix.rglob("*"):
        if not file.is_file() or not file.read_bytes().startswith(b"\x7fELF"):
            continue
        if too_new := [version for version in versions_asked_of_the_system(file) if not is_promised(version)]:
            sys.exit(f"package: {file.name} needs {', '.join(too_new)}, which {MANYLINUX} does not promise")


def install(build: Path, prefix: Path, *components: str) -> None:
    for component in components:
        run("cmake", "--install", build, "--prefix", prefix, "--component", component)


def make_wheel(package: Path, module: Path, output: Path) -> Path:
    """As pyproject.toml describes it, but from the installed package, and with that one of its modules."""
    own_python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    python_and_abi = "cp312-abi3" if ".abi3" in module.suffixes else f"{own_python}-{own_python}"
    settings: dict[str, str | list[str]] = {
        "wheel.cmake": "false",
        "wheel.platlib": "true",
        "wheel.packages": str(package),
        "wheel.exclude": [other.name for other in package.glob(MODULES) if other != module],
        "wheel.tags": f"{python_and_abi}-{MANYLINUX}_{platform.machine()}",
    }
    with contextlib.redirect_stdout(sys.stderr):
        return output / build_wheel(str(output), settings)


def make_tarball(prefix: Path, output: Path, version: str) -> Path:
    def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    name = f"mortise-{version}-linux-{platform.machine()}"
    with tarfile.open(output / f"{name}.tar.gz", "w:gz", compresslevel=6) as archive:
        archive.add(prefix, name, filter=without_owner)
    return output / f"{name}.tar.gz"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    build, output = args.build.resolve(), args.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    os.chdir(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        # All three packages come from one installation, so its libraries are bundled once.
        package, prefix = Path(scratch, "mortise"), Path(scratch, "prefix")
        install(build, package, "python", "stable_abi")
        of_python = set(package.iterdir())
        install(build, package, "host")
        check_platform(package)
        wheels = [make_wheel(package, module, output) for module in sorted(package.glob(MODULES), reverse=True)]
        for folder in set(package.iterdir()) - of_python:
            shutil.copytree(folder, prefix / folder.name, symlinks=True)
        install(build, prefix, "prefix")
        print(*wheels, make_tarball(prefix, output, version=wheels[0].name.split("-")[1]), sep="\n")


if __name__ == "__main__":
    main()
