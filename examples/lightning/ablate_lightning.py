"""A Lightning logger and a checkpoint callback for ablate. Copy this file beside your script."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only


def report(values: Mapping[str, Any]) -> None:
    print("ablate:", json.dumps(values))


class AblateLogger(Logger):
    """Reports all that the module logs."""

    @property
    def name(self) -> str:
        return "ablate"

    @property
    def version(self) -> str:
        return os.environ["ABLATE_TRIAL"]

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """ablate has them already."""

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        # Lightning numbers a step from 0, and a checkpoint by the steps that are done.
        report({name: float(value) for name, value in metrics.items()} | {"step": None if step is None else step + 1})


class AblateCheckpoint(Callback):
    """Checkpoints after each epoch. Give `resume_from()` to `Trainer.fit` as `ckpt_path`."""

    def __init__(self) -> None:
        self.path = Path(os.environ["ABLATE_CHECKPOINT_DIR"], "last.ckpt")

    def resume_from(self) -> Path | None:
        return self.path if self.path.exists() else None

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        trainer.save_checkpoint(self.path)
        if trainer.is_global_zero:
            # Lightning logs the epoch's averages only after this hook, and a resumed trial would lack them.
            averages = {name: float(value) for name, value in trainer.logged_metrics.items()}
            report(averages | {"step": trainer.global_step, "checkpoint": True})
            sys.stdin.readline()  # comes once the folder has been copied
