"""Exact matches that outrank the model.

The bundled ones are set phrases, such as thanks, weekdays and buttons. Their words say little, so models
misread them: t5-small turns "Kind regards" into a greeting to colleagues, and no check can tell.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from nmt_runtime.languages import Pattern, get_language, read_data
from nmt_runtime.languages.scripts import FULL_STOPS, WORD
from nmt_runtime.pipeline.outcome import Alternative, Outcome
from nmt_runtime.pipeline.placeholders import ATOMS, TAG
from nmt_runtime.pipeline.restore.casing import Casing, capitalised, capitals, is_capitals

_OPENERS, _CLOSERS = "([\"“„«'‘「（¡", ")]\"”“»'’」）"
_MARKS = f",，、،:：!！…{FULL_STOPS} \xa0\u202f"
_PLAIN_MARKS = str.maketrans(f"，、،：！{FULL_STOPS}", ",,,:!" + "." * len(FULL_STOPS), " \xa0\u202f")
_LABEL_MARKS = ("", ":", "…", "...")  # with any other, "Help" is a sentence
_COMMA = re.compile("[,،] |[，、]")
_NAME = Pattern(rf"[\p{{Lu}}{ATOMS}]\S*(?:\s[\p{{Lu}}{ATOMS}]\S*){{0,3}}")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_ENDING = 60  # characters


class Entry(NamedTuple):
    wordings: tuple[str, ...]  # the first is written, and the others are its alternatives
    kind: Literal["speech", "label", "day"] = "speech"  # only speech may be followed by a name


class Memory:
    """Case, spacing and inner commas do not count. A source that ends in a mark matches only with it."""

    def __init__(self, entries: Mapping[str, Entry], target: str) -> None:
        self._target, self._entries = target, {_folded(source): entry for source, entry in entries.items()}
        self._longest = max(map(len, entries), default=0)
        self._most_spaces = max((source.count(" ") for source in self._entries), default=0)
        for source, entry in list(self._entries.items()):
            if entry.kind != "label":  # which nobody types in haste
                self._entries.setdefault(_ACCENT.sub("", source), entry)
        self._phrases = {source.rstrip(_MARKS) for source in self._entries}

    def recall(self, sentence: str) -> tuple[Outcome, str] | None:
        """If the sentence is an entry, its translation and the name that follows it, if any."""
        if len(sentence) > self._longest + _LONGEST_ENDING:
            return None
        if sentence.count(" ") <= self._most_spaces + 1 and (whole := self._look_up(sentence)):
            return whole, ""
        for comma in _COMMA.finditer(sentence, 0, self._longest + 2):
            name = sentence[comma.end() :]
            found = self._look_up(sentence[: comma.end()], before_name=True)
            if found and _NAME.fullmatch(name) and not TAG.search(name):
                return found.edited(lambda text: text + " " * text.endswith((",", "،"))), name
        return None

    def _look_up(self, text: str, *, before_name: bool = False) -> Outcome | None:
        opened = text.lstrip(_OPENERS)
        inner = opened.rstrip(_CLOSERS)
        phrase = inner.rstrip(_MARKS)
        if (key := _folded(phrase)) not in self._phrases:
            return None
        mark = inner[len(phrase) :].translate(_PLAIN_MARKS)
        with_mark = self._entries.get(key + mark.replace("...", "…")) if mark and not before_name else None
        if not (entry := with_mark or self._entries.get(key)) or (before_name and entry.kind != "speech"):
            return None
        if entry.kind == "label" and (mark not in _LABEL_MARKS or phrase.islower()):
            return None
        if mark == "." and (with_mark or entry.wordings[0].endswith(".")):
            mark = ""  # an abbreviation's own

        def written(wording: str) -> str:
            if is_capitals(phrase) and not is_capitals(entry.wordings[0]) and len(phrase) > 2:
                wording = capitals(wording, self._target)
            marked = self._marked(wording if phrase.islower() else capitalised(wording), mark)
            return text[: -len(opened)].replace("¡", "") + marked + opened[len(inner) :]

        first, *others = map(written, entry.wordings)
        return Outcome(first, alternatives=tuple(Alternative(each, 0.0) for each in others))

    def _marked(self, wording: str, mark: str) -> str:
        language, forms = get_language(self._target), read_data(self._target, "phrases")["marks"]
        usual = language.full_stop if mark == "." else language.wide_marks.get(mark, mark)
        return str(forms[mark].format(wording)) if mark in forms else wording + usual


def addressee(name: str, casing: Casing, source: str, target: str) -> Outcome:
    """What follows a phrase. A model garbles a lone name, so it gets only "Dad" or "The Sales Team"."""
    words, titles = WORD.findall(name), read_data(source, "phrases")["addressees"]
    is_name = all(
        get_language(target).letter.match(word)
        and not (casing.common_first_word(word) or re.fullmatch(titles, word))
        for word in words
    )
    return Outcome(name, translated=not is_name or "'" in name or "’" in name)


@lru_cache(32)
def set_phrases(source: str, target: str) -> Memory:
    """`languages/data/phrases.toml` explains the notation."""
    ours, theirs = (read_data(tag, "weekdays") | read_data(tag, "phrases") for tag in (source, target))
    ambiguous = set(map(_folded, _listed(ours["ambiguous"])))
    entries: dict[str, Entry] = {}
    for kind, uses in ours["uses"].items():
        for use in (use for use in uses.split() if use in ours and use in theirs):
            entry = Entry(tuple(_listed(theirs[use].partition(";")[0])), kind)
            for phrase in _listed(ours[use]):
                for form in map(_folded, (phrase, phrase.removesuffix("."))):
                    if form not in ambiguous and not (use.startswith("short_") and len(phrase) < 2):
                        entries.setdefault(form, entry)
    return Memory(entries, target)


def _listed(phrases: str) -> list[str]:
    return [phrase.strip() for phrase in phrases.replace(";", "|").split("|")]


def _folded(text: str) -> str:
    text = text.casefold().replace(", ", " ").replace("-", " ").replace("'", "").replace("’", "")
    return unicodedata.normalize("NFD", " ".join(text.split()))
