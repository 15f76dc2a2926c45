"""Works out which column of a table, or which of two files, is in which language."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import click
import regex

from nmt_runtime.console import can_ask, printable, say
from nmt_runtime.errors import InputError
from nmt_runtime.languages.detection import common_languages, detect
from nmt_runtime.languages.scripts import STOPS
from nmt_runtime.languages.tags import language_name
from nmt_train.corpora.tables import Row
from nmt_train.recipe.schema import language_of

Languages = tuple[str, str]
Choice = tuple[int, int]

HEADER_ROWS = 10  # a title may stand above the header
VOTERS = 60
FOREIGN_SHARE = 0.8

_HEADING_WORD = regex.compile(r"src|tgt|trg|(source|target|original|translation|text|sentence|word|phrase)s?")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_NOT_PROSE = regex.compile(r"CC[- ]BY\b|https?://\S+$|[\d\s:./-]*$")  # Anki's credit, links, ids and dates
_HINT = "--columns names each one's language in order (in a recipe, `columns`)"


def find_header(rows: Sequence[Row], languages: Languages) -> tuple[int, Choice | None]:
    """How many rows come before the data, and the columns of `languages` if a header names them."""
    for number, row in enumerate(rows[:HEADER_ROWS]):
        headings = [_heading(cell) for cell in row]
        named = [[n for n, heading in enumerate(headings) if heading == language] for language in languages]
        if all(len(columns) == 1 for columns in named):
            return number + 1, (named[0][0], named[1][0])
        if headings.count("") >= 2 or all(named):
            return number + 1, None
    return 0, None


def _heading(cell: str) -> str | None:
    """The language that a heading such as "german_text" names, "" for "Source", and None for a sentence."""
    words = _LETTERS.findall(cell.lower())
    if not 1 <= len(words) <= 4 or cell.rstrip().endswith(tuple(STOPS)):
        return None
    rest = [word for word in words if not _HEADING_WORD.fullmatch(word)]
    if not rest:
        return ""
    return language_of(rest[0] if len(rest) == 1 else cell.strip())


def stated_columns(stated: Sequence[str], languages: Languages, width: int, name: str) -> Choice:
    if any(stated[:width].count(language) != 1 for language in languages):
        raise InputError(
            f"{name} has {width} columns, and {','.join(stated)} "
            f"does not name one each for {' and '.join(languages)}"
        )
    return stated.index(languages[0]), stated.index(languages[1])


def guess_columns(columns: Sequence[Sequence[str]], languages: Languages, name: str, noun: str) -> Choice:
    """Choose by the text itself. Where that says nothing ask or, with nobody to ask, take two in order."""
    prose = [
        n
        for n, cells in enumerate(columns)
        if 2 * sum(not _NOT_PROSE.match(cell) for cell in cells) > len(cells)
    ]
    if len(prose) < 2 == len(columns):
        prose = [0, 1]
    if len(prose) < 2:
        raise InputError(f"{name} does not have two {noun}s of sentences")
    shares = {n: _language_shares(columns[n]) for n in prose}
    found = [[n for n in prose if shares[n][language] > 0.5] for language in languages]
    if len(found[0]) == len(found[1]) == 1:
        return found[0][0], found[1][0]
    if len(prose) == 2:
        _refuse_foreign(shares, languages, name, noun)
        first, second = prose
        lean = sum(
            sign * (shares[first][each] - shares[second][each])
            for sign, each in zip((1, -1), languages, strict=True)
        )
        if abs(lean) > 0.4:
            return (first, second) if lean > 0 else (second, first)
    if can_ask():
        return _ask(columns, prose, languages, name, noun)
    if len(prose) > 2:
        raise InputError(
            f"cannot tell which {noun}s of {name} are {' and '.join(map(language_name, languages))}: {_HINT}"
        )
    say(
        f"Cannot tell the languages of {name} apart, "
        f"so the first {noun} is taken as {language_name(languages[0])}; {_HINT}."
    )
    return prose[0], prose[1]


def _language_shares(cells: Sequence[str]) -> dict[str, float]:
    voters = sorted(cells, key=len)[-VOTERS:]  # the longest: Anki's files begin with single words
    votes = Counter(detect(cell).language for cell in voters)
    return defaultdict(float, {language: count / len(voters) for language, count in votes.items()})


def _refuse_foreign(shares: dict[int, dict[str, float]], languages: Languages, name: str, noun: str) -> None:
    """Only among common languages: the identifier takes one that it does not know for its neighbour."""
    for column, votes in shares.items():
        language, share = max(votes.items(), key=lambda vote: vote[1])
        if (
            share >= FOREIGN_SHARE
            and language not in languages
            and common_languages().issuperset([language, *languages])
        ):
            raise InputError(
                f"{noun} {column + 1} of {name} looks like {language_name(language)}, not "
                f"{' or '.join(map(language_name, languages))}; if that is wrong, {_HINT}"
            )


def _ask(
    columns: Sequence[Sequence[str]], prose: Sequence[int], languages: Languages, name: str, noun: str
) -> Choice:
    for n in prose:
        say(f"  {n + 1}: {columns[n][0][:70]}")
    left, chosen = [str(n + 1) for n in prose], []
    for language in languages:
        question = printable(f"Which {noun} of {name} is {language_name(language)}?")
        answer = left[0] if len(left) == 1 else click.prompt(question, type=click.Choice(left), err=True)
        left.remove(answer)
        chosen.append(int(answer) - 1)
    return chosen[0], chosen[1]
