"""A run of digits and marks, and its value in a language's format."""

import json
import unicodedata
from decimal import Decimal
from functools import lru_cache

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.language import DATA

# A law's number or a postcode, such as 10.931/04 or 12.345-000. A range or a rate is none.
CODE = Pattern(r"(?<!\p{Sc}\s?)\d{1,3}(?:[.,]\d{3})++(?:/\d++|-(?:0\d++|\d{1,3}+(?!\d)))++(?![.,]\d)")
_WHOLE = r"\d{1,3}(?:[ \u00a0\u202f\u2009،，]\d{3}(?!\d))++|\d++|(?<![\w.])\.\d++"
# The score "17,5:10,5" is two figures. Before Persian digits, a slash may be a decimal mark.
_MORE = r"(?:[.,'’٫٬．]|(?<![.,]\d)[:：])\d++|/[۰-۹]{1,2}+(?![/\d])"
FIGURE = Pattern(rf"(?=[\d.])(?:{CODE.source}|(?:{_WHOLE})(?:{_MORE})*+)")
_PLAIN_MARKS = str.maketrans("’٬\u00a0\u202f\u2009،，．：/", "''     .:٫")
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: Pattern(rf"([1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}}|\d*)(?:[{mark}٫](\d+))?")
    for mark, other in _OTHER_MARK.items()
}


@lru_cache(256)
def number_marks(tag: str) -> str:
    """The decimal mark and the thousands separator for a tag such as "es-MX" or "es", or "" if not known."""
    code, *subtags = tag.split("-")
    formats: dict[str, str] = json.loads((DATA / "number_formats.json").read_bytes())
    return next(filter(None, (formats.get(f"{code}-{each}") for each in subtags)), formats.get(code, ""))


def plain(figure: str) -> str:
    """In ASCII digits, with one kind of space."""
    if figure.isascii():
        return figure
    return "".join(str(unicodedata.decimal(each, each)) for each in figure).translate(_PLAIN_MARKS)


def digits(figure: str) -> str:
    return "".join(filter(str.isdecimal, figure))


def read(figure: str, mark: str) -> Decimal | None:
    """The value of a plain figure, if `mark` can be its decimal mark."""
    number = _NUMBER[mark].fullmatch(figure)
    return number and Decimal(f"{digits(number[1])}.{number[2] or ''}")


def values(figure: str, language: str) -> tuple[Decimal | None, Decimal | None]:
    """By the language's own marks, and by the opposite ones."""
    mark = number_marks(language)[:1] or "."
    return read(figure, mark), read(figure, _OTHER_MARK[mark])


def write(value: Decimal, language: str, *, grouped: bool = True) -> str:
    written = f"{value:,f}" if grouped else f"{value:f}"
    return written.translate(str.maketrans(".,", number_marks(language) or ".,"))


def localise(figure: str, source: str, target: str) -> str:
    """The figure in ASCII digits, with the target language's decimal mark and thousands separator."""
    figure, marks = plain(figure), (number_marks(source), number_marks(target))
    own, other = values(figure, source)
    value = other if own is None else own
    if value is None or figure.isdigit() or not all(marks) or (marks[0] == marks[1] and own is not None):
        return figure
    has_fraction = value.as_tuple().exponent != 0
    return write(value, target, grouped=len(figure) - len(digits(figure)) > has_fraction)
