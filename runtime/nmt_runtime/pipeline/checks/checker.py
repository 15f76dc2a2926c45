"""The checks that every output must pass."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import compress, pairwise

from nmt_runtime.engine.vocabulary import UNKNOWN_MARK
from nmt_runtime.languages import Pattern, Words, get_language
from nmt_runtime.languages.scripts import WORD
from nmt_runtime.pipeline.amounts import Reading, afternoon_lost, mend, numbers_changed, units_changed
from nmt_runtime.pipeline.placeholders import PLACEHOLDER
from nmt_runtime.pipeline.restore.casing import is_capitals

# Each kind of flag, and what it tells the user. The checks' come first, the gravest at the top.
PROBLEMS = {
    "unfinished": "the model did not finish the sentence",
    "empty": "the model wrote nothing",
    "invented": "the model wrote something that the source does not say",
    "loop": "the model repeated itself",
    "cut": "the model stopped before the end of the sentence",
    "copied": "the model did not translate the words",
    "script": "the model wrote in a script that belongs to neither language",
    "protected": "the model lost or repeated protected text",
    "unknown": "the model could not spell a word of its translation",
    "numbers": "the model changed a number",
    "units": "the model changed a currency or a unit",
    "symbols": "the model changed a symbol",
    "short": "the translation was far too short",
    "long": "the translation was far too long",
    "negation": "the model may have lost or added a negation",
    "meaning": "the translation may not say what the source says",
    "omitted": "the model may have left out a part of the sentence",
    "name": "the model may have translated a name",
    "markup": "emphasis or a link may be on the wrong words",
    "split": "an over-long sentence was translated in pieces, cut in mid-clause",
    "spelling": "a word that the model cannot read was left as it was",
    "language": "this does not seem to be in the source language, and was left as it was",
    "glossary": "another form of a glossary term was not translated as the glossary asks",
    "phrasebook": "this model is phrasebook grade: good for short everyday sentences only",
}

# "#" and "+" beside a figure may fairly become "No." and "plus".
SYMBOL = Pattern(r"[=*@<>©®^\\_\[\]{}]|(?<!\p{Devanagari} ?)\||(?<!\d\s?)[#+](?!\s?\d)")
_MAY_BE_SYMBOL = re.compile(r"[=*@<>©®^\\_\[\]{}|#+]")
_PUNCTUATION = re.compile('[-,.;:!?–/()"“”„।、，。]')
_STUTTER = Pattern(r"(\D{1,8}?)\1{5}")
_RUN_OF_MARKS = re.compile(r"([-–,;:/])(?: ?\1){3}")
_BARE_FIGURES = Pattern(r"[\d\s.,]+")
_FULL_WORD = Pattern(r"(?<!\w)(?:\p{L}[\p{L}\p{M}]{2}|\p{Hangul})")
_SPARE_CAPITALS = 4  # for an abbreviation
_LONGEST_LOOP = 8  # in words

# How far a translation's length may stray from its source's: a ratio, and letters of slack for short ones.
_SHORTEST, _LONGEST, _SLACK = 0.6, 1.75, 9
_ATTACHING_SLACK = 15  # counters and polite endings add much to a short sentence, and English has neither

_FEWEST_FOR_CLAUSES = 56  # letters; in fewer, a brief translation or a lost stop says little
_NEARLY_ALL = 0.95
_STOPPED = Pattern(r"(?r)\p{Sentence_Terminal}[\p{Quotation_Mark}\p{Pe}\s]{0,4}")
_MID_AIR = Pattern(r"(?r)[\p{L}\p{M}\d]['’]?|[,、，:(\p{Pd}]")


class Checker:
    """Judges translations of one masked sentence."""

    def __init__(self, text: str, source: str, target: str, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._text, self._source, self._target = text, get_language(source), get_language(target)
        self._last: Reading | None = None

    # These wait for the first output, since no core translates until every sentence has its checker.
    @cached_property
    def _ours(self) -> Reading:
        return Reading(self._text, self._source.tag)

    @cached_property
    def length(self) -> float:
        return self._source.spoken_length(self._text)

    def _theirs(self, output: str) -> Reading:
        """An output is mended and then judged, and read once for both."""
        if self._last is None or self._last.text != output:
            self._last = Reading(output, self._target.tag)
        return self._last

    def mend(self, output: str) -> str:
        """Put right the slips in figures that leave no doubt of what was meant."""
        self._last = mend(self._ours, self._theirs(output))
        return self._last.text

    def afternoon_differs(self, output: str) -> bool:
        """Whether only one side says "p.m.", which in a model's output is left to `mend`."""
        sides = self._ours, self._theirs(output)
        return afternoon_lost(*sides) or afternoon_lost(*sides[::-1])

    def problem(self, output: str, *, may_copy: bool = False, stopped: bool = False) -> str | None:
        """The first check that the output fails. `stopped` is for one as long as its model ever writes."""
        return next(self.problems(output, may_copy=may_copy, stopped=stopped), None)

    def problems(self, output: str, *, may_copy: bool = False, stopped: bool = False) -> Iterator[str]:
        """Every check that the output fails, the gravest first."""
        text, length = self._text, self._target.spoken_length(output)
        slack = _ATTACHING_SLACK if self._source.attaching or self._target.attaching else _SLACK
        fails = {
            "empty": not any(map(str.isalnum, output)) or self._lost_its_words(output),
            "invented": output.isupper() and self._is_shouted(output),
            "loop": _loops(text, output),
            "cut": stopped or self._breaks_off(output, length),
            "copied": not may_copy and self.copied(output),
            "script": not output.isascii() and self._strays(output),
            "protected": _placeholders(output) != _placeholders(text),
            "unknown": UNKNOWN_MARK in output,
            "numbers": numbers_changed(self._ours, self._theirs(output)),
            "units": units_changed(self._ours, self._theirs(output)),
            "symbols": _symbols(output) != _symbols(text),
            "short": length < _SHORTEST * (self.length - slack),
            "long": length > _LONGEST * (self.length + slack),
        }
        return compress(fails, fails.values())

    def _lost_its_words(self, output: str) -> bool:
        """As "3" for "Chapter 3". A figure that the source lacks may stand for a word."""
        return bool(
            _BARE_FIGURES.fullmatch(output)
            and output.strip(" .") in self._text
            and _FULL_WORD.search(self._text)
        )

    def _strays(self, output: str) -> bool:
        letters = _foreign_letters(self._source.scripts, self._target.scripts).findall(output)
        return any(letter not in self._text for letter in letters)

    def _is_shouted(self, output: str) -> bool:
        """Given a word alone, a model may write a title in capitals that it has often seen."""
        text = self._text.upper()
        added = sum(len(word) for word in WORD.findall(output) if word not in text and word.isupper())
        has_case = text != self._text.lower()
        return (
            has_case and is_capitals(output) and added > sum(map(str.isupper, self._text)) + _SPARE_CAPITALS
        )

    def _breaks_off(self, output: str, length: float) -> bool:
        """A long sentence ends in a stop, and a translation that falls short of it ends in mid-air."""
        return (
            self.length > _FEWEST_FOR_CLAUSES
            and length < _NEARLY_ALL * self.length
            and bool(self._target.full_stop)
            and bool(_STOPPED.match(self._text) and _MID_AIR.match(output))
        )

    def copied(self, output: str) -> bool:
        """Only ordinary words count, since names come through. One alone may be the same in both."""
        ours, theirs = WORD.findall(self._text), WORD.findall(output)
        if ours and theirs and ours[0] == theirs[0].lower():  # a model begins even a copy with a capital
            theirs[0] = ours[0]
        kept = set(ours).intersection(theirs)
        copies = set(filter(_is_ordinary, kept))
        if not copies:
            return False
        if not self._target.letter.search(output):
            return True
        ordinary = set(filter(_is_ordinary, ours))
        if len(ours) > 1 and len(kept) >= 0.8 * len(set(ours)) and len(copies) >= 0.8 * len(ordinary):
            return len(copies) > 1 or len(copies.pop()) > 3
        # Part of the sentence. Words that the model does not know may be a title in a third language.
        stray = {word for word in copies if not self._target.letter.search(word) and self._is_known(word)}
        if stray and any(map(stray.issuperset, set(pairwise(ours)).intersection(pairwise(theirs)))):
            return True  # in another script, two words are no coincidence
        shared = _runs_of_four(ours) & _runs_of_four(theirs) if len(copies) > 2 else set()
        return any(sum(map(self._is_known, copies.intersection(run))) > 2 for run in shared)


