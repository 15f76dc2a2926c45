"""Finds the place in a translation for what was taken out of its source: line ends, cue ends, bookmarks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from nmt_runtime.languages.scripts import CLOSERS, SCRIPT_STOPS, STOPS

# Stand for markup in a flattened passage. Neither a source nor a translation keeps control characters.
OPEN, CLOSE, ATOM = "\x01", "\x02", "\x03"

Gap = tuple[int, int]  # the white space that a line end replaces; empty in scripts that have none

_UNSPACED = "\u0e01-\u0e2e\u3041-\u30ff\u3400-\u9fff"
# French spaces its stops and its thousands, and no line may end there.
BOUND_SPACE = r"(?:(?<=«) | (?=[!?:;»%](?![\w)(]))|(?<=\d) (?=\d{3}(?!\d)))"
# A line that began with a dash would read as a list item or a new speaker.
_SPACE = re.compile(rf"(?<=[^ ])(?!{BOUND_SPACE}) ++(?![-–—:]|\Z)")
_GAP = re.compile(rf"{_SPACE.pattern}|(?<=[{_UNSPACED}、。，！？])(?=[{_UNSPACED}])")
_SENTENCE_END = re.compile(rf"[{STOPS}][{CLOSERS}{CLOSE}]{{0,4}}(?= |\Z)|[{SCRIPT_STOPS}]")
_PAUSES = frozenset(f"{STOPS},;:،、，")
_PAUSE_REACH = 14  # how many characters a line end will move in order to follow punctuation


def gaps_in(text: str, *, spaces_only: bool = False) -> list[Gap]:
    return [match.span() for match in (_SPACE if spaces_only else _GAP).finditer(text)]


def follows_pause(text: str, position: int) -> bool:
    return text[max(position - 4, 0) : position].rstrip(f"{CLOSE}\"'”’»)")[-1:] in _PAUSES


def carry_over(source: str, positions: Sequence[int], target: str) -> list[float]:
    """Where positions of the source fall in the target: in the same sentence, if both have as many."""
    before, after = ([m.end() for m in _SENTENCE_END.finditer(text.rstrip())] for text in (source, target))
    before, after = [end for end in before if end < len(source)], [end for end in after if end < len(target)]
    if len(before) != len(after):
        before = after = []
    before, after = [0, *before, len(source)], [0, *after, len(target)]
    carried = []
    for position in positions:
        sentence = min(bisect_right(before, position), len(before) - 1)
        share = (position - before[sentence - 1]) / max(before[sentence] - before[sentence - 1], 1)
        carried.append(after[sentence - 1] + share * (after[sentence] - after[sentence - 1]))
    return carried


def nearest(text: str, gaps: Sequence[Gap], ideal: float, *, pause: bool) -> int:
    """The index of the gap to use. With `pause`, one that follows punctuation is worth a short detour."""
    middle = bisect_left(gaps, (ideal,))

    def distance(index: int) -> float:
        start = gaps[index][0]
        return abs(start - ideal) - (_PAUSE_REACH if pause and follows_pause(text, start) else 0)

    return min(range(max(middle - 5, 0), min(middle + 5, len(gaps))), key=distance)


def share_out(text: str, gaps: Sequence[Gap], wishes: Sequence[tuple[float, bool]]) -> list[Gap]:
    """A gap of its own, in order, for each wish (position, after a pause), for as long as gaps last."""
    wishes = wishes[: len(gaps)]
    chosen: list[Gap] = []
    index = -1
    for number, (ideal, pause) in enumerate(wishes):
        latest = len(gaps) - (len(wishes) - number)
        index = min(max(nearest(text, gaps, ideal, pause=pause), index + 1), latest)
        chosen.append(gaps[index])
    return chosen
