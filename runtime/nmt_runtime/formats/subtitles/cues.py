"""Subtitle cues: a sentence that spans several is translated whole, shared out again and rewrapped."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import regex

from nmt_runtime.formats.inline import placing
from nmt_runtime.formats.inline.spans import Item, flatten, weave
from nmt_runtime.formats.inline.splice import LINE_END, Output, Slot, Source
from nmt_runtime.formats.inline.tokens import COLOUR_CODE, Token, partners, runs, text_tokens, words_of
from nmt_runtime.formats.plain.lines import display_width
from nmt_runtime.languages.scripts import CLOSERS, STOPS

LINE_WIDTH = 42  # the usual limit of subtitling guides
_WIDEST_LINE = 50  # a third line is worse than two that are a little long
_LONGEST_PAUSE = 3.0  # seconds between two cues of one sentence
_MOST_PIECES = 6  # captions without punctuation would otherwise be one sentence

_TIME = r"(\d{1,4}:\d\d?(?::\d\d?)?)(?:[,.:](\d{1,3}))?"
TIMING = re.compile(rf"(?<![^\r\n])[ \t]*+{_TIME}[ \t]*-{{1,2}} ?>[ \t]*{_TIME}[^\r\n]*(?:\r\n?|\n)?")

_LINE_START = r"(?<![^\r\n])(?:<[^<>\n]{1,80}>|\{\\[^{}\n]{1,80}\}| ){0,4}"
_LABEL = r"\p{Lu}[\p{Lu}\d .]{1,20}"
_KEPT = regex.compile(
    r"(?P<mark>\{\\[^{}\n]{0,200}\}|<\d[\d:.]{1,15}>|<rt>[^<]{0,200}</rt>|&lrm;|&rlm;)"
    r"|(?P<open><[A-Za-z][^<>\r\n]{0,200}>)|(?P<close></[A-Za-z][^<>\r\n]{0,200}>)"
    rf"|(?P<aside>{COLOUR_CODE})"  # whose bracket is no sound's
    # Changes of speaker, the signs around sounds and songs, and blank lines.
    rf"|(?P<cut>(?=[-–—>&(])(?<={_LINE_START})(?:[-–—]+(?!\d)|>>|&gt;&gt;|\((?=[^()]{{1,80}}\)))"
    rf"|(?=\))(?<={_LINE_START}\([^()]{{1,80}})\)|(?<=[.!?] )-(?= )|[\[\]♪♫]"
    # A speaker's name. Where the speech is in capitals too, these may be its first words.
    rf"|(?=\p{{Lu}}{{2}})(?<={_LINE_START}(?:- ?)?)\p{{Lu}}{{2,20}}+"
    rf"(?:\.? [\p{{Lu}}\d]{{1,20}}+)?:(?=\s[^\r\n]{{0,40}}\p{{Ll}})"
    rf"|(?=:\s)(?<={_LINE_START}(?:- ?)?{_LABEL}):|\r?\n(?={_LABEL}:\s|[ \t]{{0,9}}\r?\n))"
)
_VOICE = re.compile(r"<v[ .]")
_FINISHED = re.compile(rf"[{STOPS}♪][{CLOSERS}]{{0,2}}\Z")
_TRAILING_DOTS = re.compile(r"(?:\.\.\.|…)\Z")
_LEADING_DOTS = re.compile(r"(?:\.\.\.|…) ?")


class Cue(NamedTuple):
    appears: float
    disappears: float
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Dialect:
    unescape: Callable[[str], str]
    escape: Callable[[str], str]


class _Piece(NamedTuple):
    """What one speaker says in one cue, without the tags that wrap all of it."""

    tokens: list[Token]
    cue: Cue
    voice: str
    follows_cut: bool
    precedes_cut: bool


def cue_after(timing: re.Match[str], end: int) -> Cue:
    def seconds(clock: str, fraction: str | None) -> float:
        whole = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
        return float(f"{whole}.{fraction or 0}")

    return Cue(
        seconds(*timing.group(1, 2)), seconds(*timing.group(3, 4)), timing.end(), max(end, timing.end())
    )


def translate_cues(source: Source, cues: Sequence[Cue], dialect: Dialect) -> None:
    pieces = [piece for cue in cues for piece in _pieces(source.text, cue, dialect)]
    for group in _sentences(pieces):
        tokens = _join(group)
        slot = source.prose.add(tokens, source.line_at(tokens[0].start))
        shapes = [_shape(source.text, piece) for piece in group]
        source.edit(slot.span.start, slot.span.end, partial(_write, source, dialect, slot, shapes))


def _pieces(text: str, cue: Cue, dialect: Dialect) -> Iterator[_Piece]:
    end = cue.start + len(text[cue.start : cue.end].rstrip())
    tokens = list(text_tokens(text, cue.start, end, _KEPT, dialect.unescape))
    for index in range(1, len(tokens) - 1):
        # Lines that each have their own tags keep them. An end tag without a partner parts the two.
        if [token.kind for token in tokens[index - 1 : index + 2]] == ["close", "wrap", "open"]:
            tokens[index] = tokens[index]._replace(kind="close", text="")
    cut_starts = {token.end for token in tokens if token.kind == "cut"}
    ahead = iter(tokens)
    voice = ""
    found = list(runs(tokens))
    for run in found:
        follows_cut = False
        for token in ahead:
            if token.end > run[0].start:
                break
            follows_cut = follows_cut or token.kind == "cut"
            voice = text[token.start : token.end] if _VOICE.match(text, token.start) else voice
        yield _Piece(
            run, cue, voice, follows_cut, run is found[-1] and max(cut_starts, default=0) > run[-1].end
        )


def _sentences(pieces: Sequence[_Piece]) -> Iterator[list[_Piece]]:
    # Where stops are rare, as in song lyrics, a missing one says nothing, and a capital starts a sentence.
    is_punctuated = sum(bool(_FINISHED.search(words_of(piece.tokens)[-4:])) for piece in pieces) * 4 >= len(
        pieces
    )
    group: list[_Piece] = []
    for piece in pieces:
        if group and (len(group) == _MOST_PIECES or not _continues(group[-1], piece, is_punctuated)):
            yield group
            group = []
        group.append(piece)
    if group:
        yield group


def _continues(first: _Piece, second: _Piece, is_punctuated: bool) -> bool:
    if first.precedes_cut or second.follows_cut or first.voice != second.voice:
        return False
    if first.cue != second.cue and not -0.5 <= second.cue.appears - first.cue.disappears <= _LONGEST_PAUSE:
        return False
    before, after = words_of(first.tokens), words_of(second.tokens)
    if _TRAILING_DOTS.search(before[-3:]):
        return after[0].islower() or _LEADING_DOTS.match(after) is not None
    if _FINISHED.search(before[-4:]):
        return after[0].islower() or re.search(r"\b(?:Mrs?|Ms|Dr|Prof)\.\Z", before[-6:]) is not None
    if not after[0].isupper() or before.endswith(","):
        return True
    return is_punctuated and before.isupper() == after.isupper()  # a sign on screen is in capitals


def _join(group: Sequence[_Piece]) -> list[Token]:
    """One run, with a break for all that lies between two pieces: tags, dots, ids and timings."""
    joined: list[Token] = []
    for piece in group:
        tokens = [token._replace(kind="space") if token.kind == "wrap" else token for token in piece.tokens]
        if joined:
            last, first = joined[-1], tokens[0]
            if last.kind == "text" and (dots := _TRAILING_DOTS.search(last.text, len(last.text) - 3)):
                joined[-1] = last._replace(end=last.end - len(dots[0]), text=last.text[: dots.start()])
            if first.kind == "text" and (dots := _LEADING_DOTS.match(first.text)):
                tokens[0] = first._replace(start=first.start + dots.end(), text=first.text[dots.end() :])
            joined.append(Token("break", joined[-1].end, tokens[0].start, "cue"))
        joined += tokens
    return joined


class _Shape(NamedTuple):
    lines: int
    is_whole_cue: bool


def _shape(text: str, piece: _Piece) -> _Shape:
    start, end = piece.tokens[0].start, piece.tokens[-1].end
    others = (
        text[max(piece.cue.start, start - 400) : start],
        text[end : min(piece.cue.end, end + 400)].rstrip(),
    )
    return _Shape(len(LINE_END.findall(text, start, end)) + 1, not any(map(LINE_END.search, others)))


def _write(
    source: Source, dialect: Dialect, slot: Slot, shapes: Sequence[_Shape], output: Output
) -> str | None:
    items = output.items(slot)
    if items is None:
        return None
    written = []
    for (share, boundary), shape in zip(_shares(items), shapes, strict=True):
        lines = _wrap(share, shape)
        written.append(source.newline.join(source.join(output, line, dialect.escape) for line in lines))
        written.append(source.text[boundary.start : boundary.end])
    return "".join(written)


def _shares(items: Sequence[Item]) -> Iterator[tuple[list[Item], Token]]:
    """Each piece's items and the boundary after it. A tag that spans one is closed and opened again."""
    closing = _closing_tokens(items)
    opened: list[Token] = []
    share: list[Item] = []
    previous: list[Item] = []
    for item in [*items, Token("break", 0, 0, "cue")]:
        if isinstance(item, Token) and item.kind == "break" and item.text == "cue":
            share += [closing[token] for token in reversed(opened)]
            # With fewer words than cues, the last words stay on screen: an empty cue is dropped by players.
            previous = share if flatten(share).strip(f" {placing.OPEN}{placing.CLOSE}") else previous
            yield previous, item
            share = list(opened)
            continue
        share.append(item)
        if isinstance(item, Token) and item.kind in ("open", "close"):
            opened = [*opened, item] if item.kind == "open" else opened[:-1]


def _closing_tokens(items: Sequence[Item]) -> dict[Token, Token]:
    tokens = [item for item in items if isinstance(item, Token)]
    return {tokens[first]: tokens[last] for first, last in partners(tokens).items()}


def _wrap(items: Sequence[Item], shape: _Shape) -> list[list[Item]]:
    """Lines of even length: as many as the source had, and more where they would be too wide."""
    flat = flatten(items)
    width = display_width("".join(item for item in items if isinstance(item, str)))
    needed = max(math.ceil(width / _WIDEST_LINE), 2 if shape.is_whole_cue and width > LINE_WIDTH else 1)
    count = max(needed, min(shape.lines, math.ceil(width / 12)))
    # Punctuation is worth a detour only while both lines stay within the limit.
    wishes = [(len(flat) * line / count, width <= count * (LINE_WIDTH - 14)) for line in range(1, count)]
    line_end = Token("wrap", 0, 0)
    gaps = placing.share_out(flat, placing.gaps_in(flat), wishes)
    lines: list[list[Item]] = [[]]
    for item in weave(
        flat, (item for item in items if isinstance(item, Token)), [(gap, line_end) for gap in gaps]
    ):
        if item is line_end:
            lines.append([])
        else:
            lines[-1].append(item)
    return lines
