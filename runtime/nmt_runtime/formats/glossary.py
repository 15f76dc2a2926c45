"""Glossary files: CSV or TSV, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import regex

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.locales import names_language
from nmt_runtime.languages import ENGLISH, get_language
from nmt_runtime.languages.detection import common_languages
from nmt_runtime.languages.tags import language_name, parse_tag, parse_target, same_language
from nmt_runtime.pipeline.protect.glossary import Glossary, tidy_term

MAX_BYTES = 20_000_000
MAX_TERM_LENGTH = 200

_SOURCE_HEADINGS = regex.compile(r"(?:source|src|from|original|term)(?:[ _-]?(?:term|text|language))?s?")
_TARGET_HEADINGS = regex.compile(r"(?:target|tgt|to|translation)(?:[ _-]?(?:term|text|language))?s?")
_LOOSE_TAG = regex.compile(
    r"(?i)(?P<part>[a-z]{2,3})(?:(?: | ?/ ?| [-–] )(?P<part>[a-z]{2}|[a-z]{4}|\d{3})){1,2}"
)
_REMARK = regex.compile(r" ?\(.*\)$| [-–] .*")  # such as a country

Row = tuple[int, list[str]]  # a line number, and the cells


def read_glossary(path: Path | str, source: str, target: str) -> Glossary:
    """Read a CSV or TSV file: a term, then its translation, or nothing to leave it alone."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
        # English is in every code page, so the other language's is the one that the file would be saved in.
        text = decode(
            data, ReadOptions(source=target if same_language(source, ENGLISH) else source, target=None)
        )
        return Glossary(_terms(_rows(text), source, target))
    except OSError as error:
        raise InputError(f"cannot read the glossary {path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"glossary {path}: {error}") from error


def _rows(text: str) -> list[Row]:
    """The rows that hold something, under whichever of tab, semicolon and comma divides the most."""
    stated = regex.match(r'"?sep=(.)"?[\r\n]', text)
    tables = []
    for delimiter in stated[1] if stated else "\t;,":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            tables.append([(reader.line_num, cells) for cells in reader][bool(stated) :])
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}") from error
    rows = max(tables, key=lambda table: sum(len(cells) > 1 for _, cells in table))
    if broken := next(
        (
            line
            for line, cells in rows
            if any(("\n" in cell.strip() and "\t" in cell) or cell.count("\n") > 1 for cell in cells)
        ),
        None,
    ):
        raise InputError(f"a quotation mark before line {broken} is never closed")
    tidy = ((line, [tidy_term(cell) for cell in cells]) for line, cells in rows)
    return [(line, cells) for line, cells in tidy if any(cells) and not cells[0].startswith(("# ", "```"))]


def _heading_language(cell: str) -> str | None:
    loose = _LOOSE_TAG.fullmatch(cell)
    with suppress(InputError):
        # "en bloc" is a term, though it has the shape of a tag.
        tag = parse_target("-".join(loose.captures("part"))) if loose else parse_tag(_REMARK.sub("", cell))
        return tag if get_language(tag).code in common_languages() or len(cell) == 2 else None
    return None


def _columns(cells: list[str], source: str, target: str) -> tuple[int, int] | None:
    """Where the terms and their translations are, if this row is a header."""
    roles = [
        source
        if _SOURCE_HEADINGS.fullmatch(cell.lower())
        else target
        if _TARGET_HEADINGS.fullmatch(cell.lower())
        else _heading_language(cell)
        for cell in cells
    ]
    first, second = _column_of(source, roles), _column_of(target, roles)
    if first is not None and second is not None and first != second:
        return first, second
    named = list(set(filter(None, map(_heading_language, cells))))
    missing = [tag for tag in (source, target) if _column_of(tag, named) is None]
    if len(named) > 1 and len(missing) == 1:
        raise InputError(f"its header has no column for {language_name(missing[0])}")
    return None


def _column_of(tag: str, roles: Sequence[str | None]) -> int | None:
    """The column of this very variety, or else the nearest of its language."""
    columns = [(index, role) for index, role in enumerate(roles) if role and names_language(role, tag)]
    ranked = ((role != tag, not same_language(role, tag), "-" in role, index) for index, role in columns)
    return min(ranked)[-1] if columns else None


def _terms(rows: list[Row], source: str, target: str) -> dict[str, str | None]:
    headers = ((index, _columns(cells, source, target)) for index, (_, cells) in enumerate(rows[:5]))
    index, columns = next((each for each in headers if each[1]), (-1, None))
    first = min((next(i for i, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    header = rows[index][1] if columns else []
    terms: dict[str, str | None] = {}
    for line, cells in rows[index + 1 :]:
        term, wanted = (
            cells[column] if column < len(cells) else "" for column in columns or (first, first + 1)
        )
        if any(cells[len(header) or first + 2 :]):
            raise InputError(
                f"line {line} has too many columns: quote a term that holds a comma, or add a header"
            )
        if cells == header or (columns and not term):
            continue
        if not term or max(len(term), len(wanted)) > MAX_TERM_LENGTH:
            raise InputError(f"line {line} needs a term, of at most {MAX_TERM_LENGTH} characters")
        if terms.setdefault(term, wanted or None) != (wanted or None):
            raise InputError(f"line {line} gives {term!r} a second translation")
    if not terms:
        raise InputError("it holds no terms")
    return terms
