import itertools

import numpy as np
import pytest

MATMULS = [
    ([7, 33], [33, 17]),
    ([2, 3, 50, 64], [64, 200]),
    ([230, 2100], [2100, 70]),  # Several blocks of rows and of depth.
    ([1, 600], [600, 515]),
    ([5], [5, 3]),
    ([4, 5], [5]),
    ([5], [5]),
    ([5], [2, 5, 3]),
    ([2, 1, 70, 40], [3, 40, 90]),
    ([3, 1, 70], [3, 70, 90]),
    ([3, 4, 1], [3, 1, 6]),
    ([3, 0], [0, 4]),
    ([2, 3, 0], [2, 0, 4]),
    ([0, 3], [3, 4]),
]


def test_matmul(cases):
    for (a, b), source in itertools.product(MATMULS, (cases.constant, cases.input)):
        cases.output("MatMul", cases.input(a), source(b))
    cases.check()


def test_every_size_of_tile(cases):
    for rows, columns in itertools.product(range(1, 8), (3, 8, 13, 16, 29, 40, 64, 65)):
        cases.output("MatMul", cases.input([rows, 9]), cases.constant([9, columns]))
    cases.check()


def test_few_rows_across_several_panels_and_blocks(cases):
    for rows, (depth, columns) in itertools.product((1, 2), [(9, 256), (1100, 603)]):
        y = cases.op("MatMul", cases.input([rows, depth]), cases.constant([depth, columns]))
        cases.output(
            "Abs", cases.op("Add", cases.op("Add", y, cases.constant([columns])), cases.input([rows, columns]))
        )
    cases.check()


def test_gemm(cases):
    addends = [None, [], [21], [1, 21], [9, 1], [9, 21]]
    for trans_a, trans_b, c, source in itertools.product((0, 1), (0, 1), addends, (cases.constant, cases.input)):
        operands = [cases.input([14, 9] if trans_a else [9, 14]), source([21, 14] if trans_b else [14, 21])]
        operands += [] if c is None else [source(c)]
        for alpha, beta in [(1.0, 1.0), (-0.5, 2.0)]:
            y = cases.op("Gemm", *operands, transA=trans_a, transB=trans_b, alpha=alpha, beta=beta)
            cases.output("Relu", cases.op("Add", y, cases.input([9, 21])))
    cases.check()


def test_bias_residual_and_activation_are_fused(cases):
    for residual in ([2, 9, 40], [2, 1, 40]):
        y = cases.op("MatMul", cases.input([2, 9, 1100], dynamic=True), cases.constant([1100, 40]))
        y = cases.op("Add", cases.constant([40]), y)
        cases.output("Gelu", cases.op("Add", y, cases.op("Neg", cases.input(residual, dynamic=True))))
    cases.check()
    assert cases.groups() == {"FusedProduct": ["MatMul", "Add", "Add", "Gelu"] * 2}


def test_operands_that_are_used_twice(cases):
    x, weights = cases.op("Neg", cases.input([90, 90])), cases.constant([90, 90])
    cases.output("Neg", cases.op("Relu", cases.op("Add", cases.op("MatMul", x, weights), x)))
    cases.output("Add", cases.op("MatMul", cases.input([90, 90]), weights), weights)
    cases.output("Relu", cases.op("Gemm", cases.input([90, 90]), weights, weights))
    cases.check()


def test_a_value_that_is_read_elsewhere_ends_the_group(cases):
    cases.output("MatMul", cases.input([3, 4]), cases.constant([4, 5]))
    cases.output("Relu", cases.outputs[0])
    cases.check()
    assert cases.groups() == {}


@pytest.mark.parametrize("cube", ["Pow", "Mul"])
def test_gelu_by_tanh_is_recognised_in_parts(cases, cube):
    for coefficient in (0.044715, 0.05):
        x = cases.op("MatMul", cases.input([3, 8]), cases.constant([8, 20]))
        y = cases.op("Pow", x, cases.scalar(3)) if cube == "Pow" else cases.op("Mul", cases.op("Mul", x, x), x)
        y = cases.op("Add", x, cases.op("Mul", y, cases.scalar(coefficient)))
        y = cases.op("Tanh", cases.op("Mul", y, cases.scalar((2 / np.pi) ** 0.5)))
        cases.output("Mul", cases.op("Mul", x, cases.scalar(0.5)), cases.op("Add", y, cases.scalar(1)))
    for got, wanted in zip(cases.run().outputs, cases.reference(21), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)
    assert len(cases.groups()["FusedProduct"]) == len(cases.lines) // 2


