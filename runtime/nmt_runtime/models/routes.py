"""Which models translate a direction: one, or two with English between them. Nothing here downloads."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from nmt_runtime.errors import ModelError
from nmt_runtime.languages import ENGLISH, get_language
from nmt_runtime.languages.tags import language_name, same_language, written_forms
from nmt_runtime.models import catalogue, store
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.store import StoredModel

PIVOT = ENGLISH
Languages = tuple[str, str]  # source and target


class NoRouteError(ModelError):
    """No model that may be used translates the direction."""


@dataclass(frozen=True, slots=True)
class Leg:
    name: str
    folder: Path
    direction: Direction
    starter: bool = False

    def describe(self) -> str:
        notes = ["bundled starter"] * self.starter + ["phrasebook grade"] * self.direction.phrasebook
        if varieties := self.mixed_varieties():
            notes.append(f"may mix {varieties}")
        return f"{self.name} ({', '.join(notes)})" if notes else self.name

    def mixed_varieties(self) -> str:
        """Those among which nothing makes the model choose, if they differ much or one was asked for."""
        language = get_language(self.direction.target)
        if language.tag in self.direction.varieties:
            return ""
        has_region = language.tag[-2:].isupper() or language.tag[-1].isdigit()
        return language.varieties or has_region * f"varieties of {language_name(language.for_models)}"

    def between(self, source: str, target: str) -> "Leg":
        """With the user's tags in its direction, and the model's token for the target's variety."""
        direction = self.direction
        source = source if same_language(source, direction.source) else direction.source
        target = target if same_language(target, direction.target) else direction.target
        prefix_ids = direction.varieties.get(target, direction.prefix_ids)
        return Leg(
            self.name,
            self.folder,
            replace(direction, source=source, target=target, prefix_ids=prefix_ids),
            self.starter,
        )


@dataclass(frozen=True, slots=True)
class Route:
    legs: tuple[Leg, ...]

    @property
    def source(self) -> str:
        return self.legs[0].direction.source

    @property
    def target(self) -> str:
        return self.legs[-1].direction.target

    @property
    def pivot(self) -> bool:
        return len(self.legs) > 1

    @property
    def starter(self) -> bool:
        return any(leg.starter for leg in self.legs)

    @property
    def phrasebook(self) -> bool:
        return any(leg.direction.phrasebook for leg in self.legs)

    def describe(self) -> str:
        """Such as "German to French through English, with opus-mt-de-en and t5-small"."""
        through = f" through {language_name(PIVOT)}," if self.pivot else ""
        models = " and ".join(dict.fromkeys(leg.describe() for leg in self.legs))
        return f"{describe_languages(self.source, self.target)}{through} with {models}"

    def phrasebook_advice(self) -> tuple[str, str, str]:
        """What is wrong with it for a document, how to get a better one, and the options that force it."""
        names = dict.fromkeys("starter" if leg.starter else leg.name for leg in self.legs)
        return (
            f"the only model here for {describe_languages(self.source, self.target)} is phrasebook grade, "
            "good for short everyday sentences and wrong on documents",
            f"`nmt-runtime models install {install_name(self.source, self.target)}` fetches a better one",
            " ".join(f"--model {name}" for name in names),
        )


@dataclass(frozen=True, slots=True)
class InstallEvent:
    """A line to show or, when `total` is not zero, how many bytes of the named download have arrived."""

    message: str
    done: int = 0
    total: int = 0


Report = Callable[[InstallEvent], None]
# Takes a source and a target, and installs what they need. An exception raised by the Report cancels it.
Installer = Callable[[str, str, Report], Route]


def describe_languages(source: str, target: str) -> str:
    return f"{language_name(source)} to {language_name(target)}"


def install_name(source: str, target: str) -> str:
    """The direction as `models install` takes it."""
    return f"{get_language(source).for_models}-{get_language(target).for_models}"


def split_direction(text: str) -> list[str]:
    """The sides of "zh-Hant-en" or "fr-ca". One language with its script or region, "fr-CA", stays whole."""
    return re.split(r"-(?![A-Z]{2}\b|\d|(?i:han[st]|latn|cyrl)\b)", text.lower() if text.isupper() else text)


