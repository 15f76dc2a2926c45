"""The library's entry point: text in, checked translation out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import sentencex

from nmt_runtime.model import Model
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_runtime.passage import Flag, Markup, Passage, TranslatedPassage, plain_text
from nmt_runtime.routes import Route, find_route
from nmt_runtime.text.glossary import Glossary
from nmt_runtime.text.memo import Memo


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    score: float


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
    score: float
    flags: tuple[Flag, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    sentences: tuple[Sentence, ...] = ()


class Translator:
    def __init__(
        self,
        route: Route,
        *,
        engine: EngineOptions | None = None,
        search: SearchOptions | None = None,
        glossary: Glossary | None = None,
    ) -> None:
        self.route = route
        self.search = search or SearchOptions()
        self.models = tuple(Model(leg.folder, engine) for leg in route.legs)

    @classmethod
    def load(cls, source: str, target: str, *, model: str | None = None) -> Self:
        return cls(find_route(source, target, [model] if model else []))

    def translate(self, text: str) -> str:
        passages = [Passage((line,)) for line in text.split("\n")]
        return "\n".join(plain_text(each.parts) for each in self.translate_passages(passages))

    def translate_passages(
        self,
        passages: Sequence[Passage],
        *,
        on_progress: Callable[[int], None] | None = None,
        memo: Memo | None = None,
    ) -> list[TranslatedPassage]:
        language = self.route.legs[0].direction.source
        runs = [part for passage in passages for part in passage.parts if isinstance(part, str)]
        split = {run: [s.strip() for s in sentencex.segment(language, " ".join(run.split()))] for run in runs}
        sources = texts = list({s: None for each in split.values() for s in each if any(map(str.isalpha, s))})
        for leg, model in zip(self.route.legs, self.models, strict=True):
            texts = [best[0].text for best in model.translate(texts, leg.direction, self.search)]
        done = dict(zip(sources, texts, strict=True))
        if on_progress:
            on_progress(sum(map(len, runs)))

        def translated(part: str | Markup) -> str | Markup:
            if isinstance(part, Markup) or not part.strip():
                return part
            return part.replace(part.strip(), " ".join(done.get(s, s) for s in split[part]), 1)

        return [TranslatedPassage(tuple(map(translated, passage.parts))) for passage in passages]
