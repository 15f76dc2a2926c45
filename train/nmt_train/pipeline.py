"""A whole run, from a recipe to a model folder."""

import math
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import torch
from msgspec.structs import replace

from nmt_export.writer import write_model
from nmt_runtime.console import say
from nmt_runtime.errors import InputError
from nmt_runtime.models import store
from nmt_train.corpora.dataset import load_dataset, paths_of
from nmt_train.devices import World, join_world
from nmt_train.initialise.preparation import Plan, make_plan, run_fingerprint
from nmt_train.recipe.defaults import with_defaults
from nmt_train.recipe.schema import Recipe
from nmt_train.release.finishing import finish, trained_model
from nmt_train.training.loop import DivergedError, Trainer
from nmt_train.training.reports import Reporter
from nmt_train.training.run_folder import RunFolder


@dataclass(frozen=True, slots=True, kw_only=True)
class Places:
    data: Path  # where the recipe's corpus paths start
    output: Path
    work: Path | None = None  # kept afterwards; without one, a folder beside `output` serves until the end


def train(recipe: Recipe, places: Places, *, force: bool = False) -> None:
    output = places.output.resolve()
    folder = RunFolder(places.work or output.with_name(f"{output.name}.run"))
    _check_places(recipe, places, folder, force)
    with join_world(recipe.training.precision) as world, ExitStack() as stack:
        plan = None
        if world.leads:
            dataset = load_dataset(recipe, places.data)
            # Release 0.1.0 had the same defaults for every model, and its runs go on with them.
            usual = replace(recipe, training=with_defaults(recipe, None).training)
            if folder.holds(run_fingerprint(usual, dataset)):
                recipe = usual
            stack.enter_context(folder.claim(run_fingerprint(recipe, dataset), force=force))
            plan = make_plan(recipe, dataset, folder.path, torch.get_num_threads())
        plan = world.agree(plan)
        assert plan is not None
        trainer = Trainer(plan.recipe, plan.start, plan.train, plan.dataset.dev, folder, world)
        if not world.leads:
            trainer.run()
            return
        _lead(trainer, plan, folder, world)
        store.check_replaceable(output, force=force)  # something may have been put there meanwhile
        selection = trainer.choose()
        finish(plan, selection, trainer.progress, output, threads=torch.get_num_threads(), force=force)
        if not places.work:
            folder.clear()
    if not selection.weights:
        say(
            f"Nothing was gained: no checkpoint beat the starting model's dev chrF of {selection.chrf:.1f}. "
            f"Wrote {places.output} with the starting weights. More pairs, or more --minutes, may help."
        )
        return
    say(f"Wrote {places.output}. Try it: nmt-runtime translate --model {places.output}")


def _check_places(recipe: Recipe, places: Places, folder: RunFolder, force: bool) -> None:
    store.check_replaceable(places.output, force=force)
    named = [each.path for each in recipe.corpus] + [each.path for each in (*recipe.dev, *recipe.test)]
    files = [path for each in named for path in paths_of(each, places.data)]
    for path in (*files, folder.path):
        if path.resolve().is_relative_to(places.output.resolve()):
            raise InputError(f"{path} is inside {places.output}, which the finished model replaces")


def _lead(trainer: Trainer, plan: Plan, folder: RunFolder, world: World) -> None:
    progress = trainer.progress
    weights = sum(weight.numel() for weight in trainer.network.parameters() if weight.requires_grad)
    say(f"Training {weights / 1e6:.1f} million weights on {world}. Checkpoints go to {folder.path}.")
    if not plan.start.new and (limit := trainer.settings.max_change or math.inf) < math.inf:
        say(f"To guard general text, the weights may change by {limit:.2%} (max_change, in a recipe).")
    if progress.step:
        say(f"Resuming from step {progress.step:,}.")
    try:
        with closing(Reporter(folder.path)) as reporter:
            trainer.run(reporter)
    except DivergedError as error:
        kept = "it had not reached a checkpoint"
        if progress.records:
            best = trainer.choose()
            write_model(
                trained_model(plan, best), folder.rescued, int8_only=bool(plan.recipe.int8_only), force=True
            )
            kept = f"the best checkpoint ({best}) is the model in {folder.rescued}"
        raise DivergedError(f"{error}; lower learning_rate or pretrained_rate; {kept}") from error
    if trainer.spent < 1:
        say(f"Stopped early: dev chrF has not risen in {trainer.settings.patience} validations.")
    say(f"Trained for {progress.step:,} steps at {progress.speed:,.0f} target tokens a second.")
