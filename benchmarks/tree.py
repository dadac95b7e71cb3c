"""A made-up output tree: a few logs among very many other files."""

import json
import shutil
from pathlib import Path

from benchmarks.workloads import CHECKOUT, Workload, columns, write_jsonl

RUNS = 200
FILES_PER_RUN = 250
CHECKPOINT_FILES = (
    *(f"model-{shard:05}.safetensors" for shard in range(8)),
    *(f"rng_state_{rank}.pth" for rank in range(8)),
    *("optimizer.pt", "training_args.bin", "config.json", "tokenizer.json", "merges.txt", "README.md"),
)


def prepare_tree() -> Path:
    """Each run has a log, a config, checkpoints, dumps of rollouts, evaluation results and pictures."""
    target = CHECKOUT / ".bench" / f"tree-{RUNS}x{FILES_PER_RUN}"
    if target.exists():
        return target
    partial = target.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    for run in range(RUNS):
        folder = partial / f"group-{run % 10}" / f"run-{run:03}"
        for name, text in _other_files(run).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        write_jsonl(folder, columns(Workload(1, 200, 20), run, 1.7e9))
    return partial.rename(target)


def _other_files(run: int) -> dict[str, str]:
    rollout = json.dumps({"input": "2 + 2 =", "output": "It is 4. " * 20, "score": 1.0}) + "\n"
    files = {"config.json": json.dumps({"lr": 1e-6 * (1 + run % 5), "seed": run})}
    files |= {f"checkpoint-{40 * count}/{name}": "{}" for count in range(1, 6) for name in CHECKPOINT_FILES}
    files |= {f"rollouts/{step}.jsonl": rollout * 8 for step in range(100)}
    files |= {f"eval/step_{step}.json": json.dumps({"accuracy": 0.5, "count": 100}) for step in range(20)}
    return files | {f"plots/{count}.png": "" for count in range(FILES_PER_RUN - 1 - len(files))}
