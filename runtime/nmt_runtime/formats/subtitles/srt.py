"""SubRip subtitles. Numbers and timings are never rewritten."""

import re

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.inline.splice import Prose, Source, text_document
from nmt_runtime.formats.inline.tokens import has_letters
from nmt_runtime.formats.subtitles.cues import TIMING, Dialect, cue_after, translate_cues

_CUE_NUMBER = re.compile(r"(?<![^\r\n])[ \t\ufeff]*\d+[ \t]*(?:\r\n?|\n)\Z")
_BROKEN_TIMING = re.compile(r"(?<![^\r\n])[ \t]*+\d[^\r\n]{0,30}-->")
_SYNTAX = re.compile(r"-{2,9}>|<(?=[A-Za-z/])|\{(?=\\|\Z)")


def read(data: bytes, options: ReadOptions) -> Document:
    source = Source(decode(data, options), Prose())
    text = source.text
    timings = list(TIMING.finditer(text))
    for line in _BROKEN_TIMING.finditer(text):
        if not TIMING.match(text, line.start()):
            number = source.line_at(line.start())
            raise InputError(f"line {number} is not a timing such as 00:01:04,250 --> 00:01:06,000")
    if not timings and text.strip():
        raise InputError(
            "this is not an SRT file: no line has a timing such as 00:01:04,250 --> 00:01:06,000"
        )
    if timings and has_letters(preamble := text[: timings[0].start()]):
        source.prose.leave("text before the first cue is not translated", 1, preamble.strip())
    ends = [_end_before(text, timing.start()) for timing in timings[1:]] + [len(text)]
    cues = [cue_after(timing, end) for timing, end in zip(timings, ends, strict=False)]
    translate_cues(source, cues, Dialect(str, _escape))
    return text_document(source, data)


def _end_before(text: str, timing: int) -> int:
    number = _CUE_NUMBER.search(text, max(timing - 30, 0), timing)
    return number.start() if number else timing


def _escape(text: str) -> str:
    """SRT has no escapes, so what would be read as a timing or a tag is written with look-alikes."""
    return _SYNTAX.sub(lambda match: {"-": "→", "<": "‹", "{": "｛"}[match[0][0]], text)
