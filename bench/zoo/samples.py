"""Inputs like those the models were trained on. Noise would leave most activations far from their real range."""

from collections.abc import Sequence

import numpy as np

from zoo.cache import Array, Tensors

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
TOKENS = 128
SAMPLE_RATE = 16_000

# A little under 128 tokens, so that the attention mask has some padding to hide.
TEXT = (
    "A mortise and tenon joint connects two pieces of wood, most often at a right angle. The mortise is a hole cut "
    "into one piece, and the tenon is a tongue on the end of the other, shaped to fit it exactly. Carpenters have "
    "used the joint for thousands of years, in wells, ships, temples and chairs, because it needs neither nails nor "
    "glue to bear a load. A peg driven through both parts keeps them from sliding apart, and can be knocked out "
    "again when the frame has to be moved or a rotten beam replaced."
)


def noise(*shape: int, seed: int = 0) -> Array:
    """For seeded networks, and for inputs such as latents that really are like this."""
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def photographs(
    count: int,
    size: tuple[int, int] = (224, 224),
    mean: Sequence[float] = IMAGENET_MEAN,
    deviation: Sequence[float] = IMAGENET_DEVIATION,
    seed: int = 0,
) -> Array:
    """Normalised NCHW crops of the two photographs that come with scikit-learn."""
    from PIL import Image
    from sklearn.datasets import load_sample_images

    originals = load_sample_images().images
    random = np.random.default_rng(seed)
    crops = []
    for index in range(count):
        image = Image.fromarray(originals[index % len(originals)])
        left, top, right, bottom = random.uniform(0, 0.25, 4) * (*image.size, *image.size)
        box = (left, top, image.width - right, image.height - bottom)
        crops.append(np.asarray(image.resize(size[::-1], box=box)))
    return normalised(np.stack(crops), mean, deviation)


def normalised(pixels: Array, mean: Sequence[float], deviation: Sequence[float]) -> Array:
    """From NHWC bytes to NCHW floats."""
    return np.ascontiguousarray(((pixels / 255 - mean) / deviation).transpose(0, 3, 1, 2), np.float32)


def encoder_tokens(repository: str) -> Tensors:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS)
    encoded = tokenizer.encode(TEXT)
    columns = {"input_ids": encoded.ids, "attention_mask": encoded.attention_mask, "token_type_ids": encoded.type_ids}
    return {name: np.array([values], np.int64) for name, values in columns.items()}


def printed_page(size: tuple[int, int]) -> Array:
    """One NHWC image of black text on white, cut off at its edges."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", size[::-1], "white")
    lines = "Mortise and tenon\njoined in 1850\nwithout nails"
    ImageDraw.Draw(image).multiline_text((8, 4), lines, "black", font_size=32, spacing=24)
    return np.asarray(image)[np.newaxis]


def vowel(samples: int) -> Array:
    """A synthetic "ah": the harmonics of a wavering pitch, shaped by three formants, over faint noise."""
    time = np.arange(samples) / SAMPLE_RATE
    pitch = 120 + 15 * np.sin(2 * np.pi * 3 * time)
    harmonics = np.arange(1, 31)[:, np.newaxis] * pitch
    gains = sum(1 / (1 + ((harmonics - formant) / 90) ** 2) for formant in (730, 1090, 2440))
    wave = (gains * np.sin(2 * np.pi * harmonics.cumsum(axis=1) / SAMPLE_RATE)).sum(axis=0)
    noise = np.random.default_rng(0).normal(0, 0.003, samples)
    return np.asarray(0.5 * wave / np.abs(wave).max() + noise, np.float32)
