"""What `models list` shows: a row for each model and direction."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from nmt_runtime.errors import ModelError
from nmt_runtime.models import catalogue, routes, store
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.store import StoredModel


class Row(Struct, frozen=True, kw_only=True):
    name: str
    source: str
    target: str
    status: Literal["installed", "starter", "available"]
    default: bool = False  # whether the direction would use it, of the models on this machine
    better: str | None = None  # for the default, a catalogue model that outranks it and is not installed
    slower: bool = False  # than a fresh install of the same model
    phrasebook: bool = False
    size_mb: int  # on disk or, for an available model, to download
    size_estimated: bool = False
    licence: str
    credit: str
    origin: str
    weights_tested: bool | None = None  # by this project; None outside the catalogue
    scores: dict[str, float] = {}
    folder: str | None = None


def list_models(*, available: bool = False) -> tuple[list[Row], list[str]]:
    """The rows, and a line on each thing in the store that is not a usable model."""
    models, remarks = [], []
    for name in store.installed_names():
        try:
            models.append(store.installed_model(name))
        except ModelError as error:
            remarks.append(str(error))
    for folder in sorted((store.home() / "downloads").glob("*")):
        name = folder.name.replace("--", "/")
        remarks.append(
            f"{name} is partly downloaded ({_megabytes(folder)} MB): `models install` resumes it, "
            "and `models remove` deletes it"
        )
    legs = routes.best_legs()
    rows = [row for model in (*models, *store.starter_models()) for row in _stored_rows(model, legs)]
    if available:
        rows += [
            row
            for entry in catalogue.entries()
            if not store.is_installed(entry.name)
            for row in _entry_rows(entry)
        ]
    return rows, remarks


def _stored_rows(model: StoredModel, legs: dict[routes.Languages, routes.Leg]) -> Iterator[Row]:
    provenance = model.manifest.provenance
    entry = catalogue.entry_of(provenance)
    for direction in model.manifest.directions:
        best = legs.get((direction.source, direction.target))
        default = best is not None and best.folder == model.folder
        yield Row(
            name=model.name,
            source=direction.source,
            target=direction.target,
            status="starter" if model.starter else "installed",
            default=default,
            better=_better(model, direction) if default else None,
            # Format 1 kept no fixed steps of a student, which is the one kind made for greedy search.
            slower=model.manifest.format_version == model.manifest.decoding.beam_size == 1,
            phrasebook=direction.phrasebook,
            size_mb=_megabytes(model.folder),
            licence=provenance.licence,
            credit=provenance.credit,
            origin=provenance.origin,
            weights_tested=entry.weights_tested if entry else None,
            scores=direction.scores,
            folder=str(model.folder),
        )


def _better(model: StoredModel, direction: Direction) -> str | None:
    """The catalogue's best, if it outranks `model`. Nothing is claimed about a user's own model."""
    best = next(iter(catalogue.defaults_for(direction.source, direction.target)), None)
    entry, order = catalogue.entry_of(model.manifest.provenance), catalogue.entries()
    if best and (model.starter or (entry and order.index(best) < order.index(entry))):
        return best.name
    return None


def _entry_rows(entry: catalogue.Entry) -> Iterator[Row]:
    for pair in entry.pairs:
        yield Row(
            name=entry.name,
            source=pair.source,
            target=pair.target,
            status="available",
            size_mb=entry.download_mb,
            size_estimated=entry.size_estimated,
            licence=entry.licence,
            credit=entry.credit,
            origin=entry.origin,
            weights_tested=entry.weights_tested,
        )


def _megabytes(folder: Path) -> int:
    return round(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6)
