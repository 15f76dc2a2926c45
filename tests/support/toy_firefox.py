"""Tiny models in Marian's own files: seeded ones, and ones trained until they translate a toy language."""

import os
import pickle
from functools import cache

import pytest
from filelock import FileLock
from sentencepiece import sentencepiece_model_pb2

from nmt_export.install.known_answers import known_sentences
from support import marian_writer as marian
from support.toy_marian import toy_pairs

UNSEEN = toy_pairs()[:200]
KNOWN = list(zip(known_sentences()["en"], known_sentences()["de"], strict=True))
TRAINING = toy_pairs()[200:] + KNOWN * 12  # learnt by heart, so that it can stand in for a catalogue model
SIZE = 384


def _vocabulary(sentences):
    """Unigram, as fxtranslate assumes. Only BPE finds enough pieces in so little text."""
    learnt = marian.student_vocabulary(sentences, SIZE, model_type="bpe", character_coverage=1.0)
    model = sentencepiece_model_pb2.ModelProto.FromString(learnt)
    model.trainer_spec.model_type = model.trainer_spec.UNIGRAM
    for entry in model.pieces:
        entry.score = -5 - (-entry.score) ** 0.5 / 10 if entry.type == entry.NORMAL else 0
    return model.SerializeToString()


@cache
def toy_vocabularies(split=False):
    sources, targets = zip(*TRAINING, strict=True)
    return (_vocabulary(sources), _vocabulary(targets)) if split else (_vocabulary(sources + targets),) * 2


def _trained(split, work):
    import torch

    from nmt_train.recipe.schema import TrainingSettings
    from support import firefox_witness

    torch.set_num_threads(1)
    config = marian.student_config(64, SIZE, split=split)
    settings = TrainingSettings(
        steps=200,
        batch_tokens=400,
        accumulate=1,
        learning_rate=1e-2,
        label_smoothing=0.1,
        validations=1,
        average=1,
    )
    start = firefox_witness.untrained_student(config, toy_vocabularies(split), work / "start")
    trained = firefox_witness.train_student(start, TRAINING, KNOWN, settings, work)
    return firefox_witness.saved_student(config, trained, TRAINING, best=24)


@pytest.fixture(scope="session")
def toy_student(tmp_path_factory):
    """Gives the model with one vocabulary or with two, trained once for all workers."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def student(split=False):
        path = base / f"toy-student-{split}.pickle"
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                path.write_bytes(pickle.dumps(_trained(split, tmp_path_factory.mktemp("student"))))
        return pickle.loads(path.read_bytes())

    return student
