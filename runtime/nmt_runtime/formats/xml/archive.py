"""A zipped document, read and written in memory. No member is ever unpacked to disk."""

import copy
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from nmt_runtime.errors import InputError
from nmt_runtime.formats import limits
from nmt_runtime.formats.inline.splice import Output, Prose, Source, SplicedDocument

_LEAVES_ARCHIVE = re.compile(r"\A[/\\]|\A[A-Za-z]:|(?:\A|[/\\])\.\.(?:[/\\]|\Z)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_BLOCK_BYTES = 1 << 20


class Archive:
    def __init__(self, data: bytes, kind: str) -> None:
        self._text_bytes = 0
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
            self._members = {member.filename: member for member in self._zip.infolist()}
            self._check_members()
            # Damage is better found now than after an hour of translating.
            if damaged := self._zip.testzip():
                raise zipfile.BadZipFile(f"{damaged!r} is corrupt")
        except _DAMAGE as error:
            raise InputError(f"this {kind} file is damaged or cut short: {error}") from None

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def _check_members(self) -> None:
        members = self._zip.infolist()
        if len(members) > limits.MAX_MEMBERS:
            raise InputError(f"the file has over {limits.MAX_MEMBERS:,} members, which is the limit")
        limits.check_size(
            sum(member.file_size for member in members), limits.MAX_UNZIPPED_BYTES, "the unzipped size"
        )
        for member in members:
            name = member.filename
            if not name or _LEAVES_ARCHIVE.search(name):
                raise InputError(f"the member name {name!r} points outside the file")
            if self._members[name] is not member:
                raise InputError(f"the file has two members called {name!r}")
            if member.flag_bits & 1:
                raise InputError("the file is protected by a password; save a copy without one")
            # Other methods unzip a whole block at once, however large it turns out to be.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{name!r} is compressed by a method that documents do not use")

    @contextmanager
    def member(self, name: str) -> Iterator[bytes]:
        """A member that holds text. An error raised while it is being parsed is given its name."""
        if name not in self._members:
            raise InputError(f"the member {name!r} is missing")
        size = self._members[name].file_size
        self._text_bytes += size
        limits.check_size(self._text_bytes, limits.MAX_TEXT_BYTES, "the unzipped text")
        with self._zip.open(name) as file:
            data = file.read(size)  # with a size, no more is unzipped than the directory admits to
        try:
            yield data
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def document(self, prose: Prose, sources: Mapping[str, Source]) -> SplicedDocument:
        return SplicedDocument(prose, lambda output: self._write(sources, output))

    def _write(self, sources: Mapping[str, Source], output: Output) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as written:
            written.comment = self._zip.comment
            # An EPUB is recognised by a first member called "mimetype", which is not compressed.
            for member in sorted(self._members.values(), key=lambda member: member.filename != "mimetype"):
                name = member.filename
                header = copy.copy(member)
                header.extra = b""
                if name == "mimetype":
                    header.compress_type = zipfile.ZIP_STORED
                text = sources[name].copy(output) if name in sources else None
                if text is not None and text != sources[name].text:
                    written.writestr(header, text.encode())
                else:
                    with self._zip.open(member) as original, written.open(header, "w") as duplicate:
                        shutil.copyfileobj(original, duplicate, _BLOCK_BYTES)
        return buffer.getvalue()
