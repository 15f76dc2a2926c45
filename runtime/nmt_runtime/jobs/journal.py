"""Finished sentences: a run's cache, and the journal that lets a killed job resume."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from nmt_runtime.errors import NmtError
from nmt_runtime.pipeline.cache import Cache

FORMAT_VERSION = 2
_MOST_IN_MEMORY = 16_000  # results, of about half a kilobyte each


class RunCache:
    """Every result of one run. The latest are in memory, and the rest in a file that dies with the run."""

    def __init__(self) -> None:
        self._latest: dict[str, str] = {}
        self._database: sqlite3.Connection | None = None

    def get(self, key: str) -> str | None:
        if key in self._latest or self._database is None:
            return self._latest.get(key)
        row = self._database.execute("SELECT result FROM cache WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def update(self, results: Mapping[str, str], /) -> None:
        self._latest.update(results)
        if len(self._latest) < _MOST_IN_MEMORY:
            return
        try:
            self._database = self._database or sqlite3.connect("")
            self._database.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, result TEXT)")
            self._database.executemany(
                "INSERT OR REPLACE INTO cache VALUES (?, ?)", sorted(self._latest.items())
            )
        except sqlite3.Error as error:
            raise NmtError(f"cannot write to the temporary folder: {error}") from error
        self._latest.clear()

    def close(self) -> None:
        if self._database:
            self._database.close()


class Journal:
    """A cache that also appends each result to a file: a header line, then one JSON pair to a line."""

    def __init__(self, path: Path, fingerprint: str, cache: Cache) -> None:
        self.path = path
        self._cache = cache
        self._header = msgspec.json.encode({"format_version": FORMAT_VERSION, "job": fingerprint}) + b"\n"
        self._file: BinaryIO | None = None
        self.recovered = self._recover()

    def get(self, key: str) -> str | None:
        return self._cache.get(key)

    def update(self, results: Mapping[str, str], /) -> None:
        self._cache.update(results)
        self._file = self._file or self._open()
        self._file.writelines(msgspec.json.encode(pair) + b"\n" for pair in results.items())
        self._file.flush()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # a failed flush has been reported already
                self._file.close()

    def _recover(self) -> bool:
        """Put what this job did earlier into the cache, and say whether there was any."""
        if self.path.is_symlink() or not self.path.is_file():
            return False
        found = False
        with self.path.open("rb") as file:
            for line in file if file.read(len(self._header)) == self._header else ():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):  # the line that a kill cut short
                    self._cache.update(dict([msgspec.json.decode(line, type=tuple[str, str])]))
                    found = True
        return found

    def _open(self) -> BinaryIO:
        if not self.recovered:
            self.path.unlink(missing_ok=True)
        mode = "ab" if self.recovered else "xb"
        file: BinaryIO = open(self.path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[assignment]  # noqa: SIM115
        file.write(b"\n" if self.recovered else self._header)
        return file


def journal_path(output: Path) -> Path:
    name = os.fsencode(output.name)
    short = output.name if len(name) < 200 else hashlib.sha256(name).hexdigest()
    return output.with_name(f".{short}.nmt-journal")


@contextmanager
def journalled(output: Path, fingerprint: str, cache: Cache) -> Iterator[Journal]:
    """The journal beside `output`, which is deleted if the block succeeds."""
    journal = Journal(journal_path(output), fingerprint, cache)
    try:
        yield journal
    finally:
        journal.close()
    journal.path.unlink(missing_ok=True)
