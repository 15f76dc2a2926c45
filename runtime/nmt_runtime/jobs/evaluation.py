"""A test set, read and translated one line to a segment, exactly as `translate --lines` would."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.formats.plain.document import PlainDocument

if TYPE_CHECKING:
    from nmt_runtime.translator import Translator


def read_test_set(
    source_file: Path, reference_file: Path, source: str, target: str, encoding: str | None = None
) -> tuple[list[str], list[str]]:
    """Segments and their references. Blank lines at the end of either file do not count."""
    sides = [_read_lines(source_file, source, encoding), _read_lines(reference_file, target, encoding)]
    filled = [
        max((number for number, line in enumerate(side, 1) if line.strip()), default=0) for side in sides
    ]
    if not all(filled):
        empty, other = (reference_file, source_file) if filled[0] else (source_file, reference_file)
        raise InputError(f"{empty} is empty, with 0 lines against {max(filled):,} in {other}")
    count = max(filled)
    if min(map(len, sides)) < count:
        raise InputError(
            f"{source_file} has {filled[0]:,} lines and {reference_file} has {filled[1]:,}: "
            "each line needs its translation"
        )
    return sides[0][:count], sides[1][:count]


def _read_lines(path: Path, language: str, encoding: str | None) -> list[str]:
    try:
        text = decode(path.read_bytes(), ReadOptions(source=language, target=None, encoding=encoding))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    # Published test sets hold stray carriage returns and Unicode separators inside their lines.
    end = "\n" if "\n" in text else "\r"
    return [line.removesuffix("\r") for line in text.removesuffix(end).split(end)]


def translate_segments(
    translator: "Translator", segments: Sequence[str], on_progress: Callable[[int], None] | None = None
) -> tuple[list[str], int]:
    """Each segment's translation, and how many of them were flagged."""
    documents = [PlainDocument(segment, lines=True) for segment in segments]
    results = translator.translate_documents(documents, on_progress=on_progress)
    return [result.content.decode() for result in results], sum(bool(result.flags) for result in results)
