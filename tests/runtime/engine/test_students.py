"""The engine on real Firefox students. No wording is pinned, since processors round int8 differently."""

import pytest

from nmt_export.install.known_answers import known_sentences, recognisable
from nmt_runtime.engine.model import Model
from nmt_runtime.jobs.scoring import score
from nmt_runtime.options import EngineOptions, SearchOptions
from support.portuguese import SENTENCES


def translated(folder, sentences, beam_size=1, **options):
    model = Model(folder, EngineOptions(device="cpu", **{"threads": 1} | options))
    found = model.translate(sentences, model.manifest.directions[0], SearchOptions(beam_size=beam_size))
    return [best.text for best, *_ in found]


@pytest.fixture(scope="module")
def sentences(students):
    """Of many lengths, in the source language of whichever student is at hand."""
    known = known_sentences()[students.any_source]
    return [
        " ".join((known * 2)[start : start + count]) for count in (1, 2, 4) for start in range(len(known))
    ]


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_every_known_sentence_is_recognisable(students, student, precision):
    source, target = students.any_source, students.any_target
    found = translated(student, known_sentences()[source], precision=precision)
    assert all(recognisable(found, source, target))


@pytest.mark.parametrize("beam_size", [1, 3])
def test_a_translation_does_not_depend_on_its_batch_or_the_threads(student, sentences, beam_size):
    model = Model(student, EngineOptions(device="cpu", threads=1))
    search, (direction, *_) = SearchOptions(beam_size=beam_size), model.manifest.directions
    alone = [model.translate([sentence], direction, search)[0][0].text for sentence in sentences]
    assert len(set(alone)) == len(sentences)
    assert translated(student, sentences, beam_size) == alone
    assert translated(student, sentences[::-1], beam_size, threads=2) == alone[::-1]


def test_int8_says_nearly_what_float32_says(students, student, sentences):
    rounded, exact = (translated(student, sentences, precision=each) for each in ("int8", "float32"))
    assert score(rounded, exact, students.any_target).chrf > 90


@pytest.mark.parametrize(("source", "target"), [("en", "pt"), ("pt", "en")])
@pytest.mark.parametrize("beam_size", [1, 4])
def test_ordinary_sentences_are_translated_well(students, source, target, beam_size):
    found = translated(students.folder(f"{source}-{target}"), SENTENCES[source], beam_size)
    assert score(found, SENTENCES[target], target).chrf > 80
