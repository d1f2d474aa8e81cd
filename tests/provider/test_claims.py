"""What the provider takes, and what it leaves to ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from harness import parse_model
from onnx import helper
from provider import check, normal, open_session, session_options, with_plugin

# ONNX Runtime has this operator, and Mortise has not.
UNKNOWN = "com.microsoft.Inverse"
SQUARE = {"x": normal(3, 3) + 4 * np.eye(3, dtype=np.float32)}


def on_squares(nodes, outputs="float[n, n] y", **keywords):
    return parse_model(f"g (float[n, n] x) => ({outputs}) {{ {nodes} }}", domains=["com.microsoft"], **keywords)


def test_a_whole_model_is_one_kernel_at_any_shape():
    weights = {"w": normal(64, 48), "b": normal(48)}
    model = parse_model(
        "g (float[n, 64] x) => (float[n, 48] y, int64[2, k] where) "
        "{ p = MatMul(x, w) s = Add(p, b) y = Relu(s) where = NonZero(y) }",
        weights=weights,
    )
    assert check(model, *({"x": normal(rows, 64)} for rows in (1, 5, 0, 300, 5))) == {"ours": 1}


def test_an_unknown_operator_is_left_and_the_log_says_why(capfd):
    model = on_squares(f"a = Relu(x) [odd] b = {UNKNOWN}(a) y = Add(a, b)")
    assert check(model, SQUARE, fallback=True) == {"ours": 2, "Inverse": 1}
    assert "node 'odd' (Inverse) is left to ONNX Runtime: aicore: " in capfd.readouterr().err
    with pytest.raises(Exception, match="fallback to CPU EP has been explicitly disabled"):
        open_session(model)


def test_branches_beside_an_unknown_operator_share_its_neighbours_groups():
    nodes = f"a = Relu(x) b = {UNKNOWN}(a) c = Tanh(x) d = {UNKNOWN}(x) e = Mul(b, c) y = Sub(e, d)"
    assert check(on_squares(nodes), SQUARE, fallback=True) == {"ours": 2, "Inverse": 2}


def test_views_alone_are_not_worth_a_kernel():
    model = on_squares(f"a = {UNKNOWN}(x) b = Flatten(a) c = {UNKNOWN}(b) y = Relu(c)")
    assert check(model, SQUARE, fallback=True) == {"ours": 1, "Inverse": 2, "Flatten": 1}


def test_a_node_that_mortise_cannot_read_costs_only_itself(capfd):
    steps = " ".join(f"v{i + 1} = Tanh(v{i})" for i in range(9))
    model = on_squares(
        f"v0 = Relu(x) {steps} p = com.microsoft.MatMulNBits(v9, w, s, , g) y = Tanh(p)", "float[n, 4] y"
    )
    (product,) = (node for node in model.graph.node if node.op_type == "MatMulNBits")
    product.attribute.extend(helper.make_attribute(*item) for item in {"K": 16, "N": 4, "block_size": 16}.items())
    constants = {"w": np.arange(32, dtype=np.uint8).reshape(4, 1, 8), "s": normal(4), "g": np.zeros(16, np.int32)}
    model.graph.initializer.extend(parse_model("g () => () {}", weights=constants).graph.initializer)
    assert check(model, {"x": normal(16, 16)}, fallback=True) == {"ours": 2, "MatMulNBits": 1}
    assert "g_idx" in capfd.readouterr().err


def test_require_leaves_the_rest_to_onnx_runtime(capfd):
    model = parse_model("g (float[4] x) => (float[4] y) { a = Neg(x) [soft] b = Softmax(a) y = Neg(b) }")
    options = with_plugin("counting", require="counting")
    assert check(model, {"x": normal(4)}, fallback=True, **options) == {"ours": 2, "Softmax": 1}
    assert "node 'soft' (Softmax) is left to ONNX Runtime: counting: " in capfd.readouterr().err


def test_prefer_leaves_the_rest_to_the_other_stores(capfd):
    model = parse_model("g (float[4] x) => (float[4] y) { a = Neg(x) [soft] b = Softmax(a) y = Neg(b) }")
    assert check(model, {"x": normal(4)}, severity=1, **with_plugin("counting", prefer="counting")) == {"ours": 1}
    log = capfd.readouterr().err
    assert "node 'soft' (Softmax) was passed over by counting: " in log
    assert "counting] upload" in log


def test_quantised_weights_stay_with_their_reader():
    weights = {"q": np.arange(9, dtype=np.int8).reshape(3, 3), "scale": np.float32(0.5)}
    model = on_squares(f"a = {UNKNOWN}(x) w = DequantizeLinear(q, scale) y = MatMul(a, w)", weights=weights)
    assert check(model, SQUARE, fallback=True) == {"ours": 1, "Inverse": 1}


def test_sequences_and_maps_stay_on_their_side(capfd):
    inside = "s = SequenceConstruct(x, x) y = ConcatFromSequence<axis = 0>(s)"
    assert check(on_squares(inside, "float[m, n] y"), SQUARE) == {"ours": 1}
    leaving = on_squares("a = Relu(x) y = SequenceConstruct(a, a)", "seq(float[n, n]) y")
    assert check(leaving, SQUARE, fallback=True) == {"ours": 1, "SequenceConstruct": 1}
    assert "'y' is no tensor" in capfd.readouterr().err
    maps = on_squares("a = Softmax(x) y = ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2, 3]>(a)", "y")
    maps.opset_import.append(helper.make_opsetid("ai.onnx.ml", 3))
    (rows,) = open_session(maps, fallback=True).run(None, SQUARE)
    assert [sum(row.values()) for row in rows] == pytest.approx([1, 1, 1])


def test_a_models_own_functions_are_claimed_once_they_are_inlined():
    model = parse_model(
        """g (float[4] x) => (float[4] y) { a = Relu(x) y = local.Twice(a) }
        <domain: "local", opset_import: ["": 21]> Twice (v) => (w) { w = Add(v, v) }""",
        domains=["local"],
    )
    assert check(model, {"x": normal(4)}) == {"ours": 1}


def test_a_stores_custom_operator_runs():
    model = parse_model("g (float[n] x) => (float[n] y) { y = com.example.Minus(x) }", domains=["com.example"])
    (y,) = open_session(model, **with_plugin("fragile")).run(None, {"x": np.float32([1, -2])})
    assert y.tolist() == [-1, 2]


def test_a_node_that_the_required_store_gives_back_runs_on_another():
    model = parse_model("g (float[2, 4] x, float[4] b) => (float[2, 4] y) { y = Add(x, b) }")
    check(model, {"x": normal(2, 4), "b": normal(4)}, fallback=True, **with_plugin("counting", require="counting"))


def test_an_initializer_that_the_program_replaces_has_the_programs_value(capfd):
    weights = {"w": np.float32([1, 1]), "k": np.float32([2, 2])}
    model = parse_model(
        "g (float[2] x) => (float[2] y) { [scale] a = Mul(x, k) [shift] y = Add(a, w) }", weights=weights
    )
    settings, mine = session_options(fallback=True), onnxruntime.OrtValue.ortvalue_from_numpy(np.float32([5, 5]))
    settings.add_initializer("w", mine)
    assert open_session(model, settings).run(None, {"x": np.float32([0, 1])})[0].tolist() == [5, 7]
    log = capfd.readouterr().err
    assert "'shift' (Add) is left" in log
    assert "'scale'" not in log


def test_nodes_that_nothing_reads_need_no_cpu_provider():
    model = parse_model("g (float[2] x) => (float[2] k) { unread = Relu(x) }", weights={"k": normal(2)})
    check(model, {"x": normal(2)})


def test_a_store_that_is_excluded_does_not_hide_the_models_function_of_its_operator():
    model = parse_model(
        """g (float[4] x) => (float[4] y) { y = com.example.Minus(x) }
        <domain: "com.example", opset_import: ["": 21]> Minus (v) => (w) { w = Neg(v) }""",
        domains=["com.example"],
    )
    check(model, {"x": normal(4)}, **with_plugin("fragile", exclude="fragile"))


def test_a_store_that_dies_while_it_is_asked_fails_the_session(tmp_path):
    model = parse_model("g (float[4] x) => (float[4] y) { y = Neg(x) }")
    options = with_plugin("fragile", prefer="fragile", isolate="fragile")
    options["store_options"] = {"fragile.trigger": tmp_path / "trigger"}
    (tmp_path / "trigger").write_text("CheckSupported segfault")
    with pytest.raises(Exception, match=r"fragile.*SIGSEGV"):
        open_session(model, fallback=True, **options)
    (tmp_path / "trigger").write_text("CheckSupported segfault")
    assert check(model, {"x": normal(4)}, fall_back=True, **options) == {"ours": 1}


@pytest.mark.parametrize("seed", range(20))
def test_any_mix_of_ours_and_theirs_is_cut_soundly(seed):
    random = np.random.default_rng(seed)
    names, nodes = ["x"], []
    for i in range(25):
        a, b = random.choice(names[-6:], 2)
        nodes.append(f"v{i} = " + random.choice([f"Neg({a})", f"Add({a}, {b})", f"Sin({a})", f"Max({a}, {b})"]))
        names.append(f"v{i}")
    outputs = ", ".join(f"float[4] {name}" for name in names[1:] if name == "v24" or f"{name})" not in "".join(nodes))
    model = parse_model(f"g (float[4] x) => ({outputs}) {{ {' '.join(nodes)} }}")
    kernels = check(model, {"x": normal(4)}, fallback=True, severity=3, **with_plugin("counting", require="counting"))
    assert kernels.keys() == {"ours", "Sin", "Max"}
