import pytest

from nmt_runtime import settings
from nmt_runtime.errors import InputError
from nmt_runtime.languages.detection import Guess, detect
from nmt_runtime.languages.tags import language_name, parse_language, parse_target


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("de", ["de", "DE", "deu", "ger", "de-DE", "de_AT.UTF-8", "German", " german ", "Deutsch"]),
        ("fr", ["fra", "fre", "français", "Francais"]),
        ("zh", ["zh-Hans-CN", "cmn_Hans", "Chinese"]),
        ("hi", ["hin", "हिन्दी"]),
        ("ko", ["kor", "한국어"]),
        ("sw", ["sw", "swa", "Swahili"]),
    ],
)
def test_spellings_of_a_language(code, spellings):
    assert {parse_language(spelling) for spelling in spellings} == {code}


@pytest.mark.parametrize("text", ["", "xx", "und", "Germanish", "../de", "de de"])
def test_unknown_language(text):
    with pytest.raises(InputError, match="unknown language"):
        parse_language(text)


@pytest.mark.parametrize(
    ("typed", "tag", "for_models"),
    [
        ("pt_br", "pt-BR", "pt"),
        ("Brazilian Portuguese", "pt-BR", "pt"),
        ("pb", "pt-BR", "pt"),
        ("de_AT.UTF-8", "de-AT", "de"),
        ("es-419", "es-419", "es"),
        ("sr-Cyrl", "sr-Cyrl", "sr"),
        ("zh-CN", "zh-CN", "zh"),
        ("zh-Hans-TW", "zh-Hans-TW", "zh"),
        ("zh_TW.UTF-8", "zh-TW", "zh-Hant"),
        ("zh_hant", "zh-Hant", "zh-Hant"),
        ("zh-Hant-HK", "zh-Hant-HK", "zh-Hant"),
        ("Traditional Chinese", "zh-Hant", "zh-Hant"),
        ("Korean", "ko", "ko"),
    ],
)
def test_a_target_keeps_its_script_and_region(typed, tag, for_models):
    assert (parse_target(typed), parse_language(typed)) == (tag, for_models)


def test_a_target_in_another_script_is_refused_and_not_quietly_given_the_usual_one():
    for text in ("sr-Latn", "hi-Latn", "pa-PK"):
        with pytest.raises(InputError, match="asks for the script"):
            parse_target(text)
    with pytest.raises(InputError, match="unknown script or region"):
        parse_target("de-Abcd")


def test_names():
    assert [language_name(code) for code in ("ko", "sw")] == ["Korean", "Swahili"]
    assert [language_name(tag) for tag in ("zh-TW", "de-CH")] == ["Traditional Chinese", "German (de-CH)"]
    assert language_name("xx") == "xx"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Please close the window before you leave.", "en"),
        ("Wo ist der Bahnhof?", "de"),
        ("Je voudrais un café, s'il vous plaît.", "fr"),
        ("आज ठंड है।", "hi"),
        ("약국이 어디예요?", "ko"),
        ("你好，世界", "zh"),
        ("Das steht auf https://example.org/read/the/whole/story/of/the/thing für dich.", "de"),
    ],
)
def test_sure_guesses(text, language):
    assert detect(text) == Guess(language, sure=True)


@pytest.mark.parametrize("text", ["", "ok", "12345", "Taxi Hotel Paris"])
def test_too_little_is_unsure(text):
    assert not detect(text).sure
    assert not detect(text, among=["en", "de"]).sure


def test_among():
    assert detect("see you soon", among=["de", "en"]) == Guess("en", sure=True)
    outsider = detect("Dobrý den, jak se máte?", among=["de", "en"])
    assert outsider.language in ("de", "en")
    assert not outsider.sure


def test_preference_settles_only_close_calls():
    assert detect("Hotel", prefer=["en"]) == Guess("en", sure=False)
    assert detect("Wo ist der Bahnhof?", prefer=["en"]) == Guess("de", sure=True)


def test_settings_are_kept():
    assert settings.load().target is None
    settings.save(settings.Settings(target="fr"))
    assert settings.load().target == "fr"


def test_settings_edited_in_notepad():
    settings.path().write_text('{"target": "German"}\r\n', "utf-8-sig")
    assert settings.load().target == "de"


@pytest.mark.parametrize("content", ["{", '{"target": 3}', '{"target": "xx"}', '{"format_version": 99}'])
def test_unusable_settings_name_their_file(content):
    settings.path().write_text(content)
    with pytest.raises(InputError, match=r"settings\.json cannot be used"):
        settings.load()
