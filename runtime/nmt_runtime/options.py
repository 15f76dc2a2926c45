"""How a model is loaded, and how it searches."""

from dataclasses import dataclass
from typing import Literal, get_args

Precision = Literal["int8", "float32"]
Device = Literal["auto", "cpu", "cuda"]

DEFAULT_BEAM_SIZE = 4
MAX_BEAM_SIZE = 64
MAX_THREADS = 256


@dataclass(frozen=True, slots=True, kw_only=True)
class EngineOptions:
    device: Device = "auto"
    precision: Precision | None = None  # None: int8 on the CPU, float32 on CUDA
    threads: int | None = None  # None: the cores that this process may use

    def __post_init__(self) -> None:
        if self.device not in get_args(Device):
            raise ValueError(f"device must be auto, cpu or cuda, got {self.device!r}")
        if self.precision not in (None, *get_args(Precision)):
            raise ValueError(f"precision must be int8 or float32, got {self.precision!r}")
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise ValueError(f"threads must be from 1 to {MAX_THREADS}, got {self.threads}")


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchOptions:
    beam_size: int = DEFAULT_BEAM_SIZE  # 1 is greedy
    n_best: int = 1
    length_penalty: float = 1.0  # rank by log_prob / length**length_penalty
    max_length: int | None = None  # in target tokens; None follows the length of the source

    def __post_init__(self) -> None:
        if not 1 <= self.beam_size <= MAX_BEAM_SIZE:
            raise ValueError(f"beam_size must be from 1 to {MAX_BEAM_SIZE}, got {self.beam_size}")
        if not 1 <= self.n_best <= self.beam_size:
            raise ValueError(f"n_best must be from 1 to beam_size ({self.beam_size}), got {self.n_best}")
        if self.max_length is not None and self.max_length < 1:
            raise ValueError(f"max_length must be at least 1, got {self.max_length}")
