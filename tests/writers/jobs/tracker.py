"""A hand-written loop that logs to one tracker. Usage: tracker.py TRACKER"""

import math
import sys

from record import record

NAME, CONFIG = "brave-otter", {"lr": 3e-05, "batch": 8, "optimizer": "adamw"}


def loop(log):
    for step in range(1, 7):
        values = {"loss": 1 / step, "train/kl": {3: math.nan, 4: math.inf}.get(step, step / 7)}
        if step % 3 == 0:
            values["eval/reward"] = step / 10
        log(dict(values), step=step)
        record(step, values)


def with_mlflow(store):
    import mlflow

    mlflow.set_tracking_uri(store)
    with mlflow.start_run(run_name=NAME):
        mlflow.log_params(CONFIG)
        loop(mlflow.log_metrics)


def with_trackio():
    import trackio

    trackio.init("project", name=NAME, config=CONFIG, embed=False, auto_log_gpu=False, auto_log_cpu=False)
    loop(trackio.log)
    trackio.finish()


def with_wandb():
    import wandb

    with wandb.init(name=NAME, config=CONFIG, mode="offline") as run:
        loop(lambda values, step: run.log(values, step=step, commit=True))


{
    "mlflow-sqlite": lambda: with_mlflow("sqlite:///mlflow.db"),
    "mlflow-files": lambda: with_mlflow("./mlruns"),
    "trackio": with_trackio,
    "wandb": with_wandb,
}[sys.argv[1]]()
