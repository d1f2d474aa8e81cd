"""One node, run by Mortise and by ONNX Runtime."""

import mortise
import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

OPSETS = {"": 21, "com.microsoft": 1, "ai.onnx.ml": 3}


def one_node(
    op_type, inputs, *, domain="com.microsoft", outputs=1, constants=(), is_open=False, opsets=None, **attributes
):
    """A model and its feed. An input of None is left out, and those at the positions in `constants` are initializers.

    `outputs` is a count, or a list that says for each output whether it is wanted. With `is_open`, no size is declared.
    """
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    given = {name: np.asarray(value) for name, value in zip(names, inputs, strict=True) if name}
    weights = {names[i] for i in constants if i < len(names)}
    feed = {name: value for name, value in given.items() if name not in weights}
    wanted = [True] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{i}" if is_wanted else "" for i, is_wanted in enumerate(wanted)]

    def declared(name, value):
        shape = [None] * value.ndim if is_open else value.shape
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), shape)

    graph = helper.make_graph(
        [helper.make_node(op_type, names, results, domain=domain, **attributes)],
        op_type,
        [declared(name, value) for name, value in feed.items()],
        [helper.make_empty_tensor_value_info(name) for name in results if name],
        [numpy_helper.from_array(value, name) for name, value in given.items() if name in weights],
    )
    imports = [helper.make_opsetid(*each) for each in (OPSETS | (opsets or {})).items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10), feed


def by_onnxruntime(model, feed, optimize=False):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # Without this, products of bytes may saturate on processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def by_mortise(model, feed, **options):
    return list(mortise.Session(model.SerializeToString(), threads=1, **options).run(feed).values())


def assert_matches(model, feed, rtol=1e-5, atol=1e-6, steps=0):
    """With aicore and without. Integers may differ by `steps`, and all else but floats must be equal."""
    expected = by_onnxruntime(model, feed)
    for excluded in ([], ["aicore"]):
        for found, wanted in zip(by_mortise(model, feed, exclude=excluded), expected, strict=True):
            assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(found, wanted, rtol=rtol, atol=atol)
            elif steps > 0:
                np.testing.assert_allclose(found.astype(np.int64), wanted.astype(np.int64), rtol=0, atol=steps)
            else:
                np.testing.assert_array_equal(found, wanted)


def normal(*shape, seed=0, dtype=np.float32):
    """Equal arguments give equal numbers."""
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def without_ranks(model):
    for port in model.graph.input:
        port.type.tensor_type.ClearField("shape")
    return model


def assert_node_matches(op_type, inputs, *, expected=None, tolerance=None, any_rank=True, **node):
    """With fixed shapes, with open ones and with unknown ranks. ONNX Runtime is the judge, unless `expected` is given.

    The default tolerance allows a few roundings of results near 1, in their own type.
    """
    fixed, feed = one_node(op_type, inputs, **node)
    expected = by_onnxruntime(fixed, feed) if expected is None else expected
    runs = [(fixed, ["aicore"]), (fixed, []), (one_node(op_type, inputs, is_open=True, **node)[0], [])]
    if any_rank:
        runs.append((without_ranks(one_node(op_type, inputs, **node)[0]), []))
    for model, excluded in runs:
        for found, wanted in zip(by_mortise(model, feed, exclude=excluded), expected, strict=True):
            assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
            allowed = tolerance or (4e-3 if wanted.dtype == np.float16 else 1e-5)
            np.testing.assert_allclose(found, wanted, rtol=allowed, atol=allowed, equal_nan=False)


def run_node(op_type, inputs, **node):
    return by_mortise(*one_node(op_type, inputs, **node))
