"""JSON locale files: string values are translated, and keys, order and layout are kept."""

import json
import re
from collections.abc import Iterator
from functools import partial

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.inline.splice import Output, Prose, Source, text_document
from nmt_runtime.formats.inline.tokens import has_letters
from nmt_runtime.formats.limits import check_depth
from nmt_runtime.formats.locales import names_target
from nmt_runtime.formats.messages.icu import BrokenMessageError, IcuMessage
from nmt_runtime.languages.plurals import rule_for
from nmt_runtime.passage import Flag

# The closing quote is optional so that a broken file is still scanned once only.
_LEXEME = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+"?)(?P<key>\s*+:)?|[\[\]{}]', re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_LANGUAGE_KEYS = ("@@locale", "locale", "lang", "language")
_LANGUAGE_TAG = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})*")


def read(data: bytes, options: ReadOptions) -> Document:
    source = Source(decode(data, options), Prose())
    values = list(_string_values(source.text))
    _check_syntax(source.text)
    for keys, start, end in values:
        value = json.loads(source.text[start:end])
        if keys and keys[-1] in _LANGUAGE_KEYS and _LANGUAGE_TAG.fullmatch(value):
            if keys == ("@@locale",) and options.target and not names_target(value, options.target):
                source.edit(start, end, json.dumps(options.target.replace("-", "_")))
        elif has_letters(value) and not _is_metadata(keys):
            message = Source(value, source.prose, source.line_at(start))
            _read_message(message, options.target)
            source.edit(start, end, partial(_write_value, message))
    return text_document(source, data)


def _check_syntax(text: str) -> None:
    try:
        json.loads(text if text.strip() else "{}", parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None


def _string_values(text: str) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Each string that is no key, with the keys that lead to it, as they are written."""
    keys: list[str] = []
    for match in _LEXEME.finditer(text):
        if match["key"]:
            keys[-1:] = [match["string"][1:-1]]
        elif match["string"]:
            yield tuple(keys), *match.span()
        elif match[0] in "[{":
            keys.append("")
            check_depth(len(keys))
        else:
            del keys[-1:]


def _is_metadata(keys: tuple[str, ...]) -> bool:
    """Flutter's `@key` notes, a schema's address, and the placeholders of a browser extension's message."""
    if keys and (keys[0].startswith("@") or keys[0] == "$schema"):
        return True
    return len(keys) == 4 and keys[1] == "placeholders" and keys[3] in ("content", "example")


def _read_message(message: Source, target: str | None) -> None:
    icu = IcuMessage(message)
    line = message.line_at(0)
    try:
        icu.read()
    except BrokenMessageError:
        message.prose.leave("the braces of a plural or select do not match", line, message.text)
        return
    rule = rule_for(target)
    if (
        rule
        and len(rule.counts) > 2
        and any(not found & {"zero", "two", "few"} for found in icu.plural_selectors)
    ):
        reason = f"the target has {len(rule.counts)} plural forms, and this message needs branches for them"
        message.prose.flags.append(Flag("plural", reason, line, message.text[:200]))


def _write_value(message: Source, output: Output) -> str | None:
    value = message.copy(output)
    if value == message.text:
        return None
    return json.dumps(value, ensure_ascii=_SURROGATE.search(value) is not None)
