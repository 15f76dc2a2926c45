"""Chooses the format of a file. A format's module is imported only when a file of its kind is read."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from nmt_runtime.errors import InputError
from nmt_runtime.formats import foreign, limits
from nmt_runtime.formats.document import Document, ReadOptions


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    module: str
    extensions: tuple[str, ...]
    zipped: bool = False

    def check_size(self, size: int) -> None:
        """Refuse a file that is too large. Call it before loading the file, to refuse it quickly."""
        limits.check_size(size, limits.MAX_ZIPPED_BYTES if self.zipped else limits.MAX_TEXT_BYTES, "the file")

    def check_content(self, head: bytes) -> None:
        """Refuse a file whose first bytes belong to another format, whatever it is called."""
        found = foreign.name_by_content(head)
        if found is None or (found == "XML" and self.name == "html"):
            return
        # Unless a zip starts by naming its type, its first bytes only hint at it: its reader knows better.
        if found.lower() == self.name or (self.zipped and found in ("zip", "DOCX", "Excel", "PowerPoint")):
            return
        if found.lower() in FORMAT_NAMES:
            raise InputError(f"the content is {found}, not {self.name}; pass --format {found.lower()}")
        raise foreign.refusal(found)

    def read(self, data: bytes, options: ReadOptions) -> Document:
        self.check_size(len(data))
        self.check_content(data)
        document: Document = import_module(f"nmt_runtime.formats.{self.module}").read(data, options)
        return document


_FORMATS = (
    Format("text", "plain.document", (".txt", ".text")),
    Format("markdown", "markdown.document", (".md", ".markdown", ".mdown", ".mkd")),
    Format("html", "html.page", (".html", ".htm", ".xhtml")),
    Format("srt", "subtitles.srt", (".srt",)),
    Format("vtt", "subtitles.vtt", (".vtt",)),
    Format("po", "messages.po", (".po", ".pot")),
    Format("json", "messages.json_locale", (".json", ".arb")),
    Format("docx", "office.docx", (".docx", ".docm", ".dotx"), zipped=True),
    Format("epub", "html.epub", (".epub",), zipped=True),
)
FORMAT_NAMES = tuple(format_.name for format_ in _FORMATS)
_BY_NAME = dict(zip(FORMAT_NAMES, _FORMATS, strict=True))
_BY_EXTENSION = {extension: format_ for format_ in _FORMATS for extension in format_.extensions}


def format_for(path: PurePath | str | None, name: str | None = None) -> Format:
    """The format called `name`, or else the one that the extension shows.

    Standard input (no path), and a file whose extension names no format, such as `news.en`, is plain text.
    """
    if name is not None:
        if name not in _BY_NAME:
            raise InputError(f"unknown format {name!r}; choose one of {', '.join(FORMAT_NAMES)}")
        return _BY_NAME[name]
    extension = PurePath(path or "").suffix.lower()
    if other := foreign.name_by_extension(extension):
        raise foreign.refusal(other)
    return _BY_EXTENSION.get(extension, _BY_NAME["text"])


def has_known_extension(path: PurePath) -> bool:
    """Whether the name alone says that the file can be translated."""
    return path.suffix.lower() in _BY_EXTENSION
