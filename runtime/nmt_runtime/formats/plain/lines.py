"""The parts of a line of plain text: margin, list marker, columns and line end."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from nmt_runtime.languages.scripts import CLOSERS, STOPS

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Hindi is often typed with a bar for its full stop.
SENTENCE_END = re.compile(rf"(?:[{STOPS}]|[\u0900-\u097f] ?\|)[{CLOSERS}“‘«*_ \xa0\u202f]{{0,4}}\Z")

_MARGIN = re.compile(r"(?:\s|>(?![\d=])|#{1,6}(?=\s)|//(?=\s))*+")  # indents, quoted mail, comments
_MARKER = re.compile(
    r"""(?: (?: [-*+–—·] | [•◦‣▪▫■□●○►▶➤→✓✔☐☑①-⑳] \s? )
          | (?: \d{1,3} (?:\.\d{1,3}){0,5} | [a-zA-Z] | [ivx]{2,5} | [IVX]{2,5} ) [.)]
          | \( (?: \d{1,3} | [a-zA-Z] | [ivx]{2,5} ) \)
          | \[ (?: \d{1,3} | [ xX] ) \]
        ) \s++ (?: \[ [ xX] \] \s++ )?
      | [•◦‣▪] \s*+""",
    re.VERBOSE,
)
_FIRST_MARKER = re.compile(r"[(\[]?[1aAiI]\W|[^\w(\[–—]")
_SPACING = re.compile(r"\s*+\.{4,}+\s*+|[\s|│┃║]+")
_BAR = re.compile("[|│┃║]")
_HARD_GAP = re.compile(r"[\t\v\f\x1c-\x1f\x85\u2028\u2029│┃║.]|\s\||\|\s")
_TYPED_DANDA = re.compile(r"[\u0900-\u097f](?:\| ?| \|)")
_PROSE_WORDS = 8  # a line with this many is prose, unless its gaps say otherwise plainly


def display_width(text: str) -> int:
    """Terminal cells: two for East Asian letters, none for combining marks."""
    text = text.expandtabs()
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)


@dataclass(frozen=True)
class Line:
    margin: str
    marker: str
    body: str
    tail: str  # trailing white space and the line end

    @property
    def text(self) -> str:
        return self.margin + self.marker + self.body + self.tail

    @cached_property
    def width(self) -> int:
        return display_width(self.margin + self.marker + self.body)

    @cached_property
    def words(self) -> list[str]:
        return self.body.split()

    @cached_property
    def ends_sentence(self) -> bool:
        return SENTENCE_END.search(self.body[-5:]) is not None

    @cached_property
    def spacings(self) -> list[re.Match[str]]:
        """Whatever is wider than a space between two words."""
        if not may_have_cells(self.body):
            return []
        return [found for found in _SPACING.finditer(self.body) if len(found[0]) > 1 or found[0] != " "]

    @cached_property
    def columns(self) -> set[int]:
        """Where text starts again after a wide space, and, negated, where it stopped."""
        offset = len(self.margin + self.marker)
        wide = [found for found in self.spacings if len(found[0]) > 1]
        edges = {offset + found.end() for found in wide}
        return edges | ({-offset - len(self.body)} if any(len(found[0]) > 2 for found in wide) else set())


def parse_line(text: str, *, markers: bool = True) -> Line:
    content = text.rstrip()
    margin = _MARGIN.match(content)
    start = margin.end() if margin else 0
    marker = _MARKER.match(content, start) if markers else None
    body_start = marker.end() if marker else start
    return Line(content[:start], content[start:body_start], content[body_start:], text[len(content) :])


def parse_block(texts: Sequence[str]) -> list[Line]:
    """Parse neighbouring lines. A lone "12." or "J." that a wrap brought to the margin is no list marker."""
    lines = [parse_line(text) for text in texts]
    marked = [index for index, line in enumerate(lines) if line.marker]
    if len(marked) == 1 and (index := marked[0]) > 0:
        before, line = lines[index - 1], lines[index]
        runs_on = before.body[-1:].isalpha() and len(before.words) >= _PROSE_WORDS
        if runs_on and before.margin == line.margin and not _FIRST_MARKER.match(line.marker):
            lines[index] = parse_line(texts[index], markers=False)
    return lines


def may_have_cells(body: str) -> bool:
    return "  " in body or "...." in body or not body.isprintable() or _BAR.search(body) is not None


def split_cells(line: Line, neighbours: Sequence[Line]) -> list[str]:
    """The line's body as cell, gap, cell and so on. Prose is a single cell."""
    pieces, start = [], 0
    for spacing in line.spacings:
        if _is_gap(line, spacing, neighbours):
            pieces += [line.body[start : spacing.start()], spacing[0]]
            start = spacing.end()
    return [*pieces, line.body[start:]]


def _is_gap(line: Line, spacing: re.Match[str], neighbours: Sequence[Line]) -> bool:
    before = line.body[max(spacing.start() - 5, 0) : spacing.start()]
    if _TYPED_DANDA.fullmatch(before[-1:] + spacing[0]) and not line.body.startswith("|"):
        return False
    if _HARD_GAP.search(spacing[0]) or ("|" in spacing[0] and line.body.startswith("|")):
        return True
    if len(spacing[0]) < 2:
        return False
    after = line.body[spacing.end() : spacing.end() + 1]
    offset = len(line.margin + line.marker)
    edges = {offset + spacing.end(), -offset - len(line.body)} & line.columns
    aligned = any(edges & other.columns for other in neighbours)
    if after.islower() and (before[-1:].islower() or before.endswith(",")):  # typed loosely, or justified
        return len(spacing[0]) > 4 or (aligned and len(line.words) < _PROSE_WORDS)
    if SENTENCE_END.search(before):
        return len(spacing[0]) > 3
    return len(spacing[0]) > 2 or aligned
