"""One run of tokens as a passage for the translator, and its translation as tokens and text again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import regex

from nmt_runtime.formats.inline import placing
from nmt_runtime.formats.inline.placing import ATOM, CLOSE, OPEN, Gap
from nmt_runtime.formats.inline.tokens import LINK, Token
from nmt_runtime.passage import Markup, Parts

Item = str | Token  # translated text that has yet to be escaped, or a token to copy from the source
Insertion = tuple[Gap, Token]
Held = TypeVar("Held", Token, Markup)

_SIGNS = {"open": OPEN, "close": CLOSE}
_AFTER_SPACE = " "  # the text of a mark that leads the next word, rather than trailing the last
_SIGN = re.compile(f"([{OPEN}{CLOSE}{ATOM}])")
_LINE_ENDS = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_PADDED = re.compile(f"[ {OPEN}{CLOSE}]{{2,}}")
_FIRST_LETTER = regex.compile(r"[\p{P}\s]*\X")


class Span:
    """Line ends and marks are held back from the translator, and put back where they fit."""

    __slots__ = ("_held", "_initial", "_markup", "end", "parts", "start")

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.start, self.end = tokens[0].start, tokens[-1].end
        self._initial = (tokens[0], tokens[2]) if _has_initial(tokens) else None
        if self._initial:
            tokens = [tokens[1], *tokens[3:]]
        flat, shown, self._held = _hold_back(tokens)
        markup = list(_number(shown))
        self._markup = dict(zip(markup, shown, strict=True))
        self.parts: Parts = tuple(_unflatten(_hug_words(flat), iter(markup)))

    def restore(self, translation: Parts) -> list[Item]:
        flat = _hug_words(flatten(translation)).strip(" ")
        shown = [self._markup[part] for part in translation if isinstance(part, Markup)]
        insertions = self._place(flat, shown) if self._held else []
        if self._initial and (letter := _FIRST_LETTER.match(flat)):
            size = 0 if _SIGN.search(letter[0]) else letter.end()
            insertions = [((0, 0), self._initial[0]), ((size, size), self._initial[1]), *insertions]
        return weave(flat, shown, insertions)

    def is_changed_by(self, translation: Parts) -> bool:
        markup = [[part for part in parts if isinstance(part, Markup)] for parts in (self.parts, translation)]
        return markup[0] != markup[1] or flatten(self.parts).split() != flatten(translation).split()

    def _place(self, flat: str, shown: Sequence[Token]) -> list[Insertion]:
        source = flatten(self.parts)
        ideals = placing.carry_over(source, [position for position, _ in self._held], flat)
        wishes: dict[str, list[tuple[Token, tuple[float, bool]]]] = {"break": [], "wrap": [], "mark": []}
        for (position, token), ideal in zip(self._held, ideals, strict=True):
            if token.kind == "mark" and source[position - 1 : position] == " ":
                token = token._replace(text=_AFTER_SPACE)
            pause = token.kind == "break" or placing.follows_pause(source, position)
            wishes[token.kind].append((token, (ideal, pause)))

        def share(kind: str, gaps: list[Gap]) -> list[Insertion]:
            chosen = placing.share_out(flat, gaps, [wish for _, wish in wishes[kind]])
            return [(gap, token) for gap, (token, _) in zip(chosen, wishes[kind], strict=False)]

        breaks = share("break", placing.gaps_in(flat)) if wishes["break"] else []
        taken = {gap for gap, _ in breaks}
        wraps = share("wrap", [gap for gap in placing.gaps_in(flat, spaces_only=True) if gap not in taken])
        spare = [((len(flat), len(flat)), token) for token, _ in wishes["break"][len(breaks) :]]
        return [*_place_marks(flat, shown, wishes["mark"]), *breaks, *wraps, *spare]


def flatten(items: Iterable[Item | Markup]) -> str:
    """One line of text that any format can hold, with one sign for each token."""
    return "".join(
        _NOT_TEXT.sub("", _LINE_ENDS.sub(" ", item)) if isinstance(item, str) else _SIGNS.get(item.kind, ATOM)
        for item in items
    )


def weave(flat: str, shown: Iterable[Token], insertions: Iterable[Insertion]) -> list[Item]:
    """Undo `flatten`, with a token in the place of each of some gaps."""
    tokens = iter(shown)
    items: list[Item] = []
    done = 0
    for (start, end), token in sorted(insertions, key=lambda insertion: insertion[0]):
        items += [*_unflatten(flat[done:start], tokens), token]
        done = max(done, end)
    return [*items, *_unflatten(flat[done:], tokens)]


def _unflatten(flat: str, markup: Iterator[Held]) -> Iterator[str | Held]:
    for index, piece in enumerate(_SIGN.split(flat)):
        if piece:
            yield next(markup) if index % 2 else piece


def _has_initial(tokens: Sequence[Token]) -> bool:
    """Whether the first letter is set apart from the rest of its word, as at the start of a chapter."""
    if [token.kind for token in tokens[:4]] != ["open", "text", "close", "text"]:
        return False
    return _FIRST_LETTER.fullmatch(tokens[1].text) is not None and tokens[3].text[:1].isalpha()


def _hold_back(tokens: Sequence[Token]) -> tuple[str, list[Token], list[tuple[int, Token]]]:
    pieces: list[str] = []
    shown: list[Token] = []
    held: list[tuple[int, Token]] = []
    length, tail = 0, ""
    for token in tokens:
        if token.kind == "aside" and placing.follows_pause(tail, len(tail)):
            token = token._replace(kind="mark")
        if token.kind == "text":
            piece = flatten([token.text])
        elif token.kind in ("space", "wrap", "break"):
            piece = "" if tail.endswith(" ") else " "
        else:
            piece = "" if token.kind == "mark" else _SIGNS.get(token.kind, ATOM)
        if token.kind in ("wrap", "break", "mark"):
            held.append((length, token))
        elif token.kind not in ("text", "space"):
            shown.append(token)
        pieces.append(piece)
        length, tail = length + len(piece), (tail + piece)[-4:]
    return "".join(pieces), shown, held


def _number(tokens: Sequence[Token]) -> Iterator[Markup]:
    opened: list[int] = []
    for key, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(key)
            yield Markup("open", key)
        else:
            yield Markup("close", opened.pop()) if token.kind == "close" else Markup("atom", key, token.text)


def _hug_words(flat: str) -> str:
    """Move spaces out of pairs: emphasis that starts or ends with one is no emphasis in Markdown."""

    def move(match: re.Match[str]) -> str:
        signs = match[0].replace(" ", "")
        if not signs or signs == match[0]:
            return match[0]
        closing = signs.rfind(CLOSE) + 1
        return f"{signs[:closing]} {signs[closing:]}"

    return _PADDED.sub(move, flat)


def _place_marks(
    flat: str, shown: Sequence[Token], wishes: Sequence[tuple[Token, tuple[float, bool]]]
) -> Iterator[Insertion]:
    """Marks keep their order and stay out of links, since a mark may be a link itself."""
    if not wishes:
        return
    tokens = iter(shown)
    spots: list[Gap] = []
    links = 0
    for match in re.finditer(f"{_SIGN.pattern}|(?<=[^ ]) |(?<=[、。，！？])|\\Z", flat):
        if match[1]:
            token = next(tokens)
            links += {"open": 1, "close": -1}.get(token.kind, 0) * (token.text == LINK)
        elif not links:
            spots.append((match.start(), match.start()))
    position = 0
    for token, (ideal, pause) in wishes:
        spot = spots[placing.nearest(flat, spots, ideal, pause=pause)][0]
        position = max(position, spot + (token.text == _AFTER_SPACE and flat.startswith(" ", spot)))
        yield (position, position), token
