"""Models take quoted words for a title, and copy them. This finds such copies, to be translated alone."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from nmt_runtime.languages import Pattern

_STRETCH = Pattern(r'(?:^|["“”„«»])[\s,:]*+([^"“”„«»]*)')  # up to the next mark, which may be missing
_LOOSE_END = " \u00a0\u202f,:."  # languages put these on different sides of a mark


class Copy(NamedTuple):
    words: str  # of the source
    start: int  # in the output
    end: int


def copied_stretches(source: str, output: str, is_copy: Callable[[str, str], bool]) -> list[Copy]:
    """The stretches between quotation marks that came through untranslated.

    There are none if the marks do not match, or if a copy runs past one: its grammar would fall apart.
    """
    ours, theirs = list(_STRETCH.finditer(source)), list(_STRETCH.finditer(output))
    if len(ours) != len(theirs) or len(ours) == 1:
        return []
    copied = [is_copy(one[1], other[1]) for one, other in zip(ours, theirs, strict=True)]
    if any(map(all, pairwise(copied))):
        return []
    return [
        Copy(one[1].rstrip(" ,:"), other.start(1), other.start(1) + len(trimmed(other[1])))
        for one, other, chosen in zip(ours, theirs, copied, strict=True)
        if chosen
    ]


def trimmed(stretch: str) -> str:
    return stretch.rstrip(_LOOSE_END)
