"""Writes one translated Markdown block, and parses it again to see that its markup is still the same."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import pyromark

from nmt_runtime.formats.spans import Item
from nmt_runtime.formats.splice import Output, Slot, Source
from nmt_runtime.formats.tagged_text import ENTITY
from nmt_runtime.formats.tokens import LINK, Token

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_HEADING_ATTRIBUTES
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_GFM
)
EMPHASIS_TAGS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
IMAGE = "Image"

# What a block is set in when it is parsed on its own.
PARAGRAPH, HEADING, UNDERLINED, CELL, ALT = "- {}", "# {}", "{}\n===", "|{}|\n|-|", "{}"

LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){1,999}+)\]", re.DOTALL)
_CONTINUATION = re.compile(r"(?:\r\n?|\n)[ \t>]*")
_USUAL = re.compile(
    r"(?P<pair>\[(?![!^])[^\[\]\\`*_<&|]*\](?![(\[:]))"
    r"|\\(?![^\W_])|[`\[\]]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?! )"
)
_STRICT = re.compile(r"[\\`*_\[\]<~$|{}#!(:]")
_BLOCK_START = re.compile(r"\A( *(?:\d{1,9}(?=[.)](?: |\Z))|(?=[>=]|[-+*:#]+(?: |\Z)|~~~|-[-:| ]*\Z)))(.)")


class _Care(IntEnum):
    USUAL = 0  # escape what a writer would
    STRICT = 1  # escape all that can be markup, and emphasise with asterisks, which work inside a word
    TAGS = 2  # write emphasis and line breaks as HTML, which works anywhere


def event_parts(event: Any) -> tuple[str, str, Any]:
    """("Start" or "End" or "", the name, the details) for each of the shapes that the parser's events take."""
    name, details = (event, None) if isinstance(event, str) else next(iter(event.items()))
    if name in ("Start", "End"):
        return name, *event_parts(details)[1:]
    return "", name, details


def is_prose_between_prices(formula: str) -> bool:
    """The parser takes the middle of "$5-$9" or "$5 now, the rest in US$" for a formula."""
    return (
        re.fullmatch(r"\d[\d.,]*[kKM]?(?:[-–/]|,? [^\\^_={}]*[A-Za-z]{3} [^\\^_={}]*)", formula) is not None
    )


def normal_label(label: str) -> str:
    return " ".join(_CONTINUATION.sub(" ", label).split()).casefold()


def anchor_for(heading: str) -> str:
    """The id that GitHub, GitLab and most site generators give a heading."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


@dataclass(slots=True)
class Block:
    source: Source
    labels: frozenset[str]  # of the document's link and footnote definitions
    frame: str
    tokens: Sequence[Token]
    slots: Sequence[Slot]
    in_table: bool = False
    anchor: str = ""  # a heading's id, where a link in the document needs it to outlive the translation

    def write(self, output: Output) -> str | None:
        items = output.rewrite(self.tokens, self.slots)
        if items is None:
            return None
        markup = self._markup_of(self.source.text[self.tokens[0].start : self.tokens[-1].end])
        for care in _Care:
            written = "".join(self._pieces(output, items, care))
            if self._markup_of(written) == markup:
                words = "".join(item for item in items if isinstance(item, str))
                moved = self.anchor and anchor_for(words) != self.anchor
                return f'{written} <a id="{self.anchor}"></a>' if moved else written
        for slot in self.slots:
            output.leave(slot, "the translation could not be written without changing the Markdown around it")
        return None

    def _pieces(self, output: Output, items: Sequence[Item], care: _Care) -> Iterator[str]:
        starts_line = self.frame in (PARAGRAPH, UNDERLINED)
        link_starts: list[int] = []
        for index, item in enumerate(items):
            if isinstance(item, str):
                yield self._escape(item, care, starts_line)
            elif item.kind == "close" and item.text in (LINK, IMAGE) and link_starts:
                yield self._link_end(items[link_starts.pop() : index + 1], care)
            else:
                if item.kind == "open" and item.text in (LINK, IMAGE):
                    link_starts.append(index)
                yield self._token(output, item, care)
            starts_line = isinstance(item, Token) and item.kind in ("wrap", "break")

    def _token(self, output: Output, token: Token, care: _Care) -> str:
        raw = self.source.copy(output, token.start, token.end)
        if token.kind in ("open", "close") and token.text in EMPHASIS_TAGS and care:
            slash = "/" if token.kind == "close" else ""
            return f"<{slash}{EMPHASIS_TAGS[token.text]}>" if care is _Care.TAGS else raw.replace("_", "*")
        if care is _Care.TAGS and token.kind == "wrap":
            return " "
        return "<br>" if care is _Care.TAGS and token.kind == "break" and raw[0] in " \t\\" else raw

    def _link_end(self, link: Sequence[Item], care: _Care) -> str:
        """The text of `[text]` and `[text][]` is also their label, so a translated one needs it spelt out."""
        opening, closing = link[0], link[-1]
        assert isinstance(opening, Token) and isinstance(closing, Token)
        text = self.source.text
        raw = text[closing.start : closing.end]
        label = text[opening.end : closing.start]
        inside = "".join(
            item if isinstance(item, str) else text[item.start : item.end] for item in link[1:-1]
        )
        return f"][{label}]" if raw in ("]", "][]") and (care or inside != label) else raw

    def _escape(self, text: str, care: _Care, starts_line: bool) -> str:
        def escape(match: re.Match[str]) -> str:
            if match.lastgroup == "pair":
                return f"\\{match[0][:-1]}\\]" if normal_label(match[0][1:-1]) in self.labels else match[0]
            return "&lt;" if match[0] == "<" else f"\\{match[0]}"

        text = ENTITY.sub(
            lambda match: match[0] if html.unescape(match[0]) == match[0] else f"&amp;{match[0][1:]}", text
        )
        text = (_STRICT if care else _USUAL).sub(escape, text).replace("\xa0", self._hard_space())
        if self.in_table and not care:
            text = text.replace("|", "\\|")
        return _BLOCK_START.sub(r"\1\\\2", text) if starts_line else text

    def _hard_space(self) -> str:
        return (
            "&nbsp;"
            if "&nbsp;" in self.source.text[self.tokens[0].start : self.tokens[0].start + 2000]
            else "\xa0"
        )

    def _markup_of(self, written: str) -> Counter[object]:
        used = {normal_label(label) for label in LABEL.findall(written)} & self.labels
        definitions = "".join(f"\n\n[{label}]: x" for label in sorted(used))
        page = self.frame.format(_CONTINUATION.sub("\n", written)) + "\n\n<!---->" + definitions
        events = map(event_parts, pyromark.events(page, options=OPTIONS))
        return Counter(filter(None, (_identity(*event) for event in events)))


def _identity(edge: str, name: str, details: Any) -> object:
    """What must not change about an event. Emphasis is the same whether signs or tags make it."""
    if edge == "End" or name in ("Text", "SoftBreak"):
        return None
    if name == "InlineHtml":
        tag = re.split(r"[\s>]", details[1:], maxsplit=1)[0]
        return None if tag[1:] in EMPHASIS_TAGS.values() and tag[0] == "/" else tag
    if name in ("Link", "Image"):
        return name, details["dest_url"], details["title"], normal_label(details["id"])
    if name == "InlineMath" and is_prose_between_prices(details):
        return None
    return {**EMPHASIS_TAGS, "HardBreak": "br"}.get(name) or (name, repr(details))
