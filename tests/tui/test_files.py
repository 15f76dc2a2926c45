"""Saving, opening, exporting and quitting."""

import html
import json
import re

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from nmt_tui.conversation import markdown, storage
from nmt_tui.conversation.turns import Turn
from support.chat_fakes import chatting, in_event_loop, until


def written(home):
    return {path.name: path.read_text("utf-8") for path in home.rglob("*") if path.is_file()}


@in_event_loop
async def test_nothing_said_is_written_and_quitting_asks(nmt_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with chatting("en", "de") as chat:
        await chat.say("a secret thing")
        await chat.press("ctrl+c")
        assert "not saved" in chat.screen
        await chat.press("ctrl+q", "enter")  # a stray Enter is harmless
        assert chat.app.is_running and "not saved" not in chat.screen
        await chat.press("ctrl+q")
        await chat.pilot.press("down", "down", "enter")
        await until(lambda: chat.app.return_code == 0)
    assert list(written(nmt_home)) == ["settings.json"] and "secret" not in str(written(nmt_home))
    assert not written(tmp_path)


@in_event_loop
async def test_a_saved_conversation_is_private_and_opens_again():
    async with chatting("en", "de") as chat:
        await chat.say("Can you help me?")
        before = list(chat.turns)
        await chat.press("ctrl+s")
        await chat.say("visit 1.2")
        path = storage.folder() / "visit 1.2.json"
        assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        assert json.loads(path.read_bytes())["format_version"] == 1
        await chat.press("ctrl+n")
        assert chat.turns == [] and "help me" not in chat.screen
        await chat.press("ctrl+z")
        assert chat.typed == ""
        await chat.press("ctrl+f", "enter")
        assert chat.turns == before and "Können Sie mir helfen?" in chat.screen
        await chat.say("and one more")
        await chat.press("ctrl+s", "enter")  # its own file, so there is no question
        assert len(storage.read(path).turns) == 2
        await chat.pilot.press("ctrl+q")
        await until(lambda: chat.app.return_code == 0)


@in_event_loop
async def test_another_file_is_replaced_only_when_asked(tmp_path):
    theirs = tmp_path / "notes.md"
    theirs.write_text("mine")
    async with chatting("en", "de") as chat:
        await chat.say("Can you help me?")
        await chat.press("ctrl+x")
        await chat.say(str(tmp_path / "missing" / "notes"))
        assert "No such file" in " ".join(chat.screen.split())
        await chat.say(str(theirs))
        assert "already exists" in chat.screen
        await chat.press("enter")
        assert theirs.read_text() == "mine"
        await chat.press("enter", "down", "enter")
        assert "> Können Sie mir helfen?" in theirs.read_text("utf-8")
        assert chat.app.chat.session.unsaved  # an export cannot be opened again


@in_event_loop
async def test_its_own_file_is_not_replaced_unasked_once_something_else_has_changed_it():
    async with chatting("en", "de") as chat:
        await chat.say("Can you help me?")
        await chat.press("ctrl+s", "enter")
        (path,) = storage.saved_files()
        path.write_text("changed")
        await chat.press("ctrl+s", "enter")
        assert "already exists" in chat.screen
        await chat.press("escape", "escape", "ctrl+f", "enter")
        assert "cannot be opened" in " ".join(chat.screen.split()) and len(chat.turns) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_reads_the_same(tmp_path, encoding):
    turns = [Turn(text="약국이\n어디예요?", speaker="ko")]
    text = storage.encode(("en", "ko"), turns).decode().replace("\n", "\r\n")
    (tmp_path / "a.json").write_bytes(text.encode(encoding))
    assert list(storage.read(tmp_path / "a.json").turns) == turns


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2, "turns": 0}, "its format is 2"),
        ({"languages": ["en", "en"]}, "two languages"),
        ({"languages": ["en", "../x"]}, "unknown language"),
        ({"turns": [{"text": "a", "speaker": "fr"}]}, "turn 1 is in neither"),
        ({"turns": [{"speaker": "en"}]}, "missing required field `text`"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, change, cause):
    (tmp_path / "a.json").write_text(
        json.dumps({"format_version": 1, "languages": ["en", "de"], "turns": []} | change)
    )
    with pytest.raises(InputError, match=cause):
        storage.read(tmp_path / "a.json")


PIECES = [
    *"\\`*_[]()<>&|~#$!-+=:.1a \n",
    "<b>",
    "&amp;",
    "http://a.b",
    "---",
    "1. ",
    "    ",
    "```",
    "![a](b)",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_exported_text_renders_as_it_was_typed(text):
    options = (
        pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_MATH
    )
    page = pyromark.html(markdown.escape(text), options=options)
    assert set(re.findall(r"</?(\w+)", page)) <= {"p", "br"}
    assert html.unescape(re.sub(r"<[^>]*>", "", page)).split() == text.split()
