"""Which remedies a model gets, and that each acts only where it is listed."""

from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from nmt_runtime.models.manifest import Direction, read_manifest
from nmt_runtime.pipeline.remedies import Remedy, remedies_for
from nmt_runtime.pipeline.restore.casing import Casing
from support.fake_model import FakeModel
from support.scripted_translator import backwards, scripted, translate

STUDENT, OTHER = {"decoder": {"ssru": True}}, {"decoder": {"ssru": False}}


@pytest.mark.parametrize(
    ("network", "source", "listed", "expected"),
    [
        (STUDENT, "en-GB", None, {"first-word"}),
        (STUDENT, "de", None, set()),
        (OTHER, "en", None, set(Remedy)),
        ({"type": "recurrent"}, "de", None, set(Remedy) - {"first-word"}),
        (OTHER, "en", (), set()),
        (STUDENT, "de", ("leads",), {"leads"}),
    ],
)
def test_a_manifests_list_outranks_the_default_for_its_kind_of_model(network, source, listed, expected):
    direction = Direction(source=source, target="fr", start_id=0, remedies=listed)
    assert set(remedies_for(SimpleNamespace(network=network), direction)) == expected


@pytest.mark.parametrize("name", ["starter-de-fr", "starter-hi-ko"])
def test_the_starters_list_known_remedies(name):
    for direction in read_manifest(Path(__file__).parents[4] / "models" / name).directions:
        assert set() < set(direction.remedies) <= set(Remedy)


LONG = "The children of the village were already asleep when the travellers arrived."
QUOTED = 'She said "we want the big red one" twice.'


@pytest.mark.parametrize(
    ("remedy", "text", "answers", "mended"),
    [
        ("letters", "We like oil.", {"We like oil.": "Wir lieben ⁇l."}, "Wir lieben Öl."),
        ("first-word", "Dear John", {"Dear John": "Dear John", "dear John": "lieber John"}, "Lieber John"),
        ("leads", LONG, {"- " + LONG: "- " + backwards(LONG)}, backwards(LONG)),
        (
            "quotations",
            QUOTED,
            {
                QUOTED: 'Sie sagte zweimal "we want the big red one".',
                "we want the big red one": "wir wollen das rote",
            },
            'Sie sagte zweimal "wir wollen das rote".',
        ),
    ],
)
def test_a_remedy_acts_only_where_it_is_listed(monkeypatch, remedy, text, answers, mended):
    monkeypatch.setattr(Casing, "is_known", lambda self, word: True)  # the fake vocabulary has only letters

    def translation(remedies):
        return translate(scripted(lambda shown: answers.get(shown, ""), remedies=remedies), text)[0]

    assert translation((remedy, "one-from-a-later-release")) == mended
    assert translation(tuple(set(Remedy) - {remedy})) != mended


@pytest.mark.parametrize(
    ("remedies", "suspect", "scored"),
    [(("hallucinations",), True, True), (("hallucinations",), False, False), ((), True, False)],
)
def test_only_a_suspect_output_of_a_model_that_hallucinates_is_scored_again(
    monkeypatch, remedies, suspect, scored
):
    monkeypatch.setattr("nmt_runtime.pipeline.checks.hallucination.is_suspect", lambda *_: suspect)
    with mock.patch.object(FakeModel, "read", autospec=True, side_effect=FakeModel.read) as read:
        text, flags = translate(scripted(backwards, remedies=remedies), "We are here.")
    assert read.called == scored
    # The fake scores an output alike with any source, which is the mark of an invention.
    assert (text, len(flags)) == (("We are here.", 1) if scored else ("We era ereh.", 0))
