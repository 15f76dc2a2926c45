"""The loss: label-smoothed cross-entropy over the real tokens of a batch."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from nmt_train.networks.base import PADDING, Network
from nmt_train.recipe.schema import TrainingSettings
from nmt_train.training.batches import Batch

SAMPLED_SHARE = 0.2  # of `softmax_pieces`, drawn from the rest of the vocabulary


class Losses(NamedTuple):
    """Sums over a batch's target tokens."""

    smoothed: Tensor
    cross_entropy: Tensor
    correct: Tensor


class Objective(nn.Module):
    def __init__(
        self, network: Network[Any], settings: TrainingSettings, counts: Mapping[str, Counter[int]]
    ) -> None:
        super().__init__()
        self.network = network
        self._smoothing, self._forcing = settings.label_smoothing, settings.teacher_forcing
        self._sample_size = math.ceil(SAMPLED_SHARE * (settings.softmax_pieces or 0))
        self._common = {
            language: torch.tensor([i for i, _ in pieces.most_common(settings.softmax_pieces)])
            for language, pieces in counts.items()
        }

    def forward(self, batch: Batch) -> Losses:
        real = batch.labels != PADDING
        previous = self.sampled_inputs(batch) if self.training and self._forcing < 1 else batch.previous
        hidden, labels = self.network(batch.source, previous)[real], batch.labels[real]  # [tokens, width]
        weight, bias = self.network.output_layer()
        bias = weight.new_zeros(len(weight)) if bias is None else bias
        corrections = torch.zeros_like(bias)
        if self.training and batch.language in self._common:
            ids, corrections = self._candidates(batch, len(weight))
            weight, bias, labels = weight[ids], bias[ids], torch.searchsorted(ids, labels)
        logits = nn.functional.linear(hidden, weight, bias + corrections)  # [tokens, candidates]
        cross_entropy = smoothed = nn.functional.cross_entropy(logits.float(), labels, reduction="sum")
        if self._smoothing:
            # Smoothing adds the right logit's lead over the mean one, which needs no pass over the logits.
            lead = (hidden * (weight[labels] - weight.mean(0))).sum() + (bias[labels] - bias.mean()).sum()
            smoothed = cross_entropy + self._smoothing * lead
        with torch.no_grad():
            correct = (logits.gather(1, labels[:, None])[:, 0] == logits.amax(1)).sum()
        return Losses(smoothed, cross_entropy.detach(), correct)

    @torch.no_grad()
    def sampled_inputs(self, batch: Batch) -> Tensor:
        """Scheduled sampling: the decoder's inputs, with some replaced by its own choice at the step before.

        No gradient passes through a choice, so they are made first and the whole sequence is trained at once.
        """
        inputs, state = batch.previous.clone(), self.network.begin(batch.source)
        own = torch.rand(inputs.shape, device=inputs.device) >= self._forcing  # [batch, target]
        for position in range(1, inputs.shape[1]):
            hidden, state = self.network.step(inputs[:, position - 1], state)
            choices = nn.functional.linear(hidden, *self.network.output_layer()).argmax(1)
            inputs[:, position] = torch.where(own[:, position], choices, inputs[:, position])
        torch.clear_autocast_cache()  # its copies of the weights were made without gradients
        return inputs

    def _candidates(self, batch: Batch, size: int) -> tuple[Tensor, Tensor]:
        """The ids to score, in order, and what to add to each one's logit.

        They are the language's common pieces, the batch's own, and a sample that stands for all the others.
        """
        device = batch.labels.device
        chosen = torch.zeros(size, dtype=torch.bool, device=device)
        chosen[self._common[batch.language].to(device)] = True
        chosen[batch.labels[batch.labels != PADDING]] = True
        others = (~chosen).nonzero()[:, 0]
        sample = others[torch.randperm(len(others), device=device)[: self._sample_size]]
        corrections = torch.zeros(size, device=device)
        corrections[sample] = math.log(max(1.0, len(others) / self._sample_size))
        chosen[sample] = True
        ids = chosen.nonzero()[:, 0]
        return ids, corrections[ids]
