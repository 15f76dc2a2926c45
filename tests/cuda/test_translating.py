"""The float32 graphs on a GPU, against the same graphs on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.engine.sessions import choose_device
from nmt_runtime.errors import DeviceError
from nmt_runtime.options import EngineOptions, SearchOptions
from support.random_models import NETWORKS, listed_checkpoint, random_checkpoint
from support.train_toys import RECURRENT_KINDS, plan_for, recurrent_recipe

SENTENCES = ["red", "blue fish tree", "cat dog", "sun over the tree " * 8, "and back again, red cat"]


@pytest.fixture(scope="module", autouse=True)
def usable_gpu():
    try:
        choose_device(EngineOptions(device="cuda"))
    except DeviceError as error:
        pytest.skip(f"needs a GPU, and `pytest tests/cuda`. {error}")


@pytest.fixture(scope="module", params=[*NETWORKS, "listed", "int8_only", *RECURRENT_KINDS])
def models(request, tmp_path_factory):
    kind, folder = request.param, tmp_path_factory.mktemp("model")
    if kind in RECURRENT_KINDS:
        checkpoint = plan_for(recurrent_recipe(folder, kind), folder).start.checkpoint
    elif kind == "listed":
        checkpoint = listed_checkpoint(1000)
    else:
        checkpoint = random_checkpoint(**NETWORKS.get(kind, {}))
    write_model(checkpoint, folder / "model", int8_only=kind == "int8_only")
    cpu = Model(folder / "model", EngineOptions(device="cpu", precision="float32"))
    return cpu, Model(folder / "model")


def sentences_for(model):
    limit = model.token_limit(model.manifest.directions[0])
    return [each for each in SENTENCES if len(model.source_vocabulary.encode(each)) <= limit]


def assert_alike(found, expected):
    for candidates, wanted in zip(found, expected, strict=True):
        assert [each.ids for each in candidates] == [each.ids for each in wanted]
        for each, other in zip(candidates, wanted, strict=True):
            assert each.token_scores == pytest.approx(other.token_scores, abs=2e-4)


@pytest.mark.parametrize("beam", [1, 4])
def test_the_gpu_is_chosen_and_translates_as_the_cpu_does(models, beam):
    cpu, gpu = models
    assert (gpu.device, gpu.precision) == ("cuda", "float32")
    asked = cpu.manifest.directions[0], SearchOptions(beam_size=beam, n_best=beam, max_length=40)
    assert_alike(*(model.translate(sentences_for(cpu), *asked) for model in (gpu, cpu)))


def test_threads_that_share_a_model_do_not_disturb_each_other(models):
    cpu, gpu = models
    sentences, asked = sentences_for(cpu) * 4, (cpu.manifest.directions[0], SearchOptions(max_length=20))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda sentence: gpu.translate([sentence], *asked)[0], sentences))
    assert_alike(found, cpu.translate(sentences, *asked))


def test_known_outputs_score_as_on_the_cpu(models):
    outputs, direction = [[5, 6, 7, 2], [8, 2], [4, 4, 2]], models[0].manifest.directions[0]
    expected, found = (model.read([([2], ids) for ids in outputs], direction) for model in models)
    for scores, wanted in zip(found, expected, strict=True):
        assert scores.token_scores == pytest.approx(wanted.token_scores, abs=2e-4)
