"""What ONNX's own cases for these opsets leave out, against its reference evaluator or plain arithmetic."""

import ml_dtypes
import numpy as np
import pytest
from library import UNSUPPORTED, MortiseError, Session
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

# Elements and bytes of a block.
GGUF = {
    "iq4_nl": (32, 18),
    "iq4_xs": (256, 136),
    "mxfp4": (32, 17),
    "nvfp4": (64, 36),
    "q1_0": (128, 18),
    "q2_0": (64, 18),
    "q2_k": (256, 84),
    "q3_k": (256, 110),
    "q4_0": (32, 18),
    "q4_1": (32, 20),
    "q4_k": (256, 144),
    "q5_0": (32, 22),
    "q5_1": (32, 24),
    "q5_k": (256, 176),
    "q6_k": (256, 210),
    "q8_0": (32, 34),
    "q8_1": (32, 36),
    "q8_k": (256, 292),
    "tq1_0": (256, 54),
    "tq2_0": (256, 66),
}


@pytest.fixture
def run(node):
    def run(op, *inputs, opset=29, **attributes):
        model, feeds = node.model(op, *inputs, opset=opset, **attributes)
        return Session(model, ["aicore"]).run(*feeds.values())[0]

    return run


@pytest.fixture
def evaluate(node):
    def evaluate(op, *inputs, **attributes):
        model, feeds = node.model(op, *inputs, opset=29, **attributes)
        with np.errstate(all="ignore"):
            return ReferenceEvaluator(model).run(None, feeds)[0]

    return evaluate


@pytest.mark.parametrize("name", GGUF)
def test_gguf_blocks_are_decoded_exactly(run, evaluate, name):
    elements, size = GGUF[name]
    x = np.random.default_rng(0).integers(0, 256, (256, size), np.uint8)
    x[:, 0] = np.arange(256)  # Every scale, where a scale is one byte.
    attributes = {"format": f"gguf:{name}", "shape": [128, 2 * elements]}
    found, wanted = (each("DequantizePacked", x.ravel(), **attributes) for each in (run, evaluate))
    assert_array_equal(found, wanted, strict=True)
    assert_array_equal(np.signbit(found[wanted == 0]), np.signbit(wanted[wanted == 0]))


def test_a_format_with_a_codebook_is_refused(run):
    with pytest.raises(MortiseError, match="codebook") as refusal:
        run("DequantizePacked", np.zeros(66, np.uint8), format="gguf:iq2_xxs", shape=[256])
    assert refusal.value.code == UNSUPPORTED


@pytest.mark.parametrize("word", [TensorProto.UINT8, TensorProto.UINT32])
@pytest.mark.parametrize(("radix", "group_size"), [(2, 1), (2, 62), (3, 5), (3, 39), (5, 3), (256, 7)])
def test_packed_codes_come_back(run, evaluate, word, radix, group_size):
    packing = {"radix": radix, "group_size": group_size, "axis": 1}
    for count in (1, 64, 131):
        codes = np.random.default_rng(count).integers(0, radix, (2, count, 3)).astype(np.uint8)
        words = run("Pack", codes, output_type=word, **packing)
        assert_array_equal(words, evaluate("Pack", codes, output_type=word, **packing), strict=True)
        assert_array_equal(run("Unpack", words, np.array(count), **packing), codes, strict=True)


def test_what_cannot_be_packed_or_unpacked_is_an_error(run):
    with pytest.raises(MortiseError, match="holds 8; wanted 0 to 7"):
        run("Pack", np.uint8([1, 8]), bits=3)
    with pytest.raises(MortiseError, match="group is 243; wanted 0 to 242"):
        run("Unpack", np.uint8([243]), np.array(5), radix=3, group_size=5)


@pytest.mark.parametrize("name", ["FLOAT6E2M3", "FLOAT6E3M2"])
def test_float6_rounds_to_even_and_saturates(run, name):
    dtype = getattr(ml_dtypes, f"float6_{name[6:].lower()}fn")
    every = np.arange(64, dtype=np.uint8).view(dtype)
    exact = every.astype(np.float32)
    assert_array_equal(run("Cast", every, to=TensorProto.FLOAT).view(np.uint32), exact.view(np.uint32))
    x = np.concatenate([exact, np.arange(-2100, 2101, dtype=np.float32) / 64, np.float32([np.inf, -np.inf])])
    assert_array_equal(run("Cast", x, to=getattr(TensorProto, name)).view(np.uint8), x.astype(dtype).view(np.uint8))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64, np.float64])
def test_a_scattered_mean_does_not_overflow(run, dtype):
    top = (np.finfo if dtype == np.float64 else np.iinfo)(dtype).max
    y = run("ScatterElements", np.array([top, 1], dtype), [0, 0], np.array([top, top], dtype), reduction="mean")
    assert y.tolist() == [top, 1]


def test_a_scattered_mean_rounds_down_and_needs_its_opset(run):
    operands = np.int32([-1, 1]), np.array([[0], [1]]), np.int32([-2, 2])
    assert run("ScatterND", *operands, reduction="mean").tolist() == [-2, 1]
    with pytest.raises(MortiseError, match="needs opset 29"):
        run("ScatterND", *operands, reduction="mean", opset=28)


def test_gemm_transposes_the_last_two_axes(run, floats):
    a, b, c = floats(2, 3, 4, 5), floats(6, 4), floats(3, 1, 6)
    assert_array_equal(run("Gemm", a, b, c, transA=1, transB=1), a.swapaxes(-1, -2) @ b.T + c)
    with pytest.raises(MortiseError, match="rank"):
        run("Gemm", a, b, transA=1, transB=1, opset=28)


def test_grouped_matmul_of_many_tokens(run, floats):
    x, weights = floats(300, 70), floats(2, 70, 50)
    groups = np.random.default_rng(0).integers(0, 2, (300, 3))
    assert_array_equal(run("GroupedMatMul", x, weights, groups), np.einsum("mk,mskn->msn", x, weights[groups]))
    with pytest.raises(MortiseError, match="holds -1; wanted 0 to 1"):
        run("GroupedMatMul", x[:1], weights, np.array([[-1]]))


def test_a_long_cumulative_log_sum(run):
    x = np.random.default_rng(0).normal(0, 300, 100_000).astype(np.float32)
    assert_allclose(run("LogCumSumExp", x), np.logaddexp.accumulate(x.astype(np.float64)), rtol=2**-23)
