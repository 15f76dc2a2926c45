"""Markdown: CommonMark with GitHub's extensions. The parser finds the prose, which is replaced by offset."""

import html
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from urllib.parse import unquote

from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.inline.splice import Prose, Source, text_document
from nmt_runtime.formats.inline.tokens import LINK, Kind, Token, text_tokens
from nmt_runtime.formats.markdown import writing as inline
from nmt_runtime.formats.markdown.events import (
    EMPHASIS_TAGS,
    Event,
    markup_of,
    normal_label,
    parse_markdown,
    with_line_feeds,
)
from nmt_runtime.formats.markdown.raw_html import EmbeddedHtml
from nmt_runtime.formats.xml.tagged_text import ENTITY, TEMPLATE_FIELD, TEMPLATE_STATEMENT
from nmt_runtime.pipeline.protect.opaque import find_blocks
from nmt_runtime.pipeline.protect.source_code import is_code

_FRONT_MATTER = re.compile(
    # Between two rules, text that starts like no mapping is a heading.
    r"---[ \t]*\r?\n(?=\s*+(?:#.*\n\s*+)*+(?:[^\n:]{1,100}:\s|[{]|---))"
    r"(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)"
    r"|\+\+\+[ \t]*\r?\n(?:.*\n)*?\+\+\+[ \t]*(?:\r?\n|\Z)"
)
_DEFINITION = re.compile(r"\[((?:[^\[\]\\]|\\.){1,999}+)\]:", re.DOTALL)
_FRAGMENT = re.compile(r"""(?:\]\(|\]: *|href=["'])#([^\s)"']+)""")
_ESCAPE = re.compile(rf"\\([!-/:-@\[-`{{-~])|{ENTITY.pattern}")
_DIRECTIVE = r"^[ \t>]{0,40}+(?:!!!|\?\?\?\+?|:::+) ?[\w{}-]*+|^: +|\[TOC\]|\[![A-Za-z]+\]"
_WIKI_LINK = r"\[\[[^\[\]\n]{1,200}+\]\]"
_FORMULA = r"\\\([^()\n]{0,200}\\\)"
_EMOJI_NAME = r"(?<!\w):[a-z][a-z0-9_+-]{1,40}:(?!\w)"
_ADDRESS = r"(?:https?://|www\.)[^\s<>]{0,2000}[^\s<>.,:;!?)\]'\"]"
# What the parser calls text, but other dialects give a meaning. An escaped sign starts none of it.
_KEPT = re.compile(
    rf"\\[^()]|(?P<cut>{TEMPLATE_STATEMENT}|{_DIRECTIVE})|(?P<aside>\[\^[^\s\]]{{1,100}}+\])"
    rf"|(?P<atom>{TEMPLATE_FIELD}|{_WIKI_LINK}|{_FORMULA}|{_EMOJI_NAME}|{_ADDRESS})",
    re.MULTILINE,
)
_IN_ADDRESS = re.compile(r"https?://[^\s<>()\[\]*]*_[^\s<>()\[\]*]+_\Z")
# GitHub lets a table start right under a line of text, where the parser sees one long paragraph.
_TABLE_RULE = re.compile(r"\n[ \t>]*+(?=[^\n|]*+\|)(?=[^\n-]*+-)[-:| \t]++(?:\r?\n|\Z)")
_KEPT_IN_ROWS = re.compile(_KEPT.pattern.replace("<cut>", r"<cut>\||"), re.MULTILINE)
_WHOLE: dict[str, Kind] = {
    "Code": "atom",
    "InlineMath": "atom",
    "DisplayMath": "cut",
    "FootnoteReference": "aside",
}
_INLINE = {*_WHOLE, *EMPHASIS_TAGS, "Text", "SoftBreak", "HardBreak", "InlineHtml", "Link", "Image"}


def read(data: bytes, options: ReadOptions) -> Document:
    source = Source(decode(data, options), Prose())
    _Reader(source, options).read()
    return text_document(source, data)


def _unescape(raw: str) -> str:
    return _ESCAPE.sub(lambda match: match[1] or html.unescape(match[0]), raw)


def _with_opaque(markup: list[Token], blocks: Iterable[tuple[int, int]]) -> list[Token]:
    """A block of opaque data takes the place of the line ends inside it, unless other markup is there."""
    tokens, done = list[Token](), 0
    for start, end in blocks:
        first = bisect_right(markup, start, key=attrgetter("end"))
        last = bisect_left(markup, end, key=attrgetter("start"))
        if all(token.kind in ("wrap", "break") for token in markup[first:last]):
            tokens += [*markup[done:first], Token("cut", start, end)]
            done = last
    return tokens + markup[done:]


