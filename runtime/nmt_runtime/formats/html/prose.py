"""Finds the prose in a tree of HTML: which elements cut a sentence, sit in one, or are left alone."""

from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.html.tree import BLOCKS, names
from nmt_runtime.formats.inline.splice import Source
from nmt_runtime.formats.inline.tokens import Kind, Token, has_letters
from nmt_runtime.formats.locales import names_language, names_target
from nmt_runtime.formats.xml.elements import Element, Leaf
from nmt_runtime.formats.xml.tagged_text import (
    set_attribute,
    tagged_tokens,
    translate_attributes,
    translate_tokens,
)

CUTTING = BLOCKS | names(
    "area audio base button canvas col datalist frame frameset iframe link map meta noframes noscript object "
    "optgroup option param picture select source style template textarea title track video xmp"
)
_KEPT = names("code kbd listing math pre samp script style svg textarea tt var xmp")
_WHOLE: dict[str, Kind] = {"br": "break", "img": "aside", "svg": "aside", "input": "aside", "embed": "aside"}
_PROSE_ATTRIBUTES = (
    "alt",
    "title",
    "placeholder",
    "aria-label",
    "aria-description",
    "label",
    "summary",
    "abbr",
)
_PROSE_META = names("description keywords og:title og:description twitter:title twitter:description")
_PAGE_NUMBERS = names("pagebreak page-list doc-pagebreak doc-pagelist")
LANGUAGE_ATTRIBUTES = ("lang", "xml:lang")


class HtmlProse:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source = source
        self._text = source.text
        self._options = options
        self._page_language = options.source
        self._tokens: list[Token] = []
        self.margins: dict[int, int] = {}  # start -> end of what Markdown puts before a line of HTML

    def read(self, parent: Element) -> None:
        outer, self._tokens = self._tokens, []
        self._read_children(parent)
        self._flush()
        self._tokens = outer

    def keeps(self, element: Element) -> bool:
        """Whether the content is code, marked to be left, or a quotation in some other language."""
        return element.name in _KEPT or self._is_exempt(element)

    def read_attributes(self, element: Element) -> None:
        if not element.attributes or self._is_exempt(element):
            return
        if element.name not in ("link", "style"):  # their titles name sets of style sheets
            translate_attributes(self._source, element, (*_PROSE_ATTRIBUTES, *_prose_value(element)))
        target = self._options.target
        for name in LANGUAGE_ATTRIBUTES:
            tag = element.attributes.get(name)
            if tag and target and not self.keeps(element) and not names_target(tag, target):
                set_attribute(self._source, element, name, target)

    def _is_exempt(self, element: Element) -> bool:
        attributes = element.attributes
        if not attributes:
            return False
        if "translate" in attributes:
            return attributes["translate"].strip().lower() == "no"
        if "notranslate" in attributes.get("class", "").split():
            return True
        if _PAGE_NUMBERS.intersection(f"{attributes.get('epub:type')} {attributes.get('role')}".split()):
            return True
        tag = attributes.get("lang") or attributes.get("xml:lang")
        if not tag or element.name in ("html", "body"):
            self._page_language = tag or self._page_language
            return False
        own = (self._options.source, self._page_language)
        return own[0] is not None and not any(names_language(tag, language) for language in own)

    def _flush(self) -> None:
        if self._tokens:
            translate_tokens(self._source, self._tokens)
            self._tokens = []

    def _read_children(self, parent: Element) -> None:
        done = parent.content_start
        for child in parent.children:
            if child.start > done:  # the parser passed over something
                self._flush()
            if isinstance(child, Leaf):
                self._read_leaf(child)
            else:
                self._read_element(child)
            done = child.end

    def _read_leaf(self, leaf: Leaf) -> None:
        if leaf.kind == "text":
            self._read_text(leaf.start, leaf.end)
        elif leaf.kind == "comment":
            self._tokens.append(Token("mark", leaf.start, leaf.end))
        else:
            self._flush()
            raw = self._text[leaf.start : leaf.end]
            if raw.startswith("<![CDATA[") and has_letters(raw[9:]):
                self._leave("text in a CDATA section is not translated", leaf)
            elif leaf.end == len(self._text) and not raw.startswith(("</", "<?", "<!D", "<!d")):
                self._leave(
                    "a tag or comment is never closed, so the rest of the file is not translated", leaf
                )

    def _read_text(self, start: int, end: int) -> None:
        while self.margins and (line_end := self._text.find("\n", start, end) + 1):
            following = min(self.margins.get(line_end, line_end), end)
            self._tokens += tagged_tokens(self._text, start, line_end)
            self._tokens[-1] = self._tokens[-1]._replace(end=following)
            start = following
        self._tokens += tagged_tokens(self._text, start, end)

    def _read_element(self, element: Element) -> None:
        cuts = element.name in CUTTING
        if cuts:
            self._flush()
        self.read_attributes(element)
        if self.keeps(element) or element.name in _WHOLE or element.content_start == element.end:
            self._read_kept(element)
            if not cuts:
                self._tokens.append(Token(_whole_kind(element), element.start, element.end))
        elif element.name == "ruby" and (reading := _only_reading(element)):
            self._tokens.append(Token("open", element.start, element.content_start, element.name))
            self._read_leaf(Leaf("text", element.content_start, reading.start))
            self._tokens.append(Token("close", reading.start, element.end, element.name))
        elif cuts or element.name in ("ruby", "rt", "rp") or element.content_end == element.end:
            self._flush()
            self._read_children(element)
            self._flush()
        else:
            self._tokens.append(Token("open", element.start, element.content_start, element.name))
            self._read_children(element)
            self._tokens.append(Token("close", element.content_end, element.end, element.name))

    def _read_kept(self, element: Element) -> None:
        if (
            element.name in _KEPT
            and not self.margins
            and element.content_start < element.content_end == element.end
        ):
            self._leave(f"<{element.name}> is never closed, so the text after it is not translated", element)
        if element.name in ("svg", "textarea") and _shows_text(self._text, element):
            self._leave(f"text inside <{element.name}> is not translated", element)
        self._read_exceptions(element)

    def _read_exceptions(self, element: Element) -> None:
        for child in element.elements():
            if child.attributes.get("translate", "no").lower() in ("yes", ""):
                self.read_attributes(child)
                self.read(child)
            else:
                self._read_exceptions(child)

    def _leave(self, reason: str, node: Element | Leaf) -> None:
        self._source.prose.leave(reason, self._source.line_at(node.start), self._text[node.start : node.end])


