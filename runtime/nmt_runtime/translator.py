"""The library's entry point: text in, checked translation out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from msgspec import structs

from nmt_runtime.engine.loading import shared_model
from nmt_runtime.engine.protocol import TranslationModel
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.files import atomic_file
from nmt_runtime.formats.document import Document, ReadOptions, TranslatedDocument, prose_of, rendered
from nmt_runtime.formats.plain.document import PlainDocument
from nmt_runtime.formats.registry import format_for
from nmt_runtime.languages.foreign import check_language
from nmt_runtime.languages.tags import parse_tag, parse_target
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.routes import Leg, Route, find_route, reverse_leg
from nmt_runtime.options import MAX_BEAM_SIZE, EngineOptions, SearchOptions
from nmt_runtime.passage import Flag, Parts, Passage, TranslatedPassage, plain_text
from nmt_runtime.pipeline.attempts import Presenter, Searches
from nmt_runtime.pipeline.cache import Cache
from nmt_runtime.pipeline.checks.checker import PROBLEMS
from nmt_runtime.pipeline.driver import Driver, Work
from nmt_runtime.pipeline.foreign import unless_foreign
from nmt_runtime.pipeline.ladder import Ladder
from nmt_runtime.pipeline.memory import addressee, set_phrases
from nmt_runtime.pipeline.outcome import Alternative, Outcome, mean_score
from nmt_runtime.pipeline.placeholders import Segment
from nmt_runtime.pipeline.protect.glossary import Glossary
from nmt_runtime.pipeline.segment.layout import Layout, unmask

OnProgress = Callable[[int], None] | None
_Settled = tuple[Layout, list[Outcome]]  # a passage, and what has become of each of its sentences


@dataclass(frozen=True, slots=True)
class Sentence:
    source: str
    text: str
    score: float
    flags: tuple[Flag, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    understood: str | None = None  # what the source was taken to say, if its typing was restored


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    score: float  # the mean log-probability of a token, summed over a pivot's legs; 0 if no model was needed
    flags: tuple[Flag, ...] = ()
    alternatives: tuple[Alternative, ...] = ()  # each differs from `text` in one sentence
    sentences: tuple[Sentence, ...] = ()


class Translator:
    """Translates along one route. Safe to share between threads, and keeps no text between calls."""

    def __init__(
        self,
        route: Route,
        *,
        engine: EngineOptions | None = None,
        search: SearchOptions | None = None,
        glossary: Glossary | None = None,
    ) -> None:
        self.route, self.engine = route, engine or EngineOptions()
        self.search = search  # None: each model searches as it was made to
        self.glossary = glossary
        self.models = tuple(shared_model(leg.folder, self.engine) for leg in route.legs)
        self._presenters = [
            Presenter(model, leg.direction, partial(_reverse_model, leg, self.engine))
            for model, leg in zip(self.models, route.legs, strict=True)
        ]
        self._memory = set_phrases(route.source, route.target)
        # What is true of every translation along this route.
        self.caveats = (Flag("phrasebook", PROBLEMS["phrasebook"]),) if route.phrasebook else ()

    @classmethod
    def load(
        cls,
        source: str,
        target: str,
        *,
        model: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
        engine: EngineOptions | None = None,
        search: SearchOptions | None = None,
        glossary: Glossary | str | os.PathLike[str] | None = None,
    ) -> Self:
        """Use the best installed model, or the named ones. Never downloads."""
        source, target = parse_tag(source), parse_target(target)
        models = [model] if isinstance(model, str | os.PathLike) else model or ()
        if isinstance(glossary, str | os.PathLike):
            from nmt_runtime.formats.glossary import read_glossary

            glossary = read_glossary(Path(glossary), source, target)
        route = find_route(source, target, [os.fspath(each) for each in models])
        return cls(route, engine=engine, search=search, glossary=glossary)

    def translate(self, text: str) -> str:
        """Plain text, with its layout kept. `translate_detailed` also tells what could not be done safely."""
        return self.translate_detailed(text).text

    def translate_detailed(
        self,
        text: str,
        *,
        alternatives: int = 0,
        beam_size: int | None = None,
        on_progress: OnProgress = None,
        cache: Cache | None = None,
    ) -> Translation:
        """Up to `alternatives` other translations come from the beam, which is widened to hold them."""
        if not 0 <= alternatives < MAX_BEAM_SIZE:
            raise ValueError(f"alternatives must be from 0 to {MAX_BEAM_SIZE - 1}, got {alternatives}")
        searches, document = self._searches(alternatives, beam_size), PlainDocument(text)
        settled = self._settle(document.passages, searches, cache, on_progress)
        sentences = [sentence for layout, _ in settled for sentence in layout.sentences]
        outcomes = [
            structs.replace(each, alternatives=each.alternatives[:alternatives])
            for _, own in settled
            for each in own
        ]

        def render(chosen: Sequence[Outcome]) -> str:
            remaining = iter(chosen)
            return document.render_text(
                [layout.rebuild(list(islice(remaining, len(own)))) for layout, own in settled]
            )

        details, score = tuple(map(self._detail, sentences, outcomes)), mean_score(outcomes)
        flags = (*(flag for sentence in details for flag in sentence.flags), *(self.caveats if score else ()))
        others = (Alternative(render(each), mean_score(each)) for each in _variations(outcomes, alternatives))
        ranked = tuple(sorted(others, key=lambda each: -each.score))
        return Translation(render(outcomes), score, flags, ranked, details)

    def translate_file(
        self,
        path: str | os.PathLike[str],
        out: str | os.PathLike[str],
        *,
        force: bool = False,
        format: str | None = None,
        encoding: str | None = None,
        lines: bool = False,
    ) -> tuple[Flag, ...]:
        """Write a file's translation, whole or not at all, and return its flags. `force` replaces `out`."""
        path, out = Path(path), Path(out)
        reader = format_for(path, format)
        if lines and reader.name != "text":
            raise InputError(f"lines is for plain text, not {reader.name}: add format='text'")
        reader.check_size(path.stat().st_size)
        _check_output(path, out, force)
        options = ReadOptions(
            source=self.route.source, target=self.route.target, encoding=encoding, lines=lines
        )
        document = reader.read(path.read_bytes(), options)
        check_language(prose_of(document), self.route.source)
        with atomic_file(out) as file:  # opened first, so that a folder which cannot be written costs no time
            (result,) = self.translate_documents([document])
            _check_output(path, out, force)  # the name may have been taken in the meantime
            file.write(result.content)
        return result.flags + (self.caveats if document.passages else ())

    def translate_documents(
        self, documents: Sequence[Document], *, on_progress: OnProgress = None, cache: Cache | None = None
    ) -> list[TranslatedDocument]:
        """Translate and render documents that a format has read, with their sentences in shared batches."""
        passages = [passage for document in documents for passage in document.passages]
        remaining = iter(self.translate_passages(passages, on_progress=on_progress, cache=cache))
        return [rendered(document, list(islice(remaining, len(document.passages)))) for document in documents]

    def translate_passages(
        self, passages: Sequence[Passage], *, on_progress: OnProgress = None, cache: Cache | None = None
    ) -> list[TranslatedPassage]:
        """Translate a document's prose. The more is given at once, the fuller the batches are.

        After each batch, `on_progress` is told how many more characters of the source are done, which may be
        none. An exception that it raises ends the call.
        """
        results = []
        for layout, outcomes in self._settle(passages, self._searches(), cache, on_progress):
            flags = [flag for each in map(self._flags, layout.sentences, outcomes) for flag in each]
            results.append(TranslatedPassage(layout.rebuild(outcomes), tuple(flags)))
        return results

    def _searches(self, alternatives: int = 0, beam_size: int | None = None) -> list[SearchOptions]:
        """How each leg searches."""
        searches = []
        for model in self.models:
            search = self.search or model.search
            width = search.beam_size if beam_size is None else beam_size
            width = max(width, alternatives + 1) if alternatives else width
            searches.append(replace(search, beam_size=width, n_best=width if alternatives else 1))
        return searches

    def _settle(
        self,
        passages: Sequence[Passage],
        searches: Sequence[SearchOptions],
        cache: Cache | None,
        on_progress: OnProgress,
    ) -> list[_Settled]:
        """Take the passages' sentences, still masked, through each leg in turn."""
        lengths = list(map(_length, passages))
        progress = _Progress(sum(lengths), len(self.models), on_progress)
        settled: dict[int, _Settled] = {}
        recalled: list[tuple[list[Outcome], int, Outcome]] = []  # set phrases, which skip every leg
        casing = self._presenters[0].source_casing

        def lay_out() -> Iterator[_Settled]:
            """As the model needs them, by length, since a batch holds sentences of like length.

            The shortest take the most rounds of retries, and go first so that those overlap with the rest.
            """
            order, turn = (
                sorted(range(len(passages)), key=lengths.__getitem__, reverse=True),
                -len(passages) // 3,
            )
            for index in order[turn:] + order[:turn]:
                layout = Layout(passages[index], self.route.source, self.route.target, self.glossary)
                outcomes = [Outcome(sentence.text) for sentence in layout.sentences]
                for number, sentence in enumerate(layout.sentences):
                    if found := self._memory.recall(sentence.text):
                        phrase, name = found
                        recalled.append((outcomes, number, phrase))
                        outcomes[number] = addressee(name, casing, self.route.source, self.route.target)
                settled[index] = layout, outcomes
                yield settled[index]

        waiting: Iterable[_Settled] = lay_out()
        for model, presenter, search in zip(self.models, self._presenters, searches, strict=True):
            ladder = Ladder(presenter, Searches.around(search))
            works = (
                self._work(ladder, presenter, sentence, outcomes, index, progress)
                for layout, outcomes in waiting
                for index, sentence in enumerate(layout.sentences)
                if outcomes[index].translated  # what the first leg left would only be garbled by the second
            )
            Driver(model, presenter.direction, search, cache).finish(works, progress.report)
            waiting = settled.values()
        for outcomes, number, phrase in recalled:
            outcomes[number] = outcomes[number].after(phrase)
        progress.report(finished=True)
        return [settled[index] for index in range(len(passages))]

    def _work(
        self,
        ladder: Ladder,
        presenter: Presenter,
        sentence: Segment,
        outcomes: list[Outcome],
        index: int,
        progress: "_Progress",
    ) -> Work[None]:
        before = outcomes[index]
        outcome = yield from ladder.translate(sentence.with_text(before.text))
        if presenter is self._presenters[0]:
            outcome = unless_foreign(outcome, before.text, presenter, self.route.target)
        outcomes[index] = before.followed_by(outcome)
        progress.done += len(sentence.text)

    def _flags(self, sentence: Segment, outcome: Outcome) -> tuple[Flag, ...]:
        glossary = self.glossary
        if (
            glossary
            and outcome.translated
            and glossary.missed(sentence.text, outcome.text, self.route.source)
        ):
            outcome = outcome.flagged("glossary")
        if not outcome.problems:
            return ()
        return tuple(
            Flag(kind, PROBLEMS[kind], sentence.line, _line(sentence.source)) for kind in outcome.problems
        )

    def _detail(self, sentence: Segment, outcome: Outcome) -> Sentence:
        plain = outcome.edited(lambda text: _line(unmask(sentence, structs.replace(outcome, text=text))))
        flags = self._flags(sentence, outcome)
        understood = _line(sentence.with_text(outcome.understood).source) if outcome.understood else None
        return Sentence(
            _line(sentence.source), plain.text, plain.score, flags, plain.alternatives, understood
        )


