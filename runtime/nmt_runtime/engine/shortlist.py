"""A lexical shortlist: the few target ids that a sentence is likely to need."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from nmt_runtime.engine.search import Ids, Scores

MASKED = -1e30  # in a vocabulary mask, an id that the softmax leaves out
# Masked places then fill whole vector registers, so a softmax is the same to the last bit in any batch.
LIST_BLOCK = 64
PADDING = -1


@dataclass(frozen=True, slots=True, eq=False)
class Shortlist:
    common: NDArray[np.int32]  # the ids that every sentence gets
    offsets: NDArray[np.int32]  # [source vocabulary + 1]: where each source id's run of `targets` starts
    targets: NDArray[np.integer[Any]]

    @classmethod
    def of_pairs(cls, common: Ids, sources: Ids, targets: Ids, source_size: int) -> Self:
        """The lists in which each of `sources` has the id at the same place in `targets`."""
        sources, targets = np.divmod(np.unique(sources << 32 | targets), 1 << 32)
        offsets = np.searchsorted(sources, np.arange(source_size + 1)).astype(np.int32)
        return cls(
            common.astype(np.int32), offsets, targets.astype(np.min_scalar_type(targets.max(initial=0)))
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**safetensors.numpy.load_file(path))

    def to_bytes(self) -> bytes:
        tensors = {"common": self.common, "offsets": self.offsets, "targets": self.targets}
        return safetensors.numpy.save(tensors)

    def entries(self, source_id: int) -> list[int]:
        return list(self.targets[self.offsets[source_id] : self.offsets[source_id + 1]].tolist())

    def own_ids(self, tokens: Ids, lengths: Ids, vocabulary_mask: Scores) -> NDArray[np.int32]:
        """Each sentence's allowed ids that are not common, in order and then padded: [sentences, listed]."""
        size = len(vocabulary_mask)
        wanted = vocabulary_mask == 0
        wanted[self.common] = False
        sentences, columns = np.nonzero(np.arange(tokens.shape[1]) < lengths[:, None])
        stops = self.offsets[tokens[sentences, columns] + 1]
        counts = stops - self.offsets[tokens[sentences, columns]]
        targets = self.targets[np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())]
        keys = np.sort((np.repeat(sentences * size, counts) + targets)[wanted[targets]].astype(np.int32))
        owners, ids = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
        counts = np.bincount(owners, minlength=len(tokens))
        shape = (len(tokens), (counts.max() // LIST_BLOCK + 1) * LIST_BLOCK)
        listed = np.full(shape, PADDING, np.int32)
        listed[np.arange(shape[1]) < counts[:, None]] = ids
        return listed

    def pooled(self, own_ids: NDArray[np.int32], vocabulary_mask: Scores) -> dict[str, NDArray[Any]]:
        """For a folder of format 1, whose batch shares one product over the pool of its lists."""
        common = np.pad(self.common, (0, -len(self.common) % LIST_BLOCK), constant_values=PADDING)
        listed = np.hstack([np.tile(common, (len(own_ids), 1)), own_ids])
        ids = np.maximum(listed, 0).astype(np.int64)
        pool, columns = np.unique(ids, return_inverse=True)
        mask = np.where(listed == PADDING, np.float32(MASKED), vocabulary_mask[ids])
        return {"pool": pool, "listed_ids": ids, "listed_mask": mask, "columns": columns.astype(np.int32)}
