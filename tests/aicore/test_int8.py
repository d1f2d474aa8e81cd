"""Quantised operators give the reference store's bytes."""

import itertools

import numpy as np
import onnx
import pytest
from harness import mortise

from .conftest import Cases

TYPES = (np.uint8, np.int8)

# The input's shape, the weights' shape, and attributes.
CONVOLUTIONS = [
    ([1, 64, 14, 14], [80, 64, 1, 1], {}),
    ([2, 8, 19, 17], [24, 8, 1, 1], {"strides": [2, 2]}),
    ([1, 5, 1, 7], [3, 5, 1, 1], {}),
    ([1, 48, 7, 7], [200, 48, 3, 3], {"pads": [1, 1, 1, 1]}),
    ([2, 3, 33, 30], [40, 3, 7, 7], {"pads": [3, 3, 2, 3], "strides": [2, 2]}),
    ([1, 12, 11, 13], [17, 12, 3, 2], {"dilations": [2, 3], "pads": [4, 0, 1, 5]}),
    ([1, 16, 6, 6], [16, 16, 3, 3], {}),
    ([1, 21, 9, 9], [210, 7, 3, 3], {"group": 3, "auto_pad": "SAME_LOWER", "strides": [2, 1]}),
    ([1, 4, 5, 5], [8, 1, 3, 3], {"group": 4}),
    ([2, 6, 31], [9, 6, 5], {"pads": [2, 2]}),
    ([1, 2, 4, 5, 6], [5, 2, 2, 3, 2], {"pads": [1, 1, 0, 0, 1, 1]}),
    ([1, 144, 28, 29], [144, 1, 3, 3], {"group": 144, "pads": [1, 1, 1, 1]}),
    ([2, 19, 12, 11], [19, 1, 5, 5], {"group": 19, "pads": [2, 1, 2, 2], "strides": [2, 2]}),
    ([1, 3, 20], [3, 1, 4], {"group": 3, "dilations": [3]}),
    ([1, 8, 3, 4, 5], [8, 1, 3, 3, 3], {"group": 8, "pads": [1] * 6}),
]


class QuantizedCases(Cases):
    """A quantised tensor is the names of its bytes, its scale and its zero point."""

    def model(self, opset=21):
        model = super().model(opset)
        model.opset_import.add(domain="com.microsoft", version=1)
        return model

    def integers(self, dtype, shape=()):
        return np.asarray(self.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))

    def parameters(self, dtype, scale):
        zero_point = np.iinfo(dtype).min + self.rng.integers(100, 156)
        return self.scalar(scale), self.constant(np.array(zero_point, dtype))

    def tensor(self, dtype, shape, scale=0.05, nhwc=False):
        x = self.input(self.integers(dtype, shape))
        if nhwc:
            x = self.op("MaxPool", x, kernel_shape=[1] * (len(shape) - 2))
        return x, *self.parameters(dtype, scale)

    def filters(self, shape, kind="symmetric", axis=0):
        """Each kind needs another microkernel on some processor."""
        count, dtype = shape[axis], np.uint8 if kind == "asymmetric" else np.int8
        weights = self.integers(dtype, shape) // (2 if kind.startswith("narrow") else 1)
        zero_points = self.integers(dtype, [count]) if kind.endswith("asymmetric") else np.zeros((), dtype)
        scales = self.rng.uniform(0.5, 1, count) / 64 / np.sqrt(weights.size / count)
        return self.constant(weights), self.constant(scales.astype(np.float32)), self.constant(zero_points)

    def bias(self, count):
        return self.constant(self.rng.integers(-5000, 5000, count, np.int32))

    def conv(self, x, dtype, shape, kind="symmetric", **attributes):
        y = self.parameters(dtype, 0.07)
        return self.op("QLinearConv", *x, *self.filters(shape, kind), *y, self.bias(shape[0]), **attributes), *y

    def qlinear(self, op_type, dtype, *tensors, scale=0.06, **attributes):
        y = self.parameters(dtype, scale)
        return self.op(f"com.microsoft.QLinear{op_type}", *itertools.chain(*tensors), *y, **attributes), *y

    def clip(self, x, dtype):
        bounds = (self.constant(np.array(np.iinfo(dtype).min + bound, dtype)) for bound in (110, 200))
        return self.op("Clip", x[0], *bounds), *x[1:]

    def check_bytes(self, steps=0):
        """Where the reference rounds in another order, a tie may fall the other way by `steps`."""
        others = self.run("--exclude", "aicore")
        assert others.status == 0, others.stderr
        for threads in (1, 3):
            result = self.run("--require", "aicore", "--threads", threads)
            assert result.status == 0, result.stderr
            for name, got, wanted in zip(self.outputs, result.outputs, others.outputs, strict=True):
                assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), self.calls[name]
                atol = 1e-5 if steps and got.dtype == np.float32 else steps
                np.testing.assert_allclose(got.astype(float), wanted, 0, atol, err_msg=self.calls[name])


