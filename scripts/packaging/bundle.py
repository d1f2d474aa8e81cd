"""Gives installed binaries private copies of the libraries that they need. `cmake --install` runs it.

A private file name is not enough. The loader binds each symbol to the first library in the process that has it, and
"unique" symbols ignore even RTLD_LOCAL, so our protobuf or libstdc++ would mix with the program's. Therefore every
symbol that a bundled library defines is renamed too, wherever it is defined or used. Only C crosses libmortise's
borders, so no one else needs those names.

libgcc_s holds two things. One is the unwinder, of which a process must have only one, so that is the system's. The
other is arithmetic, to which GCC keeps adding: Highway converts float16 with a function that came with GCC 12. So a
file that does not call the unwinder gets a private libgcc_s too.
"""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|mvec|pthread|rt|util))\.so\.\d+")
LIBGCC = "libgcc_s.so.1"
# NOTICE and licenses/ cover these.
NOTICED = re.compile(
    r"lib(absl_\w+|boost_\w+|fmt|gcc_s|hwy|onnx\w*|protobuf(-lite)?|re2|spdlog|stdc\+\+|utf8_\w+|xxhash|z)\.so.*"
)


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    if done.returncode != 0:
        sys.exit(f"bundle: {' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def dependencies_of(binaries: list[Path]) -> dict[str, Path]:
    """All that the loader brings in for them, by the name that it is asked for."""
    found = dict(re.findall(r"^\s+(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", *binaries), re.MULTILINE))
    if missing := [name for name, path in found.items() if path == "not found"]:
        sys.exit(f"bundle: the loader cannot find {', '.join(missing)}")
    ours = {binary.resolve() for binary in binaries}
    return {name: Path(path) for name, path in found.items() if Path(path).resolve() not in ours}


def symbols_of(libraries: list[Path], nm: str) -> set[str]:
    rows = (line.split() for line in output_of(nm, "--dynamic", "--defined-only", *libraries).splitlines())
    # Absolute symbols are the names of symbol versions.
    return {row[2].partition("@")[0] for row in rows if len(row) == 3 and row[1] != "A"}


def calls_unwinder(file: Path, nm: str) -> bool:
    return " _Unwind_" in output_of(nm, "--dynamic", "--undefined-only", file)


def private_tag(libraries: list[Path]) -> str:
    """Keeps apart even two builds of Mortise."""
    digest = hashlib.sha256()
    for library in sorted(libraries):
        digest.update(library.read_bytes())
    return f"mortise_{digest.hexdigest()[:8]}"


def bundle(binaries: list[Path], folder: Path, tools: argparse.Namespace) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    needed = dependencies_of(binaries)
    bundled = {name: path for name, path in needed.items() if not C_LIBRARY.fullmatch(Path(name).name)}
    if unknown := [name for name in bundled if not NOTICED.fullmatch(name)]:
        sys.exit(
            f"bundle: NOTICE does not cover {', '.join(unknown)}. Add it there and to {Path(__file__).name}, "
            "or configure with -DMORTISE_BUNDLE_LIBRARIES=OFF"
        )
    tag = private_tag(list(bundled.values()))
    copies = {name: folder / name.replace(".so", f"-{tag}.so", 1) for name in bundled}
    system = [path for name, path in needed.items() if name not in bundled]
    symbols = symbols_of(list(bundled.values()), tools.nm) - symbols_of(system, tools.nm)
    libgcc_symbols = symbols_of([bundled[LIBGCC]], tools.nm)
    for name, copy in copies.items():
        output_of(tools.strip, "--strip-unneeded", "-o", copy, bundled[name])

    def make_private(file: Path) -> None:
        shares_libgcc = calls_unwinder(file, tools.nm)
        with tempfile.NamedTemporaryFile("w") as renames:
            # Debuggers read a suffix after a dot as the name of a clone, and still demangle the rest.
            renamed = symbols - libgcc_symbols if shares_libgcc else symbols
            renames.writelines(f"{symbol} {symbol}.{tag}\n" for symbol in sorted(renamed))
            renames.flush()
            output_of(tools.patchelf, "--rename-dynamic-symbols", renames.name, file)
        old_path = output_of(tools.patchelf, "--print-rpath", file).strip().split(":")
        # Our binaries keep the way to libmortise.
        kept = [entry for entry in old_path if entry.startswith("$ORIGIN") and file in binaries]
        path = ":".join([*kept, f"$ORIGIN/{os.path.relpath(folder, file.parent)}"])
        replaced = [name for name in copies if not (shares_libgcc and name == LIBGCC)]
        replacements = [word for name in replaced for word in ("--replace-needed", name, copies[name].name)]
        output_of(tools.patchelf, *replacements, file)
        output_of(tools.patchelf, "--force-rpath", "--set-rpath", path, file)
        if file not in binaries:
            output_of(tools.patchelf, "--set-soname", file.name, file)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(make_private, [*binaries, *copies.values()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", type=Path, help="changed in place")
    parser.add_argument("--into", required=True, type=Path, help="the folder for the copies, which is replaced")
    for tool in ("nm", "patchelf", "strip"):
        parser.add_argument(f"--{tool}", default=tool)
    args = parser.parse_args()
    bundle(args.binaries, args.into, args)


if __name__ == "__main__":
    main()
