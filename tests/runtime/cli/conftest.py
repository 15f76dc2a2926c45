from pathlib import Path
from types import SimpleNamespace

import pytest

from nmt_runtime import console
from nmt_runtime.cli.main import cli
from support.command_fakes import FakeModels


@pytest.fixture(autouse=True)
def _empty_folder_without_locale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")


@pytest.fixture
def fake(monkeypatch):
    models = FakeModels()
    models.install(monkeypatch.setattr)
    # Loading the identifier again for each test would take most of the suite's time.
    return models


@pytest.fixture
def command(fake, capfd):
    def run(*arguments):
        status = console.exit_status(cli, arguments)
        out, err = capfd.readouterr()
        errors = [line for line in err.splitlines() if line.startswith("error: ")]
        return SimpleNamespace(status=status, out=out, err=err, errors=errors)

    return run


@pytest.fixture
def translate(command):
    return lambda *arguments: command("translate", "--from", "en", "--to", "de", *arguments)


@pytest.fixture
def write():
    def write_file(name, content="Good weather.\n"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write_file
