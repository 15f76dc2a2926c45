import pytest

from nmt_runtime.languages import get_language, known_tags, read_data
from nmt_runtime.languages.plurals import parse_rule


@pytest.mark.parametrize("tag", sorted(known_tags()))
def test_every_folder_describes_a_language(tag):
    language = get_language(tag)
    assert language.name and language.scripts
    assert language.letter.search(language.native_name)
    assert not language.plural_rule or parse_rule(language.plural_rule)
    assert "a".encode(language.code_page or "ascii") == b"a"


def test_an_unknown_language_gets_the_defaults():
    language = get_language("tlh")
    assert (language.tag, language.spaced, language.full_stop) == ("tlh", True, "")
    assert language.letter.match("ж") and not language.letter.match("1")
    assert read_data("tlh", "no-such-file") == {}


def test_a_variety_overrides_only_what_differs():
    plain, brazilian = get_language("pt"), get_language("pt-BR")
    assert brazilian.plural_rule != plain.plural_rule
    assert (brazilian.code, brazilian.code_page) == ("pt", plain.code_page)
    assert get_language("de-CH").wordiness == get_language("de").wordiness
    assert get_language("zh-Hant-HK").code_page == "cp950"
    assert get_language("no").dotted_ordinals


def test_a_language_is_one_immutable_object():
    assert get_language("de") is get_language("de")
    with pytest.raises(AttributeError):
        get_language("de").spaced = False


def test_spoken_length_weighs_dense_scripts():
    assert get_language("zh").spoken_length("你好，世界。") == 12
    assert get_language("en").spoken_length("Hello, world.") == 10
