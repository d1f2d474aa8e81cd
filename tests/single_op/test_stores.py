"""Ascend operators that a store takes as they are written."""

import numpy as np
import pytest
from harness import BUILD, ROOT, mortise
from single_op import PROBE, check, described, entry, reals, try_run

EXAMPLE = (ROOT / "examples/ascend_custom_op/op.json").read_bytes()


def test_the_example_adds():
    x, y = reals(2, 5, 96, dtype=np.float16)
    result = try_run(EXAMPLE, [x, y], "--plugin-dir", BUILD / "test_plugins/add_custom")
    assert result.status == 0, result.stderr
    np.testing.assert_array_equal(result.outputs[0], x + y)


def test_an_operator_with_no_store_points_to_new_plugin():
    result = try_run(EXAMPLE, [], "--random-inputs")
    assert result.status == 3
    assert "AddCustom" in result.stderr
    assert "mortise new-plugin" in result.stderr


def test_a_store_that_lists_a_built_in_operator_gets_it_first():
    x = reals(3, 4)
    check("SoftmaxV2", [x], [x], *PROBE)


def test_what_that_store_refuses_is_decomposed():
    check("SoftmaxV2", [np.zeros(4)], [np.full(4, 0.25)], *PROBE)


@pytest.mark.parametrize("op", ["ClipByValue", "RmsNorm"])
def test_check_plugin_has_cases_for_several_inputs(op, tmp_path):
    (library,) = PROBE[1].glob("*.so")
    done = mortise("check-plugin", library, "--ops", op, cwd=tmp_path)
    assert done.returncode == 1
    assert "its result is wrong" in " ".join(done.stdout.split())


def test_a_form_with_no_decomposition_says_why():
    x = np.ones((2, 2), np.int8)
    result = try_run([entry("MatMulV2", [x, x], [np.int32(x)], offset_x=3)], [x, x])
    assert result.status == 3
    assert "offset_x is 3" in result.stderr


def test_every_type_of_attribute_reaches_a_store():
    x = reals(1)
    values = {"a": True, "b": -7, "c": 0.5, "d": "text", "e": [True, False], "f": [1, 2], "g": [1.5], "h": ["p", "q"]}
    document = entry("ShowAttributes", [x], [x], i=[[1, 2], [3, 4]], j=[[1], [2, 3]], **values)
    document["attr"].append({"name": "k", "type": "data_type", "value": "DT_FLOAT16"})
    assert (
        "a[]=1 b[]=-7 c[]=0.500000 d[]=text e[2]=1,0 f[2]=1,2 g[1]=1.500000 h[2]=p,q "
        "i[2,2]=1,2,3,4 j[3]=1,2,3 j.row_lengths[2]=1,2 k[]=10"
    ) in try_run([document], [x], *PROBE).stderr


def test_a_convolution_comes_with_its_defaults_and_formats():
    x = reals(1, 1, 1, 1)
    inputs = [described(x, format="NCHW"), described(x, format="HWCN")]
    document = entry("Conv2D", inputs, inputs[:1], strides=[1, 1, 1, 1], pads=[0, 0, 0, 0])
    result = try_run([document], [x, x], *PROBE, "--require", "ascend_probe")
    assert "data_format[]=NCHW dilations[4]=1,1,1,1 filter_format[]=HWCN groups[]=1" in result.stderr
