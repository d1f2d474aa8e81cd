"""What is done to files without a session."""

import json
from typing import Any, Unpack

from ._desc import ModelDesc, model_desc
from ._hosts import host_for
from ._options import HostOptions, Options, PathLike, absolute, native_options, settle


def compile(model: PathLike, output: PathLike, *, strip: bool = False, **options: Unpack[Options]) -> None:
    """Writes a .mtm file, which `Session` opens. `strip` leaves out the originals that compiling again would need."""
    settled = settle(options)
    host_for(settled).compile(native_options(settled, strip=bool(strip)), absolute(model), absolute(output))


def describe(model: PathLike, **options: Unpack[Options]) -> ModelDesc:
    """A compiled model or a single-op file is described even if no store can run it."""
    settled = settle(options)
    return model_desc(host_for(settled).describe(native_options(settled), absolute(model)))


def read_dump(file: PathLike, **options: Unpack[HostOptions]) -> dict[str, Any]:
    """What `mortise dump --json` says of a file. Each of its "tensors" also has its "array", in its "layout".

    The "array" of a sequence is a list of arrays.
    """
    dump = host_for(settle(options, HostOptions)).open_dump(absolute(file))
    report: dict[str, Any] = json.loads(dump.report())
    for position, tensor in enumerate(report["tensors"]):
        tensor["array"] = dump.array(position)
    return report
