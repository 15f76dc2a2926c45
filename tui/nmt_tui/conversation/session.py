"""A conversation in progress. Call it from the event loop only: no method waits for a model."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from nmt_runtime.models.routes import Route
from nmt_tui.conversation.backend import Backend
from nmt_tui.conversation.drafts import Drafter
from nmt_tui.conversation.interpreter import Interpreter, Request, explain
from nmt_tui.conversation.lanes import Lane
from nmt_tui.conversation.speakers import expected_speaker, guess_by_script
from nmt_tui.conversation.turns import Register, Turn, Wording, other


class Session:
    def __init__(
        self, backend: Backend, turns: Iterable[Turn] = (), politeness: Register | None = None
    ) -> None:
        self.pair = backend.pair
        self.interpreter = Interpreter(backend)
        self.turns = list(turns)
        self.politeness = politeness
        self.unsaved = False
        self.loading = True
        self.on_change: Callable[[], None] = lambda: None
        self.on_failure: Callable[[int], None] = lambda index: None
        self.on_trouble: Callable[[str], None] = lambda message: None
        self.drafter = Drafter(lambda: self.on_change())
        self._translating, self._checking = Lane("turns"), Lane("checks")
        self._in_order = asyncio.Lock()
        self._tasks: dict[int | None, asyncio.Task[None]] = {}  # by turn; None is the loading

    @property
    def busy(self) -> bool:
        return bool(self._tasks) or self.drafter.busy

    @property
    def routes(self) -> Mapping[str, Route]:
        return self.interpreter.backend.routes

    def use(self, backend: Backend) -> None:
        """Other models for the same pair, from the next turn on. Call `start` to load them."""
        self.interpreter, self.loading = Interpreter(backend), True
        self.drafter.clear()

    def start(self) -> None:
        """Load the models, and finish any turn that was saved before it was finished."""
        self._begin(None, self._load)
        for index, turn in enumerate(self.turns):
            if index in self._tasks:
                continue
            if turn.waiting:
                self._retranslate(index, turn)
            elif turn.wording and not turn.wording.checked:
                self._begin(index, partial(self._check, index))

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        for worker in (self.drafter, self._translating, self._checking):
            worker.close()

    def type(self, text: str, speaker: str | None = None, *, replacing: int | None = None) -> None:
        index = len(self.turns) if replacing is None else replacing
        self.drafter.follow(self.interpreter, self._request(index, text, speaker))

    def send(self, text: str, speaker: str | None = None, *, replacing: int | None = None) -> None:
        """Add a turn, or replace one. Without `speaker`, it is guessed."""
        index = len(self.turns) if replacing is None else replacing
        request = self._request(index, text, speaker)
        draft = self.drafter.take(request)
        likely = speaker or self.likely_speaker(text, index)
        self.turns[index : index + 1] = [
            Turn(text=text, speaker=likely, sure=request.known, flipped=request.known)
        ]
        self._begin(index, partial(self._translate, index, speaker, draft))
        self._edited()

    def likely_speaker(self, text: str, index: int) -> str:
        """What can be told at once, before the identifier has been asked."""
        guess = guess_by_script(text, self.pair)
        return guess.language if guess else self._request(index, text, None).speaker

    def flip(self, index: int) -> None:
        turn = self.turns[index]
        self._retranslate(index, Turn(text=turn.text, speaker=other(self.pair, turn.speaker), flipped=True))
        self._edited()

    def choose(self, index: int, wording: Wording) -> None:
        self.turns[index] = replace(self.turns[index], wording=wording)
        self._begin(index, partial(self._check, index))
        self._edited()

    async def wordings(self, turn: Turn) -> list[Wording]:
        return await self._checking.run(partial(self.interpreter.wordings, turn))

    async def checked(self, turn: Turn, wording: Wording) -> Wording:
        if wording.checked:
            return wording
        return await self._checking.run(partial(self.interpreter.check, turn, wording))

    def _request(self, index: int, text: str, speaker: str | None) -> Request:
        expected = expected_speaker(self.pair, self.turns[index - 1] if index else None)
        return Request(
            text=text, speaker=speaker or expected, known=bool(speaker), politeness=self.politeness
        )

    def _edited(self) -> None:
        self.unsaved = True
        self.on_change()

    def _retranslate(self, index: int, turn: Turn) -> None:
        self.turns[index] = turn
        self._begin(index, partial(self._translate, index, turn.speaker if turn.flipped else None, None))

    def _begin(self, index: int | None, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Start work on a turn, in place of any that is under way."""

        def forget(task: asyncio.Task[None]) -> None:
            if self._tasks.get(index) is task:
                del self._tasks[index]

        if index in self._tasks:
            self._tasks[index].cancel()
        self._tasks[index] = asyncio.create_task(work())
        self._tasks[index].add_done_callback(forget)

    async def _load(self) -> None:
        try:
            await self._checking.run(lambda _: self.interpreter.load())
        except Exception as error:
            self.on_trouble(explain(error))
        self.loading = False
        self.on_change()

    async def _translate(self, index: int, speaker: str | None, draft: asyncio.Task[Turn] | None) -> None:
        async with self._in_order:  # who spoke last settles a close call, so that must be known first
            request = self._request(index, self.turns[index].text, speaker)
            turn = await draft if draft else None
            if turn is None or turn.error:
                turn = await self._translating.run(partial(self.interpreter.interpret, request))
        self.turns[index] = turn
        self.on_change()
        if turn.error:
            self.on_failure(index)
        await self._check(index)

    async def _check(self, index: int) -> None:
        turn = self.turns[index]
        if turn.wording:
            self.turns[index] = replace(turn, wording=await self.checked(turn, turn.wording))
            self.on_change()
