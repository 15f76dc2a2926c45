"""Where training runs: the device, its number format, and the other processes that torchrun started."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import distributed

T = TypeVar("T")

LONGEST_WAIT = timedelta(hours=12)  # the others wait while the leader prepares the data
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@dataclass(frozen=True, slots=True)
class World:
    device: torch.device
    bfloat16: bool
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one process that writes files and messages."""
        return self.rank == 0

    def __str__(self) -> str:
        processes = f", in {self.size} processes" if self.size > 1 else ""
        return f"{self.device.type} in {'bfloat16' if self.bfloat16 else 'float32'}{processes}"

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def agree(self, value: T) -> T:
        """The leader's `value`, in every process."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def total(self, values: torch.Tensor) -> torch.Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values


@contextmanager
def join_world(precision: str) -> Iterator[World]:
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cudnn.allow_tf32 = False  # in a recurrent layer, it would blur a token's id
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, native = torch.device("cpu"), torch.cpu._is_avx512_bf16_supported()
        _keep_freed_memory()
    if size > 1:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=LONGEST_WAIT)
    try:
        yield World(device, native if precision == "auto" else precision == "bfloat16", rank, size)
    finally:
        if size > 1:
            distributed.destroy_process_group()


def _keep_freed_memory() -> None:
    """Stop glibc from handing each large tensor's pages back to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
