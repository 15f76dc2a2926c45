"""One input, translated into one output."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from nmt_runtime.jobs.journal import journalled
from nmt_runtime.jobs.output import Output
from nmt_runtime.jobs.sources import Reading, Window
from nmt_runtime.passage import Flag, Passage, TranslatedPassage, plain_text
from nmt_runtime.pipeline.cache import Memo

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
    memo: Memo

    def run(self, reading: Reading, output: Output, watcher: Watcher) -> bool:
        """Write the translation, and say whether any of it differs from the input."""
        changed = False
        with ExitStack() as stack:
            memo = self.memo
            if output.path and output.is_file:
                memo = journal = stack.enter_context(
                    journalled(output.path, self._fingerprint(reading), memo)
                )
                if journal.recovered:
                    watcher.resumed()
            stream = stack.enter_context(output.open())
            for window in reading.windows:
                document = window.document
                results = self._translate(window, memo, watcher)
                watcher.writing()
                stream.write(document.render([result.parts for result in results]))
                stream.flush()
                watcher.flagged([*document.flags, *(flag for result in results for flag in result.flags)])
                changed = changed or any(map(_differs, document.passages, results))
        return changed

    def _translate(self, window: Window, memo: Memo, watcher: Watcher) -> list[TranslatedPassage]:
        passages = window.document.passages
        prose = sum(len(plain_text(passage.parts)) for passage in passages)
        if self.translator is None or not prose:
            watcher.advanced(window.size)
            return [TranslatedPassage(passage.parts) for passage in passages]
        return self.translator.translate_passages(
            passages, on_progress=lambda done: watcher.advanced(window.size * done / prose), memo=memo
        )

    def _fingerprint(self, reading: Reading) -> str:
        models = self.translator.models if self.translator else ()
        used = [(model.manifest.checksums, model.manifest.directions, model.precision) for model in models]
        return hashlib.sha256(ascii((reading.digest, self.settings, used)).encode()).hexdigest()


def _differs(passage: Passage, result: TranslatedPassage) -> bool:
    return plain_text(passage.parts).split() != plain_text(result.parts).split()
