"""An output's stated ranges against the shapes that runs give, at every input shape within the ranges."""

import itertools
import random

import mortise
import numpy as np
import pytest
from harness import parse_model

END = 2**63 - 1


def shapes_of_runs(session, ranges):
    """The outputs' shapes for each combination of input shapes that the model can run at."""
    dims = [[range(d[0], d[1] + 1) if isinstance(d, tuple) else [d] for d in shape] for shape in ranges.values()]
    for shapes in itertools.product(*(itertools.product(*axes) for axes in dims)):
        inputs = [np.zeros(shape, port.dtype) for shape, port in zip(shapes, session.inputs, strict=True)]
        try:
            yield [output.shape for output in session.run(inputs).values()]
        except (mortise.InvalidArgumentError, mortise.ExecutionError):
            continue


def stated_and_true(model, ranges, **options):
    """For each output, the ranges that the session states and the smallest that hold."""
    session = mortise.Session(model, input_shapes=ranges, **options)
    runs = list(shapes_of_runs(session, ranges))
    for port, shapes in zip(session.outputs, zip(*runs, strict=True), strict=bool(runs)):
        if port.shape_range is not None:
            assert {len(shape) for shape in shapes} == {len(port.shape_range)}, port.name
        yield port, tuple((min(sizes), max(sizes)) for sizes in zip(*shapes, strict=False))


def assert_bounds_hold(model, ranges, **options):
    for port, true in stated_and_true(model, ranges, **options):
        for (low, high), (least, most) in zip(port.shape_range or (), true, strict=False):
            assert low <= least, (port, true)
            assert high is None or most <= high, (port, true)


