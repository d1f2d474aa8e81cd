"""A CNN and a transformer with seeded weights, spelled as PyTorch exports them at opset 14.

ONNX Runtime's fusions look for exactly these forms.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, shape_inference

HIDDEN, HEADS, TOKENS, WORDS = 16, 2, 5, 23


class Exporter:
    def __init__(self):
        self.rng, self.nodes, self.weights = np.random.default_rng(0), [], []

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        value = np.asarray(operand)
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.float32(value) if value.dtype.kind == "f" else value, name))
        return name

    def op(self, op_type, *operands, **attributes):
        name = f"{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, [*map(self.name_of, operands)], [f"{name}_y"], name, **attributes))
        return f"{name}_y"

    def random(self, *shape, terms=16):
        """Of a size that keeps a sum of that many terms near 1."""
        return self.rng.standard_normal(shape) / np.sqrt(terms)

    def conv(self, x, inputs, outputs, size, group=1):
        weights = self.random(outputs, inputs // group, size, size, terms=inputs // group * size**2)
        return self.op(
            "Conv", x, weights, self.random(outputs), kernel_shape=[size] * 2, pads=[size // 2] * 4, group=group
        )

    def linear(self, x, inputs, outputs):
        return self.op("Add", self.random(outputs), self.op("MatMul", x, self.random(inputs, outputs, terms=inputs)))

    def gelu(self, x):
        gate = self.op("Add", self.op("Erf", self.op("Div", x, np.sqrt(2))), 1.0)
        return self.op("Mul", self.op("Mul", x, gate), 0.5)

    def layer_norm(self, x):
        centred = self.op("Sub", x, self.op("ReduceMean", x, axes=[-1]))
        variance = self.op("ReduceMean", self.op("Pow", centred, 2.0), axes=[-1])
        unit = self.op("Div", centred, self.op("Sqrt", self.op("Add", variance, 1e-5)))
        return self.op("Add", self.op("Mul", unit, 1 + self.random(HIDDEN)), self.random(HIDDEN))

    def attention(self, x, mask):
        def heads(order):
            split = self.op("Reshape", self.linear(x, HIDDEN, HIDDEN), [0, 0, HEADS, HIDDEN // HEADS])
            return self.op("Transpose", split, perm=order)

        q, k, v = heads([0, 2, 1, 3]), heads([0, 2, 3, 1]), heads([0, 2, 1, 3])
        scores = self.op("Add", self.op("Div", self.op("MatMul", q, k), np.sqrt(HIDDEN / HEADS)), mask)
        mixed = self.op("Transpose", self.op("MatMul", self.op("Softmax", scores, axis=-1), v), perm=[0, 2, 1, 3])
        return self.linear(self.op("Reshape", mixed, [0, 0, HIDDEN]), HIDDEN, HIDDEN)

    def model(self, example, y, shape):
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(value.dtype), ["batch", *value.shape[1:]]
            )
            for name, value in example.items()
        ]
        output = helper.make_tensor_value_info(y, TensorProto.FLOAT, ["batch", *shape])
        graph = helper.make_graph(self.nodes, "main_graph", inputs, [output], self.weights)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8, producer_name="pytorch"
        )
        return shape_inference.infer_shapes(model, strict_mode=True)


def cnn():
    """The model, and feeds for it."""
    e = Exporter()
    feeds = [{"image": e.rng.standard_normal((1, 3, 6, 6), np.float32)} for _ in range(32)]
    x = e.op("Relu", e.conv("image", 3, 8, 3))
    x = e.op("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    inner = e.op("Clip", e.conv(x, 8, 8, 3, group=8), 0.0, 6.0)
    x = e.op("Add", x, e.conv(inner, 8, 8, 1))
    swish = e.op("Mul", x, e.op("Sigmoid", x))
    pooled = e.op(
        "AveragePool", e.op("LeakyRelu", x, alpha=0.1), kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1
    )
    x = e.op("Flatten", e.op("GlobalAveragePool", e.op("Concat", swish, pooled, axis=1)))
    x = e.op("Relu", e.op("Gemm", x, e.random(16, 16), e.random(16), transB=1))
    return e.model(feeds[0], e.linear(e.gelu(e.linear(x, 16, 16)), 16, 10), [10]), feeds


def transformer():
    """One layer of BERT, and feeds for it."""
    e = Exporter()
    feeds = [
        {
            "input_ids": e.rng.integers(0, WORDS, (1, TOKENS)),
            "token_type_ids": e.rng.integers(0, 2, (1, TOKENS)),
            "attention_mask": np.int64([np.arange(TOKENS) < e.rng.integers(2, TOKENS + 1)]),
        }
        for _ in range(32)
    ]
    kept = e.op("Cast", e.op("Unsqueeze", e.op("Unsqueeze", "attention_mask", [1]), [2]), to=TensorProto.FLOAT)
    mask = e.op("Mul", e.op("Sub", 1.0, kept), -10000.0)
    length = e.op("Unsqueeze", e.op("Gather", e.op("Shape", "input_ids"), 1, axis=0), [0])
    positions = e.op("Slice", np.arange(8)[None], [0], length, [1], [1])
    x = e.op(
        "Add",
        e.op("Gather", e.random(WORDS, HIDDEN), "input_ids"),
        e.op("Gather", e.random(2, HIDDEN), "token_type_ids"),
    )
    x = e.layer_norm(e.op("Add", x, e.op("Gather", e.random(8, HIDDEN), positions)))
    x = e.layer_norm(e.op("Add", e.attention(x, mask), x))
    x = e.layer_norm(e.op("Add", e.linear(e.gelu(e.linear(x, HIDDEN, 32)), 32, HIDDEN), x))
    return e.model(feeds[0], x, [TOKENS, HIDDEN]), feeds
