"""Turns a passage into masked text, the same way for every model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import regex

from nmt_runtime.languages.scripts import has_prose
from nmt_runtime.passage import Markup, Parts, plain_text
from nmt_runtime.pipeline.placeholders import (
    ATOMS,
    CLOSES,
    COUNT,
    MARKERS,
    OPENS,
    SLOT,
    atom,
    closing,
    opening,
)
from nmt_runtime.pipeline.protect import patterns
from nmt_runtime.pipeline.protect.commands import find_commands
from nmt_runtime.pipeline.protect.glossary import Glossary
from nmt_runtime.pipeline.protect.source_code import is_code
from nmt_runtime.pipeline.restore.rules import spelling_rules

# Within a whole passage, a slot's character gives only its role. Slots are numbered sentence by sentence.
THING, ORNAMENT, OPEN, CLOSE = atom(0), atom(1), opening(0), closing(0)
_ROLES = {"atom": THING, "open": OPEN, "close": CLOSE}

_AS_CODE = str.maketrans({THING: "<>", ORNAMENT: "<>", OPEN: "", CLOSE: ""})

_SOFT_WRAP = regex.compile(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+")
_SPACE_INSIDE_PAIR = regex.compile(
    rf"(?<![{OPENS}])([{OPENS}]++)(\s++)|(?<!\s)(\s++)([{CLOSES}]++)",
)
# A figure that stands alone in a pair is left to the model, which writes it the target language's way.
_WORDLESS_PAIR = regex.compile(
    rf"(?!(?<![^\s(]){OPEN}+\p{{Sc}}?\d[\d.,%]*+{CLOSE}){OPEN}(?:[^\p{{L}}{MARKERS}]|(?R))*+{CLOSE}"
)
_FORMULA = regex.compile(
    rf"(?<![\p{{Latin}}\d{MARKERS}])[\p{{Latin}}\d]{{1,2}}(?:{OPEN}[\w+-]{{1,3}}{CLOSE}[\p{{Lu}}\d]{{0,3}})++(?!\w)"
)
_SINGULAR = regex.compile(
    r"(?!\s(?:\w+\s){0,2}(?:\w+[^\Wsui]s|people|children|men|women|feet|more|of|out)\b)\s\p{Ll}"
)
_ATOM_RUN = regex.compile(
    rf"{THING}(?:,\s{THING}){{2,}}+|[{ATOMS}](?:[-/:.=_@#+*×x⁄]{{0,3}}{THING})++"
    rf"|{ORNAMENT}(?:\s?{ORNAMENT})++"
)
_AMOUNT = regex.compile(
    rf"(?:(?<![\w.,:{ATOMS}])(?P<figure>\d{{1,4}}){THING}|{THING}(?:[kKmMBhdx]|bn|ms|px|min|[kKMG]B)(?! ago))"
    r"(?!\w)"
)


@dataclass(frozen=True, slots=True)
class Slot:
    role: str
    source: Parts = ()
    result: Parts = ()  # the source, but for the glossary's terms
    hint: str = ""
    is_term: bool = False
    address: bool = False  # a word that touched it would be read as part of it


Edit = tuple[int, int, Slot]


@dataclass(frozen=True, slots=True)
class Masked:
    """A passage's text, with "\\n" for each soft wrap, and what its slots hold, in order."""

    text: str
    slots: tuple[Slot, ...]

    def hide(self, edits: Iterable[Edit]) -> "Masked":
        """Put each slot in the place of its range, whose text and slots become its source."""
        text, slots, position = [], [], 0
        remaining = iter(self.slots)
        for start, end, slot in edits:
            before = self.text[position:start]
            slots += take(before, remaining)
            hidden = self.text[start:end]
            inside = take(hidden, remaining)
            source = interleave(hidden, (each.source for each in inside))
            result = slot.result or interleave(hidden, (each.result for each in inside))
            slots.append(replace(slot, source=source, result=result))
            text += [before, slot.role]
            position = end
        return Masked("".join(text) + self.text[position:], (*slots, *remaining)) if text else self


def take(text: str, slots: Iterator[Slot]) -> list[Slot]:
    """As many of `slots` as the text has."""
    return [next(slots) for _ in SLOT.findall(text)]


def interleave(text: str, contents: Iterable[Parts]) -> Parts:
    """Masked text with its slots filled in order."""
    first, *rest = SLOT.split(text)
    parts: list[str | Markup] = [first]
    for content, after in zip(contents, rest, strict=True):
        parts += [*content, after]
    return tuple(part for part in parts if part)


def mask(parts: Parts, glossary: Glossary | None, language: str) -> Masked:
    masked = _flatten(parts)
    if is_code(masked.text.translate(_AS_CODE) if masked.slots else masked.text):
        return masked.hide([(0, len(masked.text), Slot(THING))])
    edits = [(start, end, Slot(THING, address=True)) for start, end in find_commands(masked.text)]
    if patterns.OPAQUE_SIGN.search(masked.text):
        edits += _opaque(masked.text)
    if edits:
        masked = _pair_tags(masked.hide(_merged(edits)))
    if glossary:
        terms = glossary.find(masked.text, language)
        masked = masked.hide((start, end, _term(masked.text[start:end], term)) for start, end, term in terms)
    if OPEN in masked.text:
        masked = masked.hide(_things(_FORMULA, masked.text))
    if patterns.IDENTIFIER_SIGN.search(masked.text):
        masked = masked.hide(_things(patterns.IDENTIFIER, masked.text))
    if patterns.ORNAMENT_SIGN.search(masked.text):
        masked = masked.hide(_emphasis(masked.text))
        masked = masked.hide(
            (match.start(), match.end(), Slot(ORNAMENT)) for match in patterns.ORNAMENT.finditer(masked.text)
        )
    if not masked.slots:
        return masked
    return _tidy(_english_counts(masked) if language == "en" else masked)


