"""The nmt-export command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from nmt_runtime import console
from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_folder
from nmt_runtime.models import catalogue, store
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.console import direction_options, parse_pairs, showing_progress
from nmt_runtime.models.manifest import Provenance

if TYPE_CHECKING:
    from nmt_export.networks.checkpoint import Checkpoint


@click.command("nmt-export", context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("checkpoint", metavar="CHECKPOINT|HUB_ID")
@click.argument("out_dir", type=click.Path(path_type=Path))
@direction_options
@click.option("--force", is_flag=True, help="Replace a model folder at OUT_DIR.")
def export(
    checkpoint: str,
    out_dir: Path,
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    prefix: str | None,
    force: bool,
) -> None:
    """Convert a T5, Opus-MT or Firefox Translations model into a model folder that --model accepts."""
    pairs = parse_pairs(sources, targets, prefix)
    store.check_replaceable(out_dir, force=force)
    if out_dir.resolve() in Path(checkpoint).resolve().parents and Path(checkpoint).exists():
        raise InputError(f"{checkpoint} is inside {out_dir}, and would be deleted with it")
    from nmt_export.install.installer import export_model

    read = _read(checkpoint, pairs, out_dir.resolve().name)
    with atomic_folder(out_dir, force=force) as staging:
        export_model(read, staging)
    served = ", ".join(f"{direction.source}-{direction.target}" for direction in read.directions)
    console.say(f"Wrote {out_dir} ({served}).")


def _read(checkpoint: str, pairs: tuple[Pair, ...], name: str) -> "Checkpoint":
    from nmt_export.install.installer import InstallOptions, downloaded, read_snapshot
    from nmt_export.readers.config_files import read_licence
    from nmt_export.readers.registry import read_checkpoint

    folder = Path(checkpoint)
    if folder.is_dir():
        if pairs and store.is_model_folder(folder):
            raise InputError(f"{folder} has its directions already, so --from and --to do not apply")
        return read_checkpoint(
            folder, pairs, Provenance(name=name, licence=read_licence(folder) or "unknown")
        )
    if folder.exists():
        raise InputError(f"{checkpoint} is a file: give the folder that holds the weights and the vocabulary")
    if not catalogue.find_entry(checkpoint) and not store.is_hub_id(checkpoint):
        raise InputError(f"{checkpoint} is neither a folder nor a hub id such as google-t5/t5-small")
    with showing_progress() as report, store.locked(checkpoint), downloaded(checkpoint, report) as snapshot:
        return read_snapshot(checkpoint, snapshot, InstallOptions(pairs=pairs))


def main() -> None:
    console.run(export)
