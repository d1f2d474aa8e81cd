"""Forests, linear models and support vector machines of ai.onnx.ml."""

import numpy as np
import pytest
from classical import BRANCHES, grid_rows, ml_model, random_forest, rows_of, tensor
from judged import assert_matches, by_mortise, by_onnxruntime, normal

LABELS = {"ints": [7, 3, 9, -1], "strings": ["b", "", "é", "a"]}
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]


def check(op_type, x, *, tolerance=1e-6, **node):
    outputs = 2 if op_type.endswith("Classifier") else 1
    assert_matches(ml_model(op_type, rows_of(x.dtype), outputs=outputs, **node), {"x": x}, atol=tolerance)


def labels(kind, count, ints="ints"):
    return {f"classlabels_{ints if kind == 'ints' else kind}": LABELS[kind][:count]}


@pytest.mark.parametrize("modes", [[mode] for mode in BRANCHES] + [BRANCHES], ids=[*BRANCHES, "mixed"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [1, 301])
def test_tree_modes(modes, dtype, rows):
    check(
        "TreeEnsembleRegressor", grid_rows(rows, dtype=dtype), n_targets=1, **random_forest("target", [0], modes=modes)
    )


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_tree_regressor(aggregate, targets, transform):
    # ONNX Runtime drops the base value of a target that gets no vote, which only a small forest leaves.
    is_small = transform == "SOFTMAX_ZERO"
    forest = random_forest("target", range(targets), trees=2 if is_small else 20, depth=4)
    base = {} if is_small else {"base_values": [0.5, -1.0, 2.0][:targets]}
    node = {"n_targets": targets, "aggregate_function": aggregate, "post_transform": transform}
    check("TreeEnsembleRegressor", grid_rows(43), version=1, **node, **forest, **base)


def test_probit():
    forest = random_forest("target", [0, 1], lowest_weight=0)
    # Near 0.5, ONNX Runtime's float32 formula takes the root of a difference that is all rounding.
    check("TreeEnsembleRegressor", grid_rows(43), n_targets=2, post_transform="PROBIT", tolerance=1e-3, **forest)


def test_thresholds_and_weights_as_tensors():
    forest = random_forest("target", [0, 1])
    for name in ("nodes_values", "target_weights"):
        forest[f"{name}_as_tensor"] = tensor(np.array(forest.pop(name)) + 1e-12, np.float64)
    base = tensor([0.25, 1], np.float64)
    check("TreeEnsembleRegressor", grid_rows(99, dtype=np.float64), n_targets=2, base_values_as_tensor=base, **forest)


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64, np.int32])
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("base", [{}, {"base_values": [0.25, -0.25, 0.0, 0.125]}], ids=["plain", "based"])
def test_tree_classifier(kind, dtype, transform, base):
    node = random_forest("class", range(4), trees=2) | labels(kind, 4, "int64s") | base
    check("TreeEnsembleClassifier", grid_rows(77, dtype=dtype), post_transform=transform, **node)


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("lowest_weight", [0, -1], ids=["probabilities", "margins"])
@pytest.mark.parametrize("transform", TRANSFORMS[:3])
@pytest.mark.parametrize(("column", "base"), [(0, {}), (0, {"base_values": [0.0625]}), (1, {})])
def test_two_classes_with_one_score(kind, lowest_weight, transform, column, base):
    node = random_forest("class", [column], lowest_weight=lowest_weight) | labels(kind, 2, "int64s") | base
    check("TreeEnsembleClassifier", grid_rows(77), version=1, post_transform=transform, **node)


def by_positions(forest, dtype, with_sets):
    """TreeEnsemble's form of the same trees, but for those that are one leaf, and with one vote a leaf."""
    generator = np.random.default_rng(0)
    ids = list(zip(forest["nodes_treeids"], forest["nodes_nodeids"], strict=True))
    inner = [i for i, mode in enumerate(forest["nodes_modes"]) if mode != "LEAF"]
    positions = {ids[i]: position for position, i in enumerate(inner)}
    voters = zip(forest["target_treeids"], forest["target_nodeids"], strict=True)
    leaves = {leaf: position for position, leaf in enumerate(voters)}
    modes = [BRANCHES.index(forest["nodes_modes"][i]) for i in inner]
    node = {
        "tree_roots": [position for (_, id_), position in positions.items() if id_ == 0],
        "nodes_splits": tensor([forest["nodes_values"][i] for i in inner], dtype),
        "leaf_targetids": forest["target_ids"],
        "leaf_weights": tensor(forest["target_weights"], dtype),
    }
    for name in ("nodes_featureids", "nodes_missing_value_tracks_true"):
        node[name] = [forest[name][i] for i in inner]
    for side in ("true", "false"):
        children = [(ids[i][0], forest[f"nodes_{side}nodeids"][i]) for i in inner]
        node[f"nodes_{side}leafs"] = [int(child in leaves) for child in children]
        node[f"nodes_{side}nodeids"] = [(leaves if child in leaves else positions)[child] for child in children]
    if with_sets:
        modes = [6 if mode >= 4 else mode for mode in modes]
        sets = [generator.permutation(np.arange(-5, 6))[: generator.integers(1, 9)] for m in modes if m == 6]
        node["membership_values"] = tensor([value for values in sets for value in [*values, np.nan]], dtype)
    return node | {"nodes_modes": tensor(modes, np.uint8)}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("with_sets", [False, True])
