"""Tells the test what a job has just logged, and holds the job until the test has looked."""

import json
import os
import sys


def record(step, values):
    numbers = {name: float(value) for name, value in values.items() if value is not None}
    with open(os.environ["WRITER_RECORD"], "a") as file:  # noqa: PTH123
        print(json.dumps({"step": step, "values": numbers}), file=file)
    sys.stdin.readline()
