"""PyTorch: checkpoints that a kill cannot cut short, and the peak of GPU memory."""

from __future__ import annotations

import atexit
import os
import shutil
import sys
import tempfile
import time
from typing import Any, Callable

from . import record, steps
from .calls import around, safely


def adapt(serialization: Any) -> None:
    around(serialization, "save", _save)
    atexit.register(safely, _record_gpu_memory)


def _save(save: Callable, obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(f, (str, os.PathLike)):
        return save(obj, f, *args, **kwargs)
    began, folder = time.monotonic(), safely(_folder_for, f)
    try:
        # PyTorch writes the file's name into it, so the temporary file has the same one.
        result = save(obj, os.path.join(folder, os.path.basename(f)) if folder else f, *args, **kwargs)
        if folder:
            os.replace(os.path.join(folder, os.path.basename(f)), f)
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
    safely(steps.saved, f, began)
    return result


def _folder_for(path: Any) -> str | None:
    """Makes a temporary folder, if path is in the trial's own. It is one that is not among the trial's files."""
    copy, path = os.path.realpath(os.environ["ABLATE_PROJECT_COPY"]), os.path.abspath(path)
    parent = os.path.realpath(os.path.dirname(path))
    if not (parent + "/").startswith(copy + "/") or not os.path.isdir(parent) or os.path.islink(path) or os.path.exists(path) and not os.path.isfile(path):
        return None
    unkept = os.path.join(os.path.dirname(__file__), "__pycache__")
    os.makedirs(unkept, exist_ok=True)
    return tempfile.mkdtemp(dir=unkept)


def _record_gpu_memory() -> None:
    cuda = sys.modules.get("torch.cuda")
    if cuda and cuda.is_initialized():
        record.send({"GPUMemory": sum(map(cuda.max_memory_reserved, range(cuda.device_count())))})
