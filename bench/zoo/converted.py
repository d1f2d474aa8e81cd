"""What ONNX Runtime's tools and skl2onnx write."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from zoo import language
from zoo.cache import ModelFiles, Tensors
from zoo.samples import noise

SMOLLM2_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHED_TOKENS = 256


def optimised_minilm(path: Path) -> Tensors:
    from onnxruntime.transformers.optimizer import optimize_model

    inputs = language.minilm("onnx/model.onnx", path)
    optimize_model(str(path), "bert", num_heads=12, hidden_size=384, opt_level=0).save_model_to_file(str(path))
    return inputs


def float16_minilm(path: Path) -> Tensors:
    import onnx
    from onnxruntime.transformers.onnx_model import OnnxModel

    inputs = language.minilm("onnx/model.onnx", path)
    model = OnnxModel(onnx.load(path))
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.save_model_to_file(str(path))
    return inputs


def smollm2(precision: str, path: Path) -> Tensors:
    """One step of decoding, from onnxruntime-genai's builder."""
    import onnx

    with tempfile.TemporaryDirectory() as downloads:
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "--extra_options", "hf_token=false"]
        choices = ["-m", SMOLLM2_REPOSITORY, "-p", precision, "-e", "cpu", "-c", downloads, "-o", str(path.parent)]
        subprocess.run([*builder, *choices], check=True, stdout=sys.stderr)
    model = onnx.load(path, load_external_data=False)
    # The file lets an engine round activations to 8 bits, which would hide a fault as large as that rounding.
    for node in model.graph.node:
        for attribute in node.attribute:
            if attribute.name == "accuracy_level":
                attribute.i = 0
    onnx.save(model, ModelFiles(path.parent).exact_model)

    step = {
        "input_ids": np.array([[504]]),
        "attention_mask": np.ones((1, CACHED_TOKENS + 1), np.int64),
        "position_ids": np.array([[CACHED_TOKENS]]),
    }
    names = [each.name for each in model.graph.input]
    return {name: step.get(name, noise(1, 3, CACHED_TOKENS, 64, seed=seed)) for seed, name in enumerate(names)}


def random_forest(path: Path) -> Tensors:
    import onnx
    from skl2onnx import to_onnx
    from sklearn.ensemble import RandomForestClassifier

    features = noise(4000, 30, seed=1)
    labels = np.sin(features[:, :8]).sum(axis=1) + noise(4000, seed=2) > 0
    forest = RandomForestClassifier(100, max_depth=10, random_state=0).fit(features, labels.astype(int))
    onnx.save(to_onnx(forest, features[:1], options={"zipmap": False}), path)
    return {"X": noise(1000, 30)}
