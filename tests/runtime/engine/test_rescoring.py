import numpy as np
import pytest

from nmt_export.writer import write_model
from nmt_runtime.engine import rescoring
from nmt_runtime.engine.model import Model
from nmt_runtime.options import EngineOptions
from support.random_models import MARIAN_LIKE, SSRU, T5_LIKE, random_checkpoint


def test_an_id_outside_the_best_few_scores_as_the_last_of_them(tmp_path, monkeypatch):
    write_model(random_checkpoint(decoder=SSRU), tmp_path)
    model = Model(tmp_path)
    (direction,), pair = model.manifest.directions, ([5, 2], list(range(3, 30)))
    monkeypatch.setattr(rescoring, "TOP_K", 4)
    table = model.log_probs(*pair, direction)
    exact, fourth = table[np.arange(27), pair[1]], np.sort(table)[:, -4]
    assert (exact > fourth).any() and (exact < fourth).any()
    assert model.read([pair], direction)[0].token_scores == pytest.approx(np.maximum(exact, fourth), abs=1e-4)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_real_student_aligns_words_that_change_places(student_en_pt, precision):
    model = Model(student_en_pt, EngineOptions(device="cpu", precision=precision))
    (direction,), pieces = model.manifest.directions, model.target_vocabulary.pieces
    texts = [("I bought a red car.", "Eu comprei um carro vermelho."), ("Yes.", "Sim.")]
    pairs = [tuple(model.source_ids(text, direction) for text in pair) for pair in texts]
    readings = model.read(pairs, direction)
    assert [each.alignment.shape for each in readings] == [(len(ids), len(source)) for source, ids in pairs]
    source, output = ([pieces[i] for i in ids] for ids in pairs[0])
    links = dict(zip(output, (source[i] for i in readings[0].alignment.argmax(axis=1)), strict=True))
    assert (links["▁carro"], links["▁vermelho"]) == ("▁car", "▁red")
    np.testing.assert_array_equal(
        model.read(pairs[1:], direction)[0].alignment.round(4), readings[1].alignment.round(4)
    )


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize(
    ("decoder", "zero_start", "at_once"),
    [(T5_LIKE, False, True), (MARIAN_LIKE, False, True), (MARIAN_LIKE, True, True), (SSRU, True, False)],
)
def test_outputs_score_as_they_do_alone_and_step_by_step(
    tmp_path, monkeypatch, precision, decoder, zero_start, at_once
):
    write_model(random_checkpoint(decoder=decoder, zero_start=zero_start), tmp_path)
    model = Model(tmp_path, EngineOptions(device="cpu", precision=precision))
    (direction,), size = model.manifest.directions, len(model.target_vocabulary)
    monkeypatch.setattr(rescoring, "TOP_K", size)
    random = np.random.default_rng(0)
    outputs = [random.integers(3, size, length).tolist() for length in (5, 1, 33, 17, 16, 30, 2, 33)]
    pairs = [(random.integers(3, size, random.integers(1, 20)).tolist(), ids) for ids in outputs]
    expected = [model.log_probs(*pair, direction)[np.arange(len(pair[1])), pair[1]] for pair in pairs]
    assert model.network.reads_at_once == at_once
    found = [reading.token_scores for reading in model.read(pairs, direction)]
    assert found == [pytest.approx(each, abs=1e-3) for each in expected]
