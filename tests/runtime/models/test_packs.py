import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nmt_runtime.errors import ModelError
from nmt_runtime.models import packs, store

MANIFEST = "model/manifest.json"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def pack(models, put, tmp_path):
    assert models("pack", put("mine", "en-de", into=tmp_path))[0] == 0
    return Path("mine.nmtpack")


def rewrite(pack, change):
    with zipfile.ZipFile(pack) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[MANIFEST] = json.loads(members[MANIFEST])
    change(members)
    with zipfile.ZipFile(pack, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, json.dumps(data) if name == MANIFEST else data)


def test_a_pack_installs_in_another_home_with_no_network(models, put, hub, monkeypatch, tmp_path):
    original = contents(put("opus-mt-en-de", "en-de"))
    assert models("pack", "opus-mt-en-de", "-o", "carried")[0] == 0
    monkeypatch.setenv("NMT_HOME", str(tmp_path / "elsewhere"))
    assert models("install", "carried")[0] == 0
    assert (contents(store.model_folder("opus-mt-en-de")), hub.requests) == (original, [])


def test_a_catalogue_model_in_a_pack_still_takes_the_known_answer_check(models, put, tmp_path):
    models("pack", put("opus-mt-en-hi", "en-hi", into=tmp_path))
    assert "known-answer check" in models("install", "opus-mt-en-hi.nmtpack")[2]
    assert store.installed_names() == []


def test_packing_replaces_a_file_only_by_force_and_never_the_model(models, pack):
    pack.write_text("corrections")
    assert (models("pack", "mine")[0], pack.read_text()) == (1, "corrections")
    assert models("pack", "mine", "-o", "mine/manifest.json", "--force")[0] == 1
    assert models("pack", "mine", "--force")[0] == 0 and zipfile.is_zipfile(pack)


def test_a_damaged_model_is_not_packed(models, put):
    (put("mine", "en-de") / "decoder.onnx").write_bytes(b"")
    assert "damaged" in models("pack", "mine")[2] and not list(Path().iterdir())


def test_members_that_the_manifest_does_not_name_are_ignored(models, pack, tmp_path, nmt_home):
    strays = ["../stray", "model/../../../../stray", str(tmp_path / "stray"), "model/stray"]
    rewrite(pack, lambda members: members.update(dict.fromkeys(strays, b"x")))
    assert models("install", pack)[0] == 0
    assert not [*nmt_home.rglob("stray"), *nmt_home.parent.glob("stray"), *tmp_path.rglob("stray")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m[MANIFEST]["checksums"].update({"../../../stray": ""}), "damaged"),
        (lambda m: m[MANIFEST]["graphs"]["int8"].update(encoder="/stray"), "damaged"),
        (lambda m: m[MANIFEST]["provenance"].update(name="../../stray"), "cannot be a model's name"),
        (lambda m: m[MANIFEST]["provenance"].update(name="starter"), "cannot be a model's name"),
        (lambda m: m[MANIFEST]["checksums"].pop("decoder.onnx"), "decoder.onnx fails its checksum"),
        (lambda m: m[MANIFEST].update(format_version=99), "upgrade nmt-runtime"),
        (lambda m: m.update({"pack.json": '{"format_version": 2}'}), "upgrade nmt-runtime"),
        (lambda m: m.pop("pack.json"), "not a model pack"),
        (lambda m: m.pop("model/source.spm"), "source.spm"),
        (lambda m: m.update({"model/source.spm": b"changed"}), "source.spm fails its checksum"),
        (lambda m: m.update({"model/source.spm": bytes(20 << 20)}), "far more than a model would"),
    ],
)
def test_a_bad_pack_gets_one_line_and_leaves_nothing(models, pack, nmt_home, change, cause):
    rewrite(pack, change)
    status, _, said = models("install", pack)
    assert (status, said.count("\n")) == (1, 1) and cause in said
    assert [path for path in nmt_home.rglob("*") if path.is_file() and path.suffix != ".lock"] == []


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(position=st.integers(-900, 200), byte=st.integers(0, 255))
def test_damage_to_the_zip_is_refused_or_harmless(pack, tmp_path_factory, position, byte):
    scratch, data = tmp_path_factory.mktemp("unpacked"), bytearray(pack.read_bytes())
    data[position] = byte
    (scratch / "pack").write_bytes(data)
    try:
        packs.unpack(scratch / "pack", scratch / "model")
    except ModelError as error:
        assert "damaged" in str(error)
    else:
        assert contents(scratch / "model") == contents(Path("mine"))
