"""aicore's decoders: caches that are state stay where they are, and one task serves every length."""

import mortise
import numpy as np
import pytest
from harness import parse_model

HEADS, KV_HEADS, SIZE = 4, 2, 8
ANGLES = np.random.default_rng(0).standard_normal([200, SIZE // 2], np.float32)
CONSTANTS = {
    "cos": np.cos(ANGLES),
    "sin": np.sin(ANGLES),
    "half": np.float32(0.5),
    "hidden": np.float32(-np.inf),
    "zero": [0],
    "one": [1],
    "two": [2],
    "minus": [-1],
    "twice": [1, 1, HEADS // KV_HEADS, 1, 1],
    "merged": [0, HEADS, -1, SIZE],
    "by_heads": [0, 0, -1, SIZE],
}
SPLIT = " ".join(f"{x}4 = Reshape({x}, by_heads) {x}t = Transpose<perm = [0, 2, 1, 3]>({x}4)" for x in "qkv")
# As PyTorch exports it, with a Concat of one input before the keys.
CONCATS = "kept = Concat<axis = 2>(past_k) new_k = Concat<axis = 2>(kept, kt) new_v = Concat<axis = -2>(past_v, vt)"
REPEATS = " ".join(
    f"{x}5 = Unsqueeze(new_{x}, two) {x}e = Expand({x}5, twice) {x}r = Reshape({x}e, merged)" for x in "kv"
)
DECODERS = {
    "group query": f"""y, new_k, new_v = com.microsoft.GroupQueryAttention
        <num_heads = {HEADS}, kv_num_heads = {KV_HEADS}, do_rotary = 1>
        (q, k, v, past_k, past_v, last, total, cos, sin)""",
    "standard": f"""y, new_k, new_v = Attention<q_num_heads = {HEADS}, kv_num_heads = {KV_HEADS}, is_causal = 1>
        (q, k, v, shown, past_k, past_v)""",
    "standard after Concat": f"{SPLIT} {CONCATS} y = Attention(qt, new_k, new_v, shown)",
    "spelled out": f"""{SPLIT} {CONCATS} {REPEATS} turned = Transpose<perm = [0, 1, 3, 2]>(kr)
        scaled = Mul(turned, half) scores = MatMul(qt, scaled) bias = Where(shown, half, hidden)
        logits = Add(scores, bias) weights = Softmax(logits) y = MatMul(weights, vr)""",
    "read by others": f"{SPLIT} {CONCATS} negated = Neg(new_k) y = Concat<axis = 1>(negated, new_v)",
}
STATE = {"past_k": "new_k", "past_v": "new_v"}


def decoder(nodes):
    tokens = ", ".join(
        f"float[b, t, {heads * SIZE}] {x}" for x, heads in zip("qkv", [HEADS, KV_HEADS, KV_HEADS], strict=True)
    )
    pasts = ", ".join(f"float[b, {KV_HEADS}, p, {SIZE}] {name}" for name in STATE)
    graph = f"g ({tokens}, {pasts}, int32[b] last, int32 total, bool[b, 1, 1, n] shown) => (y, new_k, new_v)"
    return parse_model(f"{graph} {{ {nodes} }}", 23, CONSTANTS, ["com.microsoft"])


def steps(batch, counts):
    random, length = np.random.default_rng(0), 0
    for count in counts:
        length += count
        feed = {"last": np.full(batch, length - 1, np.int32), "total": np.array(length, np.int32)}
        for x, heads in zip("qkv", [HEADS, KV_HEADS, KV_HEADS], strict=True):
            feed[x] = random.standard_normal([batch, count, heads * SIZE], np.float32)
        yield feed | {"shown": (np.arange(length) % 5 != 3)[None, None, None].repeat(batch, 0)}


def by_reference(model, feeds):
    session = mortise.Session(model, exclude="aicore")
    pasts = dict.fromkeys(STATE, np.zeros([len(feeds[0]["last"]), KV_HEADS, 0, SIZE], np.float32))
    for feed in feeds:
        outputs = session.run(feed | pasts)
        pasts = {past: outputs[present] for past, present in STATE.items()}
        yield outputs["y"]


@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize("batch", [1, 2])
def test_a_decoder_is_planned_once(name, batch):
    model, feeds = decoder(DECODERS[name]), list(steps(batch, [120, *[1] * 14, 3, 1]))
    session = mortise.Session(model, state=STATE, threads=2)
    plans = []
    for feed, expected in zip(feeds, by_reference(model, feeds), strict=True):
        np.testing.assert_allclose(session.run(feed)["y"], expected, atol=1e-5)
        plans.append(session.statistics()["plan_cache_misses"])
    assert plans[14] == plans[3]


def test_a_bad_step_leaves_the_state_as_it_was():
    model, feeds = decoder(DECODERS["group query"]), list(steps(1, [197, 1, 1, 1, 1]))
    session = mortise.Session(model, state=STATE)
    for feed, expected in zip(feeds[:4], by_reference(model, feeds), strict=False):
        with pytest.raises(mortise.Error, match="wanted seqlens_k from 0"):
            session.run(feed | {"last": feed["last"] + 1})
        np.testing.assert_allclose(session.run(feed)["y"], expected, atol=1e-5)
    with pytest.raises(mortise.Error, match="position 200 is out of range for a cos_cache of 200 rows"):
        session.run(feeds[4])


def test_a_full_size_buffer_gets_only_its_new_rows():
    model, feeds = decoder(DECODERS["group query"]), list(steps(2, [5, 1, 1]))
    session = mortise.InferenceSession(model.SerializeToString())
    binding = session.io_binding()
    binding.bind_output("y")
    for past, present in STATE.items():
        buffer = mortise.OrtValue.ortvalue_from_numpy(np.full([2, KV_HEADS, 30, SIZE], np.nan, np.float32))
        binding.bind_ortvalue_input(past, buffer)
        binding.bind_ortvalue_output(present, buffer)
    for feed, expected in zip(feeds, by_reference(model, feeds), strict=True):
        for name, value in feed.items():
            binding.bind_cpu_input(name, value)
        binding.bind_output("y")  # Its shape changes.
        session.run_with_iobinding(binding)
        np.testing.assert_allclose(binding.get_outputs()[0].numpy(), expected, atol=1e-5)
    np.testing.assert_array_equal(np.isnan(buffer.numpy()).all((0, 1, 3)), np.arange(30) >= 7)


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Sigmoid(x)",
        "y = Add(x, column)",
        "e = Exp(column) p = Mul(x, e) y = Max(p, row, half)",
        "y = Where(flags, row, x)",
        "y = Transpose<perm = [2, 0, 1]>(x)",
        "y = Concat<axis = 1>(x, row, x)",
        "y = Slice(x, one, minus, one)",
        "y = Slice(x, minus, zero, two, minus)",
        "shape = Shape(x) y = Expand(row, shape)",
    ],
)
def test_one_task_serves_every_length(nodes):
    inputs = "float[3, n, 70] x, float[3, 1, 70] row, float[n, 1] column, bool[n, 1] flags"
    model = parse_model(f"g ({inputs}) => (y) {{ {nodes} }}", weights=CONSTANTS)
    session, reference = mortise.Session(model, threads=2), mortise.Session(model, exclude="aicore")
    random = np.random.default_rng(0)
    for length in [3, 4, 5, 17, 300, 6]:
        shapes = {"x": [3, length, 70], "row": [3, 1, 70], "column": [length, 1]}
        feed = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
        feed["flags"] = random.random([length, 1]) < 0.5
        np.testing.assert_allclose(session.run(feed)["y"], reference.run(feed)["y"], rtol=1e-5)
    assert session.statistics()["plan_cache_misses"] == 2
