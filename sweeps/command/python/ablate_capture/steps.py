"""Numbers the calls that give no step, and goes on counting when a script resumes from a checkpoint of its own.

The counts are noted whenever the script saves a checkpoint, and taken up again when a later attempt reads that file.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Mapping
from typing import Any

from . import record
from .calls import safely

_COPY = os.path.realpath(os.environ["ABLATE_PROJECT_COPY"])
_NOTES = os.path.join(_COPY, ".ablate-steps")
_MOST_NOTES = 100
_CHECKPOINT = re.compile(r"(?i)(?!.*cache[^/]*$).*(\.(pth?|ckpt|pkl|pickle|npz|tar|bin)|(checkpoint|ckpt|state|last|latest)[^/]*)$")

_next = json.loads(os.environ.get("ABLATE_COUNTS") or "{}")  # by counter; given after a checkpoint that the worker took
_notes = {}  # by a checkpoint's path, _next as it was then
_pace = {}  # by a call's first name: when it was last made, and the time between the last two
_saves = []  # of the last checkpoints: path, and when saving began and ended
_watching = False


def log(source: str, values: Mapping, step: Any = None, counter: str = "", advance: bool = True) -> Mapping:
    """Is record.log for a call that may lack a step. Without a counter, it has one for its names."""
    if not values:
        return values
    name = str(next(iter(values)))
    if step is not None:
        if counter:
            _next[counter] = max(_next.get(counter, 0), int(step) + advance)
        return record.log(source, values, step)
    _watch()
    counter, now = counter or f"{source} {name}", time.monotonic()
    step = _next.get(counter, 0)
    _next[counter] = step + advance
    last, stride = _pace.get(name, (now, 0))
    _pace[name] = now, now - last or float("inf")
    # A call that comes at once after a save, and is otherwise rare, gives the score of what was saved.
    if _saves and _saves[-1][1] > last and now - _saves[-1][2] < min(_saves[-1][1] - last, stride) / 4:
        _note([path for path, began, _ in _saves if began > last])
    return record.log(source, values, step, counter)


def saved(path: Any, began: float) -> None:
    if _pace:
        _saves[:] = [*_saves[-7:], (_key(path), began, time.monotonic())]
        _note([_saves[-1][0]])


def _key(path: Any) -> str:
    """Is the same on another machine, where the trial's folder has another path."""
    real = os.path.realpath(os.fsdecode(path))
    return real[len(_COPY):] if real.startswith(_COPY + "/") else real


def _note(paths: list[str]) -> None:
    for path in paths:
        _notes.pop(path, None)
        _notes[path] = dict(_next)
    with open(f"{_NOTES}.{os.getpid()}", "w") as file:
        json.dump(dict(list(_notes.items())[-_MOST_NOTES:]), file)
    os.replace(file.name, _NOTES)


def _on_file(event: str, arguments: tuple) -> None:
    path = arguments[event == "os.rename"]
    if isinstance(path, (str, os.PathLike)) and _CHECKPOINT.match(os.fspath(path)):
        if event == "os.rename" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            saved(path, time.monotonic())
        elif not _pace:
            for counter, step in _notes.get(_key(path), {}).items():
                _next[counter] = max(_next.get(counter, 0), step)


def _watch() -> None:
    global _watching
    if not _watching and hasattr(sys, "addaudithook"):
        _watching = True
        sys.addaudithook(lambda event, arguments: event in ("open", "os.rename") and safely(_on_file, event, arguments))


def _read_notes() -> None:
    if not _next and os.path.exists(_NOTES):
        with open(_NOTES) as file:
            _notes.update(json.load(file))
        _watch()


safely(_read_notes)
