"""Classical models: their tables serve every way of running, and malformed attributes are named."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from classical import grid_rows, ml_model, random_forest, rows_of, tensor
from harness import mortise, run
from library import MortiseError, Session
from onnx import numpy_helper

TESTS = {
    "LEQ": np.less_equal,
    "LT": np.less,
    "GTE": np.greater_equal,
    "GT": np.greater,
    "EQ": np.equal,
    "NEQ": np.not_equal,
}
FOREST = random_forest("class", range(3), trees=300, depth=3)
LABELS = {"classlabels_int64s": [5, 7, 9], "classlabels_strings": ["five", "seven", "nine"]}


def forest_scores(forest, x):
    """Each tree's votes are added in float32 and in order, as the kernel's are."""
    reached, scores = {}, np.zeros((len(x), 3), np.float32)
    keys = [
        "treeids",
        "nodeids",
        "modes",
        "featureids",
        "values",
        "missing_value_tracks_true",
        "truenodeids",
        "falsenodeids",
    ]
    for tree, node, mode, feature, value, missing, true, false in zip(
        *(forest[f"nodes_{k}"] for k in keys), strict=True
    ):
        here = reached.setdefault((tree, node), np.ones(len(x), bool))
        if mode != "LEAF":
            holds = TESTS[mode.removeprefix("BRANCH_")](x[:, feature], value) | (
                np.isnan(x[:, feature]) & bool(missing)
            )
            reached[tree, true], reached[tree, false] = here & holds, here & ~holds
    votes = (forest[f"class_{key}"] for key in ("treeids", "nodeids", "ids", "weights"))
    for tree, node, target, weight in zip(*votes, strict=True):
        scores[reached[tree, node], target] += np.float32(weight)
    return scores


X = grid_rows(300)
SCORES = forest_scores(FOREST, X)


def classifier(labels):
    return ml_model("TreeEnsembleClassifier", rows_of(), outputs=2, **FOREST, **{labels: LABELS[labels]})


def assert_classified(outputs, labels, rows):
    np.testing.assert_array_equal(outputs[1], SCORES[:rows])
    assert outputs[0].tolist() == [LABELS[labels][best] for best in SCORES[:rows].argmax(1)]


@pytest.mark.parametrize("labels", LABELS)
def test_scores_do_not_depend_on_the_batch(labels):
    session, sizes = Session(classifier(labels)), [*range(20), 255, 256, 257, 300] * 2
    with ThreadPoolExecutor(4) as pool:
        for rows, outputs in zip(sizes, pool.map(lambda rows: session.run(X[:rows]), sizes), strict=True):
            assert_classified(outputs, labels, rows)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize(
    ("rows", "flags"), [(13, ["--threads", 3]), (300, ["--threads", 3]), (13, ["--isolate", "aicpu"])]
)
def test_threads_and_isolation(labels, rows, flags):
    assert_classified(run(classifier(labels), {"x": X[:rows]}, *flags), labels, rows)


@pytest.mark.parametrize("labels", LABELS)
def test_compiled_file(labels):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        onnx.save(classifier(labels), folder / "forest.onnx")
        np.save(folder / "x.npy", X[:13])
        done = mortise("compile", folder / "forest.onnx", "--output", folder / "forest")
        assert done.returncode == 0, done.stderr
        flags = ["--input", f"x={folder}/x.npy", "--output-dir", folder, "--output-format", "pb"]
        done = mortise("run", folder / "forest.mtm", *flags)
        assert done.returncode == 0, done.stderr
        outputs = [numpy_helper.to_array(onnx.load_tensor(folder / f"output_{i}.pb")) for i in range(2)]
    assert_classified(outputs, labels, 13)


def test_folding():
    model = classifier("classlabels_int64s")
    del model.graph.input[:]
    model.graph.initializer.append(numpy_helper.from_array(X[:9], "x"))
    assert_classified(Session(model).run(), "classlabels_int64s", 9)


def test_alike_nodes_have_their_own_tables():
    """The two differ only far into an attribute."""
    keys, x_type = list(range(1000)), rows_of(np.int64)
    first, second = (
        ml_model("LabelEncoder", x_type, keys_int64s=keys, values_strings=["a"] * 999 + [last]) for last in "bc"
    )
    second.graph.node[0].output[0] = second.graph.output[0].name = "y1"
    first.graph.node.extend(second.graph.node)
    first.graph.output.extend(second.graph.output)
    assert [y.tolist() for y in Session(first).run(np.int64([[999, 0]]))] == [[["b", "a"]], [["c", "a"]]]


def ensemble(**changes):
    """A stump, in TreeEnsemble's form."""
    node = {"n_targets": 1, "tree_roots": [0], "nodes_modes": tensor([0], np.uint8), "nodes_featureids": [0]}
    node |= {"nodes_splits": tensor([0.5], np.float32), "nodes_truenodeids": [0], "nodes_falsenodeids": [1]}
    node |= {"nodes_trueleafs": [1], "nodes_falseleafs": [1], "leaf_targetids": [0, 0]}
    return node | {"leaf_weights": tensor([1, 2], np.float32)} | changes


