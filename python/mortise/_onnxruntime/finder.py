"""Makes `import onnxruntime`, its submodules and its package metadata give Mortise.

The tools of an installed ONNX Runtime, such as its quantiser, are Python over its public interface. They are loaded
from where they lie, and the sessions that they make are Mortise's.
"""

import functools
import importlib
import importlib.abc
import importlib.metadata
import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from .environment import INTERFACE_VERSION, get_build_info
from .options import SessionOptions
from .session import InferenceSession

NAME = "onnxruntime"
_NATIVE = "onnxruntime_pybind11_state"
# The starts of the names in ONNX Runtime's native module that its tools use, and that run no model.
_FOR_TOOLS = ("quantize_", "pack_", "get_all_op", "schemadef", "opkernel")
_PACKAGE_INFO = {"__version__": INTERFACE_VERSION, "package_name": NAME}


def _installed_folders() -> list[str]:
    for finder in sys.meta_path:
        spec = None if isinstance(finder, Finder) else finder.find_spec(NAME, None)
        # A plain folder of that name counts as a package too, but has no origin.
        if spec is not None and spec.origin is not None:
            return list(spec.submodule_search_locations or ())
    return []


@functools.cache
def _installed_native_module() -> ModuleType | None:
    # Under its own name, it would take the place of ours in sys.modules.
    spec = PathFinder.find_spec(f"{__name__}.{_NATIVE}", [f"{folder}/capi" for folder in _installed_folders()])
    if spec is None or spec.loader is None:
        return None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _for_tools(name: str) -> object:
    if name.startswith(_FOR_TOOLS) and (module := _installed_native_module()) is not None:
        return getattr(module, name)
    raise AttributeError(f"Mortise stands in for {NAME}.capi, and has no {name!r}")


def _names_of(relative: str) -> dict[str, Any]:
    module = importlib.import_module(relative, __package__)
    return {name: getattr(module, name) for name in module.__all__}


def _native_names() -> dict[str, Any]:
    extras = {"get_default_session_options": SessionOptions, "__getattr__": _for_tools}
    return _names_of(".") | _names_of(".errors") | extras


_PACKAGES = (NAME, f"{NAME}.capi", f"{NAME}.backend", f"{NAME}.transformers")
_MODULES: dict[str, Callable[[], dict[str, Any]]] = {
    NAME: lambda: _names_of(".") | _PACKAGE_INFO | {"version": INTERFACE_VERSION, "cuda_version": ""},
    f"{NAME}.capi": dict,
    f"{NAME}.capi._pybind_state": _native_names,
    f"{NAME}.capi.{_NATIVE}": _native_names,
    f"{NAME}.capi.onnxruntime_inference_collection": lambda: _names_of(".") | {"Session": InferenceSession},
    f"{NAME}.capi.build_and_package_info": _PACKAGE_INFO.copy,
    f"{NAME}.backend": lambda: _names_of(".backend"),
    f"{NAME}.backend.backend": lambda: _names_of(".backend"),
    f"{NAME}.backend.backend_rep": lambda: _names_of(".backend"),
}
_UNLESS_INSTALLED: dict[str, Callable[[], dict[str, Any]]] = {
    f"{NAME}.transformers": dict,
    f"{NAME}.transformers.io_binding_helper": lambda: _names_of(".type_helper"),
}


class _Distribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        metadata = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {INTERFACE_VERSION}\nSummary: {get_build_info()}\n"
        return {"METADATA": metadata, "top_level.txt": f"{NAME}\n"}.get(filename)

    def locate_file(self, path: Any) -> Path:
        return Path(__file__).parent / str(path)


class Finder(importlib.metadata.DistributionFinder, importlib.abc.Loader):
    """It must come first in sys.meta_path."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _MODULES and (name not in _UNLESS_INSTALLED or _installed_folders()):
            return None
        spec = ModuleSpec(name, self, origin=str(Path(__file__).with_name("__init__.py")), is_package=name in _PACKAGES)
        spec.has_location = True
        if name == NAME:
            spec.submodule_search_locations = _installed_folders()
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update((_MODULES | _UNLESS_INSTALLED)[module.__name__]())
        if module.__name__ == NAME:
            # Programs reach these as attributes, without importing them.
            for name in _MODULES:
                if name.startswith(f"{NAME}.capi."):
                    importlib.import_module(name)

    def find_distributions(self, context: Any = None) -> Iterator[importlib.metadata.Distribution]:
        asked = getattr(context, "name", None)
        # A list of all distributions has the installed one already.
        if asked.lower() == NAME if asked else not _installed_folders():
            yield _Distribution()
