"""Puts a model into the store. It is built and checked out of sight, and appears only when it is whole."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nmt_export.install import setbacks
from nmt_export.install.firefox_index import fetch_release
from nmt_export.install.hub import fetch_snapshot
from nmt_export.install.known_answers import check_known_answers
from nmt_export.install.setbacks import SourceError
from nmt_export.install.transfer import Snapshot
from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.readers.config_files import UnstatedLanguagesError, read_licence
from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.errors import InputError, ModelError, NmtError
from nmt_runtime.files import atomic_folder
from nmt_runtime.models import catalogue, packs, store
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import MANIFEST_NAME, Provenance, read_manifest, verify_files
from nmt_runtime.models.routes import InstallEvent, Report
from nmt_runtime.pipeline.protect.stand_ins import calibrate


@dataclass(frozen=True, slots=True, kw_only=True)
class InstallOptions:
    force: bool = False
    pairs: tuple[Pair, ...] = ()  # in place of the directions that a checkpoint states
    assumed_pairs: tuple[Pair, ...] = ()  # for a checkpoint that states none
    insist: bool = True  # try a source even if it failed lately
    reverse: bool = True  # also install a Firefox model's opposite direction


def install_from_hub(name: str, options: InstallOptions, report: Report) -> None:
    """Install a catalogue model or a hub id, unless it is there. SourceError says why it cannot be had."""
    _download_and_install(store.canonical_name(name), options, report)
    # The chat and the checks use the way back, but the direction that was asked for works without it.
    if options.reverse and (reverse := _reverse_of(name)) and not store.is_installed(reverse):
        try:
            _download_and_install(reverse, InstallOptions(insist=options.insist), report)
        except NmtError as error:
            report(InstallEvent(f"{store.canonical_name(name)} works, but its reverse is missing. {error}"))


def _reverse_of(name: str) -> str | None:
    if not (entry := catalogue.find_entry(name)) or not entry.index_keys:
        return None
    source, target = entry.directions[0]
    return next((each.name for each in catalogue.defaults_for(target, source) if each.index_keys), None)


def _download_and_install(name: str, options: InstallOptions, report: Report) -> None:
    with _locked(name, report):
        if store.is_installed(name) and not options.force:
            _verify_installed(name, options.pairs)
            report(InstallEvent(f"{name} is already installed."))
            return
        store.check_replaceable(store.model_folder(name), force=options.force)
        if not options.insist:
            setbacks.raise_if_remembered(name)
        try:
            with downloaded(name, report) as snapshot:
                report(InstallEvent(f"Converting and checking {name}."))
                export_model(read_snapshot(name, snapshot, options), _staged(name))
                _publish(name, options, report)
        except ModelError as error:
            # The fault in a model that the user names may be in what they said of it, which they can mend.
            unusable = setbacks.UNUSABLE if catalogue.find_entry(name) and not options.pairs else None
            failure = error if isinstance(error, SourceError) else SourceError(str(error), unusable)
            setbacks.remember(name, failure)
            raise setbacks.explained(name, str(error), None if options.insist else failure.pause) from error
        setbacks.forget(name)


def install_from_path(path: Path, name: str | None, options: InstallOptions, report: Report) -> None:
    """Install a pack, a model folder or a checkpoint folder."""
    is_pack, is_model = not path.is_dir(), store.is_model_folder(path)
    if options.pairs and (is_pack or is_model):
        raise InputError(f"{path} has its directions already, so --from and --to do not apply")
    if name is None:
        manifest = packs.read_pack_manifest(path) if is_pack else read_manifest(path) if is_model else None
        name = "-".join((manifest.provenance.name if manifest else path.resolve().name).split())
    if not store.is_name(name):
        raise InputError(
            f"{name!r} cannot be a model's name: give --name, in letters, digits, dots and dashes"
        )
    name = store.canonical_name(name)
    with _locked(name, report):
        if store.is_installed(name) and not options.force:
            raise InputError(f"{name} is already installed: --force replaces it, and --name keeps both")
        store.check_replaceable(store.model_folder(name), force=options.force)
        if is_pack:
            packs.unpack(path, _staged(name))
        elif is_model:
            _copy_model(path, _staged(name))
        else:
            provenance = Provenance(name=name, licence=read_licence(path) or "unknown")
            export_model(read_checkpoint(path, options.pairs, provenance), _staged(name))
        try:
            _publish(name, options, report)
        except ModelError as error:
            raise setbacks.explained(name, str(error), None) from error


def export_model(checkpoint: Checkpoint, folder: Path) -> None:
    write_model(checkpoint, folder)
    calibrate(folder)


@contextmanager
def downloaded(name: str, report: Report) -> Iterator[Snapshot]:
    """A checkpoint that is deleted afterwards, unless the next run can resume from it. Hold its lock."""
    entry, folder = catalogue.find_entry(name), store.download_folder(name)
    resumable = False
    try:
        if entry and entry.index_keys:
            yield fetch_release(entry, folder, report)
        else:
            yield fetch_snapshot(entry.origin if entry else name, folder, report)
    except BaseException as error:
        resumable = _worth_resuming(error)
        raise
    finally:
        if not resumable:
            shutil.rmtree(folder, ignore_errors=True)


def _worth_resuming(error: BaseException) -> bool:
    """A full disk must not be left full, and a checkpoint that cannot be used is not worth keeping."""
    if isinstance(error, SourceError):
        return error.pause != setbacks.REFUSED
    return isinstance(error, UnstatedLanguagesError) or not isinstance(error, OSError | ModelError)


def read_snapshot(name: str, snapshot: Snapshot, options: InstallOptions) -> Checkpoint:
    entry, stated = catalogue.find_entry(name), read_licence(snapshot.folder)
    listed = entry.licence if entry and entry.licence != catalogue.UNVERIFIED else None
    provenance = Provenance(
        name=store.canonical_name(name),
        licence=listed or stated or catalogue.UNVERIFIED,
        credit=entry.credit if entry else name.partition("/")[0],
        origin=entry.origin if entry else name,
        commit=snapshot.commit,
    )
    pairs = _merged(entry.pairs if entry else (), options.pairs)
    try:
        return read_checkpoint(snapshot.folder, pairs, provenance)
    except UnstatedLanguagesError:
        if not options.assumed_pairs:
            raise
        return read_checkpoint(snapshot.folder, options.assumed_pairs, provenance)


def _merged(listed: Sequence[Pair], given: Sequence[Pair]) -> list[Pair]:
    """A catalogue model keeps all its directions, since one install must serve each of them."""
    pairs = {(pair.source, pair.target): pair for pair in listed}
    for pair in given:
        if pair.prefix is not None or (pair.source, pair.target) not in pairs:
            pairs[pair.source, pair.target] = pair
    return list(pairs.values())


@contextmanager
def _locked(name: str, report: Report) -> Iterator[None]:
    with store.locked(name, lambda: report(InstallEvent(f"Waiting for another install of {name}."))):
        yield


def _staged(name: str) -> Path:
    return store.scratch_folder(name) / "model"


def _copy_model(source: Path, destination: Path) -> None:
    manifest = read_manifest(source)
    verify_files(source, manifest, packs.model_files(manifest))
    destination.mkdir(parents=True)
    for name in (MANIFEST_NAME, *packs.model_files(manifest)):
        shutil.copyfile(source / name, destination / name)


def _verify_installed(name: str, pairs: Sequence[Pair]) -> None:
    folder = store.model_folder(name)
    try:
        verify_files(folder, manifest := store.current_manifest(folder))
        for pair in pairs:
            manifest.direction(pair.source, pair.target)
            if pair.prefix is not None:
                raise ModelError(f"{name} is installed already, with a prefix of its own")
    except ModelError as error:
        raise ModelError(f"{error} (`models install --force` replaces it)") from error


def _publish(name: str, options: InstallOptions, report: Report) -> None:
    staged = _staged(name)
    manifest = read_manifest(staged)
    if catalogue.entry_of(manifest.provenance):
        check_known_answers(staged)
    with atomic_folder(store.model_folder(name), force=options.force) as folder:
        for path in staged.iterdir():
            shutil.move(path, folder)
    served = ", ".join(f"{direction.source}-{direction.target}" for direction in manifest.directions)
    credit = f" Credit: {manifest.provenance.credit}." if manifest.provenance.credit else ""
    report(InstallEvent(f"Installed {name} ({served}). Licence: {manifest.provenance.licence}.{credit}"))
