"""examples/chat, on a small random decoder with the inputs and outputs that onnxruntime-genai's builder writes.

The tests' environment lacks transformers, so a stand-in makes a token of each character.
"""

import re

import mortise
import numpy as np
import onnx
import pytest
from harness import ROOT, parse_model

TRANSFORMERS = """
class AutoTokenizer:
    eos_token_id = 0
    from_pretrained = classmethod(lambda cls, folder: cls())
    encode = staticmethod(lambda text: list(text.encode()))

class TextStreamer:
    def __init__(self, tokenizer): self.tokens = []
    def put(self, tokens): self.tokens += tokens.tolist()
    def end(self): print(self.tokens)
"""
CHAT = "import runpy, sys; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
PASTS = {"past_key_values.0.key": "present.0.key", "past_key_values.0.value": "present.0.value"}
LIMIT = 6


def decoder():
    random = np.random.default_rng(0)
    shapes = {"table": [128, 16], "wq": [16, 16], "wk": [16, 16], "wv": [16, 16], "wo": [16, 8]}
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    angles = np.outer(np.arange(4096), np.logspace(0, -3, 8)).astype(np.float32)
    weights |= {"cos": np.cos(angles), "sin": np.sin(angles), "axis": [1], "one": np.int32(1)}
    pasts = ", ".join(f'float[batch, 1, past, 16] "{name}"' for name in PASTS)
    presents = ", ".join(f'float[batch, 1, total, 16] "{name}"' for name in PASTS.values())
    graph = f"""g (int64[batch, new] input_ids, int64[batch, total] attention_mask, {pasts}) => (logits, {presents}) {{
        x = Gather(table, input_ids) q = MatMul(x, wq) k = MatMul(x, wk) v = MatMul(x, wv)
        shown = ReduceSum<keepdims = 0>(attention_mask, axis) lengths = Cast<to = 6>(shown) last = Sub(lengths, one)
        longest = ReduceMax<keepdims = 0>(lengths)
        y, "present.0.key", "present.0.value" = com.microsoft.GroupQueryAttention
            <num_heads = 1, kv_num_heads = 1, do_rotary = 1>
            (q, k, v, "past_key_values.0.key", "past_key_values.0.value", last, longest, cos, sin)
        logits = MatMul(y, wo) }}"""
    return parse_model(graph, 21, weights, ["com.microsoft"])


def answers_without_a_cache(model, questions):
    """The reference store reads the whole conversation again for each token."""
    session, said = mortise.Session(model, exclude="aicore"), []
    pasts = dict.fromkeys(PASTS, np.zeros([1, 1, 0, 16], np.float32))
    for question in questions:
        said += f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n".encode()
        answer = []
        while len(answer) < LIMIT:
            tokens = np.int64([said + answer])
            logits = session.run({"input_ids": tokens, "attention_mask": np.ones_like(tokens)} | pasts)["logits"][0, -1]
            assert np.diff(np.sort(logits)[-2:]) > 1e-3, "rounding could choose either token"
            if logits.argmax() == 0:
                break
            answer.append(int(logits.argmax()))
        said += [*answer, *b"<|im_end|>\n"]
        yield answer


@pytest.fixture
def chat(python, tmp_path):
    onnx.save(decoder(), tmp_path / "model.onnx")
    (tmp_path / "transformers.py").write_text(TRANSFORMERS)
    return lambda *arguments: python(CHAT, ROOT / "examples/chat/chat.py", tmp_path, *arguments, path=[tmp_path])


def test_each_answer_follows_from_the_whole_conversation(chat):
    questions = ["What is a mortise?", "And a tenon?", "Why?", "Thanks."]
    wanted = list(answers_without_a_cache(decoder(), questions))
    assert min(map(len, wanted)) < LIMIT == max(map(len, wanted)), "answers should end in both ways"
    done = chat(*questions, "--limit", LIMIT)
    assert done.stdout.splitlines() == [str(answer) for answer in wanted]
    assert re.search(r"\[\d+ tokens a second\]", done.stderr)


def test_a_conversation_past_the_capacity_ends_with_an_error(chat):
    with pytest.raises(AssertionError, match=r"^chat: .*capacity"):
        chat("?" * 4096)