@pytest.mark.parametrize(("aggregate", "transform"), [(0, 0), (1, 0), (2, 0), (3, 3)])
def test_tree_ensemble(dtype, with_sets, aggregate, transform):
    node = by_positions(random_forest("target", range(3), depth=4), dtype, with_sets)
    node |= {"n_targets": 3, "aggregate_function": aggregate, "post_transform": transform}
    x = grid_rows(203, dtype=dtype)
    # ONNX Runtime has sets only of integers, and does not look for a fraction in them exactly.
    check("TreeEnsemble", np.floor(np.clip(x, -9, 9)) if with_sets else x, version=5, **node)


def test_tree_ensemble_numbers_its_transforms_as_the_standard_does():
    """ONNX Runtime takes 1 for LOGISTIC and 2 for SOFTMAX, so it judges only the scores before them."""
    node = by_positions(random_forest("target", range(3), depth=4), np.float32, with_sets=False)
    models = [ml_model("TreeEnsemble", rows_of(), version=5, n_targets=3, post_transform=i, **node) for i in range(3)]
    feed = {"x": grid_rows(20)}
    powers = np.exp(by_onnxruntime(models[0], feed)[0])
    np.testing.assert_allclose(by_mortise(models[1], feed)[0], powers / powers.sum(1, keepdims=True), rtol=1e-5)
    np.testing.assert_allclose(by_mortise(models[2], feed)[0], powers / (1 + powers), rtol=1e-5)


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize(("classes", "scores"), [(2, 1), (2, 2), (4, 4)])
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_linear_classifier(kind, classes, scores, transform, dtype):
    node = {"coefficients": normal(scores * 5).tolist(), "intercepts": normal(scores).tolist()} | labels(kind, classes)
    x = (2 * normal(37, 5)).astype(dtype)
    check("LinearClassifier", x, post_transform=transform, multi_class=scores % 2, tolerance=1e-5, **node)


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("has_intercepts", [False, True])
def test_linear_regressor(targets, transform, has_intercepts):
    node = {"coefficients": normal(targets * 5).tolist(), "targets": targets, "post_transform": transform}
    check(
        "LinearRegressor",
        normal(150, 5),
        **node,
        **({"intercepts": normal(targets).tolist()} if has_intercepts else {}),
    )


KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("kind", "classes"), [("ints", 2), ("strings", 2), ("ints", 3), ("strings", 4)])
@pytest.mark.parametrize("scores", ["NONE", "LOGISTIC", "SOFTMAX", "probabilities"])
def test_svm_classifier(kernel, kind, classes, scores):
    counts, pairs = [3, 5, 1, 4][:classes], classes * (classes - 1) // 2
    node = labels(kind, classes) | {
        "kernel_type": kernel,
        "kernel_params": [0.25, 0.5, 3.0],
        "vectors_per_class": counts,
    }
    node |= {"support_vectors": normal(sum(counts) * 5).tolist(), "rho": (normal(pairs) / 4).tolist()}
    node["coefficients"] = normal((classes - 1) * sum(counts), seed=1).tolist()
    if scores == "probabilities":
        node |= {"prob_a": (-abs(normal(pairs))).tolist(), "prob_b": normal(pairs, seed=1).tolist()}
    else:
        node["post_transform"] = scores
    check("SVMClassifier", normal(29, 5), tolerance=2e-5, **node)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("signs", [abs, np.asarray])
def test_svm_classifier_without_vectors(classes, signs):
    node = {"coefficients": signs(normal(classes * 5)).tolist(), "rho": [0.25], "kernel_params": [0.0, 0.0, 0.0]}
    check("SVMClassifier", normal(29, 5, dtype=np.float64), **node, **labels("ints", classes))


@pytest.mark.parametrize(("kernel", "vectors"), [*[(kernel, 9) for kernel in KERNELS], ("LINEAR", 0)])
@pytest.mark.parametrize("one_class", [0, 1])
def test_svm_regressor(kernel, vectors, one_class):
    node = {"kernel_type": kernel, "kernel_params": [0.25, 0.5, 2.0], "rho": [0.125], "one_class": one_class}
    node |= {"n_supports": vectors, "support_vectors": normal(vectors * 5).tolist()} if vectors else {}
    check("SVMRegressor", normal(29, 5), coefficients=normal(vectors or 5).tolist(), tolerance=1e-5, **node)
