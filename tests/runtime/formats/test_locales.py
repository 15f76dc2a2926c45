import pytest

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.glossary import read_glossary
from nmt_runtime.formats.registry import format_for


def written(path, content, target):
    document = format_for(path).read(content.encode(), ReadOptions(source="en", target=target))
    return document.render([passage.parts for passage in document.passages]).decode()


def catalogue(language, translation=""):
    header = f"Language: {language}\\nPlural-Forms: nplurals=2; plural=(n != 1);\\n"
    return f'msgid ""\nmsgstr "{header}"\n\nmsgid "Open"\nmsgstr "{translation}"\n'


@pytest.mark.parametrize(
    ("language", "target", "tag", "rule"),
    [
        ("", "pt-BR", "pt_BR", "n > 1"),
        ("pt", "pt-BR", "pt_BR", "n > 1"),
        ("pt_PT", "pt", "pt_PT", "n != 1"),
        ("zh_TW", "zh-Hant", "zh_TW", "n != 1"),
        ("zh_TW", "zh-CN", "zh_CN", "plural=0"),
    ],
)
def test_a_catalogue_gets_the_tag_and_plural_rule_that_were_asked_for(tmp_path, language, target, tag, rule):
    output = written(tmp_path / "a.po", catalogue(language), target)
    assert f"Language: {tag}\\n" in output and rule in output


def test_a_started_catalogue_is_not_mixed_with_another_variety(tmp_path):
    with pytest.raises(InputError, match="would be mixed"):
        written(tmp_path / "a.po", catalogue("pt_PT", "Abrir"), "pt-BR")
    assert "Language: pt_BR" in written(tmp_path / "a.po", catalogue("pt", "Abrir"), "pt-BR")


def test_pages_and_messages_get_the_whole_tag(tmp_path):
    assert 'lang="zh-TW"' in written(tmp_path / "a.html", '<html lang="en"><p>Good day</p></html>', "zh-TW")
    assert '"pt_BR"' in written(tmp_path / "a.arb", '{"@@locale": "en", "a": "Good day"}', "pt-BR")


def test_a_glossary_gives_the_column_of_the_nearest_variety(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("en,pt-PT,pt-BR,zh-CN,zh-TW\ntrain,comboio,trem,火车,火車\n", "utf-8")
    for target, term in {"pt-BR": "trem", "pt": "comboio", "zh": "火车", "zh-Hant": "火車"}.items():
        assert read_glossary(path, "en-GB", target).terms == {"train": term}
