"""QDQ models: quantised stores are offered quantised operators, and float stores constant weights."""

import json

import numpy as np
import onnx
import pytest
from harness import ROOT, explain, mortise, mortise_json, parse_model, plugin_dir, run, try_run

AS_WRITTEN = ("--exclude", "aicore", "--no-optimize")


def qdq_model(body, inputs, weights=None, y_zero=90, opset=21):
    """`body` makes t of a, b, w and c. Those that it reads come from bytes, and y is t as bytes."""
    rng = np.random.default_rng(0)
    constants = {"a_s": np.float32(0.05), "a_z": np.uint8(120), "b_s": np.float32(0.03), "b_z": np.uint8(100)}
    constants |= {"y_s": np.float32(0.11), "y_z": np.uint8(y_zero), "six": np.float32(6), "zero": np.float32(0)}
    lines = [f"{name} = DequantizeLinear({name}_q, {name}_s, {name}_z)" for name in inputs]
    if weights:
        shape, axis = weights
        scales = rng.uniform(0.001, 0.003, () if axis is None else shape[axis]).astype(np.float32)
        count = shape[axis or 0]
        constants |= {"w_q": rng.integers(-128, 128, shape).astype(np.int8), "w_s": scales}
        constants |= {"c_q": rng.integers(-9000, 9000, count).astype(np.int32), "c_s": scales * constants["a_s"]}
        constants |= {"float_c": rng.standard_normal(count, np.float32)}
        lines += [f"w = DequantizeLinear <axis = {axis or 0}> (w_q, w_s)", "c = DequantizeLinear <axis = 0> (c_q, c_s)"]
    ports = ", ".join(f"uint8{list(shape)} {name}_q" for name, shape in inputs.items())
    ending = "" if "y =" in body else "y = QuantizeLinear(t, y_s, y_z)"
    model = parse_model(f"g ({ports}) => (y) {{ {' '.join(lines)} {body} {ending} }}", opset, constants)
    return model, {f"{name}_q": rng.integers(0, 256, shape).astype(np.uint8) for name, shape in inputs.items()}


def lister(ops, *more):
    return (*plugin_dir("lister"), "--option", f"lister.ops={ops}", *more)


def assert_within_a_step(got, wanted):
    if got.dtype == np.float32:
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5, strict=True)
        return
    distance = np.abs(got.astype(int) - wanted)
    assert (got.shape, distance.max() <= 1, distance.mean() < 0.05) == (wanted.shape, True, True)
    assert len(np.unique(wanted)) > 3


IMAGE, PAIR, ROWS = {"a": (2, 4, 6, 7)}, {"a": (3, 9), "b": (3, 9)}, {"a": (5, 9)}
FILTERS = ((6, 4, 3, 3), 0)
SAME = "y = QuantizeLinear(t, a_s, a_z)"


