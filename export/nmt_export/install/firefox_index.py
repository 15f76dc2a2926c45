"""Brings a Firefox Translations model from the index that Mozilla publishes."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from msgspec import Meta, Struct

from nmt_export.install import transfer
from nmt_export.install.setbacks import BROKEN_OFF, REFUSED, UNREACHABLE, SourceError, endpoint_of
from nmt_export.install.transfer import UNCOMPRESSED, RemoteFile, Snapshot, talking_to
from nmt_export.readers.marian_files import read_unpacked
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Entry
from nmt_runtime.models.routes import InstallEvent, Report

MAX_INDEX_BYTES = 20_000_000
MAX_FILE_BYTES = 500_000_000

_SERVER = "Mozilla's server"
# The index also lists experiments, which no Firefox uses and which have no status.
_RELEASED, _TRIAL = ("Release", "Release Desktop", "Release Android"), "Nightly"
_TEST_SET, _METRIC = "flores200-plus", "comet22"
_NEGLIGIBLE_GAIN = 0.002
_ARCHITECTURES = ("base-memory", "base", "tiny")  # best first, for builds without scores


class _File(Struct):
    path: str


class _ModelFile(_File, rename="camel"):
    uncompressed_size: int
    uncompressed_hash: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class _Files(Struct, rename="camel"):
    model: _ModelFile
    lexical_shortlist: _File | None = None
    vocab: _File | None = None
    src_vocab: _File | None = None
    trg_vocab: _File | None = None

    def by_name(self) -> dict[str, _File]:
        """Under names of our own, so that the index never decides where a file is written."""
        files: dict[str, _File] = {"model.bin.gz": self.model}
        if self.src_vocab and self.trg_vocab:
            files |= {"srcvocab.spm.gz": self.src_vocab, "trgvocab.spm.gz": self.trg_vocab}
        elif self.vocab:
            files["vocab.spm.gz"] = self.vocab
        else:
            raise msgspec.ValidationError("the model has no vocabulary")
        return files | ({"lex.bin.gz": self.lexical_shortlist} if self.lexical_shortlist else {})


class Build(Struct, rename="camel"):
    release_status: str | None
    architecture: str | None
    raw_files: msgspec.Raw = msgspec.field(name="files")  # an experiment's may be incomplete
    metrics: Any = None

    @property
    def files(self) -> _Files:
        return msgspec.json.decode(self.raw_files, type=_Files)

    @property
    def size(self) -> int:
        return self.files.model.uncompressed_size

    @property
    def trial(self) -> bool:
        return self.release_status == _TRIAL

    @property
    def score(self) -> float | None:
        """Scores only guide the choice, so a change in their form must not stop an install."""
        try:
            return float(self.metrics[_TEST_SET][_METRIC])
        except (LookupError, TypeError, ValueError):
            return None


class Index(Struct, rename="camel"):
    base_url: str
    models: dict[str, msgspec.Raw]  # read only where needed, so that an oddity elsewhere does no harm
    generated: Any = ""


def read_index(data: bytes) -> Index:
    return msgspec.json.decode(data, type=Index)


def best_build(index: Index, keys: Sequence[str]) -> Build | None:
    """The smallest released build that scores as well as the best. A trial serves where none is released."""
    listed = (index.models[key] for key in keys if key in index.models)
    builds = [build for raw in listed for build in msgspec.json.decode(raw, type=list[Build])]
    released = [build for build in builds if build.release_status in _RELEASED]
    if not (shipped := released or [build for build in builds if build.trial]):
        return None
    scored = [(build.score, build) for build in shipped if build.score is not None]
    if len(scored) < len(shipped):
        return min(shipped, key=lambda build: (*_ARCHITECTURES, build.architecture).index(build.architecture))
    enough = max(score for score, _ in scored) - _NEGLIGIBLE_GAIN
    good = [(build.size, -score, build) for score, build in scored if not score < enough]
    return min(good, key=lambda each: each[:2])[2]


def fetch_release(entry: Entry, into: Path, report: Report) -> Snapshot:
    """Download under `into`, resuming what is there."""
    try:
        index = read_index(_fetch_index(endpoint_of(entry.name)))
        if not (build := best_build(index, entry.index_keys)):
            raise SourceError(f"Mozilla's index lists no released model for {entry.index_keys[0]}", REFUSED)
        files = build.files
        urls = {
            name: f"{index.base_url.rstrip('/')}/{quote(each.path)}" for name, each in files.by_name().items()
        }
    except msgspec.ValidationError as error:
        message = f"Mozilla's index has changed its form ({error}), so nmt-runtime may need an upgrade"
        raise SourceError(message, REFUSED) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        message = "something other than Mozilla's index answered, such as a sign-in page"
        raise SourceError(message, UNREACHABLE) from error
    if build.trial:
        report(InstallEvent(f"Mozilla ships {entry.name} only in Firefox Nightly, as a trial."))
    remote = [_look_up(url, name) for name, url in urls.items()]
    folder = transfer.fresh_folder(into, files.model.uncompressed_hash)
    try:
        transfer.download_all(entry.name, remote, folder, report)
    except SourceError as error:
        if error.pause != BROKEN_OFF:
            raise
        raise SourceError(str(error), UNREACHABLE) from error  # so that the next rank is tried meanwhile
    for name in urls:
        if not _is_sound(folder / name, files.model if name.startswith("model") else None):
            shutil.rmtree(into)
            raise SourceError(f"{name} arrived damaged: it fails its checksum", UNREACHABLE)
    return Snapshot(folder, files.model.uncompressed_hash)


def _fetch_index(url: str) -> bytes:
    data = bytearray()
    with (
        talking_to(_SERVER) as client,
        client.stream("GET", url, timeout=transfer.FIRST_ANSWER_SECONDS) as answer,
    ):
        for chunk in answer.raise_for_status().iter_bytes():
            data += chunk
            if len(data) > MAX_INDEX_BYTES:
                raise SourceError(f"Mozilla's index is over {transfer.megabytes(MAX_INDEX_BYTES)}", REFUSED)
    return bytes(data)


def _look_up(url: str, name: str) -> RemoteFile:
    with talking_to(_SERVER) as client:
        answer = client.head(url, headers=UNCOMPRESSED, timeout=transfer.SILENCE_SECONDS).raise_for_status()
    size = answer.headers.get("Content-Length", "")
    if not size.isdecimal() or not 0 < int(size) <= MAX_FILE_BYTES:
        raise SourceError(f"{_SERVER} gives no believable size for {name}", UNREACHABLE)
    return RemoteFile(server=_SERVER, url=url, name=name, size=int(size))


def _is_sound(path: Path, listed: _ModelFile | None) -> bool:
    """The index has a hash for the model alone. For the other files, gzip's own checksum must do."""
    try:
        data = read_unpacked(path)
    except ModelError:
        return False
    if listed is None:
        return len(data) != path.stat().st_size  # or else it was no gzip file
    return (len(data), hashlib.sha256(data).hexdigest()) == (
        listed.uncompressed_size,
        listed.uncompressed_hash,
    )