class _Progress:
    """Turns the characters that each leg has done into steps that add up to the source's."""

    def __init__(self, total: int, legs: int, on_progress: OnProgress) -> None:
        self._total, self._legs, self._on_progress = total, legs, on_progress
        self.done = self._reported = 0

    def report(self, *, finished: bool = False) -> None:
        done = self._total if finished else min(self.done // self._legs, self._total)
        before, self._reported = self._reported, done
        if self._on_progress:
            self._on_progress(self._reported - before)


def _reverse_model(leg: Leg, engine: EngineOptions) -> tuple[TranslationModel, Direction] | None:
    """It only gives evidence, so one that is damaged must not stop the translation."""
    try:
        back = reverse_leg(leg)
        return (shared_model(back.folder, engine), back.direction) if back else None
    except (ModelError, OSError):
        return None


def _check_output(path: Path, out: Path, force: bool) -> None:
    if not out.exists():
        return
    if out.samefile(path):
        raise InputError(f"{out} is also the input, which is never replaced: choose another name")
    if not out.is_file():
        raise InputError(f"{out} is not a plain file")
    if not force:
        raise InputError(f"{out} already exists; force=True replaces it")


def _length(passage: Passage) -> int:
    text = plain_text(passage.parts)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"line {passage.line} holds half of a surrogate pair, which is not text") from None
    return len(text)


def _line(parts: Parts) -> str:
    return plain_text(parts).replace("\n", " ")


def _variations(outcomes: list[Outcome], count: int) -> list[list[Outcome]]:
    """The outcomes with one sentence changed for an alternative, for the changes that cost least."""
    changes = [
        (outcome.score - each.score, index, each)
        for index, outcome in enumerate(outcomes)
        for each in outcome.alternatives
    ]
    return [
        [*outcomes[:index], Outcome(each.text, each.score), *outcomes[index + 1 :]]
        for _, index, each in sorted(changes, key=lambda change: change[:2])[:count]
    ]
