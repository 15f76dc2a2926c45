"""The languages on offer, and the route for each direction. Nothing here downloads or loads a model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from nmt_runtime.languages import detection, get_language
from nmt_runtime.models import routes
from nmt_runtime.models.manifest import MANIFEST_NAME
from nmt_runtime.models.routes import PIVOT, Route

# The store is read again this often, so a model that is installed or removed needs no restart.
FRESH_SECONDS = 2
# The identifier says only whether it is sure. These stand for its two answers on LibreTranslate's scale.
SURE, UNSURE = 90.0, 40.0

ModelFiles = tuple[Path, int]  # a folder, and when its manifest was written


@dataclass(frozen=True, slots=True)
class Detected:
    confidence: float
    language: str


@dataclass(frozen=True, slots=True)
class Listing:
    route: Route
    models: tuple[ModelFiles, ...]  # one for each leg


class Directory:
    def __init__(self, models: Sequence[str]) -> None:
        self._models = models
        self._targets = lru_cache(maxsize=1)(self._read_targets)
        self._find = lru_cache(maxsize=64)(self._read_route)

    def targets(self) -> dict[str, list[str]]:
        """Every language that a model reads or writes, with the others that it can be translated into."""
        return self._targets(_period())

    def find(self, source: str, target: str) -> Listing:
        return self._find(source, target, _period())

    def detect(self, text: str, target: str | None = None) -> Detected:
        """Unless the guess is sure, it is a language that can be translated into the target."""
        if not any(map(str.isalpha, text)):
            return Detected(0.0, PIVOT)
        target = target and get_language(target).for_models
        ready = [code for code, targets in self.targets().items() if target in (None, code, *targets)]
        guess = detection.detect(text, prefer=ready)
        if guess.sure:
            return Detected(SURE, guess.language)
        return Detected(UNSURE, detection.detect(text, among=ready).language)

    def _read_targets(self, period: int) -> dict[str, list[str]]:
        directions = routes.available_directions(self._models)
        codes = sorted({code for direction in directions for code in direction})
        return {code: [target for source, target in directions if source == code] for code in codes}

    def _read_route(self, source: str, target: str, period: int) -> Listing:
        route = routes.find_route(source, target, self._models)
        models = ((leg.folder, (leg.folder / MANIFEST_NAME).stat().st_mtime_ns) for leg in route.legs)
        return Listing(route, tuple(models))


def _period() -> int:
    return int(time.monotonic() / FRESH_SECONDS)
