"""A workload as CSV."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmarks.writers import Columns


def write_csv(folder: Path, data: Columns) -> None:
    with (folder / "metrics.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(data)
        for start in range(0, len(data["step"]), 1000):
            writer.writerows(zip(*(column[start : start + 1000].tolist() for column in data.values())))