@pytest.fixture
def cases():
    return QuantizedCases()


@pytest.mark.parametrize("kind", ["symmetric", "narrow", "asymmetric", "narrow asymmetric"])
def test_convolutions(cases, kind):
    for (x, w, attributes), (dtype, nhwc) in itertools.product(CONVOLUTIONS, [(np.uint8, False), (np.int8, True)]):
        cases.outputs.append(cases.conv(cases.tensor(dtype, x, nhwc=nhwc), dtype, w, kind, **attributes)[0])
    cases.check_bytes()


def test_integer_convolutions_take_their_zero_point_at_launch(cases):
    for (x, w, attributes), dtype in zip(CONVOLUTIONS, itertools.cycle(TYPES)):
        weights, _, zero_points = cases.filters(w, "asymmetric")
        operands = cases.input(cases.integers(dtype, x)), weights, cases.input(cases.integers(dtype)), zero_points
        cases.output("ConvInteger", *operands, **attributes)
        cases.output("Cast", cases.op("ConvInteger", *operands[:2], **attributes), to=1)
    cases.check_bytes()


def test_a_convolution_takes_in_clips_and_a_residual(cases):
    for dtype, (shape, group) in itertools.product(
        TYPES, [([2, 3, 9, 9], 1), ([1, 150, 7, 7], 1), ([1, 20, 9, 9], 20)]
    ):
        x, w = cases.tensor(dtype, shape), [shape[1], shape[1] // group, 3, 3]
        first, second = (cases.conv(x, dtype, w, group=group, pads=[1] * 4) for _ in range(2))
        cases.outputs.append(cases.qlinear("Add", dtype, x, first)[0])
        total = cases.qlinear("Add", dtype, cases.clip(second, dtype), cases.tensor(dtype, shape, 0.03))
        cases.outputs.append(cases.clip(total, dtype)[0])
    assert set(cases.groups()) == {"FusedQLinear"}
    cases.check_bytes()


def test_an_integer_convolution_takes_in_its_rescaling(cases):
    for (x, w, attributes), dtype in zip(CONVOLUTIONS, itertools.cycle(TYPES)):
        weights, scales, _ = cases.filters(w)
        per_filter = [w[0]] + [1] * (len(x) - 2)
        scales = cases.constant(cases.weights[scales].reshape(per_filter) / 20)
        for quantizes in (False, True):
            sums = cases.op("ConvInteger", cases.input(cases.integers(dtype, x)), weights, **attributes)
            y = cases.op("Add", cases.constant(per_filter), cases.op("Mul", cases.op("Cast", sums, to=1), scales))
            if quantizes:
                y = cases.op("QuantizeLinear", cases.op("Relu", y), *cases.parameters(dtype, 0.07))
            cases.outputs.append(y)
    assert len(cases.groups()["FusedQLinear"]) == len(cases.lines)
    cases.check_bytes(steps=1)


def test_matrix_products(cases):
    sizes = [([1, 600], 130), ([2, 9, 33], 17), ([300, 64], 70), ([5], 3)]
    for (shape, columns), dtype, kind in itertools.product(sizes, TYPES, ("symmetric", "asymmetric")):
        b = cases.filters([shape[-1], columns], kind, axis=1)
        cases.output("QLinearMatMul", *cases.tensor(dtype, shape), *b, *cases.parameters(dtype, 0.07))
    cases.check_bytes()


def test_qgemm(cases):
    for dtype, transposed in itertools.product(TYPES, (0, 1)):
        b = cases.filters([70, 33] if transposed else [33, 70], axis=1 - transposed)
        operands = *cases.tensor(dtype, [4, 33]), *b, cases.bias(70)
        cases.output("com.microsoft.QGemm", *operands, transB=transposed, alpha=0.5)
        cases.output("com.microsoft.QGemm", *operands, *cases.parameters(dtype, 0.07), transB=transposed)
    cases.check_bytes(steps=1)


def test_every_sum_and_product_of_two_bytes(cases):
    for dtype, op_type in itertools.product(TYPES, ("Add", "Mul")):
        every = np.arange(256).astype(dtype)
        a = cases.input(every.reshape(-1, 1)), *cases.parameters(dtype, 0.05)
        b = cases.input(every), *cases.parameters(dtype, 0.03)
        # Round scales make many ties.
        for scale in (0.06, 0.02, 0.1, 0.14):
            cases.outputs.append(cases.qlinear(op_type, dtype, a, b, scale=scale)[0])
        for shape in ([2, 19, 50, 51], [2, 19, 1, 1], [19, 1, 1], [51], [19, 50, 51], []):
            y = cases.qlinear(
                op_type, dtype, cases.tensor(dtype, shape), cases.tensor(dtype, [2, 19, 50, 51], nhwc=True)
            )
            cases.outputs.append(cases.clip(y, dtype)[0])
    cases.check_bytes()


def test_pools(cases):
    windows = [
        {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]},
        {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1},
    ]
    for dtype, channels in itertools.product(TYPES, (3, 70)):
        x = cases.tensor(dtype, [2, channels, 9, 8])
        cases.outputs.append(cases.qlinear("GlobalAveragePool", dtype, x, scale=0.01)[0])
        for window, counts in itertools.product(windows, (0, 1)):
            cases.output("MaxPool", x[0], **window, dilations=[1, 1 + counts])
            cases.outputs.append(cases.qlinear("AveragePool", dtype, x, **window, count_include_pad=counts)[0])
    cases.check_bytes(steps=1)


