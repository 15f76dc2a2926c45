"""Checks an exported model's ONNX graphs against the same weights in PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from nmt_export.networks.checkpoint import Checkpoint
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import ModelError
from nmt_runtime.options import EngineOptions
from nmt_train.corpora.dataset import PairSet
from nmt_train.devices import World
from nmt_train.networks.building import build_network
from nmt_train.recipe.schema import TrainingSettings, languages_of
from nmt_train.training.batches import Encoder, collate, longest_side

PAIRS_FROM_EACH = 4
TOLERANCE = 5e-3  # in log-probability; float32 rounding gives about a hundredth of this


@dataclass(frozen=True, slots=True)
class Parity:
    tokens: int
    largest_difference: float  # between the float32 graphs' log-probabilities and PyTorch's
    int8_agreement: float  # the share of tokens for which the int8 graphs' first choice is PyTorch's


@torch.no_grad()
def check_parity(model: Checkpoint, folder: Path, sets: Sequence[PairSet]) -> Parity:
    cpu, encode = torch.device("cpu"), Encoder(model)
    network = build_network(model, TrainingSettings(), World(cpu, bfloat16=False)).eval()
    exact, quick = (
        Model(folder, EngineOptions(device="cpu", precision=each)) for each in ("float32", "int8")
    )
    allowed = np.setdiff1d(np.arange(len(model.target_vocabulary)), model.decoding.banned_ids)
    differences, agreements = [0.0], list[bool]()
    for each in sets:
        direction = exact.manifest.direction(*languages_of(each.direction))
        for pair in zip(each.sources[:PAIRS_FROM_EACH], each.targets, strict=False):
            if longest_side(example := encode(*pair, each.direction)) > encode.limit:
                continue
            batch = collate([example], cpu)
            logits = nn.functional.linear(network(batch.source, batch.previous)[0], *network.output_layer())
            found = (
                torch.from_numpy(one.log_probs(example.source, example.target[1:], direction))
                for one in (exact, quick)
            )
            # Normalised over the same ids, since a model may or may not share out what its banned ones had.
            wanted, floats, int8 = (table[:, allowed].log_softmax(1) for table in (logits, *found))
            differences.append(float((wanted - floats).abs().max()))
            agreements += (wanted.argmax(1) == int8.argmax(1)).tolist()
    if not (largest := float(np.max(differences))) <= TOLERANCE:
        raise ModelError(f"the exported graphs differ from PyTorch by {largest:.2g} in log-probability")
    return Parity(len(agreements), largest, sum(agreements) / max(1, len(agreements)))
