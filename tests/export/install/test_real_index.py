"""The installer against a loopback copy of Mozilla's real index, serving the real students."""

import gzip
import hashlib
import json

import pytest

from nmt_export.install import firefox_index
from nmt_export.readers.firefox_folder import find_files
from nmt_export.readers.marian_files import read_unpacked
from nmt_runtime import Translator
from nmt_runtime.models import catalogue, store


@pytest.fixture
def index(shared, mozilla):
    mozilla.index = json.loads((shared / "data/raw/mozilla-models.json").read_bytes())
    mozilla.index["baseUrl"] = mozilla.url
    return mozilla.index


@pytest.fixture
def serve(index, mozilla, students):
    """Serve a student at the index's own paths. It is an older build, so the index must be given its hash."""

    def serve(key, direction, *, rehash=True):
        files, (build,) = find_files(students.files(direction), ()), index["models"][key]
        model, listed = read_unpacked(files.model), build["files"]
        paths = {"model": files.model, "vocab": files.source_vocabulary, "lexicalShortlist": files.shortlist}
        for role, path in paths.items():
            mozilla.files[listed[role]["path"]] = gzip.compress(read_unpacked(path), 0)
        if rehash:
            listed["model"].update(
                uncompressedSize=len(model), uncompressedHash=hashlib.sha256(model).hexdigest()
            )

    return serve


def test_one_direction_brings_both_real_students(serve, models):
    serve("en-pt", "en-pt")
    serve("pt-en", "pt-en")
    assert (models("install", "en-pt")[0], store.installed_names()) == (0, ["firefox-en-pt", "firefox-pt-en"])
    assert "cadeira" in Translator.load("en", "pt").translate("The chair is next to the table.")
    assert "chair" in Translator.load("pt", "en").translate("A cadeira está ao lado da mesa.")


def test_another_build_than_the_index_names_is_refused(serve, models):
    serve("en-pt", "en-pt", rehash=False)
    status, _, said = models("install", "firefox-en-pt")
    assert (status, store.installed_names()) == (1, []) and "fails its checksum" in said


def test_a_sound_model_of_the_wrong_direction_is_refused(serve, models):
    serve("en-pt", "pt-en")
    status, _, said = models("install", "firefox-en-pt")
    assert (status, store.installed_names()) == (1, []) and "failed the known-answer check" in said


def test_every_entry_finds_its_files_and_the_desktop_s_larger_builds_are_passed_over(index):
    read = firefox_index.read_index(json.dumps(index).encode())
    entries = [entry for entry in catalogue.entries() if entry.index_keys]
    builds = {entry.name: firefox_index.best_build(read, entry.index_keys) for entry in entries}
    assert all(len(build.files.by_name()) in (3, 4) for build in builds.values())
    assert {build.architecture for build in builds.values()} == {"tiny", "base-memory"}
    assert {name for name, build in builds.items() if build.trial} == {"firefox-az-en", "firefox-be-en"}


def test_every_released_direction_is_in_the_catalogue(index):
    keys = {key for entry in catalogue.entries() for key in entry.index_keys}
    released = {
        key
        for key, builds in index["models"].items()
        if any((build["releaseStatus"] or "").startswith("Release") for build in builds)
    }
    assert released - keys == {"en-no", "no-en"}
    for twin, key in (("en-no", "en-nb"), ("no-en", "nb-en")):
        hashes = {index["models"][each][0]["files"]["model"]["uncompressedHash"] for each in (twin, key)}
        assert len(hashes) == 1
