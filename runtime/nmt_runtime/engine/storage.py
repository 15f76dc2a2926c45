"""Where decoder state lives between steps."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from onnxruntime import OrtValue

from nmt_runtime.engine.search import Ids

Tensor = TypeVar("Tensor")
Array = NDArray[Any]


class Storage(Protocol[Tensor]):
    """Operations on the tensors of one device."""

    device: str
    turn: AbstractContextManager[Any]  # held by the thread that binds, runs or moves anything there

    def adopt(self, output: OrtValue) -> Tensor:
        """A graph's output as a tensor, without a copy."""

    def bindable(self, tensor: Tensor) -> OrtValue:
        """A tensor as a graph's input or output, without a copy."""

    def zeros(self, shape: tuple[int, ...], element: DTypeLike) -> Tensor: ...

    def keep(self, tensors: Sequence[Tensor], rows: Ids) -> list[Tensor]:
        """Rows that either stay in place or come from past the new end. It may overwrite `tensors`."""

    def gather(self, tensor: Tensor, rows: Ids) -> Tensor:
        """Any rows, in any order."""

    def grow(self, tensor: Tensor, capacity: int) -> Tensor:
        """[sentences, heads, slots, size] -> [sentences, heads, capacity, size]; new slots are finite."""


class HostStorage:
    device = "cpu"
    turn: AbstractContextManager[Any] = nullcontext()

    def adopt(self, output: OrtValue) -> Array:
        array: Array = output.numpy()
        return array

    def bindable(self, tensor: Array) -> OrtValue:
        return OrtValue.ortvalue_from_numpy(tensor)

    def zeros(self, shape: tuple[int, ...], element: DTypeLike) -> Array:
        return np.zeros(shape, element)

    def keep(self, tensors: Sequence[Array], rows: Ids) -> list[Array]:
        for place, row in enumerate(rows.tolist()):
            if place != row:
                for tensor in tensors:
                    tensor[place] = tensor[row]
        return [tensor[: len(rows)] for tensor in tensors]

    def gather(self, tensor: Array, rows: Ids) -> Array:
        return tensor[rows]

    def grow(self, tensor: Array, capacity: int) -> Array:
        sentences, heads, slots, size = tensor.shape
        grown = np.empty((sentences, heads, capacity, size), tensor.dtype)
        grown[:, :, :slots] = tensor
        grown[:, :, slots:] = 0
        return grown
