"""EPUB 2 and 3: chapters, both kinds of table of contents, and the book's title and language."""

import posixpath
from urllib.parse import unquote

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.html.page import read_page
from nmt_runtime.formats.inline.splice import Prose, Source
from nmt_runtime.formats.locales import names_target
from nmt_runtime.formats.xml.archive import Archive
from nmt_runtime.formats.xml.elements import Element
from nmt_runtime.formats.xml.tagged_text import (
    set_attribute,
    tagged_tokens,
    translate_attributes,
    translate_tokens,
)
from nmt_runtime.formats.xml.tree import content_of, read_xml

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_PAGES = ("application/xhtml+xml", "text/html")
_NCX = "application/x-dtbncx+xml"


def read(data: bytes, options: ReadOptions) -> Document:
    return _Book(Archive(data, "EPUB"), options).read()


class _Book:
    def __init__(self, archive: Archive, options: ReadOptions) -> None:
        if _CONTAINER not in archive:
            raise InputError(f"this zip file is not an EPUB: it has no {_CONTAINER}")
        self._archive, self._options = archive, options
        self._prose = Prose()
        self._sources: dict[str, Source] = {}
        self._encrypted = set()
        if _ENCRYPTION in archive:  # embedded fonts are often listed here, which does no harm
            references = self._parse(_ENCRYPTION)[1].descendants("CipherReference")
            self._encrypted = {unquote(reference.attributes.get("URI", "")) for reference in references}

    def read(self) -> Document:
        rootfiles = [file.attributes for file in self._parse(_CONTAINER)[1].descendants("rootfile")]
        packages = [
            file.get("full-path", "") for file in rootfiles if "oebps" in file.get("media-type", "oebps")
        ]
        if not packages:
            raise InputError(f"{_CONTAINER} names no package file")
        for name in dict.fromkeys(packages):
            self._read_package(name if name in self._archive else unquote(name))
        return self._archive.document(self._prose, self._sources)

    def _parse(self, name: str) -> tuple[Source, Element]:
        with self._archive.member(name) as data:
            return read_xml(data, self._prose)

    def _read_package(self, name: str) -> None:
        source, package = self._parse(name)
        self._sources[name] = source
        for element in package.descendants("dc:title", "dc:description"):
            self._translate(source, element)
        for reference in package.descendants("reference"):
            translate_attributes(source, reference, ["title"])
        self._set_languages(source, package, list(package.descendants("dc:title", "dc:description")))
        language = next(package.descendants("dc:language"), None)
        target = self._options.target
        if language and target and (tag := content_of(source, language)) and not names_target(tag, target):
            source.edit(language.content_start, language.content_end, target)
        spine = {
            item.attributes.get("idref"): place for place, item in enumerate(package.descendants("itemref"))
        }
        for item in sorted(
            package.descendants("item"), key=lambda item: spine.get(item.attributes.get("id"), len(spine))
        ):
            path = posixpath.join(posixpath.dirname(name), unquote(item.attributes.get("href", "")))
            self._read_item(posixpath.normpath(path), item.attributes.get("media-type", ""))

    def _read_item(self, name: str, media_type: str) -> None:
        if name in self._sources or media_type not in (
            *_PAGES,
            _NCX,
            "image/svg+xml",
            "application/x-dtbook+xml",
        ):
            return
        if name in self._encrypted:
            raise InputError("the book is encrypted (DRM), so its text cannot be read")
        if name not in self._archive:
            self._prose.leave(f"{name} is listed in the book but missing from it", 1)
        elif media_type == _NCX:
            self._read_contents(name)
        elif media_type in _PAGES:
            with self._archive.member(name) as data:
                self._sources[name] = read_page(data, self._options, self._prose, xml=True)
        else:
            with self._archive.member(name) as data:
                if b"<text" in data or b"<dtbook" in data:
                    self._prose.leave(f"the text in {name} is not translated", 1)

    def _read_contents(self, name: str) -> None:
        source, contents = self._parse(name)
        self._sources[name] = source
        for section in contents.elements():
            if section.name in ("docTitle", "navMap", "navList"):
                for label in section.descendants("text"):
                    self._translate(source, label)
        self._set_languages(source, contents, list(contents.descendants("navLabel", "docTitle")))

    def _translate(self, source: Source, element: Element) -> None:
        start, end = element.content_start, element.content_end
        content = content_of(source, element)
        if "<" in content:
            self._prose.leave(
                f"<{element.name}> holds more than text, and is not translated",
                source.line_at(start),
                content,
            )
        else:
            translate_tokens(source, list(tagged_tokens(source.text, start, end)))

    def _set_languages(self, source: Source, root: Element, translated: list[Element]) -> None:
        target = self._options.target
        for element in (root, *translated):
            tag = element.attributes.get("xml:lang")
            if tag and target and not names_target(tag, target):
                set_attribute(source, element, "xml:lang", target)
