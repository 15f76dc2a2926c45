"""Each format through the command, with a real student. Only plain nouns of the wording are relied on."""

import json
import re

import pytest

from nmt_runtime.cli.main import cli
from nmt_runtime.console import exit_status
from support.format_samples import docx, epub, paragraph, run, unzipped


@pytest.fixture
def translate(student_en_pt, tmp_path):
    def translate(name, content):
        source, out = tmp_path / name, tmp_path / f"pt-{name}"
        source.write_bytes(content if isinstance(content, bytes) else content.encode())
        options = ["--from", "en", "--to", "pt", "--model", student_en_pt, "--threads", 1, "--strict"]
        assert exit_status(cli, list(map(str, ["translate", source, "-o", out, *options]))) == 0
        return out.read_bytes() if isinstance(content, bytes) else out.read_bytes().decode()

    return translate


def assert_like(text, pattern):
    """In the pattern, … stands for any words on one line."""
    assert re.fullmatch("[^\n]*".join(map(re.escape, pattern.split("…"))), text), text


@pytest.mark.parametrize(
    ("name", "source", "pattern"),
    [
        (
            "a.txt",
            "The house has 3 windows.\r\n\r\n  - Send the book to ana@example.org today.\r\n",
            "…casa…3 janelas.\r\n\r\n  - …livro…ana@example.org…\r\n",
        ),
        (
            "a.md",
            "# The old house\n\nOpen the **door** and read [the book](b.md).\n\n```\nthe house\n```\n",
            "# …casa…\n\n…**porta…**…[…livro](b.md).\n\n```\nthe house\n```\n",
        ),
        (
            "a.html",
            '<p class="house">She opened the <b>door</b> of the house.</p>\n<code>the house</code>\n',
            '<p class="house">…<b>porta…</b>…casa.</p>\n<code>the house</code>\n',
        ),
        (
            "a.srt",
            "1\n00:00:01,000 --> 00:00:03,000\n<i>The water is cold.</i>\n\n",
            "1\n00:00:01,000 --> 00:00:03,000\n<i>…água…</i>\n\n",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nNOTE the house\n\n00:01.000 --> 00:03.000 line:0\n<v Ana>The water is cold.\n",
            "WEBVTT\n\nNOTE the house\n\n00:01.000 --> 00:03.000 line:0\n<v Ana>…água…\n",
        ),
    ],
)
def test_the_words_change_and_the_rest_stays(translate, name, source, pattern):
    assert_like(translate(name, source), pattern)


def test_po(translate):
    found = translate("a.po", '#, c-format\nmsgid "The message was sent to %s yesterday."\nmsgstr ""\n')
    assert 'msgid "The message was sent to %s yesterday."' in found
    assert_like(found.splitlines()[-1], 'msgstr "…mensagem…%s…"')


def test_json(translate):
    found = json.loads(translate("a.json", '{"house": {"sent": "We sent the book to {name}."}, "n": 3}'))
    assert found["n"] == 3
    assert_like(found["house"]["sent"], "…livro…{name}.")


def test_docx(translate):
    source = docx(paragraph("She opened the ", run("door", "<w:b/>"), " of the house."))
    before, after = unzipped(source), unzipped(translate("a.docx", source))
    body = after.pop("word/document.xml").decode()
    assert re.search(r"<w:b/>(<w:lang [^>]*>)?</w:rPr><w:t[^>]*>porta[^<]*</w:t>.*casa\.", body), body
    assert after.items() < before.items()


def test_epub(translate):
    book = unzipped(translate("a.epub", epub("<p>She opened the <em>door</em> of the house.</p>")))
    assert re.search(r"<em>porta[^<]*</em>.*casa\.", book["book/text/café.xhtml"].decode())
    assert b"<dc:language>pt</dc:language>" in book["book/content.opf"]
