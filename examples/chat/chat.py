"""Chats with a language model, and prints how fast it answers."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import mortise
import numpy as np
from transformers import AutoTokenizer, TextStreamer

CAPACITY = 4096


class Conversation:
    def __init__(self, folder: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        # The session keeps the cache of keys and values, and adds each token to it in place.
        self.session = mortise.Session(
            folder / "model.onnx", state={"past_key_values.*": "present.*"}, state_capacity=CAPACITY
        )
        self.length = 0
        self.unread = ""  # The end of the last answer, which the model has not been fed.

    def next_token(self, tokens: list[int]) -> int:
        mask = np.ones([1, self.length + len(tokens)], np.int64)
        logits = self.session.run({"input_ids": [tokens], "attention_mask": mask})["logits"]
        self.length += len(tokens)
        return int(logits[0, -1].argmax())

    def answer(self, question: str, limit: int) -> Iterator[int]:
        """Greedily. Only what is new is fed, since the state holds all that was said before."""
        turn = f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n"
        token = self.next_token(self.tokenizer.encode(self.unread + turn))
        self.unread = "<|im_end|>\n"
        for _ in range(limit):
            if token == self.tokenizer.eos_token_id:
                return
            yield token
            token = self.next_token([token])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what onnxruntime-genai's builder wrote")
    parser.add_argument("questions", nargs="*", help="by default, the lines of standard input")
    parser.add_argument("--limit", type=int, default=256, help="of tokens in an answer (256)")
    args = parser.parse_args()
    conversation = Conversation(args.folder)
    for question in args.questions or sys.stdin:
        streamer = TextStreamer(conversation.tokenizer)
        times = []
        for token in conversation.answer(question.strip(), args.limit):
            streamer.put(np.array([token]))
            times.append(time.perf_counter())
        streamer.end()
        if len(times) > 1:
            print(f"[{(len(times) - 1) / (times[-1] - times[0]):.0f} tokens a second]", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except mortise.Error as error:
        sys.exit(f"chat: {error}")
