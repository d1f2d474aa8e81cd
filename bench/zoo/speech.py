"""Published speech synthesisers."""

import shutil
from pathlib import Path

import numpy as np

from zoo.cache import Array, Tensors
from zoo.samples import noise


def piper(path: Path) -> Tensors:
    """With its noise scaled to zero, so that it is deterministic."""
    _fetch("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", path)
    phonemes = np.random.default_rng(0).integers(10, 60, (1, 40))
    return {"input": phonemes, "input_lengths": np.array([40]), "scales": np.array([0, 1, 0], np.float32)}


def kokoro(path: Path) -> Tensors:
    _fetch("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", path)
    letters = np.random.default_rng(0).integers(43, 68, (1, 12))
    return {"input_ids": letters, "style": noise(1, 256) / 8, "speed": np.ones(1, np.float32)}


def spectrogram(waveform: Array) -> Array:
    """Mean levels in 16 bands and 8 stretches of time, in decibels above -60. They do not show the phase."""
    size, bands, stretches = 1024, 16, 8
    frames = np.lib.stride_tricks.sliding_window_view(waveform.ravel(), size)[:: size // 4]
    levels = 20 * np.log10(1 + 1000 * np.abs(np.fft.rfft(frames * np.hanning(size)))[:, 1:])
    by_band = levels.reshape(len(frames), bands, -1).mean(axis=2)
    return np.array([part.mean(axis=0) for part in np.array_split(by_band, stretches)], np.float32)


def _fetch(repository: str, file: str, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, file), path)
