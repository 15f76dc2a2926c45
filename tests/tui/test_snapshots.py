"""The main screens, as text. `pytest tests/chat/test_snapshots.py --snapshot-update` renews them."""

import pytest

from nmt_tui.conversation.library import Coverage
from support.chat_fakes import FakeLibrary, chatting, coverage, in_event_loop


@pytest.mark.parametrize("size", [(80, 24), (24, 24)], ids=["80", "24"])
@in_event_loop
async def test_conversation_screens(size, snapshot):
    async with chatting("en", "hi", size=size) as chat:
        await chat.settle()
        assert chat.screen == snapshot(name="welcome")
        for text in ("स्वास्थ्य केंद्र कहाँ है?", "Take two a day."):
            await chat.say(text)
        await chat.press("ctrl+r")
        await chat.paste("Where does it hurt?")
        await chat.settle()
        assert chat.screen == snapshot(name="turns and a draft")
        await chat.press("enter")
        await chat.settle()
        await chat.press("ctrl+o")
        await chat.sees("hurt you?" if size[0] > 24 else "you?")
        assert chat.screen == snapshot(name="alternatives")
        await chat.press("escape", "f1")
        assert chat.screen == snapshot(name="help")
        await chat.press("tab")
        assert chat.screen == snapshot(name="help in Hindi")
        await chat.press("escape", "ctrl+q")
        assert chat.screen == snapshot(name="quit")


@in_event_loop
async def test_picker(snapshot):
    library = FakeLibrary(
        coverage(("en", "hi"), download_mb=600),
        coverage(("hi", "en"), download_mb=600),
        coverage(("en", "ro"), "t5-small", sources=["en"], starter=False),
        Coverage(("en", "es"), {}, 600),
        Coverage(("es", "en"), {}, 600),
    )
    async with chatting(library=library) as chat:
        assert chat.screen == snapshot(name="first")
        await chat.press("enter")
        assert chat.screen == snapshot(name="second")
