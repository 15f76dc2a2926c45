"""The exported graphs, run step by step through their caches, against one full pass in PyTorch."""

from dataclasses import replace

import msgspec
import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from nmt_export.networks import weight_files
from nmt_export.readers.folder import read_model_folder
from nmt_export.writer import write_model
from nmt_runtime.engine.device_storage import DeviceStorage
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_train.networks.transformer import TransformerNetwork
from support.random_models import NETWORKS, T5_LIKE, random_checkpoint

SENTENCES = ["a", "the quick brown fox", "jumps", "over the lazy dog " * 8, "and back again"]
SEARCH = SearchOptions(n_best=4, max_length=24)
FLOAT32 = EngineOptions(device="cpu", precision="float32")


def full_pass(checkpoint, source_ids, target_ids):
    network = TransformerNetwork(checkpoint.network).eval()
    network.load_state_dict({name: torch.from_numpy(weight) for name, weight in checkpoint.weights.items()})
    previous = [checkpoint.directions[0].start_id, *target_ids[:-1]]
    with torch.no_grad():
        hidden = network(torch.tensor([source_ids]), torch.tensor([previous]))[0]
        return torch.nn.functional.linear(hidden, *network.output_layer()).log_softmax(-1).numpy()


@pytest.fixture(scope="module", params=NETWORKS)
def exported(request, tmp_path_factory):
    checkpoint = random_checkpoint(**NETWORKS[request.param])
    folder = tmp_path_factory.mktemp("model")
    write_model(checkpoint, folder)
    return checkpoint, folder


@pytest.mark.parametrize("on_device", [False, True])
def test_scores_from_cached_steps_match_a_full_pass(exported, on_device):
    checkpoint, folder = exported
    model, (direction,) = Model(folder, FLOAT32), checkpoint.directions
    if on_device:
        model.network.storage = DeviceStorage("cpu")
    for sentence, candidates in zip(SENTENCES, model.translate(SENTENCES, direction, SEARCH), strict=True):
        assert len({candidate.ids for candidate in candidates}) == 4
        for candidate in candidates:
            expected = full_pass(checkpoint, model.source_ids(sentence, direction), candidate.ids)
            chosen = expected[np.arange(len(expected)), candidate.ids]
            assert candidate.token_scores == pytest.approx(chosen, abs=1e-3)


def test_a_device_is_used_only_by_the_thread_whose_turn_it_is(exported, monkeypatch):
    checkpoint, folder = exported
    model, (direction,) = Model(folder, replace(FLOAT32, threads=1)), checkpoint.directions
    model.network.storage, held = DeviceStorage("cpu"), []

    def watch(owner, name):
        plain = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *given: held.append(DeviceStorage.turn.locked()) or plain(*given)
        )

    watch(onnxruntime.InferenceSession, "run_with_iobinding")
    for name in ("bind_cpu_input", "bind_ortvalue_input", "bind_output"):
        watch(onnxruntime.IOBinding, name)
    model.translate(SENTENCES, direction, SEARCH)
    model.read([([2], [5, 6, 2]), ([7, 2], [8, 2])], direction)
    assert set(held) == {True}


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("int8", 0.05)])
def test_whole_distributions_match_a_full_pass_beyond_the_reach_of_relative_positions(
    exported, precision, tolerance
):
    checkpoint, folder = exported
    source, target = np.random.default_rng(0).integers(3, 30, (2, 150)).tolist()
    model = Model(folder, EngineOptions(device="cpu", precision=precision))
    errors = model.log_probs(source, target, checkpoint.directions[0]) - full_pass(checkpoint, source, target)
    assert np.abs(errors).mean() < tolerance


def test_greedy_search_takes_the_best_of_the_whole_vocabulary(exported):
    checkpoint, folder = exported
    model, (direction,) = Model(folder, FLOAT32), checkpoint.directions
    ((best,),) = model.translate(["some words"], direction, SearchOptions(beam_size=1, max_length=12))
    expected = full_pass(checkpoint, model.source_ids("some words", direction), best.ids)
    assert list(best.ids) == expected.argmax(axis=1).tolist()


