"""The checks that every output must pass."""

from collections import Counter

import regex

from nmt_runtime.text.numbers import NumberCheck
from nmt_runtime.text.slots import SLOT
from nmt_runtime.text.units import units_changed
from nmt_runtime.text.writing import WORD, has_prose, own_letter, spoken_length
from nmt_runtime.vocabulary import UNKNOWN_MARK

# Each kind of flag, and what it tells the user. The checks' come first, the gravest at the top.
PROBLEMS = {
    "unfinished": "the model did not finish the sentence",
    "empty": "the model wrote nothing",
    "loop": "the model repeated itself",
    "copied": "the model did not translate the words",
    "protected": "the model lost or repeated protected text",
    "unknown": "the model could not spell a word of its translation",
    "numbers": "the model changed a number",
    "units": "the model changed a currency or a unit",
    "symbols": "the model changed a symbol",
    "short": "the translation was far too short",
    "long": "the translation was far too long",
    "markup": "emphasis or a link may be on the wrong words",
    "split": "an over-long sentence was translated in pieces, cut in mid-clause",
    "spelling": "a word that the model cannot read was left as it was",
    "language": "this is not in the source language's script, and was left as it was",
    "glossary": "another form of a glossary term was not translated as the glossary asks",
    "phrasebook": "this model is phrasebook grade: good for short everyday sentences only",
}

# "#" and "+" beside a figure may fairly become "No." and "plus".
SYMBOL = regex.compile(r"[|=*@<>©®^\\_\[\]{}]|(?<!\d\s?)[#+](?!\s?\d)")
_TOKEN = regex.compile(r"\w+")
_STUTTER = regex.compile(r"(\D{1,8}?)\1{5}")
_LONGEST_LOOP = 8  # in words

# How far a translation's length may stray from its source's: a ratio, and letters of slack for short ones.
_SHORTEST, _LONGEST, _SLACK = 0.6, 1.75, 9


class Checker:
    """Judges translations of one masked sentence."""

    def __init__(self, text: str, source: str, target: str) -> None:
        self._text, self._source, self._target = text, source, target
        self.numbers = NumberCheck(text, source, target)
        self._length = spoken_length(text, source)

    def problem(self, output: str) -> str | None:
        """The first check that the output fails."""
        text, length = self._text, spoken_length(output, self._target)
        checks = {
            "empty": lambda: not WORD.search(output) and not self.numbers.amounts and not output.isdigit(),
            "loop": lambda: _loops(text, output),
            "copied": lambda: _copied(text, output, self._source, self._target),
            "protected": lambda: sorted(SLOT.findall(output)) != sorted(SLOT.findall(text)),
            "unknown": lambda: UNKNOWN_MARK in output,
            "numbers": lambda: self.numbers.changed(output),
            "units": lambda: units_changed(text, output, has_figures=bool(self.numbers.amounts)),
            "symbols": lambda: sorted(SYMBOL.findall(output)) != sorted(SYMBOL.findall(text)),
            "short": lambda: length < _SHORTEST * (self._length - _SLACK),
            "long": lambda: length > _LONGEST * (self._length + _SLACK),
        }
        return next((kind for kind, fails in checks.items() if fails()), None)


def _loops(source: str, output: str) -> bool:
    if any(len(word) > 9 and _STUTTER.search(word) for word in output.split()) and not _STUTTER.search(source):
        return True
    repeats = _most_repeats(_TOKEN.findall(output.lower()))
    return repeats > 2 and repeats > _most_repeats(_TOKEN.findall(source.lower())) + 1


def _most_repeats(words: list[str]) -> int:
    """How many times in a row any word or phrase comes."""
    if max(Counter(words).values(), default=0) < 3:
        return 1
    most = 1
    for period in range(1, _LONGEST_LOOP + 1):
        run = 0
        for word, earlier in zip(words[period:], words, strict=False):
            run = run + 1 if word == earlier else 0
            most = max(most, run // period + 1)
    return most


def _copied(source: str, output: str, source_language: str, target_language: str) -> bool:
    """Names come through unchanged, so only ordinary words count, and one alone may be the same in both."""
    ours, theirs = WORD.findall(source), WORD.findall(output)
    ordinary = {word for word in ours if not word[0].isupper() and has_prose(word)}
    if own_letter(source_language) is not own_letter(target_language) and own_letter(target_language).pattern != r"[\p{L}]":
        foreign = [word for word in theirs if not own_letter(target_language).match(word)]
        if len(foreign) == len(theirs) and ordinary & set(foreign):
            return True
    if not ordinary.intersection(theirs):
        return False
    if len(ours) > 1 and len(set(ours) - set(theirs)) <= len(ours) // 5:
        return any(len(word) > 3 for word in ordinary) or len(ordinary) > 1
    runs = set(zip(theirs, theirs[1:], theirs[2:], theirs[3:], strict=False))
    shared = runs.intersection(zip(ours, ours[1:], ours[2:], ours[3:], strict=False))
    return any(len(ordinary.intersection(run)) > 2 for run in shared)
