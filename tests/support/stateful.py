"""Small models that carry a state, and the test devices as Python opens them."""

import numpy as np
from harness import BUILD, parse_model


def floats(*shape, seed=0):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(np.float32)


def on_counting(*, isolate=False, **options):
    """The options of a session beside the counting store, which then takes every Add and Neg."""
    return {
        "plugin_dirs": BUILD / "test_plugins/counting",
        "store_options": {f"counting.{key}": value for key, value in options.items()},
        "isolate": ["counting"] if isolate else [],
    }


def on_fragile(trigger):
    """Likewise for the fragile store, which takes every Neg, and meets the fault that is written to `trigger`."""
    return {
        "plugin_dirs": BUILD / "test_plugins/fragile",
        "store_options": {"fragile.trigger": trigger},
        "isolate": "fragile",
        "prefer": "fragile",
    }


def summing(size=4):
    """y is minus the sum of every x so far."""
    return parse_model(f"""g (float[{size}] x, float[{size}] sum) => (float[{size}] y, float[{size}] next) {{
        next = Add(sum, x)
        y = Neg(next)
    }}""")


def lstm():
    """It takes a stream in chunks, as a voice detector does."""
    graph = """g (float[time, batch, 3] x, float[1, batch, 5] h, float[1, batch, 5] c)
              => (float[time, 1, batch, 5] y, float[1, batch, 5] hn, float[1, batch, 5] cn) {
        y, hn, cn = LSTM<hidden_size = 5>(x, w, r, "", "", h, c)
    }"""
    return parse_model(graph, weights={"w": floats(1, 20, 3) / 8, "r": floats(1, 20, 5) / 8})


def decoder():
    """Attention over a cache that grows by Concat."""
    return parse_model("""g (float[batch, 2, new, 4] x, float[batch, 2, old, 4] "past.key",
                             float[batch, 2, old, 4] "past.value")
                         => (float[batch, 2, all, 4] "present.key", float[batch, 2, new, 4] y,
                             float[batch, 2, all, 4] "present.value") {
        value = Neg(x)
        "present.key" = Concat<axis = 2>("past.key", x)
        "present.value" = Concat<axis = 2>("past.value", value)
        keys = Transpose<perm = [0, 1, 3, 2]>("present.key")
        scores = MatMul(x, keys)
        y = MatMul(scores, "present.value")
    }""")


def decoded(*chunks):
    """What decoder() gives for the last of these."""
    keys = np.concatenate(chunks, axis=2)
    return chunks[-1] @ keys.swapaxes(2, 3) @ -keys
