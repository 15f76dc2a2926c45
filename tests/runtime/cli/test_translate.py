import errno
import json
import os
from pathlib import Path

import pytest

from nmt_runtime.jobs import sources

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and file names")


def test_result_and_messages_are_apart(translate, write):
    result = translate(write("a.txt", "\tGood weather.  \r\n\r\n- Tea"))
    assert (result.status, result.out) == (0, "\tGOOD WEATHER.  \r\n\r\n- TEA")
    assert result.err == "English to German with capitals, in int8 on the CPU.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_output_is_utf8(translate, write, encoding):
    translate(write("a.txt", "A café.\n".encode(encoding)), "-o", "b.txt")
    assert Path("b.txt").read_bytes() == "A CAFÉ.\n".encode()
    assert sorted(map(str, Path().iterdir())) == ["a.txt", "b.txt"]


def test_options_reach_the_translator(translate, write, fake):
    glossary = write("terms.csv", "morning,Morgen\n")
    translate(
        write("a.txt"),
        "--beam",
        "2",
        "--threads",
        "1",
        "--precision",
        "float32",
        "--glossary",
        glossary,
        "--offline",
    )
    (options,) = fake.loads
    assert (options["search"].beam_size, options["engine"].threads, options["engine"].precision) == (
        2,
        1,
        "float32",
    )
    assert dict(options["glossary"].terms) == {"morning": "Morgen"}
    assert fake.requests == [("en", "de", True)]


def test_format_by_extension_or_flag(translate, write):
    text = "Run it.\n\n    Then wait.\n"
    assert translate(write("a.md", text)).out == "RUN IT.\n\n    Then wait.\n"
    assert translate(write("a.txt", text), "--format", "markdown").out == "RUN IT.\n\n    Then wait.\n"
    assert translate("a.md", "--format", "text").out == text.upper()
    assert "--format text" in translate("a.md", "--lines").errors[0]


def test_existing_output_needs_force(translate, write, fake):
    write("a.txt"), write("b.txt", "corrections")
    assert translate("a.txt", "-o", "b.txt").errors == ["error: b.txt already exists; --force replaces it"]
    assert (Path("b.txt").read_text(), fake.loads) == ("corrections", [])
    assert translate("a.txt", "-o", "b.txt", "--force").status == 0
    assert Path("b.txt").read_text() == "GOOD WEATHER.\n"


def test_output_that_appears_during_the_job_is_kept(translate, write, fake):
    fake.before_each = lambda text: write("b.txt", "mine")
    assert translate(write("a.txt"), "-o", "b.txt").status == 1
    assert Path("b.txt").read_text() == "mine"


@posix
@pytest.mark.parametrize("name", ["a.txt", "./a.txt", "soft.txt", "hard.txt", ".", "terms.csv"])
@pytest.mark.parametrize("option", ["-o", "--report"])
def test_inputs_are_never_replaced(translate, write, name, option):
    write("a.txt"), write("terms.csv", "tea,Tee\n")
    Path("soft.txt").symlink_to("a.txt")
    Path("hard.txt").hardlink_to("a.txt")
    result = translate("a.txt", option, name, "--force", "--glossary", "terms.csv")
    assert (result.status, len(result.errors)) == (1, 1)
    assert (Path("a.txt").read_text(), Path("terms.csv").read_text()) == ("Good weather.\n", "tea,Tee\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt: No such file"),
        (["binary.txt"], "binary.txt: this is a binary file"),
        (["late.txt"], "late.txt: line 20001 is not valid utf-8"),
        (["a.pdf"], "a.pdf: PDF files cannot be translated"),
        (["disguised.txt"], "PDF files cannot be translated"),
        (["a.txt", "--to", "Elvish"], "unknown language 'Elvish'"),
        (["a.txt", "--to", "en"], "both English"),
        (["a.txt", "--encoding", "nope"], "unknown encoding"),
        (["a.txt", "--beam", "0"], "--beam"),
        (["a.txt", "-o", "no/such/b.txt"], "b.txt: No such file"),
        (["a.txt", "--report", "no/such/r.json"], "r.json: No such file"),
        (["a.txt", "-o", "b.txt", "--report", "b.txt"], "cannot both go"),
        (["a.txt", "late.txt"], "need an output folder"),
        (["a.txt", "-", "-o", "out"], "standard input"),
    ],
)
def test_refusal_is_one_line_and_costs_no_download(translate, write, fake, arguments, message):
    (
        write("a.txt"),
        write("a.pdf", "%PDF-1.7"),
        write("disguised.txt", "%PDF-1.7\n"),
        write("binary.txt", b"\1\2\3\4\5"),
    )
    write("late.txt", "Grüße\n".encode() * 20_000 + b"\xff")
    result = translate(*arguments)
    assert result.status in (1, 2)
    assert (result.out, result.err.count("\n"), fake.requests) == ("", 1, [])
    assert message in result.errors[0]


