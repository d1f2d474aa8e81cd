"""Each script runs on ONNX Runtime and on Mortise, and what it yields must be the same."""

import mortise
import numpy as np
import onnxruntime
import pytest
from harness import parse_model
from judged import normal, one_node

MODEL = parse_model("g (float[n] x, float[n] w) => (float[n] a, float[n] b) { a = Neg(x) b = Add(x, w) }")


def bound(ort):
    session = ort.InferenceSession(MODEL.SerializeToString())
    binding, x = session.io_binding(), np.float32([1, 2])
    binding.bind_cpu_input("x", x)
    binding.bind_cpu_input("w", np.float32([10, 20]))
    return session, binding, x


def listed(values):
    return [np.asarray(value).tolist() for value in values]


def fails(call, *arguments):
    try:
        call(*arguments)
    except (RuntimeError, ValueError):
        return True
    return False


def values(ort):
    array = np.float32([[1, 2, 3], [4, 5, 6]])
    value = ort.OrtValue.ortvalue_from_numpy(array)
    yield value.shape(), value.data_type(), value.element_type(), value.device_name(), value.tensor_size_in_bytes()
    yield value.is_tensor(), value.is_tensor_sequence(), value.is_sparse_tensor(), value.has_value()
    sharers = [value.numpy(), np.from_dlpack(value), ort.OrtValue.from_dlpack(array).numpy()]
    yield value.data_ptr() == array.ctypes.data, [np.shares_memory(each, array) for each in sharers]
    value.update_inplace(-array.ravel())
    yield array.tolist(), fails(value.update_inplace, array[0])
    yield ort.OrtValue.ortvalue_from_numpy(array.T).numpy().tolist()
    for element_type in (np.float16, np.int64, np.bool_, 16):
        made = ort.OrtValue.ortvalue_from_shape_and_type([2, 0, 3], element_type)
        yield made.shape(), made.data_type(), made.element_type()


def outputs_come_in_the_order_of_binding(ort):
    session, binding, _ = bound(ort)
    yield fails(session.run_with_iobinding, binding)
    for name in "bab":
        binding.bind_output(name)
    yield [value.has_value() for value in binding.get_outputs()]
    binding.synchronize_inputs()
    session.run_with_iobinding(binding)
    binding.synchronize_outputs()
    yield listed(binding.get_outputs())
    binding.clear_binding_outputs()
    binding.bind_output("a")
    session.run_with_iobinding(binding)
    yield listed(binding.copy_outputs_to_cpu())
    binding.clear_binding_inputs()
    yield fails(session.run_with_iobinding, binding)


def an_output_is_reused_until_it_is_bound_again(ort):
    session, binding, x = bound(ort)
    binding.bind_output("a")
    session.run_with_iobinding(binding)
    first, copies = binding.get_outputs()[0].numpy(), binding.copy_outputs_to_cpu()
    x += 1
    session.run_with_iobinding(binding)
    yield first.tolist(), listed(copies)
    for name in "xw":
        binding.bind_cpu_input(name, np.float32([7, 8, 9]))
    yield fails(session.run_with_iobinding, binding)
    binding.bind_output("a")
    session.run_with_iobinding(binding)
    yield listed(binding.get_outputs())


def an_earlier_output_stays_valid_as_an_input(ort):
    session, binding, _ = bound(ort)
    history = []
    for _ in range(3):
        binding.bind_output("b")
        session.run_with_iobinding(binding)
        binding.bind_ortvalue_input("w", output := binding.get_outputs()[0])
        history.append(np.from_dlpack(output))
    yield listed(history)


def the_callers_buffers(ort):
    session, binding, _ = bound(ort)
    x, a, b = np.float32([[3, 4], [0, 0], [0, 0]])
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("a", "cpu", 0, np.float32, a.shape, a.ctypes.data)
    binding.bind_ortvalue_output("b", ort.OrtValue.ortvalue_from_numpy(b))
    session.run_with_iobinding(binding)
    yield listed([a, b]), [value.data_ptr() for value in binding.get_outputs()] == [a.ctypes.data, b.ctypes.data]


def runs_with_values(ort):
    session, _, x = bound(ort)
    value = ort.OrtValue.ortvalue_from_numpy(x)
    for names in (None, ["b", "a"], ["b"]):
        yield listed(session.run_with_ort_values(names, {"x": value, "w": value}))
    yield listed(session.run(None, {"x": value, "w": x}))


@pytest.mark.parametrize(
    "script",
    [
        values,
        outputs_come_in_the_order_of_binding,
        an_output_is_reused_until_it_is_bound_again,
        an_earlier_output_stays_valid_as_an_input,
        the_callers_buffers,
        runs_with_values,
    ],
)
def test_the_same_meaning(script):
    assert list(script(mortise)) == list(script(onnxruntime))


HEADS, KV_HEADS, SIZE, CAPACITY = 4, 2, 16, 12


def attention_inputs(length, count):
    """For `count` tokens after `length`."""
    query, key, value = (
        normal(1, count, heads * SIZE, seed=3 * length + seed) for seed, heads in enumerate([HEADS, KV_HEADS, KV_HEADS])
    )
    total = np.array(length + count, np.int32)
    return {"x0": query, "x1": key, "x2": value, "x5": total.reshape(1) - 1, "x6": total}


def decode_in_a_shared_buffer(ort, **options):
    caches = np.zeros((2, 1, KV_HEADS, CAPACITY, SIZE), np.float32)
    *projections, lengths, total = attention_inputs(0, 1).values()
    node = {"num_heads": HEADS, "kv_num_heads": KV_HEADS, "outputs": 3, "is_open": True}
    model, _ = one_node("GroupQueryAttention", [*projections, *caches, lengths, total], **node)
    session = ort.InferenceSession(model.SerializeToString(), **options)
    binding = session.io_binding()
    binding.bind_output("y0")
    for past, present, cache in zip(["x3", "x4"], ["y1", "y2"], caches, strict=True):
        binding.bind_ortvalue_input(past, value := ort.OrtValue.ortvalue_from_numpy(cache))
        binding.bind_ortvalue_output(present, value)
    for length, count in [(0, 5), *[(length, 1) for length in range(5, CAPACITY)]]:
        for name, array in attention_inputs(length, count).items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("y0")
        session.run_with_iobinding(binding)
        yield binding.copy_outputs_to_cpu()[0]
        yield caches[..., : length + count, :].copy()
    if ort is mortise:
        for name, array in attention_inputs(CAPACITY, 1).items():
            binding.bind_cpu_input(name, array)
        before = caches.copy()
        with pytest.raises(mortise.Error, match=r"capacity.*still serve as inputs"):
            session.run_with_iobinding(binding)
        np.testing.assert_array_equal(caches, before)


@pytest.mark.parametrize("options", [{}, {"exclude": "aicore"}], ids=str)
def test_group_query_attention_with_one_buffer_for_past_and_present(options):
    steps = zip(decode_in_a_shared_buffer(mortise, **options), decode_in_a_shared_buffer(onnxruntime), strict=True)
    for found, wanted in steps:
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5)
