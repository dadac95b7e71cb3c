"""A console log in verl's style."""

from pathlib import Path

from benchmarks.writers import Columns

RAY_PREFIX = "\x1b[36m(TaskRunner pid=4242)\x1b[0m "


def write_console(folder: Path, data: Columns) -> None:
    names = [name for name in data if name != "timestamp"]
    steps = len(data["step"])
    with (folder / "train.log").open("w") as file:
        file.write(f"{RAY_PREFIX}Total training steps: {steps}\n")
        for start in range(0, steps, 1000):
            for row in zip(*(data[name][start : start + 1000].tolist() for name in names)):
                file.write(
                    RAY_PREFIX + " - ".join(f"{name}:{value}" for name, value in zip(names, row)) + "\n"
                )
