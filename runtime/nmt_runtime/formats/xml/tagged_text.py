"""Text and attribute values in HTML and XML: reading their entities, and escaping their translations."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html.entities import html5

from nmt_runtime.formats.inline.spans import Item
from nmt_runtime.formats.inline.splice import Output, Slot, Source
from nmt_runtime.formats.inline.tokens import LINK, Token, text_tokens
from nmt_runtime.formats.xml.elements import Element, attribute_values

ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{0,31});")
TEMPLATE_FIELD = r"\{\{[^{}]{0,500}+\}\}\}?|<%[^%]{0,500}+%>|<\?[^?]{0,500}+\?>"
TEMPLATE_STATEMENT = r"\{%[^%]{0,500}+%\}|\{\{[#/][^{}]{0,500}+\}\}|\{\{else\}\}"
_KEPT = re.compile(
    rf"(?P<cut>{TEMPLATE_STATEMENT})|(?P<atom>{TEMPLATE_FIELD}|&(?!(?:amp|[lg]t|quot|nbsp);)[A-Za-z][\w.-]{{0,40}};"
    r"|&#[0-9]{20,}+;?)"
)
_XML_CHARSET = r"""\A\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.:-]+)"""
XML_CHARSET = re.compile(_XML_CHARSET.encode())


def tagged_tokens(text: str, start: int, end: int) -> Iterator[Token]:
    """An entity that the file defines for itself stays as it is written."""
    for token in text_tokens(text, start, end, _KEPT, html.unescape):
        known = (
            token.kind == "atom" and text[token.start] == "&" and html5.get(text[token.start + 1 : token.end])
        )
        yield token._replace(kind="text", text=known) if known else token


def escaper(raw: str, quote: str = "") -> Callable[[str], str]:
    """Escapes text, and spells a sign as an entity wherever the source that it replaces did."""
    table = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}
    for entity in ENTITY.findall(raw):
        sign = html.unescape(entity)
        if len(sign) == 1 and not (sign.isalnum() or sign == " "):
            table[ord(sign)] = entity
    if quote:
        table[ord(quote)] = html.escape(quote)
    return lambda text: text.translate(table)


def translate_tokens(source: Source, tokens: Sequence[Token]) -> None:
    for slot in source.slots(tokens):
        source.edit(slot.span.start, slot.span.end, partial(_write_text, source, slot))


def _write_text(source: Source, slot: Slot, output: Output) -> str | None:
    items = output.items(slot)
    if items is None:
        return None
    if nests_links(items):
        output.leave(slot, "the translation put one link inside another")
        return None
    return source.join(output, items, escaper(source.text[slot.span.start : slot.span.end]))


def nests_links(items: Sequence[Item]) -> bool:
    depth = 0
    for item in items:
        if isinstance(item, Token) and item.text == LINK and item.kind not in ("text", "mark"):
            if depth and item.kind != "close":
                return True
            depth += {"open": 1, "close": -1}.get(item.kind, 0)
    return False


def translate_attributes(
    source: Source, element: Element, names: Sequence[str], line: int | None = None
) -> None:
    if not any(element.attributes.get(name) for name in names):
        return
    values = attribute_values(source.text, element)
    for start, end in sorted(values[name] for name in names if name in values):
        margin = int(source.text[start] in "\"'")
        tokens = list(tagged_tokens(source.text, start + margin, end - margin))
        if slots := source.slots(tokens, line):
            source.edit(start, end, partial(_write_value, source, start, end, tokens, slots))


def _write_value(
    source: Source, start: int, end: int, tokens: list[Token], slots: list[Slot], output: Output
) -> str | None:
    items = output.rewrite(tokens, slots)
    if items is None:
        return None
    quote = "'" if source.text[start] == "'" else '"'
    escape = escaper(source.text[start:end], quote)
    value = "".join(
        escape(item) if isinstance(item, str) else source.text[item.start : item.end] for item in items
    )
    return quote + value + quote


def set_attribute(source: Source, element: Element, name: str, value: str) -> None:
    """Change the value of an attribute that the element has."""
    if span := attribute_values(source.text, element).get(name):
        quote = source.text[span[0]] if source.text[span[0]] in "\"'" else ""
        source.edit(*span, quote + value + quote)


def declare_utf8(source: Source) -> bool:
    """Correct the XML declaration, and say whether it names a charset."""
    declared = re.match(_XML_CHARSET, source.text)
    if declared and declared[1].lower() != "utf-8":
        source.edit(*declared.span(1), "UTF-8")
    return declared is not None
