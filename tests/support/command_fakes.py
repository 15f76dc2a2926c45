"""Stand-ins for models, for tests of the command. Run as a script, this is the command with them in place."""

import os
import signal
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from nmt_runtime.errors import ModelError
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.routes import Leg, NoRouteError, Route
from nmt_runtime.passage import Flag, TranslatedPassage, plain_text
from nmt_runtime.translator import Translator


class FakeModels:
    """Translates into capitals, one passage to a batch, and records what it was asked."""

    def __init__(self):
        self.requests = []  # (source, target, offline)
        self.loads = []  # the keyword arguments of each Translator
        self.calls = []  # the number of passages in each call
        self.translated = []  # what the cache did not hold
        self.checksums = {"weights": "1"}
        self.phrasebook = False
        self.installed = None  # source languages; None is all of them
        self.damaged = set()
        self.before_each = lambda text: None

    def install(self, setattr_):
        setattr_("nmt_runtime.cli.acquire.acquire_route", self.acquire_route)
        setattr_("nmt_runtime.translator.Translator", self.load)
        setattr_("nmt_runtime.engine.loading.shared_model", lambda folder, engine: None)

    def acquire_route(self, source, target, models=(), *, offline=False):
        self.requests.append((source, target, offline))
        if offline and self.installed is not None and source not in self.installed:
            raise NoRouteError("no model is installed")
        direction = Direction(source=source, target=target, start_id=0, phrasebook=self.phrasebook)
        return Route((Leg("capitals", Path(), direction, starter=self.phrasebook),))

    def load(self, route, **options):
        if route.source in self.damaged:
            raise ModelError("the model is damaged")
        self.loads.append(options)
        manifest = SimpleNamespace(checksums=self.checksums, directions=(route.legs[0].direction,))
        model = SimpleNamespace(manifest=manifest, precision="int8", device="cpu")
        translator = SimpleNamespace(route=route, models=(model,), translate_passages=self.translate_passages)
        translator.translate_documents = partial(Translator.translate_documents, translator)
        return translator

    def translate_passages(self, passages, *, on_progress=None, cache=None):
        self.calls.append(len(passages))
        return [self._translate(passage, on_progress, {} if cache is None else cache) for passage in passages]

    def _translate(self, passage, on_progress, cache):
        parts = tuple(self._text(part, cache) if isinstance(part, str) else part for part in passage.parts)
        text = plain_text(passage.parts)
        if on_progress:
            on_progress(len(text))
        flags = [Flag("numbers", f"check {text}", passage.line, text)] * ("doubtful" in text)
        return TranslatedPassage(parts, tuple(flags))

    def _text(self, text, cache):
        if cache.get(text) is None:
            self.before_each(text)
            self.translated.append(text)
            cache.update({text: text.replace("\n", " ").upper()})
        return cache.get(text)


def _misbehave(text):
    if text == os.environ.get("KILL_AT"):
        os.kill(os.getpid(), getattr(signal, os.environ["KILL_WITH"]))
        time.sleep(30)


if __name__ == "__main__":
    import pkgutil

    from nmt_runtime.cli.main import main

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
    fake = FakeModels()
    fake.before_each = _misbehave
    fake.install(
        lambda name, value: setattr(
            pkgutil.resolve_name(name.rpartition(".")[0]), name.rpartition(".")[2], value
        )
    )
    main()
