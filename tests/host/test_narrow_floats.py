"""float16 and bfloat16 models are computed in float32, and rounded only where the narrow value itself is needed."""

import json

import ml_dtypes
import numpy as np
import pytest
from files import input_flags, run_file, save_model, succeed
from harness import mortise_json, parse_model, run, stores_by_op
from scripted import scripted_flags

f16 = np.float16
EVERY_WAY = [(), ("--no-optimize",), ("--exclude", "aicore"), ("--isolate", "aicore")]
# 300 squared is past float16's largest number, so this gives 300 only if the square is not rounded.
SQUARE_AND_BACK = "s = Mul(x, x) {} y = Div({}, x)"


def model_of(body, inputs="float16[N] x", output="float16[N] y", **options):
    return parse_model(f"g ({inputs}) => ({output}) {{ {body} }}", **options)


@pytest.mark.parametrize("flags", EVERY_WAY)
def test_a_norm_in_parts_survives_an_outlier(flags):
    body = """mean = ReduceMean<axes = [-1]>(x) d = Sub(x, mean) square = Pow(d, two)
              v = ReduceMean<axes = [-1]>(square) e = Add(v, epsilon) r = Sqrt(e) n = Div(d, r)
              scaled = Mul(n, gain) y = Add(scaled, bias)"""
    weights = {"two": f16(2), "epsilon": f16(1e-5), "gain": f16([1, 2, 3]), "bias": f16([0, 1, 0])}
    x = f16([[900, -1, 4]])
    (y,) = run(model_of(body, "float16[1,3] x", "float16[1,3] y", opset=17, weights=weights), {"x": x}, *flags)
    wide = x.astype(np.float64)
    np.testing.assert_array_equal(y, f16((wide - wide.mean()) / wide.std() * [1, 2, 3] + [0, 1, 0]))


@pytest.mark.parametrize("flags", EVERY_WAY)
def test_attention_survives_scores_past_the_largest_float16(flags):
    model = model_of("y = Attention(x, x, v)", "float16[1,1,2,2] x, float16[1,1,2,2] v", "float16[1,1,2,2] y", opset=23)
    v = f16([[[[1, 2], [3, 4]]]])
    np.testing.assert_array_equal(run(model, {"x": f16([[[[400, 0], [0, 400]]]]), "v": v}, *flags)[0], v)


@pytest.mark.parametrize("flags", EVERY_WAY)
@pytest.mark.parametrize(
    "between",
    [
        "t = Identity(s)",
        "t = Dropout(s)",
        "shape = Shape(s) t = Reshape(s, shape)",
        "first = Constant<value_ints = [0]>() t = Gather(s, first)",
        "is_large = Greater(s, x) t = Where(is_large, s, x)",
        "yes = Constant<value = bool {1}>() t = If(yes)<then_branch = a () => (u) { u = Div(s, x) },"
        " else_branch = b () => (u) { u = Neg(x) }>",
    ],
)
def test_moving_a_value_does_not_round_it(between, flags):
    (y,) = run(model_of(SQUARE_AND_BACK.format(between, "t")), {"x": f16([300])}, *flags)
    assert y.tolist() == [1 if "If" in between else 300]


@pytest.mark.parametrize("flags", EVERY_WAY)
def test_a_loop_reads_a_wide_value_from_outside(flags):
    body = """s = Mul(x, x) n = Constant<value = int64 {3}>()
              y = Loop(n, "", x)<body = b (int64 i, bool c, float16[N] sum) => (bool c2, float16[N] next) {
                  c2 = Identity(c) root = Sqrt(s) next = Add(sum, root) }>"""
    assert run(model_of(body), {"x": f16([300])}, *flags)[0].tolist() == [1200]


@pytest.mark.parametrize("flags", EVERY_WAY)
def test_constants_are_folded_without_rounding(flags):
    model = model_of("s = Mul(c, c) t = Neg(s) y = Div(t, x)", weights={"c": f16([300])})
    assert run(model, {"x": f16([300])}, *flags)[0].tolist() == [-300]


@pytest.mark.parametrize("flags", EVERY_WAY)
def test_the_models_own_casts_round(flags):
    narrowed = model_of(
        "h = Cast<to = 10>(x) d = Sub(h, one) y = Cast<to = 1>(d)", "float[N] x", "float[N] y", weights={"one": f16(1)}
    )
    assert run(narrowed, {"x": np.float32([1.0001])}, *flags)[0].tolist() == [0]
    # The sum is 2049.5, whose nearest float16 is 2050. Rounding after each node would leave 2048.
    to_integer = model_of(
        "s = Add(x, part) t = Add(s, part) y = Cast<to = 7>(t)", output="int64[N] y", weights={"part": f16(0.75)}
    )
    assert run(to_integer, {"x": f16([2048])}, *flags)[0].tolist() == [2050]


def test_an_output_is_rounded_while_its_readers_see_all_of_it():
    model = model_of(SQUARE_AND_BACK.format("", "s"), output="float16[N] y, float16[N] s")
    y, s = run(model, {"x": f16([300])})
    assert (y.tolist(), s.tolist()) == ([300], [np.inf])


