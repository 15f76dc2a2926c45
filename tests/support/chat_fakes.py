"""A scripted backend, and ways to drive the chat and read its screen."""

import asyncio
import functools
import threading
from contextlib import asynccontextmanager
from pathlib import Path

from textual.events import Paste

from nmt_runtime.errors import ModelError
from nmt_runtime.languages.detection import Guess
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.routes import InstallEvent, Leg, Route
from nmt_runtime.pipeline.outcome import Alternative
from nmt_runtime.translator import Sentence, Translation
from nmt_tui.app import ChatApp
from nmt_tui.conversation.library import Coverage
from nmt_tui.conversation.turns import other

PATIENCE = 120  # seconds; only a test that has already failed waits this long

# The beam for each text, best first. Any other text comes back in capitals after its target's code.
BEAMS = {
    "Can you help me?": ["Kannst du mir helfen?", "Hilfst du mir?", "Können Sie mir helfen?"],
    "Kannst du mir helfen?": ["Can you help me?"],
    "Können Sie mir helfen?": ["Can you help me?"],
    "Hilfst du mir?": ["Will you help me?"],
    "Are you there?": ["Bist du da?", "Bist du dort?"],
    "Where does it hurt?": ["आपको कहाँ दर्द है?", "तुम्हें कहाँ दर्द है?"],
    "आपको कहाँ दर्द है?": ["Where do you have pain?"],
    "तुम्हें कहाँ दर्द है?": ["Where does it hurt you?"],
    "स्वास्थ्य केंद्र कहाँ है?": ["Where is the health centre?"],
    "Where is the health centre?": ["स्वास्थ्य केंद्र कहाँ है?"],
    "Take two a day.": ["दो दिन लो।"],
    "दो दिन लो।": ["It needs some time."],
}
SCORES = {"Take two a day.": -1.6}
GERMAN_WORDS = {"ich", "du", "sie", "mir", "der", "hund"}


def route(source, target, name="tiny", *, starter=True):
    direction = Direction(source=source, target=target, start_id=0, phrasebook=starter)
    return Route((Leg(name, Path(name), direction, starter),))


def coverage(pair, name="tiny", *, download_mb=0, sources=None, starter=True):
    routes = {each: route(each, other(pair, each), name, starter=starter) for each in sources or pair}
    return Coverage(pair, routes, download_mb)


class FakeBackend:
    def __init__(self, covered):
        self.pair, self.routes = covered.pair, covered.routes
        self.calls, self.gates, self.broken = [], {}, set()

    def hold(self, text):
        """Translating this blocks until the returned event is set. None holds the loading."""
        return self.gates.setdefault(text, threading.Event())

    def release(self):
        for gate in self.gates.values():
            gate.set()

    def load(self):
        self._wait(None)

    def identify(self, text, expected):
        words = set(text.lower().strip(".?").split())
        return Guess("de", True) if words & GERMAN_WORDS else Guess("en", len(words) > 2)

    def translate(self, text, source, beam, unwanted):
        self.calls.append(text)
        self._wait(None)
        self._wait(text)
        if text in self.broken:
            raise ModelError("the weights are damaged")
        best, *rest = BEAMS.get(text, [f"{other(self.pair, source)}: {text.upper()}"])[:beam]
        score = SCORES.get(text, -0.1)
        others = tuple(Alternative(each, score - 0.1 * rank) for rank, each in enumerate(rest, 1))
        return Translation(best, score, (), others, (Sentence(text, best, score, (), others),))

    def unexplained(self, text, translation, source):
        return None

    def doubt_limit(self, source):
        return 1.3

    def _wait(self, text):
        if text in self.gates:
            assert self.gates[text].wait(PATIENCE)


class FakeLibrary:
    def __init__(self, *covered):
        self.covered = {each.pair: each for each in covered}
        self.backends, self.installs = [], []
        self.prepare = lambda backend: None
        self.halfway = threading.Event()
        self.halfway.set()
        self.refusal = None

    def survey(self):
        return self.covered

    def coverage(self, pair):
        return self.covered[pair]

    for_reading = coverage

    def open(self, covered):
        self.backends.append(FakeBackend(covered))
        self.prepare(self.backends[-1])
        return self.backends[-1]

    def install(self, pair, report):
        self.installs.append(pair)
        report(InstallEvent("big-model", 150_000_000, 300_000_000))
        assert self.halfway.wait(PATIENCE)
        report(InstallEvent(self.refusal or "Installed big-model."))
        if not self.refusal:
            self.covered[pair] = coverage(pair, "big-model", starter=False)


def in_event_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


class Chat:
    """A running app, as its users see it."""

    def __init__(self, pilot, library):
        self.pilot, self.app, self.library = pilot, pilot.app, library

    @property
    def turns(self):
        return self.app.chat.session.turns

    @property
    def typed(self):
        return self.app.chat.desk.editor.text

    @property
    def backend(self):
        return self.library.backends[-1]

    @property
    def rows(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.rows)

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def paste(self, text):
        self.app.post_message(Paste(text))
        await self.pilot.pause()

    async def say(self, text):
        await self.paste(text)
        await self.press("enter")
        await self.settle()

    async def settle(self):
        await until(lambda: not self.app.chat.session.busy)
        await self.pilot.pause()

    async def sees(self, text):
        await until(lambda: text in self.screen)
        await self.pilot.pause()

    async def click_on(self, text, times=1):
        y, row = [(y, row) for y, row in enumerate(self.rows) if text in row][-1]
        await self.pilot.click(offset=(row.index(text) + 1, y), times=times)
        await self.pilot.pause()


@asynccontextmanager
async def chatting(*pair, library=None, size=(80, 24), turns=()):
    """With no pair, the app opens on its picker."""
    library = library or FakeLibrary(coverage(pair))
    app = ChatApp(library, library.coverage(pair) if pair else None, turns)
    async with app.run_test(size=size) as pilot:
        try:
            await pilot.pause()
            yield Chat(pilot, library)
        finally:
            for backend in getattr(library, "backends", ()):
                backend.release()
