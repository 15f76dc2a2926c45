"""The entries of a gettext catalogue, with the place of each field in the file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nmt_runtime.errors import InputError
from nmt_runtime.formats.inline.splice import Source

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"'
_STRINGS = re.compile(_STRING)
_LEXEME = re.compile(
    rf"\s*+(?:(?P<comment>#[^\r\n]*)|(?P<field>(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\[\d{{1,2}}\])?)"
    rf"(?:\s*+{_STRING})++)|(?P<junk>\S))"
)
_UNESCAPED = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = str.maketrans({sign: f"\\{letter}" for letter, sign in _UNESCAPED.items()})
_ESCAPE = re.compile(rb"\\(?:([0-3]?[0-7]{1,2})|x([0-9A-Fa-f]{1,2})|(.))")


class Field(NamedTuple):
    value: str
    start: int
    end: int


@dataclass(slots=True)
class Entry:
    comments: list[Field] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)

    @property
    def translations(self) -> list[Field]:
        return [found for keyword, found in self.fields.items() if keyword.startswith("msgstr")]

    @property
    def flag_lines(self) -> list[Field]:
        return [comment for comment in self.comments if comment.value.startswith("#,")]

    @property
    def flags(self) -> set[str]:
        return {flag.strip() for line in self.flag_lines for flag in line.value[2:].split(",")}

    @property
    def is_header(self) -> bool:
        return not self.fields["msgid"].value and "msgctxt" not in self.fields


def parse_entries(source: Source) -> Iterator[Entry]:
    entry = Entry()
    for match in _LEXEME.finditer(source.text, 0, len(source.text.rstrip())):
        keyword = match["keyword"]
        if match["junk"]:
            raise _broken(source, match.start("junk"), "expected a comment, or a keyword and a quoted string")
        if entry.translations and not (keyword or "").startswith("msgstr"):
            yield entry
            entry = Entry()
        if not keyword:
            entry.comments.append(Field(match["comment"], *match.span("comment")))
            if match["comment"].startswith("#~") and not match["comment"].startswith("#~|"):
                entry.comments.clear()  # those so far belonged to an obsolete entry
            continue
        if keyword in entry.fields or (keyword not in ("msgctxt", "msgid") and "msgid" not in entry.fields):
            raise _broken(source, match.start("field"), f"{keyword} is out of place")
        value = "".join(string[1:-1] for string in _STRINGS.findall(match["field"]))
        entry.fields[keyword] = Field(_unescape(value), *match.span("field"))
    if entry.translations:
        yield entry
    elif entry.fields:
        raise _broken(source, next(iter(entry.fields.values())).start, "the entry has no msgstr")


def write_field(keyword: str, value: str, newline: str) -> str:
    """One string for each line of the value, as gettext's own tools write it."""
    lines = [f'"{line.translate(_ESCAPES)}"' for line in re.findall(r"[^\n]*\n|[^\n]+", value)] or ['""']
    return f"{keyword} " + newline.join(lines if len(lines) == 1 else ['""', *lines])


def _unescape(value: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        if match[3]:
            letter = match[3].decode("latin-1")
            return _UNESCAPED.get(letter, letter).encode("latin-1")
        return bytes([int(match[1], 8) if match[1] else int(match[2], 16)])

    return _ESCAPE.sub(byte, value.encode()).decode(errors="replace") if "\\" in value else value


def _broken(source: Source, offset: int, problem: str) -> InputError:
    return InputError(f"line {source.line_at(offset)} is not valid PO: {problem}")
