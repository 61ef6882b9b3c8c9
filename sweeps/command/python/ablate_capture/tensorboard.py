"""TensorBoard's writers: PyTorch's, tensorboardX, and TensorFlow's, which Keras uses."""

from __future__ import annotations

import os
import re
import sys
import weakref
from collections.abc import Mapping
from typing import Any, Callable, Collection

from . import record, settings, steps
from .calls import around, before, safely, within
from .media import Encoded

_SPLIT = re.compile(r"(?i)(^|[^a-z])(train|training|val|valid|validation|eval|dev|test)($|[^a-z])")
_names = {}  # by folder and tag
_first = {}  # by tag: the writer whose values go by the tag alone


def _name(writer: Any, folder: str, tag: str) -> str:
    """Writers for training and validation often have the same tags. Their folders then tell them apart, as in TensorBoard."""
    if (folder, tag) not in _names:
        base = os.path.basename(os.path.normpath(folder))
        other = _first[tag]() if tag in _first else None
        taken = other is not None and other is not writer and getattr(other, "all_writers", True) is not None  # None once closed
        split = _SPLIT.fullmatch(base) and not _SPLIT.search(tag) and tag != record.METRIC
        name = f"{base}/{tag}" if split or taken else tag
        in_keras = {"train": "", "validation": "val_"}.get(base, "/") + tag[len("epoch_"):]
        _names[folder, tag] = in_keras if tag.startswith("epoch_") and in_keras == record.METRIC else name
        if name == tag:
            _first[tag] = weakref.ref(writer)
    return _names[folder, tag]


def adapt_pytorch(module: Any) -> None:
    before(module.SummaryWriter, "add_scalar", _add_scalar)
    before(module.SummaryWriter, "add_scalars", _add_scalars)
    before(module.SummaryWriter, "add_hparams", _add_hparams)
    before(module.FileWriter, "add_summary", _add_summary)


def _add_scalar(writer: Any, tag: str, scalar_value: Any, global_step: Any = None, *args: Any, **kwargs: Any) -> Collection[str]:
    if tag not in within.covered:
        steps.log("tensorboard", {_name(writer, str(getattr(writer, "log_dir", None) or writer.logdir), tag): scalar_value}, global_step)
    return (_SCALAR,)


_SCALAR = object()  # among the covered names while a scalar is written, which has no pictures to look for


def _add_scalars(writer: Any, main_tag: str, tag_scalar_dict: Mapping, global_step: Any = None, *args: Any, **kwargs: Any) -> None:
    steps.log("tensorboard", {f"{main_tag}/{tag}": value for tag, value in tag_scalar_dict.items()}, global_step)


def _add_hparams(writer: Any, hparam_dict: Mapping, metric_dict: Mapping, *args: Any, **kwargs: Any) -> Mapping:
    settings.log(hparam_dict)
    return record.log("tensorboard", metric_dict)


def _add_summary(writer: Any, summary: Any, global_step: Any = None, *args: Any, **kwargs: Any) -> None:
    for value in () if _SCALAR in within.covered else summary.value:
        content = value.image.encoded_image_string or value.audio.encoded_audio_string
        if content:
            steps.log("tensorboard", {value.tag: Encoded(content)}, global_step)


def adapt_tensorflow(module: Any) -> None:
    around(module, "create_file_writer_v2", _create_writer)
    around(module, "write", _write)


def _create_writer(create: Callable, logdir: Any, *args: Any, **kwargs: Any) -> Any:
    writer = create(logdir, *args, **kwargs)
    safely(setattr, writer, "_ablate_folder", str(logdir))
    return writer


def _write(write: Callable, *args: Any, **kwargs: Any) -> Any:
    written = write(*args, **kwargs)
    safely(_written, sys.modules[write.__module__], written, *args, **kwargs)
    return written


def _written(module: Any, written: Any, tag: str, tensor: Any, step: Any = None, metadata: Any = None, *args: Any, **kwargs: Any) -> None:
    kind = getattr(getattr(metadata, "plugin_data", None), "plugin_name", "")
    if kind not in ("scalars", "images") or not hasattr(written, "numpy") or not written.numpy():  # a graph has no values yet
        return
    value = (tensor() if callable(tensor) else tensor).numpy()
    if kind == "images":
        value = [Encoded(content) for content in value[2:]]  # after the width and the height
    writer = module._summary_state.writer
    record.log("tensorboard", {_name(writer, getattr(writer, "_ablate_folder", ""), tag): value}, module.get_step() if step is None else step)
