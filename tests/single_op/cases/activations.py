"""Activation functions."""

import numpy as np
from single_op import IMAGE, ROW, X, case, image, reals, stored, wide

WIDE = np.append(reals(24, low=-5, high=5), np.float32([0, -100, 100]))


def activation(op, function, **attrs):
    case(op, [WIDE], [wide(function, WIDE)], **attrs)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(x, 0)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


activation("Swish", lambda x: x * sigmoid(x))
activation("Swish", lambda x: x * sigmoid(1.5 * x), scale=1.5)
activation("FastGelu", lambda x: x / (1 + np.exp(-1.702 * abs(x))) * np.exp(0.851 * (x - abs(x))))
activation("Mish", lambda x: x * np.tanh(softplus(x)))
activation("HardSwish", lambda x: x * (x + 3).clip(0, 6) / 6)
activation("HardSigmoid", lambda x: (x + 3).clip(0, 6) / 6)
activation("HardSigmoid", lambda x: (x / 4 + 0.75).clip(0, 1), alpha=0.25, beta=0.75)
activation("Elu", lambda x: elu(x, 1))
activation("Elu", lambda x: elu(x, 0.5), alpha=0.5)
activation("CeluV2", lambda x: 2 * elu(x / 2, 1), alpha=2.0)
activation("Selu", lambda x: 1.0507009873554805 * elu(x, 1.6732632423543772))
activation("Softplus", softplus)
activation("SoftplusV2", softplus)
activation("SoftplusV2", lambda x: np.where(2 * x > 3, x, softplus(2 * x) / 2), beta=2.0, threshold=3.0)
activation("Softsign", lambda x: x / (1 + abs(x)))
activation("LogSigmoid", lambda x: -softplus(-x))
activation("ThresholdedRelu", lambda x: np.where(x > 2, x, 0), alpha=2.0)
activation("HardShrink", lambda x: np.where(abs(x) > 2, x, 0), lambd=2.0)
activation("SoftShrink", lambda x: np.sign(x) * np.maximum(abs(x) - 0.5, 0))
activation("Shrink", lambda x: np.where(abs(x) > 2, x - np.sign(x) / 2, 0), lambd=2.0, bias=0.5)

Y = np.where(IMAGE < 0, IMAGE * ROW[:, None, None], IMAGE)
case("PRelu", [IMAGE, ROW], [Y])
case("PRelu", [image(IMAGE, "NHWC"), ROW], [image(Y, "NHWC")])
case("PRelu", [stored(IMAGE, "NC1HWC0"), stored(ROW, "NC1HWC0")], [stored(Y, "NC1HWC0")])
case("PRelu", [X, ROW[:1]], [np.where(X < 0, X * ROW[0], X)])
