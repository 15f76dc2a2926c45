"""Masked text: prose in which one private-use character, a slot, holds the place of each thing that is not.

A slot is an atom, which stands in the sentence as a word would, or a marker, which opens or closes a pair.
Its code point gives its kind and its number.
"""

from collections.abc import Mapping

import regex

_ATOM, _OPEN, _CLOSE = 0xF0000, 0x100000, 0x108000

# The insides of character classes.
SLOTS = "\U000f0000-\U0010ffff"
ATOMS = "\U000f0000-\U000fffff"
MARKERS = "\U00100000-\U0010ffff"
OPENS = "\U00100000-\U00107fff"
CLOSES = "\U00108000-\U0010ffff"

SLOT = regex.compile(f"[{SLOTS}]")
ATOM = regex.compile(f"[{ATOMS}]")
MARKER = regex.compile(f"[{MARKERS}]")

# What a model may be shown in an atom's place before an invented stand-in is tried: some text, or COUNT.
Hints = Mapping[str, str]
COUNT = "\0"  # any number will do


def atom(number: int) -> str:
    return chr(_ATOM + number)


def opening(number: int) -> str:
    return chr(_OPEN + number)


def closing(number: int) -> str:
    return chr(_CLOSE + number)


def is_opening(marker: str) -> bool:
    return _OPEN <= ord(marker) < _CLOSE


def fill(text: str, contents: Mapping[str, str]) -> str:
    """Put text in the place of the slots that `contents` names."""
    return SLOT.sub(lambda slot: contents.get(slot[0], slot[0]), text) if contents else text


class Hider:
    """Hides more of a masked sentence behind new atoms."""

    def __init__(self, text: str, hints: Hints) -> None:
        self.hints = dict(hints)
        self.contents: dict[str, str] = {}
        self._first = max(map(ord, [*ATOM.findall(text), *hints]), default=_ATOM - 1) + 1

    def hide(self, content: str, hint: str = "") -> str:
        slot = chr(self._first + len(self.contents))
        self.contents[slot] = content
        self.hints[slot] = hint
        return slot

    def join_neighbours(self, text: str) -> str:
        """Make one atom of each run of new ones, such as the words of a phrase in another script."""
        new = f"[{chr(self._first)}-\U000fffff]"
        return str(regex.sub(rf"{new}(?: ?{new})+", lambda run: self.hide(fill(run[0], self.contents)), text))
