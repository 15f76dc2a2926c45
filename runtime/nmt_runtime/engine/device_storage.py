"""Decoder state that stays on a GPU, where numpy cannot reach it and small graphs move it instead."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnxruntime import OrtValue

from nmt_runtime.engine.gather_graph import gather_graph
from nmt_runtime.engine.search import Ids
from nmt_runtime.engine.sessions import ChosenDevice, Session, open_session


class DeviceStorage:
    # On CUDA, threads that bind and run at once get wrong results, with no error.
    turn: AbstractContextManager[Any] = threading.Lock()

    def __init__(self, device: ChosenDevice) -> None:
        self.device: str = device
        self._by_row = open_session(gather_graph(axis=0), device)
        self._by_slot = open_session(gather_graph(axis=2), device)

    def adopt(self, output: OrtValue) -> OrtValue:
        return output

    def bindable(self, tensor: OrtValue) -> OrtValue:
        return tensor

    def zeros(self, shape: tuple[int, ...], element: DTypeLike) -> OrtValue:
        return OrtValue.ortvalue_from_numpy(np.zeros(shape, element), self.device, 0)

    def keep(self, tensors: Sequence[OrtValue], rows: Ids) -> list[OrtValue]:
        return [self.gather(tensor, rows) for tensor in tensors]

    def gather(self, tensor: OrtValue, rows: Ids) -> OrtValue:
        return self._run(self._by_row, tensor, rows)

    def grow(self, tensor: OrtValue, capacity: int) -> OrtValue:
        # New slots repeat the last one; they are hidden until they are written.
        return self._run(self._by_slot, tensor, np.minimum(np.arange(capacity), tensor.shape()[2] - 1))

    def _run(self, session: Session, tensor: OrtValue, indices: Ids) -> OrtValue:
        binding = session.io_binding()
        binding.bind_ortvalue_input("tensor", tensor)
        binding.bind_cpu_input("indices", indices)
        binding.bind_output("gathered", self.device)
        session.run_with_iobinding(binding)
        return binding.get_outputs()[0]
