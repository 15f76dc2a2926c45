"""A pack: one model in one zip file, to carry to a machine that has no network."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec

from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.files import atomic_file
from nmt_runtime.models.manifest import FORMAT_VERSION as MODEL_FORMAT_VERSION
from nmt_runtime.models.manifest import MANIFEST_NAME, Manifest, checksum, read_manifest, verify_files

FORMAT_VERSION = 1
SUFFIX = ".nmtpack"

_HEADER = "pack.json"
_MOST_JSON_BYTES = 4 << 20
_MOST_EXPANSION = 10  # packs are written uncompressed, and weights hardly shrink if someone zips them again


class _Versioned(msgspec.Struct):
    format_version: int


def model_files(manifest: Manifest) -> list[str]:
    """Every file that a manifest names. Its type has already proved each to be a bare name."""
    names = list(manifest.checksums)
    for vocabulary in (manifest.source_vocabulary, manifest.target_vocabulary):
        names += (vocabulary.sentencepiece, vocabulary.pieces)
    for graphs in manifest.graphs.values():
        names += graphs.files
    return list(dict.fromkeys(names))


def write_pack(folder: Path, path: Path, *, force: bool = False) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder: name the file to write")
    if path.exists() and not force:
        raise InputError(f"{path} already exists; --force replaces it")
    manifest = read_manifest(folder)
    names = (MANIFEST_NAME, *model_files(manifest))
    if any(path.resolve() == (folder / name).resolve() for name in names):
        raise InputError(f"{path} is part of the model that is being packed")
    verify_files(folder, manifest, names[1:])
    with atomic_file(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(_HEADER, msgspec.json.encode(_Versioned(FORMAT_VERSION)))
        for name in names:
            archive.write(folder / name, f"model/{name}")


def read_pack_manifest(path: Path) -> Manifest:
    with _opened(path) as (_, manifest):
        return manifest


def unpack(path: Path, folder: Path) -> None:
    """Write the pack's model as a new folder. Members that its manifest does not name are never touched."""
    with _opened(path) as (archive, manifest):
        members = {name: archive.getinfo(f"model/{name}") for name in (MANIFEST_NAME, *model_files(manifest))}
        if sum(member.file_size for member in members.values()) > _MOST_EXPANSION * path.stat().st_size:
            raise ValueError("it unpacks to far more than a model would")
        folder.mkdir(parents=True)
        for name, member in members.items():
            with _open_member(archive, member) as packed, (folder / name).open("xb") as unpacked:
                shutil.copyfileobj(packed, unpacked, 1 << 20)
            if name != MANIFEST_NAME and checksum(folder / name) != manifest.checksums.get(name):
                raise ValueError(f"{name} fails its checksum")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    try:
        with zipfile.ZipFile(path) as archive:
            _read_versioned(archive, _HEADER, FORMAT_VERSION)
            data = _read_versioned(archive, f"model/{MANIFEST_NAME}", MODEL_FORMAT_VERSION)
            yield archive, msgspec.json.decode(data, type=Manifest)
    except (
        zipfile.BadZipFile,
        zlib.error,
        msgspec.DecodeError,
        EOFError,
        KeyError,
        ValueError,
        RuntimeError,
    ) as error:
        cause = error.args[0] if isinstance(error, KeyError) else str(error) or "it is cut short"
        raise ModelError(f"{path} is not a model pack, or is damaged: {cause}") from error


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile puts no bound on what one read of the other methods expands to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.header_offset < 0:
        raise ValueError(f"{member.filename} is stored in an unknown way")
    return archive.open(member)


def _read_versioned(archive: zipfile.ZipFile, name: str, version: int) -> bytes:
    with _open_member(archive, archive.getinfo(name)) as member:
        data = member.read(_MOST_JSON_BYTES)
    found = msgspec.json.decode(data, type=_Versioned).format_version
    if not 1 <= found <= version:
        raise ModelError(
            f"{archive.filename} has format {found} and this release reads up to {version}: "
            "upgrade nmt-runtime"
        )
    return data
