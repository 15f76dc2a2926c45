"""Turns a passage into masked text, the same way for every model."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import has_prose
from nmt_runtime.passage import Markup, Parts, plain_text
from nmt_runtime.pipeline.placeholders import (
    ATOMS,
    CLOSE,
    COUNT,
    OPEN,
    ORNAMENT,
    PLACEHOLDER,
    TAGS,
    THING,
    Edit,
    Placeholder,
    Segment,
)
from nmt_runtime.pipeline.protect import patterns
from nmt_runtime.pipeline.protect.commands import find_commands
from nmt_runtime.pipeline.protect.glossary import Glossary, with_capital_of
from nmt_runtime.pipeline.protect.opaque import find_opaque
from nmt_runtime.pipeline.protect.rules import masking_rules
from nmt_runtime.pipeline.protect.source_code import is_code
from nmt_runtime.pipeline.restore.rules import spelling_rules

_ROLES = {"atom": THING, "open": OPEN, "close": CLOSE}

_AS_CODE = str.maketrans({THING: "<>", ORNAMENT: "<>", OPEN: "", CLOSE: ""})

_SOFT_WRAP = Pattern(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+")
_SPACE_INSIDE_PAIR = Pattern(
    rf"(?<![{OPEN}])([{OPEN}]++)(\s++)|(?<!\s)(\s++)([{CLOSE}]++)",
)
# A figure that stands alone in a pair is left to the model, which writes it the target language's way.
_WORDLESS_PAIR = Pattern(
    rf"(?!(?<![^\s(]){OPEN}+\p{{Sc}}?\d[\d.,%]*+{CLOSE}){OPEN}(?:[^\p{{L}}{TAGS}]|(?R))*+{CLOSE}"
)
_FORMULA = Pattern(
    rf"(?<![\p{{Latin}}\d{TAGS}])[\p{{Latin}}\d]{{1,2}}(?:{OPEN}[\w+-]{{1,3}}{CLOSE}[\p{{Lu}}\d]{{0,3}})++(?!\w)"
)
_ATOM_RUN = Pattern(
    rf"{THING}(?:,\s{THING}){{2,}}+|[{ATOMS}](?:[-/:.=_@#+*×x⁄]{{0,3}}{THING})++"
    rf"|{ORNAMENT}(?:\s?{ORNAMENT})++"
)
_AMOUNT = Pattern(
    rf"(?:(?<![\w.,:{ATOMS}])(?P<figure>\d{{1,4}}){THING}|{THING}(?:[kKmMBhdx]|bn|ms|px|min|[kKMG]B))"
    r"(?!\w)"
)


def mask(parts: Parts, glossary: Glossary | None, language: str) -> Segment:
    segment = _flatten(parts)
    if is_code(segment.text.translate(_AS_CODE) if segment.placeholders else segment.text):
        return segment.masked([(0, len(segment.text), Placeholder())])
    edits = [(start, end, Placeholder(is_address=True)) for start, end in find_commands(segment.text)]
    if patterns.OPAQUE_SIGN.search(segment.text) or _has_long_word(segment.text):
        edits += _opaque(segment.text)
    edits += [(start, end, Placeholder(is_address=True)) for start, end in find_opaque(segment.text)]
    if edits:
        segment = _pair_tags(segment.masked(_merged(edits)))
    if glossary:
        terms = glossary.find(segment.text, language)
        segment = segment.masked(
            (start, end, _term(segment.text[start:end], term)) for start, end, term in terms
        )
    if OPEN in segment.text:
        segment = segment.masked(_things(_FORMULA, segment.text))
    if patterns.IDENTIFIER_SIGN.search(segment.text):
        segment = segment.masked(_things(patterns.IDENTIFIER, segment.text))
    if patterns.ORNAMENT_SIGN.search(segment.text):
        segment = segment.masked(_emphasis(segment.text))
        segment = segment.masked(
            (match.start(), match.end(), Placeholder(ORNAMENT))
            for match in patterns.ORNAMENT.finditer(segment.text)
        )
    if not segment.placeholders:
        return segment
    return _tidy(_counts(segment, language), language)


def _flatten(parts: Parts) -> Segment:
    if (
        len(parts) == 1 and isinstance(parts[0], str) and parts[0].isprintable()
    ):  # no wrap or private character
        return Segment(parts[0])
    text, placeholders = [], []
    for part in parts:
        if isinstance(part, Markup):
            hint = COUNT if patterns.COUNTING.fullmatch(part.raw) else ""
            placeholders.append(Placeholder(_ROLES[part.kind], (part,), (part,), hint))
            text.append(_ROLES[part.kind])
        else:
            placeholders += [
                Placeholder(ORNAMENT, (private,), (private,)) for private in PLACEHOLDER.findall(part)
            ]
            text.append(PLACEHOLDER.sub(ORNAMENT, part))
    return Segment(_SOFT_WRAP.sub("\n", "".join(text)), tuple(placeholders))


def _has_long_word(text: str) -> bool:
    return (
        len(text) > patterns.LONGEST_WORD and max(map(len, text.split()), default=0) > patterns.LONGEST_WORD
    )


def _opaque(text: str) -> Iterator[Edit]:
    for match in patterns.OPAQUE.finditer(text):
        found = match[0].rstrip(".") if match["path"] else match[0]
        hint = COUNT if patterns.COUNTING.fullmatch(found) else ""
        address = bool(match["address"] or match["path"])
        yield match.start(), match.start() + len(found), Placeholder(hint=hint, is_address=address)


def _merged(edits: Iterable[Edit]) -> list[Edit]:
    """In order, with those that overlap made one."""
    merged: list[Edit] = []
    for start, end, placeholder in sorted(edits, key=lambda edit: edit[0]):
        if merged and start < merged[-1][1]:
            start, earlier_end, placeholder = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end, placeholder))
    return merged


def _term(written: str, term: str | None) -> Placeholder:
    """The hint is the glossary's spelling. The result, for a term that stands alone, keeps a capital."""
    result = (with_capital_of(written, term),) if term else ()
    return Placeholder(result=result, hint=" ".join((term or written).split()), is_term=bool(term))


