"""Products round their operands to bfloat16 when that is allowed, and do all else in float32."""

import itertools
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import mortise

from .test_conv import CONVOLUTIONS
from .test_gemm import MATMULS, attention

LOWERED = ("--precision", "bf16")


def lowers(instruction_set):
    """Only AMD's processors multiply bfloat16 vectors faster than float32 ones."""
    is_amd = "AuthenticAMD" in Path("/proc/cpuinfo").read_text()
    return "AMX" in instruction_set or ("bfloat16" in instruction_set and is_amd)


@pytest.fixture
def needs_bfloat16(instruction_set):
    if not lowers(instruction_set):
        pytest.skip("this processor has no bfloat16 that is faster than float32")


def rounded(x):
    """To the nearest bfloat16, with ties to even."""
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def reference_of_rounded_operands(cases):
    originals = cases.inputs, cases.weights
    cases.inputs, cases.weights = ({name: rounded(x) for name, x in arrays.items()} for arrays in originals)
    expected = cases.reference(21)
    cases.inputs, cases.weights = originals
    return expected


@pytest.mark.usefixtures("needs_bfloat16")
def test_products_round_each_operand_once(cases):
    for (a, b), source in itertools.product(MATMULS, (cases.constant, cases.input)):
        if len(b) <= 2:
            cases.output("MatMul", cases.input(a), source(b))
    cases.output("Gemm", cases.input([15, 9]), cases.constant([21, 15]), transA=1, transB=1)
    for x, w, attributes in CONVOLUTIONS["pointwise"] + CONVOLUTIONS["general"] + CONVOLUTIONS["winograd"]:
        # Narrow groups stay float32, and the instruction set decides which are narrow.
        operands = [rounded(cases.array(shape)) if attributes.get("group", 1) > 1 else shape for shape in (x, w)]
        cases.output("Conv", cases.input(operands[0]), cases.constant(operands[1]), **attributes)
    expected = reference_of_rounded_operands(cases)
    cases.check(*LOWERED, "--option", "aicore.winograd=off", expected=expected)


@pytest.mark.usefixtures("needs_bfloat16")
def test_attention_is_as_close_as_its_operands_allow(cases):
    attention(cases, 2, 4, 70, 53, 33, [2, 1, 1, 53], "sdpa")
    (got,), (wanted,) = cases.run(*LOWERED).outputs, cases.reference(21)
    # Four operands are rounded, each by up to 2^-9 of itself, and scores of about 4 multiply that.
    assert 1e-4 < np.abs(got - wanted).max() / np.abs(wanted).max() < 2**-6


def test_nothing_is_rounded_unless_asked_and_available(cases, instruction_set):
    cases.output("MatMul", cases.input([9, 40]), cases.constant([40, 30]))
    for precision in ("fp32", "fp16") if lowers(instruction_set) else ("fp32", "fp16", "bf16"):
        cases.check("--precision", precision)


@pytest.mark.parametrize(
    ("saved_with", "flags", "isa"), [(LOWERED, (), ""), ((), LOWERED, ""), (LOWERED, LOWERED, "avx2")]
)
def test_saved_weights_are_never_read_as_another_encoding(cases, tmp_path, saved_with, flags, isa):
    x, weights = (rounded(cases.array(shape)) for shape in ([9, 100], [100, 70]))
    cases.output("MatMul", cases.input(x, dynamic=True), cases.constant(weights))
    onnx.save(cases.model(), tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", x)
    assert mortise("compile", "model.onnx", "--output", "model.mtm", *saved_with, cwd=tmp_path).returncode == 0
    arguments = ("run", "model.mtm", "--input", "0=x.npy", "--output-dir", ".", *flags)
    done = mortise(*arguments, cwd=tmp_path, env={"MORTISE_AICORE_MAX_ISA": isa})
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(np.load(tmp_path / "output_0.npy"), x @ weights, atol=1e-4)
