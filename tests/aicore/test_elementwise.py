import itertools

import numpy as np

UNARY = [
    *((name, {}) for name in ["Abs", "Erf", "Gelu", "HardSwish", "Neg", "Relu", "Sigmoid", "Sqrt", "Tanh"]),
    ("Gelu", {"approximate": "tanh"}),
    ("HardSigmoid", {"alpha": 0.25, "beta": 0.375}),
    ("LeakyRelu", {"alpha": 0.125}),
]


def test_unary_operators_are_accurate_everywhere(cases):
    magnitudes = np.concatenate([np.linspace(0, 12, 4001), np.logspace(-30, 12, 400), [np.inf, np.nan]])
    x = cases.input(np.concatenate([magnitudes, -magnitudes]).astype(np.float32))
    for name, attributes in UNARY:
        cases.output(name, x, **attributes)
    got = cases.run("--require", "aicore").outputs
    for (name, _), actual, wanted in zip(UNARY, got, cases.reference(21), strict=True):
        # Some units in the last place. These three cancel near their zeros, as their float32 definitions do.
        atol = 1e-6 if name in ("Gelu", "HardSigmoid", "HardSwish") else 1e-37
        np.testing.assert_allclose(actual, wanted, rtol=1e-6, atol=atol, err_msg=name)


def test_unary_operators_at_any_size(cases):
    for shape in ([], [0, 3], [1], [3, 37], [300, 301]):
        cases.output("Tanh", cases.input(shape))
    cases.check()


def test_squares(cases):
    cases.output("Pow", cases.input([3, 37]), cases.scalar(2))
    cases.output("Pow", cases.op("Sub", cases.input([70, 37]), cases.input([37])), cases.scalar(2))
    cases.check()


def test_clip(cases):
    x = cases.input(np.array([-np.inf, -2, 0, 0.5, 7, np.inf, np.nan], np.float32))
    cases.output("Clip", x, cases.scalar(0), cases.scalar(6))
    cases.output("Clip", x, cases.scalar(2), cases.scalar(1))
    cases.output("Clip", x, '""', cases.scalar(1))
    cases.output("Clip", x)
    cases.check()


def test_clip_by_attributes(cases):
    cases.output("Clip", cases.input([40]), min=-0.5, max=0.25)
    cases.check(opset=10)


def test_broadcasting(cases):
    pairs = [([], []), ([3, 19], []), ([2, 3, 19], [19]), ([2, 1, 19], [5, 1]), ([0, 4], [1, 4]), ([90, 1001], [90, 1])]
    for name, (a, b) in itertools.product(["Add", "Sub", "Mul", "Div"], pairs):
        cases.output(name, cases.input(a), cases.input(b))
        cases.output(name, cases.input(b), cases.input(a))
    cases.check()


def test_broadcasting_against_channels_last(cases):
    for other in ([], [5, 1, 1], [2, 5, 1, 1], [4], [3, 4], [5, 3, 4], [2, 5, 3, 4], [2, 1, 3, 1], [6, 1, 1, 1, 1]):
        cases.output("Sub", cases.nhwc([2, 5, 3, 4]), cases.input(other))
        cases.output("Sub", cases.constant(other), cases.nhwc([2, 5, 3, 4]))
    cases.output("Sub", cases.nhwc([2, 5, 1, 4]), cases.input([2, 1, 3, 1]))
    cases.check()


def test_batch_norm(cases):
    for shape, source in [([2, 19, 5, 3], cases.input), ([2, 19, 5, 3], cases.nhwc), ([4, 3], cases.input)]:
        cases.output("Relu", cases.batch_norm(source(shape), shape[1]))
        cases.outputs.append(cases.batch_norm(source(shape), shape[1]))
    cases.check()


def test_gated_activations_are_fused(cases):
    for gate in ("Sigmoid", "HardSigmoid", "Tanh"):
        x = cases.op("Add", cases.input([3, 19]), cases.input([19]))
        cases.output("Mul", cases.op(gate, x), x)
    cases.check()
    assert cases.groups() == {
        "FusedElementwise": ["Add", "Sigmoid", "Mul", "Add", "HardSigmoid", "Mul", "Add", "Tanh", "Mul"]
    }


def test_transpose(cases):
    for perm, source in itertools.product(itertools.permutations(range(4)), (cases.input, cases.nhwc)):
        cases.output("Transpose", source([2, 21, 5, 9]), perm=list(perm))
    for shape in ([], [7], [1, 7], [0, 3], [300, 259], [2, 1, 3, 1, 4, 5]):
        cases.output("Transpose", cases.input(shape))
    cases.check()


def test_concat(cases):
    for axis, source in itertools.product(range(-1, 3), (cases.input, cases.nhwc)):
        shapes = [[2, 3, 4, 5] for _ in range(3)]
        shapes[1][axis], shapes[2][axis] = 0, 19
        cases.output("Concat", source(shapes[0]), *map(cases.input, shapes[1:]), axis=axis)
    cases.check()
