"""Runs on the test plugin `fragile`, which meets the fault that its script names."""

from files import save_model
from harness import plugin_dir

CHAIN = "g (float[2] x) => (float[2] y) { [first] a = Neg(x) [second] b = Neg(a) [third] y = Neg(b) }"


def fragile_run(folder, script, graph=CHAIN, has_device=False):
    (folder / "trigger").write_text(script)
    options = ("--option", f"fragile.trigger={folder}/trigger", "--prefer", "fragile")
    options += () if has_device else ("--option", "fragile.cpu=1")
    model = save_model(folder / "m.onnx", graph)
    return "run", model, "--random-inputs", "--output-dir", folder / "out", *plugin_dir("fragile"), *options
