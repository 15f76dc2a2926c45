"""Reads what `torch.save` wrote, in its zip and its legacy container, without torch.

A pickle may name any function and have it called. Here it can name only the few things that describe a
dictionary of tensors, and each of them builds an inert record.
"""

import io
import math
import mmap
import pickle
import pickletools
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from nmt_runtime.errors import ModelError

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_LEGACY_PROTOCOL = 1001
_MOST_PICKLE_BYTES = 16 << 20  # a state dict's pickle takes about 200 bytes for each tensor
_ELEMENT_TYPES: dict[str, np.dtype[Any]] = {
    "FloatStorage": np.dtype("<f4"),
    "HalfStorage": np.dtype("<f2"),
    "BFloat16Storage": np.dtype(ml_dtypes.bfloat16),
    "DoubleStorage": np.dtype("<f8"),
    "LongStorage": np.dtype("<i8"),  # buffers of positions, which some checkpoints carry
}


class _Storage(NamedTuple):
    key: str
    kind: str  # a key of _ELEMENT_TYPES
    elements: int

    @property
    def size(self) -> int:
        return self.elements * _ELEMENT_TYPES[self.kind].itemsize


class _Tensor(NamedTuple):
    storage: _Storage
    offset: int  # in elements, as are the strides
    shape: tuple[int, ...]
    strides: tuple[int, ...]


_Buffers = dict[str, bytes | memoryview]


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, storages: dict[str, _Storage]) -> None:
        super().__init__(io.BytesIO(data), encoding="utf-8")
        self._storages = storages

    def find_class(self, module: str, name: str) -> Any:
        # New functions each time, because a pickle can set attributes on whatever it is handed.
        allowed: dict[tuple[str, str], Callable[..., Any]] = {
            ("collections", "OrderedDict"): lambda items=(): OrderedDict(items),
            ("torch._utils", "_rebuild_tensor_v2"): lambda *arguments: _Tensor(*arguments[:4]),
            ("torch._utils", "_rebuild_parameter"): lambda tensor, *_: tensor,
        }
        if module == "torch" and name in _ELEMENT_TYPES:
            return name
        if (module, name) in allowed:
            return allowed[module, name]
        raise ValueError(f"it asks for {f'{module}.{name}'!r}, and only plain tensors are read")

    def persistent_load(self, identity: Any) -> _Storage:
        tag, kind, key, _device, elements, *view = identity
        if tag != "storage" or kind not in _ELEMENT_TYPES or any(view) or not _is_count(elements):
            raise ValueError("it holds an unknown kind of storage")
        return self._storages.setdefault(key, _Storage(key, kind, elements))


def read_torch_file(path: Path) -> dict[str, NDArray[Any]]:
    """The tensors of a saved state dict, as read-only arrays."""
    try:
        with path.open("rb") as file:
            read = _read_zip if file.read(4) == b"PK\x03\x04" else _read_legacy
            state, buffers = read(file)
        if not isinstance(state, dict):
            raise ValueError("it does not hold a dictionary of tensors")
        return {
            name: _view(name, tensor, buffers[tensor.storage.key])
            for name, tensor in dict.items(state)
            if isinstance(tensor, _Tensor)
        }
    # The pickle module documents no limit to what a damaged stream may raise.
    except (
        *(pickle.UnpicklingError, EOFError, ValueError, TypeError, LookupError, AttributeError),
        *(OverflowError, RuntimeError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise ModelError(f"{path} is damaged or unsafe: {' '.join(str(error).split())[:200]}") from error


def _unpickle(data: bytes, storages: dict[str, _Storage]) -> tuple[Any, int]:
    """The first pickle in `data`, and its length in bytes."""
    length = 0
    # This pass runs nothing. It proves that every declared size is really there, since the unpickler
    # allocates what a length or a memo index declares before it looks.
    for opcode, argument, position in pickletools.genops(data):
        if opcode.name.endswith("PUT") and int(argument or 0) > len(data):
            raise ValueError("its pickle has an impossible index")
        length = (position or 0) + 1
    return _Unpickler(data[:length], storages).load(), length


def _read_zip(file: IO[bytes]) -> tuple[Any, _Buffers]:
    storages: dict[str, _Storage] = {}
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > 4 * file.seek(0, io.SEEK_END):
            raise ValueError("it unpacks to far more than weights would")
        root = archive.namelist()[0].partition("/")[0]
        if f"{root}/byteorder" in archive.namelist() and archive.read(f"{root}/byteorder") != b"little":
            raise ValueError("it was saved on a big-endian machine")
        with archive.open(f"{root}/data.pkl") as member:
            state, _ = _unpickle(member.read(_MOST_PICKLE_BYTES), storages)
        return state, {key: archive.read(f"{root}/data/{key}") for key in storages}


def _read_legacy(file: IO[bytes]) -> tuple[Any, _Buffers]:
    """Five pickles, then each storage as an 8-byte count of elements and the elements."""
    data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    storages: dict[str, _Storage] = {}
    position = 0

    def next_pickle() -> Any:
        nonlocal position
        value, length = _unpickle(bytes(data[position : position + _MOST_PICKLE_BYTES]), storages)
        position += length
        return value

    if data[0] != pickle.PROTO[0] or (next_pickle(), next_pickle()) != (_LEGACY_MAGIC, _LEGACY_PROTOCOL):
        raise ValueError("torch.save did not write it")
    if not next_pickle()["little_endian"]:
        raise ValueError("it was saved on a big-endian machine")
    state = next_pickle()
    buffers: _Buffers = {}
    for key in next_pickle():
        storage, start = storages[key], position + 8
        declared = int.from_bytes(data[position:start], "little")
        position = start + storage.size
        if position > len(data) or declared != storage.elements:
            raise ValueError("it is cut short")
        buffers[key] = data[start:position]
    return state, buffers


def _view(name: str, tensor: _Tensor, buffer: bytes | memoryview) -> NDArray[Any]:
    storage, offset, shape, strides = tensor
    if not all(_is_count(number) for number in (offset, *shape, *strides)) or len(buffer) != storage.size:
        raise ValueError(f"{name!r} is described wrongly")
    element = _ELEMENT_TYPES[storage.kind]
    if 0 in shape:
        return np.empty(shape, element)
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    # The second bound stops strides of zero from blowing a few bytes up into a huge matrix.
    if last >= storage.elements or math.prod(shape) > storage.elements:
        raise ValueError(f"{name!r} reaches outside its storage")
    byte_strides = [stride * element.itemsize for stride in strides]
    return np.ndarray(shape, element, buffer, offset * element.itemsize, byte_strides)


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 0
