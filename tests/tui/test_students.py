"""Real keys and real Firefox students, whose exact wording is left open."""

from nmt_tui.conversation.library import Library
from support.chat_fakes import chatting, in_event_loop


@in_event_loop
async def test_a_conversation(portuguese):
    async with chatting("en", "pt", library=Library()) as chat:
        await chat.press(*"Where is the hospital?", "enter")
        await chat.say("O hospital fica perto da igreja, e não está aberto hoje.")
        asked, answered = chat.turns
        assert (asked.speaker, answered.speaker) == ("en", "pt")
        assert asked.wording.text.startswith("Onde") and asked.wording.back.startswith("Where")
        assert "church" in answered.wording.text and "igreja" in answered.wording.back
        assert asked.wording.text in chat.screen and "firefox-en-pt" in chat.screen


@in_event_loop
async def test_a_region_is_kept_and_a_model_that_ignores_it_says_so(portuguese):
    async with chatting("en", "pt-BR", library=Library()) as chat:
        await chat.say("O hospital fica perto da igreja, e não está aberto hoje.")
        assert chat.turns[0].speaker == "pt-BR" and "church" in chat.turns[0].wording.text
        assert "português do Brasil" in chat.screen and "may mix varieties" in chat.screen


@in_event_loop
async def test_the_sender_sees_what_was_understood(portuguese):
    async with chatting("en", "pt", library=Library()) as chat:
        await chat.say("Obrigado pela ajuda. voce nao tem alergia")
        await chat.say("The pharmacy is closed today.")
        casual, tidy = (turn.wording.understood for turn in chat.turns)
        assert (casual, tidy) == ("Obrigado pela ajuda. Você não tem alergia.", None)
        assert casual in chat.screen
