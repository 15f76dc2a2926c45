"""Word documents: the body, tables, text boxes, headers, footers, notes and comments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.foreign import refusal
from nmt_runtime.formats.inline.splice import Output, Prose, Slot, Source
from nmt_runtime.formats.inline.tokens import BOLD, Token, has_letters, runs
from nmt_runtime.formats.office.docx_paragraph import Piece, Stretch, is_bound, paragraph_pieces
from nmt_runtime.formats.office.docx_runs import RunWriter, Style, is_code
from nmt_runtime.formats.xml.archive import Archive
from nmt_runtime.formats.xml.elements import Element
from nmt_runtime.formats.xml.tagged_text import nests_links, translate_attributes
from nmt_runtime.formats.xml.tree import content_of, read_xml

_CONTENT_TYPES = "[Content_Types].xml"
# The ends of content types, in the order in which their parts are read.
_STORIES = ("main+xml", "footnotes+xml", "endnotes+xml", "header+xml", "footer+xml", ".comments+xml")
_DRAWINGS = {"chart+xml": "a chart", "diagramData+xml": "a SmartArt diagram"}
_STYLE = "style"


def read(data: bytes, options: ReadOptions) -> Document:
    archive = Archive(data, "DOCX")
    prose = Prose()
    types = _content_types(archive)
    sources = {}
    for ending in _STORIES:
        for name in (
            name for name, kind in types.items() if kind.endswith(ending) and "word" in kind.lower()
        ):
            with archive.member(name) as part:
                sources[name], root = read_xml(part, prose)
                _Story(sources[name], root, options).read(root)
    if not sources:
        raise refusal(
            "Excel"
            if "xl/workbook.xml" in archive
            else "PowerPoint"
            if "ppt/presentation.xml" in archive
            else "zip"
        )
    for name, kind in types.items():
        for ending, what in _DRAWINGS.items():
            if kind.endswith(ending):
                prose.leave(f"the text of {what} is not translated ({name})", 1)
    return archive.document(prose, sources)


def _content_types(archive: Archive) -> dict[str, str]:
    if _CONTENT_TYPES not in archive:
        raise InputError(f"this zip file is not a DOCX: it has no {_CONTENT_TYPES}")
    with archive.member(_CONTENT_TYPES) as data:
        overrides = [element.attributes for element in read_xml(data, Prose())[1].descendants("Override")]
    declared = {
        found.get("PartName", "").lstrip("/").lower(): found.get("ContentType", "") for found in overrides
    }
    declared.setdefault(
        "word/document.xml", "wordprocessingml.document.main+xml"
    )  # it may have the default type
    return {name: declared[name.lower()] for name in archive if name.lower() in declared}


class _Story:
    """One part with paragraphs. It has no lines, so passages and flags carry the paragraph's number."""

    def __init__(self, source: Source, root: Element, options: ReadOptions) -> None:
        self._source = source
        self._writer = RunWriter(source, root, options)
        self._number = 0

    def read(self, parent: Element) -> None:
        for element in parent.elements():
            if element.name == "w:p":
                self._number += 1
                self._read_paragraph(element)
            elif element.name == "docPr":
                translate_attributes(self._source, element, ("descr", "title"), max(self._number, 1))
            elif element.name == "w:sdt" and is_bound(element):
                self._leave("a content control that Word fills in is not translated", element, "w:t")
                continue
            elif element.name in ("w:del", "w:moveFrom"):
                self._leave("a tracked deletion stays in the source language", element, "w:delText", "w:t")
                continue
            elif element.name == "w:ruby":
                self._leave("text with a phonetic guide is not translated", element, "w:t")
            elif element.name == "w:t" and "<" in content_of(self._source, element):
                self._leave("text in a CDATA section is not translated", parent, "w:t")
            elif element.name == "w:altChunk":
                self._source.prose.leave("an embedded document is not translated", max(self._number, 1))
            if element.children and element.name not in ("w:rPr", "w:pPr"):
                self.read(element)

    def _leave(self, reason: str, element: Element, *holders: str) -> None:
        text = "".join(content_of(self._source, holder) for holder in element.descendants(*holders))
        if has_letters(text):
            self._source.prose.leave(reason, max(self._number, 1), text)

    def _read_paragraph(self, paragraph: Element) -> None:
        if is_code(paragraph.child("w:pPr")):
            return
        pieces = paragraph_pieces(self._source, paragraph)
        base = _base_style(pieces)
        if base is None:
            return
        pieces = list(_mark_styles(pieces, base))
        slots = [self._source.prose.add(run, self._number) for run in runs(_tokens(pieces))]
        if slots:
            write = partial(self._write, paragraph, pieces, base, slots)
            self._source.edit(paragraph.content_start, paragraph.content_end, write)

    def _write(
        self, paragraph: Element, pieces: Sequence[Piece], base: Style, slots: Sequence[Slot], output: Output
    ) -> str | None:
        items = output.rewrite(_tokens(pieces), slots)
        if items is None:
            return None
        if nests_links(items):
            output.leave(slots[0], "the translation put one link inside another")
            return None
        styles = [base]
        written = [self._writer.paragraph_properties(paragraph)]
        for item in items:
            if isinstance(item, str):
                written.append(self._writer.translated(item, styles[-1]))
                continue
            for piece in pieces[item.start : item.end]:
                written += (self._copy(stretch, output) for stretch in piece.stretches)
            if item.kind == "open" and item.text in (_STYLE, BOLD):
                styles.append(pieces[item.start].style or base)
            elif item.kind == "close" and item.text in (_STYLE, BOLD):
                styles.pop()
        return "".join(written)

    def _copy(self, stretch: Stretch, output: Output) -> str:
        raw = self._source.copy(output, stretch.start, stretch.end)
        if stretch.style is None:
            return raw
        return self._writer.kept(self._writer.text_element(raw) if stretch.is_text else raw, stretch.style)


def _tokens(pieces: Sequence[Piece]) -> list[Token]:
    return [Token(piece.kind, index, index + 1, piece.text) for index, piece in enumerate(pieces)]


def _base_style(pieces: Sequence[Piece]) -> Style | None:
    """The look that needs no markup: none at all, or else that of most of the text outside links."""
    lengths: Counter[str] = Counter()
    styles: dict[str, Style] = {}
    depth = 0
    for piece in pieces:
        depth += {"open": 1, "close": -1}.get(piece.kind, 0)
        if piece.kind == "text" and piece.style:
            lengths[piece.style.look] += len(piece.text) * (1 if depth else 1000)
            styles.setdefault(piece.style.look, piece.style)
    if lengths[""]:  # words that the translation adds between a bold and a plain stretch should be plain
        return styles[""]
    return styles[lengths.most_common(1)[0][0]] if styles else None


def _pair_name(look: str) -> str:
    is_raised = "w:vertAlign" in look or "w:position" in look
    return BOLD if "w:b[]" in look and not is_raised else _STYLE


def _mark_styles(pieces: Sequence[Piece], base: Style) -> Iterator[Piece]:
    """Put a pair around each stretch of text that looks different from the base."""
    look = base.look
    held: list[Piece] = []  # spaces and marks, which belong to the pair only if its look goes on after them
    for piece in [*pieces, Piece("cut", "", ())]:
        if piece.kind in ("space", "mark"):
            held.append(piece)
            continue
        style = piece.style if piece.kind == "text" and piece.style else base
        if style.look != look != base.look:
            yield Piece("close", _pair_name(look), ())
        yield from held
        if look != style.look != base.look:
            yield Piece("open", _pair_name(style.look), (), style)
        yield piece
        look, held = style.look, []
