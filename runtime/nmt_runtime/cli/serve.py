"""nmt-runtime serve"""

import sys
from importlib.util import find_spec
from typing import Any

import click

from nmt_runtime.cli.options import ModelChoice, Parsed, model_options
from nmt_runtime.console import say
from nmt_runtime.errors import NmtError
from nmt_runtime.models import routes, store
from nmt_runtime.models.console import showing_progress
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_runtime.server.options import FEWEST_MODELS, Limits, ServerOptions, parse_origin

_EXTRA = {"starlette": "starlette", "uvicorn": "uvicorn", "python_multipart": "python-multipart"}
# A thread that parses a long file gives up the interpreter this often. A short request needs it back several
# times in each decoding step, and Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=5000,
    show_default=True,
    metavar="N",
    help="On 127.0.0.1; 0 takes any free port.",
)
@click.option(
    "--allow-origin",
    "origins",
    type=Parsed("origin", parse_origin),
    multiple=True,
    help="A site or browser add-on that may call, such as https://example.org. Repeat it for more.",
)
@click.option(
    "--max-models",
    type=click.IntRange(FEWEST_MODELS),
    default=Limits().models,
    show_default=True,
    metavar="N",
    help="How many models may stay loaded.",
)
@click.option("--open", "open_page", is_flag=True, help="Open the page in the browser.")
@model_options
def serve(port: int, origins: tuple[str, ...], max_models: int, open_page: bool, **model_values: Any) -> None:
    """Serve a page and the LibreTranslate API, to this computer only."""
    if missing := [package for module, package in _EXTRA.items() if find_spec(module) is None]:
        raise NmtError(
            'the server needs the serve extra: run `pip install ".[serve]"` in the project\'s folder, '
            f"or `pip install {' '.join(missing)}`"
        )
    from nmt_runtime.server.listener import Server

    choice = ModelChoice(glossary=None, **model_values)
    if not choice.offline:
        _download_named(choice.models)
    directions = routes.direct_directions(choice.models)
    options = ServerOptions(
        models=choice.models,
        origins=origins,
        engine=EngineOptions(device=choice.device, precision=choice.precision, threads=choice.threads),
        search=SearchOptions(beam_size=choice.beam) if choice.beam else None,
        limits=Limits(models=max_models),
    )
    server = Server(options, port)
    if directions:
        say(f"Directions: {', '.join('-'.join(each) for each in sorted(directions))}.")
    else:
        say("No model is installed yet: `nmt-runtime models install en-de` adds one, with no restart.")
    say(f"Serving on {server.url}, to this computer only. Ctrl-C stops it.")
    if open_page:
        click.launch(server.url)
    sys.setswitchinterval(_SWITCH_SECONDS)
    server.run()


# A glossary is written for one direction, and a server has many.
serve.params = [parameter for parameter in serve.params if parameter.name != "glossary"]


def _download_named(models: tuple[str, ...]) -> None:
    """The only download that the server ever makes, before it listens."""
    for name in filter(store.needs_download, models):
        from nmt_export.install.installer import InstallOptions, install_from_hub

        with showing_progress() as report:
            install_from_hub(name, InstallOptions(), report)
