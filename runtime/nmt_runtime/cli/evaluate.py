"""nmt-runtime evaluate"""

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from nmt_runtime.cli.options import ENCODING, FILE, LANGUAGE, TARGET, ModelChoice, model_options
from nmt_runtime.cli.progress import ProgressBar
from nmt_runtime.console import say
from nmt_runtime.jobs.evaluation import read_test_set, translate_segments
from nmt_runtime.jobs.scoring import score


@click.command()
@click.argument("source_file", metavar="SOURCE", type=FILE)
@click.argument("reference_file", metavar="REFERENCE", type=FILE)
@click.option("--from", "source", type=LANGUAGE, required=True, help="The language of SOURCE.")
@click.option("--to", "target", type=TARGET, required=True, help="The language of REFERENCE.")
@click.option(
    "--encoding", type=ENCODING, help="By default UTF-8, UTF-16 or each language's Windows code page."
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@model_options
def evaluate(
    source_file: Path,
    reference_file: Path,
    source: str,
    target: str,
    encoding: str | None,
    as_json: bool,
    **model_values: Any,
) -> None:
    """Score a model by BLEU and chrF.

    SOURCE is translated line by line, and compared with the same lines of REFERENCE.
    """
    choice = ModelChoice(**model_values)
    segments, references = read_test_set(source_file, reference_file, source, target, encoding)
    glossary = choice.read_glossary(source, target)
    translator = choice.load(choice.acquire(source, target), glossary)
    with closing(ProgressBar(str(source_file), sum(map(len, segments)))) as bar:
        hypotheses, flagged = translate_segments(translator, segments, bar.advance)
    scores = score(hypotheses, references, target)
    if as_json:
        click.echo(json.dumps({**asdict(scores), "segments": len(segments), "flagged": flagged}, indent=2))
    else:
        click.echo(f"BLEU {scores.bleu:6.2f}  {scores.bleu_signature}")
        click.echo(f"chrF {scores.chrf:6.2f}  {scores.chrf_signature}")
        say(f"{flagged:,} of {len(segments):,} segments flagged.")
