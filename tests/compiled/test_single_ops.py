"""compile --singleop, and the habits of its users: raw files and golden outputs."""

import json

import numpy as np
import pytest
from files import fail, succeed
from harness import mortise, mortise_json
from single_op import ABSENT, described, entry, whole

A = whole(8, 16, dtype=np.int32)
ADD = entry("Add", [A, A], [A])


def write(folder, *entries):
    (folder / "op.json").write_text(json.dumps(entries))
    return folder / "op.json"


def test_files_are_named_by_atcs_rule(tmp_path):
    dynamic = described(whole(1, 16, dtype=np.float16), shape=[-1, 16], shape_range=[[1, 4]])
    product = entry("MatMul", [whole(2, 2), whole(2, 2), None], [whole(2, 2)])
    assert ABSENT in product["input_desc"]
    file = write(tmp_path, ADD, entry("Relu", [dynamic], [dynamic]), ADD | {"name": "add"}, product)
    done = succeed("compile", f"--singleop={file}", f"--output={tmp_path}/out", "--soc_version=Ascend310", "--log=null")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "0_Add_3_2_8_16_3_2_8_16_3_2_8_16.mtm",
        "1_Relu_1_2_-1_16_1_2_-1_16.mtm",
        "3_MatMul_0_2_2_2_0_2_2_2_28_40_0_2_2_2.mtm",
        "add.mtm",
    ]
    assert "--soc_version is no store's target" in done.stderr
    (x,) = mortise_json("inspect", tmp_path / "out/1_Relu_1_2_-1_16_1_2_-1_16.mtm")["inputs"]
    assert (x["data_type"], x["shape_range"], x["size"]) == (1, [[1, 4], [16, 16]], 4 * 16 * 2)


@pytest.mark.parametrize("compiled", [False, True])
def test_inspect_tells_origin_from_storage(compiled, tmp_path):
    x = described(
        whole(2, 2, 5, 5, 16, dtype=np.float16), format="NC1HWC0", origin_format="NCHW", origin_shape=[2, 20, 5, 5]
    )
    file = write(tmp_path, entry("Relu", [x], [x]) | {"name": "r"})
    if compiled:
        succeed("compile", "--singleop", file, cwd=tmp_path)
    desc = mortise_json("inspect", tmp_path / "r.mtm" if compiled else file)
    for io in desc["inputs"] + desc["outputs"]:
        assert (io["origin_format"], io["storage_format"], io["size"]) == (0, 3, x.array.nbytes)
        assert (io["origin_shape"], io["storage_shape"]) == ([2, 20, 5, 5], [2, 2, 5, 5, 16])


def test_the_exit_status_covers_every_entry(tmp_path):
    file = write(tmp_path, entry("AddCustom", [A, A], [A]), ADD | {"name": "good"})
    assert "new-plugin" in fail(3, "compile", "--singleop", file, "--output", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.mtm"]


@pytest.mark.parametrize("names", [["../outside"], ["/tmp/outside"], ["same", "same"]])
def test_a_name_neither_escapes_nor_overwrites(names, tmp_path):
    fail(
        2,
        "compile",
        "--singleop",
        write(tmp_path, *(ADD | {"name": name} for name in names)),
        "--output",
        tmp_path / "out",
    )
    assert not list(tmp_path.rglob("*.mtm"))


def test_a_warning_is_shown_once(tmp_path):
    file = write(tmp_path, ADD | {"atrr": []}, ADD)
    assert succeed("compile", "--singleop", file, "--output", tmp_path).stderr.count("atrr") == 1


@pytest.fixture
def run_add(tmp_path):
    def run(golden, *flags, dtype=np.float32):
        x = np.arange(100, dtype=dtype)
        x.tofile(tmp_path / "x.bin")
        golden.astype(dtype).tofile(tmp_path / "golden.bin")
        args = ["--input", "0=x.bin", "--input", "1=x.bin", "--expect", "0=golden.bin"]
        return mortise("run", write(tmp_path, entry("Add", [x, x], [x])), *args, *flags, cwd=tmp_path)

    return run


def test_expect_prints_the_worst_elements(run_add):
    golden = np.arange(100.0) * 2
    assert run_add(golden).returncode == 0
    golden[[10, 20]] += [0.5, 2]
    done = run_add(golden)
    assert done.returncode == 1
    assert "2 of 100 values differ. The worst: [20] is 40, wanted 42; [10] is 20, wanted 20.5" in done.stdout
    for flags, status in [
        (("--atol", 2), 0),
        (("--atol", 1), 1),
        (("--rtol", 0.05), 0),
        (("--max-mismatch", 0.02), 0),
        (("--max-mismatch", 0.01), 1),
        (("--max-mismatch", 2), 2),
    ]:
        assert run_add(golden, *flags).returncode == status


def test_nan_is_no_match_and_integers_are_exact(run_add):
    assert run_add(np.full(100, np.nan), "--atol", 1e9).returncode == 1
    assert run_add(np.arange(100) * 2 + 1, dtype=np.int32).returncode == 1


def test_a_wrong_size_shows_both_byte_counts(run_add):
    done = run_add(np.zeros(99))
    assert done.returncode == 2
    assert "396" in done.stderr
    assert "400" in done.stderr


@pytest.mark.parametrize("suffix", [":float16:2,3", ":half:[2, 3]", ":FP16:2x3", ":float16:-1,3"])
def test_a_raw_file_takes_its_shape_from_the_flag(suffix, tmp_path):
    x = whole(2, 3, dtype=np.float16)
    x.tofile(tmp_path / "a:b.bin")
    file = write(tmp_path, entry("Neg", [described(x, shape=[-2])], [described(x, shape=[-2])]))
    succeed("run", file, "--input", f"0=a:b.bin{suffix}", "--output-dir", tmp_path, cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy"), -x, strict=True)
    assert "FILE:TYPE:SHAPE" in fail(2, "run", file, "--input", "0=a:b.bin", cwd=tmp_path)
