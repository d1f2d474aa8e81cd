"""Published applications, each used as its own manual shows. None is told which engine it has."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from zoo.cache import Array
from zoo.samples import SAMPLE_RATE, TEXT

ENCODER = "Xenova/all-MiniLM-L6-v2"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = TEXT.split(". ")

Work = Callable[[], list[Array]]


@dataclass(frozen=True)
class Application:
    name: str
    open: Callable[[Any], Work]  # Loads it, for the inputs.
    make_inputs: Callable[[], Any]  # Called once, on ONNX Runtime, so that both sides get the same.
    amplifies_rounding: bool = False


def _sentences() -> list[str]:
    return SENTENCES


def _page() -> Array:
    import textwrap

    from PIL import Image, ImageDraw

    image = Image.new("RGB", (960, 560), "white")
    ImageDraw.Draw(image).multiline_text((24, 20), textwrap.fill(TEXT, 60), "black", font_size=28, spacing=28)
    return np.asarray(image)


def _files() -> list[Path]:
    """Of many kinds: this project's sources, manual and data, and the interpreter."""
    root = Path(__file__).parents[2]
    found = [root / "dev", root / "pyproject.toml", *root.glob("docs/*.md"), *root.glob("examples/*/*.*")]
    return [*sorted(found), Path(sys.executable).resolve()]


def _speech() -> Array:
    """Spoken sentences with pauses between them."""
    pause = np.zeros(22050, np.float32)  # A second, at the voice's rate.
    wave = np.concatenate([part for sentence in _piper(SENTENCES[:3])() for part in (pause, sentence)])
    times = np.arange(0, len(wave), len(pause) / SAMPLE_RATE)
    return np.asarray(np.interp(times, np.arange(len(wave)), wave), np.float32)


def _rapidocr(page: Array) -> Work:
    from rapidocr_onnxruntime import RapidOCR

    engine = RapidOCR()

    def read() -> list[Array]:
        boxes, texts, scores = zip(*engine(page)[0], strict=True)
        return [np.array(boxes), np.array(texts), np.array(scores, np.float32)]

    return read


def _magika(files: list[Path]) -> Work:
    from magika import Magika

    engine = Magika()

    def identify() -> list[Array]:
        results = engine.identify_paths(files)
        return [np.array([str(each.output.label) for each in results]), np.array([each.score for each in results])]

    return identify


def _fastembed(sentences: list[str]) -> Work:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(ENCODER, PoolingType.MEAN, True, ModelSource(hf=ENCODER), dim=384)
    engine = TextEmbedding(ENCODER, cache_dir=str(Path(__file__).parents[1] / "models/fastembed"))
    return lambda: list(engine.embed(sentences))


def _optimum(sentences: list[str]) -> Work:
    from optimum.onnxruntime import ORTModelForFeatureExtraction
    from transformers import AutoTokenizer

    model = ORTModelForFeatureExtraction.from_pretrained(ENCODER, subfolder="onnx", file_name="model.onnx")
    tokens = AutoTokenizer.from_pretrained(ENCODER)(sentences, padding=True, return_tensors="pt")

    def encode() -> list[Array]:
        outputs = []
        for model.use_io_binding in (False, True):
            outputs.append(model(**tokens).last_hidden_state.numpy())
        return outputs

    return encode


def _piper(sentences: list[str]) -> Work:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")))
    without_noise = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return lambda: [chunk.audio_float_array for text in sentences for chunk in voice.synthesize(text, without_noise)]


def _first_sentence() -> list[str]:
    return SENTENCES[:1]


def _silero(speech: Array) -> Work:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model, wave = load_silero_vad(onnx=True), torch.from_numpy(speech)

    def detect() -> list[Array]:
        spans = [(span["start"], span["end"]) for span in get_speech_timestamps(wave, model)]
        return [np.array(spans), model.audio_forward(wave, SAMPLE_RATE).numpy()]

    return detect


APPLICATIONS = [
    Application("rapidocr-onnxruntime", _rapidocr, _page),
    Application("magika", _magika, _files),
    Application("fastembed", _fastembed, _sentences),
    Application("optimum", _optimum, _sentences),
    Application("piper-tts", _piper, _first_sentence, amplifies_rounding=True),
    Application("silero-vad", _silero, _speech),
]
