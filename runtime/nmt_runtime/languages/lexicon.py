"""A language's words for numbers, units, months and hours, and how to find them under their endings.

`data/amounts.toml` explains the data.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import NamedTuple

from nmt_runtime.languages.language import DATA, Pattern, Words, get_language, read_data

_SHARED = read_data("", "amounts")
_FOLDS = dict(_SHARED["folds"])
_FOLDED = re.compile(f"[{re.escape(''.join(_FOLDS))}]")
_NO_OPTIONAL_MARKS = dict.fromkeys(map(ord, _SHARED["optional_marks"]))
_CASED = ("letters", "symbols", "glued")
_CODES = {form for form in " ".join(_SHARED["symbols"].values()).split() if len(form) == 3 and form.isupper()}
_WORD = re.compile(r"[^\x00-`{-\xbf\u2000-\u20cf।॥]+")  # quicker than a class of letters
_TAIL = Pattern(r"[\p{L}\p{M}]{0,12}")
_SHORTEST_STEM, _SHORTEST_IN_COMPOUND = 3, 4
_LONGEST_FORM = 40
_INTO_ANOTHER_SCRIPT = Pattern(r"\p{Latin}[^\p{Latin}\p{M}]")

SIGN = Pattern(r"\p{Sc}")
KEPT, NEVER_ADDED = Words(_SHARED["kept"]), Words(_SHARED["never_added"])
FAMILIES = {name: Words(units) for name, units in _SHARED["families"].items()}


def are_rivals(units: frozenset[str], others: frozenset[str]) -> bool:
    """Whether they measure the same thing."""
    return any(units & family and others & family for family in FAMILIES.values())


def fold(text: str) -> str:
    """In lower case and one spelling, with every character in its place."""
    text = text.replace("İ", "i").lower()  # the one letter whose lower case is two
    for character in "-" if text.isascii() else set(_FOLDED.findall(text)):
        text = text.replace(character, _FOLDS[character])
    return text


def _spellings(form: str) -> set[str]:
    if (form := fold(form)).isascii():
        return {form}
    bare = form.translate(_NO_OPTIONAL_MARKS)
    return {form, bare, bare.replace(" ", "")}


class Entry(NamedTuple):
    kind: str  # the name of its table in the data
    value: str
    form: str
    inflects: bool
    is_shared: bool  # by all languages


class Term(NamedTuple):
    """A word of a text that the lexicon knows."""

    start: int
    end: int
    entries: list[Entry]
    sure: bool  # or else it only begins a longer word

    @property
    def is_shared(self) -> bool:
        """Whether it is written so in every language, as "mg" and "p.m." are."""
        return any(entry.is_shared for entry in self.entries)

    def values(self, *kinds: str) -> frozenset[str]:
        return frozenset(entry.value for entry in self.entries if entry.kind in kinds)


class Table:
    """Finds the longest of some forms at a place in a text. `folded` is always `fold(text)`."""

    def __init__(self, entries: Iterable[Entry], lexicon: "Lexicon") -> None:
        self._lexicon = lexicon
        self._stems: defaultdict[str, list[Entry]] = defaultdict(list)
        forms = [(entry, form) for entry in entries for form in _spellings(entry.form)]
        whole = {(entry.kind, form) for entry, form in forms}
        for entry, form in forms:
            self._stems[form].append(entry)
            for stem in lexicon.stems(form) if entry.inflects else ():
                # Or the Danish "tres", 60, would also be "tre", 3.
                if (entry.kind, stem) not in whole and ("multipliers", stem) not in whole:
                    self._stems[stem].append(entry)
        by_start = defaultdict(list)
        for stem in sorted(self._stems, key=len, reverse=True):
            by_start[stem[:2]].append(stem)
        self._single = tuple(start for start in by_start if len(start) == 1)
        self._index = {start: (*stems, *self._single) for start, stems in by_start.items()}

    def at(self, text: str, folded: str, start: int, *, in_word: bool = False) -> Term | None:
        """With `in_word`, even a short form may run on into other letters."""
        lexicon, beginning = self._lexicon, None
        stems = self._index.get(folded[start : start + 2], self._single)
        for stem in filter(folded[start : start + _LONGEST_FORM].startswith, stems):
            end = start + len(stem)
            tail = _TAIL.match(folded, end)[0] if _TAIL.fullmatch(stem[-1]) else ""
            # A particle in another script may follow, or a currency's code, as in "TEUR".
            is_code = len(stem) == 1 and text[end : end + len(tail)] in _CODES
            if tail and (is_code or _INTO_ANOTHER_SCRIPT.match(folded, end - 1)):
                tail = ""
            entries = [
                entry
                for entry in self._stems[stem]
                if (entry.inflects or not tail)
                and (entry.kind not in _CASED or stem.upper() == stem or text.startswith(entry.form, start))
            ]
            if not entries:
                continue
            if not tail or (tail in lexicon.endings and not lexicon.attaching):
                return Term(start, end + len(tail), entries, True)
            if len(stem) >= lexicon.shortest_stem or (lexicon.attaching and tail.startswith(lexicon.endings)):
                return Term(start, end, entries, True)
            if not beginning and (in_word or lexicon.attaching or len(stem) >= _SHORTEST_IN_COMPOUND):
                beginning = Term(start, end, entries, False)
        return beginning

    def scan(self, text: str, folded: str) -> Iterator[Term]:
        """The terms that begin a word."""
        stems, single, end = self._index.get, self._single, 0
        for word in self._lexicon.word_start.finditer(folded, overlapped=True):
            start = word.start()
            may_begin = folded.startswith(stems(word[0], single), start) and start >= end
            if may_begin and (term := self.at(text, folded, start)):
                end = term.end
                yield term

    @cached_property
    def _first_words(self) -> frozenset[str]:
        words = (word for stem in self._stems for word in _WORD.findall(stem)[:1])
        return frozenset(word + ending for word in words for ending in ("", *self._lexicon.endings))

    def may_be_in(self, folded: str) -> bool:
        """A quick test for a sure term that is a word, where a language's endings can all be listed."""
        if not self._lexicon.lists_its_endings or any(map(folded.__contains__, self._lexicon.in_compounds)):
            return True
        return not self._first_words.isdisjoint(_WORD.findall(folded))

    def inside_words(self, folded: str) -> Iterator[Entry]:
        """The entries that may be the last part of a compound."""
        for stem, entries in self._stems.items():
            if len(stem) >= _SHORTEST_IN_COMPOUND and stem in folded and " " not in stem:
                yield from entries

    def resembles(self, folded: str, values: frozenset[str]) -> bool:
        """Whether some word is nearly a form of one of these. Borrowed words are spelt in many ways."""
        words = set(_WORD.findall(folded))
        return any(
            get_close_matches(stem, {word[: len(stem) + 1] for word in words}, cutoff=0.8)
            for stem, entries in self._stems.items()
            if len(stem) > _SHORTEST_IN_COMPOUND and any(entry.value in values for entry in entries)
        )


