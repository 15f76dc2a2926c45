"""Which slot of a sentence's append-only state belongs to which hypothesis."""

import numpy as np
from numpy.typing import NDArray

from nmt_runtime.engine.search import DEAD, Ids

# Attention's axes are padded to a multiple of this. Hidden columns then add exact zeros to whole vector
# registers, so a sum is the same to the last bit however far the batch makes a sentence's axis stretch.
# onnxruntime's integer product also packs 16 columns at a time, and takes three times as long with fewer.
AXIS_MULTIPLE = 16
NO_ANCESTOR = -1


def padded(length: int) -> int:
    return -(-length // AXIS_MULTIPLE) * AXIS_MULTIPLE


def chain(sentences: int, lanes: int, capacity: int) -> Ids:
    """Distances [sentences, lanes, capacity] for lanes that each have a slot, and follow the one before."""
    distances = np.maximum(np.arange(lanes)[:, None] - np.arange(capacity), NO_ANCESTOR)
    return np.broadcast_to(distances, (sentences, lanes, capacity))


class Ancestry:
    """A sentence's beams share one buffer, so nothing moves when they are reordered.

    Beams mostly share their past, and a slot that no live hypothesis descends from is used again. The buffer
    thus grows by little more than one slot a step, whatever the beam size.
    """

    def __init__(self, sentences: int, lanes: int) -> None:
        # [sentences, lanes, capacity]: how many steps back a slot lies for a lane's hypothesis
        self.distances = np.full((sentences, lanes, padded(lanes)), NO_ANCESTOR, np.int64)

    @property
    def capacity(self) -> int:
        return int(self.distances.shape[2])

    def append(self, live: NDArray[np.bool_]) -> Ids:
        """Give each live lane the first free slot of its sentence, as [rows, 2] of sentence and slot."""
        needed = int(((self.distances >= 0).any(axis=1).sum(axis=1) + live.sum(axis=1)).max())
        if needed > self.capacity:
            widths = ((0, 0), (0, 0), (0, padded(needed) - self.capacity))
            self.distances = np.pad(self.distances, widths, constant_values=NO_ANCESTOR)
        ancestors = self.distances >= 0
        free_first = np.argsort(ancestors.any(axis=1), axis=1, kind="stable")  # [sentences, capacity]
        sentences, lanes = np.nonzero(live)
        slots = free_first[sentences, live.cumsum(axis=1)[sentences, lanes] - 1]  # [rows]
        self.distances += ancestors
        self.distances[sentences, lanes, slots] = 0
        return np.stack([sentences, slots], axis=1)

    def select(self, sentences: Ids, parents: Ids) -> None:
        self.distances = self.distances[sentences[:, None], parents]
        self.distances[parents == DEAD] = NO_ANCESTOR
