"""A store that reads a value where it has no data gets an error that says why, and not a null pointer."""

from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, parse_model, try_run
from vendor import succeed


@pytest.fixture(scope="module")
def add(tmp_path_factory):
    """Adds a constant of `size` floats to an input, on a store that makes one mistake."""
    folder = tmp_path_factory.mktemp("careless")
    flags = ["-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{ROOT}/plugin_sdk/include"]
    succeed("c++", *flags, Path(__file__).with_name("missing_data.cpp"), "-o", folder / "libcareless.so")

    def run(size, mistake, accessor="data"):
        ones = np.ones(size, np.float32)
        model = parse_model(f"model (float[{size}] x) => (y) {{ y = Add(x, w) }}", weights={"w": ones})
        options = ["--plugin-dir", folder, "--require", "careless"]
        return try_run(model, {"x": ones}, *options, env={"MISTAKE": mistake, "ACCESSOR": accessor})

    return run


@pytest.mark.parametrize("accessor", ["data", "elements", "bytes", "strings", "items"])
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("constant_at_load", "the constant 'w' of 260 bytes where it has no data"),
        ("constant_of_the_node", "keeps only constants of up to 256 bytes"),
        ("input_at_load", "read 'x' where it has no data"),
        ("absent_input", "that is absent"),
    ],
)
def test_every_accessor_fails(add, mistake, message, accessor):
    result = add(65, mistake, accessor)
    assert result.status == 1
    assert message in result.stderr


@pytest.mark.parametrize(
    ("size", "mistake"), [(65, "none"), (64, "constant_at_load"), (64, "constant_of_the_node"), (0, "input_at_load")]
)
def test_operands_small_constants_and_empty_tensors_can_be_read(add, size, mistake):
    result = add(size, mistake)
    assert result.status == 0, result.stderr
    np.testing.assert_array_equal(result.outputs[0], np.full(size, 2))
