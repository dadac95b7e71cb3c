"""Fuzzes one target in this process. It goes on after a finding, and keeps an input for each place."""

from __future__ import annotations

import re
import resource
import signal
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from random import Random

import atheris

MAX_INPUT_BYTES = 4096
# Of processor time, so that a busy machine makes no findings.
HANG_SECONDS = 3
MAX_MEMORY_BYTES = 2 * 1024**3
_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?")


class Hang(BaseException):
    pass


def _on_hang(*_: object) -> None:
    raise Hang


def run(name: str, seconds: int, folder: Path, scratch: Path) -> None:
    """Never returns: libFuzzer ends the process."""
    import_module("pyarrow.parquet")
    with atheris.instrument_imports(include=["rltui"], enable_loader_override=False):
        for module in walk_packages(import_module("rltui.parsers").__path__, "rltui.parsers."):
            import_module(module.name)
        from fuzz.seeds import EXTREMES, WORDS
        from fuzz.targets import TARGETS
    target = TARGETS[name]
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = scratch / "words"
    words.write_text("".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in WORDS))

    def try_input(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            target.run(scratch, data)
        except (Exception, Hang) as error:
            _keep(folder, data, error)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def mutate(data: bytes, size: int, seed: int) -> bytes:
        """Changing bytes seldom makes several numbers extreme at once, or repeats a row."""
        random = Random(seed)
        if (choice := random.random()) < 0.25:
            pool = random.sample(EXTREMES, 2)
            data = _NUMBER.sub(
                lambda old: random.choice(pool) if random.random() < choice * 2 else old[0], data
            )
        elif choice < 0.35 and (lines := data.splitlines(keepends=True)):
            data += b"".join(random.choices(lines, k=3))
        else:
            data = atheris.Mutate(data, size)
        return data[:size]

    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGVTALRM, _on_hang)
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    options = {
        "max_total_time": seconds,
        "max_len": MAX_INPUT_BYTES,
        "timeout": 60,
        "dict": words,
        "artifact_prefix": f"{folder}/finding-",
        "print_final_stats": 1,
    }
    arguments = [name, *(f"-{key}={value}" for key, value in options.items()), str(corpus)]
    atheris.Setup(arguments, try_input, custom_mutator=mutate)
    atheris.Fuzz()


def _keep(folder: Path, data: bytes, error: BaseException) -> None:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((frame for frame in reversed(frames) if "/rltui/" in frame.filename), frames[-1])
    path = folder / f"finding-{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), errors="replace")
