"""Element-wise nodes in one pass, the elementary functions, and activations that a convolution takes in."""

import itertools

import numpy as np

SPECIAL = [0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 2.5, 3, -3, 1e-42, 88.7, -100, 1e30, -3e38, np.inf, -np.inf, np.nan]


def softplus(x):
    return np.logaddexp(x, 0)


FUNCTIONS = {
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Exp": np.exp,
    "Floor": np.floor,
    "Log": np.log,
    "Mish": lambda x: x * np.tanh(softplus(x)),
    "Reciprocal": np.reciprocal,
    "Round": np.round,
    "Sign": np.sign,
    "Sin": np.sin,
    "Softplus": softplus,
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "ThresholdedRelu": lambda x: np.where(x <= 1, 0, x),
}


def assert_within_ulps(cases, expected, ulps):
    result = cases.run("--require", "aicore")
    assert result.status == 0, result.stderr
    for name, got, wanted in zip(cases.outputs, result.outputs, expected, strict=True):
        rounded = wanted.astype(np.float32)
        np.testing.assert_allclose(got, rounded, rtol=ulps * 2.0**-23, atol=2e-43, err_msg=cases.calls[name])


def test_functions_are_within_a_few_units_in_the_last_place(cases):
    any_float = cases.rng.integers(0, 2**32, 20000, np.uint32).view(np.float32)
    quarter_turns = np.arange(0, 200000, 7) * (np.pi / 2)
    with np.errstate(all="ignore"):
        x = np.concatenate([SPECIAL, any_float, quarter_turns, np.linspace(-110, 110, 20001)]).astype(np.float32)
        name = cases.input(x)
        for function in FUNCTIONS:
            cases.output(function, name)
        assert_within_ulps(cases, [function(x.astype(np.float64)) for function in FUNCTIONS.values()], 3)


def test_pow(cases):
    bases = np.concatenate([SPECIAL, np.exp(cases.array([200]) * 3)]).astype(np.float32)[:, None]
    exponents = np.concatenate([SPECIAL, cases.array([50]) * 10]).astype(np.float32)
    cases.output("Pow", cases.input(bases), cases.input(exponents))
    cases.output("Pow", cases.input(bases), cases.scalar(3))
    with np.errstate(all="ignore"):
        assert_within_ulps(cases, [bases.astype(np.float64) ** exponents, bases.astype(np.float64) ** 3], 2)


def test_operators_with_several_inputs(cases):
    special = np.array(SPECIAL, np.float32)
    for op in ("Max", "Min"):
        cases.output(op, cases.input(special[:, None]), cases.input(special))
    for op, source in itertools.product(("Max", "Min", "Sum", "Mean"), (cases.input, cases.nhwc)):
        cases.output(op, source([2, 5, 3, 7]))
        cases.output(op, cases.input([]), cases.input([5, 1, 1]), source([2, 5, 3, 7]), cases.input([3, 7]))
    for shape, source in itertools.product(([], [19, 1, 1], [7], [2, 19, 3, 7]), (cases.input, cases.nhwc)):
        cases.output("PRelu", source([2, 19, 3, 7]), cases.constant(shape))
    for shape in ([], [3, 1], [2, 19, 3, 7], [4, 1, 1, 1, 1]):
        cases.output(
            "Where", cases.input(np.asarray(cases.array(shape) > 0)), cases.input([2, 19, 3, 7]), cases.scalar(-1)
        )
    cases.output("Selu", cases.input([33]))
    cases.check_against_other_stores()


def test_a_graph_with_one_result_is_one_group(cases):
    shapes = ([2, 19, 5, 7], [1, 3, 40, 50], [1, 1100, 2, 3], [3, 1, 1, 1], [1, 64, 70, 70], [1, 4, 0, 3])
    for shape, source in itertools.product(shapes, (cases.input, cases.nhwc)):
        x = source(shape) if all(shape) else cases.input(shape)
        alpha = cases.op("Exp", cases.input([shape[1], 1, 1]))
        wave = cases.op("Pow", cases.op("Sin", cases.op("Mul", alpha, x)), cases.scalar(2))
        snake = cases.op("Add", x, cases.op("Mul", cases.op("Reciprocal", alpha), wave))
        mask = cases.op("Mul", cases.input([shape[0], 1, shape[2], 1]), cases.input([1, 1, 1, shape[3]]))
        cases.output("Sub", cases.op("Tanh", mask), cases.op("Mul", snake, snake))
    cases.check_against_other_stores()
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"FusedElementwise": 11 * len(cases.outputs)}


def test_values_that_are_read_elsewhere_end_a_group(cases):
    x = cases.input([5, 21], dynamic=True)
    cases.output("Neg", cases.op("Abs", x))
    shared = cases.op("Add", cases.op("Tanh", cases.outputs[0]), x)
    cases.output("Mul", cases.op("Softmax", shared), cases.op("Relu", shared))
    long = x
    for _ in range(40):
        long = cases.op("Add", cases.op("Cos", long), x)
    cases.output("Sigmoid", long)
    cases.check()


def test_a_convolution_takes_in_a_spelled_out_activation(cases):
    def hard_swish(x):
        gate = cases.op("Clip", cases.op("Add", x, cases.scalar(3)), cases.scalar(0), cases.scalar(6))
        return cases.op("Div", cases.op("Mul", x, gate), cases.scalar(6))

    def scaled_gate(x):
        gate = cases.op("Clip", cases.op("Add", cases.scalar(1), x), cases.scalar(0), cases.scalar(4))
        return cases.op("Mul", cases.op("Div", gate, cases.scalar(4)), x)

    activations = (hard_swish, scaled_gate, lambda x: cases.op("Relu", x), lambda x: cases.op("Mish", x))
    filters = (([16, 16, 1, 1], 1), ([16, 16, 3, 3], 1), ([16, 1, 3, 3], 16))
    for activation, (weights, group) in itertools.product(activations, filters):
        conv = cases.op("Conv", cases.input([1, 16, 20, 20]), cases.constant(weights), group=group)
        y = activation(cases.op("Add", cases.op("Mul", cases.constant([1]), conv), cases.constant([1])))
        cases.output("Sub", cases.op("Mul", cases.constant([1]), y), cases.constant([1]))
    cases.check_against_other_stores()
    assert {group: len(ops) for group, ops in cases.groups().items()} == {"FusedConv": len(cases.lines)}


def test_a_slope_that_does_not_broadcast_is_an_error(cases):
    cases.output("PRelu", cases.input([2, 3], dynamic=True), cases.input([4, 2, 3], dynamic=True))
    assert cases.run("--require", "aicore").status != 0


def test_adding_and_subtracting_a_large_number_still_rounds(cases):
    large = cases.scalar(3 * 2**22)
    magnitude = cases.op("Abs", cases.op("MatMul", cases.input([2, 5]), cases.constant([5, 4])))
    cases.output("Sub", cases.op("Add", magnitude, large), large)
    cases.check_against_other_stores()
