from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

from numpy.typing import NDArray

version: str

def onnx_opset() -> int: ...
def view_dlpack(capsule: object, /) -> tuple[NDArray[Any], int]: ...
def option_types() -> dict[str, str]: ...

class SessionOptions:
    def __init__(self, key_values: list[bytes], /) -> None: ...

class Session:
    def run(self, inputs: list[Any], time_limit_seconds: float, /) -> list[Any]: ...
    def compare(
        self,
        samples: Iterable[list[Any]],
        store: str,
        against: str | PathLike[str],
        reference: str,
        rtol: float | None,
        atol: float | None,
        top_k: int,
        failure_dir: str | PathLike[str],
    ) -> str: ...
    def desc(self) -> dict[str, Any]: ...
    def explain(self) -> str: ...
    def statistics(self) -> str: ...
    def profile(self) -> str: ...

class Dump:
    def report(self) -> str: ...
    def array(self, position: int, /) -> NDArray[Any]: ...

class Host:
    @staticmethod
    def open(
        plugin_dirs: Sequence[str],
        store_options: Sequence[str],
        isolate: Sequence[str],
        store_timeout: float,
        probe_cache: str,
        probe: bool,
        threads: int,
        log_level: int,
        /,
    ) -> Host: ...
    def plugins(self) -> str: ...
    def open_file(self, options: SessionOptions, model: str, /) -> Session: ...
    def open_bytes(self, options: SessionOptions, model: bytes, /) -> Session: ...
    def open_node(
        self,
        options: SessionOptions,
        op_type: str,
        domain: str,
        opset: int,
        inputs: list[Any],
        attributes: dict[str, Any],
        output_count: int,
        /,
    ) -> Session: ...
    def open_dump(self, file: str, /) -> Dump: ...
    def compile(self, options: SessionOptions, model: str, output: str, /) -> None: ...
    def describe(self, options: SessionOptions, model: str, /) -> dict[str, Any]: ...
