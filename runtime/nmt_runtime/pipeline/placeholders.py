"""Masked text: prose in which one private-use character, a placeholder, stands for each thing that is not.

A placeholder is an atom, which stands in the sentence as a word would, or an inline tag, which opens or
closes a pair round some words. Its code point gives its kind and its number.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from nmt_runtime.passage import Markup, Parts, plain_text

_ATOM, _OPEN, _CLOSE, _NUMBERS = 0xF0000, 0x100000, 0x108000, 0x8000

# The insides of character classes.
PLACEHOLDERS = "\U000f0000-\U0010ffff"
ATOMS = "\U000f0000-\U000fffff"
TAGS = "\U00100000-\U0010ffff"
CLOSES = "\U00108000-\U0010ffff"

PLACEHOLDER = re.compile(f"[{PLACEHOLDERS}]")
ATOM = re.compile(f"[{ATOMS}]")
TAG = re.compile(f"[{TAGS}]")

# In a whole passage a placeholder's character gives only its role, since there may be too many to number.
THING, ORNAMENT, OPEN, CLOSE = map(chr, (_ATOM, _ATOM + 1, _OPEN, _CLOSE))
COUNT = "\0"  # the hint that any number will do


class Placeholder(Struct, frozen=True):
    role: str = THING
    source: Parts = ()  # none if it was hidden for one model alone
    result: Parts = ()  # the source, but for the glossary's terms
    hint: str = ""  # what a model may be shown in its place, before an invented stand-in is tried
    is_term: bool = False
    is_address: bool = False  # a word that touched it would be read as part of it


Edit = tuple[int, int, Placeholder]


class Segment(Struct):
    """Masked text, and what its placeholders stand for.

    A passage has its placeholders in order, with "\\n" for each soft wrap. A sentence is `numbered`, and then
    a placeholder's number is its index, wherever a translation moves it.
    """

    text: str
    placeholders: tuple[Placeholder, ...] = ()
    line: int = 1

    def masked(self, edits: Iterable[Edit]) -> "Segment":
        """The passage with each placeholder in the place of its range, which becomes its source."""
        text, placeholders, position = [], list[Placeholder](), 0
        remaining = iter(self.placeholders)
        for start, end, placeholder in edits:
            before = self.text[position:start]
            placeholders += take(before, remaining).placeholders
            hidden = take(self.text[start:end], remaining)
            placeholders.append(
                replace(placeholder, source=hidden.source, result=placeholder.result or hidden.result)
            )
            text += [before, placeholder.role]
            position = end
        return Segment("".join(text) + self.text[position:], (*placeholders, *remaining)) if text else self

    @property
    def source(self) -> Parts:
        return _interleaved(self.text, [each.source for each in self.placeholders])

    @property
    def result(self) -> Parts:
        return _interleaved(self.text, [each.result for each in self.placeholders])

    def numbered(self) -> "Segment":
        """A sentence of a passage, on one line."""
        text, numbers = self.text.replace("\n", " "), count()
        if self.placeholders:
            text = PLACEHOLDER.sub(
                lambda role: chr(ord(role[0]) // _NUMBERS * _NUMBERS + next(numbers)), text
            )
        return Segment(text, self.placeholders, self.line)

    def __getitem__(self, character: str) -> Placeholder:
        return self.placeholders[ord(character) % _NUMBERS]

    def with_text(self, text: str) -> "Segment":
        """A piece, another wording or a translation of this sentence."""
        return Segment(text, self.placeholders, self.line)

    def hide(self, content: str, hint: str = "") -> str:
        """Add an atom for some text, and return its character. Use it on a copy from `with_text`."""
        self.placeholders += (Placeholder(result=(content,), hint=hint),)
        return atom(len(self.placeholders) - 1)

    def hidden_since(self, earlier: "Segment") -> dict[str, str]:
        """What `hide` has added to a copy of the earlier segment."""
        added = range(len(earlier.placeholders), len(self.placeholders))
        return {atom(number): plain_text(self.placeholders[number].result) for number in added}

    def join_neighbours(self, text: str) -> str:
        """Make one atom of each run that `hide` added, such as the words of a phrase in another script."""
        added = {
            atom(n): plain_text(each.result) for n, each in enumerate(self.placeholders) if not each.source
        }
        if len(added) < 2:
            return text
        new = f"[{min(added)}-{max(added)}]"
        return re.sub(f"{new}(?: ?{new})+", lambda run: self.hide(fill(run[0], added)), text)


def take(text: str, placeholders: Iterator[Placeholder], line: int = 1) -> Segment:
    """The next stretch of a passage, with as many of its placeholders as the text has."""
    return Segment(
        text, () if text.isascii() else tuple(next(placeholders) for _ in PLACEHOLDER.findall(text)), line
    )


def _interleaved(text: str, contents: list[Parts]) -> Parts:
    if not contents:
        return (text,) if text else ()
    first, *rest = PLACEHOLDER.split(text)
    parts: list[str | Markup] = [first]
    for content, after in zip(contents, rest, strict=True):
        parts += [*content, after]
    return tuple(filter(None, parts))


def atom(number: int) -> str:
    return chr(_ATOM + number)


def fill(text: str, contents: Mapping[str, str]) -> str:
    """Put text in the place of the placeholders that `contents` names."""
    return PLACEHOLDER.sub(lambda found: contents.get(found[0], found[0]), text) if contents else text


@dataclass(slots=True, eq=False)
class Pair:
    """Two inline tags, and where their words lie in the text without tags.

    It lacks its opening tag, or its closing one, where it runs on into another sentence.
    """

    opening: str
    closing: str
    start: int
    end: int
    children: list["Pair"] = field(default_factory=list)

    def descendants(self) -> Iterator["Pair"]:
        waiting = self.children[::-1]  # tags that are typed in text may nest deeper than calls can
        while waiting:
            yield (pair := waiting.pop())
            waiting += pair.children[::-1]


def nest(text: str) -> Pair:
    """The text as a pair without tags, which holds all the others. A closing tag ends the latest one."""
    tags = list(TAG.finditer(text))
    stack = [Pair("", "", 0, len(text) - len(tags))]
    for earlier, tag in enumerate(tags):
        offset = tag.start() - earlier
        if tag[0] < CLOSE:
            stack.append(Pair(tag[0], "", offset, stack[0].end))
            stack[-2].children.append(stack[-1])
        elif len(stack) > 1:
            stack[-1].closing, stack[-1].end = tag[0], offset
            stack.pop()
        else:
            stack[0].children = [Pair("", tag[0], 0, offset, stack[0].children)]
    return stack[0]