def test_bfloat16_keeps_the_bits_between_nodes():
    model = model_of(
        "s = Add(x, big) y = Sub(s, big)", "bfloat16[N] x", "bfloat16[N] y", weights={"big": ml_dtypes.bfloat16(1024)}
    )
    assert run(model, {"x": np.array([1.5], ml_dtypes.bfloat16)})[0].tolist() == [1.5]


def test_a_store_that_has_only_float32_gets_the_node_widened():
    model = model_of(SQUARE_AND_BACK.format("t = Neg(s)", "t"))
    flags = (*scripted_flags(), "--prefer", "scripted")
    assert stores_by_op(model, *flags) == [("Mul", "aicore"), ("Neg", "scripted"), ("Div", "aicore")]
    assert run(model, {"x": f16([300])}, *flags)[0].tolist() == [-300]
    assert run(model_of("y = Neg(x)"), {"x": f16([3])}, *scripted_flags(), "--require", "scripted")[0].tolist() == [-3]


def test_a_store_that_computes_in_float16_is_given_float16():
    model = model_of(SQUARE_AND_BACK.format("t = Abs(s)", "t"))
    flags = (*scripted_flags(), "--prefer", "scripted")
    assert ("Abs", "scripted") in stores_by_op(model, *flags)
    assert run(model, {"x": f16([300, 3])}, *flags)[0].tolist() == [np.inf, 3]


def test_aicore_fuses_a_float16_model_and_only_its_ends_are_converted(tmp_path):
    weights = {"table": np.ones((50, 8), f16), "w": np.ones((8, 4), f16), "b": np.ones(4, f16)}
    body = "e = Gather(table, ids) p = MatMul(e, w) q = Add(p, b) y = Relu(q)"
    file = save_model(tmp_path / "m.onnx", model_of(body, "int64[3] ids", "float16[3,4] y", weights=weights))
    succeed("compile", file, "--output", tmp_path / "m.mtm", "--strip")
    for report in (mortise_json("explain", each) for each in (file, tmp_path / "m.mtm")):
        assert [node["group"] for node in report["nodes"]] == [None, *["FusedProduct"] * 3]
        assert [node["note"] for node in report["nodes"]] == [None, *["widened to float32"] * 3]
        conversions = [(each["value"], each["from"], each["to"]) for each in report["conversions"]]
        assert conversions == [("e", "float16", "float32"), ("y", "float32", "float16")]
    (y,), notices = run_file(tmp_path / "m.mtm", ids=np.arange(3))
    assert (y.dtype, y.tolist(), notices) == (f16, [[9] * 4] * 3, "")


@pytest.mark.parametrize("layers", [[], ["square"]])
def test_dumps_have_the_models_types(tmp_path, layers):
    file = save_model(tmp_path / "m.onnx", model_of("[square] s = Mul(x, x) [tangent] y = Tan(s)"))
    listed = [{"layer": layers}] if layers else []
    config = {"dump": {"dump_path": str(tmp_path / "dump"), "dump_mode": "all", "dump_list": listed}}
    (tmp_path / "acl.json").write_text(json.dumps(config))
    succeed("run", file, *input_flags(tmp_path, x=f16([3])), "--dump", tmp_path / "acl.json")
    succeed("dump", tmp_path / "dump", "--output-dir", tmp_path / "arrays")
    arrays = [np.load(path) for path in sorted((tmp_path / "arrays").glob("Mul.*"))]
    assert [(array.dtype, array.tolist()) for array in arrays] == [(f16, [3]), (f16, [3]), (f16, [9])]
    assert not list((tmp_path / "arrays").glob("Cast.*"))


def test_diagnostics_raise_no_alarm_over_a_value_that_is_never_rounded(tmp_path):
    file = save_model(tmp_path / "m.onnx", model_of(SQUARE_AND_BACK.format("", "s")))
    inputs = input_flags(tmp_path, x=f16([300, 2]))
    succeed("run", file, *inputs, "--check-finite", "--no-optimize")
    report = mortise_json("compare", file, *inputs, "--store", "aicore", "--no-optimize")
    assert report["first_divergence"] is None
    assert [node["op"] for node in report["nodes"]] == ["Mul", "Div"]


@pytest.mark.parametrize("flags", EVERY_WAY)
def test_a_value_equals_itself_after_a_cast(flags):
    body = "s = Mul(x, k) m = ReduceMax(s) c = Cast<to = 10>(m) y = Equal(s, c)"
    model = model_of(body, output="bool[N] y", weights={"k": f16(0.1)})
    assert run(model, {"x": f16([3, 7])}, *flags)[0].tolist() == [False, True]


def test_a_loop_ends_when_its_carried_value_stops_changing():
    step = "q = Div(x, old) p = Add(old, q) new = Mul(p, half) same = Equal(new, old) more = Not(same)"
    body = f'y = Loop("", yes, x)<body = b (int64 i, bool c, float16 old) => (bool more, float16 new) {{ {step} }}>'
    model = model_of(body, "float16 x", "float16 y", weights={"yes": np.array(True), "half": f16(0.5)})
    assert run(model, {"x": np.array(2, f16)}, "--time-limit", 20)[0] == f16(2**0.5)
