"""Dumps from other hardware come back in their origin layout, or else as they are stored, and never by a guess."""

import json

import dumps
import numpy as np
import pytest
from blocked_formats import PACK, fractal_z, nc1hwc0, reordered
from files import fail, input_flags, normal, save_model, succeed
from harness import mortise, mortise_json

CUBE = normal(1, 16, 16, 16).astype(np.float16)
SUB_FORMAT = {"input": 7, "output": 8}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "Op.n.1.0.1"


def convert(file):
    """The file's one array, what is reported of it, and the warnings."""
    done = succeed("dump", file, "--output-dir", file.parent / "out", "--json")
    (tensor,) = json.loads(done.stdout)["files"][0]["tensors"]
    return np.load(tensor["saved"]), tensor, done.stderr


def assert_reads_as(file, wanted, layout):
    array, tensor, warnings = convert(file)
    np.testing.assert_array_equal(array, wanted, strict=True)
    assert (tensor["layout"], warnings) == (layout, "")


@pytest.mark.parametrize("layout", ["NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ", "NHWC"])
@pytest.mark.parametrize("origin_layout", ["NCHW", "NHWC"])
def test_npy_files_are_in_the_origin_layout(layout, origin_layout, file):
    nchw = normal(2, 20, 3, 5).astype(np.float16)
    origin = reordered(nchw, origin_layout)
    stored = PACK.get(layout, lambda x: x.transpose(0, 2, 3, 1))(origin if layout == "FRACTAL_NZ" else nchw)
    given_in = "ND" if layout == "FRACTAL_NZ" else origin_layout
    assert_reads_as(dumps.write_output(file, stored, "c", layout, origin.shape, origin_layout), origin, given_in)
    # An input has no origin format, but these shapes leave only one.
    assert_reads_as(dumps.write(file, "input", stored, layout, origin.shape), origin, given_in)


@pytest.mark.parametrize("side", SUB_FORMAT)
@pytest.mark.parametrize(("groups", "outputs", "inputs"), [(2, 16, 8), (5, 3, 7), (20, 1, 1)])
def test_sub_format_gives_the_groups_of_a_filter(groups, outputs, inputs, side, file):
    x = normal(groups * outputs, inputs, 3, 2).astype(np.float16)
    stored = fractal_z(x, groups=groups)
    assert_reads_as(dumps.write(file, side, stored, "FRACTAL_Z", x.shape, (SUB_FORMAT[side], groups)), x, "NCHW")
    assert_reads_as(dumps.write(file, side, stored, dumps.FORMATS["FRACTAL_Z"] | groups << 8, x.shape), x, "NCHW")


@pytest.mark.parametrize("layout", ["NC1HWC0", "NCHW", "NHWC"])
@pytest.mark.parametrize("origin_layout", ["NCHW", "NHWC"])
def test_an_origin_format_counts_without_an_origin_name(layout, origin_layout, file):
    stored = nc1hwc0(CUBE) if layout == "NC1HWC0" else reordered(CUBE, layout)
    dumps.write(file, "output", stored, layout, CUBE.shape, dumps.original_op("", origin_layout))
    assert_reads_as(file, reordered(CUBE, origin_layout), origin_layout)


@pytest.mark.parametrize("side", SUB_FORMAT)
def test_a_tensor_that_two_origins_fit_stays_as_it_is_stored(side, file):
    array, tensor, warnings = convert(dumps.write(file, side, nc1hwc0(CUBE), "NC1HWC0", CUBE.shape))
    np.testing.assert_array_equal(array, nc1hwc0(CUBE), strict=True)
    assert (tensor["layout"], tensor["origin_format"], tensor["origin_shape"]) == ("NC1HWC0", None, [1, 16, 16, 16])
    assert "NCHW or NHWC" in warnings


def test_origins_that_give_the_same_array_are_no_obstacle(file):
    x = normal(1, 1, 1, 1).astype(np.float16)
    assert_reads_as(dumps.write(file, "input", nc1hwc0(x), "NC1HWC0", x.shape), x, "NCHW")