def test_activations_are_tables(cases):
    for dtype in TYPES:
        x = cases.tensor(dtype, [2, 19, 9, 9], nhwc=True)
        gated = cases.qlinear("Mul", dtype, x, cases.qlinear("Sigmoid", dtype, x, scale=0.01))
        cases.outputs += [gated[0], cases.qlinear("LeakyRelu", dtype, x, alpha=0.2)[0]]
        for op_type in ("HardSwish", "Sqrt", "Tanh"):
            y = cases.op(op_type, cases.op("DequantizeLinear", *x))
            cases.output("QuantizeLinear", y, *cases.parameters(np.uint8, 0.0213))
    assert {"HardSwish", "QLinearMul"} <= set(cases.groups()["QLinearLookup"])
    cases.check_bytes()


def test_concat_requantises_only_what_differs(cases):
    for dtype, axis, nhwc in itertools.product(TYPES, (0, 1, -1), (False, True)):
        a, b = cases.tensor(dtype, [2, 70, 3, 5], nhwc=nhwc), cases.tensor(dtype, [2, 70, 3, 5], 0.03)
        cases.output("com.microsoft.QLinearConcat", *a[1:], *a, *b, *a, axis=axis)
    cases.check_bytes()


def test_conversions_along_an_axis(cases):
    shape = [2, 70, 5, 19]
    for dtype, axis, x in itertools.product(TYPES, (0, 1, -1), (cases.input(shape), cases.nhwc(shape))):
        scales = cases.constant(cases.rng.uniform(0.01, 0.1, shape[axis]).astype(np.float32))
        zero_points = cases.constant(cases.integers(dtype, [shape[axis]]))
        cases.output("QuantizeLinear", x, scales, zero_points, axis=axis)
        cases.output("DequantizeLinear", cases.outputs[-1], scales, axis=axis)
    cases.check_bytes()


def test_a_stripped_file_is_planned_for_new_shapes(cases, tmp_path):
    image = cases.integers(np.uint8, [1, 80, 9, 9])
    x = cases.input(image, dynamic=True), *cases.parameters(np.uint8, 0.05)
    y = cases.conv(cases.conv(x, np.uint8, [80, 1, 3, 3], group=80, pads=[1] * 4), np.uint8, [80, 80, 1, 1])
    cases.outputs.append(cases.qlinear("Add", np.uint8, x, y)[0])
    onnx.save(cases.model(), tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", image)
    done = mortise("compile", "model.onnx", "--output", "model.mtm", "--strip", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    done = mortise("run", "model.mtm", "--input", "0=x.npy", "--output-dir", ".", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), cases.run("--exclude", "aicore").outputs[0])