def _things(pattern: Pattern, text: str) -> Iterator[Edit]:
    """An atom for each match, which a model may be shown as it is written."""
    for match in pattern.finditer(text):
        hidden_inside = THING in match[0] or ORNAMENT in match[0]
        yield (
            match.start(),
            match.end(),
            Placeholder(hint="" if hidden_inside else PLACEHOLDER.sub("", match[0]).strip()),
        )


def _emphasis(text: str) -> Iterator[Edit]:
    for match in patterns.EMPHASIS.finditer(text):
        if has_prose(match["words"]) and OPEN not in match["words"] and CLOSE not in match["words"]:
            yield match.start(), match.start("words"), Placeholder(OPEN)
            yield match.end("words"), match.end(), Placeholder(CLOSE)


def _pair_tags(segment: Segment) -> Segment:
    """Tags typed in the text, as in a program's messages, become pairs wherever they nest properly."""
    placeholders = list(segment.placeholders)
    waiting: list[list[tuple[str, int]]] = [[]]  # for each level of the format's own pairs, the open tags
    for index, placeholder in enumerate(placeholders):
        if placeholder.role == OPEN:
            waiting.append([])
        elif placeholder.role == CLOSE:
            waiting.pop()
        elif tag := patterns.TYPED_TAG.fullmatch(plain_text(placeholder.source)):
            if not tag["closes"]:
                waiting[-1].append((tag["name"], index))
            elif waiting[-1] and waiting[-1][-1][0] == tag["name"]:
                opened = waiting[-1].pop()[1]
                placeholders[opened], placeholders[index] = (
                    replace(placeholders[opened], role=OPEN),
                    replace(placeholder, role=CLOSE),
                )
    roles = iter(placeholders)
    return Segment(PLACEHOLDER.sub(lambda _: next(roles).role, segment.text), tuple(placeholders))


def _counts(segment: Segment, language: str) -> Segment:
    """What stands before a period such as "m ago" is a count. One before a singular noun is shown as 1."""
    ago, singular = spelling_rules(language).ago, masking_rules(language).singular_noun

    def hinted(placeholder: Placeholder, end: int) -> Placeholder:
        if placeholder.role == THING and ago.match(segment.text, end):
            return replace(placeholder, hint=COUNT)
        # Shown another figure, a model would make the noun plural.
        is_one = placeholder.hint == COUNT and singular.match(segment.text, end)
        return replace(placeholder, hint="1") if is_one else placeholder

    ends = (place.end() for place in PLACEHOLDER.finditer(segment.text))
    return Segment(segment.text, tuple(map(hinted, segment.placeholders, ends)))


def _tidy(segment: Segment, language: str) -> Segment:
    """Leave a model as few placeholders to carry as possible."""
    if OPEN in segment.text:
        segment = segment.with_text(_SPACE_INSIDE_PAIR.sub(r"\2\1\4\3", segment.text))
        # A term stays apart from its tags, so that the sentence can agree with it.
        places = zip(PLACEHOLDER.finditer(segment.text), segment.placeholders, strict=True)
        terms = {place.start() for place, each in places if each.is_term}
        pairs = _things(_WORDLESS_PAIR, segment.text)
        segment = segment.masked(edit for edit in pairs if terms.isdisjoint(range(*edit[:2])))
    runs = _ATOM_RUN.finditer(segment.text)
    segment = segment.masked((run.start(), run.end(), Placeholder(run[0][-1])) for run in runs)
    return segment.masked(_amounts(segment, language))


def _amounts(segment: Segment, language: str) -> Iterator[Edit]:
    """A figure with its exponent or note, and a count with its unit, which a model would move apart."""
    text, places = segment.text, (place.start() for place in PLACEHOLDER.finditer(segment.text))
    counts = {
        place for place, each in zip(places, segment.placeholders, strict=True) if each.hint in (COUNT, "1")
    }
    for match in _AMOUNT.finditer(text):
        start = match.start()
        if match["figure"] or (start in counts and not spelling_rules(language).ago.match(text, start + 1)):
            yield start, match.end(), Placeholder(hint=match["figure"] or COUNT)