def test_full_disk_keeps_the_old_file_and_the_work(translate, write, fake, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write("a.txt"), write("b.txt", "old")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        result = translate("a.txt", "-o", "b.txt", "--force")
    assert result.errors[0].endswith("b.txt: No space left on device")
    assert Path("b.txt").read_text() == "old"
    assert translate("a.txt", "-o", "b.txt", "--force").status == 0
    assert fake.translated == ["Good weather."]


def test_zipped_format_is_not_written_to_a_terminal(translate, write, monkeypatch):
    monkeypatch.setattr("nmt_runtime.jobs.output.Output.is_terminal", lambda self: True)
    assert "name a file with -o" in translate(write("a.docx", "PK")).errors[0]


@pytest.mark.parametrize("text", ["", "\n  \n***\n2031\n"])
def test_nothing_to_translate_needs_no_language_or_model(command, write, fake, text):
    result = command("translate", write("a.txt", text))
    assert (result.status, result.out, result.err) == (0, text, "Nothing was translated in a.txt.\n")
    assert fake.requests == []


def test_flags_are_summed_up_reported_and_strict(translate, write, monkeypatch):
    monkeypatch.setattr(sources, "WINDOW_LINES", 4)
    write("a.txt", "".join(f"Fine.\n\nA doubtful {number}.\n\n" for number in range(7)))
    result = translate("a.txt")
    assert result.status == 0
    assert "7 places flagged for checking (empty 7); --report lists them all" in result.err
    assert "a.txt:3: the model wrote nothing" in result.err

    assert translate("a.txt", "--strict", "--report", "r.json", "-o", "b.txt").status == 3
    report = json.loads(Path("r.json").read_text())
    assert [(flag["file"], flag["line"]) for flag in report["flags"]] == [
        ("a.txt", 3 + 4 * n) for n in range(7)
    ]
    assert report["files"] == [
        {
            "file": "a.txt",
            "output": "b.txt",
            "status": "translated",
            "source": "en",
            "target": "de",
            "models": ["capitals"],
        }
    ]
    assert Path("b.txt").read_text() == Path("a.txt").read_text().replace("Fine", "FINE")
    assert "already exists" in translate("a.txt", "--report", "r.json").errors[0]
    assert translate(write("fine.txt"), "--strict").status == 0


@posix
def test_names_and_text_cannot_command_the_terminal(translate, write):
    name = write("a\x1b[2J\n.txt", "A doubtful \x1b]0;title\x07 \u202e line.\n")
    for result in (translate(name, "-o", "b.txt"), translate("missing\x1b[2J"), translate("--\x1b[2J")):
        assert "\\x1b" in result.err
        assert not set(result.err) & set("\x1b\x07\u202e")


def test_windows_change_nothing_and_repeats_are_translated_once(translate, write, fake, monkeypatch):
    write("a.txt", "".join(f"We went to the\nmarket {number % 5} times.\n\n" for number in range(40)))
    whole = translate("a.txt").out
    fake.calls.clear(), fake.translated.clear()
    monkeypatch.setattr(sources, "WINDOW_CHARACTERS", 100)
    assert translate("a.txt").out == whole
    assert (max(fake.calls), len(fake.translated)) == (4, 5)


def test_long_file_goes_in_large_bounded_windows(translate, write, fake):
    write("a.txt", "".join(f"Line {number}.\n" for number in range(13_000)))
    assert translate("a.txt").out == Path("a.txt").read_text().upper()
    assert fake.calls == [12_000, 1000]
