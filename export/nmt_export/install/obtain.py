"""Decides what a direction needs installed, and goes down the ranks until something can be had."""

from collections.abc import Sequence

from nmt_export.install import setbacks
from nmt_export.install.setbacks import SourceError
from nmt_runtime.languages.tags import parse_language
from nmt_runtime.models import catalogue, routes, store
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.routes import InstallEvent, NoRouteError, Report, Route


def obtain_route(source: str, target: str, models: Sequence[str], report: Report) -> Route:
    """Install the named models, or else the best that can be had for each leg with only a starter or none."""
    if models:
        _install_named(source, target, models, report)
        return routes.find_route(source, target, models)
    installed = {languages for languages, leg in routes.best_legs().items() if not leg.starter}
    for hop in _obtainable_hops(source, target):
        if (
            hop not in installed
            and not _install_best(*hop, report, insist=False)
            and hop not in routes.best_legs()
        ):
            raise routes.no_route(source, target)  # the other leg would be of no use
    route = routes.find_route(source, target)
    if route.starter:
        report(InstallEvent("Falling back to a bundled starter model, which translates less well."))
    return route


def install_direction(source: str, target: str, report: Report, *, force: bool = False) -> None:
    """Install the best that can be had for each leg, trying even the sources that failed lately."""
    _install_each(_obtainable_hops(source, target), report, force=force, reverse=True)


def install_language(language: str, report: Report, *, force: bool = False) -> None:
    """Install the directions between a language and English, or the only one that has a model."""
    both = [(routes.PIVOT, language), (language, routes.PIVOT)]
    obtainable = routes.direct_directions(downloadable=True)
    if obtainable.isdisjoint(both):
        raise routes.no_route(*both[0])
    for hop in set(both) - obtainable:
        report(InstallEvent(f"No model translates {routes.describe_languages(*hop)}, only the other way."))
    _install_each([hop for hop in both if hop in obtainable], report, force=force, reverse=False)


def _install_each(hops: Sequence[routes.Languages], report: Report, *, force: bool, reverse: bool) -> None:
    failed = []
    for hop in hops:
        if not catalogue.defaults_for(*hop):  # so it is obtainable only by being here
            name = routes.best_legs()[hop].name
            report(InstallEvent(f"{name} translates {routes.describe_languages(*hop)} already."))
        elif not _install_best(*hop, report, insist=True, force=force, reverse=reverse):
            failed.append(routes.describe_languages(*hop))
    if failed:
        raise NoRouteError(f"no model for {' or '.join(failed)} could be installed")


def _obtainable_hops(source: str, target: str) -> list[routes.Languages]:
    way = routes.hops(source, target, routes.direct_directions(downloadable=True))
    if not way:
        raise routes.no_route(source, target)
    return way


def _install_named(source: str, target: str, models: Sequence[str], report: Report) -> None:
    missing = [choice for choice in models if store.needs_download(choice)]
    served = routes.direct_directions(models, downloadable=True)
    # What a model outside the catalogue translates is known only once it is here.
    if all(map(catalogue.find_entry, missing)) and not routes.hops(source, target, served, named=True):
        raise routes.no_route(source, target, models)
    for choice in missing:
        _install(choice, Pair(parse_language(source), parse_language(target)), report, insist=False)


def _install_best(
    source: str, target: str, report: Report, *, insist: bool, force: bool = False, reverse: bool = True
) -> bool:
    for entry in catalogue.defaults_for(source, target):
        try:
            _install(entry.name, Pair(source, target), report, insist=insist, force=force, reverse=reverse)
        except SourceError as error:
            report(InstallEvent(str(error)))
            if error.pause == setbacks.BROKEN_OFF:
                break  # a worse model, once installed, would stop this one from ever being resumed
        else:
            return True
    return False


def _install(
    name: str, wanted: Pair, report: Report, *, insist: bool, force: bool = False, reverse: bool = True
) -> None:
    if not insist and not store.is_installed(name):
        setbacks.raise_if_remembered(store.canonical_name(name))
    # Imported late: a run that only finds its sources failed lately should not pay for loading the exporter.
    from nmt_export.install.installer import InstallOptions, install_from_hub

    install_from_hub(
        name, InstallOptions(force=force, assumed_pairs=(wanted,), insist=insist, reverse=reverse), report
    )
