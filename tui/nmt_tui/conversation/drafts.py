"""The translation that follows the typing."""

import asyncio
from collections.abc import Callable
from threading import Event

from nmt_tui.conversation.interpreter import Interpreter, Request
from nmt_tui.conversation.lanes import Lane
from nmt_tui.conversation.turns import Turn

PAUSE = 0.1  # seconds without a key before the model is asked
MAX_DRAFT_CHARACTERS = 600


class Drafter:
    """Only the latest text is ever translated or shown. It has its own thread, so it delays no turn."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.shown: Turn | None = None
        self._on_change = on_change
        self._lane = Lane("drafts")
        self._request: Request | None = None
        self._begun: Request | None = None
        self._task: asyncio.Task[Turn] | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def follow(self, interpreter: Interpreter, request: Request) -> None:
        if request == self._request:
            return
        if not 0 < len(request.text) <= MAX_DRAFT_CHARACTERS:
            self.clear()
            return
        self._drop()
        self._request, self._task = request, asyncio.create_task(self._draft(interpreter, request))

    def take(self, request: Request) -> asyncio.Task[Turn] | None:
        """Hand over the work on this very request, if it has begun, and drop anything else."""
        task = None
        if request == self._request and self._begun is self._request:
            task, self._task = self._task, None
        self.clear()
        return task

    def clear(self) -> None:
        self._drop()
        self.shown = None
        self._on_change()

    def close(self) -> None:
        self._drop()
        self._lane.close()

    def _drop(self) -> None:
        if self._task:
            self._task.cancel()
        self._request = self._task = None

    async def _draft(self, interpreter: Interpreter, request: Request) -> Turn:
        def interpret(unwanted: Event) -> Turn:
            self._begun = request
            return interpreter.interpret(request, unwanted)

        await asyncio.sleep(PAUSE)
        turn = await self._lane.run(interpret)
        if self._request is request:  # it may have been taken for a turn
            self.shown = turn
            self._on_change()
        return turn
