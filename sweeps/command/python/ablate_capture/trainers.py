"""Lightning and the Hugging Face Trainer, which hand the same values to any number of loggers."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Collection

from . import record, settings, steps
from .calls import before


def adapt_lightning(module: Any) -> None:
    """Every logger derives from this class, a user's own too."""

    def adapt_logger(cls: type, **kwargs: Any) -> None:
        super(module.Logger, cls).__init_subclass__(**kwargs)
        for name, watcher in ("log_metrics", _log_metrics), ("log_hyperparams", _log_hyperparams):
            if name in vars(cls):
                before(cls, name, watcher)

    module.Logger.__init_subclass__ = classmethod(adapt_logger)


def _log_metrics(logger: Any, metrics: Mapping, step: int | None = None, *args: Any, **kwargs: Any) -> Collection[str]:
    if "hp_metric" not in metrics or len(metrics) > 1 or metrics["hp_metric"] != -1:  # TensorBoard's placeholder
        steps.log(type(logger).__name__, metrics, step)
    prefix = getattr(logger, "_prefix", "")
    return {*metrics, *(f"{prefix}-{name}" for name in metrics if prefix), "trainer/global_step"}


def _log_hyperparams(logger: Any, params: Any = None, *args: Any, **kwargs: Any) -> Mapping:
    return settings.log(params or {})


def adapt_transformers(module: Any) -> None:
    before(module.CallbackHandler, "on_train_begin", _on_train_begin)
    before(module.CallbackHandler, "on_log", _on_log)


def _on_train_begin(handler: Any, args: Any, *_: Any, **__: Any) -> Mapping:
    return settings.log(args.to_dict())


def _on_log(handler: Any, args: Any, state: Any, control: Any, logs: Mapping, *_: Any, **__: Any) -> Collection[str]:
    # The Trainer's loggers call eval_loss eval/loss, and so do the sweep files that were written for them.
    renamed = {re.sub(r"^(eval|test)_", r"\1/", name) if name.startswith(("eval_", "test_")) else "train/" + name: value for name, value in logs.items()}
    theirs = record.METRIC.startswith(("train/", "eval/", "test/"))
    record.log("transformers", renamed if theirs else logs, state.global_step)
    return {*logs, *renamed, "train/global_step"}
