"""nmt-runtime models: list, install, remove and pack."""

import json
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from nmt_runtime import console
from nmt_runtime.errors import InputError
from nmt_runtime.languages.tags import parse_language
from nmt_runtime.models import catalogue, packs, store
from nmt_runtime.models.console import direction_options, parse_pairs, showing_progress
from nmt_runtime.models.listing import Row, list_models
from nmt_runtime.models.routes import PIVOT, split_direction


@click.group()
def models() -> None:
    """List, install, remove and pack models."""


@models.command("list")
@click.option("--available", is_flag=True, help="Add the catalogue's models that are not installed.")
@click.option("--json", "as_json", is_flag=True, help="Print an array, with an object for each direction.")
def list_command(available: bool, as_json: bool) -> None:
    """Show the installed and bundled models."""
    rows, remarks = list_models(available=available)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(rows), indent=2))
    elif rows:
        _print_table(rows)
        if better := next((row.better for row in rows if row.better), None):
            remarks.append(f"To get a better model, name it: `nmt-runtime models install {better}`.")
        if any(row.slower for row in rows):
            remarks.append("`nmt-runtime models install --force`, with its name or files, speeds one up.")
    else:
        remarks.append("No model is installed. `nmt-runtime models list --available` shows the catalogue.")
    for remark in remarks:
        console.say(remark)


def _print_table(rows: list[Row]) -> None:
    table = [("NAME", "DIRECTION", "STATUS", "SIZE", "LICENCE", "NOTES")]
    for row in rows:
        notes = ["default"] * row.default + ["phrasebook grade"] * row.phrasebook
        notes += ["untested with real weights"] * (row.weights_tested is False and row.status == "available")
        notes += ["slower than a fresh install"] * row.slower
        notes += [f"{row.better} is better"] * bool(row.better)
        size = f"{row.size_mb} MB{' (estimate)' * row.size_estimated}"
        table.append(
            (row.name, f"{row.source}-{row.target}", row.status, size, row.licence, ", ".join(notes))
        )
    cells = [[console.printable(cell) for cell in line] for line in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


@models.command()
@click.argument("wanted", metavar="MODEL...", nargs=-1)
@direction_options
@click.option("--name", help="Install a pack or folder under this name.")
@click.option("--force", is_flag=True, help="Replace an installed model of the same name.")
def install(
    wanted: tuple[str, ...],
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    prefix: str | None,
    name: str | None,
    force: bool,
) -> None:
    """Install each MODEL: a language, a direction, a catalogue name, a hub id, a pack or a folder.

    A language, such as Japanese or ja, brings both directions between it and English.
    """
    pairs = parse_pairs(sources, targets, prefix)
    if not wanted and not pairs:
        raise click.UsageError("name a model, a language such as German, or a direction such as en-de")
    if name is not None and (len(wanted) != 1 or not Path(wanted[0]).exists()):
        raise click.UsageError("--name goes with one pack or folder")
    from nmt_export.install.installer import InstallOptions, install_from_hub, install_from_path
    from nmt_export.install.obtain import install_direction, install_language

    options = InstallOptions(force=force, pairs=pairs)
    with showing_progress() as report:
        for choice in wanted or [f"{pair.source}-{pair.target}" for pair in pairs]:
            if _is_local(choice):
                install_from_path(Path(choice), name, options, report)
            elif catalogue.find_entry(choice) or store.is_hub_id(choice):
                install_from_hub(choice, options, report)
            elif len(languages := _parse_languages(choice)) == 2:
                install_direction(languages[0], languages[1], report, force=force)
            elif languages != [PIVOT]:
                install_language(languages[0], report, force=force)
            elif len(wanted) == 1:
                raise InputError(
                    "every language comes with English, so name the other: `models install German`"
                )


def _is_local(choice: str) -> bool:
    """A folder of documents that happens to be called en-de does not hide the direction."""
    from nmt_export.readers.firefox_folder import holds_firefox_model

    path = Path(choice)
    is_checkpoint = (path / "config.json").exists() or holds_firefox_model(path)
    return path.is_file() or store.is_model_folder(path) or is_checkpoint


def _parse_languages(choice: str) -> list[str]:
    with suppress(InputError):
        if len(sides := split_direction(choice)) <= 2:
            return [parse_language(side) for side in sides]
    if Path(choice).is_dir():
        raise InputError(f"{choice} holds neither a model nor a checkpoint's config.json or model*.bin")
    raise InputError(
        f"{choice} is not a file, a language, a direction such as en-de, a hub id, "
        "or a name from `nmt-runtime models list --available`"
    )


@models.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def remove(names: tuple[str, ...]) -> None:
    """Remove installed models, or their unfinished downloads."""
    for name in names:
        store.remove_model(name)
        console.say(f"Removed {name}.")


@models.command()
@click.argument("choice", metavar="NAME|DIR")
@click.option("-o", "--output", type=click.Path(path_type=Path), help=f"By default, NAME{packs.SUFFIX}.")
@click.option("--force", is_flag=True, help="Replace an existing file.")
def pack(choice: str, output: Path | None, force: bool) -> None:
    """Write a model as one file, which `models install` takes on a machine with no network."""
    if choice == store.STARTER:
        raise InputError("the starters come with the program, and need no pack")
    (model,) = store.chosen_models(choice)
    output = output or Path(f"{model.folder.resolve().name}{packs.SUFFIX}")
    packs.write_pack(model.folder, output, force=force)
    console.say(f"Wrote {output} ({output.stat().st_size / 1e6:.0f} MB).")
