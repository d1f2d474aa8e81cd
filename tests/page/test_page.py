"""The page of `explain --html`, used with a mouse and a keyboard in headless Chromium."""

import itertools

import pytest
from harness import parse_model
from onnx import TensorProto, helper

OPERATORS = ".box.node text:first-of-type"
RANKED = "#ranking .line b:first-child"
PICKED = ".box.match title"


def contains(outer, inner):
    return all(
        outer[low] <= inner[low] and inner[high] <= outer[high] for low, high in (("x", "right"), ("y", "bottom"))
    )


def framed(page, frames):
    """The names of the nodes in each frame."""
    boxes = list(zip(page.texts(".box.node title"), page.rects(".box.node .body"), strict=True))
    return [[name for name, box in boxes if contains(frame, box)] for frame in page.rects(f"{frames} rect")]


def wiring(page):
    """The arrows, as pairs of names, followed through the connectors between columns."""
    drawing = page.evaluate("JSON.parse(document.getElementById('data').textContent).drawing")
    boxes, titles = drawing["boxes"], page.texts(".box title")
    arrows = [(arrow["from"], arrow["to"]) for arrow in drawing["arrows"]]
    assert page.each(".arrow", "element.getTotalLength() > 0") == [True] * len(arrows)
    sources = {boxes[to]["label"]: source for source, to in arrows if boxes[to]["kind"] == "exit"}

    def name(box):
        if boxes[box]["kind"] == "entry":
            return name(sources[boxes[box]["label"]])
        return titles[box] if boxes[box]["kind"] == "node" else boxes[box]["label"]

    return {(name(source), name(to)) for source, to in arrows if boxes[to]["kind"] != "exit"}


def ladder(length):
    """Each node reads the one before it, and every tenth the input too."""
    nodes = []
    for i in range(1, length + 1):
        op, inputs = ("Add", [f"v{i - 1}", "v0"]) if i % 10 == 0 else ("Atan", [f"v{i - 1}"])
        nodes.append(helper.make_node(op, inputs, [f"v{i}"], f"n{i}"))
    first, last = ([helper.make_tensor_value_info(f"v{i}", TensorProto.FLOAT, [2])] for i in (0, length))
    return helper.make_model(helper.make_graph(nodes, "g", first, last), opset_imports=[helper.make_opsetid("", 21)])


def test_nodes_are_wired_coloured_by_store_and_outlined_by_group(show, mixed):
    page = show(*mixed)
    assert page.texts(OPERATORS) == ["Gemm", "Relu", "Relu", "Tan", "Relu"]
    chain = ["x", "product", "first", "second", "wave", "y"]
    assert wiring(page) == {*itertools.pairwise(chain), ("w", "product"), ("d", "wide"), ("wide", "e")}
    product, first, second, wave, wide = page.each(".box.node .body", "getComputedStyle(element).fill")
    assert (first, wave) == (second, wide) and len({product, first, wave}) == 3
    assert framed(page, ".frame.group") == [["first", "second"]]


def test_it_leads_with_what_the_store_should_add(show, mixed):
    page = show(*mixed)
    assert page.each("#store", "element.value") == ["npu"]
    assert "5.6% of the estimated operations" in page.texts("#lead")[0]
    assert page.texts(RANKED) == ["Gemm", "Relu", "Tan"]
    product, relu, _ = page.texts("#ranking .cause")
    assert product == "not listed"
    assert relu.startswith("refused because ") and "float64" in relu

    page.click("#ranking button", 1)
    assert page.texts(PICKED) == ["wide"]
    page.each("#store", "{ element.value = 'aicpu'; element.dispatchEvent(new Event('change')) }")
    assert page.texts(RANKED) == page.texts(PICKED) == []
    assert "--prefer aicpu" in page.texts("#not-asked")[0]


def test_a_profile_puts_time_on_the_nodes(show, mixed, trace):
    page = show(*mixed, "--profile", trace)
    assert "20.0% of the measured time" in page.texts("#lead")[0]
    assert page.texts(RANKED) == ["Tan", "Gemm", "Relu"]
    assert page.texts(".box .time") == ["20 µs", "20 µs", "20 µs", "130 µs", "10 µs"]
    page.click(".box.node", 1)
    assert "20 µs (10.0%), its share of the group's 40 µs" in page.texts("#details dd")


def test_a_click_shows_shapes_formats_and_refusals(show, mixed):
    page = show(*mixed)
    page.click(".box.node")
    (details,) = page.texts("#details:not([hidden])")
    for fact in ("aicore", "float32[16,32]", "float32[8,32]", "ND, in host memory", "it does not list Gemm"):
        assert fact in details
    page.click("#details .link")
    assert page.texts("#node-name") == page.texts(".box.selected title") == ["first"]
    assert "copied host → npu:" in page.texts("#details")[0]
    page.press("Escape")
    assert page.texts("#details:not([hidden]), .box.selected") == []


def test_search_picks_out_nodes_and_steps_through_them(show, mixed):
    page = show(*mixed)
    page.press("/")
    page.type("RELU")
    assert page.texts(PICKED) == ["first", "second", "wide"]
    for name in ("first", "second", "wide", "first"):
        page.press("Enter")
        assert page.texts("#node-name") == [name]
    page.press("Escape")
    page.type("float64")
    assert page.texts(PICKED) == ["wide"]


