"""Real keys and the bundled models, whose exact wording is left open."""

import pytest

from nmt_runtime.languages import get_language
from nmt_tui.conversation.doubt import likeness
from nmt_tui.conversation.library import Library
from support.chat_fakes import chatting, in_event_loop


@pytest.mark.parametrize(
    ("language", "answer"),
    [
        ("de", "Ich brauche Wasser."),
        ("fr", "Je veux de l'eau."),
        ("hi", "मुझे पानी चाहिए।"),
        ("ko", "물을 마시고 싶어요."),
    ],
)
@in_event_loop
async def test_a_conversation(language, answer):
    async with chatting("en", language, library=Library(["starter"])) as chat:
        await chat.press(*"I am a teacher.", "enter")
        await chat.say(answer)
        asked, answered = chat.turns
        assert (asked.speaker, answered.speaker) == ("en", language)
        assert (
            get_language(language).letter.search(asked.wording.text) and "teacher" not in asked.wording.text
        )
        assert likeness(asked.wording.back, asked.text) > likeness(asked.wording.back, answered.wording.text)
        assert "water" in answered.wording.text.lower() and answered.wording.text in chat.screen
        await chat.press("ctrl+o")
        await chat.sees("○")
        await chat.press("down", "enter")
        await chat.settle()
        assert chat.turns[1].wording.text != answered.wording.text and chat.turns[1].wording.back


@in_event_loop
async def test_a_pivot_keeps_lines_links_and_brackets():
    async with chatting("de", "hi", library=Library(["starter"])) as chat:
        assert "über Englisch" in chat.screen
        await chat.say("Ich bin krank.\n\nhttps://example.org/a_b [/gate]")
        first, second = chat.turns[0].wording.text.split("\n\n")
        assert get_language("hi").letter.search(first) and "https://example.org/a_b" in second
