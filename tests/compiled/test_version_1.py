"""What earlier releases compiled still opens."""

import platform
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from files import input_flags, run_file
from harness import ROOT, mortise, mortise_json, run

# These files never change. Their README says how they were made.
KEPT = Path(__file__).parent / "version_1"


@pytest.mark.parametrize("batch", [1, 4])
def test_a_version_1_model_opens(batch, tmp_path):
    file = Path(shutil.copy(KEPT / "digits.mtm", tmp_path))
    assert mortise_json("inspect", file)["batch_info"] == [[1], [4]]
    (digit, _), _ = run_file(file, image=np.load(ROOT / "examples/digits/seven.npy").repeat(batch, 0))
    assert digit.tolist() == [7] * batch


@pytest.mark.skipif(platform.machine() != "x86_64", reason="its tasks are for SSE2")
@pytest.mark.parametrize("batch", [1, 4])
def test_a_stripped_version_1_model_runs_its_saved_tasks(batch, tmp_path):
    np.save(tmp_path / "x.npy", np.load(ROOT / "examples/digits/seven.npy").repeat(batch, 0))
    flags = ("--input", tmp_path / "x.npy", "--output-dir", tmp_path)
    done = mortise("run", KEPT / "digits_sse2.mtm", *flags, env={"MORTISE_AICORE_MAX_ISA": "sse2"})
    assert (done.returncode, done.stderr) == (0, "")
    assert np.load(tmp_path / "output_0.npy").tolist() == [7] * batch


def test_a_stripped_version_1_operator_opens(tmp_path):
    file = Path(shutil.copy(KEPT / "add.mtm", tmp_path))
    (y,), notices = run_file(file, x1=np.int32([[1, 2, 3]] * 2), x2=np.int32([[10, 20, 30]] * 2))
    assert (y.tolist(), notices) == ([[11, 22, 33]] * 2, "")


@pytest.mark.parametrize("kernels", ["sse2", "avx2", "avx512", "vnni", "bf16"])
def test_every_kind_of_packed_weights_gives_its_results(kernels, tmp_path):
    recipe = runpy.run_path(KEPT / "make_kernels.py")
    flags = (*input_flags(tmp_path, **recipe["inputs"]()), "--output-dir", tmp_path)
    limit = "" if kernels in ("vnni", "bf16") else kernels
    done = mortise("run", KEPT / f"kernels_{kernels}.mtm", *flags, env={"MORTISE_AICORE_MAX_ISA": limit})
    if "the tasks were made for '2, kernels for " in done.stderr and "this store is '2, kernels for " in done.stderr:
        pytest.skip("this processor lacks the instruction set")
    assert (done.returncode, done.stderr) == (0, "")
    for i, wanted in enumerate(run(recipe["kernels"](), recipe["inputs"](), "--exclude", "aicore")):
        tolerance = 2**-6 if kernels == "bf16" else 1e-5
        np.testing.assert_allclose(np.load(tmp_path / f"output_{i}.npy"), wanted, 0, tolerance * abs(wanted).max())


def test_a_model_whose_results_were_corrected_is_compiled_again_if_it_can_be(tmp_path):
    x = np.float16([300])
    (y,), notices = run_file(Path(shutil.copy(KEPT / "float16.mtm", tmp_path)), x=x)
    assert (y.tolist(), "an earlier release compiled it" in notices) == ([300], True)
    (y,), _ = run_file(Path(shutil.copy(KEPT / "float16_stripped.mtm", tmp_path)), x=x / 10)
    assert y.tolist() == [30]


@pytest.mark.parametrize("name", ["counts_open.mtm", "counts_fixed.mtm"])
def test_a_node_from_before_its_operator_had_a_table(name, tmp_path):
    x = np.int64([3, 99, 3, 0])
    (y,), notices = run_file(Path(shutil.copy(KEPT / name, tmp_path)), x=x)
    assert (y.tolist(), notices) == (np.bincount(x).tolist(), "")