class RandomGraph:
    """Matrices, and sizes that are computed from their shapes and then reshape them in turn."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.matrices, self.sizes = [], ["a", "b"], []
        for _ in range(4):
            self.sizes.append(self.dimension())
        for _ in range(6):
            self.sizes += [self.size() for _ in range(self.random.randrange(3))]
            self.matrices.append(self.matrix())

    def node(self, call, outputs=1):
        names = [f"v{len(self.lines)}_{i}" for i in range(outputs)]
        self.lines.append(f"{', '.join(names)} = {call}")
        return self.random.choice(names)

    def ints(self, *numbers):
        return self.node(f"Constant<value_ints={list(numbers)}>()")

    def number(self, *choices):
        return self.ints(self.random.choice(choices))

    def any_size(self, *constants):
        return self.number(*constants) if constants and self.random.random() < 0.4 else self.random.choice(self.sizes)

    def dimension(self):
        return self.node(f"Gather({self.node(f'Shape({self.random.choice(self.matrices)})')}, {self.number(0, 1, -1)})")

    def through_floats(self):
        factor = self.node(f"Constant<value_floats=[{self.random.choice([0.3, 0.5, 1.5, 2.0, -0.7])}]>()")
        real = self.node(f"Cast<to=1>({self.any_size()})")
        result = self.node(f"{self.random.choice(['Mul', 'Div', 'Add', 'Sub'])}({real}, {factor})")
        return self.node(f"Cast<to=7>({self.node(self.random.choice(['Floor', 'Ceil', 'Identity']) + f'({result})')})")

    def size(self):
        node, choice, x, y = self.node, self.random.choice, self.any_size(5, 9), self.any_size(-1, 0, 1, 2, 3)
        comparison = choice(["Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"])
        return choice(
            [
                self.dimension,
                self.through_floats,
                lambda: node(f"{choice(['Add', 'Sub', 'Mul', 'Min', 'Max'])}({x}, {y})"),
                lambda: node(f"Sub({x}, {y})"),
                lambda: node(f"{choice(['Div', 'Mod'])}({x}, {self.number(2, 3, -2)})"),
                lambda: node(f"Div({x}, {node(f'Max({y}, {self.ints(1)})')})"),
                lambda: node(f"{choice(['Neg', 'Abs'])}({x})"),
                lambda: node(f"Where({node(f'{comparison}({x}, {y})')}, {self.any_size(1)}, {self.any_size(4)})"),
                lambda: node(f"ReduceProd({node(f'Shape({choice(self.matrices)})')})"),
            ]
        )()

    def matrix(self):
        node, choice = self.node, self.random.choice
        x, y, axis = choice(self.matrices), choice(self.matrices), choice([0, 1])

        def natural():
            return node(f"Abs({self.any_size(0, 1, 2)})")

        def vector(*parts):
            return node(f"Concat<axis=0>({', '.join(parts)})")

        def sliced():
            start, end = self.any_size(0, 1, -1, -3, END), self.any_size(2, -1, END, -END)
            return node(f"Slice({x}, {start}, {end}, {self.ints(axis)}, {self.number(1, 1, 2, -1, -2)})")

        def counted():
            start, limit = (node(f"Squeeze({self.any_size(0, 6)})") for _ in range(2))
            steps = node(f"Range({start}, {limit}, {node(f'Squeeze({self.number(1, 2, -1)})')})")
            return node(f"Unsqueeze({node(f'Cast<to=1>({steps})')}, {self.ints(axis)})")

        def as_image(call):
            return node(f"Squeeze({node(call.format(node(f'Unsqueeze({x}, {self.ints(0, 1)})')))}, {self.ints(0, 1)})")

        window = f"kernel_shape=[{choice([1, 2])}, 2], strides=[{choice([1, 2, 3])}, 1], ceil_mode={axis}"
        scales = f"Constant<value_floats=[1.0, 1.0, {choice([0.6, 1.0, 2.0])}, 1.5]>()"
        return choice(
            [
                sliced,
                sliced,
                counted,
                lambda: node(f"Reshape({x}, {vector(*self.random.sample([natural(), self.ints(-1)], 2))})"),
                lambda: node(f"Reshape({x}, {vector(self.any_size(0), self.any_size(0))})"),
                lambda: node(f"ConstantOfShape({vector(natural(), natural())})"),
                lambda: node(f"{choice(['Expand', 'Tile'])}({x}, {vector(self.ints(1), natural())})"),
                lambda: node(f"Pad({x}, {vector(natural(), self.number(0, 1), self.number(0, 2), natural())})"),
                lambda: node(f"Concat<axis={axis}>({x}, {choice([x, y])})"),
                lambda: node(f"Split<axis={axis}, num_outputs=2>({x})", outputs=2),
                lambda: node(f"{choice(['Add', 'MatMul', 'Gemm'])}({x}, {y})"),
                lambda: node(f'Einsum<equation="ij,kj->ki">({x}, {y})'),
                lambda: node(f"{choice(['Transpose', 'Flatten<axis=0>', 'Relu'])}({x})"),
                lambda: node(f"ReduceSum({x}, {self.ints(axis)})"),
                lambda: as_image(f"MaxPool<{window}>({{}})"),
                lambda: as_image(f'Resize({{}}, "", {node(scales)})'),
            ]
        )()

    def models(self):
        """One for each matrix, so that one that cannot be computed does not hide the others."""
        body = "\n".join(self.lines)
        for name in self.matrices[2:]:
            yield parse_model(f"g (float[m,n] a, float[p,q] b) => (float[?,?] {name}) {{ {body} }}")


@pytest.mark.parametrize("seed", range(100))
def test_the_bounds_of_random_graphs_hold(seed):
    graph = RandomGraph(seed)
    lows = [graph.random.randrange(4) for _ in range(3)]
    ranges = {"a": [(lows[0], lows[0] + 4), (lows[1], lows[1] + 2)], "b": [(lows[2], lows[2] + 2), 1 + seed % 3]}
    for model in graph.models():
        try:
            assert_bounds_hold(model, ranges, optimize=seed % 4 > 0)
        except mortise.InvalidArgumentError:
            continue  # It cannot run at any shape, and is refused at once.


def one_vector(body):
    constants = "<int64[1] one = {1}, int64[1] four = {4}, int64[1] nine = {9}, int64[2] rows = {-1, 4}>"
    return parse_model(f"g (float[n] x) => (float[] y) {constants} {{ n = Shape(x) {body} }}")


@pytest.mark.parametrize(
    "body",
    [
        "q = Div(n, four) r = Mul(q, four) y = Slice(x, r, n)",
        "d = Sub(n, nine) m = Abs(d) y = ConstantOfShape(m)",
        "d = Sub(n, nine) m = Mul(d, d) y = ConstantOfShape(m)",
        "r = Mod(n, four) y = Slice(x, r, four)",
        "d = Sub(nine, n) y = Slice(x, one, d)",
        "y = Reshape(x, rows)",
        "a, b, c, y = Split<num_outputs=4>(x)",
        "r = Mod(n, four) z = ConstantOfShape(r) y = Squeeze(z)",
    ],
)
def test_sizes_that_do_not_grow_with_the_input(body):
    assert_bounds_hold(one_vector(body), {"x": [(4, 16)]})


def test_dimensions_of_one_name_need_not_be_equal():
    graph = """g (float[n] a, float[n] b) => (float[?,?] y) <int64[1] minus = {-1}> {
      sum = Add(a, b) length = Shape(a) shape = Concat<axis=0>(minus, length) y = Reshape(sum, shape) }"""
    ((port, true),) = stated_and_true(parse_model(graph), {"a": [(1, 4)], "b": [(1, 4)]})
    assert port.shape_range == true == ((1, 4), (1, 4))


def image_operator(call):
    weights = {"filters": np.ones((4, 4, 3, 3), np.float32), "theta": np.ones((1, 2, 3), np.float32)}
    constants = "<int64[1] one = {1}, int64[1] two = {2}, int64[4] pads = {0, 0, 1, 2}, int64[2] last = {2, 3}>"
    return parse_model(f"g (float[n,4,h,w] x) => (float[] y) {constants} {{ {call} }}", weights=weights)


@pytest.mark.parametrize(
    "call",
    [
        'y = Conv<auto_pad="SAME_UPPER", strides=[2,3]>(x, filters)',
        "y = ConvTranspose<strides=[2,2]>(x, filters)",
        "y = AveragePool<kernel_shape=[2,2], strides=[3,2], pads=[1,1,1,1], ceil_mode=1>(x)",
        "y = DepthToSpace<blocksize=2>(x)",
        "y = ArgMax<axis=2, keepdims=0>(x)",
        "y, i = TopK<axis=3>(x, two)",
        'y = Pad(x, pads, "", last)',
        'y = Einsum<equation="...ij,...kj">(x, x)',
        "a, y = Split<axis=1, num_outputs=2>(x)",
        "s = Shape(x) n = Shape<end=1>(x) r = Concat<axis=0>(n, one, one) t = Tile(theta, r)"
        "  g = AffineGrid(t, s) y = GridSample(x, g)",
        # How PyTorch's exporter orders the pads.
        "s = Shape(x) p = Concat<axis=0>(s, pads) m = Constant<value_ints=[-1,2]>() r = Reshape(p, m)"
        "  t = Transpose(r) f = Constant<value_ints=[-1]>() q = Reshape(t, f) y = Pad(x, q)",
    ],
)
def test_one_operator_has_tight_bounds(call):
    ((port, true),) = stated_and_true(image_operator(call), {"x": [(1, 2), 4, (2, 6), (3, 5)]})
    assert port.shape_range == true


CONVNET = parse_model(
    """g (float[n,3,h,w] x) => (float[?,?] scores, float[?,?,?] boxes, float[?,?,?,?] mask, float[?,?,?,?] doubled)
    <int64[1] minus = {-1}, int64[1] four = {4}, float[1] two = {2}, int64[2] front = {0, 0}> {
      c = Conv<strides=[2,2], pads=[1,1,1,1]>(x, filters)
      r = Relu(c)
      p = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(r)
      pooled = GlobalAveragePool(p)
      batch = Shape<end=1>(x)
      flat_shape = Concat<axis=0>(batch, minus)
      flat = Reshape(pooled, flat_shape)
      scores = Gemm(flat, classes)
      box_shape = Concat<axis=0>(batch, minus, four)
      boxes = Reshape(p, box_shape)
      kept = Shape<end=2>(p)
      image = Shape<start=2>(x)
      full = Concat<axis=0>(kept, image)
      mask = Resize(p, "", "", full)
      small = Shape<start=2>(p)
      real = Cast<to=1>(small)
      twice = Mul(real, two)
      floor = Floor(twice)
      whole = Cast<to=7>(floor)
      sizes = Concat<axis=0>(kept, whole)
      doubled = Resize(p, "", "", sizes)
    }""",
    weights={"filters": np.ones((8, 3, 3, 3), np.float32), "classes": np.ones((8, 5), np.float32)},
)

# A decoder's layer as exporters write it, with a mask of its own shape and a cache of past keys.
TRANSFORMER = parse_model(
    """g (int64[b,s] ids, float[b,2,p,4] past, float[b,t] mask)
    => (float[?,?,?] y, float[?,?,?,?] present, float[?,?,?] last)
    <int64[1] minus = {-1}, int64[1] two = {2}, int64[1] one = {1}, int64[1] eight = {8}, int64[2] middle = {1, 2},
     int64[2] rows = {-1, 8}, int64 step = {1}, int64[1] end = {9223372036854775807}> {
      shape = Shape(ids)
      length = Gather(shape, one)
      before = Shape<start=2, end=3>(past)
      total = Add(before, length)
      from = Squeeze(before)
      to = Squeeze(total)
      positions = Range(from, to, step)
      words = Gather(table, ids)
      places = Gather(table, positions)
      hidden = Add(words, places)
      flat = Reshape(hidden, rows)
      projected = MatMul(flat, weight)
      head_shape = Concat<axis=0>(shape, two, minus)
      heads = Reshape(projected, head_shape)
      query = Transpose<perm=[0,2,1,3]>(heads)
      present = Concat<axis=2>(past, query)
      keys = Transpose<perm=[0,1,3,2]>(present)
      scores = MatMul(query, keys)
      wide = Unsqueeze(mask, middle)
      masked = Add(scores, wide)
      weights = Softmax(masked)
      mixed = MatMul(weights, present)
      joined = Transpose<perm=[0,2,1,3]>(mixed)
      out_shape = Concat<axis=0>(minus, length, eight)
      out = Reshape(joined, out_shape)
      sum = Add(out, hidden)
      y = LayerNormalization(sum, scale)
      last = Slice(y, minus, end, one)
    }""",
    weights={
        name: np.ones(shape, np.float32) for name, shape in {"table": (16, 8), "weight": (8, 8), "scale": 8}.items()
    },
)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    ("model", "ranges"),
    [
        (CONVNET, {"x": [(1, 3), 3, (5, 11), (8, 13)]}),
        (TRANSFORMER, {"ids": [(1, 3), (1, 4)], "past": [(1, 3), 2, (0, 2), 4], "mask": [(1, 3), (1, 6)]}),
    ],
    ids=["convnet", "transformer"],
)
def test_ordinary_models_have_tight_bounds(model, ranges, optimize):
    for port, true in stated_and_true(model, ranges, optimize=optimize):
        assert port.shape_range == true, port.name


def test_the_width_of_a_range_costs_nothing():
    session = mortise.Session(CONVNET, input_shapes={"x": [(1, 10**9), 3, (4, 2**20), (4, 2**20)]})
    assert session.outputs[1].shape_range == ((1, 10**9), (2, 2**37), (4, 4))


def test_a_dimension_without_a_bound_leaves_the_others_theirs():
    session = mortise.Session(CONVNET, input_shapes={"x": [(1, 8), 3, None, 8]})
    assert session.outputs[0].max_bytes == 8 * 5 * 4
    assert session.outputs[1].max_bytes is None
