"""OrtValue and IOBinding on a device. tests/peers compares their meaning on the CPU with ONNX Runtime's."""

import mortise as ort
import numpy as np
import pytest
from harness import parse_model
from numpy.testing import assert_array_equal
from stateful import on_counting, summing

X = np.float32([1, 2, 3, 4])


@pytest.fixture
def session(device_events):
    return ort.InferenceSession(summing(), **on_counting())


def test_a_value_goes_to_its_store_once(session, device_events):
    x = ort.OrtValue.ortvalue_from_numpy(source := X.copy(), "counting", 0)
    total = ort.OrtValue.ortvalue_from_shape_and_type([4], np.float32, "counting")
    source.fill(0)
    total.update_inplace(10 * X)
    binding = session.io_binding()
    binding.bind_input("x", x.device_name(), 0, np.float32, x.shape(), x.data_ptr())
    binding.bind_ortvalue_input("sum", total)
    binding.bind_output("y", "counting")
    binding.bind_output("next", "counting", 0, total.element_type(), total.shape(), total.data_ptr())
    assert [event for event in device_events() if event != "allocate"] == ["upload"] * 2
    for _ in range(3):
        session.run_with_iobinding(binding)
    assert [value.device_name() for value in binding.get_outputs()] == ["counting"] * 2
    assert_array_equal(binding.copy_outputs_to_cpu(), [-13 * X, 13 * X])
    x.update_inplace(total)
    assert_array_equal(session.run(["y"], {"x": x, "sum": X})[0], -14 * X)
    assert_array_equal(session.run_with_ort_values(["next"], {"x": x, "sum": total})[0].numpy(), 26 * X)


def test_an_output_feeds_the_next_run_with_no_copy(session, device_events):
    binding, x = session.io_binding(), ort.OrtValue.ortvalue_from_numpy(X, "counting")
    binding.bind_ortvalue_input("x", total := x)
    device_events()
    for _ in range(3):
        binding.bind_ortvalue_input("sum", total)
        binding.bind_output("next", "counting")
        binding.bind_output("y", "counting")
        session.run_with_iobinding(binding)
        total = binding.get_outputs()[0]
    assert set(device_events()) == {"allocate"}
    assert_array_equal(total.numpy(), 4 * X)


def test_mistakes(session):
    binding, make = session.io_binding(), ort.OrtValue.ortvalue_from_numpy
    on_device = make(X, "counting")
    for mistake, message in [
        (lambda: session.run_with_iobinding(binding), "no output is bound"),
        (lambda: ort.InferenceSession(summing()).run_with_iobinding(binding), "belongs to another session"),
        (lambda: binding.bind_cpu_input("z", X), "no input 'z'"),
        (lambda: binding.bind_output("z"), "no output 'z'"),
        (lambda: binding.bind_ortvalue_input("x", make(X, "cuda")), "no memory 'cuda'; it has host, counting"),
        (lambda: binding.bind_ortvalue_input("x", make(X, "counting", 1)), "uses device 0 of 'counting'"),
        (lambda: binding.bind_input("x", "counting", 0, np.float32, [4], X.ctypes.data), "of a living OrtValue"),
        (lambda: binding.bind_input("x", "counting", 0, np.float32, [5], on_device.data_ptr()), r"a float32\[4\]"),
        (lambda: binding.bind_input("x", "cpu", 0, np.float32, [4], 0), "buffer_ptr is null"),
        (lambda: binding.bind_output("y", buffer_ptr=X.ctypes.data), "element_type and shape are needed"),
        (lambda: on_device.update_inplace(X.astype(np.int32)), "cannot be updated from"),
        (lambda: make(np.array(["text"])), "types of numbers"),
    ]:
        with pytest.raises(ort.InvalidArgumentError, match=message):
            mistake()
    with pytest.raises(BufferError, match="gives a copy"):
        np.from_dlpack(on_device)


def test_with_state_defaults_and_outputs_that_are_no_numbers():
    graph = """g (float[4] x, float[4] sum) => (float[4] next, string[4] text, seq(float[4]) both) {
        next = Add(sum, x)
        whole = Cast<to = 7>(next)
        text = Cast<to = 8>(whole)
        both = SequenceConstruct(x, next)
    }"""
    session = ort.InferenceSession(parse_model(graph, weights={"x": X}), state="sum=next")
    binding = session.io_binding()
    binding.bind_output("both")
    binding.bind_output("text")
    session.run_with_iobinding(binding)
    binding.bind_cpu_input("x", 10 * X)
    session.run_with_iobinding(binding)
    both, text = binding.copy_outputs_to_cpu()
    assert_array_equal(both, [10 * X, 11 * X])
    assert text.tolist() == ["11", "22", "33", "44"]
    assert [value.is_tensor_sequence() for value in binding.get_outputs()] == [True, False]
