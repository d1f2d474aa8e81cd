"""Writes single-op files and runs them, as a user would."""

import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from blocked_formats import PACK, reordered
from harness import BUILD, Run, mortise

ABSENT = {"format": "RESERVED", "type": "UNDEFINED", "shape": []}
PROBE = ("--plugin-dir", BUILD / "test_plugins/ascend_probe")


@dataclass
class Operand:
    """An array, with the keys by which its description differs from the plain one."""

    array: np.ndarray
    keys: dict = field(default_factory=dict)

    def desc(self):
        name = self.array.dtype.name.replace("float64", "double")
        return {"format": "ND", "type": name, "shape": list(self.array.shape)} | self.keys


def described(array, **keys):
    return Operand(np.asarray(array), keys)


def const(values, dtype=np.int32):
    array = np.asarray(values, dtype)
    return described(array, is_const=True, const_value=array.ravel().tolist())


def image(nchw, letters="NCHW"):
    return described(reordered(nchw, letters), format=letters)


def stored(origin, form, origin_format="NCHW"):
    """In a blocked format. A vector in NC1HWC0 has a value for each channel."""
    nchw = origin.reshape(1, -1, 1, 1) if origin.ndim == 1 and form == "NC1HWC0" else origin
    return described(PACK[form](nchw), format=form, origin_format=origin_format, origin_shape=origin.shape)


def as_operand(value):
    return value if value is None or isinstance(value, Operand) else described(value)


def attr_type(value):
    if isinstance(value, list):
        return "list_" + (attr_type(value[0]) if value else "int")
    return {bool: "bool", int: "int", float: "float", str: "string"}[type(value)]


def entry(op, inputs, outputs, **attrs):
    """An input of None is absent."""
    return {
        "op": op,
        "input_desc": [ABSENT if x is None else as_operand(x).desc() for x in inputs],
        "output_desc": [as_operand(y).desc() for y in outputs],
        "attr": [{"name": name, "type": attr_type(value), "value": value} for name, value in attrs.items()],
    }


def try_run(document, arrays, *flags):
    """`document` is the bytes of a file, or what they encode."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "op.json").write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        args = ["run", folder / "op.json", "--json", "--output-dir", folder, *flags]
        for position, array in enumerate(arrays):
            np.save(folder / f"input_{position}.npy", array)
            args += ["--input", f"{position}={folder}/input_{position}.npy"]
        done = mortise(*args)
        outputs = [np.load(file) for file in sorted(folder.glob("output_*.npy"))]
        return Run(done.returncode, done.stderr, outputs, None if done.returncode else json.loads(done.stdout))


def fed(inputs):
    """The arrays that a run is given."""
    return [x.array for x in map(as_operand, inputs) if x is not None and "is_const" not in x.keys]


def check(op, inputs, outputs, *flags, **attrs):
    """Declares the outputs like the arrays given, and requires those of the run."""
    result = try_run([entry(op, inputs, outputs, **attrs)], fed(inputs), *flags)
    assert result.status == 0, result.stderr
    for got, wanted in zip(result.outputs, (as_operand(y).array for y in outputs), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind != "f":
            np.testing.assert_array_equal(got, wanted)
            continue
        # float16 is computed wider and rounded once. Other types round at each of a few steps, on values near 1.
        error = np.finfo(wanted.dtype).eps * (1 if wanted.dtype == np.float16 else 8)
        np.testing.assert_allclose(got, wanted, rtol=error, atol=error)


def whole(*shape, dtype=np.float32, low=-4, high=4):
    """Small integers, whose sums and products are exact in any order."""
    return np.random.default_rng([*shape, high]).integers(low, high + 1, shape).astype(dtype)


def reals(*shape, dtype=np.float32, low=-1.0, high=1.0):
    return np.random.default_rng([*shape, 1]).uniform(low, high, shape).astype(dtype)


def wide(function, *arrays):
    """Computed in float64, and rounded once."""
    return function(*(array.astype(np.float64) for array in arrays)).astype(arrays[0].dtype)


# For the files in tests/single_op/cases.
X, ROW, POSITIVE = reals(2, 3, 4), reals(4, low=0.5, high=2), reals(2, 3, 4, low=0.25, high=2)
HALF, INTS, IMAGE = X.astype(np.float16), whole(2, 3, 4, dtype=np.int32, high=9), whole(2, 4, 8, 7)
CASES = []


def case(op, inputs, outputs, **attrs):
    CASES.append((op, inputs, outputs, attrs))


def both_ways(op, inputs, outputs, **attrs):
    """With the lists and numbers among the inputs as constants, and again as data."""
    for make in (const, np.int32):
        case(op, [make(x) if isinstance(x, int | list) else x for x in inputs], outputs, **attrs)
