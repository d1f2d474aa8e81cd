"""Every model that bench/ knows, and how closely its outputs must match."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from zoo import autocast, converted, convnets, language, packaged, perception, seeded, speech
from zoo.cache import Array, ModelFiles, Recipe, cached
from zoo.exporters import Exporter

# Tolerances are fractions of an output's largest magnitude. Those above the first are about twice ONNX Runtime's own
# error on the model, which no correct engine can be asked to reproduce. bench/README.md has the measurements.
FLOAT_TOLERANCE = 1e-4
WHISPER_TOLERANCE = 5e-4
NOISY_CACHE_TOLERANCE = 3.5e-4
STATIC_INT8_TOLERANCE = 2.5e-2
DYNAMIC_INT8_TOLERANCE = 1e-1


@dataclass(frozen=True)
class Model:
    name: str
    recipe: Recipe
    tolerance: float = FLOAT_TOLERANCE
    original: autocast.Original | None = None
    # The tolerance then rises to twice the distance between ONNX Runtime's own optimised and plain results.
    amplifies_rounding: bool = False
    # What outputs are compared by, if not by their elements.
    view: Callable[[Array], Array] | None = None

    def files(self) -> ModelFiles:
        return cached(self.name, self.recipe)


def _classifier(name: str, weights: str) -> Model:
    return Model(name, partial(convnets.classifier, weights), original=partial(autocast.from_timm, weights))


RESNET50 = _classifier("resnet50", "resnet50.a1_in1k")
MINILM = Model(
    "minilm",
    partial(language.minilm, "onnx/model.onnx"),
    original=partial(autocast.text_encoder, "sentence-transformers/all-MiniLM-L6-v2"),
)
BERT = Model("bert-base", language.bert_base, original=partial(autocast.text_encoder, language.BERT))
VIT = Model(
    "vit-base-dynamo",
    partial(perception.vit_base, Exporter.DYNAMO),
    original=partial(autocast.image_transformer, perception.VIT),
)
FLOAT_MODELS = [
    _classifier("resnet18", "resnet18.a1_in1k"),
    RESNET50,
    _classifier("mobilenetv2", "mobilenetv2_100.ra_in1k"),
    _classifier("efficientnet-b0", "efficientnet_b0.ra_in1k"),
    MINILM,
    BERT,
    VIT,
]
QUANTISED_MINILM = Model("minilm-int8", partial(language.minilm, "onnx/model_quantized.onnx"), DYNAMIC_INT8_TOLERANCE)
DECODERS = [Model(f"distilgpt2-{exporter}", partial(language.distilgpt2, exporter)) for exporter in Exporter]
INT4_SMOLLM2 = Model("smollm2-int4", partial(converted.smollm2, "int4"), amplifies_rounding=True)
SMOLLM2 = [INT4_SMOLLM2, Model("smollm2-fp32", partial(converted.smollm2, "fp32"), NOISY_CACHE_TOLERANCE)]

_OTHER_EXPORTS = [
    Model("resnet18-int8", partial(convnets.quantised_resnet, "resnet18.a1_in1k"), STATIC_INT8_TOLERANCE),
    Model("vit-base-torchscript", partial(perception.vit_base, Exporter.TORCHSCRIPT), original=VIT.original),
]

_LIGHT = [
    Model(f"light-{name}".replace("_", "-"), partial(packaged.light, name))
    for name in (
        "bvlc_alexnet",
        "densenet121",
        "inception_v1",
        "inception_v2",
        "resnet50",
        "shufflenet",
        "squeezenet",
        "vgg19",
        "zfnet512",
    )
]

_FROM_BOTH_EXPORTERS = [
    Model(f"{name}-{exporter}", partial(recipe, exporter), tolerance)
    for name, recipe, tolerance in (
        ("detr", perception.detr, FLOAT_TOLERANCE),
        ("whisper-encoder", perception.whisper_encoder, WHISPER_TOLERANCE),
    )
    for exporter in Exporter
]

_FROM_WHEELS = [
    Model("silero-vad-op15", partial(packaged.silero_streaming, "silero_vad_16k_op15.onnx")),
    Model("silero-vad-sequence", packaged.silero_sequence),
    Model("ocr-orientation", partial(packaged.rapidocr, "ch_ppocr_mobile_v2.0_cls_infer.onnx", (48, 192))),
]

FOREST = Model("forest", converted.random_forest)
# The kinds of model that people deploy, each as its usual tool writes it.
FIELD_FLOAT = [
    Model("silero-vad", partial(packaged.silero_streaming, "silero_vad.onnx")),
    Model(
        "ocr-detector", partial(packaged.rapidocr, "ch_PP-OCRv4_det_infer.onnx", (640, 640)), amplifies_rounding=True
    ),
    Model("ocr-reader", partial(packaged.rapidocr, "ch_PP-OCRv4_rec_infer.onnx", (48, 320))),
    Model("piper", speech.piper, amplifies_rounding=True),
    Model("kokoro", speech.kokoro, amplifies_rounding=True, view=speech.spectrogram),
    Model("whisper-encoder", seeded.whisper_encoder),
    Model("wav2vec2", seeded.wav2vec2),
    Model("segmenter", seeded.segmenter),
    Model("swin", partial(seeded.classifier, "swin_t")),
    Model("vae-decoder", seeded.vae_decoder),
    Model("lstm", seeded.lstm),
    Model("minilm-optimised", converted.optimised_minilm),
    Model("minilm-fp16", converted.float16_minilm, amplifies_rounding=True),
    FOREST,
]
FIELD_INT8 = [
    Model("resnet50-int8", partial(seeded.quantised_classifier, "resnet50", "QDQ"), amplifies_rounding=True),
    Model(
        "mobilenet-v2-int8", partial(seeded.quantised_classifier, "mobilenet_v2", "QOperator"), amplifies_rounding=True
    ),
    QUANTISED_MINILM,
]

TIMED = [*FLOAT_MODELS, *FIELD_FLOAT, *FIELD_INT8, *SMOLLM2, *DECODERS]
ALL = [
    *TIMED,
    *_OTHER_EXPORTS,
    *_LIGHT,
    *_FROM_BOTH_EXPORTERS,
    *_FROM_WHEELS,
]