def test_a_filter_that_is_stored_in_the_shape_of_its_origin(file):
    x = normal(16, 16, 1, 1).astype(np.float16)
    dumps.write_output(file, fractal_z(x), "c", "FRACTAL_Z", (1, 1, 16, 16), "HWCN")
    assert_reads_as(file, reordered(x, "HWCN"), "HWCN")


def test_volumes_change_their_order_of_axes_too(file):
    x = normal(1, 2, 3, 4, 5)
    assert_reads_as(dumps.write(file, "input", np.moveaxis(x, 1, -1), "NDHWC", x.shape), x, "NCDHW")


def test_float8_is_unpacked_like_any_byte(file):
    codes = np.arange(1, 41, dtype=np.uint8).reshape(1, 20, 1, 2)
    array, tensor, _ = convert(dumps.write(file, "input", nc1hwc0(codes), "NC1HWC0", codes.shape, number=35))
    assert (tensor["data_type"], array.shape, array.tobytes()) == ("float8e4m3fn", codes.shape, codes.tobytes())


def test_an_origin_that_leaves_the_channels_open_is_none(file):
    stored = nc1hwc0(CUBE[:, :3, :2])
    assert_reads_as(dumps.write_output(file, stored, "c", "NC1HWC0", (1, 2**64 - 1, 2, 16)), stored, "NC1HWC0")


def test_an_origin_that_nothing_fits_is_an_error(file):
    assert "cannot turn NC1HWC0" in fail(2, "dump", dumps.write(file, "input", nc1hwc0(CUBE), "NC1HWC0", (1, 40, 2, 2)))


def test_the_bytes_of_an_unknown_type_have_no_statistics(file):
    array, tensor, _ = convert(dumps.write(file, "input", np.int8([-1, 2]), "ND", None, number=33))
    assert (array.tolist(), tensor["data_type"], tensor["max"]) == ([255, 2], "undefined", None)


def test_files_of_one_name_do_not_replace_each_others_arrays(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        dumps.write_output(tmp_path / folder / "Op.n.1.0.1", CUBE, "n")
    assert "the same name" in fail(2, "dump", tmp_path, "--output-dir", tmp_path / "out")


@pytest.fixture
def against(tmp_path):
    """Compares a Neg of CUBE, named n, with the dumps in the folder `board`."""
    (tmp_path / "board").mkdir()
    graph = "g (float16[1,16,16,16] x) => (float16[1,16,16,16] y) { [n] y = Neg(x) }"
    return "compare", save_model(tmp_path / "m.onnx", graph), "--against", tmp_path / "board"


@pytest.mark.parametrize(("stated", "verdict"), [(None, "passed"), ("NHWC", "passed"), ("NCHW", "failed")])
def test_compare_goes_by_the_origin_format_or_else_by_the_reference(stated, verdict, against, tmp_path):
    fields = [dumps.original_op("", stated)] if stated else []
    stored = nc1hwc0(-CUBE.transpose(0, 3, 1, 2))
    dumps.write(tmp_path / "board/Neg.n.1.0.1", "output", stored, "NC1HWC0", CUBE.shape, *fields)
    done = mortise(*against, *input_flags(tmp_path, x=CUBE), "--json")
    assert [node["verdict"] for node in json.loads(done.stdout)["nodes"]] == [verdict]


def test_compare_takes_no_input_by_a_guess(against, tmp_path):
    dumps.write(tmp_path / "board/Data.x.0.0.1", "output", nc1hwc0(CUBE), "NC1HWC0", CUBE.shape)
    assert "give input 'x'" in fail(2, *against)


def test_compare_blames_no_node_for_a_format_that_it_cannot_read(against, tmp_path):
    dumps.write_output(tmp_path / "board/Data.x.0.0.1", CUBE, "x")
    dumps.write_output(tmp_path / "board/Neg.n.1.0.1", nc1hwc0(-CUBE)[:, None], "n", "NDC1HWC0")
    report = mortise_json(*against)
    assert report["first_divergence"] is None
    assert "NDC1HWC0" in report["unmatched"][0]["reason"]
