"""HTML and XHTML pages: their prose, language and charset."""

import re

from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.html.prose import LANGUAGE_ATTRIBUTES, HtmlProse
from nmt_runtime.formats.html.tree import parse_html
from nmt_runtime.formats.inline.splice import Output, Prose, Source, decode_declared, text_document
from nmt_runtime.formats.locales import is_right_to_left
from nmt_runtime.formats.xml.elements import Element, Leaf, attribute_values, tag_name
from nmt_runtime.formats.xml.tagged_text import XML_CHARSET, declare_utf8, set_attribute
from nmt_runtime.passage import plain_text

_CHARSET = r"""charset\s*=\s*["']?\s*([\w.:-]+)"""
_META_CHARSET = re.compile(rf"<!--.*?(?:-->|\Z)|<meta\s[^>]{{0,200}}?{_CHARSET}".encode(), re.I | re.DOTALL)
_HEAD_BYTES = 65536


def read(data: bytes, options: ReadOptions) -> Document:
    return text_document(read_page(data, options, Prose()), data)


def read_page(data: bytes, options: ReadOptions, prose: Prose, *, xml: bool = False) -> Source:
    declarations = (XML_CHARSET.match(data), *_META_CHARSET.finditer(data, 0, _HEAD_BYTES))
    charset = next((match[1] for match in declarations if match and match[1]), None)
    source = Source(decode_declared(data, options, charset), prose)
    xml = xml or source.text.startswith("<?xml")
    root = parse_html(source.text)
    first_passage = len(prose.passages)
    reader = HtmlProse(source, options)
    reader.read(root)
    page = root.child("html")
    if page and reader.keeps(page):
        prose.leave("the whole page is marked as not to be translated", source.line_at(page.start))
    elif options.target:
        _set_language(source, root, options.target, xml)
    declare_utf8(source)
    if not _correct_charsets(source, root) and not xml:
        _add_charset(source, root, range(first_passage, len(prose.passages)))
    return source


def _set_language(source: Source, root: Element, target: str, xml: bool) -> None:
    """Attributes that name the source language have been changed along with the prose."""
    for meta in root.descendants("meta"):
        if meta.attributes.get("http-equiv", "").lower() == "content-language":
            set_attribute(source, meta, "content", target)
    page = root.child("html")
    if page is None:
        return
    added = ""
    if not any(page.attributes.get(name) for name in LANGUAGE_ATTRIBUTES):
        empty = [name for name in LANGUAGE_ATTRIBUTES if name in attribute_values(source.text, page)]
        for name in empty:
            set_attribute(source, page, name, target)
        added = "" if empty else f' {"xml:lang" if xml else "lang"}="{target}"'
    direction = "rtl" if is_right_to_left(target) else "ltr"
    for element in filter(None, (page, page.child("body"))):
        if element.attributes.get("dir", "auto").lower() not in ("auto", direction):
            set_attribute(source, element, "dir", direction)
    if direction == "rtl" and "dir" not in page.attributes:
        added += ' dir="rtl"'
    if added:
        tag = tag_name(source.text, page.start)
        source.edit(*tag.span(), tag[0] + added)


def _correct_charsets(source: Source, root: Element) -> bool:
    declared = False
    for meta in root.descendants("meta"):
        if "charset" in meta.attributes or meta.attributes.get("http-equiv", "").lower() == "content-type":
            match = re.compile(_CHARSET, re.I).search(source.text, meta.start, meta.content_start)
            declared = declared or match is not None
            if match and match[1].lower() != "utf-8":
                source.edit(*match.span(1), "utf-8")
    return declared


def _add_charset(source: Source, root: Element, passages: range) -> None:
    """A browser reads a page that declares nothing in a legacy code page, which garbles a translation."""
    page = root.child("html")
    holder = (page or root).child("head") or page
    doctype = next((leaf for leaf in root.children if isinstance(leaf, Leaf) and leaf.kind == "other"), None)
    if holder:
        position = holder.content_start
    elif doctype and source.text[doctype.start : doctype.end].lower().startswith("<!doctype"):
        position = doctype.end
    else:
        return  # a fragment, whose page declares the charset

    def write(output: Output) -> str | None:
        changed = [
            translation
            for number in passages
            if (translation := output.translations[number]) != source.prose.passages[number].parts
        ]
        is_ascii = source.text.isascii() and all(plain_text(parts).isascii() for parts in changed)
        return '><meta charset="utf-8">' if changed and not is_ascii else None

    source.edit(position - 1, position, write)
