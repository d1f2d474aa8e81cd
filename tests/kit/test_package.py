"""The installed prefix, and the ways to build against Mortise."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, ROOT, mortise_json
from vendor import build, succeed

DIGITS = ROOT / "examples/digits"


def assert_has_the_installed_stores(report, installed):
    folder = installed.prefix / "lib/mortise/plugins"
    found = [(plugin["path"], plugin["status"]) for plugin in json.loads(report)["plugins"]]
    assert found == [(f"{folder}/lib{name}.so", "loaded") for name in ("aicore", "aicpu", "host_cpu")]


def test_the_moved_prefix_runs_a_model(installed):
    assert_has_the_installed_stores(succeed(installed.command, "plugins", "--json"), installed)
    printed = succeed(installed.command, "run", DIGITS / "model.onnx", "--input", DIGITS / "seven.npy")
    assert printed.splitlines()[0].split() == ["digit", "int64[1]", "7"]


def test_a_new_project_points_to_the_installed_manual(installed, tmp_path):
    readme = (installed.new_plugin("mine", tmp_path / "mine") / "README.md").read_text()
    (page,) = re.findall(r"`(.*writing-a-store.md)`", readme)
    assert Path(page).is_relative_to(installed.prefix)
    assert Path(page).read_text() == (ROOT / "docs/writing-a-store.md").read_text()


def test_nothing_installed_points_to_where_it_was_made(installed):
    places = [BUILD, ROOT / ".env", ROOT / "host", ROOT / "plugin_sdk", installed.prefix.with_name("first")]
    for file in filter(lambda path: path.is_file(), installed.prefix.rglob("*")):
        is_binary = file.read_bytes().startswith(b"\x7fELF")
        text = succeed("readelf", "--dynamic", file) if is_binary else file.read_text("latin-1")
        assert not [place for place in places if f"{place}/" in text], file


def test_a_program_links_with_the_systems_older_cpp_library(installed, tmp_path):
    build(ROOT / "examples/embed_cpp", f"-DCMAKE_PREFIX_PATH={installed.prefix}", folder=tmp_path)
    assert succeed(tmp_path / "embed_cpp", DIGITS / "model.onnx", DIGITS / "seven.npy") == "7\n"


def test_installing_again_into_a_staging_folder(tmp_path):
    for _ in range(2):
        subprocess.run(
            ["cmake", "--install", BUILD, "--prefix", "/opt/m"], check=True, env=os.environ | {"DESTDIR": tmp_path}
        )
    assert succeed(tmp_path / "opt/m/bin/mortise", "run", DIGITS / "model.onnx", "--random-inputs").startswith("digit")


def test_the_sdk_alone_works_through_fetch_content(tmp_path):
    archive = shutil.make_archive(tmp_path / "sdk", "tar", ROOT, "plugin_sdk")
    shutil.copy(ROOT / "examples/ascend_custom_op/store.cpp", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.24)
        project(Fetched CXX)
        include(FetchContent)
        FetchContent_Declare(mortise URL "{archive}")
        FetchContent_MakeAvailable(mortise)
        mortise_add_plugin(fetched store.cpp)""")
    folder = build(tmp_path)
    assert succeed("nm", "--dynamic", "--defined-only", folder / "libfetched.so").split()[2:] == ["MortiseCreatePlugin"]
    assert mortise_json("plugins", "--plugin-dir", folder)["plugins"][0]["stores"][0]["name"] == "add_custom"
