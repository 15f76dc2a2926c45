"""What a server offers, to whom, and how much of it."""

import re
from dataclasses import dataclass, field

from nmt_runtime.errors import InputError
from nmt_runtime.formats.limits import MEGABYTE
from nmt_runtime.options import EngineOptions, SearchOptions

MAX_ALTERNATIVES = 10
FEWEST_MODELS = 2  # a route through English needs two at once

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?", re.ASCII)
_DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    text_bytes: int = 1 * MEGABYTE  # the body of any request but a file's
    file_bytes: int = 50 * MEGABYTE
    short_characters: int = 2000  # a request with more text than this is long
    # How many requests of each kind may be under way, running or waiting.
    short_requests: int = 128
    long_requests: int = 32
    files: int = 8
    models: int = 4  # loaded at once
    result_seconds: float = 600
    result_bytes: int = 200 * MEGABYTE  # all the translated files together

    def __post_init__(self) -> None:
        if self.models < FEWEST_MODELS:
            raise ValueError(f"models must be at least {FEWEST_MODELS}, got {self.models}")


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerOptions:
    models: tuple[str, ...] = ()  # `--model` values; without any, the best installed model for each direction
    origins: tuple[str, ...] = ()  # other web origins that may call, as `parse_origin` gives them
    engine: EngineOptions = field(default_factory=EngineOptions)
    search: SearchOptions | None = None  # None: each model searches as it was made to
    limits: Limits = field(default_factory=Limits)


def parse_origin(text: str) -> str:
    """An origin as a browser would send it."""
    origin = text.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise InputError(
            f"{text!r} is not an origin: give a scheme and a host, with no path or wildcard, "
            "such as https://example.org or chrome-extension://ID"
        )
    return _DEFAULT_PORT.sub(r"\1\2", origin)