def test_it_pans_and_zooms_about_the_pointer(show, mixed):
    page = show(*mixed)
    start = page.rects(".box.node .body")[0]
    x, y = round(start["x"]) + 1, round(start["y"]) + 1
    for kind, shift in (("mousePressed", 0), ("mouseMoved", 30), ("mouseReleased", 30)):
        page.mouse(kind, x + shift, y + shift)
    moved = page.rects(".box.node .body")[0]
    assert (moved["x"], moved["y"]) == pytest.approx((start["x"] + 30, start["y"] + 30), abs=0.1)
    assert page.texts(".box.selected") == []

    page.mouse("mouseWheel", x + 30, y + 30, button="none", deltaX=0, deltaY=-200)
    zoomed = page.rects(".box.node .body")[0]
    assert zoomed["width"] > 1.4 * start["width"]
    assert (zoomed["x"], zoomed["y"]) == pytest.approx((moved["x"], moved["y"]), abs=1)
    page.click("#fit")
    assert page.rects(".box.node .body")[0] == start


def test_names_stay_text(show, save):
    names = ["../a/b.c", '</script><img src=x onerror="console.log(1)">', "<!--<script>", '"]; x -> {\\', "&amp;"]
    names += ["@DATA@ @SCRIPTS@ $& \\N", "line\nbreak\u2028\0", "__proto__", "n" * 300, "bad ZZ"]
    model = ladder(len(names))
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    model.graph.node[-1].output[0] = model.graph.output[0].name = names[1]
    path = save(model)
    path.write_bytes(path.read_bytes().replace(b"ZZ", b"\xff\xfe"))
    names[-1] = "bad \ufffd\ufffd"

    page = show(path.rename(path.with_name("<b>.onnx")))
    assert page.texts("h1") == ["<b>.onnx"]
    assert page.texts(".box.node title") == names
    for position, name in enumerate(names):
        page.click(".box.node", position)
        assert page.texts("#node-name") == [name]
        assert page.each("#details", "element.scrollWidth <= element.clientWidth") == [True]
    assert page.texts("img") == []


def test_folded_nodes_and_shape_arithmetic_are_found_but_not_drawn(show, save):
    graph = """
        g (float[N,4] x, float[M] z) => (float[N,4] y) <float two = {2}> {
            [constant] root = Sqrt(two)
            [measure] dims = Shape(x)
            [view] v = Reshape(z, dims)
            [scale] y = Pow(v, root)
        }"""
    page = show(save(graph))
    assert wiring(page) == {("z", "view"), ("view", "scale"), ("scale", "y")}
    assert "Not drawn: 1 folded, 1 of shape arithmetic" in page.texts("#census")[0]
    page.click("#search")
    page.type("sqrt")
    page.click("#results button")
    assert page.texts("#node-name") == ["constant"]
    assert "folded, or not needed" in page.texts("#details dd")


def test_bodies_are_framed_and_lead_to_their_node(show, save):
    graph = """
        g (float[2] x, int64 n, bool go) => (float[2] y) {
            [loop] y = Loop(n, go, x) <body = b (int64 i, bool more, float[2] state) => (bool more, float[2] next) {
                [choice] next = If(more) <
                    then_branch = t () => (float[2] r) { [yes] r = Tan(state) },
                    else_branch = e () => (float[2] r) { [no] r = Atan(x) }>
            }>
        }"""
    page = show(save(graph))
    frames = dict(zip(page.texts(".frame text"), framed(page, ".frame"), strict=True))
    assert frames == {"Loop: body": ["yes", "no", "choice"], "If: then": ["yes"], "If: else": ["no"]}
    assert {("state", "yes"), ("x", "no"), ("yes", "choice"), ("no", "choice"), ("choice", "loop")} < wiring(page)


def test_a_model_without_nodes(show, save):
    page = show(save(parse_model("g (float[2] x) => (float[2] x) {}")))
    assert wiring(page) == {("x", "x")}


def test_thousands_of_nodes_fit_the_window_and_keep_their_wiring(show, save):
    length = 4000
    page = show(save(ladder(length)))
    chain = ["v0", *(f"n{i}" for i in range(1, length + 1)), f"v{length}"]
    assert wiring(page) == {*itertools.pairwise(chain), *(("v0", name) for name in chain[10:-1:10])}
    (canvas,), (scene,) = page.rects("#canvas"), page.rects("#scene")
    assert contains(canvas, scene)
    assert scene["width"] * scene["height"] > canvas["width"] * canvas["height"] / 2

    page.press("/")
    page.type("n3456")
    page.press("Enter")
    (found,) = page.rects(".box.selected")
    assert contains(page.rects("#canvas")[0], found) and found["width"] > 100


def test_a_connector_leads_to_its_other_end(show, save):
    page = show(save(ladder(40)))
    page.click(".box.exit")
    assert page.texts(".box.entry.selected text") == page.texts(".box.exit text")[:1]
