"""A file is written whole or not at all, and takes nothing from the one that it replaces."""

import json
import os
import socket
import stat
import struct

import numpy as np
import pytest
from files import input_flags, save_model, small_cnn
from harness import BUILD, environment
from processes import NEW_PID_NAMESPACE, available, file_size_limit, finish, launch, start

X = np.arange(1000, dtype=np.float32)
STATUS_OF_SUDDEN_END = 99


@pytest.fixture
def target(tmp_path):
    """The file that `run` replaces, alone in its folder."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out/output_0.npy").write_text("old")
    return tmp_path / "out/output_0.npy"


@pytest.fixture
def run(tmp_path, target):
    model = save_model(tmp_path / "m.onnx", "g (float[1000] x) => (float[1000] y) { y = Neg(x) }")
    return "run", model, *input_flags(tmp_path, x=X), "--output-dir", target.parent


def disk_faults(faults):
    return environment(LD_PRELOAD=BUILD / "tests/cli/libfailing_disk.so", DISK_FAULTS=faults)


def without_privileges():
    return available("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()


def give_away(path):
    try:
        os.chown(path, 1234, 5678)
    except OSError as error:
        pytest.skip(f"cannot change the owner of a file here: {error}")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def check_replaced(done, target):
    assert done.returncode == 0, done.stderr
    assert np.array_equal(np.load(target), -X)
    assert list(target.parent.iterdir()) == [target]


def check_untouched(target):
    assert [(file, file.read_text()) for file in target.parent.iterdir()] == [(target, "old")]


@pytest.mark.parametrize("faults", ["", "no_tmpfile", "no_link"])
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o755], ids=oct)
def test_a_replaced_file_keeps_its_mode(run, target, mode, faults):
    target.chmod(mode)
    check_replaced(launch(*run, umask=0o022, env=disk_faults(faults)), target)
    assert mode_of(target) == mode


def test_a_new_file_follows_the_umask(run, target):
    target.unlink()
    check_replaced(launch(*run, umask=0o027), target)
    assert mode_of(target) == 0o640


def test_a_link_stays_and_its_file_is_replaced(run, target, tmp_path):
    real = target.rename(tmp_path / "real")
    real.chmod(0o600)
    target.symlink_to("../real")
    check_replaced(launch(*run), target)
    assert (target.is_symlink(), mode_of(real)) == (True, 0o600)


def test_root_keeps_the_owner_and_the_group(run, target):
    target.chmod(0o440)
    give_away(target)
    check_replaced(launch(*run), target)
    assert (target.stat().st_uid, target.stat().st_gid, mode_of(target)) == (1234, 5678, 0o440)


def test_another_group_gains_nothing(run, target):
    target.chmod(0o662)
    give_away(target)
    check_replaced(launch(*run, prefix=without_privileges()), target)
    assert (target.stat().st_gid, mode_of(target)) == (os.getegid(), 0o622)


@pytest.mark.parametrize("holder", ["file", "folder"])
def test_an_access_control_list_is_neither_lost_nor_gained(run, target, holder):
    # In the kernel's format: the owner and user 1234 may read and write, and the file's group may do nothing.
    entries = [(0x01, 6, -1), (0x02, 6, 1234), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    path, name = (target, "access") if holder == "file" else (target.parent, "default")
    try:
        os.setxattr(path, f"system.posix_acl_{name}", acl)
    except OSError as error:
        pytest.skip(f"cannot set an access control list here: {error}")

    def permissions():
        return mode_of(target), {name: os.getxattr(target, name) for name in os.listxattr(target)}

    before = permissions()
    check_replaced(launch(*run), target)
    assert permissions() == before


def test_a_read_only_file_is_not_replaced(run, target):
    target.chmod(0o444)
    done = launch(*run, prefix=without_privileges())
    assert (done.returncode, "output_0.npy: cannot write it: Permission denied" in done.stderr) == (1, True)
    check_untouched(target)


@pytest.mark.parametrize("file_system", ["", "no_tmpfile"])
@pytest.mark.parametrize(("fault", "words"), [("bad_sync", "Input/output error"), ("bad_close", "quota exceeded")])
def test_a_late_error_of_the_disk_keeps_the_old_file(run, target, file_system, fault, words):
    done = launch(*run, env=disk_faults(f"{file_system} {fault}"))
    assert (done.returncode, words in done.stderr) == (1, True)
    check_untouched(target)


@pytest.mark.parametrize("fault", ["bad_sync", "bad_close"])
def test_a_late_error_of_the_disk_leaves_no_new_file(run, target, fault):
    target.unlink()
    assert launch(*run, env=disk_faults(fault)).returncode == 1
    assert not list(target.parent.iterdir())


def test_a_sudden_end_leaves_no_part_of_a_file(run, target):
    assert launch(*run, env=disk_faults("end_at_sync")).returncode == STATUS_OF_SUDDEN_END
    check_untouched(target)


def test_a_temporary_file_is_private_from_the_start(run, target):
    target.chmod(0o600)
    assert launch(*run, umask=0, env=disk_faults("no_tmpfile end_at_create")).returncode == STATUS_OF_SUDDEN_END
    assert [mode_of(file) for file in target.parent.iterdir()] == [0o600, 0o600]


def test_two_containers_use_different_temporary_files(run, target):
    for _ in range(2):
        launch(*run, prefix=available(*NEW_PID_NAMESPACE), env=disk_faults("no_tmpfile end_at_sync"))
    assert len(list(target.parent.glob(".mortise-partial-*"))) == 2


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer needs /proc")
def test_without_proc(run, target):
    prefix = available("unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh")
    # The dynamic loader needs /proc to find a library relative to a program.
    done = launch(*run, "--profile", "/dev/stderr", prefix=prefix, env=environment(LD_LIBRARY_PATH=BUILD / "lib"))
    check_replaced(done, target)
    assert "traceEvents" in json.loads(done.stderr)


@pytest.mark.parametrize("mode", ["a", "w"])
@pytest.mark.parametrize(
    "name", ["/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/{fd}", "/proc/self/fd/{fd}", "{tmp}/link"]
)
def test_a_descriptor_is_written_where_it_stands(run, tmp_path, name, mode):
    (tmp_path / "link").symlink_to("/dev/stdout")
    with (tmp_path / "log").open(mode) as log:
        print("before", file=log, flush=True)
        name = name.format(fd=log.fileno(), tmp=tmp_path)
        assert launch(*run, "--profile", name, stdout=log, stderr=log, pass_fds=[log.fileno()]).returncode == 0
        print("after", file=log)
    text = (tmp_path / "log").read_text()
    assert text.startswith("before\n")
    trace, end = json.JSONDecoder().raw_decode(text, len("before\n"))
    assert ("traceEvents" in trace, "float32[1000]" in text[end:], text.endswith("\nafter\n")) == (True, True, True)


def test_the_descriptor_of_another_process_is_appended_to(run, tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        assert launch(*run, "--profile", f"/proc/{os.getpid()}/fd/{log.fileno()}").returncode == 0
        print("after", file=log)
    text = (tmp_path / "log").read_text()
    assert "traceEvents" in json.loads(text.removeprefix("before\n").removesuffix("after\n"))
    assert (text[:6], text[-6:]) == ("before", "after\n")


def test_a_socket_that_does_not_block(tmp_path):
    model = save_model(tmp_path / "m.onnx", "g (float[1000000] x) => (float[1000000] y) { y = Neg(x) }")
    (tmp_path / "output_0.bin").symlink_to("/dev/stderr")
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.setblocking(False)
        flags = ("--random-inputs", "--output-dir", tmp_path, "--output-format", "bin")
        process = start("run", model, *flags, stderr=theirs)
        theirs.close()
        assert len(ours.makefile("rb").read()) == 4_000_000
    assert finish(process).returncode == 0


@pytest.mark.parametrize("number", [3, 4, 5, 99])
def test_a_descriptor_that_was_not_passed_is_refused(run, number):
    done = launch(*run, "--isolate", "aicore", "--profile", f"/dev/fd/{number}")
    assert (done.returncode, "that descriptor is not open" in done.stderr) == (1, True)


def test_the_file_size_limit_keeps_the_old_file(run, target):
    done = launch(*run, preexec_fn=file_size_limit(1000))
    assert (done.returncode, "(ulimit -f) is 1000 bytes" in done.stderr) == (1, True)
    check_untouched(target)


@pytest.mark.parametrize(
    "command",
    [
        "compile m.onnx --output out/m.mtm",
        "run m.onnx --random-inputs --profile out/trace.json",
        "run m.onnx --random-inputs --dump acl.json",
        "run m.onnx --random-inputs",
        "explain m.onnx --html out/page.html",
        "new-plugin mine --dir out",
    ],
)
def test_the_file_size_limit_is_an_error_everywhere(tmp_path, command):
    save_model(tmp_path / "m.onnx", small_cnn())
    (tmp_path / "acl.json").write_text(json.dumps({"dump": {"dump_path": "out"}}))
    (tmp_path / "out").mkdir()
    with (tmp_path / "log").open("w") as log:
        done = launch(*command.split(), cwd=tmp_path, stdout=log, preexec_fn=file_size_limit(16))
    assert (done.returncode, "File too large" in done.stderr) == (1, True), done.stderr
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
