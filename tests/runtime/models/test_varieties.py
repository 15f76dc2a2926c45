import pytest

from nmt_runtime import Translator
from nmt_runtime.models.routes import NoRouteError, find_route


def names(*arguments):
    return [leg.name for leg in find_route(*arguments).legs]


def test_a_region_uses_its_language_s_model_and_keeps_its_tag(put):
    put("there", "en-pt")
    put("back", "de-en")
    route = find_route("de-CH", "pt-BR")
    assert [(leg.direction.source, leg.direction.target) for leg in route.legs] == [
        ("de-CH", "en"),
        ("en", "pt-BR"),
    ]
    assert route.describe() == (
        "German (de-CH) to Brazilian Portuguese through English, "
        "with back and there (may mix Brazilian and European Portuguese)"
    )
    assert find_route("de", "en-GB").describe().endswith("back (may mix varieties of English)")
    assert find_route("de", "en").describe().endswith("with back")
    with pytest.raises(NoRouteError, match="both Portuguese"):
        find_route("pt-PT", "pt-BR")
    with pytest.raises(NoRouteError, match="models install pt-en`"):
        find_route("pt-BR", "en")


def test_a_variety_gets_its_own_token(put):
    put("both", "en-pt", prefix_ids=(3,), varieties={"pt-BR": (4,)})
    (brazilian,), (european,) = (find_route("en", tag).legs for tag in ("pt-BR", "pt-PT"))
    assert (brazilian.direction.prefix_ids, brazilian.describe()) == ((4,), "both")
    assert european.direction.prefix_ids == (3,) and "may mix" in european.describe()


def test_a_script_chooses_its_own_model_in_both_directions(put):
    put("firefox-en-zh", "en-zh")
    put("firefox-zh-en", "zh-en")
    with pytest.raises(NoRouteError, match="models install en-zh-Hant`"):
        find_route("en", "zh-TW")
    put("firefox-en-zh_hant", "en-zh")  # as the first release stored it
    put("firefox-zh_hant-en", "zh-en")
    for tag, name in {"zh": "zh", "zh-CN": "zh", "zh-TW": "zh_hant", "zh-Hant-HK": "zh_hant"}.items():
        assert names("en", tag) + names(tag, "en") == [f"firefox-en-{name}", f"firefox-{name}-en"]


def test_a_named_model_may_have_any_script_that_was_not_asked_for(put):
    put("firefox-en-zh_hant", "en-zh")
    put("firefox-en-zh", "en-zh")
    put("firefox-zh-en", "zh-en")
    assert find_route("en", "zh", ["firefox-en-zh_hant"]).target == "zh-Hant"
    assert names("zh-Hant", "en", ["firefox-zh-en"]) == ["firefox-zh-en"]
    with pytest.raises(NoRouteError, match="does not translate English to Traditional Chinese"):
        find_route("en", "zh-TW", ["firefox-en-zh"])


def test_a_student_s_figures_take_the_format_of_the_region(student_en_pt):
    text = "The town has 39,768 people and owes 1,250.5 million euros."
    brazilian, european = (Translator.load("en-US", tag, model=student_en_pt) for tag in ("pt-BR", "pt-PT"))
    assert "39.768" in brazilian.translate(text) and "1.250,5" in brazilian.translate(text)
    assert "39 768" in " ".join(european.translate(text).split())
