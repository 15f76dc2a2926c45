"""Brings a checkpoint from the hub: only the files that are read, and all from one commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from nmt_export.install.setbacks import REFUSED, SourceError
from nmt_export.install.transfer import (
    HubFile,
    Snapshot,
    download,
    download_all,
    fresh_folder,
    look_up,
    megabytes,
)
from nmt_export.readers.registry import family_of
from nmt_export.readers.tensor_files import INDEX_SUFFIX, WEIGHT_FILES, best_weight_file, shard_names
from nmt_runtime.errors import ModelError
from nmt_runtime.models import store
from nmt_runtime.models.routes import InstallEvent, Report

_CONFIG = "config.json"
_CARD = "README.md"

# Beside config.json and the weights: groups of files of which one is needed, and files that may be absent.
Files = tuple[Sequence[Sequence[str]], Sequence[str]]
FileChoice = Callable[[Path], Files]  # is given a folder that holds config.json


def _files_of_family(folder: Path) -> Files:
    family = family_of(folder)
    return family.files, (*family.optional_files, _CARD)


def fetch_snapshot(
    hub_id: str, into: Path, report: Report, choose: FileChoice = _files_of_family
) -> Snapshot:
    """Download under `into`, resuming what is there, unless the hub library's own cache has it all."""
    try:
        config = look_up(hub_id, _CONFIG)
        if config is None:
            raise SourceError("the hub has no such checkpoint (HTTP 404)", REFUSED)
    except SourceError:
        if cached := _cached(hub_id, None, choose):
            return _announced(hub_id, cached, report)
        raise
    if cached := _cached(hub_id, config.commit, choose):
        return _announced(hub_id, cached, report)

    folder = fresh_folder(into, config.commit)
    download(config, folder, lambda _: None)
    required, optional = choose(folder)
    files = [_one_of(config, group) for group in required]
    files += filter(None, (look_up(hub_id, name, config.commit) for name in optional))
    files = [*dict.fromkeys(files), *_weights(config, folder)]
    download_all(store.canonical_name(hub_id), files, folder, report)
    return Snapshot(folder, config.commit)


def fetch_checkpoint(hub_id: str, extra_files: Sequence[str] = (), report: Report = lambda _: None) -> Path:
    """A lasting folder with any model's config.json, weights and `extra_files`, to train from."""

    def choose(folder: Path) -> Files:
        return ([[name] for name in extra_files], ()) if extra_files else _files_of_family(folder)

    into = store.home() / "checkpoints" / store.folder_name(hub_id)
    with store.locked(hub_id):
        here = (folder for folder in into.glob("*") if _is_whole(folder, choose))
        try:
            return next(here, None) or fetch_snapshot(hub_id, into, report, choose).folder
        except ModelError as error:
            raise ModelError(f"cannot fetch {hub_id}: {error}") from error


def _cached(hub_id: str, commit: str | None, choose: FileChoice) -> Snapshot | None:
    config = try_to_load_from_cache(hub_id, _CONFIG, revision=commit)
    if isinstance(config, str) and _is_whole(folder := Path(config).parent, choose):
        return Snapshot(folder, folder.name)
    return None


def _announced(hub_id: str, cached: Snapshot, report: Report) -> Snapshot:
    size = megabytes(sum(path.stat().st_size for path in cached.folder.iterdir() if path.is_file()))
    report(InstallEvent(f"Reading {store.canonical_name(hub_id)} ({size}) from the Hugging Face cache."))
    return cached


def _is_whole(folder: Path, choose: FileChoice) -> bool:
    with suppress(ModelError, OSError):
        names = {path.name for path in folder.iterdir() if path.exists()}
        if weights := best_weight_file(names):
            shards = shard_names(folder / weights) if weights.endswith(INDEX_SUFFIX) else []
            return names.issuperset(shards) and all(map(names.intersection, choose(folder)[0]))
    return False


def _one_of(config: HubFile, names: Sequence[str]) -> HubFile:
    for name in names:
        if found := look_up(config.hub_id, name, config.commit):
            return found
    raise SourceError(f"the checkpoint has no {' or '.join(names)}", REFUSED)


def _weights(config: HubFile, folder: Path) -> list[HubFile]:
    found = _one_of(config, WEIGHT_FILES)
    if not found.name.endswith(INDEX_SUFFIX):
        return [found]
    download(found, folder, lambda _: None)
    return [_one_of(config, [name]) for name in shard_names(folder / found.name)]
