"""Brings a checkpoint from the hub: only the files that are read, and all from one commit."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import try_to_load_from_cache

from nmt_export.readers import family_of
from nmt_export.setbacks import REFUSED, SourceError
from nmt_export.tensor_files import INDEX_SUFFIX, WEIGHT_FILES, best_weight_file, shard_names
from nmt_export.transfer import RemoteFile, download, look_up
from nmt_runtime import store
from nmt_runtime.errors import ModelError
from nmt_runtime.routes import InstallEvent, Report

_CONFIG = "config.json"
_CARD = "README.md"

# Given a folder that holds config.json: the files that must be there beside the weights, and those that may.
FileChoice = Callable[[Path], tuple[Sequence[str], Sequence[str]]]


@dataclass(frozen=True, slots=True)
class Snapshot:
    folder: Path
    commit: str


def _files_of_family(folder: Path) -> tuple[Sequence[str], Sequence[str]]:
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

    folder = into / config.commit
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(into.iterdir()) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    download(config, folder, lambda _: None)
    required, optional = choose(folder)
    files = _required(config, required)
    files += filter(None, (look_up(hub_id, name, config.commit) for name in optional))
    _download_all([*files, *_weights(config, folder)], folder, report)
    return Snapshot(folder, config.commit)


def fetch_checkpoint(hub_id: str, extra_files: Sequence[str] = (), report: Report = lambda _: None) -> Path:
    """A lasting folder with any model's config.json, weights and `extra_files`, to train from."""

    def choose(folder: Path) -> tuple[Sequence[str], Sequence[str]]:
        return (extra_files, ()) if extra_files else _files_of_family(folder)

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
    size = _megabytes(sum(path.stat().st_size for path in cached.folder.iterdir() if path.is_file()))
    report(InstallEvent(f"Reading {store.canonical_name(hub_id)} ({size}) from the Hugging Face cache."))
    return cached


def _is_whole(folder: Path, choose: FileChoice) -> bool:
    with suppress(ModelError, OSError):
        names = {path.name for path in folder.iterdir() if path.exists()}
        if weights := best_weight_file(names):
            shards = shard_names(folder / weights) if weights.endswith(INDEX_SUFFIX) else []
            return names.issuperset([_CONFIG, *shards, *choose(folder)[0]])
    return False


def _required(config: RemoteFile, names: Iterable[str]) -> list[RemoteFile]:
    files = {name: look_up(config.hub_id, name, config.commit) for name in names}
    if missing := [name for name, file in files.items() if file is None]:
        raise SourceError(f"the checkpoint has no {', '.join(missing)}", REFUSED)
    return list(filter(None, files.values()))


def _weights(config: RemoteFile, folder: Path) -> list[RemoteFile]:
    for name in WEIGHT_FILES:
        if found := look_up(config.hub_id, name, config.commit):
            if not name.endswith(INDEX_SUFFIX):
                return [found]
            download(found, folder, lambda _: None)
            return _required(config, shard_names(folder / name))
    raise SourceError("the checkpoint has neither model.safetensors nor pytorch_model.bin", REFUSED)


def _download_all(files: Sequence[RemoteFile], folder: Path, report: Report) -> None:
    name = store.canonical_name(files[0].hub_id)
    total, finished = sum(file.size for file in files), 0
    here = sum(path.stat().st_size for file in files for path in folder.glob(f"{file.name}*"))
    resumed = f", of which {_megabytes(here)} are here already" if here else ""
    report(InstallEvent(f"Downloading {name}: {_megabytes(total)}{resumed}."))

    def on_size(size: int) -> None:
        report(InstallEvent(name, finished + size, total))

    for file in files:
        download(file, folder, on_size)
        finished += file.size


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.{0 if size >= 1e7 else 1}f} MB"
