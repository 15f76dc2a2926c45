"""Rows of tab-separated and comma-separated files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from nmt_runtime.errors import InputError
from nmt_train.corpora.sources import read_lines, suffix_of

Row = list[str]

SAMPLE_ROWS = 200

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_EXCEL_DELIMITER = re.compile(r"sep=(.)")


def read_rows(path: Path, language: str | None = None) -> Iterator[Row]:
    """The rows that are not blank."""
    lines = read_lines(path, language)
    head = list(islice(lines, SAMPLE_ROWS))
    if suffix_of(path) == ".csv":
        stated = _EXCEL_DELIMITER.fullmatch(head[0]) if head else None
        delimiter = stated[1] if stated else max(",;\t|", key=lambda each: _regularity(head, each))
        rows = _csv_rows(path, chain(head[bool(stated) :], lines), delimiter)
    else:
        # No CSV reader: in most corpora a quotation mark is only text, and is often left open.
        cells = [cell for line in head for cell in line.split("\t") if cell and not cell.isdigit()]
        all_quoted = all(map(_QUOTED.fullmatch, cells))
        rows = ([_unquote(cell, all_quoted) for cell in line.split("\t")] for line in chain(head, lines))
    return (row for row in rows if any(map(str.strip, row)))


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _unquote(cell: str, all_quoted: bool) -> str:
    """Undo a spreadsheet's quoting, where it cannot be the sentence's own."""
    if (all_quoted or '""' in cell) and _QUOTED.fullmatch(cell):
        return cell[1:-1].replace('""', '"')
    return cell


def _regularity(lines: Sequence[str], delimiter: str) -> int:
    """How many of `lines` `delimiter` cuts into the same number of cells, more than one."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
    return max(widths.values(), default=0)


def _csv_rows(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    first_line = 1
    try:
        for row in reader:
            yield row
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}: the row at line {first_line} is not valid CSV: check its quotes"
        ) from error
