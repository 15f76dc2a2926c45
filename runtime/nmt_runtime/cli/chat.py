"""nmt-runtime chat. Whatever can be refused in one line is refused before the screen is taken over."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nmt_runtime import settings
from nmt_runtime.cli.acquire import acquire_route, installer
from nmt_runtime.console import can_ask
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.languages.tags import language_name, parse_target, same_language
from nmt_runtime.models import store
from nmt_runtime.models.routes import NoRouteError

if TYPE_CHECKING:
    from nmt_tui.app import ChatApp


@click.command()
@click.argument("languages", nargs=-1, metavar="[LANGUAGE LANGUAGE]")
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME|DIR",
    help="A catalogue name, hub id, model folder or 'starter'. Repeat it for the other direction.",
)
@click.option("--open", "saved", metavar="NAME|FILE", help="Go on with a saved conversation.")
@click.option("--offline", is_flag=True, help="Never download a model, or offer to.")
def chat(languages: tuple[str, ...], models: tuple[str, ...], saved: str | None, offline: bool) -> None:
    """Let two people who share no language talk at one terminal.

    Without languages, it takes the last pair or asks for one.
    """
    if len(languages) not in (0, 2) or (languages and saved):
        raise click.UsageError("give two languages, as in `chat en hi`, or --open, or neither")
    pair = (parse_target(languages[0]), parse_target(languages[1])) if languages else None
    if pair and same_language(*pair):
        raise InputError(f"both languages are {language_name(pair[0])}: a chat needs two different ones")
    if not (can_ask() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        raise InputError("the chat needs a terminal: for pipes and files, use `nmt-runtime translate`")
    app = build_app(pair, models, saved, offline=offline)
    app.run()
    if app.return_code:
        raise click.exceptions.Exit(app.return_code)


def build_app(
    pair: tuple[str, str] | None, models: tuple[str, ...], saved: str | None, *, offline: bool
) -> "ChatApp":
    from nmt_tui.app import ChatApp
    from nmt_tui.conversation import storage
    from nmt_tui.conversation.library import Library

    library = Library(models, None if offline else installer())
    path: Path | None = storage.find(saved) if saved else None
    conversation = storage.read(path) if path else None
    wanted = conversation.languages if conversation else pair or settings.load().chat.languages
    if wanted and not offline and any(map(store.needs_download, models)):
        _download_named(wanted, models)
    if conversation:
        return ChatApp(library, library.for_reading(conversation.languages), conversation.turns, path)
    if pair:
        return ChatApp(library, library.coverage(pair))
    if not library.survey():
        raise ModelError("no model is installed: see `nmt-runtime models list --available`")
    return ChatApp(
        library, library.coverage(wanted) if wanted and library.for_reading(wanted).routes else None
    )


def _download_named(pair: tuple[str, str], models: tuple[str, ...]) -> None:
    """A named model need serve only one of the two directions."""
    refusals = []
    for source, target in (pair, pair[::-1]):
        try:
            acquire_route(source, target, models)
        except NoRouteError as refusal:
            refusals.append(refusal)
    if len(refusals) == len(pair):
        raise refusals[0]
