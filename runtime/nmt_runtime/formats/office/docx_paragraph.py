"""One DOCX paragraph as a flat list of pieces: runs are dissolved, and each field is gathered."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmt_runtime.formats.inline.splice import Source
from nmt_runtime.formats.inline.tokens import LINK, Kind, text_tokens
from nmt_runtime.formats.limits import check_depth
from nmt_runtime.formats.office.docx_runs import Style, is_code, style_of
from nmt_runtime.formats.xml.elements import Element
from nmt_runtime.formats.xml.tree import content_of

_DROPPED = frozenset(("w:pPr", "w:rPr", "w:proofErr", "w:lastRenderedPageBreak", "w:softHyphen"))
_WRAPPERS = frozenset(("w:hyperlink", "w:ins", "w:moveTo", "w:smartTag", "w:customXml", "w:dir", "w:bdo"))
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("w:br", "w:cr"), "break"),
    **dict.fromkeys(("w:tab", "w:ptab", "oMathPara"), "cut"),
    **dict.fromkeys(("w:footnoteReference", "w:endnoteReference", "w:drawing", "w:pict"), "aside"),
    **dict.fromkeys(("w:sym", "w:object", "w:ruby", "w:pgNum", "w:fldSimple", "w:sdt", "oMath"), "atom"),
}
_PROSE_FIELD = re.compile(r"\s*(?:HYPERLINK|REF|TOC|FORMTEXT)\b", re.IGNORECASE)


class Stretch(NamedTuple):
    """Part of the source, and the style of the run that it has to be written in, if it came from one."""

    start: int
    end: int
    style: Style | None = None
    is_text: bool = False


class Piece(NamedTuple):
    kind: Kind
    text: str  # as in a token
    stretches: tuple[Stretch, ...]
    style: Style | None = None  # of text, or of the text inside a pair


def paragraph_pieces(source: Source, paragraph: Element) -> list[Piece]:
    return _pair_comments(_gather_fields(source, list(_content(source, paragraph))))


def _content(source: Source, parent: Element) -> Iterator[Piece]:
    for element in parent.elements():
        if element.name == "w:r":
            yield from _run(source, element)
        elif (inner := _prose_holder(element)) is not None:
            children = [child for child in inner.elements() if not child.name.endswith("Pr")]
            name = LINK if element.name in ("w:hyperlink", "w:fldSimple") else element.name
            yield Piece("open", name, (Stretch(element.start, children[0].start),))
            yield from _content(source, inner)
            yield Piece("close", name, (Stretch(children[-1].end, element.end),))
        elif element.name not in _DROPPED and not element.name.endswith("Pr"):
            is_comment = element.name.startswith("w:commentRange")
            name = f"{element.name} {element.attributes.get('w:id')}" if is_comment else ""
            yield Piece(_KINDS.get(element.name, "mark"), name, (Stretch(element.start, element.end),))


def _prose_holder(element: Element) -> Element | None:
    """The element whose children are runs of the sentence, if this is a link, an insertion or the like."""
    holder = None
    if element.name in _WRAPPERS or _PROSE_FIELD.match(element.attributes.get("w:instr", "")):
        holder = element
    elif element.name == "w:sdt" and not is_bound(element):
        holder = element.child("w:sdtContent")
    return holder if holder and any(holder.descendants("w:t")) else None


def is_bound(control: Element) -> bool:
    """Whether a content control shows what Word fills in: stored data, a date, a choice, a citation."""
    properties = control.child("w:sdtPr")
    names = ("w:dataBinding", "w:date", "w:dropDownList", "w:citation", "checkbox")
    return properties is not None and any(properties.descendants(*names))


def _run(source: Source, run: Element) -> Iterator[Piece]:
    style, holds_code = style_of(run), is_code(run.child("w:rPr"))
    for element in run.elements():
        whole = (Stretch(element.start, element.end, style),)
        if element.name == "w:t" and "<" not in content_of(source, element) and not holds_code:
            for token in text_tokens(
                source.text, element.content_start, element.content_end, None, html.unescape
            ):
                kind: Kind = "text" if token.kind == "text" else "space"
                yield Piece(kind, token.text, (Stretch(token.start, token.end, style, is_text=True),), style)
        elif element.name == "w:t":
            yield Piece("atom", "", whole)
        elif element.name == "w:noBreakHyphen":
            yield Piece("text", "\u2011", whole, style)
        elif element.name == "w:fldChar":
            yield Piece("cut", element.attributes.get("w:fldCharType", ""), whole)
        elif element.name == "w:instrText":
            yield Piece("cut", "instruction", whole)
        elif element.name not in _DROPPED:
            floats = element.name == "w:drawing" and element.child("anchor") is not None
            yield Piece("mark" if floats else _KINDS.get(element.name, "mark"), "", whole)


def _gather_fields(source: Source, pieces: Sequence[Piece]) -> list[Piece]:
    """A field that starts and ends here becomes one piece, or a pair around a result that is prose.

    The parts of one that spans paragraphs, such as a table of contents, stay cuts.
    """
    gathered: list[Piece] = []
    begun: list[int] = []
    for piece in pieces:
        gathered.append(piece)
        if piece.kind == "cut" and piece.text == "begin":
            begun.append(len(gathered) - 1)
            check_depth(len(begun))
        elif piece.kind == "cut" and piece.text == "end" and begun:
            first = begun.pop()
            gathered[first:] = _field(source, gathered[first:])
    return gathered


def _field(source: Source, pieces: list[Piece]) -> list[Piece]:
    if sum(piece.kind == "open" for piece in pieces) != sum(piece.kind == "close" for piece in pieces):
        return [piece._replace(text="") if piece.kind == "cut" else piece for piece in pieces]
    parts = [piece.text if piece.kind == "cut" else "" for piece in pieces]
    if "separate" not in parts:
        return [_merge("mark", pieces)]  # it shows nothing, like an index entry
    result = parts.index("separate") + 1
    code = (
        stretch for piece in pieces[:result] if piece.text == "instruction" for stretch in piece.stretches
    )
    instruction = re.sub(r"<[^>]*>", "", "".join(source.text[start:end] for start, end, *_ in code))
    if not _PROSE_FIELD.match(instruction) or any(piece.kind == "open" for piece in pieces[:result]):
        return [_merge("atom", pieces)]
    return [
        _merge("open", pieces[:result], "field"),
        *pieces[result:-1],
        _merge("close", pieces[-1:], "field"),
    ]


def _merge(kind: Kind, pieces: Sequence[Piece], name: str = "") -> Piece:
    return Piece(kind, name, tuple(stretch for piece in pieces for stretch in piece.stretches))


def _pair_comments(pieces: list[Piece]) -> list[Piece]:
    """A comment on a few plain words follows them. Any other is placed by its position in the sentence."""
    start = None
    for index, piece in enumerate(pieces):
        if piece.kind == "mark" and piece.text.startswith("w:commentRangeStart"):
            start = index
        elif (
            start is not None
            and piece.kind == "mark"
            and piece.text == pieces[start].text.replace("Start", "End")
        ):
            pieces[start] = pieces[start]._replace(kind="open", text="comment")
            pieces[index] = piece._replace(kind="close", text="comment")
            start = None
        elif piece.kind not in ("text", "space", "atom", "aside", "mark"):
            start = None
    return pieces
