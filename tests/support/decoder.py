"""Runs a small decoder step by step in a process of its own, with its cache as the session's state."""

import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
from harness import BUILD, environment, parse_model

WIDTH = 8
STEPS = """
import json, logging, sys
import mortise, numpy as np

options, tokens = json.loads(sys.argv[1]), np.float32(json.loads(sys.argv[2]))
events = []
logger = logging.getLogger("mortise")
logger.setLevel(1)
handler = logging.Handler()
handler.emit = lambda record: events.append(record.getMessage())
logger.addHandler(handler)
session = mortise.Session(sys.stdin.buffer.read(), state=["past=present"], **options)
for token in tokens:
    events.clear()
    y = session.run({"x": token})["y"]
    print(json.dumps([y.tolist(), session.statistics()["plan_cache_misses"], events]))
"""


@dataclass
class Step:
    cache: np.ndarray  # As it should be after the step.
    y: list
    plans_made: int
    events: list  # All that was logged during the step.


def decode(nodes, count, env=None, **options):
    """`nodes` make y from the new token x and the cache `present`. Tokens are small integers, so sums are exact."""
    model = parse_model(f"""g (float[t, {WIDTH}] past, float[1, {WIDTH}] x) => (float[u, {WIDTH}] present, y) {{
        present = Concat <axis = 0> (past, x) {nodes} }}""")
    tokens = np.random.default_rng(0).integers(-3, 4, (count, 1, WIDTH))
    done = subprocess.run(
        [sys.executable, "-c", STEPS, json.dumps(options, default=str), json.dumps(tokens.tolist())],
        input=model.SerializeToString(),
        capture_output=True,
        timeout=120,
        env=environment(PYTHONPATH=BUILD / "python", **env or {}),
    )
    assert done.returncode == 0, done.stderr.decode()
    lines = done.stdout.splitlines()
    assert len(lines) == count
    return [Step(tokens[: i + 1, 0], *json.loads(line)) for i, line in enumerate(lines)]
