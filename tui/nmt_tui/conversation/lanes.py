"""Threads for slow work, so that the event loop never waits for a model."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

Result = TypeVar("Result")


class Lane:
    """Does one job at a time, in order. Jobs in one lane never wait for those in another."""

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(1, thread_name_prefix=f"chat-{name}")

    async def run(self, job: Callable[[Event], Result]) -> Result:
        """Cancelling this drops a job that has not begun, and sets the event of one that has."""
        unwanted = Event()
        try:
            return await asyncio.wrap_future(self._pool.submit(job, unwanted))
        finally:
            unwanted.set()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
