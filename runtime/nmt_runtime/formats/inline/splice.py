"""Puts translations into a text by offset, so that everything else comes back as it was."""

import codecs
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.inline.spans import Item, Span, flatten
from nmt_runtime.formats.inline.tokens import Token, runs
from nmt_runtime.passage import Flag, Parts, Passage, plain_text

UNTRANSLATED = "untranslated"  # the kind of flag for prose that a format leaves in the source language
LINE_END = re.compile(r"\r\n?|\n")


@dataclass(slots=True)
class Prose:
    """What has been found in a file so far."""

    passages: list[Passage] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)

    def add(self, tokens: Sequence[Token], line: int) -> "Slot":
        span = Span(tokens)
        self.passages.append(Passage(span.parts, line))
        return Slot(span, len(self.passages) - 1, line)

    def leave(self, reason: str, line: int, text: str = "") -> None:
        self.flags.append(Flag(UNTRANSLATED, reason, line, text[:200]))


class Slot(NamedTuple):
    span: Span
    number: int
    line: int


@dataclass(slots=True)
class Output:
    """One rendering of a file."""

    translations: Sequence[Parts]
    flags: list[Flag] = field(default_factory=list)

    def changes(self, slot: Slot) -> bool:
        return slot.span.is_changed_by(self.translations[slot.number])

    def items(self, slot: Slot) -> list[Item] | None:
        """The translation, or None where the source is to stay."""
        translation = self.translations[slot.number]
        if not self.changes(slot):
            return None
        if not flatten([plain_text(translation)]).strip():
            self.leave(slot, "the translation was empty")
            return None
        return slot.span.restore(translation)

    def rewrite(self, tokens: Sequence[Token], slots: Sequence[Slot]) -> list[Item] | None:
        """A whole block with its translations in place, or None if none of them changes it."""
        items: list[Item] = []
        done = 0
        for slot in slots:
            if (translated := self.items(slot)) is not None:
                items += tokens[done : bisect_left(tokens, slot.span.start, done, key=attrgetter("start"))]
                items += translated
                done = bisect_left(tokens, slot.span.end, done, key=attrgetter("start"))
        return [*items, *tokens[done:]] if items else None

    def leave(self, slot: Slot, reason: str) -> None:
        self.flags.append(Flag(UNTRANSLATED, reason, slot.line, plain_text(slot.span.parts)[:200]))


Writer = Callable[[Output], str | None]  # None keeps the source


class Edit(NamedTuple):
    start: int
    end: int
    write: Writer


class Source:
    """A text, and the edits that translate it. Edits may nest, as an `alt` does in a paragraph."""

    def __init__(self, text: str, prose: Prose, line: int | None = None) -> None:
        """`line` is for a text that was unescaped from one line of a file."""
        self.text = text
        self.prose = prose
        self._line = line
        self._edits: list[Edit] = []
        self._sorted = True

    def line_at(self, offset: int) -> int:
        return self._line or bisect_right(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> Sequence[int]:
        return array("q", (match.end() for match in LINE_END.finditer(self.text)))

    @cached_property
    def newline(self) -> str:
        match = LINE_END.search(self.text)
        return match[0] if match else "\n"

    def slots(self, tokens: Sequence[Token], line: int | None = None) -> list[Slot]:
        return [self.prose.add(run, line or self.line_at(run[0].start)) for run in runs(tokens)]

    def edit(self, start: int, end: int, write: Writer | str) -> None:
        """Replace a stretch that is not empty. To insert, replace a neighbouring character too."""
        self._edits.append(Edit(start, end, (lambda _: write) if isinstance(write, str) else write))
        self._sorted = False

    def copy(self, output: Output, start: int = 0, end: int | None = None) -> str:
        """A stretch of the text, with the edits inside it made."""
        if not self._sorted:
            self._edits.sort(key=lambda edit: (edit.start, -edit.end))
            self._sorted = True
        return "".join(self._pieces(output, start, len(self.text) if end is None else end))

    def _pieces(self, output: Output, done: int, end: int) -> Iterator[str]:
        first, last = (bisect_left(self._edits, offset, key=attrgetter("start")) for offset in (done, end))
        for edit in self._edits[first:last]:
            if edit.start >= done and edit.end <= end and (written := edit.write(output)) is not None:
                yield self.text[done : edit.start] + written
                done = edit.end
        yield self.text[done:end]

    def join(self, output: Output, items: Sequence[Item], escape: Callable[[str], str]) -> str:
        return "".join(
            escape(item) if isinstance(item, str) else self.copy(output, item.start, item.end)
            for item in items
        )


class SplicedDocument:
    def __init__(self, prose: Prose, write: Callable[[Output], bytes]) -> None:
        self.passages: Sequence[Passage] = prose.passages
        self.flags: Sequence[Flag] = prose.flags
        self._found = prose.flags
        self._write = write

    def render(self, translations: Sequence[Parts]) -> bytes:
        if len(translations) != len(self.passages):
            raise ValueError(f"{len(translations)} translations for {len(self.passages)} passages")
        output = Output(translations)
        data = self._write(output)
        self.flags = list(dict.fromkeys([*self._found, *output.flags]))
        return data


def text_document(source: Source, data: bytes) -> SplicedDocument:
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return SplicedDocument(source.prose, lambda output: mark + source.copy(output).encode())


def decode_declared(data: bytes, options: ReadOptions, declared: bytes | None) -> str:
    """Decode by the charset that a file declares, unless the user or a byte order mark says otherwise."""
    if options.encoding or not declared or data.startswith(codecs.BOM_UTF8):
        return decode(data, options)
    try:
        name: str | None = codecs.lookup(declared.decode("ascii")).name
    except LookupError:
        name = None
    # Files that claim these are written in their Windows supersets, and browsers read them so.
    supersets = {"iso8859-1": "cp1252", "euc_kr": "cp949", "shift_jis": "cp932", "gb2312": "gbk"}
    # A declaration that could be read as ASCII is not in UTF-16, and the default covers ASCII and UTF-8.
    if name is None or name.startswith(("utf", "ascii")):
        return decode(data, options)
    # An editor saves as UTF-8 and leaves the declaration. Either reading may be meant, and one garbles.
    if not data.isascii() and len(data.decode("utf-8", "ignore").encode()) == len(data):
        raise InputError(
            f"it declares {declared.decode()} but reads as UTF-8: correct its charset, or give --encoding"
        )
    return decode(data, replace(options, encoding=supersets.get(name, name)))


def character_offsets(data: bytes) -> Callable[[int], int]:
    """Turns a parser's offsets into UTF-8 bytes into offsets into the decoded text."""
    if data.isascii():
        return int
    step = 256
    continuation = bytes(range(0x80, 0xC0))
    before = array("q", [0])
    for start in range(0, len(data), step):
        before.append(before[-1] + len(data[start : start + step].translate(None, continuation)))
    return lambda at: before[at // step] + len(data[at - at % step : at].translate(None, continuation))
