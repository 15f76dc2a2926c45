"""Markdown: CommonMark with GitHub's extensions. The parser finds the prose, which is replaced by offset."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from nmt_runtime.formats import markdown_inline as inline
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.limits import check_depth
from nmt_runtime.formats.markdown_html import EmbeddedHtml
from nmt_runtime.formats.splice import Prose, Source, character_offsets, text_document
from nmt_runtime.formats.tagged_text import ENTITY, TEMPLATE_FIELD, TEMPLATE_STATEMENT
from nmt_runtime.formats.tokens import LINK, Kind, Token, text_tokens

_FRONT_MATTER = re.compile(
    r"---[ \t]*\r?\n(?=\s*+(?:#.*\n\s*+)*+(?:[^\n:]{1,100}:\s|[{]|---))(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)"
    r"|\+\+\+[ \t]*\r?\n(?:.*\n)*?\+\+\+[ \t]*(?:\r?\n|\Z)"
)
_DEFINITION = re.compile(inline.LABEL.pattern + ":", re.DOTALL)
_FRAGMENT = re.compile(r"""(?:\]\(|\]: *|href=["'])#([^\s)"']+)""")
_ESCAPE = re.compile(rf"\\([!-/:-@\[-`{{-~])|{ENTITY.pattern}")
_KEPT = re.compile(
    r"\\[^()]"
    rf"|(?P<cut>{TEMPLATE_STATEMENT}|^[ \t>]*+(?:!!!|\?\?\?\+?|:::+) ?[\w{{}}-]*+|^: +|\[TOC\]|\[![A-Za-z]+\])"
    rf"|(?P<atom>{TEMPLATE_FIELD}|\[\[[^\[\]\n]{{1,200}}+\]\]|\\\([^()\n]{{0,200}}\\\)|(?<!\w):[a-z][a-z0-9_+-]{{1,40}}:(?!\w)"
    r"|(?:https?://|www\.)[^\s<>]*[^\s<>.,:;!?)\]'\"])"
    r"|(?P<aside>\[\^[^\s\]]{1,100}+\])",
    re.MULTILINE,
)
_WHOLE: dict[str, Kind] = {
    "Code": "atom",
    "InlineMath": "atom",
    "DisplayMath": "cut",
    "FootnoteReference": "aside",
}
_INLINE = {*_WHOLE, *inline.EMPHASIS_TAGS, "Text", "SoftBreak", "HardBreak", "InlineHtml", "Link", "Image"}


class _Event(NamedTuple):
    edge: str
    name: str
    details: Any
    start: int
    end: int


def read(data: bytes, options: ReadOptions) -> Document:
    source = Source(decode(data, options), Prose())
    _Reader(source, options).read()
    return text_document(source, data)


def _parse(text: str) -> Iterator[_Event]:
    front_matter = _FRONT_MATTER.match(text)
    skipped = front_matter.end() if front_matter else 0
    body = re.sub(r"\r(?!\n)", "\n", text[skipped:])  # the parser misreads code blocks with old Mac line ends
    offset = character_offsets(body.encode())
    depth = 0
    for event, place in pyromark.events_with_range(body, options=inline.OPTIONS):
        edge, name, details = inline.event_parts(event)
        depth += {"Start": 1, "End": -1}.get(edge, 0)
        check_depth(depth)
        if name == "InlineMath" and inline.is_prose_between_prices(details):
            name = "Text"
        yield _Event(edge, name, details, skipped + offset(place["start"]), skipped + offset(place["end"]))


def _unescape(raw: str) -> str:
    return _ESCAPE.sub(lambda match: match[1] or html.unescape(match[0]), raw)


class _Reader:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._text = source, source.text
        self._html = EmbeddedHtml(source, options)
        self._labels = frozenset(map(inline.normal_label, _DEFINITION.findall(self._text)))
        self._fragments = {unquote(fragment).lower() for fragment in _FRAGMENT.findall(self._text)}
        self._headings: Counter[str] = Counter()
        self._in_table = False

    def read(self) -> None:
        parents: list[_Event] = []
        content: list[_Event] = []
        previous_start = 0
        for event in _parse(self._text):
            if event.name in _INLINE or event.name == "Html":
                content.append(event)
                continue
            if content:
                self._read_content(parents[-1], content, previous_start)
                previous_start, content = content[0].start, []
            if event.edge == "Start":
                parents.append(event)
            elif event.edge == "End":
                parents.pop()
        self._html.finish()

    def _read_content(self, parent: _Event, events: list[_Event], previous_start: int) -> None:
        if parent.name == "HtmlBlock":
            self._html.read_block([(event.start, event.end) for event in events if event.start < event.end])
        elif parent.name == "CodeBlock":
            if parent.details == "Indented" and self._text.startswith(
                ("!!! ", "??? ", "???+ "), previous_start
            ):
                reason = "the indented text of an admonition reads as code, and is not translated"
                self._source.prose.leave(reason, self._source.line_at(parent.start), events[0].details)
        elif not self._html.is_in_kept_element:
            self._in_table = parent.name == "TableCell"
            start, markup = events[0].start, self._markup(events)
            is_escaped = events[0].name == "Text" and self._text[start - 1 : start] == "\\"
            tokens = self._fill(markup, start - is_escaped, events[-1].end)
            anchor = self._linked_anchor(parent, events) if parent.name == "Heading" else ""
            self._add_block(self._frame(parent), tokens, anchor)

    def _frame(self, parent: _Event) -> str:
        if parent.name == "Heading":
            is_one_line = "\n" not in self._text[parent.start : parent.end].rstrip().replace("\r", "\n")
            return inline.HEADING if is_one_line else inline.UNDERLINED
        after_pipe = parent.name == "TableCell" and self._text[parent.start - 1 : parent.start] == "|"
        return inline.CELL if after_pipe else inline.PARAGRAPH

    def _linked_anchor(self, heading: _Event, events: Sequence[_Event]) -> str:
        anchor = inline.anchor_for(
            "".join(event.details for event in events if event.name in ("Text", "Code"))
        )
        self._headings[anchor] += 1
        if self._headings[anchor] > 1:
            anchor += f"-{self._headings[anchor] - 1}"
        return anchor if anchor in self._fragments and not heading.details["id"] else ""

    def _add_block(self, frame: str, tokens: list[Token], anchor: str = "") -> None:
        if slots := self._source.slots(tokens):
            block = inline.Block(self._source, self._labels, frame, tokens, slots, self._in_table, anchor)
            self._source.edit(tokens[0].start, tokens[-1].end, block.write)

    def _markup(self, events: Sequence[_Event]) -> list[Token]:
        markup: list[Token] = []
        opened: list[int] = []
        done = events[0].start  # the end of the last event's own characters
        for index, event in enumerate(events):
            start, end = event.start, event.end
            if event.edge == "Start":
                end = start + self._opening_size(event)
                opened.append(len(markup))
                markup.append(Token("open", start, end, LINK if event.name == "Link" else event.name))
            elif event.edge == "End":
                first = opened.pop()
                markup[first:] = self._close(markup[first:], event, done)
                end = markup[-1].end
            elif event.name in ("SoftBreak", "HardBreak"):
                markup.append(self._line_end(event, done, events[min(index + 1, len(events) - 1)]))
                end = markup[-1].end
            elif event.name != "Text":
                markup.append(Token(_WHOLE.get(event.name, "mark"), start, end, event.name))
            done = end
        return markup

    def _opening_size(self, event: _Event) -> int:
        is_double = event.name in ("Strong", "Image") or self._text.startswith("~~", event.start)
        return 2 if is_double else 1

    def _line_end(self, event: _Event, start: int, following: _Event) -> Token:
        """A line end, with the indentation and quote signs that come after it."""
        margin = self._text[event.end : following.end if following.edge == "End" else following.start]
        end = event.end + len(margin) - len(margin.lstrip(" \t>"))
        if event.name == "HardBreak":
            return Token("break", start, end)
        line = self._text[max(start - 200, 0) : start].rpartition("\n")[2]
        is_directive = line.lstrip(" \t>").startswith((":::", "!!!", "???"))
        is_directive = is_directive or self._text.startswith((":::", ": "), end)
        return Token("cut" if is_directive else "wrap", start, end, " ")

    def _close(self, markup: list[Token], event: _Event, content_end: int) -> list[Token]:
        """The tokens of a finished link, image or emphasis."""
        opening, end = markup[0], event.end
        if event.name in inline.EMPHASIS_TAGS:
            return [*markup, Token("close", end - (opening.end - opening.start), end, opening.text)]
        if self._text[opening.start] == "<":
            return [Token("atom", opening.start, end, LINK)]
        if self._text.startswith("][]", end - 1):  # the parser leaves the empty label out of the link
            end += 2
        markup = [*markup, Token("close", self._text.index("]", content_end), end, opening.text)]
        if event.name == "Link":
            return markup
        self._add_block(inline.ALT, self._fill(markup, opening.start, end))
        return [Token("aside", opening.start, end)]

    def _fill(self, markup: Sequence[Token], done: int, end: int) -> list[Token]:
        """Tokens that cover a stretch without a gap: whatever lies between two pieces of markup is text."""
        tokens: list[Token] = []
        for token in markup:
            tokens += [*text_tokens(self._text, done, token.start, _KEPT, _unescape), token]
            done = token.end
        return self._html.pair_tags([*tokens, *text_tokens(self._text, done, end, _KEPT, _unescape)])
