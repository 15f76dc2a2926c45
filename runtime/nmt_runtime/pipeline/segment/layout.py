"""Takes a passage apart into masked sentences, and puts their translations together again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import regex

from nmt_runtime.languages.scripts import ATTACHING, DOTTED_ORDINALS, UNSPACED, has_prose
from nmt_runtime.passage import Markup, Parts, Passage, plain_text
from nmt_runtime.pipeline.outcome import Outcome
from nmt_runtime.pipeline.placeholders import MARKER, MARKERS, SLOT, Hints, atom, closing, opening
from nmt_runtime.pipeline.protect.glossary import Glossary
from nmt_runtime.pipeline.protect.masking import CLOSE, OPEN, ORNAMENT, THING, Slot, interleave, mask, take
from nmt_runtime.pipeline.segment.sentences import any_cut, clause_cut, sentence_ends

# Keeps the work on one sentence bounded. A model's own, lower limit is applied later.
MAX_SENTENCE_CHARACTERS = 1500

_AROUND = rf"\s{MARKERS}{ORNAMENT}\u200b\ufeff"
_LEAD = regex.compile(
    rf"""(?: [{_AROUND}•·‣⁃] | [-–—*+>\#=~_|→⇒]++(?=\s) | [-–—](?=\p{{L}}) | \[[\ xX]\]\s
           | (?: \(?(?:\d{{1,3}}|[A-Za-z]|[ivx]{{2,4}})\) | [a-z]\.(?!\s\w\.) | (?:\d{{1,3}}\.){{2,}} ) (?=\s)
           | {THING}(?=[{MARKERS}]*\p{{Lu}}) | {THING}:\s | {THING}\s[-–—]\s )*+""",
    regex.VERBOSE,
)
_ITEM_NUMBER = regex.compile(r"\d{1,3}\.\s")
_DAY = regex.compile(r"\d\d?\.\s(?:\p{Ll}|Jan|Feb|Mär|Apr|Mai\b|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|Jahrh)")
_TRAIL = regex.compile(
    rf"(?r)(?:[{_AROUND}]|(?<=\s)[*#=~_|→<>]+|(?<=[.!?:।。][{_AROUND}]{{0,4}}){THING}|(?<=\p{{L}}){THING}\.?)*"
)
_ORNAMENT_BREAK = regex.compile(rf"(?<=\p{{L}}\s\p{{L}}{{2,20}}\s?){ORNAMENT}(?=\s\p{{Lu}})")
_QUOTES = '"“”„«»'
_WORD_TOUCHING = regex.compile(r"[-/]?[\p{L}\d]")


@dataclass(frozen=True, slots=True)
class MaskedSentence:
    text: str  # a marker without its partner belongs to a pair that runs on into another sentence
    slots: dict[str, Slot]
    source: Parts
    line: int

    @property
    def hints(self) -> Hints:
        return {character: slot.hint for character, slot in self.slots.items() if slot.hint}

    def unmask(self, outcome: Outcome) -> Parts:
        translation = outcome.text
        if translation == self.text and outcome.problems and not outcome.translated:
            return self.source
        first, *rest = SLOT.split(translation)
        parts: list[str | Markup] = [first]
        for character, after in zip(SLOT.findall(translation), rest, strict=True):
            slot = self.slots[character]
            content = slot.result
            if slot.is_term and self._begins_with_capital(character, translation):
                content = (plain_text(content)[0].upper(), plain_text(content)[1:])
            if slot.address and _WORD_TOUCHING.match(after) and self._stood_apart(character):
                after = " " + after.removeprefix("-")
            parts += [*content, after]
        return _joined(parts)

    def _begins_with_capital(self, character: str, translation: str) -> bool:
        return MARKER.sub("", translation)[0] == character and plain_text(self.source)[:1].isupper()

    def _stood_apart(self, character: str) -> bool:
        return not _WORD_TOUCHING.match(self.text, self.text.index(character) + 1)


class Layout:
    """A passage as sentences to translate, with what lies before, between and after them."""

    def __init__(self, passage: Passage, source: str, target: str, glossary: Glossary | None = None) -> None:
        self._parts = passage.parts
        self._spaces_needed = source in ATTACHING and target not in UNSPACED
        lead, parts, trail = _outer_space(passage.parts)
        self._outer = (lead, trail)
        masked = mask(parts, glossary, source)
        text, slots = masked.text, iter(masked.slots)
        self._has_terms = any(slot.source != slot.result for slot in masked.slots)
        self.sentences: list[MaskedSentence] = []
        self._gaps: list[Parts] = []
        position, line = 0, passage.line + lead.count("\n")
        for start, end in _sentence_ranges(text, source):
            self._gaps.append(_gap(text[position:start], slots))
            line += text.count("\n", position, start)
            self.sentences.append(_numbered(text[start:end], slots, line))
            hidden = (plain_text(slot.source) for slot in self.sentences[-1].slots.values())
            line += text.count("\n", start, end) + sum(each.count("\n") for each in hidden)
            position = end
        self._gaps.append(_gap(text[position:], slots))

    def rebuild(self, outcomes: Sequence[Outcome]) -> Parts:
        """The passage, with one masked translation in the place of each sentence."""
        if not self._has_terms and [each.text for each in outcomes] == [each.text for each in self.sentences]:
            return self._parts
        parts = list(self._gaps[0])
        for index, (sentence, outcome) in enumerate(zip(self.sentences, outcomes, strict=True)):
            if index and self._spaces_needed and not plain_text(self._gaps[index]):
                parts.append(" ")
            parts += [*sentence.unmask(outcome), *self._gaps[index + 1]]
        return _joined([self._outer[0], *_unwrapped(parts), self._outer[1]])


def _gap(text: str, slots: Iterator[Slot]) -> Parts:
    return interleave(text, (slot.result for slot in take(text, slots)))


def _outer_space(parts: Parts) -> tuple[str, Parts, str]:
    inner = list(_joined(parts))
    lead = trail = ""
    if inner and isinstance(first := inner[0], str):
        inner[0] = first.lstrip()
        lead = first[: len(first) - len(first.lstrip())]
    if inner and isinstance(last := inner[-1], str):
        inner[-1] = last.rstrip()
        trail = last[len(last.rstrip()) :]
    return lead, tuple(inner), trail


def _joined(parts: Sequence[str | Markup]) -> Parts:
    joined: list[str | Markup] = []
    for is_text, run in groupby(filter(None, parts), key=lambda part: isinstance(part, str)):
        alike = tuple(run)
        joined += [plain_text(alike)] if is_text else alike
    return tuple(joined)


def _unwrapped(parts: Sequence[str | Markup]) -> Parts:
    return tuple(part.replace("\n", " ") if isinstance(part, str) else part for part in parts)


def _sentence_ranges(text: str, language: str) -> Iterator[tuple[int, int]]:
    ends = set(sentence_ends(text, language))
    if ORNAMENT in text:
        ends |= {match.end() for match in _ORNAMENT_BREAK.finditer(text)}
    for start, end in pairwise([0, *sorted(ends), len(text)]):
        for piece_start, piece_end in _bounded(text, start, end, language):
            first, last = _core(text[piece_start:piece_end], language)
            if has_prose(MARKER.sub("", text[piece_start + first : piece_start + last])):
                yield piece_start + first, piece_start + last


def _bounded(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    while end - start > MAX_SENTENCE_CHARACTERS:
        window = text[start : start + MAX_SENTENCE_CHARACTERS]
        cut = start + (clause_cut(window, language) or any_cut(window))[1]
        yield start, cut
        start = cut
    yield start, end


def _core(text: str, language: str) -> tuple[int, int]:
    """The sentence itself, without the bullets, ornaments, stray quotes and whole pairs round it."""
    start = _LEAD.match(text).end()
    if (item := _ITEM_NUMBER.match(text, start)) and not (
        language in DOTTED_ORDINALS and _DAY.match(text, start)
    ):
        start = _LEAD.match(text, item.end()).end()
    end = _TRAIL.match(text, start).start()
    if start < end and _is_stray(text[start], text[start:end]):
        start = _LEAD.match(text, start + 1, end).end()
    if start < end and _is_stray(text[end - 1], text[start:end]):
        end = _TRAIL.match(text, start, end - 1).start()
    opens, closes = _unpartnered(text[start:end])
    while closes and text[start - 1 : start] == OPEN:
        start, closes = start - 1, closes - 1
    while opens and text[end : end + 1] == CLOSE:
        end, opens = end + 1, opens - 1
    return start, end


def _is_stray(character: str, text: str) -> bool:
    """Whether this is a quote or bracket whose partner is in another sentence."""
    return any(character in kind and sum(map(text.count, kind)) == 1 for kind in (_QUOTES, "()", "[]"))


def _unpartnered(text: str) -> tuple[int, int]:
    opens = closes = 0
    for marker in MARKER.findall(text):
        if marker == OPEN:
            opens += 1
        elif opens:
            opens -= 1
        else:
            closes += 1
    return opens, closes


def _numbered(text: str, remaining: Iterator[Slot], line: int) -> MaskedSentence:
    slots: dict[str, Slot] = {}
    still_open: list[int] = []

    def number(match: regex.Match[str]) -> str:
        if match[0] == OPEN:
            still_open.append(len(slots))
            character = opening(len(slots))
        elif match[0] == CLOSE:
            character = closing(still_open.pop() if still_open else len(slots))
        else:
            character = atom(len(slots))
        slots[character] = next(remaining)
        return character

    numbered = SLOT.sub(number, text).replace("\n", " ")
    return MaskedSentence(
        numbered, slots, _unwrapped(interleave(text, (slot.source for slot in slots.values()))), line
    )
