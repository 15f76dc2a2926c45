import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.languages import get_language, known_tags
from nmt_runtime.languages.detection import Guess, detect, probabilities


@pytest.fixture(scope="module")
def original():
    langid = pytest.importorskip("py3langid.langid")
    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)


def test_the_tables_give_the_probabilities_of_the_model_that_they_came_from(original):
    texts = [probe for tag in sorted(known_tags()) for probe in get_language(tag).probes]
    assert len(texts) > 200
    for text in [*texts, " ".join(texts), "", "a", "ALL IN CAPITALS"]:
        ours = {}
        for label, probability in probabilities(text):
            ours[label] = ours.get(label, 0) + probability
        assert ours == pytest.approx(dict(original.rank(text)), abs=0.01), text


@given(st.text(st.characters(), max_size=12))
def test_any_text_gets_probabilities(text):
    assert sum(probability for _, probability in probabilities(text)) == pytest.approx(1)


def test_the_script_of_chinese_is_told_by_its_characters():
    traditional, simplified = "這個問題我們明天再討論。", "这个问题我们明天再讨论。"
    assert detect(traditional) == Guess("zh-Hant", sure=True)
    assert detect(simplified, prefer=["zh-Hant"]) == Guess("zh", sure=True)
    assert detect(traditional, among=["zh", "zh-TW"]).language == "zh-TW"
    assert [detect("我今天不在家。", prefer=ready).language for ready in ([], ["zh-Hant"])] == [
        "zh",
        "zh-Hant",
    ]


def test_a_candidate_keeps_its_own_tag():
    assert detect("Eu não consigo abrir a porta.", among=["en", "pt-BR"]) == Guess("pt-BR", sure=True)
    assert detect("Jeg kunne ikke åpne døren i går kveld.", among=["en", "nb"]) == Guess("nb", sure=True)
