"""What was said, and what was made of it."""

from typing import Literal

from msgspec import Struct

Pair = tuple[str, str]
Register = Literal["formal", "informal"]

MAX_MESSAGE_CHARACTERS = 10_000


class Address(Struct, frozen=True):
    """How a text addresses its reader."""

    register: Register | Literal["mixed"]
    form: str  # such as "Sie" or "해요체"


class Wording(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One translation of a message."""

    text: str
    score: float  # the mean log-probability of a token; 0 where there was nothing for a model to translate
    address: Address | None = None
    not_offered: Register | None = None  # the politeness that was asked for in vain
    problems: tuple[str, ...] = ()  # what the text pipeline flagged
    model: str = ""
    understood: str | None = None  # the message as it was translated, if its typing was restored
    checked: bool = False  # whether the next two have been worked out
    back: str | None = None  # None where nothing translates the other way
    doubtful: bool = False


class Turn(Struct, frozen=True, kw_only=True, omit_defaults=True):
    text: str
    speaker: str  # a language
    sure: bool = True
    flipped: bool = False  # whether someone has said who the speaker is
    wording: Wording | None = None
    error: str | None = None

    @property
    def waiting(self) -> bool:
        return self.wording is None and self.error is None


def other(pair: Pair, language: str) -> str:
    return pair[1] if language == pair[0] else pair[0]
