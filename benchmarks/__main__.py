"""Measure rltui and its peers in a real pseudo-terminal, and print each median beside its target."""

import argparse
import sys
import time

from benchmarks import report
from benchmarks.cases import CASES
from benchmarks.measure import SIZE, MeasurementError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(CASES)} (default: all)")
    parser.add_argument(
        "--trials", type=int, default=3, help="repeats of all but the slowest rows (default: 3)"
    )
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in CASES]:
        parser.error(f"no benchmark named {unknown[0]}; choose from {', '.join(CASES)}")
    if args.trials < 1:
        parser.error("--trials must be at least 1")

    print(report.header(SIZE), flush=True)
    status, started = 0, time.perf_counter()
    for name in args.names or CASES:
        print(f"\n[{name}] at {time.perf_counter() - started:.0f} s", flush=True)
        try:
            for result in CASES[name](args.trials):
                print(report.row(result), flush=True)
        except (MeasurementError, TimeoutError) as error:
            print(f"{name} could not be measured: {str(error).rstrip()}", file=sys.stderr)
            status = 1
    print(f"\nDone in {time.perf_counter() - started:.0f} s")
    return status


if __name__ == "__main__":
    sys.exit(main())
