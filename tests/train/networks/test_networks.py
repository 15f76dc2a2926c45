import dataclasses
from collections import Counter

import pytest
import torch
from torch import nn

from nmt_export.networks.description import weight_shapes
from nmt_export.writer import write_model
from nmt_runtime.errors import InputError, ModelError
from nmt_train.corpora.dataset import PairSet
from nmt_train.networks.building import build_network
from nmt_train.networks.dropout import dropout
from nmt_train.recipe.schema import TrainingSettings
from nmt_train.release.parity import check_parity
from nmt_train.training.batches import Example, collate
from nmt_train.training.objective import Objective
from support.random_models import BERT_LIKE, GATED, MARIAN_LIKE, SSRU, T5_LIKE, random_checkpoint
from support.train_toys import CPU

EXAMPLES = [Example([3, 4, 5, 6, 2], [1, 7, 2], "de"), Example([8, 2], [1, 9, 10, 11, 2], "de")]
BATCH = collate(EXAMPLES, CPU.device)
SETS = [PairSet("letters", "en-de", ["the quick brown fox jumps", "a"], ["over the lazy dog", "b c"])]
KINDS = {
    "t5": lambda: random_checkpoint(T5_LIKE, T5_LIKE, output_scale=0.5),
    "marian": lambda: random_checkpoint(MARIAN_LIKE, MARIAN_LIKE, output_bias=True),
    "ssru": lambda: random_checkpoint(MARIAN_LIKE, SSRU, zero_start=True),
    "mixed": lambda: random_checkpoint(BERT_LIKE, GATED, shared_embeddings=False, tied_output=False),
}


def network_for(model, **settings):
    return build_network(model, TrainingSettings(**{"dropout": 0.0} | settings), CPU)


@pytest.mark.parametrize("kind", KINDS)
def test_pytorch_and_onnx_agree(tmp_path, kind):
    model = KINDS[kind]()
    shapes = {name: tuple(weight.shape) for name, weight in network_for(model).state_dict().items()}
    assert shapes == weight_shapes(model.network)
    write_model(model, tmp_path)
    assert check_parity(model, tmp_path, SETS).largest_difference < 1e-4


def test_the_parity_check_notices_a_wrong_weight(tmp_path):
    write_model(model := KINDS["t5"](), tmp_path)
    name = "decoder.layers.1.cross_attention.out.weight"
    changed = dataclasses.replace(model, weights=model.weights | {name: model.weights[name] * 1.1})
    with pytest.raises(ModelError, match="differ from PyTorch"):
        check_parity(changed, tmp_path, SETS)


@pytest.mark.parametrize("kind", KINDS)
def test_stepping_matches_the_whole_pass(kind):
    network = network_for(KINDS[kind]())
    whole, state = network(BATCH.source, BATCH.previous), network.begin(BATCH.source)
    for position, tokens in enumerate(BATCH.previous.T):
        hidden, state = network.step(tokens, state)
        torch.testing.assert_close(hidden, whole[:, position], atol=1e-4, rtol=1e-4)


def test_the_loss_is_smoothed_cross_entropy_and_ignores_padding():
    network = network_for(KINDS["marian"]())
    wanted = 0
    for alone in (collate([example], CPU.device) for example in EXAMPLES):
        logits = nn.functional.linear(network(alone.source, alone.previous)[0], *network.output_layer())
        wanted += nn.functional.cross_entropy(logits, alone.labels[0], label_smoothing=0.2, reduction="sum")
    found = Objective(network, TrainingSettings(label_smoothing=0.2), {})(BATCH)
    torch.testing.assert_close(found.smoothed, wanted)


def test_the_sampled_softmax_estimates_the_full_one():
    network = network_for(random_checkpoint(vocabulary_size=400, output_scale=0.5))
    objective = Objective(network, TrainingSettings(softmax_pieces=100), {"de": Counter(range(100))})
    torch.manual_seed(0)
    sampled = torch.stack([objective(BATCH).cross_entropy for _ in range(20)])
    assert sampled.std() > 0
    assert float(sampled.mean()) == pytest.approx(float(objective.eval()(BATCH).cross_entropy), rel=0.01)


def test_cached_frozen_layers_run_once_and_give_the_same_output():
    model, freeze = KINDS["mixed"](), ("encoder.embedding*", "encoder.positions.*", "encoder.layers.0.*")
    network, rows = network_for(model, freeze=freeze, cache_megabytes=1), []
    network.encoder.layers[0].register_forward_hook(lambda _, inputs, output: rows.append(len(inputs[0])))
    network.begin(BATCH.source[:1])
    outputs = [network(BATCH.source, BATCH.previous) for _ in range(2)]
    assert rows == [1, 1]
    torch.testing.assert_close(
        outputs[1], network_for(model)(BATCH.source, BATCH.previous), atol=0.05, rtol=0
    )


@pytest.mark.parametrize(
    ("pattern", "message"), [("encodr.*", "no weight matches"), ("*", "no weight to train")]
)
def test_useless_freezing_is_refused(pattern, message):
    with pytest.raises(InputError, match=message):
        network_for(KINDS["t5"](), freeze=(pattern,))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(200, 200), 0.25) for _ in range(2))
    assert float((first == 0).float().mean()) == pytest.approx(0.25, abs=0.01)
    assert float(first.mean()) == pytest.approx(1, abs=0.02)
    assert not torch.equal(first, second)
