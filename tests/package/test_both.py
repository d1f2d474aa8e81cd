"""What the wheel and the tarball must each do."""

import json
import re

import pytest
from harness import ROOT
from vendor import build, succeed

DIGITS = [ROOT / "examples/digits/model.onnx", "--input", ROOT / "examples/digits/seven.npy"]

# ONNX Runtime comes first, with the system's libstdc++, and Mortise's Python package takes no part.
IN_ONNX_RUNTIME = """
import sys, numpy, onnxruntime as ort
library, folder, isolated, model, image = sys.argv[1:]
ort.register_execution_provider_library("mortise", library)
options = ort.SessionOptions()
options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
devices = [device for device in ort.get_ep_devices() if device.ep_vendor == "Mortise"]
options.add_provider_for_devices(devices, {"plugin_dirs": folder, "prefer": "vendor", "isolate": isolated})
session = ort.InferenceSession(model, options, enable_fallback=0)
print(session.get_providers()[0], *session.run(["digit"], {"image": numpy.load(image)})[0])
"""


@pytest.fixture(params=["wheel", "tarball"])
def installed(request):
    return request.getfixturevalue(request.param)


def binaries_in(prefix):
    files = (file for file in prefix.rglob("*") if file.is_file() and not file.is_symlink())
    return [file for file in files if file.read_bytes().startswith(b"\x7fELF")]


def test_a_generated_plugin_builds_and_runs_the_digits_model(installed, tmp_path):
    folder = build(installed.new_plugin("vendor", tmp_path / "project"))
    succeed(installed.command, "check-plugin", folder / "libvendor.so", cwd=tmp_path)
    for flags in ([], ["--isolate", "vendor"]):
        printed = succeed(installed.command, "run", *DIGITS, "--plugin-dir", folder, "--prefer", "vendor", *flags)
        assert printed.splitlines()[0].split() == ["digit", "int64[1]", "7"]
        assert re.search(r"^vendor +[1-9]", printed, re.MULTILINE)

    (provider,) = installed.prefix.rglob("libmortise_onnxruntime.so")
    for isolated in ("", "vendor"):
        printed = succeed(
            ROOT / ".env/package/bin/python", "-c", IN_ONNX_RUNTIME, provider, folder, isolated, *DIGITS[::2]
        )
        assert printed.split() == ["MortiseExecutionProvider", "7"]


def test_only_the_c_library_and_the_unwinder_come_from_outside(installed):
    binaries = binaries_in(installed.prefix)
    loaded = re.findall(r"(\S+) => (.+?)(?: \(0x|$)", succeed("ldd", *binaries), re.MULTILINE)
    outside = {name.partition(".")[0] for name, path in loaded if not path.startswith(str(installed.prefix))}
    assert {"libc"} <= outside <= {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt"}
    search_paths = re.findall(r"PATH.*\[(.*)\]", succeed("readelf", "--dynamic", *binaries))
    assert {entry.partition("/")[0] for path in search_paths for entry in path.split(":")} == {"$ORIGIN"}


def test_no_bundled_symbol_can_meet_one_of_the_program(installed):
    bundled = [file for file in binaries_in(installed.prefix) if file.parent.name == "private"]
    symbols = re.findall(r"^\w+ [^A] (\S+)", succeed("nm", "--dynamic", "--defined-only", *bundled), re.MULTILINE)
    assert len(symbols) > 10_000
    assert [name for name in symbols if ".mortise_" not in name and name.startswith("_Z")] == []


def test_the_licences_come_along(installed):
    (notice,) = installed.prefix.rglob("NOTICE")
    assert "Apache License" in (notice.parent / "LICENSE").read_text()
    texts = {file.name for file in notice.parent.rglob("*.txt")}
    assert texts == {file.name for file in (ROOT / "scripts/packaging/licenses").iterdir()}


def test_the_three_stores_load(installed):
    plugins = json.loads(succeed(installed.command, "plugins", "--json"))["plugins"]
    assert [store["name"] for plugin in plugins for store in plugin["stores"]] == ["aicore", "aicpu", "host_cpu"]
    assert all(plugin["path"].startswith(str(installed.prefix)) for plugin in plugins)
