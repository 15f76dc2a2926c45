"""The one interface that every file format answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from nmt_runtime.languages.detection import SAMPLE_CHARACTERS
from nmt_runtime.passage import Flag, Parts, Passage, TranslatedPassage, plain_text, same_words


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    source: str | None  # None while the file is only being read to detect its language
    target: str | None
    encoding: str | None = None  # None: UTF-8, UTF-16 or the source language's Windows code page
    lines: bool = False  # plain text only: one line out for each line in


class Document(Protocol):
    @property
    def passages(self) -> Sequence[Passage]:
        """The prose, in reading order."""

    @property
    def flags(self) -> Sequence[Flag]:
        """Prose that the format had to leave as it was. Read this after `render`, which can add to it."""

    def render(self, translations: Sequence[Parts]) -> bytes:
        """The whole file, with one translation in the place of each passage. Text is written as UTF-8."""


@dataclass(frozen=True, slots=True)
class TranslatedDocument:
    content: bytes
    flags: tuple[Flag, ...]  # by line
    changed: bool  # whether any of its prose differs from the source's


def rendered(document: Document, results: Sequence[TranslatedPassage]) -> TranslatedDocument:
    content = document.render([result.parts for result in results])
    flags = [*document.flags, *(flag for result in results for flag in result.flags)]
    changed = any(
        not same_words(plain_text(passage.parts), plain_text(result.parts))
        for passage, result in zip(document.passages, results, strict=True)
    )
    return TranslatedDocument(content, tuple(sorted(flags, key=lambda flag: flag.line)), changed)


def prose_of(document: Document) -> list[str]:
    return [plain_text(passage.parts) for passage in document.passages]


def first_prose(documents: Iterable[Document]) -> str:
    """Enough to tell the language by. It is empty only if there is none."""
    texts = (plain_text(passage.parts) for document in documents for passage in document.passages)
    return "\n".join(islice(texts, SAMPLE_CHARACTERS))[:SAMPLE_CHARACTERS]
