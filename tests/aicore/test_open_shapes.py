"""Groups that are claimed before the shapes inside them are known."""

import numpy as np


def test_a_reshape_inside_a_group_gets_its_shape_though_the_output_has_one(cases):
    x = cases.input([2, 4, 3, 3], dynamic=True)
    groups = cases.op("Reshape", x, cases.constant(np.int64([0, 2, -1])))
    normal = cases.op("InstanceNormalization", groups, cases.constant([2]), cases.constant([2]))
    cases.output("Add", cases.op("Reshape", normal, cases.op("Shape", x)), x)

    z = cases.input([2, 8, 3, 3], dynamic=True)
    shape = cases.op("Concat", cases.op("Shape", z, end=1), cases.constant(np.int64([2, 4, 3, 3])), axis=0)
    shuffled = cases.op("Transpose", cases.op("Reshape", z, shape), perm=[0, 2, 1, 3, 4])
    cases.output("Reshape", shuffled, cases.constant(np.int64([2, 8, 3, 3])))
    assert {"FusedGroupNorm", "Permutation"} <= set(cases.groups())
    cases.check_against_other_stores()


def test_transposes_around_a_reshape_of_open_sizes_stay_apart(cases):
    turned = cases.op("Transpose", cases.input([2, 3], dynamic=True))
    cases.output("Transpose", cases.op("Reshape", turned, cases.constant(np.int64([2, -1]))))
    assert cases.groups()["Permutation"] == ["Transpose", "Reshape"]
    cases.check()