def _placeholders(text: str) -> list[str]:
    return [] if text.isprintable() else sorted(PLACEHOLDER.findall(text))


@cache
def _foreign_letters(source: Words, target: Words) -> Pattern:
    """Any language may quote Latin letters, and use a Greek one as a sign."""
    scripts = "".join(rf"\p{{{name}}}" for name in sorted(source | target))
    foreign = rf"[^\x00-\u036f\P{{L}}\p{{Latin}}\p{{Common}}{scripts}](?<!(?<!\p{{Greek}})\p{{Greek}})"
    return Pattern(foreign if target else "")


def _symbols(text: str) -> list[str]:
    return sorted(SYMBOL.findall(text)) if _MAY_BE_SYMBOL.search(text) else []


def _is_ordinary(word: str) -> bool:
    return not word[0].isupper() and len(word) > 1


def _runs_of_four(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def _loops(source: str, output: str) -> bool:
    if _RUN_OF_MARKS.search(output) and not _RUN_OF_MARKS.search(source):
        return True
    stutters = (
        _STUTTER.search(word) for word in output.split() if len(word) > 9 and len(word) > 2 * len(set(word))
    )
    if any(stutters) and not _STUTTER.search(source):
        return True
    repeats = _most_repeats(_words(output))
    return repeats > 2 and repeats > _most_repeats(_words(source)) + 1


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub(" ", text).lower().split()


def _most_repeats(words: list[str]) -> int:
    """How many times in a row any word or phrase comes."""
    most = 1
    repeated_pairs = len(words) - 1 - len(set(pairwise(words)))  # a phrase said twice repeats all its own
    for period in range(1, min(repeated_pairs + 1, _LONGEST_LOOP) + 1) if repeated_pairs > 0 else ():
        run = 0
        for word, earlier in zip(words[period:], words, strict=False):
            run = run + 1 if word == earlier else 0
            most = max(most, run // period + 1)
    return most
