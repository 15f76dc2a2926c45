"""Takes a passage apart into masked sentences, and puts their translations together again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.languages.scripts import FULL_STOPS, STOPS, has_prose
from nmt_runtime.passage import Markup, Parts, Passage, plain_text
from nmt_runtime.pipeline.outcome import Outcome
from nmt_runtime.pipeline.placeholders import (
    ATOMS,
    CLOSE,
    OPEN,
    ORNAMENT,
    PLACEHOLDER,
    TAG,
    TAGS,
    THING,
    Segment,
    nest,
    take,
)
from nmt_runtime.pipeline.protect.glossary import Glossary, with_capital_of
from nmt_runtime.pipeline.protect.masking import mask
from nmt_runtime.pipeline.protect.rules import masking_rules
from nmt_runtime.pipeline.segment.punctuation import between_sentences
from nmt_runtime.pipeline.segment.sentences import any_cut, clause_cut, sentence_ends

# Keeps the work on one sentence bounded. A model's own, lower limit is applied later.
MAX_SENTENCE_CHARACTERS = 1500

_AROUND = rf"\s{TAGS}{ORNAMENT}\u200b\ufeff"
_LEAD = Pattern(
    rf"""(?x) (?: [{_AROUND}•·‣⁃] | [-–—*+>\#=~_|→⇒]++(?=\s) | [-–—]++(?=\p{{L}}) | \[[\ xX]\]\s
           | … | \.{{3,}}+
           | (?: \(?(?:\d{{1,3}}|[A-Za-z]|[ivx]{{2,4}})\) | [a-z]\.(?!\s\w\.) | (?:\d{{1,3}}\.){{2,}} ) (?=\s)
           | {THING}(?=[{TAGS}]*\p{{Lu}}) | {THING}:\s | {THING}\s[-–—]\s )*+""",
)
_ITEM_NUMBER = Pattern(r"\d{1,3}\.\s")
_TRAIL = Pattern(
    rf"(?r)(?:[{_AROUND}]|(?<=[\p{{L}}\p{{M}}]\s?)(?:[–—]|--+)|(?<=\s)-"
    rf"|(?<=\s)[*#=~_|→<>]+|(?<=[!?:{FULL_STOPS}][{_AROUND}]{{0,4}}){THING}|(?<=\p{{L}}){THING}\.?)*"
)
_ORNAMENT_BREAK = Pattern(rf"(?<=\p{{L}}\s\p{{L}}{{2,20}}\s?){ORNAMENT}(?=\s\p{{Lu}})")
_BRACKETED = Pattern(r"\([^()]++\)|\[[^\[\]]++\]|（[^（）]++）|【[^【】]++】")
_QUOTES = '"“”„«»'
_WORDLIKE = Pattern(rf"[\p{{L}}\d{ATOMS}]")
_WORD_TOUCHING = Pattern(r"[-/]?[\p{L}\d]")


class Layout:
    """A passage as sentences to translate, with what lies before, between and after them."""

    def __init__(self, passage: Passage, source: str, target: str, glossary: Glossary | None = None) -> None:
        self._parts = passage.parts
        self._source, self._target = source, target
        self._lead, parts, self._trail = _outer_space(passage.parts)
        masked = mask(parts, glossary, source)
        text, remaining = masked.text, iter(masked.placeholders)
        ends = set(sentence_ends(text, source)) - {len(text)}
        # Most passages of a long job are one sentence, with nothing in it or round it.
        self._is_bare = not ends and self._parts == (text,) and not masked.placeholders and _is_whole(text)
        if self._is_bare:
            self.sentences = [Segment(text, (), passage.line)]
            return
        self._has_terms = glossary is not None and any(
            each.source != each.result for each in masked.placeholders
        )
        self.sentences = []
        self._gaps: list[Parts] = []
        position, line = 0, passage.line + self._lead.count("\n")
        for start, end in _sentence_ranges(text, ends, source):
            self._gaps.append(take(text[position:start], remaining).result if start > position else ())
            line += text.count("\n", position, start)
            sentence = take(text[start:end], remaining, line)
            self.sentences.append(sentence.numbered())
            line += (
                plain_text(sentence.source).count("\n")
                if sentence.placeholders
                else sentence.text.count("\n")
            )
            position = end
        self._gaps.append(take(text[position:], remaining).result if position < len(text) else ())

    def rebuild(self, outcomes: Sequence[Outcome]) -> Parts:
        """The passage, with one masked translation in the place of each sentence."""
        if self._is_bare:
            return (outcomes[0].text,)
        parts, changed = list(self._gaps[0]), self._has_terms
        for index, (sentence, outcome) in enumerate(zip(self.sentences, outcomes, strict=True)):
            gap = self._gaps[index + 1]
            if index + 1 < len(outcomes):
                gap = between_sentences(gap, outcome.text, self._source, self._target)
            parts += unmask(sentence, outcome) + gap
            changed = changed or outcome.text != sentence.text
        unwrapped = [part.replace("\n", " ") if isinstance(part, str) else part for part in parts]
        return _joined([self._lead, *unwrapped, self._trail]) if changed else self._parts


def unmask(sentence: Segment, outcome: Outcome) -> Parts:
    """A sentence's translation, with each placeholder's content in its place."""
    translation = outcome.text
    if not sentence.placeholders:
        return (translation,)
    if translation == sentence.text and outcome.problems and not outcome.translated:
        return sentence.source
    first, *rest = PLACEHOLDER.split(translation)
    parts: list[str | Markup] = [first]
    for character, after in zip(PLACEHOLDER.findall(translation), rest, strict=True):
        placeholder = sentence[character]
        content = placeholder.result
        if placeholder.is_term:
            is_first = not _WORDLIKE.search(translation, 0, translation.index(character))
            content = (with_capital_of(plain_text(sentence.source) * is_first, placeholder.hint),)
        stood_apart = not _WORD_TOUCHING.match(sentence.text, sentence.text.index(character) + 1)
        if placeholder.is_address and stood_apart and _WORD_TOUCHING.match(after):
            after = " " + after.removeprefix("-")
        parts += [*content, after]
    return tuple(parts)


def _outer_space(parts: Parts) -> tuple[str, Parts, str]:
    inner = list(parts if len(parts) == 1 and parts[0] else _joined(parts))
    lead = trail = ""
    if inner and isinstance(first := inner[0], str) and first[0].isspace():
        inner[0] = first.lstrip()
        lead = first[: len(first) - len(first.lstrip())]
    if inner and isinstance(last := inner[-1], str) and last[-1:].isspace():
        inner[-1] = last.rstrip()
        trail = last[len(last.rstrip()) :]
    return lead, tuple(inner), trail


def _joined(parts: Iterable[str | Markup]) -> Parts:
    """Without empty strings, or two in a row."""
    joined: list[str | Markup] = []
    run: list[str] = []
    for part in parts:
        if isinstance(part, Markup):
            joined += ["".join(run), part]
            run.clear()
        else:
            run.append(part)
    return tuple(filter(None, [*joined, "".join(run)]))


def _sentence_ranges(text: str, ends: set[int], language: str) -> Iterator[tuple[int, int]]:
    if ORNAMENT in text:
        ends |= {match.end() for match in _ORNAMENT_BREAK.finditer(text)}
    for start, end in pairwise([0, *sorted(ends), len(text)]):
        for piece_start, piece_end in _bounded(text, start, end, language):
            piece = text[piece_start:piece_end]
            first, last = _core(piece, language)
            if has_prose(piece[first:last]) or has_prose(TAG.sub("", piece[first:last])):
                yield piece_start + first, piece_start + last


def _bounded(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    while end - start > MAX_SENTENCE_CHARACTERS:
        window = text[start : start + MAX_SENTENCE_CHARACTERS]
        cut = start + (clause_cut(window, language) or any_cut(window))[1]
        yield start, cut
        start = cut
    yield start, end


def _is_whole(text: str) -> bool:
    """A quick look for prose on one line, which has nothing round it."""
    return (
        4 < len(text) <= MAX_SENTENCE_CHARACTERS
        and (text[0].isalpha() and not text[0].islower() and text[1] != ")")
        and (text[-1] in STOPS and text[-3:-1].isalpha() and "\n" not in text)
    )


def _core(text: str, language: str) -> tuple[int, int]:
    """The sentence itself, without the bullets, ornaments, dashes, brackets and whole pairs round it."""
    if _is_whole(text):
        return 0, len(text)
    start = _LEAD.match(text).end()
    if (item := _ITEM_NUMBER.match(text, start)) and not _is_day(item[0], text[item.end() :], language):
        start = _LEAD.match(text, item.end()).end()
    end = _TRAIL.match(text, start).start()
    if _BRACKETED.fullmatch(text, start, end):
        start = _LEAD.match(text, start + 1, end - 1).end()
        end = _TRAIL.match(text, start, end - 1).start()
    if start < end and _is_stray(text[start], text[start:end]):
        start = _LEAD.match(text, start + 1, end).end()
    if start < end and _is_stray(text[end - 1], text[start:end]):
        end = _TRAIL.match(text, start, end - 1).start()
    pairs = list(nest(text[start:end]).descendants())
    opens, closes = sum(not pair.closing for pair in pairs), sum(not pair.opening for pair in pairs)
    while closes and text[start - 1 : start] == OPEN:
        start, closes = start - 1, closes - 1
    while opens and text[end : end + 1] == CLOSE:
        end, opens = end + 1, opens - 1
    return start, end


def _is_day(number: str, after: str, language: str) -> bool:
    goes_on = after[:1].islower() or masking_rules(language).after_day.match(after)
    return get_language(language).dotted_ordinals and number.index(".") < 3 and bool(goes_on)


def _is_stray(character: str, text: str) -> bool:
    """Whether this is a quote or bracket whose partner is in another sentence."""
    return any(character in kind and sum(map(text.count, kind)) == 1 for kind in (_QUOTES, "()", "[]"))
