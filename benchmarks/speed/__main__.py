"""Time every command, call, route and estimator. With no PART, write the results to docs/benchmarks.md.

A stopped run goes on from the part that it had reached.
"""

import json
import secrets
import tempfile
from pathlib import Path

from benchmarks.common import chosen_parts, parts_parser
from benchmarks.speed import calls, commands, report
from benchmarks.speed.estimators import estimators
from benchmarks.speed.inputs import Inputs
from digitry.files import write_file

PARTS = (
    commands.starting, commands.reading, commands.teaching,
    calls.decoding, calls.forward, calls.pictures, estimators,
)  # fmt: skip
CHECKPOINT = Path("speed.checkpoint")


def main() -> None:
    parser = parts_parser(__doc__, PARTS)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="by default a new one")
    options = parser.parse_args()
    everything = not options.parts
    run = {"seed": options.seed, "parts": {}}
    if everything and CHECKPOINT.exists():
        run = json.loads(CHECKPOINT.read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(Path(scratch), run["seed"])
        for part in chosen_parts(options, PARTS):
            if part.__name__ not in run["parts"]:
                run["parts"][part.__name__] = [job.measure() for job in part(inputs)]
            print(report.table(run["parts"][part.__name__]), end="\n\n", flush=True)
            if everything:
                write_file(CHECKPOINT, json.dumps(run).encode())
    if everything:
        report.write([result for part in PARTS for result in run["parts"][part.__name__]], run["seed"])
        CHECKPOINT.unlink()


if __name__ == "__main__":
    main()
