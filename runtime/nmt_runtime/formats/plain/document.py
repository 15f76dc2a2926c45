"""Plain text: wrapped paragraphs are translated whole, and all other layout is kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.inline.placing import BOUND_SPACE
from nmt_runtime.formats.plain.lines import (
    LINE,
    Line,
    display_width,
    may_have_cells,
    parse_block,
    parse_line,
    split_cells,
)
from nmt_runtime.formats.plain.paragraphs import group_lines, page_width
from nmt_runtime.languages import Pattern
from nmt_runtime.passage import Flag, Parts, Passage, plain_text, same_words
from nmt_runtime.pipeline.protect.commands import is_command
from nmt_runtime.pipeline.protect.opaque import opaque_lines
from nmt_runtime.pipeline.protect.source_code import code_lines, is_sentence

MAX_LINE_LENGTH = 16_000_000  # characters
_BLOCK_LINES = 100
_BLOCK_CHARACTERS = 20_000

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff01-\uff60"  # Chinese and Japanese, which wrap anywhere
_CLOSERS = "、。，．！？：；）」』"
_TIGHT_BREAK = Pattern(rf"(?<=[^\W\d]-)\n(?=\w)|(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_IN_KEY = " (?=AAAA)"  # after the type of an SSH key
_WORD = Pattern(rf"( *)((?:[{_UNSPACED}]|(?:[^ {_UNSPACED}]|{BOUND_SPACE}|{_IN_KEY})+)[{_CLOSERS}]*)")
_QUOTE_MARKS = re.compile(r"\A(?:>+ ?)+")
_LINE_BREAKS = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")


def read(data: bytes, options: ReadOptions) -> Document:
    return PlainDocument(decode(data, options), lines=options.lines)


class BlockSplitter:
    """Cuts text, as it arrives, into blocks of lines whose layout depends on nothing outside them."""

    def __init__(self, lines: bool = False) -> None:
        self._each_line = lines
        self._unfinished: list[str] = []  # the pieces of a line
        self._block: list[str] = []
        self._size = 0

    def feed(self, text: str, *, final: bool = False) -> Iterator[list[str]]:
        self._unfinished.append(text)
        if not (final or "\n" in text or "\r" in text):
            _check_length(sum(map(len, self._unfinished)))
            return
        lines = LINE.findall("".join(self._unfinished))
        # A last "\r" may be half of a line end.
        self._unfinished = [lines.pop()] if not final and not lines[-1].endswith("\n") else []
        for line in lines:
            _check_length(len(line))
            self._block.append(line)
            self._size += len(line)
            if self._each_line or self._ends_block(line):
                yield self._take()
        if final and self._block:
            yield self._take()

    def _ends_block(self, line: str) -> bool:
        """Text without blank lines is cut at a sentence's end or, if none comes, anywhere."""
        fullness = max(len(self._block) / _BLOCK_LINES, self._size / _BLOCK_CHARACTERS)
        return line.isspace() or fullness >= 4 or (fullness >= 1 and parse_line(line).ends_sentence)

    def _take(self) -> list[str]:
        block, self._block, self._size = self._block, [], 0
        return block


def _check_length(length: int) -> None:
    if length > MAX_LINE_LENGTH:
        raise InputError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")


@dataclass(frozen=True, slots=True)
class _Place:
    """The place of one passage."""

    passage: Passage
    original: str
    wrapped: Sequence[Line] = ()  # the lines of a wrapped paragraph

    def fill(self, translation: Parts) -> str:
        text = plain_text(translation)
        text = text if text.isprintable() else _LINE_BREAKS.sub(" ", text)
        if same_words(text, plain_text(self.passage.parts)):
            return self.original
        return _rewrap(text, self.wrapped) if self.wrapped else text


class PlainDocument:
    """With `lines`, no line is joined to another. `first_line` numbers a text that is part of a file."""

    flags: Sequence[Flag] = ()

    def __init__(self, text: str, lines: bool = False, first_line: int = 1) -> None:
        self._pieces: list[str | _Place] = []
        self._line = first_line
        for block in BlockSplitter(lines).feed(text, final=True):
            body = block[0].rstrip()
            if not "".join(block[1:]).strip() and is_sentence(body) and not may_have_cells(body):
                self._pieces += [_Place(Passage((body,), self._line), body), "".join(block)[len(body) :]]
                self._line += len(block)
            else:
                self._add_block(parse_block(block))
        self.passages = [piece.passage for piece in self._pieces if isinstance(piece, _Place)]

    def render(self, translations: Sequence[Parts]) -> bytes:
        return self.render_text(translations).encode()

    def render_text(self, translations: Sequence[Parts]) -> str:
        if len(translations) != len(self.passages):
            raise ValueError(f"{len(self.passages)} passages got {len(translations)} translations")
        remaining = iter(translations)
        return "".join(
            piece if isinstance(piece, str) else piece.fill(next(remaining)) for piece in self._pieces
        )

    def _add_block(self, lines: list[Line]) -> None:
        code = code_lines([_QUOTE_MARKS.sub("", line.text) for line in lines])
        for index in opaque_lines([line.body for line in lines]):
            code[index] = True
        # A command's pipes are no table, and its line is never wrapped.
        commands = [is_code or is_command(line.body) for line, is_code in zip(lines, code, strict=True)]
        cells = [
            [line.body]
            if commands[index]
            else split_cells(line, lines[max(index - 2, 0) : index] + lines[index + 1 : index + 3])
            for index, line in enumerate(lines)
        ]
        alone = [command or len(row) > 1 for command, row in zip(commands, cells, strict=True)]
        for group in group_lines(lines, alone):
            first, last = lines[group[0]], lines[group[-1]]
            self._pieces.append(first.margin + first.marker)
            if len(group) > 1:
                self._add_paragraph(lines[group.start : group.stop])
            elif code[group.start]:
                self._pieces.append(first.body)
            else:
                self._add_row(cells[group.start])
            self._pieces.append(last.tail)
            self._line += len(group)

    def _add_paragraph(self, lines: list[Line]) -> None:
        prose = _TIGHT_BREAK.sub("", "\n".join(line.body for line in lines))
        original = lines[0].body + lines[0].tail + "".join(line.text for line in lines[1:-1])
        original += lines[-1].margin + lines[-1].body
        self._pieces.append(_Place(Passage((prose,), self._line), original, lines))

    def _add_row(self, cells_and_gaps: list[str]) -> None:
        for text in cells_and_gaps:
            is_prose = any(map(str.isalpha, text))
            self._pieces.append(_Place(Passage((text,), self._line), text) if is_prose else text)


def _rewrap(text: str, lines: Sequence[Line]) -> str:
    """Wrap `text` at the width, and with the margins and line ends, of the lines that it replaces."""
    width, margin = page_width(lines), lines[1].margin
    column = display_width(lines[0].margin + lines[0].marker)
    pieces: list[str] = []
    for space, word in _WORD.findall(text.strip()):
        size = display_width(word)
        # A dash or "1." at the margin would read as the start of a list item.
        if pieces and column + len(space) + size > width and not parse_line(f"{word} x").marker:
            pieces += [lines[0].tail, margin, word]
            column = display_width(margin) + size
        else:
            pieces += [space, word]
            column += len(space) + size
    return "".join(pieces)
