"""A big job in worker processes, with a bundled model in greedy search."""

import subprocess

import pytest

from nmt_runtime.cli.main import cli
from nmt_runtime.console import exit_status
from nmt_runtime.jobs import processes
from nmt_runtime.jobs.journal import Journal

LINES = [
    f"We have **{number} red boxes** in the {place}." for number in (2, 7, 30) for place in ("house", "car")
]
OPTIONS = ["--from", "en", "--to", "de", "--model", "starter", "--beam", "1", "--glossary", "terms.tsv"]


@pytest.fixture
def started(tmp_path, monkeypatch):
    """The worker processes, for which even this small file is now big enough."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.md").write_text(
        "\n\n".join([*LINES, "Это не по-английски, а по-русски.", *LINES]), "utf-8"
    )
    (tmp_path / "terms.tsv").write_text("car\tKarre\n")
    (tmp_path / "queue.py").write_text("raise SystemExit")  # a worker must not import from here
    monkeypatch.setattr(processes, "FEWEST_CHARACTERS", 1)
    monkeypatch.setattr(processes, "FEWEST_PASSAGES", 1)
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **more: started.append(start(*given, **more)) or started[-1]
    )
    return started


def translate(threads, *more):
    return exit_status(cli, ["translate", "a.md", *OPTIONS, "--threads", str(threads), *more])


def test_output_and_flags_are_those_of_one_process(started, capfd):
    assert translate(3) == 0 and not started
    alone = capfd.readouterr()
    assert translate(4) == 0 and capfd.readouterr() == alone
    assert "Karre" in alone.out and "a.md:13:" in alone.err
    assert len(started) == 2 and all(each.returncode is not None for each in started)


def test_an_interrupted_job_keeps_the_workers_batches_and_resumes(started, monkeypatch, capfd, tmp_path):
    update, written = Journal.update, []

    def note(journal, answers):
        update(journal, answers)
        written.extend(answers)
        if answers and len(started) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "update", note)
    assert translate(4, "-o", "b.md") == 130 and written and not (tmp_path / "b.md").exists()
    assert all(each.returncode is not None for each in started)
    first = set(written)
    written.clear()
    assert translate(4, "-o", "b.md") == 0 and "Resuming" in capfd.readouterr().err
    assert written and first.isdisjoint(written)


def test_a_worker_that_dies_is_an_error_and_leaves_no_output(started, monkeypatch, capfd, tmp_path):
    monkeypatch.setattr(Journal, "get", lambda journal, key: [each.kill() for each in started] and None)
    assert translate(4, "-o", "b.md") == 1 and not (tmp_path / "b.md").exists()
    assert "error: a worker process stopped" in capfd.readouterr().err
