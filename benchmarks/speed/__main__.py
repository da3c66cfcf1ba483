"""Time every command, call, route and estimator. This needs none of the measuring sets."""

import secrets
import tempfile
from pathlib import Path

from benchmarks.results import parts_parser, run_parts
from benchmarks.speed import calls, commands, report
from benchmarks.speed.estimators import estimators
from benchmarks.speed.inputs import Inputs

PARTS = (
    commands.starting, commands.reading, commands.teaching,
    calls.decoding, calls.forward, calls.pictures, calls.others, estimators,
)  # fmt: skip


def main() -> None:
    parser = parts_parser(__doc__, PARTS)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default a new one")
    parser.add_argument("--tiny", action="store_true", help="only the smallest size, to see that all runs")
    options = parser.parse_args()
    if options.tiny and options.write:
        parser.error("--tiny measures too little to write")
    with tempfile.TemporaryDirectory() as scratch:
        run_parts(options, PARTS, Inputs(Path(scratch), options.seed))
    if options.write:
        report.plot(PARTS)


if __name__ == "__main__":
    main()
