"""Turns, through Pilot and a scripted backend."""

import pytest
from textual.events import Key

from nmt_runtime import settings
from nmt_tui.conversation.turns import MAX_MESSAGE_CHARACTERS, Turn, Wording
from nmt_tui.conversation.typography import CLUSTER, width
from nmt_tui.widgets import cards
from support.chat_fakes import FakeLibrary, chatting, coverage, in_event_loop, until


def burst(chat, *keys):
    """Keys that arrive together, as from an input method."""
    for key in keys:
        chat.app.post_message(Key(key, key if len(key) == 1 else None))


@in_event_loop
async def test_an_unsure_guess_is_shown_and_one_key_flips_it():
    async with chatting("en", "de") as chat:
        await chat.say("see you soon")
        await chat.press("o", "k", "enter")
        await chat.settle()
        assert [(turn.speaker, turn.sure) for turn in chat.turns] == [("en", True), ("en", False)]
        assert "? language guessed" in chat.screen
        await chat.press("tab")
        await chat.settle()
        assert (chat.turns[1].speaker, chat.turns[1].wording.text) == ("de", "en: OK")
        assert "guessed" not in chat.screen


@in_event_loop
async def test_the_speaker_can_be_flipped_while_typing_and_only_for_that_message():
    async with chatting("en", "de") as chat:
        await chat.press("o", "k", "tab")
        await chat.sees("→ en: OK")
        await chat.press("enter")
        await chat.say("Are you there?")
        assert [turn.speaker for turn in chat.turns] == ["de", "en"]


@in_event_loop
async def test_nothing_typed_while_the_models_load_is_lost():
    library = FakeLibrary(coverage(("en", "de")))
    library.prepare = lambda backend: backend.hold(None)
    async with chatting("en", "de", library=library) as chat:
        burst(chat, *"ich", "enter", *"you", "enter", *"th")
        await until(lambda: chat.typed == "th")
        await chat.sees("loading")
        chat.backend.release()
        await chat.settle()
        assert [turn.wording.text for turn in chat.turns] == ["en: ICH", "de: YOU"]
        assert chat.typed == "th"


@in_event_loop
async def test_input_method_text_arrives_whole_and_in_order():
    async with chatting("hi", "ko") as chat:
        burst(chat, "ㅇ", "backspace", "야", "backspace", "약", *"\u1100\u116e\u11a8", "enter")
        burst(chat, *"क्\u200dषा", "backspace", "ि", "ctrl+j", *"क्षि", "left", "\u00a0", "enter")
        burst(chat, *"가👨\u200d👩\u200d👧", "backspace", "enter")
        await until(lambda: len(chat.turns) == 3)
        assert [turn.text for turn in chat.turns] == ["약국", "क्\u200dषि\n\u00a0क्षि", "가"]


@in_event_loop
async def test_markup_and_escape_sequences_are_shown_as_text():
    async with chatting("en", "de") as chat:
        await chat.paste("meet at [/gate] or [b 4\r\n\x1b[2J[@click=app.quit]$x[/]\x07")
        await chat.settle()
        assert "[/GATE]" in chat.screen  # the draft
        await chat.press("enter", "ctrl+o")
        await chat.sees("no other wording")
        await chat.press("escape")
        await chat.settle()
        assert "▌ meet at [/gate] or [b 4\n ▌ \\x1b[2J[@click=app.quit]$x[/]\\x07" in chat.screen
        assert "\x1b" not in chat.screen


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("hi", "स्वास्थ्य केंद्र कहाँ है? " + "कार्यालयस्वास्थ्यमंत्री" * 2),
        ("ko", "약국이 어디예요? " + "가까운약국" * 4),
    ],
)
@in_event_loop
async def test_24_columns_clip_nothing_and_split_no_cluster(language, text):
    def check(rows):
        assert all(width(row) <= 24 for row in chat.rows)
        shown = [cluster for row in rows for cluster in CLUSTER.findall(row[2:]) if cluster != " "]
        assert "|".join(CLUSTER.findall(text.replace(" ", ""))) in "|".join(shown)

    async with chatting("en", language, size=(24, 40)) as chat:
        await chat.paste(text)
        await chat.settle()
        region = chat.app.chat.desk.editor.region
        check(chat.rows[region.y : region.bottom])
        await chat.press("enter")
        await chat.settle()
        check(chat.rows)


@in_event_loop
async def test_a_failed_translation_keeps_the_text_and_says_why():
    async with chatting("en", "de") as chat:
        chat.backend.broken.add("this will fail")
        await chat.say("this will fail")
        assert "Not translated" in chat.screen and "the weights are damaged" in chat.screen
        assert chat.typed == "this will fail"
        chat.backend.broken.clear()
        await chat.press("enter")
        await chat.settle()
        assert [turn.wording.text for turn in chat.turns] == ["de: THIS WILL FAIL"]


