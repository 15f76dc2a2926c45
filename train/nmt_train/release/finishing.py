"""From trained weights to a model folder that has been checked, scored and described."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import torch

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.readers.folder import read_model_folder
from nmt_export.writer import write_model
from nmt_runtime.console import say
from nmt_runtime.files import atomic_folder
from nmt_runtime.models.manifest import read_manifest
from nmt_runtime.pipeline.protect.stand_ins import calibrate
from nmt_train.corpora.dataset import PairSet
from nmt_train.initialise.preparation import Plan
from nmt_train.initialise.trimming import trim
from nmt_train.release.card import CARD_NAME, Findings, write_card
from nmt_train.release.evaluation import evaluate, record_scores
from nmt_train.release.parity import check_parity
from nmt_train.training.anchor import relative_change
from nmt_train.training.loop import Selection
from nmt_train.training.reports import write_metrics, write_plots
from nmt_train.training.run_folder import Progress

MISTAKE_SAMPLE = 25  # sentences of each dev set
# Up to this, the starting model's shortlist and its ranges of activations still fit, and keep it fast.
SLIGHT_CHANGE = 0.012


def trained_model(plan: Plan, selection: Selection) -> Checkpoint:
    start, recipe = plan.start.checkpoint, plan.recipe
    if plan.base and not selection.weights:  # without the letters that were added for it to learn
        start = dataclasses.replace(plan.base, provenance=start.provenance, directions=start.directions)
    offered = (
        each for each in start.directions if f"{each.source}-{each.target}" not in recipe.model.teaching_only
    )
    weights = start.weights | {name: weight.numpy() for name, weight in selection.weights.items()}
    # A trained matrix is rounded afresh: on its old int8 steps, a small change would be rounded away.
    scales = {name: steps for name, steps in start.int8_scales.items() if name not in selection.weights}
    model = dataclasses.replace(start, weights=weights, int8_scales=scales, directions=tuple(offered))
    origin = {name: torch.tensor(start.weights[name]) for name in selection.weights}
    if origin and relative_change(selection.weights, origin) > SLIGHT_CHANGE:
        model = dataclasses.replace(model, input_steps={}, shortlist=None)
    return trim(model, plan.train, recipe.vocabulary.trim_to) if recipe.vocabulary.trim_to else model


def finish(
    plan: Plan, selection: Selection, progress: Progress, output: Path, *, threads: int, force: bool
) -> None:
    def offered(sets: Sequence[PairSet]) -> list[PairSet]:
        return [each for each in sets if each.direction not in plan.recipe.model.teaching_only]

    model, int8_only = trained_model(plan, selection), bool(plan.recipe.int8_only)
    gained = f", from {progress.baseline.chrf:.1f}" if progress.baseline and selection.weights else ""
    say(f"Exporting {selection} (dev chrF {selection.chrf:.1f}{gained}).")
    with atomic_folder(output, force=force) as folder:
        write_model(model, folder, int8_only=int8_only)
        # Without float weights in the folder, the float graphs can only match the rounded ones.
        parity = check_parity(
            read_model_folder(folder) if int8_only else model, folder, offered(plan.dataset.dev)
        )
        say(f"ONNX matches PyTorch to {parity.largest_difference:.1g} in log-probability.")
        calibrate(folder)
        tests = []
        for pairs in offered(plan.dataset.test):
            tests.append(result := evaluate(folder, pairs, threads))
            say(f"Test set {pairs.label}: chrF {result.scores.chrf:.1f}, BLEU {result.scores.bleu:.1f}")
        dev = [evaluate(folder, each.first(MISTAKE_SAMPLE), threads) for each in offered(plan.dataset.dev)]
        record_scores(folder, tests)
        write_metrics(folder, progress.curve)
        write_plots(folder, progress.curve)
        findings = Findings(progress=progress, selection=selection, parity=parity, tests=tests, dev=dev)
        (folder / CARD_NAME).write_text(write_card(plan, read_manifest(folder), findings), encoding="utf-8")
