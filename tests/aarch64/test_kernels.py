"""aicore's vector kernels, cross-compiled for AArch64 and run under qemu-user."""

import subprocess

from harness import ROOT

TOOLS = ROOT / ".env/aarch64/bin"
AICORE = ROOT / "plugins/aicore"


def test_neon_kernels_match_plain_loops(tmp_path):
    # With one target, and what is unused dropped, Highway needs only its headers.
    flags = ["-std=c++23", "-O1", "-DNDEBUG", "-DHWY_COMPILE_ONLY_STATIC", "-ffunction-sections", "-Wl,--gc-sections"]
    folders = [f"-I{AICORE}", f"-I{ROOT}/plugin_sdk/include", "-isystem", ROOT / ".env/build/include"]
    sources = [*sorted(AICORE.glob("simd/**/*.cpp")), ROOT / "tests/aarch64/kernels.cpp"]
    program = tmp_path / "kernels"
    compiler = TOOLS / "aarch64-conda-linux-gnu-g++"
    subprocess.run([compiler, *flags, *folders, *sources, "-static", "-o", program], check=True)
    done = subprocess.run([TOOLS / "qemu-execve-aarch64", program], capture_output=True, text=True, timeout=300)
    assert (done.stdout, done.returncode) == ("NEON_WITHOUT_AES\n", 0)
