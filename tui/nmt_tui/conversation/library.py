"""Which models two people would use, and which better ones they could install."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from nmt_runtime.models import catalogue, routes
from nmt_runtime.models.routes import Installer, NoRouteError, Report, Route
from nmt_tui.conversation.backend import Backend, LocalBackend
from nmt_tui.conversation.turns import Pair, other


@dataclass(frozen=True, slots=True)
class Coverage:
    pair: Pair
    routes: Mapping[str, Route]  # by source language
    download_mb: int = 0  # of the models that would improve it; 0 where there are none to be had


class Library:
    """`models` are `--model` values. Without an installer, nothing is ever downloaded or offered."""

    def __init__(self, models: Sequence[str] = (), installer: Installer | None = None) -> None:
        self._models = models
        self._installer = None if models else installer

    def survey(self) -> dict[Pair, Coverage]:
        """Every pair with a model for either direction, now or after a download."""
        named, legs = self._legs()
        obtainable = self._obtainable()
        languages = sorted({language for direction in (*legs, *obtainable) for language in direction})
        pairs = ((first, second) for first in languages for second in languages)
        found = (self._cover(pair, named, legs, obtainable) for pair in pairs)
        return {each.pair: each for each in found if each.routes or each.download_mb}

    def coverage(self, pair: Pair) -> Coverage:
        """Raises, with the reason, where these two cannot talk at all."""
        coverage = self.for_reading(pair)
        if coverage.routes or coverage.download_mb:
            for source in pair:
                with suppress(NoRouteError):  # it still raises where an installed model is damaged
                    routes.find_route(source, other(pair, source), self._models)
            return coverage
        raise routes.no_route(*pair, self._models)

    def for_reading(self, pair: Pair) -> Coverage:
        """A saved conversation can be read even where its models are gone."""
        return self._cover(pair, *self._legs(), self._obtainable())

    def open(self, coverage: Coverage) -> Backend:
        return LocalBackend(coverage.pair, coverage.routes)

    def install(self, pair: Pair, report: Report) -> None:
        """Blocks. What goes wrong with one direction is reported, and the other is still tried."""
        assert self._installer, "no download is offered without one"
        for source in pair:
            try:
                self._installer(source, other(pair, source), report)
            except NoRouteError as error:
                report(routes.InstallEvent(str(error)))

    def _obtainable(self) -> set[Pair]:
        return routes.direct_directions(downloadable=True) if self._installer else set()

    def _legs(self) -> tuple[dict[Pair, routes.Leg], dict[Pair, routes.Leg]]:
        """The named models' directions, and those with the best on this machine filling the gaps."""
        named = routes.best_legs(self._models) if self._models else {}
        return named, routes.best_legs() | named

    def _cover(
        self,
        pair: Pair,
        named: Mapping[Pair, routes.Leg],
        legs: Mapping[Pair, routes.Leg],
        obtainable: set[Pair],
    ) -> Coverage:
        found, downloads, used = {}, set(), set()
        for source in pair:
            target = other(pair, source)
            if way := routes.hops(source, target, named, named=True) or routes.hops(source, target, legs):
                found[source] = routes.route_along(way, legs, source, target)
                used |= named.keys() & way
            for hop in way or routes.hops(source, target, obtainable):
                if self._installer and (hop not in legs or legs[hop].starter):
                    downloads.update(catalogue.defaults_for(*hop)[:1])
        if named and not used:
            found = {}  # a named model is never quietly left unused
        return Coverage(pair, found, sum(entry.download_mb for entry in downloads))
