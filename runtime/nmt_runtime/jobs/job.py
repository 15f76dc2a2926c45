"""One input, translated into one output."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from nmt_runtime.formats.document import TranslatedDocument, rendered
from nmt_runtime.jobs.journal import journalled
from nmt_runtime.jobs.output import Output
from nmt_runtime.jobs.sources import Reading, Window
from nmt_runtime.passage import Flag, TranslatedPassage, plain_text
from nmt_runtime.pipeline.cache import Cache

if TYPE_CHECKING:
    from nmt_runtime.translator import Translator


class Watcher(Protocol):
    def resumed(self) -> None: ...

    def advanced(self, size: float) -> None:
        """This much more of the reading's size is done."""

    def writing(self) -> None: ...

    def flagged(self, flags: Sequence[Flag]) -> None: ...


@dataclass(frozen=True, slots=True)
class Job:
    translator: "Translator | None"  # None for input without prose, which is only copied
    settings: str  # everything but the models and the input that the result depends on
    cache: Cache

    def run(self, reading: Reading, output: Output, watcher: Watcher) -> bool:
        """Write the translation, and say whether any of it differs from the input."""
        changed = False
        with ExitStack() as stack:
            cache = self.cache
            if output.path and output.is_file:
                cache = journal = stack.enter_context(
                    journalled(output.path, self._fingerprint(reading), cache)
                )
                if journal.recovered:
                    watcher.resumed()
            stream = stack.enter_context(output.open())
            for window in reading.windows:
                result = self._translate(window, cache, watcher)
                watcher.writing()
                stream.write(result.content)
                stream.flush()
                watcher.flagged(result.flags)
                changed = changed or result.changed
        return changed

    def _translate(self, window: Window, cache: Cache, watcher: Watcher) -> TranslatedDocument:
        document = window.document
        prose = sum(len(plain_text(passage.parts)) for passage in document.passages)
        if self.translator is None or not prose:
            watcher.advanced(window.size)
            return rendered(document, [TranslatedPassage(passage.parts) for passage in document.passages])
        return self.translator.translate_documents(
            [document], on_progress=lambda done: watcher.advanced(window.size * done / prose), cache=cache
        )[0]

    def _fingerprint(self, reading: Reading) -> str:
        models = self.translator.models if self.translator else ()
        used = [(model.manifest.checksums, model.manifest.directions, model.precision) for model in models]
        return hashlib.sha256(ascii((reading.digest, self.settings, used)).encode()).hexdigest()
