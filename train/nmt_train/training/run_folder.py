"""What a run keeps on disk, so that it can be killed at any moment and resumed."""

import math
import pickle
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import torch
from filelock import FileLock, Timeout
from msgspec import Struct
from torch import Tensor

from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_file
from nmt_train.training.batches import Position
from nmt_train.training.validation import Validation

FORMAT_VERSION = 1
METRICS_NAME = "metrics.jsonl"
_RESULTS = ("state.pt", "step-*.pt", METRICS_NAME, ".*.partial")


class Record(Struct, frozen=True, kw_only=True):
    """One validation, and the training since the one before."""

    step: int
    minutes: float
    epochs: float
    loss: float
    accuracy: float
    dev: Validation


class Tally(Struct):
    cross_entropy: float = 0.0
    correct: float = 0.0
    tokens: int = 0


class Progress(Struct):
    step: int = 0
    position: Position = Position()
    seconds: float = 0.0  # by the clock, validation included
    processor_seconds: float = 0.0  # the leading process's
    pairs: int = 0
    source_tokens: int = 0
    target_tokens: int = 0
    recent_loss: float = 0.0  # a moving average
    lowest_loss: float = 1e9  # of that average
    tally: Tally = msgspec.field(default_factory=Tally)  # since the last validation
    records: list[Record] = []
    baseline: Validation | None = None  # of the model that is being fine-tuned, at step 0

    @property
    def speed(self) -> float:
        """Target tokens a second."""
        return self.target_tokens / self.seconds

    @property
    def curve(self) -> list[Record]:
        """The records, from step 0 if that was scored. It has no training loss or accuracy."""
        if not self.baseline:
            return self.records
        start = Record(step=0, minutes=0, epochs=0, loss=math.nan, accuracy=math.nan, dev=self.baseline)
        return [start, *self.records]

    def best(self, count: int) -> list[Record]:
        """By dev chrF. Among equals the lower dev loss wins."""
        return sorted(self.records, key=lambda record: (-record.dev.chrf, record.dev.loss))[:count]


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rescued = path / "best"  # the model that a diverged run leaves
        self._state, self._identity = path / "state.pt", path / "run.id"

    @contextmanager
    def claim(self, fingerprint: str, *, force: bool) -> Iterator[None]:
        """Be the only run here, and make sure that what is here belongs to it."""
        if not self._identity.exists() and self.path.exists() and any(self.path.iterdir()):
            raise InputError(f"{self.path} is not a training run's folder: choose another with --work")
        self.path.mkdir(parents=True, exist_ok=True)
        self._identity.touch()
        lock = FileLock(self.path / "run.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is using {self.path}") from None
        try:
            if self._identity.read_text(encoding="ascii") != fingerprint:
                if not force and any(self.path.glob("*.pt")):
                    raise InputError(
                        f"{self.path} holds a run with other settings or data; --force discards it"
                    )
                self._remove(*_RESULTS)
                self._identity.write_text(fingerprint, encoding="ascii")
            yield
        finally:
            lock.release()
            if {path.name for path in self.path.iterdir()} <= {"run.id", "run.lock"}:
                self._remove("run.id", "run.lock")
                self.path.rmdir()

    def holds(self, fingerprint: str) -> bool:
        """Whether that run has a state here to resume from."""
        saved = self._state.exists() and self._identity.exists()
        return saved and self._identity.read_text(encoding="ascii") == fingerprint

    def clear(self) -> None:
        self._remove(*_RESULTS, "synthetic-*.json")

    def _remove(self, *patterns: str) -> None:
        for pattern in patterns:
            for path in self.path.glob(pattern):
                path.unlink()

    def save(self, progress: Progress, weights: dict[str, Tensor], optimizer: list[dict[str, Any]]) -> None:
        _write(
            self._state,
            {"progress": msgspec.to_builtins(progress), "weights": weights, "optimizer": optimizer},
        )

    def load(self) -> tuple[Progress, dict[str, Tensor], list[dict[str, Any]]] | None:
        if not self._state.exists():
            return None
        saved = _read(self._state)
        return msgspec.convert(saved["progress"], Progress), saved["weights"], saved["optimizer"]

    def checkpoint_path(self, step: int) -> Path:
        return self.path / f"step-{step}.pt"

    def save_checkpoint(self, step: int, weights: dict[str, Tensor]) -> None:
        _write(self.checkpoint_path(step), {"weights": weights})

    def keep_checkpoints(self, steps: Collection[int]) -> None:
        for path in set(self.path.glob("step-*.pt")) - set(map(self.checkpoint_path, steps)):
            path.unlink()

    def average(self, steps: Collection[int]) -> dict[str, Tensor]:
        checkpoints = [_read(self.checkpoint_path(step))["weights"] for step in steps]
        return {name: torch.stack([each[name] for each in checkpoints]).mean(0) for name in checkpoints[0]}


def _write(path: Path, contents: dict[str, Any]) -> None:
    with atomic_file(path) as file:
        torch.save({"format_version": FORMAT_VERSION, **contents}, file)


def _read(path: Path) -> dict[str, Any]:
    try:
        contents: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is damaged: delete {path.parent} to start again") from error
    if contents.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path} was written by another release: delete {path.parent} to start again")
    return contents
