"""Normalisations."""

import numpy as np
from blocked_formats import reordered
from single_op import HALF, POSITIVE, ROW, X, case, described, image, reals, stored

MEAN, VARIANCE = X.mean((1, 2), keepdims=True), X.var((1, 2), keepdims=True)
Y = (X - MEAN) / np.sqrt(VARIANCE + 0.5) * ROW - ROW
case("LayerNorm", [X, ROW, -ROW], [Y, MEAN, VARIANCE], begin_norm_axis=1, begin_params_axis=-1, epsilon=0.5)


def rms_norm(x, gamma, epsilon=1e-6):
    rstd = (np.mean(np.float64(x) ** 2, tuple(range(-gamma.ndim, 0)), keepdims=True) + epsilon) ** -0.5
    return [(x * rstd * gamma).astype(gamma.dtype), np.float32(rstd)]


# The squares of these overflow float16.
case("RmsNorm", [HALF * 1000, np.float16(ROW)], rms_norm(HALF * 1000, np.float16(ROW)))
case("RmsNorm", [X, POSITIVE[0]], rms_norm(X, POSITIVE[0], 0.5), epsilon=0.5)
case("RmsNorm", [stored(X, "FRACTAL_NZ", "ND"), ROW], [stored(rms_norm(X, ROW)[0], "FRACTAL_NZ", "ND")])
case("AddRmsNorm", [X, POSITIVE, ROW], [*rms_norm(X + POSITIVE, ROW, 0.25), X + POSITIVE], epsilon=0.25)

PHOTO = reals(2, 4, 3, 5)
SCALE, OFFSET, MEAN, VARIANCE = STATISTICS = list(reals(4, 4, low=0.5, high=1))
GAMMA, BETA = SCALE[:, None, None], OFFSET[:, None, None]
Y = (PHOTO - MEAN[:, None, None]) / np.sqrt(VARIANCE[:, None, None] + 0.25) * GAMMA + BETA
for letters in ("NCHW", "NHWC"):
    case("BNInfer", [image(PHOTO, letters), *STATISTICS], [image(Y, letters)], epsilon=0.25)
case("BNInfer", [PHOTO[:, :, 0, 0], *STATISTICS], [Y[:, :, 0, 0]], epsilon=0.25)
case("BNInfer", [stored(x, "NC1HWC0") for x in (PHOTO, *STATISTICS)], [stored(Y, "NC1HWC0")], epsilon=0.25)
BARE = [described(stored(x, "NC1HWC0").array, format="NC1HWC0") for x in (PHOTO, *STATISTICS, Y)]
case("BNInfer", BARE[:5], BARE[5:], epsilon=0.25)
INFERENCE = {"epsilon": 0.25, "is_training": False}
case("BatchNorm", [reordered(PHOTO, "NHWC"), *STATISTICS], [reordered(Y, "NHWC"), *[MEAN, VARIANCE] * 2], **INFERENCE)
case("BatchNorm", [image(PHOTO), *STATISTICS], [image(Y), *[MEAN, VARIANCE] * 2, np.float32([0])], **INFERENCE)


def standardized(x, axes, epsilon):
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean, variance


Y, *MOMENTS = standardized(PHOTO, (2, 3), 0.25)
GROUPED, *OF_GROUPS = standardized(PHOTO.reshape(2, 2, -1), 2, 0.25)
for letters in ("NCHW", "NHWC"):
    inputs = [image(PHOTO, letters), SCALE, OFFSET]
    case("InstanceNorm", inputs, [image(y, letters) for y in (Y * GAMMA + BETA, *MOMENTS)], epsilon=0.25)
    y = image(GROUPED.reshape(PHOTO.shape) * GAMMA + BETA, letters)
    case("GroupNorm", inputs, [y, *map(np.ravel, OF_GROUPS)], num_groups=2, eps=0.25)

case("L2Normalize", [X], [X / np.linalg.norm(X, axis=(0, 2), keepdims=True)], axis=[0, -1])
case("L2Normalize", [X], [X / np.sqrt(np.maximum(np.sum(X**2, 1, keepdims=True), 1))], axis=[1], eps=1.0)
SUMS = np.stack([np.sum(PHOTO[:, max(c - 1, 0) : c + 2] ** 2, 1) for c in range(4)], 1)
case("LRN", [image(PHOTO)], [image(PHOTO / (2 + SUMS / 2) ** 0.75)], depth_radius=1, bias=2.0, alpha=0.5, beta=0.75)
case("LRN", [PHOTO[..., :4]], [PHOTO[..., :4] / np.sqrt(1 + np.sum(PHOTO[..., :4] ** 2, 3, keepdims=True))])
