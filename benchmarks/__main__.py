"""Measure rltui in a real pseudo-terminal, and print each median beside its target."""

import argparse
import sys

from benchmarks import report
from benchmarks.cases import CASES
from benchmarks.measure import SIZE, MeasurementError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(CASES)} (default: all)")
    parser.add_argument("--trials", type=int, default=5, help="repeats of each measurement (default: 5)")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in CASES]:
        parser.error(f"no benchmark named {unknown[0]}; choose from {', '.join(CASES)}")
    if args.trials < 1:
        parser.error("--trials must be at least 1")

    print(report.header(SIZE), flush=True)
    status = 0
    for name in args.names or CASES:
        try:
            for result in CASES[name](args.trials):
                print(report.row(result), flush=True)
        except (MeasurementError, TimeoutError) as error:
            print(f"{name} could not be measured: {str(error).rstrip()}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
