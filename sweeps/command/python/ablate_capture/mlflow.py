"""MLflow. Its functions call its client, but have by then turned a missing step into 0 and settings into text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Iterable

from . import settings, steps
from .calls import before, within


def adapt_fluent(fluent: Any) -> None:
    before(fluent, "log_metric", _log_metric)
    before(fluent, "log_metrics", _log_metrics)
    before(fluent, "log_param", lambda key, value, *_, **__: settings.log({key: value}))
    before(fluent, "log_params", lambda params, *_, **__: settings.log(params))


def adapt_client(module: Any) -> None:
    client = module.MlflowClient
    before(client, "log_metric", lambda self, run_id, key, value, timestamp=None, step=None, *_, **__: _log_metric(key, value, step))
    before(client, "log_param", lambda self, run_id, key, value, *_, **__: settings.log({key: value}))
    before(client, "log_batch", _log_batch)
    before(client, "log_image", _log_image)


def _log_metric(key: str, value: Any, step: int | None = None, *args: Any, **kwargs: Any) -> Mapping:
    return _log_metrics({key: value}, step)


def _log_metrics(metrics: Mapping, step: int | None = None, *args: Any, **kwargs: Any) -> Mapping:
    # What MLflow measures of the machine comes from a thread of its own, with steps of its own.
    steps.log("mlflow", {key: value for key, value in metrics.items() if key not in within.covered and not key.startswith("system/")}, step)
    return metrics


def _log_batch(client: Any, run_id: str, metrics: Iterable = (), params: Iterable = (), *args: Any, **kwargs: Any) -> None:
    for metric in metrics if isinstance(metrics, (list, tuple)) else ():
        _log_metric(metric.key, metric.value, metric.step)
    if isinstance(params, (list, tuple)):
        settings.log({param.key: param.value for param in params})


def _log_image(client: Any, run_id: str, image: Any, artifact_file: str | None = None, key: str | None = None, step: int | None = None, *args: Any, **kwargs: Any) -> None:
    if hasattr(image, "shape"):
        from mlflow.tracking.multimedia import convert_to_pil_image

        image = convert_to_pil_image(image)
    steps.log("mlflow", {key or artifact_file: image.to_pil() if hasattr(image, "to_pil") else image}, step)
