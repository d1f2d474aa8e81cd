"""The options that both commands take."""

import argparse
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from zoo.catalogue import ALL, Model

from harness.mortise import Mortise

BUILT_COMMAND = Path(__file__).resolve().parents[2] / "build/bin/mortise"


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"found {text}, wanted at least 1")
    return int(text)


def make_parser(description: str | None, models: Sequence[Model], threads: list[int]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--models",
        nargs="+",
        type=_matching_models,
        default=[models],
        metavar="PATTERN",
        help=f"names or wildcards, out of: {', '.join(model.name for model in ALL)}",
    )
    parser.add_argument(
        "--threads", nargs="+", type=positive, default=threads, metavar="N", help="default: %(default)s"
    )
    parser.add_argument("--mortise", type=Path, default=BUILT_COMMAND, metavar="FILE", help="another build's command")
    parser.add_argument("--prepare", action="store_true", help="only fetch or export the models")
    parser.add_argument("flags", nargs="*", metavar="-- FLAG", help="passed on to every call of mortise")
    return parser


def prepare(parser: argparse.ArgumentParser, args: argparse.Namespace) -> tuple[Mortise, list[Model]]:
    """Gets the chosen models ready before anything is measured. Ends the program if only that was asked for."""
    if not args.prepare and not args.mortise.is_file():
        parser.error(f"{args.mortise} does not exist; ./dev build makes the command")
    models = list(dict.fromkeys(model for matches in args.models for model in matches))
    for model in models:
        model.files()
    if args.prepare:
        parser.exit()
    return Mortise(args.mortise.absolute(), tuple(args.flags)), models


def _matching_models(pattern: str) -> list[Model]:
    matches = [model for model in ALL if fnmatchcase(model.name, pattern.replace("_", "-"))]
    if not matches:
        raise argparse.ArgumentTypeError(f"no model matches '{pattern}'; --help lists them")
    return matches
