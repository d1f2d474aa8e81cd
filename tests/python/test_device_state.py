"""A decoder's cache stays on its device, or in its worker's shared memory, and grows there."""

import numpy as np
import pytest
from decoder import decode
from harness import BUILD


@pytest.mark.parametrize("memory", ["device", "host"])
@pytest.mark.parametrize("isolate", [[], ["counting"]])
def test_a_step_costs_the_same_however_long_the_cache(memory, isolate):
    steps = decode(
        "y = ReduceL1 <keepdims = 0> (present)",
        40,
        plugin_dirs=BUILD / "test_plugins/counting",
        store_options={"counting.memory": memory},
        isolate=isolate,
    )
    assert [step.y for step in steps] == [np.abs(step.cache).sum() for step in steps]
    wanted = ["upload x", "append", "download y"] if memory == "device" else ["append"]
    for step in steps[4:]:
        assert step.events == wanted
        assert step.plans_made == steps[3].plans_made
