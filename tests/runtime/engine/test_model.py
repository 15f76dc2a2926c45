import json
import platform
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_export.networks.quantization import is_quantized
from nmt_export.writer import write_model
from nmt_runtime.engine import sessions
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import DeviceError, InputError, ModelError
from nmt_runtime.models import store
from nmt_runtime.options import EngineOptions, SearchOptions
from support.random_models import LETTERS, MARIAN_LIKE, T5_LIKE, listed_checkpoint, random_checkpoint


def int8_model(folder, threads):
    return Model(folder, EngineOptions(precision="int8", threads=threads))


@pytest.fixture
def folder(tmp_path):
    write_model(random_checkpoint(), tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture(scope="module", params=[T5_LIKE, MARIAN_LIKE], ids=["t5", "marian"])
def one_and_three_threads(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    write_model(random_checkpoint(request.param, request.param), folder)
    return int8_model(folder, 1), int8_model(folder, 3)


@settings(max_examples=8)
@given(lengths=st.lists(st.integers(0, 250), min_size=2, max_size=6), beam_size=st.integers(1, 5))
def test_int8_scores_are_the_same_to_the_bit_in_any_batch(one_and_three_threads, lengths, beam_size):
    sentences = [(LETTERS[place:] * 20)[:length] for place, length in enumerate(lengths)]
    one, three = one_and_three_threads
    arguments = (
        one.manifest.directions[0],
        SearchOptions(beam_size=beam_size, n_best=beam_size, max_length=20),
    )
    alone = [one.translate([sentence], *arguments)[0] for sentence in sentences]
    assert one.translate(sentences, *arguments) == alone
    assert three.translate(sentences, *arguments) == alone


def test_t5_small_gives_the_same_scores_to_the_bit_alone_and_in_company(t5_small):
    sentences = [
        "Thank you.",
        "The house is wonderful.",
        "My sister has not yet read the book that she bought in May.",
        "Although the bridge had been closed since the flood, and nobody could say when it would open again, "
        "the farmers on the far side of the river went on bringing their milk to the market by boat.",
    ]
    one, two = int8_model(t5_small, 1), int8_model(t5_small, 2)
    direction = one.manifest.direction("en", "de")
    alone = [one.translate([sentence], direction)[0] for sentence in sentences]
    assert alone[1][0].text == "Das Haus ist wunderbar."
    assert one.translate(sentences, direction) == alone
    assert two.translate(sentences, direction) == alone


@pytest.mark.parametrize("threads", [1, 2])
def test_requests_made_on_the_way_are_answered_as_they_would_be_alone(folder, threads):
    model, found = int8_model(folder, threads), {}
    direction = model.manifest.directions[0]
    first = [
        model.request(text, direction, SearchOptions(max_length=9)) for text in ("a", "b c d e f g", "h i")
    ]
    later = [
        model.request("j k", direction, SearchOptions(beam_size=size, n_best=size, max_length=9))
        for size in (1, 4)
    ]

    def on_batch(batch):
        found.update(batch)
        return later if first[1] in batch else ()

    model.stream(first, direction, on_batch)
    assert found == {each: model.translate([each.text], direction, each.search)[0] for each in first + later}
    assert model.translate([], direction) == []


def test_an_overlong_sentence_is_refused_not_cut(folder):
    model = Model(folder)
    with pytest.raises(InputError, match="over this model's limit of 255"):
        model.translate(["a" * 300], model.manifest.directions[0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("manifest.json", "damaged: manifest.json"),
        ("source.spm", "source.spm is not this model's vocabulary"),
        ("decoder.int8.onnx", "decoder.int8.onnx fails its checksum"),
        ("weights.int8.1.safetensors", "fails its checksum"),
    ],
)
def test_a_damaged_file_is_named(folder, name, cause):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ModelError, match=cause):
        int8_model(folder, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 3}, "upgrade nmt-runtime"), ({"checksums": {"../outside": ""}}, "damaged")],
)
def test_a_manifest_from_the_future_or_pointing_outside_is_refused(folder, change, cause):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        Model(folder)


