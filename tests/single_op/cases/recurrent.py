"""An LSTM and a GRU, step by step."""

import numpy as np
from single_op import case, reals, stored

STEPS, BATCH, FEATURES, HIDDEN = 4, 2, 3, 5
SEQUENCE = reals(STEPS, BATCH, FEATURES)
H0, C0 = reals(2, 1, BATCH, HIDDEN)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def over_steps(rows, dtype):
    return [np.stack(column).astype(dtype) for column in zip(*rows, strict=True)]


def lstm(sequence, w, b, h=0 * H0, c=0 * C0, gate_order="ijfo", forget_bias=0.0):
    h, c, rows = np.float64(h[0]), c[0], []
    for x in sequence:
        sums = dict(zip(gate_order, np.split(np.hstack([x, h]) @ w + b, 4, 1), strict=True))
        i, j, f, o = sigmoid(sums["i"]), np.tanh(sums["j"]), sigmoid(sums["f"] + forget_bias), sigmoid(sums["o"])
        c = f * c + i * j
        h = o * np.tanh(c)
        rows.append((h, h, c, i, j, f, o, np.tanh(c)))
    return over_steps(rows, sequence.dtype)


W, B = reals(FEATURES + HIDDEN, 4 * HIDDEN), reals(4 * HIDDEN)
case("DynamicRNN", [SEQUENCE, W, B], lstm(SEQUENCE, W, B))
OPTIONS = {"gate_order": "ifjo", "forget_bias": 1.0}
case("DynamicRNN", [SEQUENCE, W, B, None, H0, C0[0]], lstm(SEQUENCE, W, B, H0, C0, **OPTIONS), **OPTIONS)
case("DynamicRNN", [SEQUENCE, W, B, None, None, C0], lstm(SEQUENCE, W, B, c=C0)[:1], is_training=False)
x, w, b, h, c = map(np.float16, (SEQUENCE, W, B, H0, C0))
BLOCKED = [stored(array, "FRACTAL_NZ", "ND") for array in (x, h, c, *lstm(x, w, b, h, c))]
case("DynamicRNN", [BLOCKED[0], w, b, None, *BLOCKED[1:3], None, None, None, None], BLOCKED[3:])


def gru(of_x, of_h, x_bias=0, h_bias=0, h=0 * H0[0], gate_order="zrh"):
    h, rows = np.float64(h), []
    for x in SEQUENCE:
        a, b = (dict(zip(gate_order, np.split(y, 3, 1), strict=True)) for y in (x @ of_x + x_bias, h @ of_h + h_bias))
        update, reset = sigmoid(a["z"] + b["z"]), sigmoid(a["r"] + b["r"])
        new = np.tanh(a["h"] + reset * b["h"])
        h = (1 - update) * new + update * h
        rows.append((h, h, update, reset, new, b["h"]))
    return over_steps(rows, np.float32)


WEIGHTS, BIASES = [reals(FEATURES, 3 * HIDDEN), reals(HIDDEN, 3 * HIDDEN)], list(reals(2, 3 * HIDDEN))
case("DynamicGRUV2", [SEQUENCE, *WEIGHTS], gru(*WEIGHTS))
case("DynamicGRUV2", [SEQUENCE, *WEIGHTS, *BIASES, None, H0[0]], gru(*WEIGHTS, *BIASES, H0[0], "rzh"), gate_order="rzh")
case("DynamicGRUV2", [SEQUENCE, *WEIGHTS, None, BIASES[1]], gru(*WEIGHTS, 0, BIASES[1])[:1])
