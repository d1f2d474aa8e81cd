"""Memory that is no longer needed is freed, and used again."""

import numpy as np
import onnx
import pytest
from harness import BUILD, parse_model

STEPS, MEBIBYTES = 100, 4
PEAK = """
    import re, sys, numpy, mortise
    peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
    mortise.run_op("Neg", 1.0)
    before = peak()
    y = mortise.Session(sys.argv[1], threads=1).run([numpy.zeros(1, sys.argv[2])])["y"]
    print(peak() - before, y.min(), y.max())
"""


@pytest.mark.parametrize(
    ("step", "element", "dtype"),
    [
        ("v{j} = Neg(v{i})", "float", "float32"),
        ("v{j} = Neg(v{i})", "float16", "float16"),
        ("a{i} = Neg(v{i}) b{i} = Add(a{i}, a{i}) v{j} = Sub(b{i}, a{i})", "float", "float32"),
        ("n{i} = Neg(v{i}) v{j} = CastLike(n{i}, x)", "float", "float32"),
    ],
)
def test_folding_keeps_no_step_that_it_is_done_with(python, tmp_path, step, element, dtype):
    steps = " ".join(step.format(i=i, j=i + 1) for i in range(STEPS))
    graph = f"g ({element}[1] x) => ({element}[n] y) {{ {steps} y = Add(x, v{STEPS}) }}"
    onnx.save(parse_model(graph, weights={"v0": np.ones(MEBIBYTES << 18, dtype)}), tmp_path / "model.onnx")
    growth, least, most = map(float, python(PEAK, tmp_path / "model.onnx", dtype).stdout.split())
    assert least == most == 1
    assert growth < 15 * MEBIBYTES


def test_a_late_refusal_does_not_pack_the_weights_again(python, tmp_path):
    script = """
        import re, sys, numpy, mortise
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
        session = mortise.Session(sys.argv[1], threads=1, plugin_dirs=sys.argv[2], store_options={"counting.refuse": 5})
        session.run([numpy.ones((3, 1), "f")])
        before = peak()
        y = session.run([numpy.ones((5, 1), "f")])["y"]
        print(peak() - before, y.max(), session.statistics()["fallbacks"])
    """
    weights = {f"w{i}": np.eye(1024, dtype=np.float32) for i in range(16)} | {"ones": np.ones((1, 1024), np.float32)}
    layers = " ".join(f"v{i + 1} = MatMul(v{i}, w{i})" for i in range(16))
    graph = f"g (float[n, 1] x) => (float[n, 1024] y) {{ m = Neg(x) v0 = MatMul(m, ones) {layers} y = Abs(v16) }}"
    onnx.save(parse_model(graph, weights=weights), tmp_path / "model.onnx")
    growth, *rest = map(float, python(script, tmp_path / "model.onnx", BUILD / "test_plugins/counting").stdout.split())
    assert rest == [1, 1]
    assert growth < 16
