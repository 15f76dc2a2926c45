import io
import pickle
import zipfile
from collections import OrderedDict
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file

from nmt_export.readers.tensor_files import gather_weights, read_tensors
from nmt_export.readers.torch_files import read_torch_file
from nmt_runtime.errors import ModelError
from support.toy_marian import write_json

BIN = "pytorch_model.bin"
both_containers = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])


def saved(value, zipped):
    file = io.BytesIO()
    torch.save(value, file, _use_new_zipfile_serialization=zipped)
    return file.getvalue()


def save(tensors, path, container):
    if container == "safetensors":
        save_file(tensors, path)
    else:
        path.write_bytes(saved(tensors, container == "zip"))


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("container", ["safetensors", "zip", "legacy"])
def test_every_container_and_type(tmp_path, container, dtype, sharded):
    tensors = {"a": torch.linspace(-3, 3, 12).reshape(3, 4).to(dtype), "b": torch.linspace(0, 1, 5).to(dtype)}
    name = "model.safetensors" if container == "safetensors" else BIN
    if sharded:
        write_json(tmp_path / f"{name}.index.json", {"weight_map": {key: f"{key}-{name}" for key in tensors}})
        for key, tensor in tensors.items():
            save({key: tensor}, tmp_path / f"{key}-{name}", container)
    else:
        save(tensors, tmp_path / name, container)
    weights = gather_weights(read_tensors(tmp_path), {"a": ["a"], "b": ["b"]})
    for key, tensor in tensors.items():
        np.testing.assert_array_equal(weights[key], tensor.float().numpy(), strict=True)


@both_containers
def test_offsets_strides_and_shared_storage(tmp_path, zipped):
    base = torch.arange(24.0).reshape(4, 6)
    state = torch.nn.Linear(2, 3).state_dict()  # an OrderedDict with attributes, as real files hold
    state.update(tied=base, again=base, turned=base.T, part=base[1:3, 2::2], one=base[2, 3], none=base[:0])
    state.update(parameter=torch.nn.Parameter(base), positions=torch.arange(4).expand(1, 4))
    (tmp_path / BIN).write_bytes(saved(state, zipped))
    found = read_tensors(tmp_path)
    assert list(found) == list(state)
    for name, tensor in state.items():
        np.testing.assert_array_equal(found[name], tensor.detach().numpy(), strict=True)


class Calls:
    def __init__(self, function, *arguments):
        self.call = (function, arguments)

    def __reduce__(self):
        return self.call


@both_containers
def test_a_pickle_cannot_run_code(tmp_path, zipped):
    (tmp_path / BIN).write_bytes(saved({"a": Calls(Path.touch, tmp_path / "ran")}, zipped))
    with pytest.raises(ModelError, match="only plain tensors are read"):
        read_tensors(tmp_path)
    assert not (tmp_path / "ran").exists()


@both_containers
@pytest.mark.filterwarnings("ignore:TypedStorage")
@pytest.mark.parametrize(
    ("offset", "shape", "strides"),
    [(1, (4,), (1,)), (0, (2, 2), (3, 1)), (-1, (2,), (1,)), (3, (2,), (-9,)), (0, (10**6, 10**6), (0, 0))],
)
def test_a_tensor_cannot_reach_outside_its_storage(tmp_path, zipped, offset, shape, strides):
    arguments = (torch.zeros(4).storage(), offset, shape, strides, False, OrderedDict())
    (tmp_path / BIN).write_bytes(saved({"a": Calls(torch._utils._rebuild_tensor_v2, *arguments)}, zipped))
    with pytest.raises(ModelError, match=r"outside its storage|described wrongly"):
        read_tensors(tmp_path)


@pytest.mark.parametrize(
    "data",
    [
        pickle.PROTO + b"\x02" + pickle.NONE + pickle.LONG_BINPUT + b"\xff\xff\xff\x7f" + pickle.STOP,
        pickle.PROTO + b"\x04" + pickle.BINBYTES8 + (1 << 50).to_bytes(8, "little") + pickle.STOP,
        b"<html>Not found</html>",
        b"",
    ],
)
def test_sizes_that_a_file_only_claims_are_not_allocated(tmp_path, data):
    (tmp_path / BIN).write_bytes(data)
    with pytest.raises(ModelError, match="damaged or unsafe"):
        read_tensors(tmp_path)


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / BIN, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data/0", bytes(1 << 20))
    with pytest.raises(ModelError, match="far more than weights"):
        read_tensors(tmp_path)


@cache
def small_file(zipped):
    """Saved once: the length of a legacy file varies from one saving to the next, and draws depend on it."""
    return saved(OrderedDict(a=torch.ones(2, 3), b=torch.ones(2).half()), zipped)


@both_containers
@settings(max_examples=150)
@given(data=st.data())
def test_damage_is_an_error_of_ours_or_goes_unnoticed(tmp_path_factory, zipped, data):
    whole = bytearray(small_file(zipped))
    path = tmp_path_factory.mktemp("damaged") / BIN
    position = data.draw(st.integers(0, len(whole) - 1))
    path.write_bytes(whole[:position])
    with pytest.raises(ModelError):
        read_torch_file(path)
    whole[position] = data.draw(st.integers(0, 255))
    path.with_suffix(".changed").write_bytes(whole)
    try:
        assert all(array.size <= 6 for array in read_torch_file(path.with_suffix(".changed")).values())
    except ModelError as error:
        assert "\n" not in str(error)


def test_a_shard_cannot_be_outside_the_folder(tmp_path):
    write_json(tmp_path / "model.safetensors.index.json", {"weight_map": {"a": "../elsewhere.safetensors"}})
    with pytest.raises(ModelError, match=r"index\.json is damaged"):
        read_tensors(tmp_path)


def test_integer_weights_are_not_mistaken_for_floats():
    with pytest.raises(ModelError, match="quantised"):
        gather_weights({"a": np.ones(3, np.int8)}, {"a": ["a"]})
