"""Parses the XML inside a zipped document into elements with offsets. Nothing outside it is ever read."""

import re
from xml.parsers import expat

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.inline.splice import Prose, Source, character_offsets, decode_declared
from nmt_runtime.formats.limits import check_depth
from nmt_runtime.formats.xml.elements import Element
from nmt_runtime.formats.xml.tagged_text import XML_CHARSET, declare_utf8

# A file may choose its own prefixes, so names are given these. Names in other namespaces get none.
_PREFIXES = {
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main": "w:",
    "http://purl.oclc.org/ooxml/wordprocessingml/main": "w:",
    "http://purl.org/dc/elements/1.1/": "dc:",
    "http://www.w3.org/XML/1998/namespace": "xml:",
}
_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")


def read_xml(data: bytes, prose: Prose) -> tuple[Source, Element]:
    declared = XML_CHARSET.match(data)
    options = ReadOptions(source=None, target=None)
    source = Source(decode_declared(data, options, declared[1] if declared else None), prose)
    declare_utf8(source)
    return source, _TreeBuilder(source.text).build()


class _Names(dict[str, str]):
    def __missing__(self, expanded: str) -> str:
        namespace, _, local = expanded.rpartition(" ")
        self[expanded] = _PREFIXES.get(namespace, "") + local
        return self[expanded]


class _TreeBuilder:
    """Only elements become children: text is found between their offsets."""

    def __init__(self, text: str) -> None:
        self._text, self._data = text, text.encode()
        self._offset = character_offsets(self._data)
        self._names = _Names()
        self._open = [Element("", {}, 0, 0, 0, 0)]
        self._parser = expat.ParserCreate("utf-8", " ")

    def build(self) -> Element:
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.EntityDeclHandler = self._refuse_entity
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            raise InputError(f"the XML is damaged: {error}") from None
        finally:
            del self._parser  # it refers to this builder, and would keep the bytes alive
        return next(self._open[0].elements())

    def _tag(self) -> tuple[int, int]:
        match = _TAG.match(self._text, self._offset(self._parser.CurrentByteIndex))
        assert match, "the parser stands at a tag"
        return match.span()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        check_depth(len(self._open))
        start, end = self._tag()
        named = {self._names[key]: value for key, value in attributes.items()}
        element = Element(self._names[name], named, start, end, end, end)
        self._open[-1].children.append(element)
        self._open.append(element)

    def _end(self, name: str) -> None:
        element = self._open.pop()
        if self._text[element.content_start - 2] != "/":
            element.content_end, element.end = self._tag()

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise InputError(f"the XML declares the entity {name!r}; entities are never expanded")


def content_of(source: Source, element: Element) -> str:
    return source.text[element.content_start : element.content_end]
