"""Nodes of ai.onnx.ml, with seeded attributes."""

import numpy as np
from onnx import helper, numpy_helper

BRANCHES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]


def ml_model(op_type, x_type, *, version=3, outputs=1, **attributes):
    """One node named "subject", from `x` to `y0` and on."""
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(op_type, ["x"], results, name="subject", domain="ai.onnx.ml", **attributes)
    ports = [helper.make_empty_tensor_value_info(name) for name in results]
    graph = helper.make_graph([node], op_type, [helper.make_value_info("x", x_type)], ports)
    imports = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", version)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def rows_of(dtype=np.float32):
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None, None])


def tensor(values, dtype):
    return numpy_helper.from_array(np.array(values, dtype))


def grid_rows(rows, features=5, dtype=np.float32, seed=0):
    """Values that often equal a threshold of `random_forest`, and some that are missing, infinite or minus zero."""
    generator = np.random.default_rng([seed, rows])
    if np.dtype(dtype).kind != "f":
        return generator.integers(-3, 4, (rows, features)).astype(dtype)
    return generator.choice([*np.arange(-3, 3, 0.5), np.nan, np.inf, -np.inf, -0.0], (rows, features)).astype(dtype)


def random_forest(prefix, targets, *, trees=11, depth=7, modes=BRANCHES, lowest_weight=-1.0, seed=0):
    """The attributes of lopsided trees over five features. Each leaf votes for one or more of `targets`."""
    generator = np.random.default_rng(seed)
    nodes, votes = [], []

    def grow(tree, first, levels):
        node = {"treeids": tree, "nodeids": len(nodes) - first, "featureids": 0, "modes": "LEAF", "values": 0.0}
        node |= {"truenodeids": 0, "falsenodeids": 0, "missing_value_tracks_true": 0}
        nodes.append(node)
        if levels == 0 or generator.random() < 0.15:
            chosen = generator.permutation(targets)[: generator.integers(1, len(targets) + 1)]
            for target in chosen.tolist():
                weight = generator.uniform(lowest_weight, 1) / trees
                votes.append({"treeids": tree, "nodeids": node["nodeids"], "ids": target, "weights": weight})
        else:
            node["featureids"], node["values"] = int(generator.integers(5)), generator.integers(-4, 5) / 2
            node["modes"], node["missing_value_tracks_true"] = str(generator.choice(modes)), int(generator.integers(2))
            node["truenodeids"] = grow(tree, first, levels - 1)
            node["falsenodeids"] = grow(tree, first, levels - 1)
        return node["nodeids"]

    for tree in range(trees):
        grow(tree, len(nodes), depth)
    lists = {"nodes": nodes, prefix: votes}
    return {f"{start}_{key}": [row[key] for row in rows] for start, rows in lists.items() for key in rows[0]}
