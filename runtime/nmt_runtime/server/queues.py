"""Admits a bounded number of requests, and gives each a thread for its blocking work."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

Result = TypeVar("Result")


def too_many(reason: str) -> HTTPException:
    return HTTPException(429, reason, headers={"Retry-After": "1"})


class RequestQueue:
    """Use it on the event loop only."""

    def __init__(self, what: str, limit: int) -> None:
        self._what = what
        self._limit = limit
        self._admitted = 0
        self._threads = ThreadPoolExecutor(limit, thread_name_prefix="nmt-request")

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._admitted >= self._limit:
            raise too_many(f"the queue is full, with {self._limit} {self._what} under way: try again shortly")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, request: Request, work: Callable[[threading.Event], Result]) -> Result:
        """Call it inside `place`, once the body has been read. The event says that the client has gone."""
        abandoned = threading.Event()

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            abandoned.set()

        watcher = asyncio.create_task(watch())
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, abandoned)
        finally:
            watcher.cancel()
            abandoned.set()  # after a failure, the rest of its sentences may still be waiting
