"""Where a caller keeps what the models have written, so that nothing is translated twice."""

from collections.abc import Mapping
from typing import Protocol


class Cache(Protocol):
    """Maps a digest of a model, its options and one input to the model's answer, as one line of JSON.

    A dict will do. The caller owns it and decides how long it lives. It is used on the calling thread only.
    An answer that is read back goes through the same checks as a new one.
    """

    def get(self, key: str, /) -> str | None: ...

    def update(self, answers: Mapping[str, str], /) -> None:
        """Take the answers of a batch that has just finished."""