@pytest.mark.parametrize("network", ["t5", "marian"])
def test_a_large_vocabulary_in_int8_gives_the_exact_order_and_nearly_the_exact_scores(tmp_path, network):
    size = 17001  # three slices, and no whole number of blocks
    checkpoint = random_checkpoint(**NETWORKS[network] | {"vocabulary_size": size, "output_scale": 6.0})
    write_model(checkpoint, tmp_path)
    model, mask = Model(tmp_path, EngineOptions(precision="int8")), np.zeros(size, np.float32)
    sources = np.random.default_rng(0).integers(3, size, (6, 5)).tolist()

    def first_step(top_k):
        return model.network.encode(sources, 1, mask).step(np.arange(6), top_k)

    mask[first_step(1)[1][:, 0]] = -1e30
    (few_scores, few_ids), (scores, ids) = first_step(5), first_step(size)
    assert (np.sort(ids[np.isfinite(scores)].reshape(6, -1)) == np.flatnonzero(mask == 0)).all()
    assert np.exp(scores).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (few_ids == ids[:, :5]).all()
    assert few_scores == pytest.approx(scores[:, :5], abs=0.05)
    found = model.log_probs(sources[0], [5], checkpoint.directions[0])
    expected = full_pass(checkpoint, sources[0], [5])
    assert np.abs(found - expected).mean() < 0.1 * expected.std()


@pytest.mark.parametrize("silenced", ["qkv", "query", "kv", "up"])
def test_int8_takes_rows_that_are_all_zeros(tmp_path, silenced):
    checkpoint = random_checkpoint(T5_LIKE, T5_LIKE)
    names = [name for name in checkpoint.weights if name.endswith(f".{silenced}.weight")]
    assert names
    checkpoint.weights.update((name, np.zeros_like(checkpoint.weights[name])) for name in names)
    write_model(checkpoint, tmp_path)
    model, source, target = Model(tmp_path, EngineOptions(precision="int8")), [5, 6, 7], [8, 9, 10]
    expected = full_pass(checkpoint, source, target)
    found = model.log_probs(source, target, checkpoint.directions[0])
    assert np.abs(found - expected).mean() < 0.1 * expected.std()


def test_every_graph_passes_the_checker(exported):
    graphs = sorted(exported[1].glob("*coder*.onnx"))
    assert [path.name for path in graphs] == [
        "decoder.int8.onnx",
        "decoder.onnx",
        "encoder.int8.onnx",
        "encoder.onnx",
    ]
    for path in graphs:
        onnx.checker.check_model(path, full_check=True)


def test_a_folder_reads_back_as_it_was_written(exported):
    checkpoint, folder = exported
    again = read_model_folder(folder)
    assert replace(again, weights={}) == replace(checkpoint, weights={})
    np.testing.assert_equal(again.weights, checkpoint.weights)


def test_an_int8_only_folder_in_many_files_runs_in_float32_and_survives_another_export(tmp_path, monkeypatch):
    monkeypatch.setattr(weight_files, "MAX_FILE_BYTES", 20_000)
    first = write_model(random_checkpoint(), tmp_path / "first", int8_only=True)
    assert len(first.graphs["int8"].weights) > 1
    assert first.graphs["float32"].weights == first.graphs["int8"].weights
    again = read_model_folder(tmp_path / "first")
    found = Model(tmp_path / "first", FLOAT32).log_probs([5, 6, 2], [7, 8, 2], again.directions[0])
    np.testing.assert_allclose(found, full_pass(again, [5, 6, 2], [7, 8, 2]), atol=1e-4)
    write_model(again, tmp_path / "second", int8_only=True)
    for name, weight in read_model_folder(tmp_path / "second").weights.items():
        np.testing.assert_allclose(weight, again.weights[name], rtol=1e-6)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_direction_writes_only_ids_in_its_ranges(tmp_path, precision):
    checkpoint = random_checkpoint()
    direction = msgspec.structs.replace(checkpoint.directions[0], output_ranges=((2, 3), (10, 12)))
    write_model(checkpoint, tmp_path)
    model = Model(tmp_path, EngineOptions(device="cpu", precision=precision))
    (candidates,) = model.translate(["abc"], direction, SearchOptions(beam_size=8, n_best=8, max_length=5))
    assert {token for candidate in candidates for token in candidate.ids} <= {2, 10, 11}
    assert np.exp(model.log_probs([5, 2], [10], direction)[0, [2, 10, 11]]).sum() == pytest.approx(
        1, abs=1e-5
    )


def test_all_faulty_weights_are_named_together(tmp_path):
    checkpoint = random_checkpoint()
    del checkpoint.weights["encoder.final_norm.weight"]
    checkpoint.weights["decoder.positions.weight"][0, 0] = np.nan
    with pytest.raises(ModelError, match=r"final_norm.weight is missing; .*positions.weight is not finite"):
        write_model(checkpoint, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_only_a_model_is_replaced_and_only_by_force(tmp_path):
    write_model(random_checkpoint(), tmp_path / "model")
    with pytest.raises(InputError, match="--force"):
        write_model(random_checkpoint(), tmp_path / "model")
    write_model(random_checkpoint(), tmp_path / "model", int8_only=True, force=True)
    assert not (tmp_path / "model" / "weights.1.safetensors").exists()
    with pytest.raises(InputError, match="not a model folder"):
        write_model(random_checkpoint(), tmp_path, force=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
