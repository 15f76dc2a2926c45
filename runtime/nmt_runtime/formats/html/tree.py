"""Parses HTML and XHTML into elements with offsets. No entity is expanded and nothing is fetched."""

import re
from html.parser import HTMLParser

from nmt_runtime.formats.limits import check_depth
from nmt_runtime.formats.xml.elements import Element, Leaf


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


VOID = names("area base basefont br col embed frame hr img input link meta param source track wbr")
BLOCKS = names(
    "address article aside blockquote body caption center colgroup dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol p "
    "pre search section summary table tbody td tfoot th thead tr ul"
)
_CELLS = names("td th caption colgroup")
_SECTIONS = names("thead tbody tfoot")
# A start tag ends the outermost open element of the first set that lies inside all those of the second.
_IMPLIED_ENDS = {
    "li": (names("li"), names("ul ol menu table")),
    "a": (names("a"), BLOCKS),
    "body": (names("head"), names("html")),
    "option": (names("option"), names("select datalist")),
    "optgroup": (names("option optgroup"), names("select")),
    "tr": (_CELLS | {"tr"}, names("table")),
    **dict.fromkeys(("dt", "dd"), (names("dt dd"), names("dl table"))),
    **dict.fromkeys(("rt", "rp"), (names("rt rp"), names("ruby"))),
    **dict.fromkeys(("td", "th"), (_CELLS, names("table"))),
    **dict.fromkeys(_SECTIONS, (_CELLS | _SECTIONS | {"tr"}, names("table"))),
}
_PARAGRAPH_END = (names("p"), names("table button object template"))
_INTERNAL_SUBSET = re.compile(r"<!DOCTYPE[^\[>]{0,500}\[.*?\]\s*>", re.DOTALL)


def parse_html(text: str, offset: int = 0) -> Element:
    """A nameless root element. `offset` is where `text` lies in a larger text."""
    # The parser takes the first ">" inside a DTD for its end, and the declarations after it for text.
    if (subset := _INTERNAL_SUBSET.match(text, max(text.find("<!DOCTYPE"), 0))) is not None:
        text = text[: subset.start() + 9] + " " * (len(subset[0]) - 10) + text[subset.end() - 1 :]
    return _TreeBuilder(text, offset).build()


class _TreeBuilder(HTMLParser):
    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "title", "xmp")  # type: ignore[misc]

    def __init__(self, text: str, offset: int) -> None:
        super().__init__()
        self._text, self._offset = text, offset
        self._line, self._line_start = 1, 0
        self._open = [Element("", {}, offset, offset, offset, offset)]

    def build(self) -> Element:
        # Closing the parser takes quadratic time on unfinished tags. A last "<" flushes the text before it.
        self.feed(self._text + "<")
        unread, end = self._here(), self._offset + len(self._text)
        if unread < end:
            self._open[-1].children.append(Leaf("other", unread, end))
        root = self._open[0]
        self._end(0, end)
        return root

    def _here(self) -> int:
        line, column = self.getpos()
        while self._line < line:
            self._line, self._line_start = self._line + 1, self._text.index("\n", self._line_start) + 1
        return self._offset + self._line_start + column

    def _after(self, ending: str) -> int:
        found = self._text.find(ending, self._here() - self._offset)
        return self._offset + (found + len(ending) if found >= 0 else len(self._text))

    def _end(self, depth: int, position: int) -> None:
        for element in self._open[depth:]:
            element.content_end = element.end = position
        del self._open[depth:]

    def _imply_end(self, ended: frozenset[str], fences: frozenset[str]) -> None:
        for depth in range(len(self._open) - 1, 0, -1):
            name = self._open[depth].name
            if name in fences:
                return
            if name in ended:
                self._end(depth, self._here())

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in BLOCKS:
            self._imply_end(*_PARAGRAPH_END)
        if tag in _IMPLIED_ENDS:
            self._imply_end(*_IMPLIED_ENDS[tag])
        start = self._here()
        end = start + len(self.get_starttag_text() or "")
        attributes = {name: value or "" for name, value in reversed(attrs)}
        self._open[-1].children.append(Element(tag, attributes, start, end, end, end))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_startendtag(tag, attrs)
        element = self._open[-1].children[-1]
        if tag not in VOID and isinstance(element, Element):
            check_depth(len(self._open))
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        start, end = self._here(), self._after(">")
        for depth in range(len(self._open) - 1, 0, -1):
            element = self._open[depth]
            if element.name == tag:
                self._end(depth, start)
                element.end = end
                return
        self._open[-1].children.append(Leaf("other", start, end))

    def handle_data(self, data: str) -> None:
        start = self._here()
        children = self._open[-1].children
        # `data` is unescaped, so its length says nothing. A "<" that starts no tag is handed over alone.
        if self._open[-1].name in self.CDATA_CONTENT_ELEMENTS or self._text.startswith(
            "<", start - self._offset
        ):
            end = min(start + len(data), self._offset + len(self._text))
        else:
            found = self._text.find("<", start - self._offset)
            end = self._offset + (found if found >= 0 else len(self._text))
        if children and isinstance(children[-1], Leaf) and children[-1][::2] == ("text", start):
            start = children.pop().start
        if start < end:
            children.append(Leaf("text", start, end))

    def handle_comment(self, data: str) -> None:
        start = self._here()
        found = self._text.find(">", start - self._offset + len(data) + 2)
        self._open[-1].children.append(Leaf("comment", start, self._offset + found + 1))

    def handle_pi(self, data: str) -> None:
        self._open[-1].children.append(Leaf("other", self._here(), self._after(">")))

    def handle_decl(self, decl: str) -> None:
        self.handle_pi(decl)

    def parse_html_declaration(self, i: int) -> int:
        """Marked sections are read here: some versions of the parser fail an assertion on odd ones."""
        if not self.rawdata.startswith("<![", i):
            return super().parse_html_declaration(i)
        end = self._after("]]>" if self.rawdata.startswith("<![CDATA[", i) else ">")
        self._open[-1].children.append(Leaf("other", self._here(), end))
        return end - self._offset