def test_cuda_on_the_cpu_build_is_an_error_that_names_the_fix(folder, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(DeviceError, match=r"pip install .onnxruntime-gpu"):
        Model(folder, EngineOptions(device="cuda"))
    chosen = Model(folder)
    assert (chosen.device, chosen.precision) == ("cpu", "int8")


def test_a_cuda_failure_is_named_without_its_cpp_signatures(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("cuda_call.cc:154 std::conditional_t<THRW> CUDA failure 100: no device ; GPU=-1 ;")

    monkeypatch.setattr(sessions, "Session", fail)
    with pytest.raises(ModelError, match=r"on cuda: CUDA failure 100: no device$"):
        sessions.open_session(b"", "cuda")


def test_a_quiet_fall_back_from_cuda_to_the_cpu_is_caught(monkeypatch, capsys):
    open_session = sessions.open_session
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcudnn"))
    monkeypatch.setattr(sessions, "open_session", lambda graph, device: open_session(graph, "cpu"))
    with pytest.raises(DeviceError, match="nvidia-smi"):
        sessions.choose_device(EngineOptions(device="cuda"))
    assert capsys.readouterr().out == ""


SCORE_ON_THIS_PROCESSOR = """
import json, pathlib, sys
from nmt_runtime import SearchOptions
from nmt_runtime.engine.sessions import int8_saturates
from nmt_runtime.engine.model import Model
models = [Model(pathlib.Path(folder)) for folder in sys.argv[1:]]
for each in models:
    (direction, *_), greedy = each.manifest.directions, SearchOptions(beam_size=1, max_length=4)
    scores = each.log_probs([5, 6, 7, 2], [8, 9, 2], direction)[:, :30].tolist()
    ((best,),) = each.translate(["the quick brown fox"], direction, greedy)
    print(json.dumps([int8_saturates(each.folder / "saturation.int8.onnx"), scores, best.ids]))
"""


@pytest.mark.skipif(
    not shutil.which("qemu-x86_64") or platform.machine() != "x86_64",
    reason="needs qemu-x86_64 (Debian's qemu-user) to emulate a processor without VNNI",
)
def test_int8_is_right_on_a_processor_without_vnni(folder):
    checkpoint = random_checkpoint()
    finest = {
        name: np.abs(weight).max(axis=1) / 127
        for name, weight in checkpoint.weights.items()
        if is_quantized(name, weight.ndim)
    }
    write_model(listed_checkpoint(2000), folder.with_name("listed"))
    write_model(replace(checkpoint, int8_scales=finest), folder.with_name("int8"))
    # The starters are of format 1, whose weights may saturate.
    needs_exact_kernel = {folder.with_name(name): False for name in ("model", "listed", "int8")}
    needs_exact_kernel[store.starters_folder() / "starter-hi-ko"] = True
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", SCORE_ON_THIS_PROCESSOR]
    lines = subprocess.run([*command, *needs_exact_kernel], capture_output=True, check=True).stdout
    for each, line in zip(needs_exact_kernel, lines.splitlines(), strict=True):
        saturates, found, ids = json.loads(line)
        assert saturates == needs_exact_kernel[each]
        # With a fixed step, rounding alone is as far from float32 as the tolerance.
        precision = "int8" if saturates or each.name == "listed" else "float32"
        model = Model(each, EngineOptions(device="cpu", precision=precision))
        expected = model.log_probs([5, 6, 7, 2], [8, 9, 2], model.manifest.directions[0])
        np.testing.assert_allclose(found, expected[:, :30], atol=0.2)  # clipped sums are off by 0.9
        greedy = SearchOptions(beam_size=1, max_length=4)
        ((best,),) = int8_model(each, 1).translate(
            ["the quick brown fox"], model.manifest.directions[0], greedy
        )
        assert list(best.ids) == ids
