"""Input as a series of documents. Plain text comes a window at a time, so its length costs no memory."""

import hashlib
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from nmt_runtime.formats.document import Document, ReadOptions, first_prose, prose_of
from nmt_runtime.formats.encoding import StreamDecoder
from nmt_runtime.formats.plain.document import BlockSplitter, PlainDocument
from nmt_runtime.formats.registry import Format
from nmt_runtime.languages.detection import SAMPLE_CHARACTERS
from nmt_runtime.languages.foreign import check_language
from nmt_runtime.models.manifest import checksum

# A few thousand sentences, so that batches hold ones of like length, and the cores seldom wait for the last.
WINDOW_CHARACTERS = 400_000
WINDOW_LINES = 12_000
_CHUNK_BYTES = 1 << 15
_PAUSE = b""  # among chunks: nothing more is waiting, so answer what has come
_PAUSE_SECONDS = 0.005


@dataclass(frozen=True, slots=True)
class Window:
    document: Document
    size: int  # its share of the reading's size


@dataclass(frozen=True, slots=True)
class Reading:
    windows: Iterable[Window]
    size: int | None = None  # None, and no digest: the input has not all arrived
    digest: str = ""

    def in_language(self, source: str) -> "Reading":
        """Refuse it if its first window is in another: a file at once, and a stream when that has come."""

        def checked() -> Iterator[Window]:
            for index, window in enumerate(self.windows):
                if not index:
                    check_language(prose_of(window.document), source)
                yield window

        windows = checked()
        return replace(self, windows=chain(list(islice(windows, self.size is not None)), windows))


class Source(ABC):
    def __init__(self, name: str, format_: Format) -> None:
        self.name = name
        self.format = format_

    def sample(self, options: ReadOptions) -> str:
        """The prose of the first window that has any."""
        chunks = self._chunks(again=True)
        if self.format.name != "text":
            return first_prose(window.document for window in self._read_whole(chunks, options).windows)
        samples = (
            first_prose([window.document]) for window in self._windows(chunks, options, SAMPLE_CHARACTERS)
        )
        return next(filter(None, samples), "")

    def read(self, options: ReadOptions) -> Reading:
        if self.format.name != "text":
            return self._read_whole(self._chunks(again=False), options)
        return Reading(
            self._windows(self._chunks(again=False), options, WINDOW_CHARACTERS), *self._survey(options)
        )

    @abstractmethod
    def _chunks(self, *, again: bool) -> Iterator[bytes]:
        """The input from its start. `again` says that it will be wanted once more."""

    @abstractmethod
    def _survey(self, options: ReadOptions) -> tuple[int | None, str]:
        """The length and digest of plain text, where they can be known ahead."""

    def _read_whole(self, chunks: Iterable[bytes], options: ReadOptions) -> Reading:
        gathered = bytearray()
        for chunk in chunks:
            gathered += chunk
            self.format.check_size(len(gathered))
        data = bytes(gathered)
        del gathered
        window = Window(self.format.read(data, options), len(data))
        return Reading([window], len(data), hashlib.sha256(data).hexdigest())

    def _blocks(self, chunks: Iterable[bytes], options: ReadOptions) -> Iterator[list[str]]:
        """Blocks of lines, and an empty one for each pause."""
        decoder, splitter = StreamDecoder(options), BlockSplitter(options.lines)
        checked = False
        for chunk in chunks:
            if chunk == _PAUSE:
                yield []
                continue
            if not checked:
                self.format.check_content(chunk)
                checked = True
            yield from splitter.feed(decoder.feed(chunk))
        yield from splitter.feed(decoder.feed(b"", final=True), final=True)

    def _windows(self, chunks: Iterable[bytes], options: ReadOptions, limit: int) -> Iterator[Window]:
        first_line = 1
        for lines in _gather(self._blocks(chunks, options), limit):
            text = "".join(lines)
            yield Window(PlainDocument(text, options.lines, first_line), len(text))
            first_line += len(lines)


def _gather(blocks: Iterable[list[str]], limit: int) -> Iterator[list[str]]:
    lines: list[str] = []
    size = 0
    for block in blocks:
        lines += block
        size += sum(map(len, block))
        if lines and (not block or size >= limit or len(lines) >= WINDOW_LINES):
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


class FileSource(Source):
    def __init__(self, path: Path, format_: Format) -> None:
        super().__init__(str(path), format_)
        self._path = path

    def _chunks(self, *, again: bool) -> Iterator[bytes]:
        if self.format.name != "text":
            self.format.check_size(self._path.stat().st_size)
        with self._path.open("rb") as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")

    def _survey(self, options: ReadOptions) -> tuple[int | None, str]:
        # This also finds a bad byte near the end before any time is spent, or any output written.
        size = sum(sum(map(len, block)) for block in self._blocks(self._chunks(again=True), options))
        return size, checksum(self._path)


class StreamSource(Source):
    """A pipe or terminal. A thread reads ahead, since only some systems can ask a pipe what is waiting."""

    def __init__(self, name: str, format_: Format, opener: Callable[[], BinaryIO]) -> None:
        super().__init__(name, format_)
        self._arrived: queue.Queue[bytes | OSError | None] = queue.Queue(maxsize=32)
        self._reader = threading.Thread(target=self._read_ahead, args=(opener,), daemon=True)
        self._kept: list[bytes] = []
        self._incoming = self._receive()

    def _chunks(self, *, again: bool) -> Iterator[bytes]:
        kept, self._kept = self._kept, list(self._kept) if again else []
        yield from kept
        for chunk in self._incoming:
            if again:
                self._kept.append(chunk)
            yield chunk

    def _survey(self, options: ReadOptions) -> tuple[int | None, str]:
        return None, ""

    def _receive(self) -> Iterator[bytes]:
        self._reader.start()
        patience = _PAUSE_SECONDS
        while True:
            started = time.monotonic()
            try:
                chunk = self._arrived.get(timeout=patience)
            except queue.Empty:
                patience = 0.5  # Windows cannot interrupt a wait that has no timeout
                yield _PAUSE
                continue
            if isinstance(chunk, OSError):
                raise chunk
            if chunk is None:
                return
            # Waits add up, so that a steady trickle cannot put the answer off.
            patience = min(max(patience - (time.monotonic() - started), 0), _PAUSE_SECONDS)
            yield chunk

    def _read_ahead(self, opener: Callable[[], BinaryIO]) -> None:
        try:
            with opener() as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    self._arrived.put(chunk)
            self._arrived.put(None)
        except OSError as error:
            self._arrived.put(error)
