"""Weights & Biases."""

from __future__ import annotations

import fnmatch
import numbers
import os
import sys
from collections.abc import Mapping
from typing import Any, Callable

from . import record, settings, steps
from .calls import around, before, safely

_axes = {}  # by a metric's name or pattern, the metric that define_metric made its step
_positions = {}  # the latest whole value of each of those


def adapt(wandb: Any) -> None:
    around(wandb, "login", _login)
    around(wandb, "init", _init)
    before(wandb.sdk.wandb_run.Run, "log", _log)
    before(wandb.sdk.wandb_run.Run, "define_metric", _define_metric)
    before(wandb.sdk.wandb_summary.Summary, "update", _summarise)
    for name in "__setitem__", "__setattr__", "update", "setdefaults":
        around(wandb.sdk.wandb_config.Config, name, _configure)


def _has_account(given: Any = None) -> bool:
    key = given.get("api_key") if isinstance(given, Mapping) else getattr(given, "api_key", None)
    return bool(key or os.getenv("WANDB_API_KEY") or os.getenv("WANDB_IDENTITY_TOKEN_FILE") or sys.modules["wandb"].api.api_key)


def _login(login: Callable, *args: Any, **kwargs: Any) -> Any:
    if not any(args) and not kwargs.get("key") and not kwargs.get("host") and safely(_has_account) is False:
        return False
    return login(*args, **kwargs)


def _init(init: Callable, *args: Any, **kwargs: Any) -> Any:
    given = kwargs.get("settings")
    mode = kwargs.get("mode") or (given.get("mode") if isinstance(given, Mapping) else getattr(given, "mode", None))
    mode = os.getenv("WANDB_MODE") if mode in (None, "online") else mode
    if mode not in ("offline", "disabled", "dryrun") and safely(_has_account, given) is False:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        kwargs["mode"] = "offline"
    run = init(*args, **kwargs)
    safely(_started, run)
    return run


def _started(run: Any) -> None:
    if "log" in vars(run):  # a disabled run has stand-ins for its methods
        before(run, "log", lambda *args, **kwargs: _log(run, *args, **kwargs))
        before(run, "define_metric", lambda *args, **kwargs: _define_metric(run, *args, **kwargs))
        before(type(run.summary), "update", _summarise)
        for name in "__setitem__", "__setattr__":
            before(type(run.summary), name, lambda summary, key, value: _summarise(summary, {key: value}))
        sys.modules["wandb"].log, sys.modules["wandb"].define_metric = run.log, run.define_metric
    _record_config(run.config)


def _configure(change: Callable, config: Any, *args: Any, **kwargs: Any) -> Any:
    result = change(config, *args, **kwargs)
    safely(_record_config, config)
    return result


def _record_config(config: Any) -> None:
    settings.log({key: config[key] for key in config.keys()})


def _log(run: Any, data: Mapping, step: int | None = None, commit: bool | None = None, *args: Any, **kwargs: Any) -> Mapping:
    advance = step is None if commit is None else commit
    own = next((name for name in ("step", "global_step") if isinstance(data.get(name), numbers.Integral)), None)
    rest = data
    if own or _axes:
        rest = {name: value for name, value in data.items() if name != own}
        _positions.update({axis: data[axis] for axis in _axes.values() if isinstance(data.get(axis), numbers.Integral)})
        groups = {}
        for name in list(rest):
            axis = name if name in _positions else _axes.get(name) or next((axis for pattern, axis in _axes.items() if fnmatch.fnmatchcase(name, pattern)), None)
            if axis in _positions:
                groups.setdefault(_positions[axis], {})[name] = rest.pop(name)
        for position, values in groups.items():
            record.log("wandb", values, position)
    steps.log("wandb", rest, data[own] if own and step is None else step, "wandb", advance)
    return data


def _define_metric(run: Any, name: str, step_metric: Any = None, step_sync: Any = None, hidden: Any = None, summary: str | None = None, goal: str | None = None, *args: Any, **kwargs: Any) -> None:
    if step_metric:
        _axes[name] = getattr(step_metric, "name", step_metric)
    summary = (goal or "min")[:3] if summary == "best" else summary
    if summary in ("min", "max") and fnmatch.fnmatchcase(record.METRIC, name):
        record.send({"Best": summary})


def _summarise(summary: Any, d: Any = (), **values: Any) -> Mapping:
    return record.log("wandb", dict(d, **values))
