"""Running text as a flat list of tokens, and the runs of it that are each translated as one."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, cast

from nmt_runtime.formats.limits import check_depth
from nmt_runtime.languages.scripts import CLOSERS, STOPS
from nmt_runtime.pipeline.protect.opaque import find_blocks, find_opaque

Kind = Literal[
    "text",  # words, with no white space at either end
    "space",
    "wrap",  # a line end that only keeps the source narrow
    "break",  # a line end that the reader sees
    "open",
    "close",
    "atom",  # stands in the sentence as a word does: code, a placeholder
    "aside",  # an atom, unless it follows punctuation or starts or ends the run: a footnote sign, an icon
    "mark",  # no part of the sentence: a comment, a bookmark
    "cut",  # no sentence runs across it
]


class Token(NamedTuple):
    kind: Kind
    start: int
    end: int
    # Unescaped for "text" and "space". For "open" and "close", the name that pairs them. For a
    # placeholder, how it is written, which tells the translator whether it stands for a number.
    text: str = ""


LINK = "a"  # the name of a link's two ends, in every format
BOLD = "b"
COLOUR_CODE = r"\x1b\[[\d;]{0,30}[A-Za-z]"  # of a terminal

# No translation may write a control code, so those of the source must be tokens to survive.
_PIECE = re.compile(
    rf"(?P<space>[ \t\r\n\f]+)|(?P<control>{COLOUR_CODE}|[\x00-\x1f\x7f])"
    r"|[^\x00- \x7f]+(?: +[^\x00- \x7f]+)*+"
)
_LETTER = re.compile(r"[^\W\d_]")
_FIGURE = re.compile(r"[$€£¥₹₩]?\d(?:[\d.,]{0,20}\d)?(?:\s?[%$€£])?")
_BOLD_NAMES = (BOLD, "strong", "Strong", "<b>", "<strong>")
_TAG_NAME = re.compile(r"</?(\w+)")
_LINE_END = re.compile(r"[\r\n]")
_WORD_END = re.compile(r"[.,;:!?)]{0,3}(?!\S)")
_FINISHED = re.compile(rf"[{STOPS}:;][{CLOSERS}]{{0,3}}\Z")
_FIRST_WORD = re.compile(r"[^\W\d_]+(?![\w@/]|[.:]\S)")
_TRIMMED = frozenset(("space", "wrap", "break", "mark", "aside"))


def text_tokens(
    text: str, start: int, end: int, kept: re.Pattern[str] | None = None, unescape: Callable[[str], str] = str
) -> Iterator[Token]:
    """Tokens for a stretch of text. A match of `kept` is a token of the kind that its group is named for."""
    for first, last in find_blocks(text, start, end):
        yield from [*_prose(text, start, first, kept, unescape), Token("cut", first, last)]
        start = last
    yield from _prose(text, start, end, kept, unescape)


def _prose(
    text: str, start: int, end: int, kept: re.Pattern[str] | None, unescape: Callable[[str], str]
) -> Iterator[Token]:
    for match in kept.finditer(text, start, end) if kept else ():
        if match.lastgroup:
            yield from _words(text, start, match.start(), unescape)
            name = _TAG_NAME.match(match[0]) if match.lastgroup in ("open", "close") else None
            yield Token(cast(Kind, match.lastgroup), *match.span(), name[1].lower() if name else "")
            start = match.end()
    yield from _words(text, start, end, unescape)


def _words(text: str, start: int, end: int, unescape: Callable[[str], str]) -> Iterator[Token]:
    """Opaque data is copied, where text would be escaped and wrapped. In an address it is the address's."""
    for first, last in find_opaque(text, start, end):
        if not text[max(first - 1, start) : first].strip(" \r\n(") and _WORD_END.match(text, last, end):
            yield from [*_pieces(text, start, first, unescape), Token("atom", first, last)]
            start = last
    yield from _pieces(text, start, end, unescape)


def _pieces(text: str, start: int, end: int, unescape: Callable[[str], str]) -> Iterator[Token]:
    for match in _PIECE.finditer(text, start, end):
        if match["control"]:
            yield Token("aside", *match.span())
        elif not match["space"]:
            yield Token("text", *match.span(), unescape(match[0]))
        else:
            yield Token("wrap" if _LINE_END.search(match[0]) else "space", *match.span(), " ")


def has_letters(text: str) -> bool:
    return _LETTER.search(text) is not None


def has_words(tokens: Sequence[Token]) -> bool:
    return any(token.kind == "text" and has_letters(token.text) for token in tokens)


def words_of(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens if token.kind in ("text", "space", "wrap"))


