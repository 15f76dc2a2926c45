import pytest

from nmt_runtime.errors import ModelError
from nmt_runtime.models import store
from nmt_runtime.models.routes import NoRouteError, available_directions, find_route
from support.toy_marian import change_json


def names(*arguments):
    return [leg.name for leg in find_route(*arguments).legs]


def test_models_are_ranked_by_merit(put, starters):
    put("basic", "en-de", into=starters)
    assert names("en", "de") == ["basic"]
    for better in ("mine", "t5-small", "t5-base", "opus-mt-en-de", "firefox-en-de"):
        put(better, "en-de")
        assert names("en", "de") == [better]


def test_a_pivot_says_so_and_carries_the_phrasebook_label(put, starters):
    put("basic", "hi-en", into=starters, phrasebook=True)
    put("t5-small", "en-fr")
    route = find_route("hi", "fr")
    assert route.pivot and route.phrasebook
    assert route.describe() == (
        "Hindi to French through English, with basic (bundled starter, phrasebook grade) and t5-small"
    )
    assert available_directions() == [("en", "fr"), ("hi", "en"), ("hi", "fr")]
    put("direct", "hi-fr")
    assert find_route("hi", "fr").describe() == "Hindi to French with direct"


def test_the_better_of_two_starters_serves(put, starters):
    put("a", "de-en", into=starters, phrasebook=True)
    put("b", "de-en", into=starters)
    assert names("de", "en") == names("de", "en", ["starter"]) == ["b"]


def test_every_way_of_naming_a_model(put, starters, tmp_path):
    put("basic", "en-de", into=starters)
    put("local", "en-de", into=tmp_path)
    for name in ("opus-mt-en-de", "t5-small", "someone/tuned"):
        put(name, "en-de")
    choices = {"starter": "basic", "basic": "basic", "local": "local", str(tmp_path / "local"): "local"}
    choices |= {"T5-Small": "t5-small", "google-t5/t5-small": "t5-small", "someone/tuned": "someone/tuned"}
    assert {choice: names("en", "de", [choice])[0] for choice in choices} == choices


def test_named_models_are_the_only_ones_used(put):
    put("a", "de-en")
    put("b", "en-fr")
    assert names("de", "fr", ["b", "a"]) == ["a", "b"]
    with pytest.raises(NoRouteError, match="b does not translate German to French, only en-fr"):
        find_route("de", "fr", ["b"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("en", "de"), "nmt-runtime models install en-de"),
        (("es", "ko"), "nmt-runtime models install es-ko"),
        (("en", "de", ["t5-base"]), "nmt-runtime models install t5-base"),
        (("en", "sw"), "no model translates English to Swahili"),
        (("de", "de"), "both German"),
        (("en", "de", ["./nowhere"]), "no model or folder"),
    ],
)
def test_what_is_missing_is_named_and_never_fetched(hub, arguments, message):
    with pytest.raises(ModelError, match=message):
        find_route(*arguments)
    assert not hub.requests


def test_a_mistyped_folder_is_no_hub_id(tmp_path):
    (tmp_path / "runs").mkdir()
    assert store.needs_download("someone/tuned")
    assert not any(map(store.needs_download, ["runs/tuned", "./a/b", "../b", "/a/b", "~/b", "a/b/c", "a/b/"]))


def test_a_damaged_model_is_an_error_only_where_it_would_be_used(put):
    put("t5-small", "en-de", "en-fr")
    (put("opus-mt-en-de", "en-de") / "manifest.json").write_text("{")
    assert names("en", "fr") == ["t5-small"]
    with pytest.raises(ModelError, match=r"damaged.*models remove opus-mt-en-de"):
        find_route("en", "de")


def test_a_model_that_has_left_the_catalogue_still_serves(put):
    folder = put("firefox-ta-en", "ta-en")
    change_json(folder / "manifest.json", provenance={"name": folder.name, "origin": "Mozilla/firefox-ta-en"})
    assert names("ta", "en") == names("ta", "en", ["firefox-ta-en"]) == ["firefox-ta-en"]


def test_a_traditional_model_that_was_stored_as_zh_is_known_for_what_it_writes(put):
    put("firefox-en-zh_hant", "en-zh")
    assert names("en", "zh-Hant") == names("en", "zh", ["firefox-en-zh_hant"]) == ["firefox-en-zh_hant"]
    put("opus-mt-en-zh", "en-zh")
    assert names("en", "zh") == ["opus-mt-en-zh"]