def _flatten(parts: Parts) -> Masked:
    text, slots = [], []
    for part in parts:
        if isinstance(part, Markup):
            slots.append(
                Slot(
                    _ROLES[part.kind],
                    (part,),
                    (part,),
                    COUNT if patterns.COUNTING.fullmatch(part.raw) else "",
                )
            )
            text.append(slots[-1].role)
        else:
            slots += [Slot(ORNAMENT, (private,), (private,)) for private in SLOT.findall(part)]
            text.append(SLOT.sub(ORNAMENT, part))
    return Masked(_SOFT_WRAP.sub("\n", "".join(text)), tuple(slots))


def _opaque(text: str) -> Iterator[Edit]:
    for match in patterns.OPAQUE.finditer(text):
        found = match[0].rstrip(".") if match["path"] else match[0]
        hint = COUNT if patterns.COUNTING.fullmatch(found) else ""
        address = bool(match["address"] or match["path"])
        yield match.start(), match.start() + len(found), Slot(THING, hint=hint, address=address)


def _merged(edits: Iterable[Edit]) -> list[Edit]:
    """In order, with those that overlap made one."""
    merged: list[Edit] = []
    for start, end, slot in sorted(edits, key=lambda edit: edit[0]):
        if merged and start < merged[-1][1]:
            start, earlier_end, slot = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end, slot))
    return merged


def _term(written: str, term: str | None) -> Slot:
    return Slot(
        THING, result=(term,) if term else (), hint=" ".join((term or written).split()), is_term=bool(term)
    )


def _things(pattern: regex.Pattern[str], text: str) -> Iterator[Edit]:
    """An atom for each match, which a model may be shown as it is written."""
    for match in pattern.finditer(text):
        hidden_inside = THING in match[0] or ORNAMENT in match[0]
        yield (
            match.start(),
            match.end(),
            Slot(THING, hint="" if hidden_inside else SLOT.sub("", match[0]).strip()),
        )


def _emphasis(text: str) -> Iterator[Edit]:
    for match in patterns.EMPHASIS.finditer(text):
        if has_prose(match["words"]) and OPEN not in match["words"] and CLOSE not in match["words"]:
            yield match.start(), match.start("words"), Slot(OPEN)
            yield match.end("words"), match.end(), Slot(CLOSE)


def _pair_tags(masked: Masked) -> Masked:
    """Tags typed in the text, as in a program's messages, become pairs wherever they nest properly."""
    slots = list(masked.slots)
    waiting: list[list[tuple[str, int]]] = [[]]  # for each level of the format's own pairs, the open tags
    for index, slot in enumerate(slots):
        if slot.role == OPEN:
            waiting.append([])
        elif slot.role == CLOSE:
            waiting.pop()
        elif (tag := patterns.TAG.fullmatch(plain_text(slot.source))) and tag["name"].lower() not in (
            "br",
            "img",
        ):
            if not tag["closes"]:
                waiting[-1].append((tag["name"], index))
            elif waiting[-1] and waiting[-1][-1][0] == tag["name"]:
                opened = waiting[-1].pop()[1]
                slots[opened], slots[index] = replace(slots[opened], role=OPEN), replace(slot, role=CLOSE)
    roles = iter(slots)
    return Masked(SLOT.sub(lambda _: next(roles).role, masked.text), tuple(slots))


def _english_counts(masked: Masked) -> Masked:
    """What stands before "m ago" is a count. One before a singular noun is shown as 1."""

    def hinted(slot: Slot, end: int) -> Slot:
        if slot.role == THING and spelling_rules("en").ago.match(masked.text, end):
            return replace(slot, hint=COUNT)
        # Shown another figure, a model would make the noun plural.
        return replace(slot, hint="1") if slot.hint == COUNT and _SINGULAR.match(masked.text, end) else slot

    ends = (place.end() for place in SLOT.finditer(masked.text))
    return Masked(masked.text, tuple(map(hinted, masked.slots, ends)))


def _tidy(masked: Masked) -> Masked:
    """Leave a model as few slots to carry as possible."""
    masked = Masked(_SPACE_INSIDE_PAIR.sub(_space_outside, masked.text), masked.slots)
    masked = masked.hide(_things(_WORDLESS_PAIR, masked.text))
    runs = _ATOM_RUN.finditer(masked.text)
    masked = masked.hide((run.start(), run.end(), Slot(run[0][-1])) for run in runs)
    return masked.hide(_amounts(masked))


def _amounts(masked: Masked) -> Iterator[Edit]:
    """A figure with its exponent or note, and a count with its unit, which a model would move apart."""
    hints = {
        place.start(): slot.hint for place, slot in zip(SLOT.finditer(masked.text), masked.slots, strict=True)
    }
    for match in _AMOUNT.finditer(masked.text):
        if match["figure"] or hints[match.start()] in (COUNT, "1"):
            yield match.start(), match.end(), Slot(THING, hint=match["figure"] or COUNT)


def _space_outside(match: regex.Match[str]) -> str:
    return str(match[2] + match[1] if match[1] else match[4] + match[3])
