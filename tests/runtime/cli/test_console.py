import click
import pytest

from nmt_runtime import console
from nmt_runtime.errors import ModelError


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [
        (ModelError("the model is\ndamaged"), 1, "error: the model is\\ndamaged"),
        (PermissionError(13, "Permission denied", "a.txt"), 1, "error: a.txt: Permission denied"),
        (click.UsageError("Missing --to."), 2, "error: Missing --to."),
        (EOFError("the archive ends early"), 1, "error: unexpected end of input: the archive ends early"),
        (MemoryError(), 1, "error: out of memory"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_failure_is_one_line_and_a_status(capsys, error, status, line):
    @click.command()
    def fail():
        raise error

    assert console.exit_status(fail, []) == status
    assert capsys.readouterr().err.strip() == line


def test_other_scripts_are_printable():
    text = "स्वास्थ्य 약국 👩🏽‍🍳 می‌خواهم"
    assert console.printable(text) == text


def test_help_lists_every_subcommand(command):
    result = command("--help")
    assert result.status == 0
    assert {"translate", "evaluate", "models"} <= set(result.out.split())
