"""Writes the models behind the kept files. The tests use it to have the same models and inputs."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

GRAPH = """<ir_version: 10, opset_import: ["": 21]>
kernels (float[1,16,16,16] x, float[2,9,8] q, uint8[5,24] bytes)
    => (large_tiles, small_tiles, separable, normed, attended, product, integers) {
  large_tiles = Conv<pads = [1, 1, 1, 1]>(x, filters)
  pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
  small_tiles = Conv<pads = [1, 1, 1, 1]>(pooled, filters)
  expanded = Conv(x, pointwise)
  slid = Conv<group = 16, pads = [1, 1, 1, 1]>(expanded, depthwise)
  separable = Conv(slid, pointwise)
  normed = BatchNormalization(pooled, channels, channels, channels, variances)
  keys = Transpose<perm = [0, 2, 1]>(q)
  scaled = Mul(q, factor)
  scores = MatMul(scaled, keys)
  weights = Softmax(scores)
  attended = MatMul(weights, q)
  row = LayerNormalization(q, gain)
  dense = MatMul(row, matrix)
  product = Gelu(dense)
  integers = MatMulInteger(bytes, levels)
}"""
SHAPES = {
    "filters": (16, 16, 3, 3),
    "pointwise": (16, 16, 1, 1),
    "depthwise": (16, 1, 3, 3),
    "channels": (16,),
    "gain": (8,),
    "matrix": (8, 20),
}


def numbers(*shape):
    """From -1 to 1, by arithmetic that no later NumPy will change."""
    return ((np.arange(np.prod(shape)) ** 2 * 37 % 101 - 50) / 50).reshape(shape).astype(np.float32)


def kernels():
    model = onnx.parser.parse_model(GRAPH)
    weights = {name: numbers(*shape) for name, shape in SHAPES.items()}
    weights |= {
        "variances": numbers(16) + 2,
        "factor": np.float32(0.3),
        "levels": (numbers(24, 20) * 60).astype(np.int8),
    }
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(v), k) for k, v in weights.items())
    return model


def inputs():
    # One pixel is large enough to send its tiles down the direct path, inside the workspace that was saved.
    x = numbers(1, 16, 16, 16)
    x[0, :, 5, 5] *= 40
    return {"x": x, "q": numbers(2, 9, 8), "bytes": (numbers(5, 24) * 100 + 100).astype(np.uint8)}


if __name__ == "__main__":
    onnx.save(kernels(), Path(sys.argv[1]) / "kernels.onnx")
    overflow = '<ir_version: 10, opset_import: ["": 21]> g (float16[1] x) => (y) { s = Mul(x, x) y = Div(s, x) }'
    onnx.save(onnx.parser.parse_model(overflow), Path(sys.argv[1]) / "float16.onnx")
    words = list(range(100))
    counts = f"""<ir_version: 10, opset_import: ["": 21]> g (int64[n] x) => (y) {{
        y = TfIdfVectorizer<mode = "TF", min_gram_length = 1, max_gram_length = 1, max_skip_count = 0,
                            pool_int64s = {words}, ngram_counts = [0], ngram_indexes = {words}>(x) }}"""
    onnx.save(onnx.parser.parse_model(counts), Path(sys.argv[1]) / "counts.onnx")
