"""Remembers which downloads failed, so that each run does not wait on them again."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from huggingface_hub import constants

from nmt_runtime.errors import ModelError
from nmt_runtime.files import atomic_file
from nmt_runtime.models import catalogue, store

FORMAT_VERSION = 1
_FIREFOX_INDEX = (
    "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data/db/models.json"
)

# How many seconds each kind of failure is remembered for.
BROKEN_OFF = 0
UNREACHABLE = 3600
REFUSED = 24 * 3600
UNUSABLE = 30 * 24 * 3600  # finding this out took a whole download


class SourceError(ModelError):
    """A model could not be had. `pause` is how long to leave it alone; None when it was not really tried."""

    def __init__(self, message: str, pause: int | None) -> None:
        super().__init__(message)
        self.pause = pause


class _Setback(msgspec.Struct, frozen=True):
    format_version: int
    endpoint: str  # another server may well answer
    reason: str
    time: float
    pause: int


def endpoint_of(name: str) -> str:
    """Where a model is looked up."""
    if (entry := catalogue.find_entry(name)) and entry.index_keys:
        return os.environ.get("NMT_FIREFOX_INDEX") or _FIREFOX_INDEX
    return constants.ENDPOINT


def remember(name: str, error: SourceError) -> None:
    if error.pause:
        setback = _Setback(FORMAT_VERSION, endpoint_of(name), str(error), time.time(), error.pause)
        _path(name).parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(_path(name)) as file:
            file.write(msgspec.json.encode(setback))


def forget(name: str) -> None:
    _path(name).unlink(missing_ok=True)


def raise_if_remembered(name: str) -> None:
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        setback = msgspec.json.decode(_path(name).read_bytes(), type=_Setback)
        age = time.time() - setback.time  # negative after the clock was put back
        applies = (setback.format_version, setback.endpoint) == (FORMAT_VERSION, endpoint_of(name))
        if applies and 0 <= age < setback.pause:
            raise explained(name, setback.reason, round(setback.pause - age))


def explained(name: str, reason: str, pause: int | None) -> SourceError:
    """The failure as one line, with when it will be tried again."""
    message = f"{name} was not installed: {reason}."
    if pause:
        message += f" Not trying again for {_duration(pause)}; `nmt-runtime models install {name}` tries now."
    return SourceError(message, pause)


def _duration(seconds: int) -> str:
    for unit, length in (("days", 24 * 3600), ("hours", 3600)):
        if seconds >= 2 * length:
            return f"{round(seconds / length)} {unit}"
    return f"{max(round(seconds / 60), 2)} minutes"


def _path(name: str) -> Path:
    return store.home() / "setbacks" / f"{store.folder_name(name)}.json"
