"""The nmt-runtime command. A subcommand's module is imported only when it is used."""

import gc
import os
import sys
from importlib import import_module

import click

from nmt_runtime import console

# Each is defined, under its own name, by the module of that name.
_SUBCOMMANDS = ("translate", "check", "chat", "serve", "models", "evaluate")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUBCOMMANDS:
            return None
        command: click.Command = getattr(import_module(f"nmt_runtime.cli.{cmd_name}"), cmd_name)
        return command


@click.group("nmt-runtime", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nmt-runtime")
def cli() -> None:
    """Translate text and documents on this computer."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would spin, and we give them no work
    # A thread that is back from onnxruntime leaves its core idle while it waits for the interpreter.
    sys.setswitchinterval(0.0005)
    if sys.argv[1:2] == ["translate"]:  # at the default, the collector goes over the same imports many times
        gc.set_threshold(50_000)
    try:
        console.run(cli)
    finally:
        gc.freeze()  # or it would go over everything once more, as the process ends
