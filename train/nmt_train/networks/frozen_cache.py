"""Remembers what the frozen bottom of an encoder made of each sentence, for the next epoch."""

from collections.abc import Callable

import torch
from torch import Tensor

from nmt_train.networks.base import PADDING


class FrozenCache:
    def __init__(self, megabytes: int) -> None:
        self._room = megabytes * 1_000_000
        self._outputs: dict[bytes, Tensor] = {}

    def lookup(self, source: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
        """`compute(source)` [batch, length, width] at bf16 precision, run on the unseen rows only."""
        sentences = [row[row != PADDING] for row in source.cpu().numpy()]
        rows = {
            n: self._outputs[key]
            for n, ids in enumerate(sentences)
            if (key := ids.tobytes()) in self._outputs
        }
        if unseen := [n for n in range(len(sentences)) if n not in rows]:
            for n, output in zip(unseen, compute(source[unseen]).bfloat16(), strict=True):
                rows[n] = output[: len(sentences[n])].clone()
                if rows[n].nbytes <= self._room:
                    self._room -= rows[n].nbytes
                    self._outputs[sentences[n].tobytes()] = rows[n]
        return torch.nn.utils.rnn.pad_sequence([rows[n] for n in sorted(rows)], batch_first=True).float()
