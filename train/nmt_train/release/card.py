"""The model card: what a model was made from, how well it does, and how it goes wrong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sacrebleu import sentence_chrf

from nmt_runtime.console import printable
from nmt_runtime.models.manifest import Manifest
from nmt_train.initialise.preparation import Plan
from nmt_train.release.evaluation import Result
from nmt_train.release.parity import Parity
from nmt_train.training.loop import Selection
from nmt_train.training.reports import PLOT_NAME
from nmt_train.training.run_folder import METRICS_NAME, Progress

CARD_NAME = "README.md"
MISTAKES_FROM_EACH = 2

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    progress: Progress
    selection: Selection
    parity: Parity
    tests: list[Result]
    dev: list[Result]


def write_card(plan: Plan, manifest: Manifest, findings: Findings) -> str:
    sections = (
        _introduction(manifest),
        _scores(findings.tests),
        _mistakes(findings.dev),
        _data(plan),
        _training(findings),
    )
    return "\n\n".join(paragraph for section in sections for paragraph in section) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _introduction(manifest: Manifest) -> Iterator[str]:
    made = manifest.provenance
    directions = {f"{each.source}-{each.target}": each.phrasebook for each in manifest.directions}
    yield f"# {_text(made.name)}"
    origin = _text(made.origin) if made.origin else "scratch"
    yield f"Translates {', '.join(directions)}. Trained from {origin}."
    yield f"Licence of the weights: {_text(made.licence)}."
    if made.credit:
        yield f"Credit: {_text(made.credit)}."
    if manifest.source_vocabulary.cleanup:
        yield "It reads and writes cleaned-up text, and its scores are against references cleaned alike."
    if weak := [name for name, phrasebook in directions.items() if phrasebook]:
        yield f"**Phrasebook grade: {', '.join(weak)}.** Good for short everyday sentences only."


def _scores(results: Sequence[Result]) -> Iterator[str]:
    if not results:
        return
    yield "## Scores"
    rows = (
        (
            each.pairs.direction,
            each.pairs.name,
            f"{len(each.translations):,}",
            f"{each.scores.chrf:.1f}",
            f"{each.scores.bleu:.1f}",
        )
        for each in results
    )
    yield _table(("Direction", "Test set", "Sentences", "chrF", "BLEU"), sorted(rows))
    signatures = sorted({f"`{each.scores.bleu_signature}`" for each in results})
    yield (
        "Measured on the exported int8 graphs with the defaults of `nmt-runtime evaluate`. "
        f"sacreBLEU signatures: chrF `{results[0].scores.chrf_signature}`; BLEU {', '.join(signatures)}."
    )


def _mistakes(results: Sequence[Result]) -> Iterator[str]:
    rows: list[Sequence[str]] = []
    for each in results:
        found = zip(each.pairs.sources, each.translations, each.pairs.targets, strict=True)
        wrong = sorted(
            (row for row in found if row[1] != row[2]), key=lambda row: sentence_chrf(row[1], [row[2]]).score
        )
        rows += ((each.pairs.label, *row) for row in wrong[:MISTAKES_FROM_EACH])
    if rows:
        yield "## Mistakes"
        yield "The lowest chrF in a sample of each dev set. A few may be fair paraphrases."
        yield _table(("Dev set", "Source", "The model wrote", "Reference"), rows)


def _data(plan: Plan) -> Iterator[str]:
    yield "## Data"
    rows = []
    for bitext in plan.dataset.corpora:
        corpus = bitext.settings
        weights = ", ".join(f"{direction} ×{weight:g}" for direction, weight in corpus.directions.items())
        rows.append(
            (bitext.name, f"{len(bitext.pairs):,}", weights, corpus.licence or "not stated", corpus.credit)
        )
    yield _table(("Corpus", "Pairs", "Weights", "Licence", "Credit"), rows)
    if any(corpus.synthesize for corpus in plan.recipe.corpus):
        yield "A synthetic corpus is one side of the named one, with the starting model's translations."


def _training(findings: Findings) -> Iterator[str]:
    progress, selection, parity = findings.progress, findings.selection, findings.parity
    before = progress.baseline
    yield "## Training"
    facts = {
        "Steps": f"{progress.step:,} ({progress.records[-1].epochs:.2f} epochs of the weighted mix)",
        "Minutes": f"{progress.seconds / 60:.1f}",
        "Minutes of processor time": f"{progress.processor_seconds / 60:.1f}",
        "Tokens": f"{progress.source_tokens:,} source and {progress.target_tokens:,} target",
        "Target tokens a second": f"{progress.speed:,.0f}",
        "Target tokens a processor second": f"{progress.target_tokens / progress.processor_seconds:,.0f}",
        "Weights kept": f"{selection}; mean greedy dev chrF {selection.chrf:.1f}",
        **({"Before training": f"mean greedy dev chrF {before.chrf:.1f}"} if before else {}),
        "Float32 ONNX against PyTorch": f"log-probabilities within {parity.largest_difference:.1g}",
        "Int8 ONNX against PyTorch": f"same choice for {parity.int8_agreement:.1%} of {parity.tokens} tokens",
    }
    yield _table(("Measure", "Value"), facts.items())
    yield f"![Loss, accuracy and dev chrF by step]({PLOT_NAME})"
    yield f"The plots' figures are in `{METRICS_NAME}`."
