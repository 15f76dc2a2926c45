"""Sentence pairs from a corpus in any of the forms that people download."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from nmt_runtime.errors import InputError
from nmt_runtime.languages import ENGLISH
from nmt_train.corpora.cleaning import Pair
from nmt_train.corpora.columns import Choice, Languages, find_header, guess_columns, stated_columns
from nmt_train.corpora.records import Record, read_json_lines, read_tmx
from nmt_train.corpora.sources import read_lines, suffix_of
from nmt_train.corpora.tables import SAMPLE_ROWS, read_rows, usual_width
from nmt_train.recipe.schema import language_of

_TMX, _JSON_LINES = (".tmx", ".xml"), (".jsonl", ".ndjson", ".json")


def read_pairs(
    paths: Sequence[Path],
    languages: Languages,
    columns: Sequence[str] = (),
    dropped: Counter[str] | None = None,
) -> Iterator[Pair]:
    """The pairs of one file or of two aligned ones, in the order of `languages`.

    `columns` is the language of each column or file. Rows that hold no pair are counted in `dropped`.
    """
    dropped = Counter() if dropped is None else dropped
    if len(paths) == 2:
        return _aligned_pairs(paths, languages, columns)
    if suffix_of(paths[0]) in _TMX + _JSON_LINES:
        return _record_pairs(paths[0], languages, dropped)
    return _table_pairs(paths[0], languages, columns, dropped)


def read_sentences(path: Path) -> Iterator[str]:
    """Every sentence of a file, in whatever language."""
    if suffix_of(path) in _TMX + _JSON_LINES:
        return (sentence for record in _records(path, None) for sentence in record.values())
    return chain.from_iterable(read_rows(path))


def holds_pairs(path: Path) -> bool:
    """Whether a file is a corpus by itself, rather than one side of one."""
    return (
        suffix_of(path) in (*_TMX, *_JSON_LINES, ".csv", ".tsv")
        or usual_width(list(islice(read_rows(path), SAMPLE_ROWS))) > 1
    )


def _code_page_language(languages: Languages) -> str:
    return languages[languages[0] == ENGLISH]  # every code page can write English


def _records(path: Path, language: str | None) -> Iterator[Record]:
    return read_tmx(path) if suffix_of(path) in _TMX else read_json_lines(path, language)


def _record_pairs(path: Path, languages: Languages, dropped: Counter[str]) -> Iterator[Pair]:
    labels: set[str] = set()
    found = False
    for record in _records(path, _code_page_language(languages)):
        if all(language in record for language in languages):
            found = True
            yield record[languages[0]], record[languages[1]]
        else:
            labels.update(record if len(labels) < 20 else ())
            dropped["a language is missing"] += 1
    if not found:
        raise InputError(
            f"{path} has no {'-'.join(languages)} pairs; it has {', '.join(sorted(labels)) or 'no text'}"
        )


def _table_pairs(
    path: Path, languages: Languages, stated: Sequence[str], dropped: Counter[str]
) -> Iterator[Pair]:
    rows = read_rows(path, _code_page_language(languages))
    head = list(islice(rows, SAMPLE_ROWS))
    skipped, choice = find_header(head, languages)
    if not (head := head[skipped:]):
        raise InputError(f"{path} has no sentences")
    if (width := usual_width(head)) < 2:
        raise InputError(
            f"{path} has one column: separate the sides by a tab, or give the other side's file too"
        )
    if stated:
        choice = stated_columns(stated, languages, width, str(path))
    elif choice is None:
        columns = list(zip(*(row for row in head if len(row) == width), strict=True))
        choice = guess_columns(columns, languages, str(path), "column")
    dropped += {"header or title": skipped}
    for row in chain(head, rows):
        # A row with more cells has a stray separator in it, which may have moved its sentences along.
        if len(row) <= max(choice) or any(map(str.strip, row[width:])):
            dropped["wrong number of columns"] += 1
        else:
            yield row[choice[0]], row[choice[1]]


def _aligned_pairs(paths: Sequence[Path], languages: Languages, stated: Sequence[str]) -> Iterator[Pair]:
    name = " and ".join(map(str, paths))
    choice = stated_columns(stated, languages, 2, name) if stated else _choose_files(paths, languages, name)
    first, second = (paths[n] for n in choice)
    lengths, filled = [0, 0], [0, 0]  # blank lines at the end of a file do not count
    for number, lines in enumerate(
        zip_longest(read_lines(first, languages[0]), read_lines(second, languages[1])), 1
    ):
        for side, line in enumerate(lines):
            lengths[side] += line is not None
            filled[side] = number if line and not line.isspace() else filled[side]
        if None not in lines and number in filled:
            yield lines
    if max(filled) > min(lengths):
        raise InputError(
            f"{first} has {filled[0]} lines and {second} has {filled[1]}: each line needs its translation"
        )


def _choose_files(paths: Sequence[Path], languages: Languages, name: str) -> Choice:
    named = [
        next((code for part in path.name.split(".")[:0:-1] if (code := language_of(part)) in languages), "")
        for path in paths
    ]
    if sorted(named) == sorted(languages):
        return named.index(languages[0]), named.index(languages[1])
    samples = [
        list(islice(filter(str.strip, read_lines(path, _code_page_language(languages))), SAMPLE_ROWS))
        for path in paths
    ]
    for path, sample in zip(paths, samples, strict=True):
        if not sample:
            raise InputError(f"{path} has no sentences")
    return guess_columns(samples, languages, name, "file")
