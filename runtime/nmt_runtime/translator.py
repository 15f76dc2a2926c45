"""The library's entry point: text in, checked translation out."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from nmt_runtime.engine.loading import shared_model
from nmt_runtime.errors import InputError
from nmt_runtime.formats.glossary import read_glossary
from nmt_runtime.formats.plain.document import PlainDocument
from nmt_runtime.languages.tags import parse_tag, parse_target
from nmt_runtime.models.routes import Route, find_route
from nmt_runtime.options import MAX_BEAM_SIZE, EngineOptions, SearchOptions
from nmt_runtime.passage import Flag, Passage, TranslatedPassage, plain_text
from nmt_runtime.pipeline.attempts import Presenter
from nmt_runtime.pipeline.cache import Memo
from nmt_runtime.pipeline.checks.checker import PROBLEMS
from nmt_runtime.pipeline.driver import Runner
from nmt_runtime.pipeline.ladder import Ladder
from nmt_runtime.pipeline.outcome import Alternative, Outcome, mean_score
from nmt_runtime.pipeline.protect.glossary import Glossary
from nmt_runtime.pipeline.segment.layout import Layout, MaskedSentence


@dataclass(frozen=True, slots=True)
class Sentence:
    source: str
    text: str
    score: float
    flags: tuple[Flag, ...] = ()
    alternatives: tuple[Alternative, ...] = ()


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
        self.route = route
        self.search = search  # None: each model searches as it was made to
        self.glossary = glossary
        self.models = tuple(shared_model(leg.folder, engine or EngineOptions()) for leg in route.legs)
        self._ladders = [
            Ladder(Presenter(model, leg.direction))
            for model, leg in zip(self.models, route.legs, strict=True)
        ]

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
        on_progress: Callable[[int], None] | None = None,
        memo: Memo | None = None,
    ) -> Translation:
        """Up to `alternatives` other translations come from the beam, which is widened to hold them."""
        if not 0 <= alternatives < MAX_BEAM_SIZE:
            raise ValueError(f"alternatives must be from 0 to {MAX_BEAM_SIZE - 1}, got {alternatives}")
        searches = self._searches(alternatives, beam_size)
        document = PlainDocument(text)
        layouts, sentences = self._lay_out(document.passages)
        outcomes = self._settle(sentences, searches, memo, _in_characters(len(text), on_progress))
        outcomes = [replace(each, alternatives=each.alternatives[:alternatives]) for each in outcomes]

        def render(chosen: Sequence[Outcome]) -> str:
            remaining = iter(chosen)
            return document.render_text(
                [each.rebuild(list(islice(remaining, len(each.sentences)))) for each in layouts]
            )

        details = tuple(map(self._detail, sentences, outcomes))
        flags = [flag for sentence in details for flag in sentence.flags]
        if self.route.phrasebook and any(outcome.score for outcome in outcomes):
            flags.append(Flag("phrasebook", PROBLEMS["phrasebook"]))
        others = (Alternative(render(each), mean_score(each)) for each in _variations(outcomes, alternatives))
        ranked = tuple(sorted(others, key=lambda each: -each.score))
        return Translation(render(outcomes), mean_score(outcomes), tuple(flags), ranked, details)

    def translate_passages(
        self,
        passages: Sequence[Passage],
        *,
        on_progress: Callable[[int], None] | None = None,
        memo: Memo | None = None,
    ) -> list[TranslatedPassage]:
        """Translate a document's prose. The more is given at once, the fuller the batches are.

        After each batch, `on_progress` is told how many more characters of the source are done, which may be
        none. An exception that it raises ends the call.
        """
        advance = _in_characters(sum(len(plain_text(passage.parts)) for passage in passages), on_progress)
        layouts, sentences = self._lay_out(passages)
        outcomes = iter(self._settle(sentences, self._searches(), memo, advance))
        return [self._passage(layout, list(islice(outcomes, len(layout.sentences)))) for layout in layouts]

    def _searches(self, alternatives: int = 0, beam_size: int | None = None) -> list[SearchOptions]:
        """How each leg searches."""
        searches = []
        for model in self.models:
            search = self.search or model.search
            width = search.beam_size if beam_size is None else beam_size
            width = max(width, alternatives + 1) if alternatives else width
            searches.append(replace(search, beam_size=width, n_best=width if alternatives else 1))
        return searches

    def _lay_out(self, passages: Sequence[Passage]) -> tuple[list[Layout], list[MaskedSentence]]:
        for passage in passages:
            try:
                plain_text(passage.parts).encode()
            except UnicodeEncodeError:
                raise InputError(
                    f"line {passage.line} holds half of a surrogate pair, which is not text"
                ) from None
        layouts = [
            Layout(passage, self.route.source, self.route.target, self.glossary) for passage in passages
        ]
        return layouts, [sentence for layout in layouts for sentence in layout.sentences]

    def _settle(
        self,
        sentences: Sequence[MaskedSentence],
        searches: Sequence[SearchOptions],
        memo: Memo | None,
        on_progress: Callable[[float], None],
    ) -> list[Outcome]:
        """Take the sentences, still masked, through each leg in turn."""
        keys = [(sentence.text, *sentence.hints.items()) for sentence in sentences]
        distinct = dict(zip(keys, sentences, strict=True))
        outcomes = {key: Outcome(sentence.text) for key, sentence in distinct.items()}
        legs = self.route.legs
        for index, (leg, model, ladder) in enumerate(zip(legs, self.models, self._ladders, strict=True)):
            # What the first leg left in the source language would only be garbled by the second.
            going_on = [key for key, outcome in outcomes.items() if outcome.translated]
            works = [ladder.translate(outcomes[key].text, distinct[key].hints) for key in going_on]

            def advance(share: float, before: int = index) -> None:
                on_progress((before + share) / len(legs))

            found = Runner[Outcome](model, leg.direction, searches[index], memo, advance).finish(works)
            outcomes |= {
                key: outcomes[key].followed_by(each) for key, each in zip(going_on, found, strict=True)
            }
        return [outcomes[key] for key in keys]

    def _flags(self, sentence: MaskedSentence, outcome: Outcome) -> tuple[Flag, ...]:
        if self.glossary and outcome.translated and self.glossary.missed(sentence.text, outcome.text):
            outcome = outcome.flagged("glossary")
        return tuple(
            Flag(kind, PROBLEMS[kind], sentence.line, plain_text(sentence.source))
            for kind in outcome.problems
        )

    def _passage(self, layout: Layout, outcomes: Sequence[Outcome]) -> TranslatedPassage:
        flags = (flag for each in map(self._flags, layout.sentences, outcomes) for flag in each)
        return TranslatedPassage(layout.rebuild(outcomes), tuple(flags))

    def _detail(self, sentence: MaskedSentence, outcome: Outcome) -> Sentence:
        plain = outcome.edited(lambda text: plain_text(sentence.unmask(replace(outcome, text=text))))
        flags = self._flags(sentence, outcome)
        return Sentence(plain_text(sentence.source), plain.text, plain.score, flags, plain.alternatives)


def _in_characters(total: int, on_progress: Callable[[int], None] | None) -> Callable[[float], None]:
    """Turns the share of the work that is done into steps that add up to `total`."""
    reported = 0

    def advance(share: float) -> None:
        nonlocal reported
        before, reported = reported, round(share * total)
        if on_progress:
            on_progress(reported - before)

    return advance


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
