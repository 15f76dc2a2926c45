"""Pairs made by the starting model: rehearsal of what it knows and, reversed, back-translation."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.writer import write_model
from nmt_runtime.console import say
from nmt_runtime.engine.model import Model
from nmt_runtime.engine.protocol import Hypothesis
from nmt_runtime.engine.vocabulary import UNKNOWN_MARK
from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_file
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_train.corpora.cleaning import clean, fingerprint
from nmt_train.corpora.dataset import Bitext
from nmt_train.recipe.schema import languages_of

MAX_SOURCE_TOKENS = 80
LENGTH_RATIOS = (0.8, 1.7)  # in characters; outside them a clause was usually lost or repeated


def synthesize(bitext: Bitext, teacher: Checkpoint, folder: Path, threads: int) -> None:
    """Replace the second side of `bitext` by `teacher`'s translations, which are kept in `folder`."""
    languages = languages_of(str(bitext.settings.synthesize))
    sources = list(dict.fromkeys(source for source, _ in bitext.pairs))
    sources = [
        source for source in sources if len(teacher.source_vocabulary.encode(source)) <= MAX_SOURCE_TOKENS
    ]
    path = folder / f"synthetic-{fingerprint(repr((languages, sources))).hex()}.json"
    if not path.exists():
        say(f"Translating {len(sources):,} sentences of {bitext.name} for {bitext.settings.synthesize}")
        translations = _translate(teacher, languages, sources, threads)
        with atomic_file(path) as file:
            file.write(msgspec.json.encode(translations))
    pairs = zip(sources, msgspec.json.decode(path.read_bytes(), type=list[str]), strict=True)
    usable = [pair for pair in pairs if LENGTH_RATIOS[0] <= len(pair[1]) / len(pair[0]) <= LENGTH_RATIOS[1]]
    if not usable:
        raise InputError(f"the starting model made no usable translation of {bitext.name}")
    bitext.dropped += {"no usable machine translation": len(bitext.pairs) - len(usable)}
    bitext.name, bitext.languages = f"{bitext.name} (synthetic)", languages
    bitext.pairs = list(clean(usable, bitext.dropped))


def _translate(
    teacher: Checkpoint, languages: tuple[str, str], sources: Sequence[str], threads: int
) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        write_model(teacher, Path(scratch), int8_only=True)
        model = Model(Path(scratch), EngineOptions(threads=threads))
        found = model.translate(sources, model.manifest.direction(*languages), SearchOptions(beam_size=1))
    return [_text_if_whole(candidates[0]) for candidates in found]


def _text_if_whole(candidate: Hypothesis) -> str:
    return candidate.text if candidate.finished and UNKNOWN_MARK not in candidate.text else ""
