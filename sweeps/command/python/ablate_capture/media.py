"""Puts logged pictures and sounds where the worker picks them up."""

from __future__ import annotations

import io
import os
import tempfile
from typing import Any, Iterator

_LARGEST = 1 << 20  # bytes that the worker takes
_MOST = 8  # of a list


class Encoded(bytes):
    """The content of a picture's or a sound's file."""


def files(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Gives a name and a path for each picture or sound in a value."""
    items = value[:_MOST] if isinstance(value, (list, tuple)) else [value]
    for i, content in enumerate(map(_content, items)):
        if content:
            descriptor, path = tempfile.mkstemp(dir=os.environ["ABLATE_MEDIA_DIR"])
            with open(descriptor, "wb") as file:
                file.write(content if len(content) <= _LARGEST else _shrink(content))
            yield f"{name}.{i}" if len(items) > 1 else name, path


def _content(value: Any) -> bytes | None:
    if isinstance(value, Encoded):
        return value
    library = type(value).__module__.partition(".")[0]
    if library == "wandb" and type(value).__name__ in ("Image", "Audio") and value._path:
        with open(value._path, "rb") as file:
            return file.read()
    if library == "PIL":
        buffer = io.BytesIO()
        value.convert("RGBA").save(buffer, "PNG")
        return buffer.getvalue()
    return None


def _shrink(content: bytes) -> bytes:
    try:
        from PIL import Image

        picture, buffer = Image.open(io.BytesIO(content)).convert("RGB"), io.BytesIO()
    except (ImportError, OSError):
        return content  # the worker says that it is too large
    picture.thumbnail((1024, 1024))
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
