"""Records the settings that a script resolved, without its secrets."""

from __future__ import annotations

import enum
import math
import os
import re
from collections.abc import Mapping
from typing import Any

from . import record
from .calls import within

_SECRET_NAME = re.compile(r"(?i)secret|passw|credential|webhook|(^|[^a-z])(pass|pwd|auth|authorization|dsn|cookie)($|[^a-z])")
_KEY_NAME = re.compile(r"(?i)(key|token)s?($|[^a-z])")  # a number by such a name is no secret: max_tokens
_SECRET_VALUE = re.compile(r"://[^/\s]*@|PRIVATE KEY|(?i:bearer |[?&]\w*(key|token|sig\w*)=)|\b(hf_|sk-|gh[pous]_|github_pat_|xox\w-|AKIA|wandb_v1_)[\w-]{16}")
_SHORTEST_SECRET = 4

_withheld_names = set()
_withheld_values = {value for name, value in os.environ.items() if len(value) >= 8 and (_SECRET_NAME.search(name) or _KEY_NAME.search(name))}
_sent = {}


def withhold(name: str, *values: str) -> None:
    """Keeps a setting out, also when the script hands it to another logger."""
    _withheld_names.add(name)
    _withheld_values.update(value for value in values if len(value) >= _SHORTEST_SECRET)


def log(settings: Any) -> Mapping:
    """Takes a mapping or an object with attributes, and returns it as a mapping."""
    settings = settings if isinstance(settings, Mapping) else vars(settings)
    changed = {}
    for name, value in record.flatten("", {key: value for key, value in _items(settings) if key not in within.covered}):
        value = _plain(value)
        if value is not NotImplemented and _sent.get(name, NotImplemented) != value and not _is_secret(name, value):
            changed[name] = _sent[name] = value
    if changed:
        record.send({"Settings": changed})
    return settings


def _items(settings: Mapping) -> Any:
    # Reading a Hydra configuration would call its resolvers. The adapter for Hydra has recorded it.
    for key in () if type(settings).__module__.startswith("omegaconf") else settings:
        value = settings[key]
        yield key, dict(_items(value)) if isinstance(value, Mapping) else value


def _plain(value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, (list, tuple)):
        items = [_plain(item) for item in value[:101]]
        return items if len(items) <= 100 and NotImplemented not in items else NotImplemented
    if isinstance(value, enum.Enum):
        return value.name
    simple = record.scalar(os.fspath(value) if isinstance(value, os.PathLike) else value)
    if isinstance(simple, float) and not math.isfinite(simple):
        return str(simple)
    return NotImplemented if simple is None else simple


def _is_secret(name: str, value: Any) -> bool:
    dotted = "." + name.replace("/", ".")
    if _SECRET_NAME.search(name) or any(dotted.endswith("." + withheld) for withheld in _withheld_names):
        return True
    if isinstance(value, list):
        return any(_is_secret(name, item) for item in value)
    return isinstance(value, str) and bool(_KEY_NAME.search(name) or _SECRET_VALUE.search(value) or any(secret in value for secret in _withheld_values))
