"""Terms that must be translated one way, or left alone."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import regex

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.languages import COMMON_LANGUAGES, language_name, parse_language
from nmt_runtime.text.writing import ATTACHING, IDEOGRAPHS, UNSPACED

MAX_BYTES = 20_000_000
MAX_TERM_LENGTH = 200

_TERM_START = regex.compile(rf"(?<![\w]|\w\.)\S|[{IDEOGRAPHS}\p{{Thai}}]|(?<=[{IDEOGRAPHS}])\S")
_WORD_GOES_ON = regex.compile(r"(?<=\w)(?:\w|\.\p{Ll})")
_LATIN_WORD_GOES_ON = regex.compile(r"(?<=[\p{Latin}\d])[\p{Latin}\d]")
_KOREAN_PARTICLE = regex.compile(
    r"(?:들?(?:[은는이가을를의에와과도만로으랑]|부터|까지|보다|처럼|한테|께|입니|예요|였|라)|들\b)"
)
_ENDING = regex.compile(r"(?:e?[sn]|e|er|ern|x|ों|ें)\b")
_SOURCE_HEADINGS = regex.compile(r"(?:source|src|from|original|term)(?:[ _-]?(?:term|text|language))?s?")
_TARGET_HEADINGS = regex.compile(r"(?:target|tgt|to|translation)(?:[ _-]?(?:term|text|language))?s?")

Row = tuple[int, list[str]]  # a line number, and the cells


class Glossary:
    """`terms` maps each term to its translation, or to None to leave it alone.

    A term in lower case matches in any case. One with a capital matches only as written, or all in capitals.
    """

    def __init__(self, terms: Mapping[str, str | None]) -> None:
        self.terms = {
            _tidy(term): _tidy(wanted or "") or None for term, wanted in terms.items() if _tidy(term)
        }
        self._spellings = {unicodedata.normalize("NFD", term): term for term in self.terms}
        self._spellings |= {term.upper(): term for term in self.terms} | {term: term for term in self.terms}
        lengths = defaultdict(set)
        for spelling in self._spellings:
            lengths[spelling[0].lower()].add(len(spelling))
        self._lengths = {initial: sorted(each, reverse=True) for initial, each in lengths.items()}

    def _terms_at(self, text: str, start: int) -> Iterator[tuple[str, int]]:
        """Each term that begins here, longest first, and where it ends."""
        for length in self._lengths.get(text[start].lower(), ()):
            written = text[start : start + length].replace("\n", " ").replace("\u00a0", " ").replace("’", "'")
            if len(written) == length and (
                term := self._spellings.get(written) or self._spellings.get(written.lower())
            ):
                yield term, start + length

    def find(self, text: str, language: str) -> Iterator[tuple[int, int, str | None]]:
        """The range of each whole term in the text, and what must take its place."""
        position = 0
        while start := _TERM_START.search(text, position):
            position = start.end()
            for term, end in self._terms_at(text, start.start()):
                if _ends_word(text, end, language):
                    wanted, written = self.terms[term], text[start.start() : end]
                    yield (
                        start.start(),
                        end,
                        wanted.upper() if wanted and written.isupper() and written != term else wanted,
                    )
                    position = end
                    break

    def missed(self, masked: str, translation: str) -> bool:
        """Whether a plural or other form of a term, which `find` leaves, came out as some other word."""
        for start in _TERM_START.finditer(masked):
            for term, end in self._terms_at(masked, start.start()):
                wanted = (self.terms[term] or term).lower()
                stem = wanted[: max(len(wanted) - 1, 3)]
                if len(term) > 3 and _ENDING.match(masked, end) and stem not in translation.lower():
                    return True
        return False


def _tidy(term: str) -> str:
    return " ".join(
        unicodedata.normalize("NFC", term)
        .replace("\u200b", "")
        .replace("\ufeff", "")
        .replace("’", "'")
        .split()
    )


def _ends_word(text: str, end: int, language: str) -> bool:
    if language not in ATTACHING:
        return not _WORD_GOES_ON.match(text, end)
    if language in UNSPACED:
        return not _LATIN_WORD_GOES_ON.match(text, end)
    return not _WORD_GOES_ON.match(text, end) or bool(_KOREAN_PARTICLE.match(text, end))


def read_glossary(path: Path | str, source: str, target: str) -> Glossary:
    """Read a CSV or TSV file: a term, then its translation, or nothing to leave it alone."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 10**6} MB")
        # English is in every code page, so the other language's is the one that the file would be saved in.
        text = decode(data, ReadOptions(source=target if source == "en" else source, target=None))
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
    tidy = ((line, [_tidy(cell) for cell in cells]) for line, cells in rows)
    return [(line, cells) for line, cells in tidy if any(cells) and not cells[0].startswith(("# ", "```"))]


def _heading_language(cell: str) -> str | None:
    with suppress(InputError):
        code = parse_language(regex.sub(r"\s*\(.*\)$", "", cell))
        return code if code in COMMON_LANGUAGES or len(cell) == 2 else None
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
    if source in roles and target in roles:
        return roles.index(source), roles.index(target)
    named = set(filter(None, map(_heading_language, cells)))
    if len(named) > 1 and named & {source, target}:
        missing = target if source in named else source
        raise InputError(f"its header has no column for {language_name(missing)}")
    return None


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
