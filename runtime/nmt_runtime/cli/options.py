"""The options that the commands share, and the Translator that they describe."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from nmt_runtime.console import say
from nmt_runtime.errors import InputError
from nmt_runtime.formats.encoding import check_encoding
from nmt_runtime.languages.tags import parse_tag, parse_target
from nmt_runtime.options import MAX_BEAM_SIZE, MAX_THREADS, Device, EngineOptions, Precision, SearchOptions

if TYPE_CHECKING:
    from nmt_runtime.models.routes import Route
    from nmt_runtime.pipeline.protect.glossary import Glossary
    from nmt_runtime.translator import Translator

Command = TypeVar("Command", bound=Callable[..., Any])


class Parsed(click.ParamType[str]):
    """A value that one of the library's parsers checks."""

    def __init__(self, name: str, parse: Callable[[str], str]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return self._parse(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


LANGUAGE = Parsed("language", parse_tag)
TARGET = Parsed("language", parse_target)
ENCODING = Parsed("encoding", check_encoding)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_MODEL_OPTIONS = (
    click.option(
        "--model",
        "models",
        multiple=True,
        metavar="NAME|DIR",
        help="A catalogue name, hub id, model folder or 'starter'. Give two to go through English.",
    ),
    click.option(
        "--glossary",
        type=FILE,
        help="A CSV or TSV of required terms, and terms to leave alone.",
    ),
    click.option(
        "--beam",
        type=click.IntRange(1, MAX_BEAM_SIZE),
        metavar="N",
        help="Beam size; 1 is greedy. By default the model's own: 1 for Firefox models, and otherwise 4.",
    ),
    click.option(
        "--precision",
        type=click.Choice(get_args(Precision)),
        help="By default int8 on the CPU and float32 on CUDA.",
    ),
    click.option(
        "--threads", type=click.IntRange(1, MAX_THREADS), metavar="N", help="By default one for each core."
    ),
    click.option(
        "--device",
        type=click.Choice(get_args(Device)),
        default="auto",
        show_default=True,
        help="Where the model runs.",
    ),
    click.option("--offline", is_flag=True, help="Never download a model."),
)


def model_options(command: Command) -> Command:
    """Add the options whose values make a ModelChoice."""
    for option in reversed(_MODEL_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelChoice:
    models: tuple[str, ...]
    glossary: Path | None
    beam: int | None
    precision: Precision | None
    threads: int | None
    device: Device
    offline: bool

    def read_glossary(self, source: str, target: str) -> "Glossary | None":
        if self.glossary is None:
            return None
        from nmt_runtime.formats.glossary import read_glossary

        return read_glossary(self.glossary, source, target)

    def acquire(self, source: str, target: str, *, download: bool = True) -> "Route":
        from nmt_runtime.cli.acquire import acquire_route

        return acquire_route(source, target, self.models, offline=self.offline or not download)

    def load(self, route: "Route", glossary: "Glossary | None") -> "Translator":
        """Load the route's models, and say which they are and where they run."""
        from nmt_runtime.engine.loading import shared_model

        engine = EngineOptions(device=self.device, precision=self.precision, threads=self.threads)
        with ThreadPoolExecutor(1) as pool:  # the models load while the text rules are compiled
            loaded = pool.map(lambda leg: shared_model(leg.folder, engine), route.legs)
            from nmt_runtime.languages.lexicon import get_lexicon
            from nmt_runtime.translator import Translator

            _ready = get_lexicon(route.source).telling
            _held = list(loaded)  # or they would be unloaded again
        search = SearchOptions(beam_size=self.beam) if self.beam else None
        translator = Translator(route, engine=engine, search=search, glossary=glossary)
        model = translator.models[0]
        say(f"{route.describe()}, in {model.precision} on {'CUDA' if model.device == 'cuda' else 'the CPU'}.")
        return translator
