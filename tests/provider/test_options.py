"""The provider's options as a program in any language gives them: as strings."""

import subprocess

import mortise
import numpy as np
import onnxruntime
import pytest
import vendor
from harness import BUILD, parse_model
from provider import NAME, open_session, session_options

RELU = parse_model("g (float[n] x) => (float[n] y) { y = Relu(x) }")


def from_strings(**options):
    session_options()  # It registers the library.
    settings = onnxruntime.SessionOptions()
    settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    settings.add_provider_for_devices([each for each in onnxruntime.get_ep_devices() if each.ep_name == NAME], options)
    return settings


@pytest.fixture(scope="module")
def new_store(tmp_path_factory):
    project = vendor.Installation(BUILD).new_plugin(
        "my_store", tmp_path_factory.mktemp("vendor") / "my_store", "--lang", "c"
    )
    return vendor.build(project)


@pytest.mark.parametrize("isolate", ["", "my_store"])
def test_a_new_store_runs_unchanged(new_store, isolate):
    settings = from_strings(plugin_dirs=str(new_store), require="my_store", isolate=isolate)
    assert open_session(RELU, settings).run(None, {"x": np.float32([-1, 2])})[0].tolist() == [0, 2]


def test_stores_come_from_the_plugin_path_too(new_store, monkeypatch):
    monkeypatch.setenv("MORTISE_PLUGIN_PATH", str(new_store))
    assert open_session(RELU, from_strings(require="my_store")).get_providers()[0] == NAME


def test_lists_have_separators(capfd):
    folders = ":".join(str(BUILD / "test_plugins" / name) for name in ("counting", "fragile"))
    settings = from_strings(
        plugin_dirs=folders, exclude="aicore, aicpu,fragile", store_options="counting.memory=host,fragile.cpu=1"
    )
    with pytest.raises(Exception, match="fallback to CPU EP"):
        open_session(RELU, settings)
    log = capfd.readouterr().err
    assert all(f"{store}: it is excluded" in log for store in ("aicore", "aicpu", "fragile"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"prefre": "aicore"}, "has no option 'prefre'; it takes .* prefer, "),
        ({"input_shapes": "x:1"}, "free-dimension overrides"),
        ({"prefer": "absent"}, "'absent'"),
        ({"threads": "many"}, "the option 'threads' is 'many'"),
        ({"precision": "fp8"}, "fp8"),
        ({"probe": "perhaps"}, "wanted true or false"),
        ({"store_timeout": "-1"}, "wanted a positive number of seconds"),
        ({"store_options": "aicore"}, "STORE.KEY=VALUE"),
    ],
)
def test_a_wrong_option_fails_the_session(options, words):
    with pytest.raises(Exception, match=words):
        open_session(RELU, from_strings(**options))


def test_a_wrong_option_is_found_before_onnx_runtime_could_go_on_without_the_provider():
    with pytest.raises(Exception, match="'absent'"):
        mortise.add_to_onnxruntime(onnxruntime.SessionOptions(), prefer="absent")


def test_session_options_take_effect():
    model = parse_model("g (float[n] x) => (float[n] y) { [root] y = Sqrt(x) }")
    with pytest.raises(Exception, match="root"):
        open_session(model, from_strings(check_finite="True")).run(None, {"x": np.float32([-1])})


def test_the_library_exports_only_its_entry_points_and_links_no_onnx_runtime():
    library = mortise.onnxruntime_provider_library()
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", library], text=True)
    assert symbols.split() == ["CreateEpFactories", "RegisterCustomOps", "ReleaseEpFactory"]
    assert "libonnxruntime" not in subprocess.check_output(["readelf", "--dynamic", library], text=True)