def hops(source: str, target: str, served: Collection[Languages], *, named: bool = False) -> list[Languages]:
    """The direction itself if it is served, or else both halves of its pivot, or else nothing.

    A model that the user has `named` may read any script of its language, and write any unless one is asked.
    """
    if same_language(source, target):
        return []
    sources = written_forms(source) if named else [get_language(source).for_models]
    targets = written_forms(target) if named and "-" not in target else [get_language(target).for_models]
    for first, last in product(sources, targets):
        for way in ([(first, last)], [(first, PIVOT), (PIVOT, last)]):
            if all(hop in served for hop in way):
                return way
    return []


def route_along(way: Sequence[Languages], legs: Mapping[Languages, Leg], source: str, target: str) -> Route:
    return Route(tuple(legs[hop].between(source, target) for hop in way))


def find_route(source: str, target: str, models: Sequence[str] = ()) -> Route:
    """The best route on this machine or, when `models` has `--model` values, among those alone."""
    if not models:
        _raise_if_damaged(get_language(source).for_models, get_language(target).for_models)
    legs = best_legs(models)
    if way := hops(source, target, legs, named=bool(models)):
        return route_along(way, legs, source, target)
    raise no_route(source, target, models)


def reverse_leg(leg: Leg) -> Leg | None:
    """The model on this machine that can judge the leg's translations. A starter judges only its like."""
    source, target = leg.direction.target, leg.direction.source
    back = best_legs().get((get_language(source).for_models, get_language(target).for_models))
    return back.between(source, target) if back and (leg.starter or not back.starter) else None


def best_legs(models: Sequence[str] = ()) -> dict[Languages, Leg]:
    """The model that each direction would use. Of named models, the first that serves it."""
    ranked = [model for choice in models for model in store.chosen_models(choice)] if models else _ranked()
    legs: dict[Languages, Leg] = {}
    for model in ranked:
        for direction in model.manifest.directions:
            held = legs.get(languages := (direction.source, direction.target))
            if held is None or (held.starter and held.direction.phrasebook and not direction.phrasebook):
                legs[languages] = Leg(model.name, model.folder, direction, model.starter)
    return legs


def direct_directions(models: Sequence[str] = (), *, downloadable: bool = False) -> set[Languages]:
    """What single models serve now or, with `downloadable`, once catalogue models have been installed."""
    if not downloadable:
        return set(best_legs(models))
    here = [choice for choice in models if not store.needs_download(choice)]
    named = [catalogue.find_entry(choice) for choice in models if choice not in here]
    entries = named if models else [entry for entry in catalogue.entries() if entry.automatic]
    served = set(best_legs(here)) if here or not models else set()
    return served.union(*(entry.directions for entry in entries if entry))


def available_directions(models: Sequence[str] = (), *, downloadable: bool = False) -> list[Languages]:
    """Every direction that has a route, pivots included."""
    direct = direct_directions(models, downloadable=downloadable)
    sources, targets = {source for source, _ in direct}, {target for _, target in direct}
    return sorted((s, t) for s in sources for t in targets if hops(s, t, direct))


def no_route(source: str, target: str, models: Sequence[str] = ()) -> NoRouteError:
    if same_language(source, target):
        return NoRouteError(
            f"the source and the target are both {language_name(get_language(source).for_models)}"
        )
    wanted, obtainable = describe_languages(source, target), direct_directions(models, downloadable=True)
    if models:
        served = ", ".join("-".join(languages) for languages in sorted(obtainable)) or "nothing"
        return NoRouteError(f"{' or '.join(models)} does not translate {wanted}, only {served}")
    if hops(source, target, obtainable):
        command = f"nmt-runtime models install {install_name(source, target)}"
        return NoRouteError(f"no model for {wanted} is installed: run `{command}`")
    return NoRouteError(f"no model translates {wanted}: see `nmt-runtime models list --available`")


def _ranked() -> list[StoredModel]:
    """Catalogue models by merit, then the user's own, whose merit is unknown, then the starters."""
    installed = []
    for name in store.installed_names():
        try:
            installed.append(store.installed_model(name))
        except ModelError:
            continue  # it must not stop other directions; `models list` reports it
    installed.sort(key=lambda model: catalogue.rank(model.manifest.provenance))
    return [*installed, *store.starter_models()]


def _raise_if_damaged(source: str, target: str) -> None:
    """A damaged model that this direction would use is an error, never a quiet step down to a worse one."""
    for hop in ((source, target), (source, PIVOT), (PIVOT, target)):
        for entry in catalogue.entries():
            if hop in entry.directions and store.is_installed(entry.name):
                store.installed_model(entry.name)
                break
