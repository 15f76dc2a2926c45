import io

import pytest

from nmt_runtime import settings

ENGLISH = "Please close the window before you leave the house.\n"
GERMAN = "Bitte schließen Sie das Fenster, bevor Sie das Haus verlassen.\n"


@pytest.fixture
def answer(monkeypatch):
    def type_at_terminal(text):
        monkeypatch.setattr("nmt_runtime.cli.direction.can_ask", lambda: True)
        monkeypatch.setattr("sys.stdin", io.StringIO(text))

    return type_at_terminal


@pytest.mark.parametrize(
    ("text", "saved", "locale", "direction"),
    [
        (GERMAN, None, "C", ("de", "en")),
        (GERMAN, None, "de_DE.UTF-8", ("de", "en")),
        (ENGLISH, None, "fr_FR.UTF-8", ("en", "fr")),
        (ENGLISH, "hi", "fr_FR.UTF-8", ("en", "hi")),
        (GERMAN, "de", "C.UTF-8", ("de", "en")),
    ],
)
def test_file_alone(command, write, fake, monkeypatch, text, saved, locale, direction):
    monkeypatch.setenv("LC_ALL", locale)
    settings.save(settings.Settings(target=saved))
    result = command("translate", write("a.txt", text))
    assert fake.requests == [(*direction, False)]
    assert result.err.startswith("Detected ")


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        (GERMAN, "cp1252", "de"),
        ("Où est l’hôtel ? Je suis très fatigué après ce long voyage.\n", "cp1252", "fr"),
        ("약국이 어디예요? 내일 아침에 다시 오겠습니다.\n", "cp949", "ko"),
        ("Сегодня очень холодно, и мы остаёмся дома.\n", "cp1251", "ru"),
    ],
)
def test_code_page_and_language_are_found_together(command, write, fake, text, encoding, language):
    assert command("translate", write("a.txt", text.encode(encoding))).out == text.upper()
    assert fake.requests == [(language, "en", False)]


def test_detection_reads_prose_and_not_markup(command, write, fake):
    page = f"<script>{'// this is the code that runs when the page has loaded ' * 20}</script><p>{GERMAN}</p>"
    command("translate", write("a.html", page))
    assert fake.requests == [("de", "en", False)]


@pytest.mark.parametrize("locale", ["C", "en_GB.UTF-8", "sw_KE"])
def test_no_direction_names_the_option(command, write, monkeypatch, locale):
    monkeypatch.setenv("LC_ALL", locale)
    assert "--to" in command("translate", write("a.txt", ENGLISH)).errors[0]


def test_no_direction_asks_at_a_terminal_and_remembers(command, write, fake, answer):
    answer("Elvish\nFrench\n")
    assert command("translate", write("a.txt", ENGLISH), "-o", "b.txt").status == 0
    assert (fake.requests, settings.load().target) == ([("en", "fr", False)], "fr")


def test_unsure_guess_starts_no_download(command, write, fake):
    fake.installed = set()
    result = command("translate", write("a.txt", "Taxi Hotel Paris\n"), "--to", "ko")
    assert "--from" in result.errors[0]
    assert [offline for _, _, offline in fake.requests] == [True]

    fake.installed = None
    result = command("translate", "a.txt", "--to", "ko")
    assert result.status == 0
    assert "The text may be" in result.err


def test_named_source_loads_no_detector(translate, write, monkeypatch):
    monkeypatch.delattr("nmt_runtime.languages.detection._model")
    assert translate(write("a.txt")).status == 0


def test_phrasebook_starter_only_when_asked(translate, write, fake, answer):
    fake.phrasebook = True
    refused = translate(write("a.txt"))
    assert (refused.status, refused.out) == (1, "")
    assert "--model starter" in refused.errors[0]

    named = translate("a.txt", "--model", "starter")
    assert named.out == "GOOD WEATHER.\n"
    assert "phrasebook grade" in named.err

    answer("\n")
    assert translate("a.txt", "-o", "b.txt").status == 1
    answer("y\n")
    assert translate("a.txt", "-o", "b.txt").status == 0


def test_file_in_another_language_is_refused_before_any_output(translate, write):
    text = "Nous ne serons pas là avant midi.\n\nLe train arrive avec une heure de retard ce matin.\n"
    result = translate(write("a.txt", text))
    assert (result.status, result.out) == (1, "")
    assert "a.txt: the text seems to be French, not English" in result.errors[0]