class Lexicon:
    """Each table is built when a sentence first needs it."""

    def __init__(self, code: str) -> None:
        language, own = get_language(code), read_data(code, "amounts")
        path = DATA / (language.inherits or code) / "cldr.json"
        cldr = json.loads(path.read_bytes()) if path.exists() else {}
        self._own = [cldr, {key: value for key, value in own.items() if value is not _SHARED.get(key)}]
        self._ignored = Words(own.get("ignored", ""))
        self.known = bool(cldr)
        self.attaching, self.right_to_left = language.attaching, language.right_to_left
        self.twelve_hours: bool = cldr.get("twelve_hours", False)
        self.endings = tuple(sorted(fold(own.get("endings", "")).split(), key=len, reverse=True))
        self.shortest_stem: int = own.get("shortest_stem", 99)
        self.lists_its_endings = not own.keys() & {"shortest_stem", "prefixes"}
        self.in_compounds: list[str] = own.get("in_compounds", "").split()
        self.period_first: bool = own.get("period_first", False)
        self.mixed_marks: bool = own.get("mixed_marks", False)
        self.full_hour: str = own.get("full_hour", "")
        self.in_full: dict[str, str] = own.get("in_full", {})
        patterns = {name: Pattern(each) for name, each in own.get("patterns", {}).items()}
        self.patterns = defaultdict(lambda: Pattern(""), patterns)
        prefix = f"[{own['prefixes']}]{{0,3}}" if "prefixes" in own else ""
        start = rf"(?<=(?<![\p{{L}}\p{{M}}]){prefix})" if language.spaced else ""
        self.word_start = Pattern(rf"(?s)(?:{start}\p{{L}}|[\p{{Sc}}\p{{So}}%‰]).?")
        self.cues: dict[str, str] = own["cues"]
        self._cues: dict[str, Table] = {}

    def entries(self, *kinds: str) -> Iterator[Entry]:
        for data, kind in ((data, kind) for data in (_SHARED, *self._own) for kind in kinds):
            inflects = data is not _SHARED and kind not in (*_CASED, "short_months")
            ignored = () if data is self._own[1] else self._ignored
            for key, forms in data.get(kind, {}).items():
                for value in _SHARED["vague"].get(key, key).split():
                    for form in forms.split():
                        if form.lower() not in ignored:
                            yield Entry(kind, value, form.replace("_", " "), inflects, data is _SHARED)

    def stems(self, form: str) -> list[str]:
        if self.attaching or not form.endswith(self.endings):
            return []
        cuts = (form[: -len(each)] for each in self.endings if form.endswith(each))
        return [cut for cut in cuts if len(cut.rpartition(" ")[2]) >= _SHORTEST_STEM]

    def _cue(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries("cues") if entry.value == name]

    def cue(self, name: str) -> Table:
        if name not in self._cues:
            # A word that joins others is too short for its stem to mean anything.
            inflects = self.attaching or name not in ("link", "and", "label", "decade")
            entries = (each._replace(inflects=each.inflects and inflects) for each in self._cue(name))
            self._cues[name] = Table([*entries, *(self._cue("other") if name == "minus" else ())], self)
        return self._cues[name]

    @cached_property
    def measures(self) -> Table:
        """What may follow a figure."""
        return Table([*self.entries("multipliers", "units", *_CASED), *self._cue("other")], self)

    @cached_property
    def numbers(self) -> Table:
        return Table(self.entries("cardinals", "numerals", "multipliers"), self)

    @cached_property
    def months(self) -> Table:
        return Table([*self.entries("months", "short_months"), *self._cue("other")], self)

    @cached_property
    def periods(self) -> Table:
        return Table(self.entries("periods", "parts_of_day"), self)

    @cached_property
    def telling(self) -> Table:
        """What is worth comparing even in a sentence with no figure."""
        compared = set[str]().union(*FAMILIES.values()) - Words(_SHARED["everyday"])
        units = (
            entry
            for entry in self.entries("units", "symbols")
            if SIGN.search(entry.form)
            or (entry.value in compared and min(map(len, _spellings(entry.form))) > 2 - self.attaching)
        )
        numbers = () if self.attaching else self.entries("cardinals")
        return Table([*units, *numbers, *self.entries("months"), *self._cue("other")], self)


@lru_cache(256)
def get_lexicon(tag: str) -> Lexicon:
    return Lexicon(tag) if "-" not in tag else get_lexicon(tag.partition("-")[0])