@pytest.mark.parametrize(
    ("op", "body", "inputs", "weights"),
    [
        ("QLinearConv", "t = Conv <pads = [1, 0, 1, 2], strides = [2, 1]> (a, w, c)", IMAGE, FILTERS),
        ("QLinearConv", "t = Conv <group = 2> (a, w)", IMAGE, ((6, 2, 3, 3), None)),
        ("QLinearConv", "t = Conv(a, w, float_c)", IMAGE, FILTERS),
        ("QLinearConv", "s = Conv(a, w, c) t = Relu(s)", IMAGE, FILTERS),
        ("QLinearConv", "s = Conv(a, w, c) t = Clip(s, zero, six)", IMAGE, FILTERS),
        ("ConvInteger", "t = Conv(a, w, c)", IMAGE, FILTERS),
        ("ConvInteger", "y = Conv(a, w, float_c)", IMAGE, FILTERS),
        ("QLinearMatMul", "t = MatMul(a, w)", {"a": (2, 5, 9)}, ((9, 7), 1)),
        ("QLinearMatMul", "t = MatMul(a, b)", {"a": (2, 5, 3), "b": (2, 3, 4)}, None),
        ("QLinearMatMul", "t = Gemm <transB = 1> (a, w)", ROWS, ((7, 9), 0)),
        ("MatMulInteger", "y = MatMul(a, w)", ROWS, ((9, 7), 1)),
        ("MatMulInteger", "t = Gemm <transB = 1> (a, w, c)", ROWS, ((7, 9), 0)),
        ("com.microsoft.QGemm", "t = Gemm <transB = 1> (a, w, c)", ROWS, ((7, 9), 0)),
        ("com.microsoft.QGemm", "y = Gemm <transA = 1, alpha = 0.5> (a, w)", ROWS, ((5, 7), 1)),
        ("com.microsoft.QLinearAdd", "t = Add(a, b)", PAIR, None),
        ("com.microsoft.QLinearMul", "t = Mul(a, b)", PAIR, None),
        ("com.microsoft.QLinearSigmoid", "t = Sigmoid(a)", ROWS, None),
        ("com.microsoft.QLinearLeakyRelu", "t = LeakyRelu <alpha = 0.3> (a)", ROWS, None),
        ("com.microsoft.QLinearSoftmax", "t = Softmax <axis = 0> (a)", ROWS, None),
        ("com.microsoft.QLinearConcat", "t = Concat <axis = 1> (a, b)", PAIR, None),
        ("com.microsoft.QLinearWhere", "m = Less(a_q, b_q) t = Where(m, a, b)", PAIR, None),
        ("com.microsoft.QLinearAveragePool", "t = AveragePool <kernel_shape = [3, 3]> (a)", IMAGE, None),
        ("com.microsoft.QLinearGlobalAveragePool", "t = GlobalAveragePool(a)", IMAGE, None),
        ("com.microsoft.QLinearReduceMean", "i = Constant <value_ints = [1]> () t = ReduceMean(a, i)", IMAGE, None),
        ("MaxPool", f"t = MaxPool <kernel_shape = [2, 2]> (a) {SAME}", IMAGE, None),
        ("Transpose", f"t = Transpose(a) {SAME}", IMAGE, None),
    ],
)
def test_a_group_is_offered_as_the_operator_that_a_store_lists(op, body, inputs, weights):
    model, feeds = qdq_model(body, inputs, weights)
    result = try_run(model, feeds, *lister(op, "--log-level", "info"))
    assert f"it was given {op.split('.')[-1]} of uint8" in result.stderr
    assert_within_a_step(result.outputs[0], run(model, feeds, *AS_WRITTEN)[0])


@pytest.mark.parametrize(
    ("op", "body", "inputs", "weights"),
    [
        ("QLinearConv", "s = Conv(a, w, c) q = QuantizeLinear(s, y_s, y_z) y = Add(q, q) z = Neg(s)", IMAGE, FILTERS),
        ("QLinearConv", "t = Conv(a, w)", IMAGE, ((4, 4, 3, 3), 1)),
        ("QLinearConv", "s = Conv(a, w, c) t = Sigmoid(s)", IMAGE, FILTERS),
        ("QLinearMatMul", "t = Gemm(a, w, c)", ROWS, ((9, 7), 1)),
        ("QLinearMatMul", "t = MatMul(a, w)", ROWS, ((9, 7), 0)),
        ("MaxPool", "t = MaxPool <kernel_shape = [2, 2]> (a)", IMAGE, None),
    ],
)
def test_a_group_that_means_something_else_stays(op, body, inputs, weights):
    model, feeds = qdq_model(body, inputs, weights)
    if "z =" in body:
        model.graph.output.add(name="z")
    result = try_run(model, feeds, *lister(op, "--log-level", "info"))
    assert (result.status, "of uint8" in result.stderr) == (0, False)


def test_explain_says_why_the_quantised_operator_was_refused():
    model, _ = qdq_model("t = MatMul(a, b)", {"a": (3, 4), "b": (4, 5)})
    nodes = explain(model, *lister("QLinearMatMul", "--option", "lister.constants=1"))
    assert "as a QLinearMatMul, input 3 is no constant" in json.dumps(nodes)


