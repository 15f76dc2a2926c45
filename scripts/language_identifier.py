"""Writes py3langid's model in the form that `nmt_runtime.languages.detection` maps into memory.

py3langid unpacks 68 MB at every start. Most of its weights are each language's floor, and its automaton only
finds n-grams, so the same model fits in a tenth of that. Run this when py3langid has a new model.
"""

import json
import math
from collections.abc import Sequence

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from nmt_runtime.languages.detection import FOLDER

STEP = math.log(2) / 15  # the weights are logarithms of counts, and the commonest is that of 2


def ngrams(moves: np.ndarray, rows: Sequence[int], features: Sequence[int]) -> dict[int, bytes]:
    """Each feature's bytes: the shortest path through the automaton that emits it."""
    paths, queue, found = {0: b""}, [0], {}
    for state in queue:
        found.setdefault(features[state], paths[state])
        for byte, following in enumerate(moves[rows[state]].tolist()):
            if following not in paths:
                paths[following] = paths[state] + bytes([byte])
                queue.append(following)
    del found[-1]
    return found


def main() -> None:
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    spelt = ngrams(np.asarray(model.tk_nextmove).reshape(-1, 256), model.tk_row, model.tk_output)
    assert not any(0 in each for each in spelt.values()), "a zero byte would make two keys equal"
    keys = np.array([int.from_bytes(spelt[feature]) for feature in range(len(spelt))], np.uint64)
    order = keys.argsort()
    weights = model.nb_ptc[order].astype(np.float32)  # [n-gram, label]
    floors = weights.min(axis=0)
    steps = np.rint((weights - floors) / STEP)
    assert steps.max() < 256 and len(floors) < 256
    rows, columns = steps.nonzero()
    np.save(FOLDER / "ngrams.npy", keys[order])
    np.save(FOLDER / "starts.npy", np.searchsorted(rows, np.arange(len(keys) + 1)).astype(np.int32))
    np.save(FOLDER / "columns.npy", columns.astype(np.uint8))
    np.save(FOLDER / "steps.npy", steps[rows, columns].astype(np.uint8))
    header = {
        "longest": max(map(len, spelt.values())),
        "step": STEP,
        "labels": model.nb_classes,
        "floors": floors.tolist(),
        "priors": model.nb_pc.tolist(),
    }
    (FOLDER / "header.json").write_text(json.dumps(header) + "\n")


if __name__ == "__main__":
    main()