def _prose_value(element: Element) -> tuple[str, ...]:
    attributes = element.attributes
    if element.name == "meta":
        return (
            ("content",)
            if attributes.get("name", attributes.get("property", "")).lower() in _PROSE_META
            else ()
        )
    # The value of a button that has a name is sent to the server.
    is_button = element.name == "input" and attributes.get("type", "").lower() in (
        "submit",
        "button",
        "reset",
    )
    return ("value",) if is_button and "name" not in attributes else ()


def _whole_kind(element: Element) -> Kind:
    hidden = element.name == "script" or element.content_start == element.content_end
    is_page_number = "pagebreak" in f"{element.attributes.get('epub:type')}{element.attributes.get('role')}"
    return _WHOLE.get(element.name, "mark" if hidden or is_page_number else "atom")


def _only_reading(ruby: Element) -> Element | None:
    """Where the pronunciation starts, if the element is one stretch of text and then its pronunciation."""
    first, *rest = ruby.children
    readings = [child for child in rest if isinstance(child, Element) and child.name in ("rt", "rp")]
    is_simple = isinstance(first, Leaf) and first.kind == "text" and rest and len(readings) == len(rest)
    return readings[0] if is_simple else None


def _shows_text(text: str, element: Element) -> bool:
    holders = [element] if element.name == "textarea" else element.descendants("text", "tspan")
    leaves = (child for holder in holders for child in holder.children if isinstance(child, Leaf))
    return any(has_letters(text[leaf.start : leaf.end]) for leaf in leaves)
