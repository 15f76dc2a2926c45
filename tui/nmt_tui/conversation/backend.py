"""All that a conversation needs from the models."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from nmt_runtime.languages import detection
from nmt_runtime.languages.detection import Guess
from nmt_runtime.models.routes import Route
from nmt_tui.conversation import doubt
from nmt_tui.conversation.turns import Pair, other

if TYPE_CHECKING:
    from nmt_runtime.translator import Translation, Translator

_REMEMBERED_SENTENCES = 2048


class UnwantedError(Exception):
    """Ends a translation that nobody is waiting for any more."""


class Backend(Protocol):
    """Its methods may block, and are called from several threads."""

    pair: Pair
    routes: Mapping[str, Route]  # by source language; one of the two may be missing

    def load(self) -> None:
        """Do now what would slow the first translation."""

    def identify(self, text: str, expected: str) -> Guess:
        """Which of the two languages this is. `expected` wins a close call."""

    def translate(self, text: str, source: str, beam: int | None, unwanted: threading.Event) -> "Translation":
        """With the rest of the beam as alternatives, or with the model's own beam and none.

        May raise UnwantedError once the event is set.
        """

    def unexplained(self, text: str, translation: str, source: str) -> float | None:
        """The share of the text that the reverse model does not find in the translation, if it can tell."""

    def doubt_limit(self, source: str) -> float:
        """The most doubt that passes without a mark."""


class _RecentAnswers:
    """Spares the model the finished sentences of a message that is still being typed."""

    def __init__(self) -> None:
        self._answers: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> str | None:
        return self._answers.get(key)

    def update(self, results: Mapping[str, str]) -> None:
        with self._lock:
            self._answers.update(results)
            while len(self._answers) > _REMEMBERED_SENTENCES:
                self._answers.popitem(last=False)


class LocalBackend:
    """The real models, loaded when they are first needed."""

    def __init__(self, pair: Pair, routes: Mapping[str, Route]) -> None:
        self.pair, self.routes = pair, routes
        self._translators: dict[str, Translator] = {}
        self._answers = _RecentAnswers()
        self._loading = threading.Lock()

    def load(self) -> None:
        for source in self.routes:
            self._translator(source)

    def identify(self, text: str, expected: str) -> Guess:
        return detection.detect(text, self.pair, prefer=[expected])

    def translate(self, text: str, source: str, beam: int | None, unwanted: threading.Event) -> "Translation":
        def stop_if_unwanted(_: object) -> None:
            if unwanted.is_set():
                raise UnwantedError

        return self._translator(source).translate_detailed(
            text,
            alternatives=(beam or 1) - 1,
            beam_size=beam,
            cache=self._answers,
            on_progress=stop_if_unwanted,
        )

    def unexplained(self, text: str, translation: str, source: str) -> float | None:
        return doubt.unexplained(self._translator(other(self.pair, source)), text, translation)

    def doubt_limit(self, source: str) -> float:
        return doubt.limit(self._translator(source))

    def _translator(self, source: str) -> "Translator":
        if source not in self._translators:
            with self._loading:
                from nmt_runtime.translator import Translator  # onnxruntime would delay the first paint

                if source not in self._translators:
                    self._translators[source] = Translator(self.routes[source])
        return self._translators[source]
