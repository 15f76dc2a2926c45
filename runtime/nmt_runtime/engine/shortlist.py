"""A lexical shortlist: the few target ids that are worth scoring for a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from nmt_runtime.engine.search import Ids, Scores

MASKED = -1e30  # in a vocabulary mask, an id that the softmax leaves out
# Masked places then fill whole vector registers, so a softmax is the same to the last bit in any batch.
_LIST_MULTIPLE = 128


@dataclass(frozen=True, slots=True, eq=False)
class Shortlist:
    common: NDArray[np.int32]  # the ids that every sentence gets
    offsets: NDArray[np.int32]  # [source vocabulary + 1]: where each source id's run of `targets` starts
    targets: NDArray[np.int32]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**safetensors.numpy.load_file(path))

    def to_bytes(self) -> bytes:
        tensors = {"common": self.common, "offsets": self.offsets, "targets": self.targets}
        return safetensors.numpy.save(tensors)

    def allowed(self, source: Sequence[int], vocabulary_size: int) -> NDArray[np.bool_]:
        allowed = np.zeros(vocabulary_size, bool)
        runs = (self.targets[self.offsets[i] : self.offsets[i + 1]] for i in source)
        allowed[np.concatenate([self.common, *runs])] = True
        return allowed


@dataclass(frozen=True, slots=True)
class BatchLists:
    """A batch shares one product over the pool of its lists, and each sentence reads only its own columns."""

    pool: Ids
    ids: Ids  # [sentences, listed]
    columns: NDArray[np.int32]  # [sentences, listed]: where each id lies in the pool
    mask: Scores  # [sentences, listed]: hides the padding, and whatever the vocabulary mask does

    @classmethod
    def choose(cls, shortlist: Shortlist, sources: Sequence[Sequence[int]], vocabulary_mask: Scores) -> Self:
        allowed = np.stack([shortlist.allowed(source, len(vocabulary_mask)) for source in sources])
        pool = np.flatnonzero(allowed.any(axis=0))
        lists = [np.flatnonzero(row) for row in allowed[:, pool]]
        shape = (len(lists), -(-max(map(len, lists)) // _LIST_MULTIPLE) * _LIST_MULTIPLE)
        columns, mask = np.zeros(shape, np.int32), np.full(shape, MASKED, np.float32)
        pool_mask = vocabulary_mask[pool]
        for row, own in enumerate(lists):
            columns[row, : len(own)], mask[row, : len(own)] = own, pool_mask[own]
        return cls(pool, pool[columns], columns, mask)
