"""A plugin that changes while a process serves from it. Each test has a process of its own, which runs this file."""

import logging
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, environment, parse_model

CHAIN = parse_model("g (float[4] x) => (float[4] y) { a = Neg(x) b = Neg(a) y = Neg(b) }").SerializeToString()
FILES = parse_model("g (float[6] x) => (float[6] y) { y = Abs(x) }").SerializeToString()
ZEROS = {"x": np.zeros(4, np.float32)}
SCENARIOS = []


def scenario(*variants):
    def add(function):
        SCENARIOS.extend((function.__name__, *variant.split()) for variant in variants or [""])
        return function

    return add


def library(version, build=0):
    bytes_ = (BUILD / f"test_plugins/serving_{version}/libserving.so").read_bytes()
    assert bytes_.count(b"build number 0000") == 1
    return bytes_.replace(b"build number 0000", b"build number %04d" % build)


def write(path, content, how):
    if how == "unlink":
        path.unlink(missing_ok=True)
    written = path.with_suffix(".new") if how == "rename" else path
    with written.open("wb") as file:
        file.write(content[: len(content) // 2])
        file.flush()
        time.sleep(0.002)
        file.write(content[len(content) // 2 :])
    written.rename(path)


def deploy(folder, version, how="copy", build=0):
    (folder / "libs").mkdir(parents=True, exist_ok=True)
    for driver in (BUILD / f"test_plugins/serving_{version}/libs").iterdir():
        write(folder / "libs" / driver.name, driver.read_bytes(), how)
    write(folder / "libserving.so", library(version, build), how)


def open_session(folder, model=CHAIN, **options):
    import mortise

    return mortise.Session(model, plugin_dirs=folder, threads=1, **options)


def mark(session):
    """100 times the build, 10 times the version, and the driver's version; or 0 if the store is not used."""
    return session.run(ZEROS)["y"][0] / 3


def verdict(folder):
    import mortise

    return mortise.plugins(plugin_dirs=folder, threads=1)["plugins"][0]


@scenario("copy", "rename", "unlink", "copy isolated", "rename isolated")
def new_sessions_get_the_new_code(folder, how, isolated=None):
    options = {"isolate": "serving"} if isolated else {}
    deploy(folder, 1)
    old = open_session(folder, **options)
    deploy(folder, 2, how)
    assert (mark(old), mark(open_session(folder, **options))) == (11, 21)
    deploy(folder, 1, how)
    assert (mark(old), mark(open_session(folder, **options))) == (11, 11)


@scenario()
def it_may_be_added_and_removed(folder):
    without = open_session(folder)
    deploy(folder, 1)
    with_it = open_session(folder)
    (folder / "libserving.so").unlink()
    assert [mark(session) for session in (without, with_it, open_session(folder))] == [0, 11, 0]


@scenario()
def a_link_to_the_folder_may_be_turned(folder):
    for version in (1, 2):
        deploy(folder / str(version), version)
    (folder / "current").symlink_to("1")
    old = open_session(folder / "current")
    (folder / "next").symlink_to("2")
    (folder / "next").rename(folder / "current")
    assert (mark(old), mark(open_session(folder / "current"))) == (11, 21)


@scenario("copy", "rename")
def it_is_replaced_100_times_under_load(folder, how):
    deploy(folder, 1, build=1)
    first = open_session(folder, require="serving")
    latest, errors, seen = [(first, 111)], [], set()
    is_done = threading.Event()

    def serve(opens_its_own):
        try:
            while not is_done.is_set():
                session, wanted = latest[0]
                if opens_its_own:
                    session = open_session(folder, require="serving")
                    wanted = mark(session)
                # Three nodes of different builds would give no whole mark.
                assert mark(session) == wanted
                assert wanted % 100 == 11
                assert mark(first) == 111
                seen.add(wanted)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=serve, args=[i == 0]) for i in range(4)]
    for thread in threads:
        thread.start()
    try:
        for build in range(2, 102):
            deploy(folder, 1, how, build)
            latest[0] = (open_session(folder, require="serving"), 100 * build + 11)
            assert mark(latest[0][0]) == latest[0][1]
    finally:
        is_done.set()
        for thread in threads:
            thread.join()
    assert not errors
    assert len(seen) > 50
    assert len(list(Path("/proc/self/fd").iterdir())) < 30
    assert not list(Path(os.environ["TMPDIR"]).iterdir())


@scenario("text", "half", "aborts")
def a_bad_version_gets_its_verdict(folder, kind):
    deploy(folder, 1)
    old = open_session(folder)
    content, reason = {
        "text": (b"not a library\n" * 100, "not a shared library"),
        "half": (library(2)[:20000], "cut short"),
        "aborts": ((BUILD / "test_plugins/aborts_at_load/libaborts_at_load.so").read_bytes(), "SIGABRT"),
    }[kind]
    write(folder / "libserving.so", content, "copy")
    assert reason in verdict(folder)["reason"]
    assert (mark(old), mark(open_session(folder))) == (11, 0)
    with pytest.raises(ValueError, match=reason):
        open_session(folder, require="serving")
    deploy(folder, 2)
    assert (mark(old), mark(open_session(folder))) == (11, 21)


@scenario()
def a_changed_driver_needs_a_new_soname_or_isolation(folder):
    deploy(folder, 1)
    old = open_session(folder)
    deploy(folder, 3)
    assert "another libserving_driver.so.1" in verdict(folder)["reason"]
    assert (mark(open_session(folder)), mark(open_session(folder, isolate="serving"))) == (0, 32)
    deploy(folder, 4)
    assert (mark(old), mark(open_session(folder))) == (11, 42)


@scenario()
def a_driver_may_arrive_after_its_plugin(folder):
    write(folder / "libserving.so", library(1), "copy")
    without = open_session(folder)
    assert "a dependency is missing" in verdict(folder)["reason"]
    shutil.copytree(BUILD / "test_plugins/serving_1/libs", folder / "libs")
    assert (mark(without), mark(open_session(folder))) == (0, 11)


@scenario("", "in_place")
def its_files_are_found(folder, in_place=None):
    if in_place:
        os.environ["MORTISE_LOAD_IN_PLACE"] = "1"
    (folder / "firmware.txt").write_text("7")
    deploy(folder, 1)
    old = open_session(folder, FILES)
    deploy(folder, 2, "rename")
    new = open_session(folder, FILES)
    (folder / "extra").mkdir()
    shutil.copy(BUILD / "test_plugins/serving_4/libs/libserving_driver.so.2", folder / "extra/libextra.so.2")
    for session in (old, new):
        assert session.run({"x": np.zeros(6, np.float32)})["y"].tolist() == [7, 7, 7, 1, 1, 1]
    assert mark(open_session(folder)) == 21
    assert (f"{folder}/libserving.so" in Path("/proc/self/maps").read_text()) == bool(in_place)


@scenario()
def an_unchanged_file_is_mapped_once(folder):
    for _ in range(5):
        deploy(folder, 1)
        assert mark(open_session(folder)) == 11
    lines = Path("/proc/self/maps").read_text().splitlines()
    assert len({line.split()[4] for line in lines if "libserving.so" in line}) == 1


@pytest.mark.parametrize("words", SCENARIOS, ids=" ".join)
def test_while_serving(words, tmp_path):
    for name in ("plugins", "temporary"):
        (tmp_path / name).mkdir()
    paths = os.pathsep.join(map(str, [BUILD / "python", Path(__file__).parents[1] / "support"]))
    variables = environment(PYTHONPATH=paths, TMPDIR=tmp_path / "temporary", XDG_CACHE_HOME=tmp_path)
    command = [sys.executable, __file__, tmp_path / "plugins", *words]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    logging.disable()
    globals()[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])
