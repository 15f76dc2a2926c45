"""Puts the fake model behind the command."""

import os
import pkgutil
import signal
import time
from pathlib import Path

from nmt_runtime.cli import main as cli
from nmt_runtime.errors import ModelError
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.routes import Leg, NoRouteError, Route
from nmt_runtime.pipeline.checks.checker import Checker
from nmt_runtime.translator import Translator
from support.fake_model import FakeModel

_LETTERS = "’" + "".join(map(chr, [*range(0xC0, 0x100), *range(0x400, 0x460)]))


class _Lenient(Checker):
    def mend(self, output):
        return output

    def problem(self, output, **_):
        return None if output else "empty"


class FakeModels:
    """Routes to fake models that translate into capitals, and records what was asked.

    A sentence with the word "doubtful" comes back empty, and so is kept and flagged.
    """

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
        setattr_("nmt_runtime.translator.shared_model", self._model)
        # Capitals would be taken for a hallucination.
        setattr_("nmt_runtime.pipeline.attempts.Checker", _Lenient)

    def acquire_route(self, source, target, models=(), *, offline=False):
        self.requests.append((source, target, offline))
        if offline and self.installed is not None and source not in self.installed:
            raise NoRouteError("no model is installed")
        direction = Direction(
            source=source, target=target, start_id=0, remedies=(), phrasebook=self.phrasebook
        )
        return Route((Leg("capitals", Path(), direction, starter=self.phrasebook),))

    def load(self, route, **options):
        if route.source in self.damaged:
            raise ModelError("the model is damaged")
        self.loads.append(options)
        translator = Translator(route, **options)
        translate = translator.translate_passages
        translator.translate_passages = lambda given, **more: (
            self.calls.append(len(given)) or translate(given, **more)
        )
        return translator

    def _model(self, folder, engine):
        return FakeModel(self._capitals, checksums=self.checksums, letters=_LETTERS)

    def _capitals(self, text):
        self.before_each(text)
        self.translated.append(text)
        return "" if "doubtful" in text else text.upper()


def _misbehave(text):
    if text == os.environ.get("KILL_AT"):
        os.kill(os.getpid(), getattr(signal, os.environ["KILL_WITH"]))
        time.sleep(30)


def main():
    """The command, with the fakes in place."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
    fake = FakeModels()
    fake.before_each = _misbehave
    fake.install(
        lambda name, value: setattr(
            pkgutil.resolve_name(name.rpartition(".")[0]), name.rpartition(".")[2], value
        )
    )
    cli.main()
