"""DFT and STFT against NumPy in float64."""

import numpy as np
import pytest
from harness import parse_model
from library import Session

# Powers of two, other small factors, and the primes for which pocketfft turns to Bluestein's method.
LENGTHS = [1, 2, 3, 8, 20, 49, 97, 400, 1009, 8009]


def as_complex(parts):
    return parts[..., 0].astype(np.complex128) + (1j * parts[..., 1] if parts.shape[-1] == 2 else 0)


def dft(dtype, attributes=""):
    element = "float" if dtype == np.float32 else "double"
    graph = f"g ({element}[b,n,p] x, int64 length) => (y) {{ y = DFT{attributes}(x, length) }}"
    session = Session(parse_model(graph, 20))
    return lambda x, length: session.run(x, np.array(length))[0]


def assert_near(parts, wanted):
    """The error of a transform grows as the logarithm of its length, and is spread over all bins."""
    found = as_complex(parts)
    assert found.shape == wanted.shape
    assert np.linalg.norm(found - wanted) <= 10 * np.finfo(parts.dtype).eps * np.linalg.norm(wanted)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize(("attributes", "reference"), [("", np.fft.fft), ("<inverse = 1>", np.fft.ifft)])
def test_every_kind_of_length(dtype, parts, attributes, reference):
    transform, rng = dft(dtype, attributes), np.random.default_rng(0)
    for length in LENGTHS:
        x = rng.standard_normal((3, length, parts)).astype(dtype)
        assert_near(transform(x, length), reference(as_complex(x)))


def test_lengths_that_give_the_same_shapes():
    x = np.random.default_rng(0).standard_normal((2, 9, 1)).astype(np.float32)
    forward, back = dft(np.float32, "<onesided = 1>"), dft(np.float32, "<onesided = 1, inverse = 1>")
    for length in (6, 7, 6, 12, 13):
        half = forward(x, length)
        assert_near(half, np.fft.rfft(x[..., 0].astype(np.float64), length))
        assert_near(back(half, length), np.fft.irfft(as_complex(half), length))


@pytest.mark.parametrize("parts", [1, 2])
def test_a_flat_signal_has_exact_zeros(parts):
    transform = dft(np.float32)
    for length in LENGTHS:
        y = transform(np.full((1, length, parts), 0.3, np.float32), length)
        assert y[0, 0, 0] == np.float32(0.3) * length
        assert not y[0, 1:].any()


def test_the_spectrum_of_a_real_signal_is_exactly_symmetric():
    transform, rng = dft(np.float32), np.random.default_rng(0)
    for length in LENGTHS:
        (y,) = as_complex(transform(rng.standard_normal((1, length, 1)).astype(np.float32), length))
        np.testing.assert_array_equal(y, y[-np.arange(length)].conj())


def test_frames_of_a_prime_length(node):
    rng = np.random.default_rng(0)
    x, window = rng.standard_normal((2, 3000, 1)).astype(np.float32), np.hanning(211).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(x[..., 0].astype(np.float64), 211, axis=1)[:, ::7]
    assert_near(node("STFT", x, np.array(7), window), np.fft.rfft(frames * window))
