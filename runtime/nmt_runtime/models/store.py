"""Where models are kept: the installed ones under the home folder, and the starters beside the code."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from msgspec.structs import replace

from nmt_runtime.errors import InputError, ModelError, NmtError
from nmt_runtime.models.catalogue import entry_of, find_entry
from nmt_runtime.models.manifest import MANIFEST_NAME, Manifest, read_manifest

STARTER = "starter"  # names all of the bundled models
_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}")


@dataclass(frozen=True, slots=True)
class StoredModel:
    name: str
    folder: Path
    manifest: Manifest
    starter: bool = False


def home() -> Path:
    chosen = os.environ.get("NMT_HOME")
    return (
        Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("nmt-runtime", False)
    )


def starters_folder() -> Path:
    package = Path(__file__).parents[1]
    in_wheel = package / "starters"
    return in_wheel if in_wheel.is_dir() else package.parents[1] / "models"


def is_name(text: str) -> bool:
    """Whether a model can be installed under this name: a word, or a hub id."""
    return bool(_NAME.fullmatch(text)) and text.lower() != STARTER


def canonical_name(name: str) -> str:
    entry = find_entry(name)
    return entry.name if entry else name


def folder_name(name: str) -> str:
    if not is_name(name):
        raise InputError(f"{name!r} cannot be a model's name: use letters, digits, dots and dashes")
    return canonical_name(name).replace("/", "--")


def model_folder(name: str) -> Path:
    return home() / "models" / folder_name(name)


def download_folder(name: str) -> Path:
    """Holds a checkpoint until it is converted, and what a broken download will resume from."""
    return home() / "downloads" / folder_name(name)


def scratch_folder(name: str) -> Path:
    """Beside the model's folder, so that moving between the two is atomic. Use it only under `locked`."""
    return home() / "models" / f".{folder_name(name)}.scratch"


def is_installed(name: str) -> bool:
    return is_name(name) and (model_folder(name) / MANIFEST_NAME).exists()


def installed_names() -> list[str]:
    names = (path.parent.name.replace("--", "/") for path in (home() / "models").glob(f"*/{MANIFEST_NAME}"))
    return sorted(name for name in names if is_installed(name))


def current_manifest(folder: Path) -> Manifest:
    """A Firefox model has the catalogue's language codes, since release 0.1.0 wrote zh for zh-Hant."""
    manifest = read_manifest(folder)
    entry = entry_of(manifest.provenance)
    if not entry or not entry.index_keys or len(manifest.directions) != 1:
        return manifest
    pairs = (
        replace(manifest.directions[0], source=source, target=target) for source, target in entry.directions
    )
    return replace(manifest, directions=tuple(pairs))


def installed_model(name: str) -> StoredModel:
    name, folder = canonical_name(name), model_folder(name)
    if not is_installed(name):
        raise ModelError(f"{name} is not installed: run `nmt-runtime models install {name}`")
    try:
        return StoredModel(name, folder, current_manifest(folder))
    except ModelError as error:
        raise ModelError(f"{error} (`nmt-runtime models remove {name}` removes it)") from error


def starter_models() -> list[StoredModel]:
    folders = sorted(path.parent for path in starters_folder().glob(f"[!.]*/{MANIFEST_NAME}"))
    return [StoredModel(folder.name, folder, read_manifest(folder), starter=True) for folder in folders]


def is_model_folder(folder: Path) -> bool:
    """Whether this is one of ours, even a damaged one. Much else has a manifest.json."""
    if not (folder / MANIFEST_NAME).is_file():
        return False
    try:
        read_manifest(folder)
    except ModelError:
        return (folder / "encoder.int8.onnx").exists()
    return True


def check_replaceable(folder: Path, *, force: bool) -> None:
    """Raise unless a model may be written here: nothing is there or, with `force`, only another model."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not is_model_folder(folder):
        raise InputError(f"{folder} exists and is not a model folder, so not even --force replaces it")
    if not force:
        raise InputError(f"{folder} already exists; --force replaces it")


def is_hub_id(text: str) -> bool:
    """Whether `text` is owner/name, and no path. A mistyped folder must not be sent to the hub."""
    odd = re.search(r"--|\.\.|[.-](/|$)|\.git$", text)  # forms that the hub forbids
    return is_name(text) and "/" in text and text.isascii() and not odd and not Path(text).parent.is_dir()


def needs_download(choice: str) -> bool:
    """Whether a `--model` value names a model that can be installed, and is not."""
    on_hub = find_entry(choice) is not None or is_hub_id(choice)
    return on_hub and not is_installed(choice) and not (Path(choice) / MANIFEST_NAME).exists()


def chosen_models(choice: str) -> list[StoredModel]:
    """What a `--model` value names: the starters, a model folder, or an installed model."""
    if choice == STARTER:
        return starter_models()
    folder = Path(os.path.expanduser(choice))  # noqa: PTH111  (Path.expanduser raises on an unknown user)
    if not (folder / MANIFEST_NAME).exists():
        if is_installed(choice) or needs_download(choice):
            return [installed_model(choice)]
        if starters := [model for model in starter_models() if model.name == choice]:
            return starters
        if not folder.exists():
            raise ModelError(
                f"no model or folder is called {choice}: see `nmt-runtime models list --available`"
            )
    manifest = current_manifest(folder)
    name = manifest.provenance.name
    return [StoredModel(name if name.isprintable() else folder.name, folder, manifest)]


@contextmanager
def locked(name: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Be the only process or thread that changes this model. Disk faults inside become one-line errors."""
    from filelock import FileLock, Timeout

    scratch = scratch_folder(name)
    try:
        (home() / "locks").mkdir(parents=True, exist_ok=True)
        lock = FileLock(home() / "locks" / f"{folder_name(name)}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()
    except OSError as error:
        cause = error.strerror or error
        raise NmtError(
            f"cannot store {name} in {home()}: {cause} (NMT_HOME chooses another place)"
        ) from error


def remove_model(name: str) -> None:
    """Remove an installed model, and any unfinished download of it."""
    if name == STARTER or (not is_installed(name) and name in [model.name for model in starter_models()]):
        raise InputError("the starters are part of the program, and cannot be removed")
    if not is_name(name) or not (is_installed(name) or download_folder(name).exists()):
        raise InputError(f"{name} is not installed: `nmt-runtime models list` shows what is")
    with locked(name):
        shutil.rmtree(download_folder(name), ignore_errors=True)
        if is_installed(name):
            # Moved first, so that it is never seen half deleted, and a link goes without what it points to.
            scratch_folder(name).mkdir()
            model_folder(name).rename(scratch_folder(name) / "removed")
