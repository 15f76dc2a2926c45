"""A corpus file as bytes or as lines, gzipped or not, without holding it in memory."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import StreamDecoder

CHUNK_BYTES = 1 << 20
MAX_LINE_CHARACTERS = 10_000_000
_ARCHIVES = (b"PK\x03\x04", b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf")


@contextmanager
def open_corpus(path: Path) -> Iterator[BufferedIOBase]:
    """Whatever goes wrong with the contents inside the block is reported with the file's name."""
    with path.open("rb") as file:
        try:
            head = file.peek(8)
            if head.startswith(_ARCHIVES):
                raise InputError("this is an archive or a spreadsheet: unpack it, or save it as CSV")
            yield gzip.GzipFile(fileobj=file) if head.startswith(b"\x1f\x8b") else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path} is damaged or was cut short: {error}") from error
        except InputError as error:
            # The trainer has no such option, since each file of a recipe would need its own.
            raise InputError(f"{path}: {error}".replace("give --encoding", "save it as UTF-8")) from error


def read_lines(path: Path, language: str | None = None) -> Iterator[str]:
    """`language` chooses the code page of a file that is not Unicode.

    A carriage return ends a line only where there are no line feeds: corpora have stray ones in sentences.
    """
    decoder, rest, end = StreamDecoder(ReadOptions(source=language, target=None)), "", ""
    with open_corpus(path) as file:
        while True:
            data = file.read(CHUNK_BYTES)
            text = rest + decoder.feed(data, final=not data)
            end = end or next((mark for mark in "\n\r" if mark in text), "")
            *lines, rest = text.split(end or "\n")
            yield from (line.removesuffix("\r") for line in lines)
            if len(rest) > MAX_LINE_CHARACTERS:
                raise InputError(f"a line is over {MAX_LINE_CHARACTERS:,} characters long")
            if not data:
                break
    if rest:
        yield rest


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
