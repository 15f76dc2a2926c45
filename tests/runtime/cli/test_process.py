"""The command as a whole process, with its pipes, devices and signals."""

import os
import re
import signal
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")

TESTS = str(Path(__file__).parents[2])
RUN_FAKES = f"import sys; sys.path.append({TESTS!r}); from support.command_fakes import main; main()"
FAKE = [sys.executable, "-c", RUN_FAKES, "translate", "--from", "en", "--to", "de"]
REAL = [sys.executable, "-c", "from nmt_runtime.cli.main import main; main()"]
EXAMPLE = Path(__file__).parents[3] / "examples" / "letter.txt"


def run(*arguments, command=FAKE, **options):
    return subprocess.run(
        [*command, *arguments], **{"stdout": PIPE, "stderr": PIPE, "timeout": 300, **options}
    )


@contextmanager
def started(*arguments, command=FAKE):
    with subprocess.Popen([*command, *arguments], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (FAKE, b"We went to the\nmarket today.\n\n"),
        ([*FAKE, "--lines"], b"red wine\n"),
        (FAKE[:4], b"Wo ist der Bahnhof?\n\n"),
    ],
)
def test_pipe_is_answered_while_it_is_open(arguments, text):
    with started(command=arguments) as process:
        for _ in range(2):
            process.stdin.write(text)
            assert b"".join(process.stdout.readline() for _ in text.splitlines()) == text.upper()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()


def test_waiting_input_is_batched(translate, fake, monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, b"".join(b"Line %d.\n\n" % number for number in range(300)))
    os.close(writer)
    with os.fdopen(reader) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        assert translate().out.count("LINE") == 300
    assert fake.calls == [300]


def test_closed_pipe_is_quiet():
    with started() as process:
        process.stdout.close()
        process.stdin.write(b"Mellow.\n\n")
        assert process.wait() == 1
        assert process.stderr.read().count(b"\n") == 1


@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGTERM", 143)])
def test_killed_job_resumes(write, translate, fake, name, status):
    write("a.txt", "One.\nTwo.\nSix.\n")
    killed = run("a.txt", "-o", "b.txt", env={**os.environ, "KILL_AT": "Two.", "KILL_WITH": name})
    assert (killed.returncode, sorted(map(str, Path().iterdir()))) == (
        status,
        [".b.txt.nmt-journal", "a.txt"],
    )
    assert stat.S_IMODE(Path(".b.txt.nmt-journal").stat().st_mode) == 0o600
    translate("a.txt", "-o", "b.txt")
    assert (fake.translated, Path("b.txt").read_text()) == (["Two."], "ONE.\nTWO.\nSIX.\n")


def test_redirection_cannot_replace_or_feed_the_input(write):
    with Path(write("a.txt")).open("r+b") as file:
        assert b"also an input" in run("-o", "a.txt", "--force", stdin=file).stderr
        assert b"also an input" in run("a.txt", stdout=file).stderr
    assert Path("a.txt").read_text() == "Good weather.\n"


def test_standard_output_by_name_is_written_into(write):
    Path("out").symlink_to("/dev/stdout")
    with Path(write("log.txt", "before\n")).open("ab") as log:
        assert run(write("a.txt"), "-o", "out", stdout=log).returncode == 0
    assert Path("log.txt").read_text() == "before\nGOOD WEATHER.\n"


def test_fifos_are_read_and_written_in_place(translate):
    os.mkfifo("in"), os.mkfifo("out")
    threading.Thread(target=Path("in").write_text, args=("Mellow.\n",), daemon=True).start()
    reader = os.open("out", os.O_RDONLY | os.O_NONBLOCK)
    assert translate("in", "-o", "out").status == 0
    assert (os.read(reader, 100), Path("out").is_fifo(), sorted(map(str, Path().iterdir()))) == (
        b"MELLOW.\n",
        True,
        ["in", "out"],
    )
    os.close(reader)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_standard_output_is_one_line(write):
    with Path("/dev/full").open("wb") as full:
        result = run(write("a.txt"), stdout=full)
    assert result.returncode == 1
    assert result.stderr.splitlines()[1:] == [b"error: standard output: No space left on device"]


def test_ascii_locale(write):
    ascii_only = {**os.environ, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = run(write("é.txt", "A doubtful café.\n\nA café.\n"), "--report", "r.json", env=ascii_only)
    assert (result.returncode, result.stdout.decode()) == (0, "A doubtful café.\n\nA CAFÉ.\n")
    assert "café" in Path("r.json").read_text("utf-8")


def test_help_loads_nothing_heavy():
    imported = run("-X", "importtime", *REAL[1:], "translate", "--help", command=REAL[:1]).stderr.decode()
    modules = set(re.findall(r"\| +(\w+)", imported))
    assert "click" in modules
    assert not modules & {"numpy", "onnxruntime", "textual", "sacrebleu", "py3langid", "huggingface_hub"}


def test_example_becomes_german(t5_small):
    result = run(
        "translate",
        EXAMPLE,
        "--to",
        "German",
        "--model",
        t5_small,
        "--threads",
        "1",
        "--strict",
        command=REAL,
    )
    german = result.stdout.decode()
    assert result.returncode == 0
    assert b"English to German" in result.stderr
    assert german.count("\n\n") == EXAMPLE.read_text().count("\n\n")
    for expected in ("Liebe Nachbarn,\n", "Bibliothek", "https://example.org/library"):
        assert expected in german
    assert re.search(r"\n  2\. (Die )?Kinder", german)
    assert not re.search(r"\b(the|and|you)\b", german)


def test_evaluate_scores_what_translate_writes(t5_small, write):
    options = ["--from", "en", "--to", "de", "--model", t5_small, "--threads", "1"]
    write("a.txt", "We went to the market.\n- The bread was still warm. It was good.\n")
    assert run("translate", "a.txt", "--lines", "-o", "b.txt", *options, command=REAL).returncode == 0
    assert run("evaluate", "a.txt", "b.txt", *options, command=REAL).stdout.count(b" 100.00 ") == 2
