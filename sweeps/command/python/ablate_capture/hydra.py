"""Hydra: the configuration that a job resolved, and what its main function returns."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Callable

from . import record, settings
from .calls import around, safely

# Resolvers that read the environment, or that would give the script another value after being called here.
_UNREAD = re.compile(r"\$\{\s*[\w.]*(env|secret|rand|uuid|now)[\w.]*\s*:")


def adapt(module: Any) -> None:
    around(module, "run_job", _run_job)


def _run_job(run_job: Callable, *args: Any, **kwargs: Any) -> Any:
    for value in *args, *kwargs.values():
        if isinstance(value, Mapping) and "hydra" in value:
            safely(_record_config, value)
    job = run_job(*args, **kwargs)
    safely(_record_result, job)
    return job


def _record_config(config: Any) -> None:
    from omegaconf import OmegaConf

    written = OmegaConf.to_container(config, resolve=False)
    chosen = written.pop("hydra").get("runtime", {}).get("choices", {})
    written = dict(record.flatten("", written))
    unread = {name for name, value in written.items() if _UNREAD.search(str(value))}
    for name in unread:
        settings.withhold(name, *(os.getenv(variable, "") for variable in re.findall(r"env\s*:\s*['\"]?(\w+)", str(written[name]))))
    found = unread
    while found:  # and those that refer to them, or to a group that holds one
        parts = {part for name in found for part in name.split(".")}
        found = {name for name, value in written.items() if name not in unread and parts & set(re.findall(r"\$\{\s*[\w.]*?(\w+)\s*\}", str(value)))}
        unread = unread | found
        for name in found:
            settings.withhold(name)
    resolved = {group: choice for group, choice in chosen.items() if not group.startswith("hydra/")}
    for name, value in written.items():
        try:
            if name not in unread and "${" in str(value):
                value = OmegaConf.select(config, name)
                value = OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
        except Exception:  # the script may never read it, or register its resolver later
            continue
        if name not in unread and value != "???":
            resolved[name] = value
    settings.log(resolved)


def _record_result(job: Any) -> None:
    result = vars(job).get("_return_value", vars(job).get("return_value"))  # the property raises the job's error
    if isinstance(result, Sequence) and not isinstance(result, str):
        result = {"objective": dict(enumerate(result[:16]))}
    record.log("hydra", result if isinstance(result, Mapping) else {"objective": result})