@in_event_loop
async def test_a_message_over_the_limit_is_refused_and_the_rest_kept():
    async with chatting("en", "de") as chat:
        await chat.paste("kept")
        await chat.paste("x" * MAX_MESSAGE_CHARACTERS)
        assert chat.typed == "kept" and "at most 10000 characters" in chat.screen


@in_event_loop
async def test_editing_replaces_the_last_turn_and_gives_back_what_it_interrupted():
    async with chatting("en", "de") as chat:
        await chat.say("one two four")
        await chat.paste("half typed")
        await chat.press("ctrl+e", "ctrl+w", "escape")
        assert (chat.turns[0].text, chat.typed) == ("one two four", "half typed")
        await chat.press("ctrl+e", "ctrl+w")
        await chat.say("three")
        assert [turn.wording.text for turn in chat.turns] == ["de: ONE TWO THREE"]
        assert chat.typed == "half typed"


@in_event_loop
async def test_an_alternative_replaces_an_earlier_turn():
    async with chatting("en", "de") as chat:
        await chat.say("Can you help me?")
        await chat.say("and one more")
        await chat.press("up", "up", "enter")
        await chat.sees("↩ Will you help me?")
        await chat.click_on("Hilfst du mir?")
        await chat.settle()
        wording = chat.turns[0].wording
        assert (wording.text, wording.back, wording.address.form) == (
            "Hilfst du mir?",
            "Will you help me?",
            "du",
        )
        assert chat.turns[1].wording.text == "de: AND ONE MORE"


@in_event_loop
async def test_politeness_is_preferred_labelled_and_remembered():
    async with chatting("en", "de", size=(80, 40)) as chat:
        await chat.say("Can you help me?")
        await chat.say("Are you there?")
        assert "formal (Sie)" in chat.screen and "the model offers no formal wording" in chat.screen
        await chat.press("ctrl+p")
        await chat.say("Can you help me?")
        assert [chat.turns[index].wording.text for index in (0, 2)] == [
            "Können Sie mir helfen?",
            "Kannst du mir helfen?",
        ]
    assert settings.load().chat.politeness == "informal"


@in_event_loop
async def test_a_pair_with_one_direction_says_what_it_cannot_do():
    library = FakeLibrary(coverage(("en", "de"), sources=["en"]))
    async with chatting("en", "de", library=library, size=(80, 40)) as chat:
        assert "de→en no model" in chat.screen and "können nicht übersetzt werden" in chat.screen
        await chat.say("Can you help me?")
        assert "no model translates this back" in chat.screen
        await chat.say("der Hund")
        assert "no model for German to English is installed" in chat.screen


@in_event_loop
async def test_the_mouse_selects_copies_and_runs_hints(monkeypatch):
    copied = []
    monkeypatch.setattr("pyperclip.copy", copied.append)
    async with chatting("en", "de") as chat:
        await chat.say("the first one")
        await chat.say("the second one")
        await chat.click_on("the first one")
        await chat.press("ctrl+y")
        await chat.sees("Copied")
        assert copied == [chat.app.clipboard] == ["de: THE FIRST ONE"]
        await chat.click_on("Hilfe")
        await chat.click_on("Hell oder dunkel")
        await until(lambda: chat.app.theme == "light")
        assert chat.app.screen.styles.background.brightness > 0.9
    assert settings.load().chat.theme == "light"


@in_event_loop
async def test_a_thousand_turns_lay_out_only_what_is_seen_and_scroll(monkeypatch):
    laid_out, lay_out = set(), cards.original
    monkeypatch.setattr(
        cards,
        "original",
        lambda pair, turn, **how: laid_out.add(turn.text) or lay_out(pair, turn, **how),
    )
    wording = Wording(text="x", score=-0.1, checked=True, back="y")
    turns = [Turn(text=f"turn {number}.", speaker="en", wording=wording) for number in range(1000)]
    async with chatting("en", "de", turns=turns) as chat:
        await chat.say("the very last")
        assert len(laid_out) < 10 and len(chat.app.screen.query("*")) < 20
        await chat.press("pageup", "pageup")
        assert "turn 993." in chat.screen and "↓ More" in chat.screen and "very last" not in chat.screen
        await chat.press("pagedown", "pagedown")
        assert "very last" in chat.screen and "↓ More" not in chat.screen
        await chat.press(*["up"] * 6)
        assert "█ turn 995." in chat.screen


@in_event_loop
async def test_a_long_turn_is_shown_from_the_start_of_its_translation():
    async with chatting("en", "de") as chat:
        await chat.say("\n".join(f"line {number} of many" for number in range(30)))
        assert "de: LINE 0 OF" in chat.rows[2]
        await chat.click_on("↓ More")
        assert "LINE 29" in chat.screen and "↓ More" not in chat.screen
