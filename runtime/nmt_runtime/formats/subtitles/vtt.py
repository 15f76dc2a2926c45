"""WebVTT subtitles. The header, notes, styles, regions, ids, timings and settings are never rewritten."""

import html
import re
from functools import partial
from itertools import pairwise

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.inline.splice import Prose, Source, text_document
from nmt_runtime.formats.inline.tokens import has_letters
from nmt_runtime.formats.subtitles.cues import TIMING, Cue, Dialect, cue_after, translate_cues

_BLOCK = re.compile(r"(?:[^\r\n]++(?:\r\n?|\n)?+)++")
_ID = re.compile(r"(?<=[\r\n])[ \t]++(?:\r\n?|\n)[^\r\n]*+(?:\r\n?|\n)?\Z")
_NOT_A_CUE = re.compile(r"\s*(?:WEBVTT|NOTE|STYLE|REGION)\b")


def read(data: bytes, options: ReadOptions) -> Document:
    source = Source(decode(data, options), Prose())
    if source.text.strip() and not source.text.lstrip().startswith("WEBVTT"):
        raise InputError("this is not a WebVTT file: it does not start with WEBVTT")
    cues = [cue for block in _BLOCK.finditer(source.text) for cue in _cues(source, *block.span())]
    translate_cues(source, cues, Dialect(html.unescape, partial(html.escape, quote=False)))
    return text_document(source, data)


def _cues(source: Source, start: int, end: int) -> list[Cue]:
    """A block is one cue, unless the blank line after it is missing or holds spaces."""
    text = source.text
    if text.startswith("NOTE", start):
        return []
    timings = list(TIMING.finditer(text, start, end))
    if not timings and not _NOT_A_CUE.match(text, start) and has_letters(text[start:end]):
        source.prose.leave(
            "text outside any cue is not translated", source.line_at(start), text[start:end].strip()
        )
    ends = []
    for previous, timing in pairwise(timings):
        cue_id = _ID.search(text, previous.end(), timing.start())
        ends.append(cue_id.start() if cue_id else timing.start())
    return [cue_after(timing, stop) for timing, stop in zip(timings, [*ends, end], strict=False)]