def test_long_chain_of_shared_nodes():
    """Both branches of each node lead to the next, so it has 2^100,000 paths."""
    count = 100_000
    node = {"nodes_modes": tensor([0] * count, np.uint8), "nodes_splits": tensor([0.5] * count, np.float32)}
    for side, leaf in (("true", 0), ("false", 1)):
        node |= {f"nodes_{side}nodeids": [*range(1, count), leaf], f"nodes_{side}leafs": [0] * (count - 1) + [1]}
    model = ml_model("TreeEnsemble", rows_of(), version=5, **ensemble(nodes_featureids=[0] * count, **node))
    assert Session(model).run(np.float32([[0], [1]]))[0].tolist() == [[1], [2]]


@pytest.mark.parametrize("mode", range(6))
@pytest.mark.parametrize("threshold", [0.1, -1e-60, 1e60, -np.inf, np.nan])
def test_thresholds_wider_than_the_input(mode, threshold):
    near = np.float32(0.1)
    x = np.float32([np.nextafter(near, -1), near, np.nextafter(near, 1), 0, -1e-45, 3e38, np.inf, -np.inf, np.nan])
    node = ensemble(nodes_modes=tensor([mode], np.uint8), nodes_splits=tensor([threshold], np.float64))
    (y,) = Session(ml_model("TreeEnsemble", rows_of(), version=5, **node)).run(x[:, None])
    np.testing.assert_array_equal(y[:, 0] == 1, list(TESTS.values())[mode](x.astype(np.float64), threshold))


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("count", [1, 2, 3, 8, 200])
def test_membership(count, missing):
    """The candidates include neighbouring floats, whose ranges join."""
    x = np.float32([*np.arange(-50, 50) / 4, *(1 + np.arange(100) * 2.0**-23), np.inf, -np.inf, -0.0, np.nan])
    members = np.random.default_rng(count).choice(x[:-1], count)
    node = ensemble(nodes_modes=tensor([6], np.uint8), membership_values=tensor([*members, np.nan], np.float32))
    model = ml_model("TreeEnsemble", rows_of(), version=5, nodes_missing_value_tracks_true=[missing], **node)
    (y,) = Session(model).run(x[:, None])
    np.testing.assert_array_equal(y[:, 0] == 1, np.isin(x, members) | (np.isnan(x) & bool(missing)))


def test_half_precision_forest():
    node = ensemble(nodes_splits=tensor([0.5], np.float16), leaf_weights=tensor([1, 2], np.float16))
    (y,) = Session(ml_model("TreeEnsemble", rows_of(np.float16), version=5, **node)).run(np.float16([[0.5], [0.75]]))
    np.testing.assert_array_equal(y, np.float16([[1], [2]]), strict=True)


STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [0, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [0.5, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
}
VOTES = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, 0], "weights": [1.0, 2.0]}
VALID = {
    "TreeEnsembleRegressor": STUMP | {f"target_{key}": values for key, values in VOTES.items()} | {"n_targets": 1},
    "TreeEnsembleClassifier": STUMP | {f"class_{key}": v for key, v in VOTES.items()} | {"classlabels_int64s": [0, 1]},
    "TreeEnsemble": ensemble(),
    "LinearClassifier": {"coefficients": [1.0] * 4, "classlabels_ints": [0, 1]},
    "LinearRegressor": {"coefficients": [1.0, 2.0]},
    "SVMClassifier": {
        "classlabels_ints": [0, 1],
        "vectors_per_class": [1, 1],
        "support_vectors": [1.0] * 4,
        "coefficients": [1.0, -1.0],
        "rho": [0.0],
    },
    "SVMRegressor": {"n_supports": 2, "support_vectors": [1.0] * 4, "coefficients": [1.0, -1.0], "rho": [0.0]},
    "LabelEncoder": {"keys_floats": [1.0, 2.0], "values_int64s": [1, 2]},
    "OneHotEncoder": {"cats_int64s": [0, 1]},
    "ZipMap": {"classlabels_int64s": [0, 1]},
    "Imputer": {"imputed_value_floats": [1.0]},
    "Normalizer": {},
    "Scaler": {"offset": [1.0], "scale": [1.0]},
    "FeatureVectorizer": {"inputdimensions": [2]},
}
MALFORMED = [
    ("TreeEnsembleRegressor", {"nodes_truenodeids": [0, 0, 0]}, "a cycle"),
    ("TreeEnsembleRegressor", {"nodes_modes": ["BRANCH_LT", "LEAF", "BRANCH_LT"]}, "a cycle"),
    ("TreeEnsembleRegressor", {"nodes_falsenodeids": [7, 0, 0]}, "names node 7, which tree 0 lacks"),
    ("TreeEnsembleRegressor", {"nodes_nodeids": [0, 1, 1]}, "tree 0 has node 1 twice"),
    ("TreeEnsembleRegressor", {"nodes_featureids": [-1, 0, 0]}, "'nodes_featureids' has -1"),
    ("TreeEnsembleRegressor", {"nodes_featureids": [2**62, 0, 0]}, f"has 2 values, but a tree tests feature {2**62}"),
    ("TreeEnsembleRegressor", {"nodes_values": [0.5]}, "'nodes_values' has 1 values; wanted 3"),
    ("TreeEnsembleRegressor", {"nodes_values_as_tensor": tensor([1, 2, 3], np.float64)}, "it has both"),
    ("TreeEnsembleRegressor", {"nodes_missing_value_tracks_true": [1]}, "has 1 values; wanted 3"),
    ("TreeEnsembleRegressor", {"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, "'BRANCH', which is no mode"),
    ("TreeEnsembleRegressor", {"target_ids": [0, 1]}, "'target_ids' has 1"),
    ("TreeEnsembleRegressor", {"target_treeids": [0, 3]}, "which tree 3 lacks"),
    ("TreeEnsembleRegressor", {"target_weights": [1.0]}, "'target_weights' has 1 values; wanted 2"),
    ("TreeEnsembleRegressor", {"base_values": [1.0, 2.0]}, "'base_values' has 2 values; wanted 1"),
    ("TreeEnsembleRegressor", {"n_targets": None}, "'n_targets' is missing"),
    ("TreeEnsembleRegressor", {"aggregate_function": "MEDIAN"}, "'MEDIAN'; wanted one of"),
    ("TreeEnsembleRegressor", dict.fromkeys(VALID["TreeEnsembleRegressor"]) | {"n_targets": 1}, "it has no tree"),
    ("TreeEnsembleClassifier", {"class_ids": [0, -1]}, "'class_ids' has -1"),
    ("TreeEnsembleClassifier", {"base_values": [1.0] * 3}, "'base_values' has 3 values; wanted 2"),
    ("TreeEnsembleClassifier", {"classlabels_strings": ["a", "b"]}, "it has 2 of the attributes"),
    ("TreeEnsembleClassifier", {"post_transform": "TANH"}, "'TANH'; wanted one of"),
    ("TreeEnsemble", {"tree_roots": [1]}, "'tree_roots' has 1"),
    ("TreeEnsemble", {"nodes_trueleafs": [0]}, "a cycle"),
    ("TreeEnsemble", {"nodes_falsenodeids": [2]}, "'nodes_falsenodeids' has 2"),
    ("TreeEnsemble", {"leaf_targetids": [0, 1]}, "'leaf_targetids' has 1"),
    ("TreeEnsemble", {"nodes_modes": tensor([7], np.uint8)}, "'nodes_modes' has 7"),
    ("TreeEnsemble", {"nodes_modes": tensor([6], np.uint8)}, "has 0 sets; wanted 1"),
    ("TreeEnsemble", {"nodes_splits": tensor(["a"], object)}, "string"),
    ("TreeEnsemble", {"post_transform": 5}, "'post_transform' is 5"),
    ("LinearClassifier", {"coefficients": [1.0] * 3}, "it has 3 coefficients"),
    ("LinearClassifier", {"coefficients": [1.0] * 6}, "a row of X has 2 values; wanted 3"),
    ("LinearClassifier", {"intercepts": [1.0] * 3}, "'intercepts' has 3 values; wanted 2"),
    ("LinearRegressor", {"targets": -1}, "'targets' is missing or -1"),
    ("SVMClassifier", {"vectors_per_class": [3, -1]}, "'vectors_per_class' has -1"),
    ("SVMClassifier", {"vectors_per_class": [2]}, "'vectors_per_class' has 1 values; wanted 2"),
    ("SVMClassifier", {"coefficients": [1.0]}, "'coefficients' has 1 values; wanted 2"),
    ("SVMClassifier", {"support_vectors": [1.0] * 3}, "wanted 2 rows"),
    ("SVMClassifier", {"prob_a": [1.0]}, "'prob_b' has 0 values; wanted 1"),
    ("SVMClassifier", {"kernel_params": [1.0]}, "'kernel_params' has 1 values; wanted 3"),
    ("SVMRegressor", {"n_supports": 3}, "'coefficients' has 2 values; wanted 3"),
    ("SVMRegressor", {"rho": None}, "'rho' has 0 values; wanted 1"),
    ("LabelEncoder", {"values_int64s": [1]}, "it has 2 keys, but 1 values"),
    ("LabelEncoder", {"keys_floats": None, "keys_strings": ["a", "b"]}, "no float32 can be found"),
    ("LabelEncoder", {"default_tensor": tensor(["a"], object)}, "its default is string"),
    ("OneHotEncoder", {"cats_int64s": [0], "zeros": 0}, "element 1 is 1.0+, which is none of its categories"),
    ("ZipMap", {"classlabels_int64s": [0]}, "a row of X has 2 values; wanted 1"),
    ("Imputer", {"imputed_value_floats": None}, "'imputed_value_floats' is missing"),
    ("Normalizer", {"norm": "L3"}, "'norm' is 'L3'"),
    ("Scaler", {"scale": None}, "'scale' is missing"),
    ("FeatureVectorizer", {"inputdimensions": [1, 1]}, "'inputdimensions' has 2 values; wanted 1"),
]


@pytest.mark.parametrize(("op_type", "changes", "message"), MALFORMED)
def test_malformed(op_type, changes, message):
    outputs = 2 if op_type.endswith("Classifier") else 1
    model = ml_model(op_type, rows_of(), version=5, outputs=outputs, **VALID[op_type] | changes)
    with pytest.raises(MortiseError, match=f"subject.*{message}"):
        Session(model).run(np.float32([[0, 1]]))
