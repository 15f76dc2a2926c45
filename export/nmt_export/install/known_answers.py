"""The last step of installing a catalogue model. It catches nonsense, and does not grade."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
from sacrebleu import CHRF

from nmt_runtime.engine.model import Model
from nmt_runtime.errors import ModelError
from nmt_runtime.models.routes import describe_languages
from nmt_runtime.options import EngineOptions


@cache
def known_sentences() -> dict[str, list[str]]:
    """For each language, the same sentences in the same order."""
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, list[str]])


def recognisable(outputs: Sequence[str], source: str, target: str) -> list[bool]:
    """Whether each output is closer to its own reference than to the others, and than to its source."""
    chrf, references = CHRF(), known_sentences()[target]
    verdicts = []
    for output, own, original in zip(outputs, references, known_sentences()[source], strict=True):
        rivals = [original, *(other for other in references if other != own)]
        own_score, *rival_scores = (chrf.sentence_score(output, [each]).score for each in (own, *rivals))
        verdicts.append(own_score > max(rival_scores))
    return verdicts


def check_known_answers(folder: Path) -> None:
    """Raise ModelError unless most answers are recognisable, in each direction that has known sentences."""
    model, known = Model(folder, EngineOptions(device="cpu")), known_sentences()
    for direction in model.manifest.directions:
        if direction.source not in known or direction.target not in known:
            continue
        sources = known[direction.source]
        outputs = [best.text for best, *_ in model.translate(sources, direction)]
        verdicts = recognisable(outputs, direction.source, direction.target)
        if 2 * sum(verdicts) <= len(verdicts):
            wrong = verdicts.index(False)
            raise ModelError(
                f"it failed the known-answer check, with {sum(verdicts)} of {len(verdicts)} right from "
                f"{describe_languages(direction.source, direction.target)}: "
                f"{sources[wrong]!r} became {outputs[wrong][:60]!r}"
            )
