"""HTML inside Markdown, which arrives in pieces: a block up to a blank line, or a single tag."""

import re
from collections.abc import Sequence

from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.html.prose import CUTTING, HtmlProse
from nmt_runtime.formats.html.tree import VOID, parse_html
from nmt_runtime.formats.inline.splice import Source
from nmt_runtime.formats.inline.tokens import Kind, Token
from nmt_runtime.formats.xml.elements import Element

_END_TAG = re.compile(r"</([A-Za-z][^\s>]*)")


class EmbeddedHtml:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source = source
        self._prose = HtmlProse(source, options)
        self._kept_name = ""
        self._kept_depth = self._kept_start = 0

    @property
    def is_in_kept_element(self) -> bool:
        """Whether an earlier block opened an element such as `<div translate="no">` that is still open."""
        return self._kept_depth > 0

    def read_block(self, lines: Sequence[tuple[int, int]]) -> None:
        # The quote signs and indentation between the lines are Markdown's: HTML sees spaces there.
        starts = [lines[0][0], *(end for _, end in lines)]
        text = self._source.text
        block = "".join(
            " " * (start - done) + text[start:end] for done, (start, end) in zip(starts, lines, strict=False)
        )
        if self.is_in_kept_element:
            slashes = re.findall(rf"<(/?){re.escape(self._kept_name)}(?=[\s>])", block, re.IGNORECASE)
            self._kept_depth += slashes.count("") - slashes.count("/")
            return
        root = parse_html(block, starts[0])
        self._prose.margins = {done: start for done, (start, _) in zip(starts, lines, strict=False)}
        self._prose.read(root)
        for element in root.descendants():
            if (
                element.content_end == element.end == root.end
                and element.name not in VOID
                and self._prose.keeps(element)
            ):
                self._kept_name, self._kept_depth, self._kept_start = element.name, 1, element.start
                return

    def finish(self) -> None:
        if self.is_in_kept_element:
            reason = f"<{self._kept_name}> is never closed, so the text after it is not translated"
            self._source.prose.leave(reason, self._source.line_at(self._kept_start))

    def pair_tags(self, tokens: list[Token]) -> list[Token]:
        """Give each inline tag its kind. One without a partner, as in "run tool <file>", is a placeholder."""
        paired: list[Token] = []
        opened: dict[str, list[tuple[int, Element]]] = {}
        for token in tokens:
            paired.append(token)
            if token.kind != "mark" or token.text != "InlineHtml":
                continue
            raw = self._source.text[token.start : token.end]
            if end_tag := _END_TAG.match(raw):
                name = end_tag[1].lower()
                paired[-1] = token._replace(kind=_lone_kind(name))
                if opened.get(name):
                    self._pair(paired, *opened[name].pop())
            elif element := next(parse_html(raw, token.start).elements(), None):
                self._prose.read_attributes(element)
                paired[-1] = token._replace(kind=_lone_kind(element.name))
                if element.name not in VOID and not raw.endswith("/>"):
                    opened.setdefault(element.name, []).append((len(paired) - 1, element))
        return paired

    def _pair(self, tokens: list[Token], first: int, element: Element) -> None:
        if first >= len(tokens) - 1 or tokens[first].start != element.start:
            return  # the start tag lay inside something that is kept whole
        if self._prose.keeps(element) and _is_balanced(tokens[first:]):
            tokens[first:] = [Token("atom", element.start, tokens[-1].end)]
        elif element.name not in CUTTING:
            tokens[first] = tokens[first]._replace(kind="open", text=f"<{element.name}>")
            tokens[-1] = tokens[-1]._replace(kind="close", text=f"<{element.name}>")


def _lone_kind(name: str) -> Kind:
    if name in ("br", "img"):
        return "break" if name == "br" else "aside"
    return "cut" if name in CUTTING else "atom"


def _is_balanced(tokens: Sequence[Token]) -> bool:
    return sum(token.kind == "open" for token in tokens) == sum(token.kind == "close" for token in tokens)
