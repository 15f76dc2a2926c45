"""What the trainer needs from a network, whatever its architecture."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from torch import Tensor, nn

PADDING = -1  # fills short rows of ids; no vocabulary needs an id of its own for it

State = TypeVar("State")


class Network(nn.Module, ABC, Generic[State]):
    @abstractmethod
    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        """Map source ids [batch, source] and decoder inputs [batch, target] to [batch, target, width]."""

    @abstractmethod
    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """The matrix [vocabulary, width] and the bias that turn the decoder's output into logits."""

    @abstractmethod
    def begin(self, source: Tensor) -> State:
        """Encode `source` [batch, source], ready for `step`."""

    @abstractmethod
    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """Map the latest tokens [batch] to the decoder's output [batch, width]."""

    def fused_parts(self, name: str) -> int:
        """How many separate projections are stacked in the rows of the weight `name`."""
        return 1
