"""Common architectures with seeded weights, as PyTorch exports them at fixed shapes."""

import contextlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from zoo.cache import ModelFiles, Tensors
from zoo.exporters import Exporter, as_module
from zoo.samples import noise, photographs, vowel


def segmenter(path: Path) -> Tensors:
    network = torchvision_network("lraspp_mobilenet_v3_large", weights_backbone=None)
    return export_fixed(network, path, Exporter.DYNAMO, {"image": photographs(1, (512, 512))}, lambda out: out["out"])


def classifier(name: str, path: Path) -> Tensors:
    return export_fixed(torchvision_network(name), path, Exporter.TORCHSCRIPT, {"image": photographs(1)})


def quantised_classifier(name: str, form: str, path: Path) -> Tensors:
    """`form` is QDQ or QOperator. Weights have 7 bits, as ONNX Runtime advises for processors that lack VNNI."""
    inputs = classifier(name, path)
    if form != "QDQ":
        _quantise(path, ModelFiles(path.parent).plain_model, "QDQ", inputs)
    _quantise(path, path, form, inputs)
    return inputs


def vae_decoder(path: Path) -> Tensors:
    from diffusers import AutoencoderKL

    _seed()
    whole = AutoencoderKL(
        block_out_channels=(64, 128, 256),
        down_block_types=["DownEncoderBlock2D"] * 3,
        up_block_types=["UpDecoderBlock2D"] * 3,
    )
    return export_fixed(whole.decoder, path, Exporter.DYNAMO, {"latent": noise(1, 4, 32, 32)})


def wav2vec2(path: Path) -> Tensors:
    from transformers import Wav2Vec2Config, Wav2Vec2Model

    _seed()
    network = Wav2Vec2Model(Wav2Vec2Config(num_hidden_layers=4))
    return export_fixed(network, path, Exporter.TORCHSCRIPT, {"audio": vowel(32_000)[np.newaxis]}, lambda out: out[0])


def whisper_encoder(path: Path) -> Tensors:
    from transformers import WhisperConfig, WhisperModel

    _seed()
    tiny = WhisperConfig(d_model=384, encoder_layers=4, encoder_attention_heads=6, decoder_attention_heads=6)
    inputs = {"features": noise(1, 80, 3000)}
    return export_fixed(WhisperModel(tiny).encoder, path, Exporter.DYNAMO, inputs, lambda out: out[0])


def lstm(path: Path) -> Tensors:
    import torch

    _seed()
    network = torch.nn.LSTM(128, 256, num_layers=2, bidirectional=True)
    return export_fixed(network, path, Exporter.TORCHSCRIPT, {"x": noise(100, 1, 128)}, lambda out: out[0])


def torchvision_network(name: str, **options: object) -> Any:
    """With batch statistics taken from photographs, so that activations neither vanish nor explode."""
    import torch
    import torchvision

    _seed()
    network = torchvision.models.get_model(name, **options)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        network.train()(torch.from_numpy(photographs(4, seed=1)))
    return network


def export_fixed(
    network: Any, path: Path, exporter: Exporter, inputs: Tensors, pick: Callable[[Any], Any] = lambda out: out
) -> Tensors:
    """`pick` takes the one output from what the network returns."""
    import torch

    module = as_module(network, lambda *tensors: pick(network(*tensors))).eval()
    arguments = tuple(map(torch.from_numpy, inputs.values()))
    options: dict[str, Any] = (
        {"dynamo": True, "external_data": False}
        if exporter is Exporter.DYNAMO
        else {"dynamo": False, "opset_version": 17}
    )
    with torch.no_grad(), contextlib.redirect_stdout(sys.stderr):
        torch.onnx.export(module, arguments, path, input_names=list(inputs), output_names=["y"], **options)
    return inputs


def _quantise(source: Path, target: Path, form: str, sample: Tensors) -> None:
    from onnxruntime import quantization

    batches = iter([sample])

    class Calibration(quantization.CalibrationDataReader):
        def get_next(self) -> Tensors | None:
            return next(batches, None)

    quantization.quantize_static(
        source,
        target,
        Calibration(),
        quant_format=quantization.QuantFormat[form],
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
    )


def _seed() -> None:
    import torch

    torch.manual_seed(0)
