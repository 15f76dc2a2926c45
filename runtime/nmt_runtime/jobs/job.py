"""One input, translated into one output."""

import hashlib
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from nmt_runtime.console import say
from nmt_runtime.formats.document import TranslatedDocument, rendered
from nmt_runtime.jobs.journal import journalled
from nmt_runtime.jobs.output import Output
from nmt_runtime.jobs.processes import Workers
from nmt_runtime.jobs.report import Report
from nmt_runtime.jobs.sources import Reading, Window
from nmt_runtime.passage import TranslatedPassage, plain_text
from nmt_runtime.pipeline.cache import Cache

if TYPE_CHECKING:
    from nmt_runtime.translator import Translator


class Progress(Protocol):
    def advance(self, size: float) -> None:
        """This much more of the reading's size is done."""

    def clear(self) -> None:
        """Make room for output."""


@dataclass(frozen=True, slots=True)
class Job:
    translator: "Translator | None"  # None for input without prose, which is only copied
    settings: str  # everything but the models and the input that the result depends on
    cache: Cache

    def run(self, name: str, reading: Reading, output: Output, progress: Progress, report: Report) -> bool:
        """Write the translation, report its flags, and say whether any of it differs from the input."""
        changed, cache = False, self.cache
        with ExitStack() as stack:
            if output.path and output.is_file:
                cache = journal = stack.enter_context(
                    journalled(output.path, self._fingerprint(reading), cache)
                )
                if journal.recovered:
                    say(f"Resuming {name} from where it was stopped.")
            stream = stack.enter_context(output.open())
            workers = stack.enter_context(closing(Workers(self.translator))) if self.translator else None
            for window in reading.windows:
                result = self._translate(window, cache, progress, workers)
                progress.clear()
                stream.write(result.content)
                stream.flush()
                report.add_flags(name, result.flags)
                changed = changed or result.changed
        return changed

    def _translate(
        self, window: Window, cache: Cache, progress: Progress, workers: Workers | None
    ) -> TranslatedDocument:
        document = window.document
        prose = sum(len(plain_text(passage.parts)) for passage in document.passages)

        def advance(done: int) -> None:
            progress.advance(window.size * done / prose)

        if self.translator is None or not prose:
            progress.advance(window.size)
            return rendered(document, [TranslatedPassage(passage.parts) for passage in document.passages])
        if workers and workers.suit(document.passages, prose):
            return rendered(document, workers.translate(document.passages, advance, cache))
        return self.translator.translate_documents([document], on_progress=advance, cache=cache)[0]

    def _fingerprint(self, reading: Reading) -> str:
        models = self.translator.models if self.translator else ()
        used = [(model.manifest.checksums, model.manifest.directions, model.precision) for model in models]
        return hashlib.sha256(ascii((reading.digest, self.settings, used)).encode()).hexdigest()
