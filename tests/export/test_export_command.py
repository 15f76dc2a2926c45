import codecs
import subprocess
import sys

import pytest

from nmt_export.cli import export
from nmt_runtime.console import exit_status
from nmt_runtime.models.manifest import read_manifest, verify_files
from support.toy_marian import change_json


@pytest.fixture
def run(capsys):
    def run(*arguments):
        capsys.readouterr()
        return exit_status(export, list(map(str, arguments))), capsys.readouterr().err

    return run


def test_exports_without_torch_or_transformers(checkpoint, tmp_path):
    (checkpoint / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")
    config = checkpoint / "config.json"
    config.write_bytes(codecs.BOM_UTF8 + config.read_bytes().replace(b"\n", b"\r\n"))
    code = (
        "import sys; sys.modules.update(torch=None, transformers=None); import nmt_export.cli as c; c.main()"
    )
    subprocess.run([sys.executable, "-c", code, checkpoint, tmp_path / "mine"], check=True)
    manifest = read_manifest(tmp_path / "mine")
    verify_files(tmp_path / "mine", manifest)
    assert (manifest.provenance.name, manifest.provenance.licence) == ("mine", "cc-by-4.0")


def test_unstated_languages_are_given_as_options(run, checkpoint, tmp_path):
    change_json(checkpoint / "tokenizer_config.json", source_lang=None)
    assert "give --from and --to" in run(checkpoint, tmp_path / "out")[1]
    assert "give both" in run(checkpoint, tmp_path / "out", "--from", "fr")[1]
    assert run(checkpoint, tmp_path / "out", "--from", "French", "--from", "ita", "--to", "de-DE")[0] == 0
    directions = read_manifest(tmp_path / "out").directions
    assert [(each.source, each.target) for each in directions] == [("fr", "de"), ("it", "de")]


def test_a_model_is_replaced_only_by_force(run, checkpoint, tmp_path):
    out = tmp_path / "out"
    assert run(checkpoint, out)[0] == 0
    polish = (checkpoint, out, "--from", "en", "--to", "pl")
    assert run(*polish) == (1, f"error: {out} already exists; --force replaces it\n")
    assert read_manifest(out).directions[0].target == "de"
    assert run(*polish, "--force")[0] == 0
    assert read_manifest(out).directions[0].target == "pl"


def test_force_spares_whatever_is_not_a_model(run, checkpoint, tmp_path):
    (extension := tmp_path / "extension").mkdir()
    (extension / "manifest.json").write_text('{"manifest_version": 3}')
    before = sorted(tmp_path.rglob("*"))
    for out in (extension, extension / "manifest.json", checkpoint, tmp_path):
        status, message = run(checkpoint, out, "--force")
        assert status == 1 and "not a model folder" in message
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", b"{", "config.json is damaged"),
        ("config.json", b'{"model_type": "bert"}', "only T5 and Marian"),
        ("config.json", b'{"model_type": "marian", "d_model": -1}', "d_model"),
        ("source.spm", None, "has no source.spm"),
        ("target.spm", b"nonsense", "not a SentencePiece model"),
        ("target.spm", b"", "not a SentencePiece model"),
        ("vocab.json", b"{}", "belongs to another model"),
        ("model.safetensors", None, "has no weights"),
        ("model.safetensors", b"cut", "model.safetensors is damaged"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_bad_checkpoint_gets_one_line_and_writes_nothing(run, checkpoint, tmp_path, name, content, cause):
    (checkpoint / name).unlink()
    if content is not None:
        (checkpoint / name).write_bytes(content)
    status, message = run(checkpoint, tmp_path / "out")
    assert (status, message.count("\n")) == (1, 1) and cause in message
    assert list(tmp_path.iterdir()) == [checkpoint]