class _Reader:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._text = source, source.text
        self._html = EmbeddedHtml(source, options)
        self._labels = frozenset(map(normal_label, _DEFINITION.findall(self._text)))
        self._fragments = {unquote(fragment).lower() for fragment in _FRAGMENT.findall(self._text)}
        self._headings: Counter[str] = Counter()
        self._in_table = self._has_rows = False

    def read(self) -> None:
        parents: list[Event] = []
        content: list[Event] = []
        previous_start = 0
        front_matter = _FRONT_MATTER.match(with_line_feeds(self._text))
        for event in parse_markdown(self._text, front_matter.end() if front_matter else 0):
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

    def _read_content(self, parent: Event, events: list[Event], previous_start: int) -> None:
        if parent.name == "HtmlBlock":
            self._html.read_block([(event.start, event.end) for event in events if event.start < event.end])
        elif parent.name == "CodeBlock":
            if parent.details == "Indented" and self._text.startswith(
                ("!!! ", "??? ", "???+ "), previous_start
            ):
                reason = "the indented text of an admonition reads as code, and is not translated"
                self._source.prose.leave(reason, self._source.line_at(parent.start), events[0].details)
        elif not (self._html.is_in_kept_element or is_code(self._text[events[0].start : events[-1].end])):
            self._has_rows = _TABLE_RULE.search(self._text, events[0].start, events[-1].end) is not None
            self._in_table = parent.name == "TableCell" or self._has_rows
            start, markup = events[0].start, self._markup(events)
            markup = _with_opaque(markup, find_blocks(self._text, start, events[-1].end))
            is_escaped = events[0].name == "Text" and self._text[start - 1 : start] == "\\"
            tokens = self._fill(markup, start - is_escaped, events[-1].end)
            anchor = self._linked_anchor(parent, events) if parent.name == "Heading" else ""
            self._add_block(self._frame(parent), tokens, events, anchor)

    def _frame(self, parent: Event) -> str:
        if parent.name == "Heading":
            is_one_line = "\n" not in self._text[parent.start : parent.end].rstrip().replace("\r", "\n")
            return inline.HEADING if is_one_line else inline.UNDERLINED
        after_pipe = parent.name == "TableCell" and self._text[parent.start - 1 : parent.start] == "|"
        return inline.CELL if after_pipe else inline.PARAGRAPH

    def _linked_anchor(self, heading: Event, events: Sequence[Event]) -> str:
        anchor = inline.anchor_for(
            "".join(event.details for event in events if event.name in ("Text", "Code"))
        )
        self._headings[anchor] += 1
        if self._headings[anchor] > 1:
            anchor += f"-{self._headings[anchor] - 1}"
        return anchor if anchor in self._fragments and not heading.details["id"] else ""

    def _add_block(self, frame: str, tokens: list[Token], events: Sequence[Event], anchor: str = "") -> None:
        if slots := self._source.slots(tokens):
            block = inline.Block(
                self._source, self._labels, frame, tokens, slots, markup_of(events), self._in_table, anchor
            )
            self._source.edit(tokens[0].start, tokens[-1].end, block.write)

    def _markup(self, events: Sequence[Event]) -> list[Token]:
        markup: list[Token] = []
        opened: list[tuple[int, int]] = []
        done = events[0].start  # the end of the last event's own characters
        for index, event in enumerate(events):
            start, end = event.start, event.end
            if event.edge == "Start":
                end = start + self._opening_size(event)
                opened.append((len(markup), index))
                markup.append(Token("open", start, end, LINK if event.name == "Link" else event.name))
            elif event.edge == "End":
                first, first_event = opened.pop()
                markup[first:] = self._close(markup[first:], events[first_event : index + 1], done)
                end = markup[-1].end if markup[first:] else end
            elif event.name in ("SoftBreak", "HardBreak"):
                markup.append(self._line_end(event, done, events[min(index + 1, len(events) - 1)]))
                end = markup[-1].end
            elif event.name != "Text":
                markup.append(Token(_WHOLE.get(event.name, "mark"), start, end, event.name))
            done = end
        return markup

    def _opening_size(self, event: Event) -> int:
        is_double = event.name in ("Strong", "Image") or self._text.startswith("~~", event.start)
        return 2 if is_double else 1

    def _line_end(self, event: Event, start: int, following: Event) -> Token:
        """A line end, with the indentation and quote signs that come after it."""
        margin = self._text[event.end : following.end if following.edge == "End" else following.start]
        end = event.end + len(margin) - len(margin.lstrip(" \t>"))
        if event.name == "HardBreak":
            return Token("break", start, end)
        line = self._text[max(start - 200, 0) : start].rpartition("\n")[2]
        is_directive = line.lstrip(" \t>").startswith((":::", "!!!", "???"))
        is_directive = is_directive or self._text.startswith((":::", ": "), end)
        return Token("cut" if is_directive or self._has_rows else "wrap", start, end, " ")

    def _close(self, markup: list[Token], events: Sequence[Event], content_end: int) -> list[Token]:
        """The tokens of a finished link, image or emphasis."""
        event = events[-1]
        opening, end = markup[0], event.end
        if event.name in EMPHASIS_TAGS:
            if len(markup) == 1 and _IN_ADDRESS.search(self._text, max(opening.start - 300, 0), end):
                return []  # GitHub reads https://example.org/_a_/ as one address
            return [*markup, Token("close", end - (opening.end - opening.start), end, opening.text)]
        if self._text[opening.start] == "<":
            return [Token("atom", opening.start, end, LINK)]
        if self._text.startswith("][]", end - 1):  # the parser leaves the empty label out of the link
            end += 2
        markup = [*markup, Token("close", self._text.index("]", content_end), end, opening.text)]
        if event.name == "Link":
            return markup
        self._add_block(inline.ALT, self._fill(markup, opening.start, end), events)
        return [Token("aside", opening.start, end)]

    def _fill(self, markup: Sequence[Token], done: int, end: int) -> list[Token]:
        """Tokens that cover a stretch without a gap: whatever lies between two pieces of markup is text."""
        kept = _KEPT_IN_ROWS if self._has_rows else _KEPT
        tokens: list[Token] = []
        for token in markup:
            tokens += [*text_tokens(self._text, done, token.start, kept, _unescape), token]
            done = token.end
        return self._html.pair_tags([*tokens, *text_tokens(self._text, done, end, kept, _unescape)])
