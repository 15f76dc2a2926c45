"""HTML and XML as a tree that knows where each node lies in its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_TAG_NAME = re.compile(r"</?([^\s/>]+)")


class Leaf(NamedTuple):
    kind: Literal["text", "comment", "other"]
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Element:
    name: str
    attributes: dict[str, str]
    start: int
    content_start: int
    content_end: int  # equal to `end` where there is no end tag
    end: int
    children: list["Element | Leaf"] = field(default_factory=list)

    def elements(self) -> Iterator["Element"]:
        return (child for child in self.children if isinstance(child, Element))

    def child(self, name: str) -> "Element | None":
        return next((element for element in self.elements() if element.name == name), None)

    def descendants(self, *names: str) -> Iterator["Element"]:
        """In document order; all of them if no name is given."""
        pending = list(self.elements())[::-1]
        while pending:
            element = pending.pop()
            if not names or element.name in names:
                yield element
            pending += list(element.elements())[::-1]


def tag_name(text: str, start: int) -> re.Match[str]:
    match = _TAG_NAME.match(text, start)
    assert match, "an element starts with a tag"
    return match


def attribute_values(text: str, element: Element) -> dict[str, tuple[int, int]]:
    """Where the value of each attribute lies, with its quotes. Parsers tell only where the tag does."""
    matches = _ATTRIBUTE.finditer(text, tag_name(text, element.start).end(), element.content_start)
    return {match[1].lower(): match.span(2) for match in reversed(list(matches)) if match[2]}
