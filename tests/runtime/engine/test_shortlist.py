"""Models that first score only each sentence's likely ids."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.engine.shortlist import LIST_BLOCK, MASKED, PADDING, Shortlist
from nmt_runtime.errors import ModelError
from nmt_runtime.models import packs
from nmt_runtime.options import EngineOptions, SearchOptions
from support.random_models import LETTERS, MARIAN_LIKE, SSRU, listed_checkpoint, random_shortlist

SIZE = 8200  # large enough for both graphs to round alike
SENTENCES = ["a", "the quick brown fox", "jumps", LETTERS, "over the lazy dog " * 3, "and back", "zz", "b c"]
GREEDY = SearchOptions(beam_size=1, max_length=12)
RELEASED = Path(__file__).parents[2] / "data" / "student-format-1.nmtpack"


@pytest.fixture(scope="module", params=[SSRU, MARIAN_LIKE], ids=["ssru", "attention"])
def folders(request, tmp_path_factory):
    """The same network with a shortlist, and without."""
    listed, folder = listed_checkpoint(SIZE, request.param), tmp_path_factory.mktemp("models")
    write_model(listed, folder / "listed")
    write_model(replace(listed, shortlist=None), folder / "whole")
    return folder / "listed", folder / "whole"


def listed_ids(shortlist, source):
    runs = (shortlist.targets[shortlist.offsets[i] : shortlist.offsets[i + 1]] for i in source)
    return np.unique(np.concatenate([shortlist.common, *runs]))


@given(st.lists(st.lists(st.integers(0, 99), max_size=9), min_size=1, max_size=5), st.integers(0, 20))
def test_own_ids_are_each_sentence_s_entries_less_the_common_and_the_masked(sources, each):
    shortlist, mask = random_shortlist(100, each, common=10), np.zeros(100, np.float32)
    mask[50:60] = MASKED
    tokens = np.array([source + [7] * (9 - len(source)) for source in sources])
    found = shortlist.own_ids(tokens, np.array(list(map(len, sources))), mask)
    assert found.shape[1] % LIST_BLOCK == 0
    for row, source in zip(found.tolist(), sources, strict=True):
        wanted = [i for i in listed_ids(shortlist, source) if i >= 10 and not 50 <= i < 60]
        assert row == wanted + [PADDING] * (len(row) - len(wanted))


@pytest.mark.parametrize("folders", [SSRU], indirect=True, ids=["ssru"])  # the other never varies its choice
def test_a_choice_is_the_list_s_if_beyond_doubt_and_else_the_whole_vocabulary_s(folders):
    listed, whole = (Model(each).network for each in folders)
    random, mask = np.random.default_rng(0), np.zeros(SIZE, np.float32)
    sources, previous = random.integers(3, SIZE, (200, 12)).tolist(), random.integers(3, SIZE, 200)
    scores, choices = listed.encode(sources, 1, mask).step(previous, 1)
    ranked, ids = whole.encode(sources, 1, mask).step(previous, SIZE)
    everything, common, ways = np.take_along_axis(ranked, ids.argsort(), 1), listed.shortlist.common, set()
    for source, (score,), (chosen,), log_probs in zip(sources, scores, choices, everything, strict=True):
        allowed = listed_ids(listed.shortlist, source)
        best = allowed[log_probs[allowed].argmax()]
        probability = np.exp(log_probs[best] - np.logaddexp.reduce(log_probs[allowed]))
        deviations = (log_probs[best] - log_probs[common].mean()) / log_probs[common].std()
        if probability > 0.7 and deviations > 4.5:
            assert chosen == best and np.exp(score) == pytest.approx(probability, abs=0.1)
            ways.add("common" if chosen in common else "own")
        elif probability < 0.4 or deviations < 4:
            assert chosen == log_probs.argmax()
            ways.add("listed after all" if chosen == best else "unlisted")
    assert ways == {"common", "own", "listed after all", "unlisted"}


@pytest.mark.parametrize(("precision", "beam"), [("int8", 3), ("float32", 1)])
def test_a_beam_and_float32_score_the_whole_vocabulary(folders, precision, beam):
    listed, whole = (Model(each, EngineOptions(device="cpu", precision=precision)) for each in folders)
    asked = SENTENCES, whole.manifest.directions[0], replace(GREEDY, beam_size=beam)
    for (ours,), (theirs,) in zip(listed.translate(*asked), whole.translate(*asked), strict=True):
        assert ours.ids == theirs.ids and ours.score == pytest.approx(theirs.score, abs=1e-4)


@pytest.mark.parametrize("beam", [1, 4])
def test_int8_output_is_the_same_to_the_last_bit_in_any_batch_and_on_any_threads(folders, beam):
    one, three = (Model(folders[0], EngineOptions(device="cpu", threads=count)) for count in (1, 3))
    asked = one.manifest.directions[0], SearchOptions(beam_size=beam, n_best=beam, max_length=12)
    sentences = [*SENTENCES, "b", "c d"]  # some of one length, which are encoded together
    alone = [one.translate([sentence], *asked)[0] for sentence in sentences]
    assert one.translate(sentences, *asked) == alone == three.translate(sentences[::-1], *asked)[::-1]


def test_another_model_s_list_is_refused(tmp_path):
    write_model(listed_checkpoint(300), tmp_path)
    (tmp_path / "shortlist.safetensors").write_bytes(random_shortlist(300, 2).to_bytes())
    with pytest.raises(ModelError, match=r"shortlist\.safetensors fails its checksum"):
        Model(tmp_path)


def test_a_real_student_writes_with_its_list_what_it_writes_without(
    students, student_en_pt, shared, tmp_path
):
    from nmt_export.readers.registry import read_checkpoint

    write_model(replace(read_checkpoint(students.files("en-pt")), shortlist=None), tmp_path)
    pairs = (shared / "data/dev/tatoeba.en-pt.tsv").read_text("utf-8").splitlines()[-600:]
    listed, whole = (
        model.translate([pair.split("\t")[0] for pair in pairs], model.manifest.directions[0])
        for model in map(Model, (student_en_pt, tmp_path))
    )
    both = [(ours, theirs) for (ours,), (theirs,) in zip(listed, whole, strict=True)]
    assert sum(ours.ids != theirs.ids for ours, theirs in both) < 0.005 * len(both)
    assert sum(ours.score != theirs.score for ours, theirs in both) > 0.5 * len(both)  # the list was used


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("beam", [1, 3])
def test_a_pack_of_format_1_writes_what_its_release_wrote(tmp_path, precision, beam):
    """Seeded weights, with lists that the graphs pool. The answers are those of commit f2f2ed5."""
    packs.unpack(RELEASED, tmp_path / "model")
    model = Model(tmp_path / "model", EngineOptions(device="cpu", precision=precision))
    assert model.manifest.format_version == 1 and isinstance(model.network.shortlist, Shortlist)
    search = SearchOptions(beam_size=beam, max_length=5)
    found = [best for (best,) in model.translate(SENTENCES[:3], model.manifest.directions[0], search)]
    assert [best.ids for best in found] == [(110,) * 5, (126,) * 5, (13,) * 5]
    assert [best.score for best in found] == pytest.approx([-0.957, -2.49, -0.56], abs=0.03)
