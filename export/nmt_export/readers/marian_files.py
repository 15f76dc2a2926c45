"""The files that Marian itself writes: models, binary or .npz, and binary shortlists. Any may be gzipped."""

import gzip
import io
import math
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt_export.readers.config_files import read_file
from nmt_export.readers.tensor_files import Tensors
from nmt_runtime.errors import ModelError

MAX_UNPACKED_BYTES = 1 << 30  # Mozilla's largest model has 60 MB

_MODEL_VERSION = 1
_PLAIN_TYPES = {0x0101: "i1", 0x0402: "<f2", 0x0404: "<f4"}
_QUANTIZED_TYPES = {0x4101: "i1", 0x4102: "<i2"}
_INPUT_MULTIPLIER = "_QuantMultA"
_SHORTLIST_MAGIC = 0xF11A48D5013417F5


@dataclass(frozen=True, slots=True)
class MarianModel:
    tensors: Tensors  # matrices are [input, output], and tables [vocabulary, width]
    int8_steps: dict[str, np.float32]  # for each tensor that was stored as int8
    input_steps: dict[str, float]  # for each matrix whose inputs Marian rounds at a fixed step


@dataclass(frozen=True, slots=True)
class MarianShortlist:
    offsets: NDArray[np.int64]  # [source ids + 1], into `targets`
    targets: NDArray[np.int64]


class _Cursor:
    def __init__(self, data: bytes | memoryview) -> None:
        self._data, self.left = memoryview(data), len(data)

    def take(self, kind: str, count: int) -> NDArray[Any]:
        size = np.dtype(kind).itemsize * count
        if not 0 <= size <= self.left:
            raise ValueError("it is cut short")
        array = np.frombuffer(self._data, kind, count, len(self._data) - self.left)
        self.left -= size
        return array

    def numbers(self, count: int) -> list[int]:
        return [int(number) for number in self.take("<u8", count)]

    def finish(self) -> None:
        if self.left:
            raise ValueError(f"it has {self.left} bytes more than its header says")


def read_unpacked(path: Path) -> bytes:
    data = read_file(path)
    if data.startswith(b"version https://git-lfs."):
        raise ModelError(f"{path} is a Git LFS pointer, not the file itself: run git lfs pull")
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise ModelError(f"{path} is damaged: {error}") from error
        if len(data) > MAX_UNPACKED_BYTES:
            raise ModelError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB, which no such file does")
    return data


def read_model(path: Path) -> MarianModel:
    data = read_unpacked(path)
    try:
        return _parse_npz(data) if data.startswith(b"PK") else _parse_binary(data)
    except ValueError as error:
        raise ModelError(f"{path} is damaged, or is not a Marian model: {error}") from error


def _parse_npz(data: bytes) -> MarianModel:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > max(
                MAX_UNPACKED_BYTES, len(data)
            ):
                raise ValueError("it unpacks to far more than a model would")
            return MarianModel({name: np.asarray(tensor) for name, tensor in archive.items()}, {}, {})
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError) as error:
        raise ValueError(str(error) or "it is cut short") from error


def _parse_binary(data: bytes) -> MarianModel:
    """A version and a count; every header, then every name, then every shape; padding; every tensor."""
    cursor = _Cursor(data)
    version, count = cursor.numbers(2)
    if version != _MODEL_VERSION:
        raise ValueError(f"it starts with the version {version}, and only {_MODEL_VERSION} is known")
    headers = cursor.take("<u8", 4 * count).reshape(count, 4).tolist()  # name length, type, axes, data length
    names = [cursor.take("u1", length).tobytes().rstrip(b"\0").decode() for length, *_ in headers]
    shapes = [cursor.take("<i4", axes).tolist() for _, _, axes, _ in headers]
    cursor.take("u1", *cursor.numbers(1))
    model = MarianModel({}, {}, {})
    for name, shape, (_, kind, _, length) in zip(names, shapes, headers, strict=True):
        if not 1 <= len(shape) <= 4 or min(shape) < 1:
            raise ValueError(f"{name!r} has an impossible shape")
        own = _Cursor(cursor.take("u1", length).data)  # with padding at its end
        _add_tensor(model, name, kind, shape, own)
        if "_QuantMult" in name:
            _add_input_step(model, name)
    cursor.finish()
    return model


def _add_tensor(model: MarianModel, name: str, kind: int, shape: list[int], cursor: _Cursor) -> None:
    if kind in _PLAIN_TYPES:
        model.tensors[name] = cursor.take(_PLAIN_TYPES[kind], math.prod(shape)).reshape(shape)
        return
    if kind not in _QUANTIZED_TYPES:
        raise ValueError(f"{name!r} has the type {kind:#x}, and only floats and intgemm's can be read")
    values = cursor.take(_QUANTIZED_TYPES[kind], math.prod(shape))
    multiplier = float(cursor.take("<f4", 1)[0])
    if not 1e-12 < multiplier < 1e30:
        raise ValueError(f"{name!r} has the multiplier {multiplier}")
    step = np.float32(1 / multiplier)
    # Tables lie as they are. Other matrices lie transposed, under the shape that they had before.
    values = values.reshape(shape) if "Wemb" in name else values.reshape(shape[-1], -1).T
    model.tensors[name] = values * step
    if values.dtype == np.int8:
        model.int8_steps[name] = step


def _add_input_step(model: MarianModel, name: str) -> None:
    multiplier = float(model.tensors.pop(name).flat[0])
    if name.endswith(_INPUT_MULTIPLIER):
        if not 1e-12 < multiplier < 1e30:
            raise ValueError(f"{name!r} is {multiplier}")
        model.input_steps[name.removesuffix(_INPUT_MULTIPLIER)] = 1 / multiplier


def read_shortlist(path: Path, source_size: int, target_size: int) -> MarianShortlist:
    cursor = _Cursor(read_unpacked(path))
    try:
        magic, _checksum, _first, _most_for_each, offset_count, target_count = cursor.numbers(6)
        if magic != _SHORTLIST_MAGIC:
            raise ValueError("it does not start as one")
        offsets = cursor.take("<u8", offset_count).astype(np.int64)
        targets = cursor.take("<u4", target_count).astype(np.int64)
        cursor.finish()
        if (
            not offset_count
            or offsets[0]
            or offsets[-1] != target_count
            or (offsets[1:] < offsets[:-1]).any()
        ):
            raise ValueError("its offsets are out of order")
    except ValueError as error:
        raise ModelError(f"{path} is damaged, or is not a binary shortlist: {error}") from error
    if offset_count > source_size + 1 or (targets >= target_size).any():
        raise ModelError(f"{path} is damaged or belongs to another model: it has ids beyond the vocabulary")
    offsets = np.pad(offsets, (0, source_size + 1 - offset_count), mode="edge")
    return MarianShortlist(offsets, targets)
