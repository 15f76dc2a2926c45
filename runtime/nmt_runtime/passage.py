"""What a file format hands to the translator, and what it gets back."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Markup:
    """Something inside prose that is not prose: a tag, a code span, one end of a link.

    An "atom" stands in the sentence as a word would. "open" and "close" share a key and wrap words; pairs
    nest properly. Keys are otherwise unique in a passage. `raw` belongs to the format, and is only carried.
    """

    kind: Literal["atom", "open", "close"]
    key: int
    raw: str = ""


Parts = tuple[str | Markup, ...]


@dataclass(frozen=True, slots=True)
class Passage:
    """Prose that reads on from start to end: a paragraph, heading, cell or message.

    Its strings are plain text, unescaped. A line break in one is a soft wrap, and is read as a space.
    """

    parts: Parts
    line: int = 1  # where it starts in its file


@dataclass(frozen=True, slots=True)
class Flag:
    """Something that could not be translated safely."""

    kind: str  # a short fixed name, such as "numbers" or "phrasebook"
    message: str
    line: int = 1
    source: str = ""  # the sentence concerned


@dataclass(frozen=True, slots=True)
class TranslatedPassage:
    """Holds each Markup of its source exactly once, properly nested, and the source's outer white space."""

    parts: Parts
    flags: tuple[Flag, ...] = ()


def plain_text(parts: Parts) -> str:
    if len(parts) == 1 and isinstance(parts[0], str):
        return parts[0]
    return "".join([part for part in parts if isinstance(part, str)])


def same_words(one: str, other: str) -> bool:
    """Whether they differ in nothing but white space."""
    return one.split(None, 1)[:1] == other.split(None, 1)[:1] and one.split() == other.split()
