"""Writes one translated Markdown block, and parses it again to see that its markup is still the same."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from nmt_runtime.formats.inline.placing import CLOSE, OPEN
from nmt_runtime.formats.inline.spans import Item, flatten
from nmt_runtime.formats.inline.splice import Output, Slot, Source
from nmt_runtime.formats.inline.tokens import LINK, Token
from nmt_runtime.formats.markdown.events import (
    CONTINUATION,
    EMPHASIS_TAGS,
    markup_of,
    normal_label,
    parse_markdown,
)
from nmt_runtime.formats.xml.tagged_text import ENTITY

IMAGE = "Image"

# What a block is set in when it is parsed on its own.
PARAGRAPH, HEADING, UNDERLINED, CELL, ALT = "- {}", "# {}", "{}\n===", "|{}|\n|-|", "{}"

_EMPHASISED = re.compile(r"(\*\*|__|~~|[*_~])(.+)\1", re.DOTALL)
_USUAL = re.compile(
    r"(?P<pair>\[(?![!^])[^\[\]\\`*_<&|]*\](?![(\[:]))"
    r"|\\(?![^\W_])|[`\[\]]|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?! )|~(?=~)|(?<=~)~|\A~|~\Z"
    r"|(?<![^ ])#(?=#{0,9}\Z)"
)
_STRICT = re.compile(r"[\\`*_\[\]<~$|{}#]|\A[(:]|!\Z")
_BLOCK_START = re.compile(r"\A( *(?:\d{1,9}(?=[.)](?: |\Z))|(?=[>=]|[-+*:#]+(?: |\Z)|~~~|-[-:| ]*\Z)))(.)")


class _Care(IntEnum):
    USUAL = 0  # escape what a writer would
    STRICT = 1  # escape all that can be markup, and emphasise with asterisks, which work inside a word
    TAGS = 2  # write emphasis and line breaks as HTML, which works anywhere


def anchor_for(heading: str) -> str:
    """The id that GitHub, GitLab and most site generators give a heading."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


@dataclass
class Block:
    source: Source
    labels: frozenset[str]  # of all that may be link definitions in the document
    frame: str
    tokens: Sequence[Token]
    slots: Sequence[Slot]
    markup: Counter[tuple[str, str]]
    in_table: bool
    anchor: str = ""  # a heading's id, where a link in the document needs it to outlive the translation

    def write(self, output: Output) -> str | None:
        items = output.rewrite(self.tokens, self.slots)
        if items is None:
            return None
        for care in [_Care.TAGS] if _strikes_inside_word(items) else _Care:
            written = "".join(self._pieces(output, items, care))
            if self._keeps_markup(written):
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
        if care is not _Care.TAGS:
            return raw
        if token.kind == "break" and raw[0] in " \t\\":
            return "<br>"
        return " " if token.kind == "wrap" else _with_tags(raw) if token.kind in ("atom", "aside") else raw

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
        text = (_STRICT if care else _USUAL).sub(escape, text)
        if "\xa0" in text and self._spells_out_hard_spaces:
            text = text.replace("\xa0", "&nbsp;")
        if self.in_table and not care:
            text = text.replace("|", "\\|")
        return _BLOCK_START.sub(r"\1\\\2", text) if starts_line else text

    @cached_property
    def _spells_out_hard_spaces(self) -> bool:
        return "&nbsp;" in self.source.text[self.tokens[0].start : self.tokens[-1].end]

    def _keeps_markup(self, written: str) -> bool:
        labels = tuple(label for kind, label in self.markup if kind.endswith("label"))
        return _parsed(self.frame, written, labels) == _frame_markup(self.frame, labels) + self.markup


def _parsed(frame: str, content: str, labels: tuple[str, ...]) -> Counter[tuple[str, str]]:
    definitions = "".join(f"\n[{label}]: x\n" for label in labels)
    # The comment ends the block, so that the definitions are outside it.
    page = frame.format(CONTINUATION.sub("\n", content)) + f"\n\n<!---->\n{definitions}"
    return markup_of(parse_markdown(page))


@lru_cache(maxsize=64)
def _frame_markup(frame: str, labels: tuple[str, ...]) -> Counter[tuple[str, str]]:
    return _parsed(frame, "x", labels)


def _strikes_inside_word(items: Sequence[Item]) -> bool:
    """The parser here allows `~~` between a letter and punctuation, where GitHub does not."""
    flat = flatten(item if isinstance(item, str) or item.text == "Strikethrough" else "." for item in items)
    return re.search(rf"\w{OPEN}\W|\W{CLOSE}\w", flat) is not None


def _with_tags(atom: str) -> str:
    """Emphasis around nothing but code or a number is one atom, and may need tags as much as any other."""
    match = _EMPHASISED.fullmatch(atom)
    if not match:
        return atom
    tag = "del" if match[1][0] == "~" else "strong" if len(match[1]) == 2 else "em"
    return f"<{tag}>{_with_tags(match[2])}</{tag}>"
