"""Weight files: plain safetensors, which the graphs also point into as ONNX external data."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]

MAX_FILE_BYTES = 45_000_000  # code hosts object to files over 50 MB
_HEADER_LENGTH_BYTES = 8


@dataclass(frozen=True, slots=True)
class StoredTensor:
    file: str
    offset: int
    length: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def part(self, rows: range) -> "StoredTensor":
        row_bytes = self.length // self.shape[0]
        offset, shape = self.offset + rows.start * row_bytes, (len(rows), *self.shape[1:])
        return StoredTensor(self.file, offset, len(rows) * row_bytes, self.dtype, shape)


def write_weight_files(
    folder: Path, stem: str, tensors: Mapping[str, NDArray[Any]]
) -> dict[str, StoredTensor]:
    stored = {}
    for number, shard in enumerate(_shards(tensors), start=1):
        path = folder / f"{stem}.{number}.safetensors"
        data = safetensors.numpy.save(shard)
        path.write_bytes(data)  # the library's own writer would hide a full disk behind an error of its own
        data_start = _HEADER_LENGTH_BYTES + int.from_bytes(data[:_HEADER_LENGTH_BYTES], "little")
        header = json.loads(data[_HEADER_LENGTH_BYTES:data_start])
        for name, tensor in shard.items():
            offset = data_start + header[name]["data_offsets"][0]
            stored[name] = StoredTensor(path.name, offset, tensor.nbytes, tensor.dtype, tensor.shape)
    return stored


def _shards(tensors: Mapping[str, NDArray[Any]]) -> Iterator[Tensors]:
    shard: Tensors = {}
    size = 0
    for name, tensor in tensors.items():
        if shard and size + tensor.nbytes > MAX_FILE_BYTES:
            yield shard
            shard, size = {}, 0
        shard[name] = np.ascontiguousarray(tensor)
        size += tensor.nbytes
    yield shard
