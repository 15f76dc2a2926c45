"""Keys, hashes, tokens and encoded data, in which one changed letter spoils the whole.

They are told from long words by how often they switch between capitals, small letters and digits.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from nmt_runtime.languages import Pattern

# A quick look, built as the signs in `patterns` are.
_SIGN = re.compile(
    r"[0-9A-Z=](?:(?<=[A-Za-z]\d)|(?<=[a-z][A-Z])|(?<=\d)(?:[A-Za-z]|-\w{4}-)|(?<==)|(?<=--[BE]|- [BE]))"
)
_ARMOUR = r"(?<!-) -{4,5} \ ? (?:BEGIN|END) \ [A-Z0-9\ ,./\#]{1,60}+ -{4,5}"
# A blank line may part a PEM block's headers from its data, so each piece must be known alone as well.
_CANDIDATE = Pattern(
    rf"""(?x) (?P<sure>
        {_ARMOUR} (?<!END.{{1,70}}) (?: (?:\r\n?|\n) [\ \t>]*+ [A-Z][\w-]++:\ (?:(?!----)[^\r\n<])*+ )*+
        (?: (?: [\s>]++ [A-Za-z0-9+/=]++ )*+ [\s>]*+ (?=-++\ ?END) {_ARMOUR} )?
      | {_ARMOUR}
    ) | (?<![\p{{Latin}}\d]) (?: (?P<sure>
        (?: ssh | ecdsa | sk ) -[\w@.-]{{3,40}}+ \ AAAA[A-Za-z0-9+/]++=*+
        (?: \ [\w@.-]*\w (?=\ *+(?![^\r\n])) )?
      | \p{{AHex}}{{8}} (?: -\p{{AHex}}{{4}} ){{3}} -\p{{AHex}}{{12}} (?![A-Za-z0-9])
      | \p{{AHex}}{{2}} (?: :\p{{AHex}}{{2}} ){{5,}}+ (?![A-Za-z0-9])
      | \$[0-9a-z]{{1,9}}\$ [\w./$=,+]{{20,}}+ (?<![.,])
    ) | [A-Za-z0-9+/=_]++ (?: [.~-]++ [A-Za-z0-9+/=_]++ )*+ )"""
)
_SWITCH = Pattern(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_UNBROKEN = Pattern(r"[A-Za-z0-9]++")
_WORD = Pattern(r"[A-Za-z][a-z]{5,}")  # longer than chance makes, as in "H5N1-infected"
_HEX = Pattern(r"(?=.*\d)(?=.*[A-Fa-f])(?:0x)?\p{AHex}{7,}")
_PADDED = Pattern(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|(?<=.)[A-Za-z0-9+/]{3}=)|=[A-Za-z0-9+/]{4}")
_NEXT_LINE = Pattern(r"[ \t]*+(?:\r\n?|\n)[ \t>]*+")
_LINE_START = Pattern(r"(?<=(?:^|[\r\n])[ \t>]{0,40})")
_LINE_END = Pattern(r"[ \t]*+(?![^\r\n])")
_SHORTEST = 12  # characters
_LONGEST_PART = 31  # of a name that mixes words and digits
_MOST_PER_SWITCH = 6  # characters; random text switches every two or three, and a name at each word


def find_opaque(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """The ranges, with those on neighbouring lines made one."""
    found: list[tuple[int, int]] = []
    for match in _CANDIDATE.finditer(text, start, end) if _SIGN.search(text, start, end or len(text)) else ():
        token = match[0]
        goes_on = found and _NEXT_LINE.fullmatch(text, found[-1][1], match.start())
        # The last line of encoded data may be too short to tell by itself.
        is_last = goes_on and _LINE_END.match(text, match.end()) and len(token) % 4 == 0
        is_word = token.isalpha() and (token[1:].islower() or token.isupper())
        if match["sure"] or (not is_word and (is_last or _is_random(token))):
            found.append((found.pop()[0] if goes_on else match.start(), match.end()))
    return found


def find_blocks(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Those of several lines, and those that have a line to themselves outside a wrapped sentence."""
    for first, last in find_opaque(text, start, end):
        data, gap = text[first:last], _NEXT_LINE.match(text, last)
        in_sentence = " " not in data and gap and text[gap.end() : gap.end() + 1].islower()
        if len(data.splitlines()) > 1 or (
            _LINE_START.match(text, first) and _LINE_END.match(text, last) and not in_sentence
        ):
            yield first, last


def opaque_lines(lines: Sequence[str]) -> Iterator[int]:
    """The indices of the lines that hold nothing but such a block."""
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    for start, end in find_blocks("\n".join(lines)):
        yield from range(bisect_left(starts, start), bisect_right(starts, end + 1) - 1)


def _is_random(token: str) -> bool:
    if _HEX.fullmatch(token) or _PADDED.fullmatch(token):
        return True
    sizes = [len(part) for part in _UNBROKEN.findall(token) if not _WORD.fullmatch(part)]
    if sum(sizes) < _SHORTEST:
        return False
    switches, longest = len(_SWITCH.findall(token)), max(sizes)
    is_dense = switches * _MOST_PER_SWITCH >= len(token) and switches > 3
    return is_dense or (longest >= _SHORTEST and switches > 2) or (longest > _LONGEST_PART and switches > 1)
