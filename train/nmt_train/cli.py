"""The nmt-train command."""

import math
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from nmt_runtime import console
from nmt_runtime.errors import NmtError

if TYPE_CHECKING:
    from nmt_train.recipe.schema import Recipe

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let one --corpus take several files, which click has no way to declare."""
        spread: list[str] = []
        for argument in args:
            listing = spread[-2:-1] == ["--corpus"] or (spread and spread[-1].startswith("--corpus="))
            spread += ["--corpus", argument] if listing and not argument.startswith("-") else [argument]
        return super().parse_args(ctx, spread)


@click.command(
    "nmt-train", cls=_Command, no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.argument("recipe_file", metavar="[RECIPE.toml]", type=_FILE, required=False)
@click.option(
    "--corpus",
    "files",
    type=_FILE,
    multiple=True,
    metavar="FILE...",
    help="TSV, CSV, TMX or JSON Lines files, or pairs of aligned files.",
)
@click.option("--from", "source", metavar="LANGUAGE", help="The language to translate from.")
@click.option("--to", "target", metavar="LANGUAGE", help="The language to translate into.")
@click.option("--columns", metavar="xx,yy", help="Each column's or file's language, such as id,en,id,hi.")
@click.option(
    "--fine-tune", metavar="MODEL", help="Start from a T5 or Marian checkpoint, or a model of ours."
)
@click.option("-o", "--output", type=_FOLDER, help="The model folder to write. By default the model's name.")
@click.option("--data", type=_FOLDER, help="Where a recipe's corpus paths start. By default its own folder.")
@click.option("--work", type=_FOLDER, help="Keep checkpoints here, even after the run has finished.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="The time to spend on training.")
@click.option("--steps", type=click.IntRange(1), help="The number of updates to make.")
@click.option("--statistics", is_flag=True, help="Describe the corpora and stop.")
@click.option("--force", is_flag=True, help="Replace the model at -o, and the checkpoints of another run.")
def train(
    recipe_file: Path | None,
    files: tuple[Path, ...],
    source: str | None,
    target: str | None,
    columns: str | None,
    fine_tune: str | None,
    output: Path | None,
    data: Path | None,
    work: Path | None,
    minutes: float | None,
    steps: int | None,
    statistics: bool,
    force: bool,
) -> None:
    """Train a translation model, from a recipe or from --corpus, --from and --to.

    Run the same command again to resume a run that was stopped.
    """
    from nmt_train.corpora.default_recipe import recipe_for
    from nmt_train.recipe.files import read_recipe

    if recipe_file and not (files or source or target or columns):
        recipe, data = read_recipe(recipe_file), data or recipe_file.parent
    elif files and source and target and not (recipe_file or data):
        recipe, data = (
            recipe_for(files, source, target, columns.split(",") if columns else ()),
            Path(),
        )
        recipe = replace(recipe, name=output.resolve().name) if output else recipe
    else:
        raise click.UsageError("give either a recipe (and perhaps --data), or --corpus with --from and --to")
    if statistics:
        return _describe(recipe, data)
    recipe = _overridden(recipe, fine_tune, minutes, steps)
    if missing := [name for name in ("torch", "matplotlib") if not find_spec(name)]:
        raise NmtError(f"training needs {' and '.join(missing)}: pip install 'nmt-runtime[train]'")
    from nmt_train import pipeline

    output = output or Path(re.sub(r"[^\w-]+", "-", recipe.name))
    return pipeline.train(recipe, pipeline.Places(data=data, output=output, work=work), force=force)


def _describe(recipe: "Recipe", data: Path) -> None:
    from nmt_train.corpora.dataset import load_dataset
    from nmt_train.corpora.statistics import describe

    for line in describe(load_dataset(recipe, data)):
        click.echo(console.printable(line))


def _overridden(
    recipe: "Recipe", fine_tune: str | None, minutes: float | None, steps: int | None
) -> "Recipe":
    if minutes is not None and not math.isfinite(minutes):
        raise click.UsageError("--minutes must be a finite number")
    if minutes or steps:
        recipe = replace(recipe, training=replace(recipe.training, minutes=minutes, steps=steps))
    if fine_tune:
        recipe = replace(
            recipe, model=replace(recipe.model, fine_tune=fine_tune, encoder=None), recurrent=None
        )
    return recipe


def main() -> None:
    console.run(train)
