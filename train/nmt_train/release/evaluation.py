"""Scores an exported model as `nmt-runtime evaluate` would, and writes the scores to its manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from nmt_runtime.jobs.evaluation import translate_segments
from nmt_runtime.jobs.scoring import Scores, score
from nmt_runtime.models.manifest import Direction, read_manifest, write_manifest
from nmt_runtime.models.routes import Leg, Route
from nmt_runtime.options import EngineOptions
from nmt_runtime.translator import Translator
from nmt_train.corpora.dataset import PairSet
from nmt_train.recipe.schema import languages_of


@dataclass(frozen=True, slots=True)
class Result:
    pairs: PairSet
    translations: list[str]
    scores: Scores


def evaluate(folder: Path, pairs: PairSet, threads: int) -> Result:
    manifest = read_manifest(folder)
    direction = manifest.direction(*languages_of(pairs.direction))
    route = Route((Leg(manifest.provenance.name, folder, direction),))
    translations, _ = translate_segments(
        Translator(route, engine=EngineOptions(device="cpu", threads=threads)), pairs.sources
    )
    return Result(pairs, translations, score(translations, pairs.targets, direction.target))


def record_scores(folder: Path, results: Sequence[Result]) -> None:
    def scored(direction: Direction) -> Direction:
        own = [each for each in results if each.pairs.direction == f"{direction.source}-{direction.target}"]
        scores = {f"{each.pairs.name}.chrf": round(each.scores.chrf, 1) for each in own}
        scores |= {f"{each.pairs.name}.bleu": round(each.scores.bleu, 1) for each in own}
        phrasebook = any(each.scores.chrf < each.pairs.phrasebook_below for each in own)
        return replace(direction, scores=scores, phrasebook=phrasebook)

    manifest = read_manifest(folder)
    write_manifest(folder, replace(manifest, directions=tuple(map(scored, manifest.directions))))
