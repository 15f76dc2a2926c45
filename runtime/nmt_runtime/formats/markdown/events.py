"""The Markdown parser's events, with offsets into the text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyromark

from nmt_runtime.formats.inline.splice import character_offsets
from nmt_runtime.formats.limits import check_depth

EMPHASIS_TAGS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
CONTINUATION = re.compile(r"(?:\r\n?|\n)[ \t>]*")

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_HEADING_ATTRIBUTES
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_GFM
)
# The parser takes the middle of "$5 now, the rest in US$" for a formula.
_BETWEEN_PRICES = re.compile(r"\d[\d.,]*+[kKM]?,? (?=.*?[A-Za-z]{3})[^\\^_={}\n*`\[<]*+")


class Event(NamedTuple):
    edge: str  # "Start", "End" or ""
    name: str
    details: Any
    start: int
    end: int


def with_line_feeds(text: str) -> str:
    """Old Mac line ends become line feeds, and every offset stays."""
    return re.sub(r"\r(?!\n)", "\n", text)


def parse_markdown(text: str, start: int = 0) -> Iterator[Event]:
    body = with_line_feeds(text[start:])  # the parser misreads code blocks with old Mac line ends
    offset = character_offsets(body.encode())
    depth = 0
    for event, place in pyromark.events_with_range(_without_prices(body), options=_OPTIONS):
        edge, (name, details) = "", _name_and_details(event)
        if name in ("Start", "End"):
            edge, (name, details) = name, _name_and_details(details)
            depth += 1 if edge == "Start" else -1
            check_depth(depth)
        elif name == "InlineMath" and _BETWEEN_PRICES.fullmatch(details):
            name = "Text"
        yield Event(edge, name, details, start + offset(place["start"]), start + offset(place["end"]))


def _without_prices(body: str) -> str:
    """With other punctuation for the dollar signs of "$5 or **$9**", so that they enclose no formula."""
    if "$" not in body:
        return body
    text = bytearray(body.encode())
    for event, place in pyromark.events_with_range(body, options=_OPTIONS):
        first, last = place["start"], place["end"] - 1
        if _name_and_details(event)[0] == "InlineMath" and any(
            text[first + side : first + side + 1].isdigit() and text[last + side : last + side + 1].isdigit()
            for side in (1, -1)
        ):
            text[first] = text[last] = ord("%")
    return text.decode()


def _name_and_details(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def normal_label(label: str) -> str:
    return " ".join(CONTINUATION.sub(" ", label).split()).casefold()


def markup_of(events: Iterable[Event]) -> Counter[tuple[str, str]]:
    """All that a translation must not change. Emphasis is the same whether signs or tags make it."""
    return Counter(filter(None, map(_identity, events)))


def _identity(event: Event) -> tuple[str, str] | None:
    edge, name, details, *_ = event
    if edge == "End" or name in ("Text", "SoftBreak"):
        return None
    if name == "InlineHtml":
        tag = re.split(r"[\s>]", details[1:], maxsplit=1)[0]
        return None if tag[:1] == "/" and tag[1:] in EMPHASIS_TAGS.values() else ("tag", tag)
    if name in EMPHASIS_TAGS or name == "HardBreak":
        return "tag", EMPHASIS_TAGS.get(name, "br")
    if name in ("Link", "Image"):
        return (
            (f"{name} label", normal_label(details["id"])) if details["id"] else (name, details["dest_url"])
        )
    if name == "FootnoteReference":
        return "note label", f"^{normal_label(details)}"
    # White space, quote signs and a table's backslashes depend on what a block is set in.
    return name, re.sub(r"[\s>\\]", "", str(details))
