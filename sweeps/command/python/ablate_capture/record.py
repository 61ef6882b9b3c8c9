"""Appends values to the file that the worker follows. report.Logged describes a line."""

from __future__ import annotations

import json
import numbers
import os
import re
import sys
from collections.abc import Mapping
from typing import Any, Iterator

from . import media
from .calls import within

METRIC = os.environ.get("ABLATE_METRIC", "")
_GIVEN_RANK = next((int(rank) for rank in map(os.getenv, ("RANK", "LOCAL_RANK")) if rank and rank.isdigit()), 0)
_LONGEST_TEXT = 16 << 10

_encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_file = None
_last_step = 0


def send(line: dict) -> None:
    """One write is one line, so processes and threads can share the file, and a kill loses nothing."""
    global _file
    if _file is None:
        _file = os.open(os.environ["ABLATE_LOGGED"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        if _prints_reports():
            send({"Prints": True})
    os.write(_file, (_encode(line) + "\n").encode())


def log(source: str, values: Mapping, step: Any = None, counter: str = "") -> Mapping:
    """Records values, and returns them by name. Without a step they are a summary. A counter is one that gave the step."""
    global _last_step
    line, plain, covered = {"Source": source}, {}, within.covered
    if step is None:
        line["Summary"], line["Step"] = True, _last_step
    else:
        line["Step"] = _last_step = max(int(step), 0)
    for name, value in values.items():
        if name in covered:
            continue
        if type(value) is float:
            plain[name] = value
            continue
        for inner, item in flatten(str(name), value):
            simple = scalar(item)
            if simple is not None:
                plain[inner] = simple
            else:
                for label, path in media.files(inner, item):
                    line.setdefault("Media", {})[label] = path
    if plain or "Media" in line:
        line["Values"] = plain
        if counter:
            line["Counter"] = counter
        line["Rank"] = _rank()
        send(line)
    return values


def flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from flatten(f"{name}.{key}" if name else str(key), item)
    else:
        yield name, value


def scalar(value: Any) -> bool | int | float | str | None:
    """Is None for what is neither a number nor a short text."""
    if isinstance(value, str):
        return value if len(value) <= _LONGEST_TEXT else None
    if isinstance(value, (int, float)):
        return value
    if isinstance(value, numbers.Number) or hasattr(value, "shape") and all(size == 1 for size in value.shape):
        try:
            return scalar(value.item()) if hasattr(value, "item") and not isinstance(value, numbers.Real) else _number(value)
        except (TypeError, ValueError):
            pass
    return None


def _number(value: Any) -> int | float:
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _rank() -> int:
    distributed = sys.modules.get("torch.distributed")
    if hasattr(distributed, "is_initialized") and distributed.is_initialized():
        return distributed.get_rank()
    return _GIVEN_RANK


def _prints_reports() -> bool:
    copy, ours = os.environ["ABLATE_PROJECT_COPY"] + "/", os.path.dirname(os.path.dirname(__file__))
    for module in list(sys.modules.values()):
        try:
            path = os.path.abspath(object.__getattribute__(module, "__file__"))  # getattr would wake a lazy module
            if path.startswith(copy) and path.endswith(".py") and not path.startswith(ours) and "site-packages" not in path:
                with open(path, "rb") as source:
                    if re.search(rb"""["']ablate:""", source.read()):
                        return True
        except (AttributeError, OSError, TypeError):
            pass
    return False
