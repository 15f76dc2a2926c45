"""Text as a terminal must get it: unable to give commands, and wrapped between whole characters."""

import unicodedata
from functools import lru_cache

import regex
from rich.cells import cell_len

from nmt_runtime.console import printable

CLUSTER = regex.compile(r"\X")  # a whole conjunct too, such as स्वा
_SPACING_MARK = regex.compile(r"\p{Mc}")
_WORD_AND_SPACES = regex.compile(r"([^ ]*) *")
_LINE_END = regex.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")


def clean(text: str) -> str:
    """With plain line ends, and control codes written out."""
    return "\n".join(map(printable, _LINE_END.sub("\n", text).replace("\t", " ").split("\n")))


def as_message(typed: str) -> str:
    """Input methods differ in whether they compose accents and Hangul, and models know only one way."""
    return unicodedata.normalize("NFC", typed).strip()


@lru_cache(4096)
def width(text: str) -> int:
    """The most cells that a terminal gives it: Rich gives the vowel sign of का none, and tmux one."""
    return cell_len(text) + (0 if text.isascii() else len(_SPACING_MARK.findall(text)))


def line_breaks(line: str, columns: int) -> list[int]:
    """The offsets at which to wrap: after spaces or, in a word too long for any row, between clusters."""
    breaks, used = [], 0
    for word in _WORD_AND_SPACES.finditer(line):
        fits = width(word[1]) <= columns
        start = word.start()
        for piece in [word[1]] if fits else CLUSTER.findall(word[1]):
            if used and piece and used + width(piece) > columns:
                breaks.append(start)
                used = 0
            used += width(piece)
            start += len(piece)
        used += word.end() - start
    return breaks
