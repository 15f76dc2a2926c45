import json
import runpy
from pathlib import Path

import pytest

from nmt_runtime.models import catalogue

SCRIPT = Path(__file__).resolve().parents[3] / "scripts" / "firefox_catalogue.py"


@pytest.mark.parametrize(
    ("direction", "name", "megabytes"),
    [
        (("en", "hi"), "firefox-en-hi", 17),
        (("th", "en"), "firefox-th-en", 32),
        (("en", "sr"), "firefox-en-sr", 32),
        (("hr", "en"), "firefox-hr-en", 32),
        (("en", "no"), "firefox-en-nb", 17),
        (("ko", "en"), "firefox-ko-en", 44),
        (("en", "zh"), "firefox-en-zh", 44),
        (("en", "zh-Hant"), "firefox-en-zh_hant", 44),
        (("zh-Hant", "en"), "firefox-zh_hant-en", 44),
    ],
)
def test_a_released_direction_has_one_firefox_model_of_the_size_in_the_index(direction, name, megabytes):
    (entry,) = (each for each in catalogue.defaults_for(*direction) if each.index_keys)
    assert (entry.name, entry.download_mb, entry.size_estimated) == (name, megabytes, False)


def test_unreleased_directions_are_not_offered():
    assert not catalogue.defaults_for("en", "sq") and not catalogue.defaults_for("ta", "en")


def test_the_firefox_table_is_what_the_script_makes_of_the_index(shared):
    table = runpy.run_path(str(SCRIPT))["table"]((shared / "data/raw/mozilla-models.json").read_bytes())
    assert table == catalogue.FIREFOX_TABLE.read_text(encoding="utf-8")


def test_the_script_shares_out_a_model_of_several_languages_and_refuses_a_language_it_cannot_check():
    def index(**statuses):
        model = {"path": "m", "uncompressedSize": 5, "uncompressedHash": "0" * 64}
        builds = {
            f"{source}-en": [{"releaseStatus": status, "architecture": "tiny", "files": {"model": model}}]
            for source, status in statuses.items()
        }
        return json.dumps({"baseUrl": "", "models": builds}).encode()

    table = runpy.run_path(str(SCRIPT))["table"]
    rows = json.loads(table(index(hbs="Release", ta=None, be="Nightly", sw="Nightly")))["models"]
    assert [row["index_keys"] for row in rows] == [
        ["be-en"],
        *([f"{source}-en", "hbs-en"] for source in ("bs", "hr", "sr")),
    ]
    with pytest.raises(SystemExit, match="add sw to known_answers"):
        table(index(sw="Release"))


def test_the_catalogue_goes_both_ways_between_english_and_each_language():
    languages = "ar de es fr hi id it ja ko nl pl pt ro ru sv tr uk vi zh"
    for language in languages.split():
        for pair in (("en", language), (language, "en")):
            first, second, *_ = catalogue.defaults_for(*pair)
            assert first.name == f"firefox-{'-'.join(pair)}" and second.origin.startswith(
                "Helsinki-NLP/opus-"
            )
    assert [entry.name for entry in catalogue.defaults_for("en", "de")[1:]] == ["opus-mt-en-de", "t5-small"]
    tokens = {
        pair.target: pair.prefix for entry in catalogue.entries() for pair in entry.pairs if pair.prefix
    }
    assert tokens == {
        "ar": ">>ara<<",
        "pl": ">>pol<<",
        "pt": ">>por<<",
        "vi": ">>vie<<",
        "zh": ">>cmn_Hans<<",
    }
