"""If, Loop and Scan, which ONNX Runtime offers from the inside out."""

import numpy as np
import onnxruntime
import pytest
from harness import parse_model
from provider import check, normal

# Earlier releases do not give a fused node the values that only its subgraphs read.
PASSES_CAPTURES = int(onnxruntime.__version__.split(".")[1]) >= 27
CHOICES = [{"x": normal(2, 32), "c": np.array(choice)} for choice in (True, False)]
WEIGHTS = {"w": normal(32, 32)}


def branches(then, otherwise, before=""):
    return parse_model(
        f"""g (float[n, 32] x, bool c) => (float[n, 32] y) {{ {before} y = If(c) <
            then_branch = t () => (float[n, 32] a) {{ {then} }},
            else_branch = e () => (float[n, 32] b) {{ {otherwise} }}> }}""",
        weights=WEIGHTS,
        domains=["com.microsoft"],
    )


def test_an_if_is_taken_whole():
    assert check(branches("a = MatMul(r, w)", "p = MatMul(x, w) b = Tanh(p)", "r = Relu(x)"), *CHOICES) == {"ours": 1}


def test_an_if_whose_branches_alone_read_an_input_needs_no_cpu_provider():
    kernels = check(branches("a = MatMul(x, w)", "b = Tanh(x)"), *CHOICES)
    assert kernels == ({"ours": 1} if PASSES_CAPTURES else {"ours": 1, "If": 1})


def test_around_an_unknown_operator_the_rest_of_its_branch_is_taken():
    model = branches("a = Relu(x)", "p = MatMul(x, w) q = com.microsoft.Trilu(p) b = Tanh(q)")
    assert check(model, *CHOICES, fallback=True) == {"ours": 2, "If": 1, "Trilu": 1}


def test_branches_may_have_different_constants_of_one_name():
    constant = "k = Constant<value = float[1] {{{}}}>() {} = Mul(x, k)".format
    check(branches(constant(2, "a"), constant(3, "b")), *CHOICES)


def test_a_loop_with_a_nested_if_and_a_value_that_grows():
    model = parse_model("""g (int64 count, float[1] x, float[1] step) => (float[m] all, float[count, 1] sums) {
        all, sums = Loop(count, , x) <body = b (int64 i, bool go, float[k] so_far) =>
                                              (bool again, float[l] longer, float[1] sum) {
            again = Identity(go)
            two = Constant<value_int = 2>()
            is_early = Less(i, two)
            next = If(is_early) <then_branch = t () => (float[1] up) { up = Relu(step) },
                                 else_branch = e () => (float[1] down) { down = Neg(step) }>
            longer = Concat<axis = 0>(so_far, next)
            sum = ReduceSum(longer)
        }> }""")
    feeds = [{"count": np.array(count), "x": normal(1), "step": np.float32([3])} for count in (1, 4)]
    kernels = check(model, *feeds)
    assert kernels == {"ours": 1} if PASSES_CAPTURES else kernels["Loop"] == 1


def test_a_scan_is_taken_whole():
    model = parse_model("""g (float[3] start, float[t, 3] x) => (float[3] last, float[t, 3] all) {
        last, all = Scan(start, x) <num_scan_inputs = 1, body = b (float[3] s, float[3] row) =>
            (float[3] next, float[3] copy) { next = Add(s, row) copy = Tanh(next) }> }""")
    assert check(model, {"start": normal(3), "x": normal(5, 3)}) == {"ours": 1}


@pytest.mark.parametrize(
    "body",
    ["o = Relu(i)", "o = If(c) <then_branch = t () => (a) { a = Relu(i) }, else_branch = e () => (b) { b = Neg(i) }>"],
)
def test_a_sequence_map_that_is_left_still_runs(body):
    model = parse_model(f"""g (seq(float[n]) x, bool c) => (seq(float[n]) y) {{
        y = SequenceMap(x) <body = m (float[n] i) => (float[n] o) {{ {body} }}> }}""")
    check(model, {"x": [normal(2), normal(3)], "c": np.array(True)}, fallback=True)
