"""Time Mortise against ONNX Runtime and OpenVINO, checking outputs first, and set the results beside their targets.

Exits with 1 if outputs disagree or a model fails. A target that is missed is only reported.

    ./dev bench
    ./dev bench --rows float32 bf16 --models resnet50 minilm --threads 1
    ./dev bench --rows float32 --models 'vit-*' -- --no-optimize
"""

import sys

from harness import (
    cold_start,
    decoding,
    engines,
    field,
    growth,
    hardware,
    memory,
    options,
    overheads,
    peak,
    provider,
    speed,
)
from harness.agreement import DisagreementError
from harness.mortise import MortiseError
from harness.race import Race, on_threads
from harness.table import Table
from zoo.catalogue import TIMED

WITH_TARGETS = {
    "field": field.float32,
    "float32": speed.float32,
    "batch8": speed.large_batch,
    "bf16": speed.bfloat16,
    "int8": field.int8,
    "decode": decoding.decode,
    "tasks": overheads.per_task,
    "load": overheads.load_time,
    "growth": growth.growth,
    "isolated": speed.isolated,
    "provider": provider.provider,
    "cold-start": cold_start.cold_start,
    "memory": memory.from_compiled_file,
}
ROWS = WITH_TARGETS | {"start-up": overheads.start_up, "planning": overheads.planning, "aicpu": speed.without_aicore}


def main() -> int:
    parser = options.make_parser(__doc__, TIMED, threads=[1, 2])
    rows_help = f"out of: {', '.join(ROWS)}; by default those up to memory"
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(WITH_TARGETS), metavar="ROW", help=rows_help)
    parser.add_argument("--rounds", type=options.positive, default=3, metavar="N", help="turns for each side (3)")
    parser.add_argument("--seconds", type=float, default=0.3, metavar="S", help="of timed runs in a turn (0.3)")
    args = parser.parse_args()
    mortise, models = options.prepare(parser, args)

    print(hardware.describe())
    print(engines.describe_peers())
    for threads in args.threads:
        rates = peak.measure(threads)
        in_bfloat16 = f", {rates.bfloat16:.0f} in bfloat16" if rates.bfloat16 else ""
        print(f"Multiply-add peak on {on_threads(threads)}: {rates.float32:.0f} GFLOP/s in float32{in_bfloat16}")
    race = Race(mortise, models, args.threads, args.rounds, args.seconds)
    status = 0
    for row in args.rows:
        try:
            ROWS[row](race)
        except (DisagreementError, MortiseError) as error:
            print(f"bench: the {row} table has a fault. {error}", file=sys.stderr)
            status = 1

    table = Table("Targets", [outcome.work for outcome in race.outcomes], ["Measured", "At most", "Met"], "Work")
    for outcome in race.outcomes:
        table.print_row(outcome.work, f"{outcome.measured:.2f}", outcome.target, "yes" if outcome.is_met else "NO")
    return status


if __name__ == "__main__":
    sys.exit(main())
