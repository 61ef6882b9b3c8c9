"""Watches a library's functions. Whatever goes wrong in a watcher, the call itself goes through."""

from __future__ import annotations

import functools
import sys
import threading
from typing import Any, Callable, Collection


class _Within(threading.local):
    covered: Collection[str] = ()  # the names that an outer call has recorded, as a trainer does before its loggers get them


within = _Within()
_warned = set()


def safely(watcher: Callable, *args: Any, **kwargs: Any) -> Any:
    try:
        return watcher(*args, **kwargs)
    except Exception as error:
        if watcher.__qualname__ not in _warned:
            _warned.add(watcher.__qualname__)
            print(f"[ablate] a call is not recorded, in {watcher.__module__}.{watcher.__name__}: {error!r}", file=sys.stderr)
        return None


def around(owner: Any, name: str, watcher: Callable) -> None:
    """Replaces a function, if this version has it, by watcher(function, *its arguments)."""
    function = getattr(owner, name, None)
    if function is not None:
        setattr(owner, name, functools.wraps(function)(lambda *args, **kwargs: watcher(function, *args, **kwargs)))


def before(owner: Any, name: str, watcher: Callable) -> None:
    """Gives watcher the arguments of each call. The names that it returns are not recorded again during the call."""

    def call(*args: Any, **kwargs: Any) -> Any:
        outer = within.covered
        covered = safely(watcher, *args, **kwargs)
        if covered:
            within.covered = {*outer, *covered} if outer else covered
        try:
            return function(*args, **kwargs)
        finally:
            within.covered = outer

    function = getattr(owner, name, None)
    if function is not None:
        setattr(owner, name, functools.wraps(function)(call))
