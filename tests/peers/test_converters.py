"""A small CNN and a small transformer, as each of ONNX Runtime's converters rewrites them."""

import mortise
import numpy as np
import onnx
import onnxruntime
import pytest
from exported_models import HEADS, HIDDEN, cnn, transformer
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer

# Results are near 1, and come from a few dozen layers of float32 sums.
ROUNDING = 1e-5
# Products with larger weights saturate in ONNX Runtime on processors without VNNI.
SEVEN_BITS = {"reduce_range": True}

# Each converter takes a model, which it may change, feeds to calibrate with, and the name of a file that it may write.


def to_float16(model, _feeds, _file):
    return float16.convert_float_to_float16(model, keep_io_types=True)


def dynamic(model, _feeds, file):
    # Fused operators have no shape rule in onnx, so the quantiser is told their type.
    quantization.quantize_dynamic(
        model, file, **SEVEN_BITS, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT}
    )
    return onnx.load(file)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.feeds = iter(feeds)

    def get_next(self):
        return next(self.feeds, None)


def static(model, feeds, file, **options):
    # Beside the mask's -10000, all attention scores would round to one step.
    masks = {node.input[0] for node in model.graph.node if node.op_type == "Softmax"}
    excluded = [node.name for node in model.graph.node if masks & {*node.input, *node.output}]
    quantization.quantize_static(model, file, Calibration(feeds), nodes_to_exclude=excluded, **SEVEN_BITS, **options)
    return onnx.load(file)


def qdq(model, feeds, file):
    return static(model, feeds, file, quant_format=quantization.QuantFormat.QDQ, per_channel=True)


def qoperator(model, feeds, file):
    return static(
        model,
        feeds,
        file,
        quant_format=quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
    )


def four_bits(model, _feeds, _file):
    quantizer = MatMulNBitsQuantizer(model, block_size=16)
    quantizer.process()
    return quantizer.model.model


def fused(model, _feeds, _file):
    result = optimizer.optimize_by_fusion(model, "bert", HEADS, HIDDEN).model
    # Its fusions leave this out, and the other converters need it.
    result.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return result


def extended(model, _feeds, file):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath, options.log_severity_level = str(file), 3
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(file)


# The converters in turn, and the operators that they must leave in the CNN and in the transformer.
CONVERSIONS = [
    ([to_float16], "Cast", "Cast"),
    ([dynamic], "DynamicQuantizeLinear ConvInteger MatMulInteger", "DynamicQuantizeLinear MatMulInteger"),
    ([qdq], "QuantizeLinear DequantizeLinear Conv", "QuantizeLinear DequantizeLinear MatMul"),
    (
        [qoperator],
        "QGemm QLinearAdd QLinearAveragePool QLinearConcat QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu "
        "QLinearMul QLinearSigmoid",
        "QLinearAdd QLinearMatMul QLinearMul",
    ),
    ([four_bits], "MatMulNBits", "MatMulNBits"),
    ([fused], "BiasGelu", "Attention BiasGelu EmbedLayerNormalization SkipLayerNormalization"),
    (
        [extended],
        "FusedConv FusedGemm Gelu QuickGelu",
        "BiasGelu FusedMatMul LayerNormalization SkipLayerNormalization",
    ),
    ([fused, to_float16], "BiasGelu Cast", "Attention EmbedLayerNormalization SkipLayerNormalization"),
    ([fused, dynamic], "BiasGelu MatMulInteger", "QAttention QEmbedLayerNormalization"),
    ([dynamic, extended], "DynamicQuantizeMatMul", "DynamicQuantizeMatMul MatMulIntegerToFloat"),
    ([qdq, extended], "QGemm QLinearConcat QLinearGlobalAveragePool", "QLinearAdd"),
]


def results_of_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return np.stack([session.run(None, feed)[0] for feed in feeds])


@pytest.mark.parametrize("make", [cnn, transformer])
@pytest.mark.parametrize(
    ("converters", "in_cnn", "in_transformer"),
    [pytest.param(*row, id="+".join(each.__name__ for each in row[0])) for row in CONVERSIONS],
)
def test_converted_model(tmp_path, make, converters, in_cnn, in_transformer):
    model, feeds = make()
    original = results_of_onnxruntime(model, feeds)
    for convert in converters:
        model = convert(model, feeds, tmp_path / f"{convert.__name__}.onnx")
    assert {node.op_type for node in model.graph.node} >= set((in_cnn if make is cnn else in_transformer).split())
    wanted = results_of_onnxruntime(model, feeds)
    noise = np.abs(wanted - original).max()

    for excluded in ([], ["aicore"]):
        session = mortise.Session(model.SerializeToString(), threads=1, exclude=excluded)
        found = np.stack([next(iter(session.run(feed).values())) for feed in feeds])
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        errors = np.abs(found - wanted).reshape(len(feeds), -1).max(axis=1)
        if to_float16 in converters:
            # Which values get rounded is up to each runtime, and each may be that far from the original.
            assert any(each.data_type == onnx.TensorProto.FLOAT16 for each in model.graph.initializer)
            assert errors.max() <= 2 * noise
        elif {dynamic, qdq, qoperator} & set(converters):
            # In a few feeds, an activation beside a tie may round the other way. One step of one activation does less
            # than the rounding of them all.
            assert np.median(errors) <= ROUNDING
            assert errors.max() <= noise
        else:
            assert errors.max() <= ROUNDING
