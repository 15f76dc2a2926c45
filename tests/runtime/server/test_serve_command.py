import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from nmt_runtime import Translator, console
from nmt_runtime.cli.main import cli

COMMAND = [sys.executable, "-c", "from nmt_runtime.cli.main import main; main()", "serve"]


def failure(capfd, *arguments):
    status = console.exit_status(cli, ["serve", *arguments])
    (line,) = capfd.readouterr().err.splitlines()
    return status, line


def test_without_the_extra_it_names_what_to_install():
    hidden = "import sys; sys.modules.update(starlette=None, uvicorn=None); "
    result = subprocess.run([*COMMAND[:2], hidden + COMMAND[2], "serve"], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and '".[serve]"' in line and "pip install starlette uvicorn" in line


def test_what_is_wrong_is_said_before_it_serves(capfd):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, line = failure(capfd, "--port", str(taken.getsockname()[1]))
    assert status == 1 and "choose another with --port" in line
    assert "no model or folder is called nothing" in failure(capfd, "--model", "nothing")[1]
    assert "models install t5-small" in failure(capfd, "--model", "t5-small", "--offline")[1]
    assert failure(capfd, "--allow-origin", "*")[0] == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send a process SIGTERM")
def test_the_real_process_translates_as_the_library_does_and_stops(random_model):
    arguments = ["--port", "0", "--model", str(random_model), "--beam", "1", "--threads", "1"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline() == "Directions: en-de.\n"
            url = process.stderr.readline().split()[2].rstrip(",")
            fields = {"q": "a secret", "source": "en", "target": "de"}
            reply = httpx2.post(f"{url}/translate", params=fields, trust_env=False, timeout=60).json()
            process.send_signal(signal.SIGTERM)
            assert (process.wait(60), process.stderr.read()) == (128 + signal.SIGTERM, "")
        finally:
            process.kill()
    expected = Translator.load("en", "de", model=random_model).translate_detailed("a secret", beam_size=1)
    assert reply["translatedText"] == expected.text
    assert [flag["kind"] for flag in reply["flags"]] == [flag.kind for flag in expected.flags]
