"""The models that can be installed by name."""

from msgspec import Struct


class Pair(Struct, frozen=True, array_like=True):
    """A direction as people name it."""

    source: str
    target: str
    prefix: str | None = None  # a task prompt or target token; None leaves it to the checkpoint
