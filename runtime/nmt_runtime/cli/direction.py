"""The languages of a job when the user has not named them, and the questions that this may take."""

import locale
import os
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import click
from msgspec.structs import replace

from nmt_runtime import settings
from nmt_runtime.cli.options import TARGET, ModelChoice
from nmt_runtime.console import can_ask, say
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.languages import ENGLISH, detection
from nmt_runtime.languages.detection import Guess
from nmt_runtime.languages.tags import language_name, parse_language, same_language
from nmt_runtime.models.routes import (
    NoRouteError,
    Route,
    available_directions,
)


def guess_sources(samples: Sequence[str], target: str | None, models: Sequence[str]) -> list[Guess | None]:
    """Each sample's language, or None for an empty one. An unsure guess yields to the others' majority."""
    if not any(samples):
        return [None] * len(samples)
    directions = available_directions(models, downloadable=bool(models))
    ready = {source for source, served in directions if target is None or same_language(target, served)}
    guesses = [detection.detect(sample, prefer=ready) if sample else None for sample in samples]
    votes = Counter(guess for guess in guesses if guess and guess.sure)
    common = votes.most_common(1)[0][0] if votes else detection.detect("\n".join(samples), prefer=ready)
    return [
        guess if guess is None or guess.sure or not _is_plausible(common, sample) else common
        for guess, sample in zip(guesses, samples, strict=True)
    ]


def _is_plausible(guess: Guess, sample: str) -> bool:
    return detection.detect(sample, prefer=[guess.language]).language == guess.language


def choose_target(source: str, models: Sequence[str]) -> str:
    """The saved target, the locale's language, English, a named model's only target, or an answer."""
    served = {
        target
        for start, target in available_directions(models, downloadable=True)
        if same_language(start, source)
    }
    saved = settings.load()
    wanted = next(
        (
            code
            for code in (saved.target, locale_language(), ENGLISH)
            if code and not same_language(code, source)
        ),
        None,
    )
    if wanted and (parse_language(wanted) in served or (wanted == saved.target and not models)):
        return wanted
    if models and len(served) == 1:
        return served.pop()
    if not can_ask():
        raise InputError(
            f"the text is {language_name(source)}: name the language to translate it into with --to"
        )
    target: str = click.prompt(f"Translate from {language_name(source)} into", type=TARGET, err=True)
    if parse_language(target) in served and saved.target is None:
        settings.save(replace(saved, target=target))
        say(f"{language_name(target)} is now your default, saved in {settings.path()}; --to overrides it.")
    return target


def locale_language() -> str | None:
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), "")
    if not name and sys.platform == "win32":
        import ctypes

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    if name.partition(".")[0] not in ("", "C", "POSIX"):
        with suppress(InputError):
            return parse_language(name)
    return None


def choose_route(source: Guess, target: str, choice: ModelChoice, *, detected: bool) -> Route:
    """A route that is fit for documents, or that the user has agreed to."""
    name = language_name(source.language)
    doubt = f"the text may be {name}, but no model is fetched on a guess: name its language with --from"
    if detected and source.sure:
        say(f"Detected {name}.")
    try:
        route = choice.acquire(source.language, target, download=source.sure)
    except NoRouteError as error:
        if source.sure:
            raise
        raise ModelError(doubt) from error
    if route.phrasebook and not choice.models:
        _confirm_phrasebook(route, "" if source.sure else doubt)
    if not source.sure:
        say(f"The text may be {name}; if it is not, name its language with --from.")
    return route


def _confirm_phrasebook(route: Route, doubt: str) -> None:
    warning, better, anyway = route.phrasebook_advice()
    if not (can_ask() and click.confirm(f"T{warning[1:]}. Use it anyway?", err=True)):
        raise ModelError(f"{warning}: {anyway} uses it anyway; {doubt or better}")
