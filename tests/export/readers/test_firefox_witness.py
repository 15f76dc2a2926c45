"""One file in Marian's binary format, run by our runtime and by an engine that we did not write."""

import dataclasses

import pytest

from nmt_export.install.known_answers import known_sentences
from nmt_export.readers.firefox_folder import find_files
from nmt_export.readers.marian_files import read_unpacked
from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.jobs.scoring import score
from nmt_runtime.options import EngineOptions
from support import marian_writer as marian
from support.firefox_witness import Student
from support.portuguese import SENTENCES
from support.toy_firefox import SIZE, UNSEEN, toy_student  # noqa: F401

SOURCES, REFERENCES = map(list, zip(*UNSEEN, strict=True))


def ours(student, folder, sources=SOURCES):
    write_model(read_checkpoint(student.write(folder / "files")), folder / "model")
    model = Model(folder / "model", EngineOptions(device="cpu", threads=1))
    return [best.text for (best,) in model.translate(sources, model.manifest.directions[0])]


def test_both_engines_translate_alike_with_a_real_student(students, tmp_path):
    files, source, target = (
        find_files(students.files(students.any), ()),
        students.any_source,
        students.any_target,
    )
    vocabularies = read_unpacked(files.source_vocabulary), read_unpacked(files.target_vocabulary)
    student = Student(read_unpacked(files.model), vocabularies, None)
    sentences = known_sentences()[source] + SENTENCES.get(source, [])
    found, witnessed = ours(student, tmp_path, sentences), list(map(student.witness().translate, sentences))
    assert sum(map(str.__eq__, found, witnessed)) >= 0.7 * len(sentences)  # near ties may fall either way
    assert score(found, witnessed, target).chrf > 93


def test_both_engines_translate_alike_with_two_vocabularies(toy_student, tmp_path):  # noqa: F811
    """The Chinese, Japanese and Korean models have two, and no real one of those is at hand."""
    student = toy_student(split=True)
    found, witnessed = ours(student, tmp_path), list(map(student.witness().translate, SOURCES))
    assert sum(map(str.__eq__, found, REFERENCES)) >= 160
    assert sum(map(str.__eq__, found, witnessed)) >= 180
    our_chrf, their_chrf = (score(each, REFERENCES, "de").chrf for each in (found, witnessed))
    assert our_chrf == pytest.approx(their_chrf, abs=0.5)


def test_a_piece_that_the_shortlist_lacks_is_still_written(toy_student, tmp_path):  # noqa: F811
    """Each piece lists the same ids, but for one that the first translation needs."""
    free = dataclasses.replace(toy_student(), shortlist=None)
    first = read_checkpoint(free.write(tmp_path / "free")).target_vocabulary.encode(REFERENCES[0])[1]
    lists = [[i for i in range(256, SIZE) if i != first]] * SIZE
    bound = dataclasses.replace(free, shortlist=marian.binary_shortlist(lists, first=SIZE // 16))
    found = ours(bound, tmp_path, SOURCES[:40])
    assert found[0] == REFERENCES[0] != bound.witness().translate(SOURCES[0])
    assert found == ours(free, tmp_path / "again", SOURCES[:40])
