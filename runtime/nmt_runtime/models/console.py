"""What the commands that install and export share: a download bar, and the options that name directions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

from nmt_runtime import console
from nmt_runtime.errors import InputError
from nmt_runtime.languages.tags import parse_language
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.routes import InstallEvent, Report

Command = TypeVar("Command", bound=Callable[..., None])


@contextmanager
def showing_progress() -> Iterator[Report]:
    """Report on standard error, with a bar where that is a terminal."""
    bar: Any = None

    def report(event: InstallEvent) -> None:
        nonlocal bar
        if not event.total:
            bars.close()
            bar = None
            console.say(event.message)
        elif bar is None:
            from tqdm import tqdm

            shape = {"total": event.total, "initial": event.done, "unit": "B", "unit_scale": True}
            bar = bars.enter_context(tqdm(desc=event.message, disable=None, leave=False, **shape))
        else:
            bar.update(event.done - bar.n)

    with ExitStack() as bars:
        yield report


def direction_options(command: Command) -> Command:
    languages = "for a checkpoint that does not say. May be repeated."
    for option in (
        click.option("--prefix", help="The T5 prompt or Marian target token (>>por<<) for that direction."),
        click.option("--to", "targets", multiple=True, metavar="LANGUAGE", help=f"The target, {languages}"),
        click.option("--from", "sources", multiple=True, metavar="LANGUAGE", help=f"The source, {languages}"),
    ):
        command = option(command)
    return command


def parse_pairs(sources: Sequence[str], targets: Sequence[str], prefix: str | None) -> tuple[Pair, ...]:
    """Each source with each target."""
    if not (sources or targets or prefix is not None):
        return ()
    if not sources or not targets:
        raise InputError("give both --from and --to")
    if prefix and len(targets) > 1:
        raise InputError("--prefix selects one target language, so give one --to")
    every = (
        Pair(parse_language(source), parse_language(target), prefix)
        for source in sources
        for target in targets
    )
    if pairs := tuple(dict.fromkeys(pair for pair in every if pair.source != pair.target)):
        return pairs
    raise InputError("--from and --to name the same language")
