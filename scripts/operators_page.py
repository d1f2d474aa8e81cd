"""Print docs/operators.md, from the tables of the stores that ship and from ONNX's schemas.

./dev exec python scripts/operators_page.py > docs/operators.md
"""

import argparse
import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import onnx

ROOT = Path(__file__).resolve().parent.parent
OLDEST_OPSET = 7
NEWEST_OPSET = 29
# Of the nodes that the host inserts.
OWN_DOMAIN = "mortise"
# What no store is asked for.
BY_THE_HOST = {"Constant": "constant", "If": "control flow", "Loop": "control flow", "Scan": "control flow"}

INTRODUCTION = """\
# Operators

<!-- Generated: ./dev exec python scripts/operators_page.py > docs/operators.md -->

Of the {total} operators in ONNX's default domain up to opset {newest}, {covered} run at every opset from {oldest} on
that has them. The others: {missing}. [onnx.md](onnx.md) gives the reasons, the data types and the limits.

A store's column gives the opsets at which it lists the operator, and the stores are asked from left to right. A store
may still refuse a node for its types or attributes, and `mortise explain` then says why. *Function* means that ONNX
defines the operator by others, which the host offers to the stores in its place.
"""

OTHER_DOMAINS = """
## Other domains

These have kernels, at the versions given. The operators that the host decomposes into standard ones have none, and
[other-domains.md](other-domains.md) lists them.
"""


def shipped_stores(mortise: Path) -> list[Any]:
    """Cheapest first."""
    environment = {name: value for name, value in os.environ.items() if name != "MORTISE_PLUGIN_PATH"}
    report = json.loads(subprocess.check_output([mortise, "plugins", "--json"], env=environment))
    stores = [store for plugin in report["plugins"] for store in plugin["stores"]]
    return sorted(stores, key=lambda store: (min(op["cost"] for op in store["ops"]), store["name"]))


def schemas_by_opset() -> dict[str, dict[int, onnx.defs.OpSchema]]:
    """For each operator, what it means at each opset that has it."""
    meanings: dict[str, dict[int, onnx.defs.OpSchema]] = defaultdict(dict)
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: (s.name.lower(), s.since_version)):
        if not schema.domain and schema.since_version <= NEWEST_OPSET:
            opsets = range(schema.since_version, NEWEST_OPSET + 1)
            meanings[schema.name].update(dict.fromkeys(opsets, schema))
    return meanings


def lists(store: Any, schema: onnx.defs.OpSchema) -> bool:
    version = schema.since_version
    return any(
        (op["domain"], op["type"]) == ("", schema.name)
        and op["min_version"] <= version <= (op["max_version"] or version)
        for op in store["ops"]
    )


def host_role(schema: onnx.defs.OpSchema) -> str:
    # ONNX's type stubs lack both properties.
    is_function = schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]
    return BY_THE_HOST.get(schema.name, "function" if is_function else "")


def span(opsets: list[int]) -> str:
    if not opsets:
        return ""
    return str(opsets[0]) if len(opsets) == 1 else f"{opsets[0]}-{opsets[-1]}"


def table(headings: list[str], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows]]


def other_domains(stores: list[Any]) -> list[str]:
    """ONNX has no schemas for most of them, so this is what the stores say of themselves."""
    kernels: dict[tuple[str, str], list[str]] = defaultdict(list)
    for store in stores:
        for op in store["ops"]:
            if op["domain"] not in ("", OWN_DOMAIN):
                versions = span(sorted({op["min_version"], op["max_version"]})) if op["max_version"] else "any"
                kernels[op["domain"], op["type"]].append(f"{store['name']} {versions}")
    rows = [[f"`{domain}`", name, ", ".join(listed)] for (domain, name), listed in sorted(kernels.items())]
    return [OTHER_DOMAINS, *table(["Domain", "Operator", "Stores"], rows)]


def page(stores: list[Any]) -> str:
    headings = ["Operator", "In ONNX", *(store["name"] for store in stores), "Host"]
    rows, missing = [], []
    meanings = schemas_by_opset()
    for name, schemas in meanings.items():
        listed = [[opset for opset, schema in schemas.items() if lists(store, schema)] for store in stores]
        rows.append([name, span(list(schemas)), *map(span, listed), host_role(schemas[max(schemas)])])
        wanted = {opset for opset, schema in schemas.items() if opset >= OLDEST_OPSET and not host_role(schema)}
        if wanted.difference(*listed):
            missing.append(name)
    introduction = INTRODUCTION.format(
        total=len(meanings),
        covered=len(meanings) - len(missing),
        missing=", ".join(missing) or "none",
        oldest=OLDEST_OPSET,
        newest=NEWEST_OPSET,
    )
    return "\n".join([introduction, *table(headings, rows), *other_domains(stores)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mortise", type=Path, default=ROOT / "build/bin/mortise", metavar="FILE")
    print(page(shipped_stores(parser.parse_args().mortise)))
