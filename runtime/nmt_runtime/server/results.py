"""Translated files, held in memory until their time is up."""

import asyncio
import secrets
from dataclasses import dataclass

from nmt_runtime.server.options import Limits
from nmt_runtime.server.queues import too_many


@dataclass(slots=True)
class Result:
    name: str
    content: bytes
    fetched: bool = False


class Results:
    """Use it on the event loop only."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._held: dict[str, Result] = {}  # by token, oldest first

    def make_room(self) -> None:
        """Call it before the work is done, so that no work is thrown away."""
        size = sum(len(result.content) for result in self._held.values())
        for token in [token for token, result in self._held.items() if result.fetched]:
            if size >= self._limits.result_bytes:
                size -= len(self._held.pop(token).content)
        if size >= self._limits.result_bytes:
            raise too_many("too many translated files are waiting: download them, or wait until they expire")

    def add(self, result: Result) -> str:
        token = secrets.token_hex(16)
        self._held[token] = result
        asyncio.get_running_loop().call_later(self._limits.result_seconds, self._held.pop, token, None)
        return token

    def fetch(self, token: str) -> Result | None:
        if result := self._held.get(token):
            result.fetched = True
        return result