def test_a_table_too_large_to_fold_is_packed_without_its_transpose(cases):
    table = cases.constant([66_000, 256])
    cases.output("MatMul", cases.input([2, 256]), cases.op("Transpose", table))
    cases.check()
    assert cases.groups() == {"FusedProduct": ["Transpose", "MatMul"]}


def attention(cases, batch, heads, queries, keys, size, mask, style):
    """`eager` scales the scores, as a model's own code does. `sdpa` is scaled_dot_product_attention as exported."""
    q = cases.op("Transpose", cases.input([batch, queries, heads, size], dynamic=True), perm=[0, 2, 1, 3])
    k = cases.op("Transpose", cases.input([batch, keys, heads, size], dynamic=True), perm=[0, 2, 3, 1])
    v = cases.op("Transpose", cases.input([batch, keys, heads, size + 1], dynamic=True), perm=[0, 2, 1, 3])
    if style == "eager":
        scores = cases.op("Div", cases.op("MatMul", q, k), cases.scalar(size**0.5))
    else:
        scores = cases.op("MatMul", *(cases.op("Mul", x, cases.scalar(size**-0.25)) for x in (q, k)))
    if mask is not None:
        scores = cases.op("Add", scores, cases.input(mask, dynamic=True))
    weights = cases.op("Softmax", scores, axis=-1)
    if style == "sdpa":
        weights = cases.op("Where", cases.op("IsNaN", weights), cases.scalar(0), weights)
    cases.output("Transpose", cases.op("MatMul", weights, v), perm=[0, 2, 1, 3])


@pytest.mark.parametrize("style", ["eager", "sdpa"])
def test_attention_is_one_group(cases, style):
    causal = np.triu(np.full([7, 7], -np.inf, np.float32))  # The first query may attend to nothing.
    attention(cases, 2, 3, 7, 7, 8, causal, style)
    attention(cases, 2, 4, 70, 53, 32, [2, 1, 1, 53], style)
    attention(cases, 1, 1, 200, 130, 20, None, style)
    attention(cases, 1, 2, 1, 9, 5, [3, 2, 1, 1], style)
    attention(cases, 2, 3, 2, 150, 70, [2, 1, 2, 150], style)
    attention(cases, 1, 1, 1, 1, 1, [], style)
    cases.check()
    assert len(cases.groups()["Attention"]) == len(cases.lines)


def test_attention_with_shared_keys_and_no_transposes(cases):
    weights = cases.op("Softmax", cases.op("MatMul", cases.input([2, 3, 5, 4]), cases.input([4, 6])))
    cases.output("MatMul", weights, cases.input([2, 1, 6, 7]))
    weights = cases.op("Softmax", cases.op("MatMul", cases.input([3, 1, 20]), cases.input([3, 20, 90])))
    cases.output("MatMul", weights, cases.op("Transpose", cases.input([3, 7, 90]), perm=[0, 2, 1]))
    cases.check()
    assert cases.groups() == {"Attention": ["MatMul", "Softmax", "MatMul", "MatMul", "Softmax", "Transpose", "MatMul"]}


def test_softmax_across_queries_is_no_attention(cases):
    weights = cases.op("Softmax", cases.op("MatMul", cases.input([2, 5, 4]), cases.input([2, 4, 6])), axis=1)
    cases.output("MatMul", weights, cases.input([2, 6, 7]))
    cases.check()
    assert cases.groups() == {}


def test_gemm_takes_a_left_side_of_any_rank(cases):
    for rows in ([], [2, 3], [2, 1, 4]):
        for make in (cases.constant, cases.input):
            a = cases.input([*rows, 7], dynamic=True)
            cases.output("Gemm", a, make([5, 7]), make([*rows[-1:], 1]), transB=1, alpha=0.5, beta=2.0)
            cases.output("Relu", cases.op("Gemm", a, make([7, 5]), make([5])))
    cases.check(opset=29)


def test_an_embedding_table_that_is_the_transpose_of_large_weights(cases):
    """The host folds nothing over 64 MiB."""
    weights = cases.rng.random([65, 2**18 - 3], np.float32)
    indices = np.int64([[0, 17], [-1, 2**18 - 20]])
    table = cases.op("Transpose", cases.constant(weights))
    cases.output("Gather", table, cases.input(indices))
    result = cases.run("--require", "aicore")
    np.testing.assert_array_equal(result.outputs[0], weights.T[indices])
    assert cases.groups() == {"TransposedGather": ["Transpose", "Gather"]}
