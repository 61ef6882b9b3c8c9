"""Measures how much recording its logger slows a script that logs 1,000 values a second.

    ablate run --slots 1 --set 'logger=[wandb,tensorboard,lightning]' --set 'values=[1,10]' -- python bench/loggers.py

It alternates between short rounds with and without recording, in one trial, so that the machine's drift cancels.
"""

import argparse
import json
import statistics
import time
from typing import Callable

parser = argparse.ArgumentParser()
parser.add_argument("--logger", choices=["wandb", "tensorboard", "lightning"])
parser.add_argument("--values", type=int, help="in each step")
parser.add_argument("--clock", choices=["perf_counter", "thread_time"], default="perf_counter", help="thread_time for a busy machine")
parser.add_argument("--rounds", type=int, default=60)
args = parser.parse_args()
names = [f"metric{i}" for i in range(args.values)]

if args.logger == "wandb":
    import wandb

    logger = wandb.init()
    recorded = type(logger).log
    call = lambda log, step: log(logger, dict.fromkeys(names, step / 7))
elif args.logger == "tensorboard":
    from torch.utils.tensorboard import SummaryWriter
    from torch.utils.tensorboard.writer import FileWriter

    logger, recorded, add_summary = SummaryWriter(), SummaryWriter.add_scalar, FileWriter.add_summary

    def call(log: Callable, step: int) -> None:
        for name in names:
            log(logger, name, step / 7, step)
else:
    from lightning.pytorch.loggers import CSVLogger

    logger, recorded = CSVLogger("logs"), CSVLogger.log_metrics
    call = lambda log, step: log(logger, dict.fromkeys(names, step / 7), step)

steps, work, clock = 0, 20_000, getattr(time, args.clock)


def seconds(log: Callable) -> float:
    """Times the steps that log 100 values."""
    global steps
    if args.logger == "tensorboard":
        FileWriter.add_summary = add_summary if log is recorded else add_summary.__wrapped__
    began = clock()
    for _ in range(100 // args.values):
        sum(range(work))
        call(log, steps := steps + 1)
    return clock() - began


for _ in range(5):
    work = max(1, int(work * 0.1 / seconds(recorded.__wrapped__)))
pairs = [(seconds(recorded.__wrapped__), seconds(recorded)) for _ in range(args.rounds)]
slower = statistics.median(100 * (on / off - 1) for off, on in pairs)
print("ablate:", json.dumps({"percent_slower": slower, "values_a_second": 100 / statistics.median(off for off, _ in pairs)}))
