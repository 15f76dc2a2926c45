"""Choosing languages and installing models."""

import subprocess
import sys

import pytest

from nmt_runtime import console, settings
from nmt_runtime.cli.chat import build_app
from nmt_runtime.cli.main import cli
from nmt_runtime.models import routes
from nmt_runtime.models.routes import InstallEvent, NoRouteError
from nmt_tui.conversation.library import Coverage, Library
from nmt_tui.widgets import cards
from support.chat_fakes import FakeLibrary, chatting, coverage, in_event_loop, route


@pytest.fixture
def machine(monkeypatch):
    """Starters for German and Hindi, and a model called "mine" for English to German."""
    starters = {
        pair: route(*pair, "small").legs[0] for code in ("de", "hi") for pair in (("en", code), (code, "en"))
    }
    mine = {("en", "de"): route("en", "de", "mine", starter=False).legs[0]}
    monkeypatch.setattr(routes, "best_legs", lambda models=(): dict(mine if models else starters))


def test_a_pivot_and_its_grade_are_named(machine):
    covered = Library().coverage(("de", "hi"))
    assert cards.models(("en", "hi"), {"en": covered.routes["de"], "hi": covered.routes["hi"]}) == (
        "small (through English, phrasebook grade)"
    )


def test_a_named_model_comes_first_and_others_fill_the_gaps(machine):
    library = Library(["mine"])
    assert cards.models(("en", "de"), library.coverage(("en", "de")).routes) == (
        "en→de mine · de→en small (phrasebook grade)"
    )
    assert ("en", "hi") not in library.survey()


def test_downloads_are_offered_only_with_an_installer(machine):
    online, offline = Library(installer=print).survey(), Library().survey()
    assert online["en", "hi"].download_mb == 34 and online["de", "hi"].download_mb == 98
    assert online["en", "es"].routes == {} and ("en", "es") not in offline and ("en", "en") not in online
    assert not any(each.download_mb for each in offline.values())
    with pytest.raises(NoRouteError, match="models install en-es"):
        Library().coverage(("en", "es"))


def test_one_direction_failing_does_not_stop_the_other(machine):
    def installer(source, target, report):
        if source == "en":
            raise NoRouteError("refused")
        report(InstallEvent("done"))

    events = []
    Library(installer=installer).install(("en", "es"), events.append)
    assert [event.message for event in events] == ["refused", "done"]


@in_event_loop
async def test_no_arguments_give_the_picker_and_then_the_last_pair(machine):
    async with chatting(library=FakeLibrary(coverage(("en", "de")), coverage(("en", "hi")))) as chat:
        await chat.press("enter", "down", "enter")
        await chat.sees("English ⇄ हिन्दी")
    assert settings.load().chat.languages == ("en", "hi")
    async with build_app(None, (), None, offline=True).run_test() as pilot:
        assert pilot.app.chat.session.pair == ("en", "hi")


@in_event_loop
async def test_a_better_model_is_offered_once_and_installed_without_losing_anything():
    library = FakeLibrary(coverage(("en", "de"), download_mb=600))
    async with chatting("en", "de", library=library) as chat:
        assert "A better model" in chat.screen
        await chat.say("Can you help me?")  # the offer takes no keys
        assert len(chat.turns) == 1 and not library.installs
    async with chatting("en", "de", library=library) as chat:
        assert "A better model" not in chat.screen
        await chat.say("Can you help me?")
        await chat.paste("half typed")
        library.halfway.clear()
        await chat.press("ctrl+d", "down", "enter")
        await chat.sees("150 / 300 MB")
        await chat.sees("50%")
        library.halfway.set()
        await chat.sees("Installed ·")
        assert chat.rows[1].strip() == "big-model"
        assert (len(chat.turns), chat.typed) == (1, "half typed")


@in_event_loop
async def test_a_failed_or_cancelled_install_leaves_the_chat_as_it_was():
    library = FakeLibrary(coverage(("en", "de"), download_mb=600))
    library.refusal = "the hub refused [big-model]"
    async with chatting("en", "de", library=library) as chat:
        await chat.press("ctrl+d", "down", "enter")
        await chat.sees("Not everything could be installed")
        assert library.refusal in chat.screen
        library.refusal = None
        library.halfway.clear()
        await chat.press("escape")
        await chat.press("ctrl+d", "down", "enter")
        await chat.sees("150 / 300 MB")
        await chat.press("escape")
        library.halfway.set()
        await chat.say("Can you help me?")
        assert library.coverage(("en", "de")).download_mb == 600 and "tiny" in chat.rows[1]


@in_event_loop
async def test_a_pair_without_models_asks_before_downloading():
    library = FakeLibrary(Coverage(("en", "es"), {}, 600))
    async with chatting("en", "es", library=library) as chat:
        assert "No model for these languages" in chat.screen and not library.installs
        await chat.press("down", "enter")
        await chat.sees("English ⇄ español")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["en", "hi"], "needs a terminal"),
        (["en", "English"], "both languages are English"),
        (["en"], "give two languages"),
        (["en", "zzzz"], "unknown language"),
    ],
)
def test_refusals_are_one_line(arguments, cause, capsys):
    assert console.exit_status(cli, ["chat", *arguments]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_nothing_slow_is_imported_before_the_first_paint_and_the_logic_needs_no_textual():
    script = """
import sys
import nmt_tui.conversation.session, nmt_tui.conversation.markdown, nmt_tui.conversation.storage
assert "textual" not in sys.modules
import nmt_runtime.cli.chat, nmt_tui.app, textual.constants
assert textual.constants.DISABLE_KITTY_KEY
assert not {"onnxruntime", "numpy", "py3langid", "sacrebleu", "huggingface_hub"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
