"""The models that can be installed by name."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from nmt_runtime.languages import get_language
from nmt_runtime.models.manifest import Provenance

UNVERIFIED = "unverified"
FIREFOX_TABLE = Path(__file__).with_name("firefox.json")


class Pair(Struct, frozen=True, array_like=True):
    """A direction as people name it."""

    source: str
    target: str
    prefix: str | None = None  # a task prompt or target token; None leaves it to the checkpoint


class Entry(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    origin: str  # owner/name, which is a hub id unless there are index keys
    index_keys: tuple[str, ...] = ()  # of a Firefox model: where it may stand in Mozilla's index
    pairs: tuple[Pair, ...]
    download_mb: int  # of a Firefox model, unpacked: Mozilla's index gives no other size
    size_estimated: bool = False
    licence: str = UNVERIFIED
    automatic: bool = True  # False: downloaded only when it is named
    weights_tested: bool = False  # whether this project has ever run its real weights

    @property
    def name(self) -> str:
        return self.origin.partition("/")[2]

    @property
    def credit(self) -> str:
        return _catalogue().credits[self.origin.partition("/")[0]]

    @property
    def directions(self) -> list[tuple[str, str]]:
        return [(pair.source, pair.target) for pair in self.pairs]


class _FirefoxEntry(Struct):
    index_keys: tuple[str, ...]  # the first names it
    pairs: tuple[Pair, ...]
    model_bytes: int

    def expanded(self) -> Entry:
        return Entry(
            origin=f"Mozilla/firefox-{self.index_keys[0]}",
            index_keys=self.index_keys,
            pairs=self.pairs,
            download_mb=round(self.model_bytes / 1e6),
            licence="MPL-2.0",
        )


class _FirefoxTable(Struct):
    models: tuple[_FirefoxEntry, ...]


class _Catalogue(Struct, forbid_unknown_fields=True):
    models: tuple[Entry, ...]
    credits: dict[str, str]


@cache
def _catalogue() -> _Catalogue:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Catalogue)


@cache
def entries() -> tuple[Entry, ...]:
    """Every entry. Of two that serve a direction, the better comes first."""
    firefox = msgspec.json.decode(FIREFOX_TABLE.read_bytes(), type=_FirefoxTable).models
    return (*(each.expanded() for each in firefox), *_catalogue().models)


def find_entry(name: str) -> Entry | None:
    """The entry with this name or origin, in any case."""
    name = name.lower()
    return next((each for each in entries() if name in (each.name.lower(), each.origin.lower())), None)


def entry_of(provenance: Provenance) -> Entry | None:
    """The entry that a model was made from. A model that only shares its name or its origin has none."""
    entry = find_entry(provenance.name)
    return entry if entry and entry.origin == provenance.origin else None


def rank(provenance: Provenance) -> int:
    """Lower is better. A model outside the catalogue, whose merit is unknown, comes last."""
    entry = entry_of(provenance)
    return entries().index(entry) if entry else len(entries())


def defaults_for(source: str, target: str) -> list[Entry]:
    """The entries to try for a direction when no model is named, best first."""
    direction = (get_language(source).for_models, get_language(target).for_models)
    return [entry for entry in entries() if entry.automatic and direction in entry.directions]
