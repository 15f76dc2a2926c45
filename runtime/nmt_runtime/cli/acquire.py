"""Finds a route, first installing what is missing or better. The exporter is loaded only if needed."""

from collections.abc import Sequence
from contextlib import suppress

from nmt_runtime.models import catalogue, store
from nmt_runtime.models.console import showing_progress
from nmt_runtime.models.routes import Installer, NoRouteError, Report, Route, find_route


def installer(models: Sequence[str] = (), *, offline: bool = False) -> Installer:
    """An installer that prints nothing, for an interface that shows progress in its own way."""

    def install(source: str, target: str, report: Report) -> Route:
        if offline or source == target or (models and not any(map(store.needs_download, models))):
            return find_route(source, target, models)
        if not models:
            with suppress(NoRouteError):
                route = find_route(source, target)
                starters = (leg.direction for leg in route.legs if leg.starter)
                if not any(catalogue.defaults_for(each.source, each.target) for each in starters):
                    return route
        from nmt_export.install.obtain import obtain_route

        return obtain_route(source, target, models, report)

    return install


def acquire_route(source: str, target: str, models: Sequence[str] = (), *, offline: bool = False) -> Route:
    with showing_progress() as report:
        return installer(models, offline=offline)(source, target, report)
