import json
import os
from pathlib import Path

import pytest

LINES = "".join(f"Sentence {number}.\n" for number in range(10))
JOURNAL = Path(".b.txt.nmt-journal")


def tree(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_folder_is_mirrored_with_one_model(translate, write, fake):
    for name in ("a.txt", "deep/b.md", ".git/c.txt", "logo.png"):
        write(f"in/{name}")
    result = translate("in", "-o", "out")
    assert tree("out") == {"a.txt": "GOOD WEATHER.\n", "deep/b.md": "GOOD WEATHER.\n"}
    assert (result.status, len(fake.loads), fake.translated) == (0, 1, ["Good weather."])
    assert "logo.png" in result.err


def test_existing_files_are_skipped_unless_forced(translate, write):
    write("a.txt"), write("b.txt"), write("out/a.txt", "corrections")
    result = translate("a.txt", "b.txt", "-o", "out")
    assert (result.status, tree("out")) == (0, {"a.txt": "corrections", "b.txt": "GOOD WEATHER.\n"})
    assert "1 translated, 1 skipped" in result.err
    translate("a.txt", "b.txt", "-o", "out", "--force")
    assert tree("out")["a.txt"] == "GOOD WEATHER.\n"


def test_bad_files_do_not_stop_the_rest(translate, write):
    write("in/a.txt", b"\1\2\3\4"), write("in/b.pdf"), write("in/c.txt")
    result = translate("missing.txt", "in", "-o", "out", "--report", "r.json")
    assert (result.status, len(result.errors), tree("out")) == (1, 3, {"in/c.txt": "GOOD WEATHER.\n"})
    statuses = {
        Path(entry["file"]).name: entry["status"] for entry in json.loads(Path("r.json").read_text())["files"]
    }
    assert statuses == {"missing.txt": "failed", "a.txt": "failed", "b.pdf": "failed", "c.txt": "translated"}


def test_each_file_has_its_own_language(command, write, fake):
    write("in/a.txt", "Wo ist der Bahnhof?\n"), write("in/b.txt", "약국이 어디예요?\n")
    write("in/c.txt", "Ich habe heute großen Hunger.\n"), write("in/d.txt", "Hotel\n"), write("in/e.txt", "")
    assert command("translate", "in", "-o", "out").status == 0
    assert (fake.requests, len(tree("out"))) == ([("de", "en", False), ("ko", "en", False)], 5)

    fake.damaged = {"de"}
    result = command("translate", "in", "-o", "again")
    assert (result.status, len(result.errors), sorted(tree("again"))) == (1, 1, ["b.txt", "e.txt"])


def test_output_inside_the_input_is_not_translated_again(translate, write):
    write("in/a.txt")
    for _ in range(2):
        translate("in", "-o", "in/de")
    assert sorted(tree("in")) == ["a.txt", "de/a.txt"]
    assert "also an input" in translate("in", "-o", "in", "--force").errors[0]


def test_two_files_cannot_share_an_output(translate, write):
    result = translate(write("x/a.txt"), write("y/a.txt"), "-o", "out", "--force")
    assert "would both be written" in result.errors[0]


def test_one_file_into_a_folder(translate, write):
    translate(write("a.txt"), "-o", "out/")
    assert tree("out") == {"a.txt": "GOOD WEATHER.\n"}


@pytest.fixture
def interrupted(translate, write, fake):
    def interrupt(text):
        if len(fake.translated) == 6:
            raise KeyboardInterrupt

    fake.before_each = interrupt
    assert translate(write("a.txt", LINES), "-o", "b.txt").status == 130
    assert sorted(map(str, Path().iterdir())) == [JOURNAL.name, "a.txt"]
    fake.before_each = lambda text: None
    fake.translated.clear()


@pytest.mark.parametrize(("cut", "left"), [(0, 4), (5, 5)])
def test_resuming_does_only_what_is_left(interrupted, translate, fake, cut, left):
    os.truncate(JOURNAL, JOURNAL.stat().st_size - cut)
    assert "Resuming a.txt" in translate("a.txt", "-o", "b.txt").err
    assert (len(fake.translated), Path("b.txt").read_text()) == (left, LINES.upper())
    assert sorted(map(str, Path().iterdir())) == ["a.txt", "b.txt"]


@pytest.mark.parametrize("change", ["input", "model", "beam", "target", "glossary", "journal"])
def test_journal_is_ignored_after_a_change(interrupted, translate, write, fake, change):
    options = {
        "beam": ["--beam", "1"],
        "target": ["--to", "fr"],
        "glossary": ["--glossary", write("g.csv", "tea,Tee\n")],
    }
    if change == "input":
        write("a.txt", LINES + "\n")
    elif change == "model":
        fake.checksums = {"weights": "2"}
    elif change == "journal":
        JOURNAL.write_bytes(b"\xff\0" * 100)
    result = translate("a.txt", "-o", "b.txt", *options.get(change, []))
    assert (result.status, len(fake.translated), JOURNAL.exists()) == (0, 10, False)
    assert "Resuming" not in result.err


def test_no_text_is_kept_afterwards(translate, write, nmt_home):
    translate(write("a.txt"), "-o", "b.txt")
    assert (sorted(map(str, Path().iterdir())), tree(nmt_home)) == (["a.txt", "b.txt"], {})
