"""The training loop. It knows a network only through `Network`."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import torch
from torch.nn.parallel import DistributedDataParallel

from nmt_runtime.errors import NmtError
from nmt_train.corpora.dataset import PairSet
from nmt_train.devices import World
from nmt_train.initialise.starts import Start
from nmt_train.networks.building import build_network, trained_weights
from nmt_train.recipe.schema import Recipe
from nmt_train.training.anchor import pulled_back
from nmt_train.training.batches import BatchStream, Encoder, Example, collate
from nmt_train.training.objective import Objective
from nmt_train.training.optimizer import Optimizer
from nmt_train.training.run_folder import Progress, Record, RunFolder, Tally
from nmt_train.training.validation import Validation, Validator

SAVE_SECONDS = 120
LOSS_SMOOTHING = 0.1
LEAST_GAIN = 0.2  # in dev chrF over the starting model; rounding to int8 may cost as much
DIVERGED_FACTOR, DIVERGED_MARGIN = 2.0, 3.0  # how far the recent loss may rise above its lowest


class DivergedError(NmtError):
    """Training has stopped making sense."""


@dataclass(frozen=True, slots=True)
class Selection:
    """The weights that a run ends with. Without any, it ends with those that it started from."""

    weights: dict[str, torch.Tensor]
    steps: list[int]
    chrf: float

    def __str__(self) -> str:
        if not self.weights:
            return "the starting weights"
        return (
            f"{'the average of steps' if len(self.steps) > 1 else 'step'} {', '.join(map(str, self.steps))}"
        )


class Observer(Protocol):
    def began(self, baseline: Validation) -> None: ...

    def stepped(self, progress: Progress, spent: float) -> None: ...

    def validated(self, progress: Progress) -> None: ...


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        start: Start,
        train: Sequence[PairSet],
        dev: Sequence[PairSet],
        folder: RunFolder,
        world: World,
    ) -> None:
        self.settings = settings = recipe.training
        self._seed, self._folder, self._world = recipe.seed, folder, world
        self.network = build_network(start.checkpoint, settings, world)
        self._stream = BatchStream(recipe, train, Encoder(start.checkpoint))
        self._validate = Validator(dev, start.checkpoint, world)
        counts = self._stream.piece_counts() if settings.softmax_pieces else {}
        self._objective = Objective(self.network, settings, counts)
        self._optimizer = Optimizer(self.network, start.new, settings)
        self.progress = Progress()
        self._fine_tuning = not start.new
        self._origin = start.checkpoint.weights
        if saved := folder.load():
            self.progress, weights, optimizer_state = saved
            self.network.load_state_dict(weights, strict=False)
            self._optimizer.restore(optimizer_state)
        self._parallel = DistributedDataParallel(self._objective) if world.size > 1 else None

    @property
    def spent(self) -> float:
        """The share of the budget that has gone: of the steps or of the minutes, whichever is further on."""
        steps, minutes = self.settings.steps or math.inf, self.settings.minutes or math.inf
        return max(self.progress.step / steps, self.progress.seconds / 60 / minutes)

    @property
    def stalled(self) -> bool:
        records = self.progress.records
        return bool(records) and self.progress.best(1)[0] not in records[-self.settings.patience :]

    def run(self, observer: Observer | None = None) -> None:
        progress, world, validations = self.progress, self._world, self.settings.validations
        if self._fine_tuning and not progress.baseline:
            progress.baseline = world.agree(self._score(self._starting_weights()))
            if observer:
                observer.began(progress.baseline)
        batches = self._stream.read_from(progress.position)
        clock, processor, saved_at = time.monotonic(), time.process_time(), progress.seconds
        while self.spent < 1 and not self.stalled:
            stage = int(self.spent * validations)
            taken = list(islice(batches, self.settings.accumulate * world.size))
            self._step([examples for examples, _ in taken])
            progress.position = taken[-1][1]
            elapsed, used = time.monotonic() - clock, time.process_time() - processor
            clock, processor = clock + elapsed, processor + used
            progress.seconds += world.agree(elapsed)
            progress.processor_seconds += used
            if observer:
                observer.stepped(progress, self.spent)
            if due := int(self.spent * validations) > stage:
                self._record(observer)
            if due or progress.seconds - saved_at > SAVE_SECONDS:
                self._save()
                saved_at = progress.seconds
        if progress.tally.tokens:  # resumed with a budget that it has spent already
            self._record(observer)
            self._save()

    def choose(self) -> Selection:
        """The best checkpoint, or the average of the best few, or the start: whichever dev prefers."""
        best, baseline = self.progress.best(self.settings.average), self.progress.baseline
        steps = [record.step for record in best]
        chosen = Selection(self._folder.average(steps[:1]), steps[:1], best[0].dev.chrf)
        if len(steps) > 1:
            averaged = self._folder.average(steps)
            if (chrf := self._score(averaged).chrf) > chosen.chrf:
                chosen = Selection(averaged, sorted(steps), chrf)
        if baseline and chosen.chrf < baseline.chrf + LEAST_GAIN:
            return Selection({}, [0], baseline.chrf)
        return chosen

    def _starting_weights(self) -> dict[str, torch.Tensor]:
        names = trained_weights(self.network)
        return {name: torch.tensor(self._origin[name], device=self._world.device) for name in names}

    def _candidate(self) -> dict[str, torch.Tensor]:
        """The weights that would be handed over now. Training itself goes on from wherever it has got to."""
        weights, limit = trained_weights(self.network), self.settings.max_change or math.inf
        if self._fine_tuning and limit < math.inf:
            return pulled_back(weights, self._starting_weights(), limit)
        return weights

    def _score(self, weights: dict[str, torch.Tensor]) -> Validation:
        current = {name: weight.clone() for name, weight in trained_weights(self.network).items()}
        self.network.load_state_dict(weights, strict=False)
        try:
            return self._validate(self._objective)
        finally:
            self.network.load_state_dict(current, strict=False)

    def _step(self, batches: Sequence[list[Example]]) -> None:
        progress, world = self.progress, self._world
        # Seeding each step leaves no random state to save.
        torch.manual_seed((self._seed + 1_000_003 * (progress.step * world.size + world.rank)) % 2**32)
        tokens = sum(len(example.target) - 1 for examples in batches for example in examples)
        own, sums = batches[world.rank :: world.size], torch.zeros(2, device=world.device)
        for number, examples in enumerate(own, start=1):
            with self._parallel.no_sync() if self._parallel and number < len(own) else nullcontext():
                with world.autocast():
                    losses = (self._parallel or self._objective)(collate(examples, world.device))
                (losses.smoothed * world.size / tokens).backward()  # the processes' gradients are averaged
            sums += torch.stack([losses.cross_entropy, losses.correct])
        cross_entropy, correct = world.total(sums).tolist()
        self._check(cross_entropy / tokens, self._optimizer.clip())
        self._optimizer.step(self.spent)
        progress.step += 1
        progress.pairs += sum(map(len, batches))
        progress.source_tokens += sum(len(example.source) for examples in batches for example in examples)
        progress.target_tokens += tokens
        tally = progress.tally
        progress.tally = Tally(
            tally.cross_entropy + cross_entropy, tally.correct + correct, tally.tokens + tokens
        )

    def _check(self, loss: float, gradient_norm: float) -> None:
        progress = self.progress
        progress.recent_loss += max(LOSS_SMOOTHING, 1 / (progress.step + 1)) * (loss - progress.recent_loss)
        progress.lowest_loss = min(progress.lowest_loss, progress.recent_loss)
        if not math.isfinite(loss):
            cause = f"the loss is {loss}"
        elif not math.isfinite(gradient_norm):
            cause = f"the gradient's norm is {gradient_norm}"
        elif progress.recent_loss > DIVERGED_FACTOR * progress.lowest_loss + DIVERGED_MARGIN:
            cause = f"the loss rose from {progress.lowest_loss:.2f} to {progress.recent_loss:.2f}"
        else:
            return
        raise DivergedError(f"training diverged at step {progress.step + 1}: {cause}")

    def _record(self, observer: Observer | None) -> None:
        progress, tally, weights = self.progress, self.progress.tally, self._candidate()
        record = Record(
            step=progress.step,
            minutes=progress.seconds / 60,
            epochs=progress.pairs / self._stream.epoch_size,
            loss=tally.cross_entropy / tally.tokens,
            accuracy=tally.correct / tally.tokens,
            dev=self._world.agree(self._score(weights)),
        )
        if not math.isfinite(record.dev.loss):
            raise DivergedError(
                f"training diverged at step {progress.step}: the dev loss is {record.dev.loss}"
            )
        progress.records.append(record)
        progress.tally = Tally()
        if self._world.leads and record in progress.best(self.settings.average):
            self._folder.save_checkpoint(progress.step, weights)
        if observer:
            observer.validated(progress)

    def _save(self) -> None:
        if self._world.leads:
            self._folder.save(self.progress, trained_weights(self.network), self._optimizer.state())
            # Only now, so that the saved state never names a checkpoint that has gone.
            self._folder.keep_checkpoints(
                [record.step for record in self.progress.best(self.settings.average)]
            )