def runs(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """The stretches that hold words, each with its pairs complete and without what merely surrounds it."""
    for line in _split(tokens, _cuts(tokens)):
        for balanced in _split(line, _unpaired(line)):
            if has_words(balanced):
                yield from _separate_links(_trim(_fold_wordless_pairs(balanced)))


def _split(tokens: Sequence[Token], cuts: Sequence[int]) -> Iterator[Sequence[Token]]:
    for before, after in zip([-1, *cuts], [*cuts, len(tokens)], strict=True):
        yield tokens[before + 1 : after]


def _cuts(tokens: Sequence[Token]) -> list[int]:
    """Where cuts are, and those line breaks that no sentence runs across."""
    edges = [index for index, token in enumerate(tokens) if token.kind in ("cut", "break")]
    if not edges:
        return edges
    lines = [words_of(line).strip() for line in _split(tokens, edges)]
    return [
        index
        for index, before, after in zip(edges, lines, lines[1:], strict=False)
        if tokens[index].kind == "cut" or not _runs_on(before, after)
    ]


def _runs_on(line: str, following: str) -> bool:
    # Short lines in lower case are the items of a list more often than a sentence.
    is_sentence = line[:1].isupper() or line.count(" ") >= 3
    in_lower_case = following[:1].islower() and _FIRST_WORD.match(following) is not None
    return is_sentence and in_lower_case and not _FINISHED.search(line[-4:])


def _unpaired(tokens: Sequence[Token]) -> list[int]:
    unpaired: list[int] = []
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(index)
            check_depth(len(opened))
        elif token.kind == "close" and opened and tokens[opened[-1]].text == token.text:
            opened.pop()
        elif token.kind == "close":
            unpaired += [*opened, index]
            opened.clear()
    return unpaired + opened


def _fold_wordless_pairs(tokens: Sequence[Token]) -> list[Token]:
    """Make one token of each pair that has nothing to translate inside, such as a link around code."""
    folded: list[Token] = []
    opened: list[int] = []
    last_words = -1
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(len(folded))
        elif token.kind == "text" and (has_letters(token.text) or _is_bold_figure(tokens, index)):
            last_words = len(folded)
        elif token.kind == "close" and (first := opened.pop()) > last_words:
            kind = _folded_kind(token.text, {inner.kind for inner in folded[first + 1 :]})
            is_link = any(inner.text == LINK for inner in folded[first:] if inner.kind != "text")
            token = Token(kind, folded[first].start, token.end, LINK if is_link else "")
            del folded[first:]
        folded.append(token)
    return folded


def _is_bold_figure(tokens: Sequence[Token], index: int) -> bool:
    """As in "take **2** tablets". Other markup may hold a citation, an index or what a script rewrites."""
    if not (_FIGURE.fullmatch(tokens[index].text) and 0 < index < len(tokens) - 1):
        return False
    if tokens[index - 1].text not in _BOLD_NAMES or tokens[index + 1].kind != "close":
        return False
    before, after = tokens[max(index - 3, 0) : index - 1], tokens[index + 2 : index + 4]
    is_heading_number = not has_words(before) and words_of(after).lstrip()[:1].isupper()
    before = [token for token in before if token.kind != "open"]
    touches = (before and not before[-1].text[-1:].isspace()) or (after and after[0].kind == "open")
    return not (is_heading_number or touches)


def _folded_kind(name: str, inside: set[Kind]) -> Kind:
    if "atom" in inside:
        return "atom"
    if "text" in inside:
        return "aside" if name in (LINK, "sup") else "atom"
    if "aside" in inside:
        return "aside"
    return "break" if inside - {"mark"} else "mark"


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    closing: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(index)
        elif token.kind == "close":
            closing[opened.pop()] = index
    return closing


def _trim(tokens: list[Token]) -> list[Token]:
    closing = partners(tokens)
    first, last = 0, len(tokens) - 1
    while True:
        if tokens[first].kind in _TRIMMED:
            first += 1
        elif tokens[last].kind in _TRIMMED:
            last -= 1
        elif closing.get(first) == last:
            first, last = first + 1, last - 1
        else:
            return tokens[first : last + 1]


def _separate_links(tokens: list[Token]) -> Iterator[list[Token]]:
    """Links with no words between them are a menu, not a sentence."""
    closing = partners(tokens)
    links = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if token.kind == "open" and token.text == LINK:
            links.append(tokens[index : closing[index] + 1])
            index = closing[index]
        elif token.kind == "open" or has_words([token]):
            yield tokens
            return
        index += 1
    yield from map(_trim, links)
