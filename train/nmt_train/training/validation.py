"""Scores a network on the dev sets while it trains."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from msgspec import Struct
from torch import nn

from nmt_export.networks.checkpoint import Checkpoint
from nmt_runtime.errors import InputError
from nmt_runtime.jobs.scoring import score
from nmt_train.corpora.dataset import PairSet
from nmt_train.devices import World
from nmt_train.networks.base import Network
from nmt_train.training.batches import Batch, Encoder, Example, collate, group, longest_side
from nmt_train.training.objective import Objective

BATCH_TOKENS = 2000


class Sample(Struct, frozen=True):
    source: str
    reference: str
    translation: str


class Validation(Struct, frozen=True):
    loss: float  # cross-entropy for each target token
    accuracy: float
    chrf_by_set: dict[str, float]
    samples: dict[str, Sample]  # one for each direction

    @property
    def chrf(self) -> float:
        return fmean(self.chrf_by_set.values())


class Validator:
    def __init__(self, sets: Sequence[PairSet], model: Checkpoint, world: World) -> None:
        self._model, self._world = model, world
        encode = Encoder(model)
        self._sets: list[tuple[PairSet, dict[int, Example]]] = []
        for each in sets:
            examples = (
                encode(*pair, each.direction) for pair in zip(each.sources, each.targets, strict=True)
            )
            if not (
                rows := {row: one for row, one in enumerate(examples) if longest_side(one) <= encode.limit}
            ):
                raise InputError(f"every dev pair of {each.label} is over {encode.limit} tokens")
            self._sets.append((each, rows))

    @torch.no_grad()
    def __call__(self, objective: Objective) -> Validation:
        objective.eval()
        totals, chrf, samples = torch.zeros(3), {}, dict[str, Sample]()
        for each, rows in self._sets:
            texts: dict[int, str] = {}
            for examples in group(list(rows.values()), BATCH_TOKENS):
                batch = collate(examples, self._world.device)
                with self._world.autocast():
                    losses = objective(batch)
                    texts.update(zip(map(id, examples), self._greedy(objective.network, batch), strict=True))
                totals += torch.stack([losses.cross_entropy, losses.correct, (batch.labels >= 0).sum()]).cpu()
            found = [
                Sample(each.sources[row], each.targets[row], texts[id(one)]) for row, one in rows.items()
            ]
            sides = [one.translation for one in found], [one.reference for one in found]
            chrf[each.label] = score(*sides, batch.language).chrf
            samples.setdefault(each.direction, found[0])
        objective.train()
        loss, accuracy = (totals[:2] / totals[2]).tolist()
        return Validation(loss, accuracy, chrf, samples)

    def _greedy(self, network: Network[Any], batch: Batch) -> list[str]:
        vocabulary, decoding = self._model.target_vocabulary, self._model.decoding
        state, tokens, steps = network.begin(batch.source), batch.previous[:, 0], []
        ended = torch.zeros_like(tokens, dtype=torch.bool)
        # Half as long again as the references is room enough, and cuts an untrained model's loops short.
        for _ in range(min(3 * batch.labels.shape[1] // 2 + 4, decoding.max_target_tokens)):
            hidden, state = network.step(tokens, state)
            logits = nn.functional.linear(hidden, *network.output_layer()).float()  # [batch, vocabulary]
            logits[:, list(decoding.banned_ids)] = -torch.inf
            tokens = logits.argmax(1).masked_fill(ended, vocabulary.end_id)
            steps.append(tokens)
            if (ended := tokens == vocabulary.end_id).all():
                break
        return [vocabulary.decode(row) for row in torch.stack(steps, 1).tolist()]