def test_sums_that_int32_cannot_hold_stay_in_float():
    constants = {"s": np.float32(0.01), "z": np.uint8(0), "w_q": np.full((70000, 1), 255, np.uint8)}
    body = "a = DequantizeLinear(x, s, z) w = DequantizeLinear(w_q, s, z) y = MatMul(a, w)"
    model = parse_model(f"g (uint8[1,70000] x) => (y) {{ {body} }}", 21, constants)
    (y,) = run(model, {"x": np.full((1, 70000), 200, np.uint8)})
    np.testing.assert_allclose(y, 70000 * 2 * 2.55, rtol=1e-3)


def test_weights_are_constants_at_any_size():
    model, _ = qdq_model("t = Conv(a, w)", {"a": (1, 512, 3, 3)}, ((3700, 512, 3, 3), 0))
    nodes = {node["op"]: node for node in explain(model, *plugin_dir("gemm_store"))}
    assert nodes["Conv"]["store"] == "gemm_store"


def test_a_float_store_sees_constant_weights():
    model, feeds = qdq_model("v = Transpose(w) s = MatMul(a, v) t = Relu(s)", ROWS, ((7, 9), 0))
    result = try_run(model, feeds, *lister("MatMul", "--option", "lister.constants=1", "--log-level", "info"))
    assert "it was given MatMul of float32" in result.stderr
    assert_within_a_step(result.outputs[0], run(model, feeds, *AS_WRITTEN)[0])


def test_a_float_store_packs_and_fuses_them():
    model, feeds = qdq_model("s = Conv(a, w, c) t = Relu(s)", IMAGE, FILTERS)
    nodes = {node["op"]: node for node in explain(model, *plugin_dir("gemm_store"))}
    assert [nodes[op]["store"] for op in ("Conv", "Relu")] == ["gemm_store"] * 2
    assert_within_a_step(run(model, feeds, *plugin_dir("gemm_store"))[0], run(model, feeds, *AS_WRITTEN)[0])


def test_weights_stay_quantised_for_a_later_store():
    """The first store fuses, so the weights are folded for its turn. It takes nothing."""
    model, _ = qdq_model("t = Conv(a, w, c)", IMAGE, FILTERS)
    flags = (*plugin_dir("npu"), *plugin_dir("int8_store"), "--prefer", "npu", "--input_shape", "a_q:-1,4,6,7")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n"
    assert ("Conv", "int8_store") in [(node["op"], node["store"]) for node in explain(model, *flags)]


def test_the_example_takes_every_convolution_of_a_residual_block(tmp_path):
    body = """
        s = Conv <pads = [1, 1, 1, 1]> (a, w, c)  s_q = QuantizeLinear(s, a_s, a_z)  d = DequantizeLinear(s_q, a_s, a_z)
        u = Conv <pads = [1, 1, 1, 1]> (d, w)  u_q = QuantizeLinear(u, b_s, b_z)  e = DequantizeLinear(u_q, b_s, b_z)
        v = Conv <pads = [1, 1, 1, 1]> (a, w)  v_q = QuantizeLinear(v, b_s, b_z)  f = DequantizeLinear(v_q, b_s, b_z)
        t = Sum(e, f, a)"""
    model, feeds = qdq_model(body, IMAGE, ((4, 4, 3, 3), 0))
    flags = plugin_dir("int8_store")
    assert [node["store"] for node in explain(model, *flags) if node["op"] == "Conv"] == ["int8_store"] * 3
    assert_within_a_step(run(model, feeds, *flags)[0], run(model, feeds, *AS_WRITTEN)[0])

    onnx.save(model, tmp_path / "m.onnx")
    np.save(tmp_path / "a.npy", feeds["a_q"])
    report = mortise_json(
        "compare", tmp_path / "m.onnx", *flags, "--store", "int8_store", "--input", tmp_path / "a.npy"
    )
    assert (report["first_divergence"], report["compared"] > 0) == (None, True)
    assert mortise("compile", tmp_path / "m.onnx", *flags, "--output", tmp_path / "m.mtm").returncode == 0
    done = mortise("run", tmp_path / "m.mtm", *flags, "--no-recompile", "--random-inputs", "--json")
    assert "int8_store" in json.dumps(json.loads(done.stdout))


def test_the_float_example_is_short():
    assert len((ROOT / "examples/gemm_store/store.cpp").read_text().splitlines()) < 150
