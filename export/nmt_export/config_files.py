"""The small files of a checkpoint: settings and tokenizers."""

import codecs
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from sentencepiece import SentencePieceProcessor

from nmt_runtime.errors import ModelError

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=1, le=10_000_000)]
LayerCount = Annotated[int, msgspec.Meta(ge=1, le=256)]


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise ModelError(f"the checkpoint in {path.parent} has no {path.name}") from None
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def read_json(path: Path, shape: type[T], *, optional: bool = False) -> T:
    """Read `path` as `shape`. An optional file that is absent reads as an empty object."""
    data = b"{}" if optional and not path.exists() else read_file(path)
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{path} is damaged or unsupported: {error}") from error


def read_sentencepiece(path: Path) -> bytes:
    data = read_file(path)
    try:
        SentencePieceProcessor().load_from_serialized_proto(data)
    except (RuntimeError, OSError) as error:
        raise ModelError(f"{path} is not a SentencePiece model") from error
    return data
