"""mortise_add_plugin(BUNDLE) with what vendors are given: prebuilt libraries that need one another, and firmware."""

import os
import shutil
import subprocess

import pytest
from harness import ROOT, mortise_json
from vendor import build, succeed

FILES = {
    "base.c": 'const char* Base(void) { return "heard from the base"; }',
    "driver.c": "const char* Base(void); const char* Driver(void) { return Base(); }",
    "firmware.bin": "firmware",
    "store.c": """
        #include <mortise/abi.h>
        const char* Driver(void);
        MortiseStatus* MortiseCreatePlugin(const MortiseServices* host, const char* folder, const MortisePlugin** out) {
          return host->make_status(host->context, MORTISE_NO_DEVICE, Driver());
        }""",
    "CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.18)
        project(Vendor C)
        add_subdirectory("{ROOT}/plugin_sdk" sdk)
        add_library(Vendor::driver SHARED IMPORTED)
        set_target_properties(Vendor::driver PROPERTIES IMPORTED_LOCATION "${{PROJECT_SOURCE_DIR}}/libdriver.so")
        mortise_add_plugin(vendor store.c BUNDLE Vendor::driver libbase.so firmware.bin)""",
}


def test_prebuilt_files_travel_with_the_plugin(tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    for name, text in FILES.items():
        (source / name).write_text(text)
    (source / "libbase.so").symlink_to("libbase.so.2")
    link = [os.environ.get("CC", "cc"), "-shared", "-fPIC"]
    for command in [
        [*link, "base.c", "-Wl,-soname,libbase.so.2", "-o", "libbase.so.2"],
        [*link, "driver.c", "libbase.so", "-Wl,-soname,libdriver.so", "-o", "libdriver.so"],
        ["cmake", "-GNinja", "-S", ".", "-B", "build"],
        ["cmake", "--build", "build"],
    ]:
        subprocess.run(command, cwd=source, check=True)
    moved = (source / "build").rename(tmp_path / "moved")
    shutil.rmtree(source)

    assert "heard from the base" in mortise_json("plugins", "--plugin-dir", moved)["plugins"][0]["reason"]
    assert (moved / "vendor.libs/firmware.bin").read_text() == "firmware"


@pytest.mark.parametrize("item", ["${PROJECT_SOURCE_DIR}/system/libblas.so", "blas"])
def test_a_library_given_by_its_link_name_ships_once_under_its_soname(item, tmp_path):
    """As on Debian, the link leads through an alternative to a file, and none of the three has the soname."""
    source = tmp_path / "source"
    (source / "system").mkdir(parents=True)
    (source / "store.c").write_text(FILES["store.c"])
    (source / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(Vendor C)
        add_subdirectory("{ROOT}/plugin_sdk" sdk)
        mortise_add_plugin(vendor store.c BUNDLE {item})""")

    def build_driver(words, output):
        (source / "driver.c").write_text(f'const char* Driver(void) {{ return "{words}"; }}')
        command = ["cc", "-shared", "-fPIC", "driver.c", "-Wl,-soname,libblas.so.0", "-o", output]
        succeed(*command, cwd=source)

    build_driver("the bundled one", "system/libblas-r0.3.21.so")
    (source / "system/alternative").symlink_to("libblas-r0.3.21.so")
    (source / "system/libblas.so").symlink_to("alternative")
    folder = build(source, f"-DCMAKE_LIBRARY_PATH={source}/system")
    assert [(path.name, path.is_symlink()) for path in (folder / "vendor.libs").iterdir()] == [("libblas.so.0", False)]

    build_driver("the system's", "system/libblas.so.0")
    report = mortise_json("plugins", "--plugin-dir", folder, env={"LD_LIBRARY_PATH": source / "system"})
    assert "the bundled one" in report["plugins"][0]["reason"]
