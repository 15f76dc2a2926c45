"""Models that score only each sentence's likely ids."""

from dataclasses import replace

import numpy as np
import pytest

from nmt_export.writer import write_model
from nmt_runtime.engine.device_storage import DeviceStorage
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import ModelError
from nmt_runtime.options import EngineOptions, SearchOptions
from support.random_models import LETTERS, MARIAN_LIKE, SSRU, random_checkpoint, random_shortlist

SIZE = 2000
SENTENCES = ["a", "the quick brown fox", "jumps", LETTERS, "over the lazy dog " * 3, "and back", "zz", "b c"]


@pytest.fixture(scope="module", params=[SSRU, MARIAN_LIKE], ids=["ssru", "attention"])
def folders(request, tmp_path_factory):
    """The same network with a shortlist, and without."""
    whole = random_checkpoint(MARIAN_LIKE, request.param, vocabulary_size=SIZE, output_bias=True)
    folder = tmp_path_factory.mktemp("models")
    write_model(replace(whole, shortlist=random_shortlist(SIZE, 40)), folder / "listed")
    write_model(whole, folder / "whole")
    return folder / "listed", folder / "whole"


@pytest.mark.parametrize(("precision", "on_device"), [("int8", False), ("float32", False), ("float32", True)])
def test_scores_are_the_whole_vocabulary_s_shared_among_the_sentence_s_list(folders, precision, on_device):
    listed, whole = (Model(each, EngineOptions(device="cpu", precision=precision)) for each in folders)
    if on_device:
        listed.network.storage = DeviceStorage("cpu")
    (direction,) = listed.manifest.directions
    found = listed.translate(SENTENCES[:4], direction, SearchOptions(beam_size=3, n_best=3, max_length=5))
    for sentence, candidates in zip(SENTENCES, found, strict=False):
        source = listed.source_ids(sentence, direction)
        allowed = listed.network.shortlist.allowed(source, SIZE)
        for each in candidates:
            expected = np.where(allowed, whole.log_probs(source, each.ids, direction), -np.inf)
            expected -= np.logaddexp.reduce(expected, axis=1, keepdims=True)
            assert each.token_scores == pytest.approx(expected[range(len(each.ids)), each.ids], abs=1e-3)
        np.testing.assert_allclose(listed.log_probs(source, each.ids, direction), expected, atol=1e-3)


@pytest.mark.parametrize("beam", [1, 4])
def test_int8_output_is_the_same_to_the_last_bit_in_any_batch_and_on_any_threads(folders, beam):
    one, three = (Model(folders[0], EngineOptions(device="cpu", threads=count)) for count in (1, 3))
    asked = one.manifest.directions[0], SearchOptions(beam_size=beam, n_best=beam, max_length=12)
    alone = [one.translate([sentence], *asked)[0] for sentence in SENTENCES]
    assert one.translate(SENTENCES, *asked) == alone == three.translate(SENTENCES[::-1], *asked)[::-1]


def test_a_beam_wider_than_the_list_writes_only_listed_ids(tmp_path):
    checkpoint = replace(random_checkpoint(MARIAN_LIKE, SSRU), shortlist=random_shortlist(30, 1))
    write_model(checkpoint, tmp_path)
    model, (direction,) = Model(tmp_path), checkpoint.directions
    (found,) = model.translate(["a"], direction, SearchOptions(beam_size=16, n_best=16, max_length=4))
    allowed = checkpoint.shortlist.allowed(model.source_ids("a", direction), 30)
    assert len({each.ids for each in found}) == 16 and all(allowed[list(each.ids)].all() for each in found)
    (tmp_path / "shortlist.safetensors").write_bytes(random_shortlist(30, 2).to_bytes())
    with pytest.raises(ModelError, match=r"shortlist\.safetensors fails its checksum"):
        Model(tmp_path)
