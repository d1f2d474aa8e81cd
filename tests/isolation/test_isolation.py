"""--isolate, the trial load of a library, and stopping a run."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from files import fail, normal, run_file, save_model, small_cnn, succeed
from fragile import CHAIN, fragile_run
from harness import BUILD, mortise, mortise_json, parse_model, plugin_dir, run
from processes import wait_until

ENDLESS = """g (float x) => (float y) <bool yes = {1}> {
  y = Loop("", yes, x) <body = b (int64 i, bool c, float v) => (bool d, float w) {
    d = Identity(c) [step] w = Neg(v) }> }"""


def isolating(*stores):
    return [word for store in stores for word in ("--isolate", store)]


@pytest.mark.parametrize("stores", [["aicore"], ["aicpu"], ["aicore", "aicpu", "host_cpu"]])
def test_isolation_changes_no_result(stores, tmp_path):
    model, x = save_model(tmp_path / "m.onnx", small_cnn("n,3,h,w")), normal(2, 3, 20, 20)
    flags = ("--prefer", stores[0])
    np.testing.assert_array_equal(run_file(model, *flags, *isolating(*stores), x=x)[0], run_file(model, *flags, x=x)[0])


def test_strings_sequences_and_shapes_that_depend_on_data():
    graph = """g (string[2] s, float[n] x) => (string[2] t, int64[1,?] i, float[?] y, int64[2] k) {
      t = StringConcat(s, s) i = NonZero(x) q = SequenceConstruct(x, x)
      y = ConcatFromSequence<axis = 0>(q) k = Cast<to = 7>(s) }"""
    inputs = {"s": np.array(["1", "23"], object), "x": np.float32([0, 5])}
    outputs = run(parse_model(graph), inputs, *isolating("aicpu", "host_cpu"))
    assert [output.tolist() for output in outputs] == [["11", "2323"], [[1]], [0, 5, 0, 5], [1, 23]]


def test_a_device_store_with_private_layouts(tmp_path):
    model, x = save_model(tmp_path / "m.onnx", small_cnn()), normal(1, 3, 8, 8)
    flags = (*plugin_dir("npu"), "--prefer", "npu", "--precision", "fp16")
    np.testing.assert_array_equal(run_file(model, *flags, *isolating("npu"), x=x)[0], run_file(model, *flags, x=x)[0])


@pytest.mark.parametrize("compiling", [[], ["aicore"]])
@pytest.mark.parametrize("running", [[], ["aicore"]])
def test_a_compiled_model_is_compiled_again_if_its_isolation_differs(compiling, running, tmp_path):
    model, x = save_model(tmp_path / "m.onnx", small_cnn()), normal(1, 3, 8, 8)
    succeed("compile", model, "--output", tmp_path / "m.mtm", *isolating(*compiling))
    outputs, notice = run_file(tmp_path / "m.mtm", *isolating(*running), x=x)
    np.testing.assert_array_equal(outputs, run_file(model, x=x)[0])
    assert ("compiling it again" in notice) == (compiling != running)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("segfault", 4, "its worker crashed with SIGSEGV"),
        ("exit", 4, "its worker exited with status 7"),
        ("hang", 4, "its worker hung, and was stopped after 2000 ms"),
        ("error", 1, "the script says no"),
    ],
)
def test_a_failure_names_the_store_the_node_and_the_cause(fault, status, words, tmp_path):
    message = fail(
        status, *fragile_run(tmp_path, f"launch_second {fault}"), *isolating("fragile"), "--store-timeout", 2
    )
    assert f"node 'second' (Neg) on store 'fragile': {words}" in message


@pytest.mark.parametrize("method", ["Initialize", "CompileOp", "launch_second"])
def test_fallback_finishes_with_a_warning(method, tmp_path):
    assert "SIGABRT" in fail(4, *fragile_run(tmp_path, f"{method} abort"), *isolating("fragile"))
    done = succeed(*fragile_run(tmp_path, f"{method} abort"), *isolating("fragile"), "--on-store-failure", "fallback")
    assert all(words in done.stderr for words in ("warning", "SIGABRT"))


def test_a_crash_without_isolation_names_the_plugin(tmp_path):
    assert "libfragile.so crashed with SIGABRT" in fail(4, *fragile_run(tmp_path, "launch_second abort"))


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_host(stop, tmp_path):
    args = (*fragile_run(tmp_path, "launch hang"), *isolating("fragile"), "--log-level", "info")
    with subprocess.Popen(
        [BUILD / "bin/mortise", *map(str, args)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as host:
        worker = int(next(line for line in host.stderr if "compiling in process" in line).split()[-1])
        wait_until(lambda: not (tmp_path / "trigger").exists())
        assert is_running(worker)
        host.send_signal(stop)
    assert host.returncode == -stop
    wait_until(lambda: not is_running(worker))
    assert not list((tmp_path / "out").iterdir())


def test_a_time_limit_ends_an_endless_loop(tmp_path):
    assert "time limit of 200 ms" in fail(
        1, "run", save_model(tmp_path / "m.onnx", ENDLESS), "--random-inputs", "--time-limit", 0.2
    )


def test_a_library_that_aborts_while_loading_is_only_rejected(tmp_path):
    rejected = mortise_json("plugins", *plugin_dir("aborts_at_load"))["plugins"][0]
    assert (rejected["status"], rejected["reason"]) == ("rejected", "it crashed with SIGABRT while loading")
    succeed("run", save_model(tmp_path / "m.onnx", CHAIN), "--random-inputs", *plugin_dir("aborts_at_load"))


def test_a_good_library_is_tried_once_until_it_changes(tmp_path):
    def trials(cache=tmp_path / "cache"):
        done = mortise("plugins", "--plugin-dir", tmp_path, "--log-level", "debug", env={"XDG_CACHE_HOME": str(cache)})
        assert done.returncode == 0
        return done.stderr.count("in a worker")

    library = shutil.copy(BUILD / "test_plugins/plain/libplain.so", tmp_path)
    assert [trials(), trials(), trials(os.devnull)] == [1, 0, 1]
    shutil.copy(BUILD / "test_plugins/aborts_at_load/libaborts_at_load.so", library)
    assert [trials(), trials()] == [1, 1]


def test_an_unknown_store_cannot_be_isolated():
    assert "there is no store 'nobody' to isolate" in fail(2, "plugins", *isolating("nobody"))


def test_a_lost_copy_names_a_node_of_that_store(tmp_path):
    graph = "g (float[2] x) => (float[2] y) { [own] a = Neg(x) [other] y = Cos(a) }"
    on_device = fragile_run(tmp_path, "Copy abort", graph, has_device=True)
    assert "node 'own' (Neg) on store 'fragile'" in fail(4, *on_device, *isolating("fragile"))
