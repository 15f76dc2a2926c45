"""The small files of a checkpoint: settings and tokenizers."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from sentencepiece import SentencePieceProcessor

from nmt_runtime.errors import ModelError

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=1, le=10_000_000)]
LayerCount = Annotated[int, msgspec.Meta(ge=1, le=256)]
Activation = Literal["relu", "swish", "gelu", "gelu_tanh"]

_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "swish": "swish",
    "silu": "swish",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}


class UnstatedLanguagesError(ModelError):
    def __init__(self) -> None:
        super().__init__("the checkpoint does not say which languages it translates: give --from and --to")


def activation_named(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ModelError(f"the activation {name!r} is not supported")
    return _ACTIVATIONS[name]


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


def read_licence(folder: Path) -> str | None:
    """The licence at the head of the model card, if there is one."""
    card = folder / "README.md"
    found = card.is_file() and re.search(rb"^license: *['\"]?([\w.+-]+)", read_file(card), re.MULTILINE)
    return found[1].decode() if found else None
