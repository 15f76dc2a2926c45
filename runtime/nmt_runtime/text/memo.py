"""Where a caller keeps finished sentences, so that none is translated twice."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Protocol


class Memo(Protocol):
    """Maps a digest of a sentence, its model and its options to its result, as one line of JSON.

    The caller owns it, and decides how long it lives. It is only used on the calling thread.
    """

    def get(self, key: str) -> str | None: ...

    def update(self, results: Mapping[str, str], /) -> None:
        """Take the sentences that one batch has just settled."""


class RecentMemo:
    """A memo that forgets the least recently used results once it holds `max_characters`."""

    def __init__(self, max_characters: int = 8_000_000) -> None:
        self._room = max_characters
        self._results: OrderedDict[str, str] = OrderedDict()

    def get(self, key: str) -> str | None:
        if key in self._results:
            self._results.move_to_end(key)
        return self._results.get(key)

    def update(self, results: Mapping[str, str], /) -> None:
        for key, result in results.items():
            if self.get(key) is None:
                self._results[key] = result
                self._room -= len(key) + len(result)
        while self._room < 0:
            key, result = self._results.popitem(last=False)
            self._room += len(key) + len(result)
