"""Bytes to text: UTF-8, UTF-16 or the source language's Windows code page."""

import codecs
import re

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.languages import get_language, known_tags

# Text may hold tabs, page breaks, bells, backspaces, colour codes and separators, but hardly ever these.
_BINARY = re.compile("[\x00-\x06\x0e-\x19]")
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_LONGEST_WAIT = 1 << 16  # bytes held back for the end of a line


def decode(data: bytes, options: ReadOptions) -> str:
    """The text, without a byte order mark and with its line ends untouched."""
    return StreamDecoder(options).feed(data, final=True)


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}: try utf-8, utf-16 or cp1252") from None
    return name


class StreamDecoder:
    """Decodes a file piece by piece. The first piece that is not plain ASCII settles the encoding."""

    def __init__(self, options: ReadOptions) -> None:
        self._source = options.source
        self._encoding = options.encoding and check_encoding(options.encoding)
        self._decoder: codecs.IncrementalDecoder | None = None
        self._held = b""
        self._line = 1
        self._started = False

    def feed(self, data: bytes, *, final: bool = False) -> str:
        data, self._held = self._held + data, b""
        if not self._encoding and not (data.isascii() and b"\0" not in data):
            sample = data if final else _whole_characters(data)
            if not final and sample.isascii() and b"\0" not in sample:
                data, self._held = sample, data[len(sample) :]
            else:
                self._encoding = _choose_encoding(sample, self._source)
        text = self._decode(data, final) if self._encoding else data.decode("ascii")
        if "\0" in text or len(_BINARY.findall(text)) > 2 + len(text) // 100:
            raise InputError("this is a binary file, not text")
        if text and not self._started:
            text, self._started = text.removeprefix("\ufeff"), True
        self._line += text.count("\n")
        return text

    def _decode(self, data: bytes, final: bool) -> str:
        self._decoder = self._decoder or codecs.getincrementaldecoder(str(self._encoding))()
        try:
            return self._decoder.decode(data, final)
        except UnicodeError as error:
            line = self._line + data.count(b"\n", 0, getattr(error, "start", 0))
            name = str(self._encoding).replace("_", "-")
            raise InputError(f"line {line} is not valid {name}: mend it, or give --encoding") from None


def _whole_characters(data: bytes) -> bytes:
    """The start of an unfinished stream, cut where no character can be."""
    if b"\0" in data:
        return data[: len(data) // 4 * 4]
    end = data.rfind(b"\n") + 1
    return data[:end] if len(data) - end < _LONGEST_WAIT else data[: data.rfind(b" ") + 1] or data


def _choose_encoding(data: bytes, source: str | None) -> str:
    if b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        candidates, problem = _WIDE_ENCODINGS, "this is a binary file, not text"
    elif _is_mostly_utf8(data):
        return "utf_8"
    else:
        # Until the language is known any code page will do: the file is read again afterwards.
        candidates = sorted(
            {get_language(tag).code_page for tag in ([source] if source else known_tags())} - {""}
        )
        problem = "this is not text in UTF-8, UTF-16 or the language's Windows code page: give --encoding"
    from charset_normalizer import from_bytes

    # The candidates are few, so a text full of symbols need not look tidy to be accepted.
    best = from_bytes(data, cp_isolation=candidates, threshold=0.5).best() if candidates else None
    if best is None:
        raise InputError(problem)
    return best.encoding


def _is_mostly_utf8(data: bytes) -> bool:
    """UTF-8 with a damaged byte must be refused as such: a code page would quietly garble all of it."""
    text = data.decode("utf-8", "ignore")
    damaged = len(data) - len(text.encode())
    return len(text) - len(text.encode("ascii", "ignore")) >= damaged
