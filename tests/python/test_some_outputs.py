"""A run that is asked for some outputs skips the nodes that only the others need."""

import itertools
import logging
from concurrent.futures import ThreadPoolExecutor

import mortise
import numpy as np
import onnx
import pytest
from harness import parse_model
from numpy.testing import assert_array_equal
from stateful import decoded, decoder, floats, on_counting, summing

WEIGHTS = {"w": floats(64, 64), "v": floats(64, 64, seed=1)}
X = floats(3, 64)
PRODUCT = X @ WEIGHTS["w"]


def branches(rows):
    graph = f"""g (float[{rows}, 64] x, int64 i)
               => (float[64] picked, float[{rows}, 64] first, float[{rows}, 64] last) {{
        other = MatMul(x, v)
        picked = Gather(other, i)
        first = MatMul(x, w)
        last = Relu(first)
    }}"""
    return parse_model(graph, weights=WEIGHTS)


def tasks(session):
    return sum(store["tasks"] for store in session.statistics()["stores"])


# With fixed shapes, a session lets go of its weights once it has planned the whole model.
@pytest.mark.parametrize("rows", ["n", 3])
@pytest.mark.parametrize("source", ["onnx", "stripped"])
@pytest.mark.parametrize("starts_whole", [True, False])
def test_a_failing_branch_does_not_run_and_nothing_is_compiled_again(tmp_path, rows, source, starts_whole):
    onnx.save(branches(rows), path := tmp_path / "model.onnx")
    if source == "stripped":
        mortise.compile(path, path := tmp_path / "model.mtm", strip=True)
    session = mortise.Session(path)
    compilations = session.statistics()["compilations"]
    if starts_whole:
        session.run([X, 0])
    for _ in range(2):
        outputs = session.run([X, 9], outputs=["last"])
        assert list(outputs) == ["last"]
        assert_array_equal(outputs["last"], np.maximum(PRODUCT, 0))
        with pytest.raises(mortise.ExecutionError, match="Gather"):
            session.run([X, 9])
        assert_array_equal(session.run([X, 1], outputs=["picked"])["picked"], X[1] @ WEIGHTS["v"])
        assert_array_equal(session.run([X, 9], outputs=["first"])["first"], PRODUCT)
    assert session.statistics()["compilations"] == compilations


def test_every_subset_from_many_threads():
    """There are more subsets than keep their plans, over segments of every kind."""
    graph = """g (float[n] x, bool c) => (float[n] a, int64[1, k] where, float[n] chosen, seq(float[n]) both,
                                          float[n] x, float[1, k] late) {
        a = Neg(x)
        where = NonZero(a)
        chosen = If(c) <then_branch = t () => (float[n] p) { p = Abs(a) },
                        else_branch = e () => (float[n] q) { q = Relu(x) }>
        both = SequenceConstruct(a, chosen)
        late = Cast<to = 1>(where)
    }"""
    session, feed = mortise.Session(parse_model(graph)), {"x": np.float32([0, 2, -3]), "c": True}
    whole = session.run(feed)
    subsets = [names for count in range(len(whole) + 1) for names in itertools.combinations(whole, count)]
    with ThreadPoolExecutor(4) as pool:
        for names, outputs in zip(
            subsets * 2, pool.map(lambda n: session.run(feed, outputs=n), subsets * 2), strict=True
        ):
            np.testing.assert_equal(outputs, {name: whole[name] for name in names})


def test_a_repeated_subset_is_planned_once():
    session = mortise.Session(branches("n"))
    session.run([X, 0], outputs=["first"])
    before = session.statistics()
    session.run([X, 0], outputs=["first"])
    assert tasks(session) == 2
    assert session.statistics()["plan_cache_misses"] == before["plan_cache_misses"]


def test_a_state_goes_on_whichever_outputs_are_wanted():
    session, x = mortise.Session(summing(), state="sum=next", **on_counting()), floats(4)
    assert session.run([x], outputs=[]) == {}
    assert tasks(session) == 1
    assert_array_equal(session.run([x])["y"], -2 * x)


def test_one_plan_serves_all_lengths_of_a_subset(caplog):
    caplog.set_level(logging.DEBUG, "mortise")
    model = decoder()
    model.graph.node.append(onnx.helper.make_node("NonZero", ["x"], ["where"]))
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("where"))
    session, chunks = mortise.Session(model, state="past.*=present.*", exclude="aicore"), []
    for step in range(8):
        chunks.append(floats(1, 2, 1, 4, seed=step))
        assert_array_equal(session.run([chunks[-1]], outputs=["y"])["y"], decoded(*chunks))
    assert "one plan serves the lengths" in caplog.text


def test_with_defaults_and_onnxruntimes_names():
    model = branches("n")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(0), "i"))
    session, feed = mortise.InferenceSession(model), {"x": X, "i": np.array(9)}
    assert_array_equal(session.run(["first", "first"], feed), [PRODUCT] * 2)
    binding = session.io_binding()
    for name, value in feed.items():
        binding.bind_cpu_input(name, value)
    binding.bind_output("first")
    session.run_with_iobinding(binding)
    assert_array_equal(binding.copy_outputs_to_cpu(), [PRODUCT])


def test_mistakes():
    session = mortise.Session(branches("n"))
    with pytest.raises(mortise.InvalidArgumentError, match="no output 'z'"):
        session.run([X, 0], outputs=["z"])
    with pytest.raises(TypeError, match="wanted a list"):
        session.run([X, 0], outputs="last")
