"""Repairs letters that a model cannot write, such as T5's "Ä" and "œ", from the rest of the word."""

import string
from collections.abc import Callable, Set
from functools import cache

import regex

from nmt_runtime.engine.vocabulary import UNKNOWN_MARK
from nmt_runtime.languages import Pattern, read_data

_EVERYDAY = string.ascii_lowercase + string.digits + ".,;:!?'\"()-"
_DAMAGED_WORD = Pattern(rf"(?<![\w{UNKNOWN_MARK}])\w*+{UNKNOWN_MARK}[\w{UNKNOWN_MARK}]*+")


@cache
def _rules(language: str) -> list[tuple[str, regex.Pattern[str]]]:
    edges = {"<": rf"(?<![\w{UNKNOWN_MARK}])", ">": r"(?!\w)", "_": rf"\K{UNKNOWN_MARK}"}
    return [
        (letter, regex.compile(regex.sub(r"(?<!\(\?)<|[>_]", lambda sign: edges[sign[0]], words)))
        for letter, words in read_data(language, "letters")["words"].items()
    ]


def foreign_letters(letters: Set[str], language: str) -> frozenset[str]:
    """Those that the language is known not to be written with."""
    own = read_data(language, "letters").get("own") if letters else None
    return frozenset(
        () if own is None else (letter for letter in letters if letter.lower() not in own + _EVERYDAY)
    )


def repair_letters(
    output: str, source: str, language: str, can_write: Callable[[str], bool], added: Set[str] = frozenset()
) -> str:
    """Fill in the unknown pieces that a known word, or a word of the source, explains. Others stay.

    A model mixes up the rare letters that were `added` to it, so each counts as an unknown piece. Where
    nothing explains one, it stands if it belongs to the language or the source.
    """
    if UNKNOWN_MARK not in output and added.isdisjoint(output):
        return output
    used = added & set(output)
    foreign = foreign_letters(used, language)
    rare = foreign | (used & read_data(language, "letters")["words"].keys())
    repaired = "".join(UNKNOWN_MARK if letter in rare else letter for letter in output)
    for letter, words in _rules(language):
        if not can_write(letter):
            repaired = words.sub(lambda match, letter=letter: letter + match[0][1:], repaired)
    strays = foreign - set(source)
    repaired = "".join(
        written if found == UNKNOWN_MARK and written not in strays else found
        for written, found in zip(output, repaired, strict=True)
    )
    return str(_DAMAGED_WORD.sub(lambda word: _from_source(word[0], source), repaired))


def _from_source(damaged: str, source: str) -> str:
    """A name such as "S⁇o", which the model meant to spell with its accent, is taken as the source has it."""
    if len(damaged.replace(UNKNOWN_MARK, "")) < 2:
        return damaged
    shape = r"\w{1,2}".join(map(regex.escape, damaged.split(UNKNOWN_MARK)))
    names = {
        word
        for word in regex.compile(rf"\b{shape}\b", cache_pattern=False).findall(source)
        if word[0].isupper()
    }
    return names.pop() if len(names) == 1 else damaged
