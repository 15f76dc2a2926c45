"""nmt-runtime check"""

from pathlib import Path

import click

from nmt_runtime.cli.options import ENCODING, FILE, LANGUAGE
from nmt_runtime.cli.translate import FLAGGED
from nmt_runtime.console import say
from nmt_runtime.errors import InputError
from nmt_runtime.jobs.evaluation import read_test_set
from nmt_runtime.jobs.output import Output
from nmt_runtime.jobs.plan import STANDARD, Plan, protect_inputs
from nmt_runtime.jobs.report import FileEntry, Report
from nmt_runtime.languages.lexicon import get_lexicon
from nmt_runtime.languages.tags import language_name


@click.command()
@click.argument("source_file", metavar="SOURCE", type=FILE)
@click.argument("translation_file", metavar="TRANSLATION", type=FILE)
@click.option("--from", "source", type=LANGUAGE, required=True, help="The language of SOURCE.")
@click.option("--to", "target", type=LANGUAGE, required=True, help="The language of TRANSLATION.")
@click.option(
    "--encoding", type=ENCODING, help="By default UTF-8, UTF-16 or each language's Windows code page."
)
@click.option("--report", "report_name", metavar="FILE", help="List what was flagged, by line, as JSON.")
@click.option("--force", is_flag=True, help="Replace an existing report.")
@click.option("--strict", is_flag=True, help=f"Exit with status {FLAGGED} if anything was flagged.")
def check(
    source_file: Path,
    translation_file: Path,
    source: str,
    target: str,
    encoding: str | None,
    report_name: str | None,
    force: bool,
    strict: bool,
) -> int:
    """Check a translation from anywhere, with no model.

    Each line of TRANSLATION is compared with the same line of SOURCE.
    """
    from nmt_runtime.pipeline.checks.review import review_lines

    if source == target:
        raise InputError(f"the source and the target are both {language_name(source)}: name two languages")
    output = (
        None if report_name is None else Output(None if report_name == STANDARD else Path(report_name), force)
    )
    protect_inputs(Plan(), [source_file, translation_file], output)
    if output:
        output.check()
    lines, translations = read_test_set(source_file, translation_file, source, target, encoding)
    for tag in (source, target):
        if not get_lexicon(tag).known:
            say(f"Units, months and numbers in words are not checked in {language_name(tag)}.")

    entry = FileEntry(
        file=str(source_file), output=str(translation_file), status="checked", source=source, target=target
    )
    report = Report(complete=output is not None, files=[entry])
    report.add_flags(entry.file, review_lines(lines, translations, source, target))
    for line in report.flag_summary() or [
        f"Nothing was flagged in {len(lines):,} line{'s' * (len(lines) > 1)}."
    ]:
        say(line)
    if output:
        with output.open() as file:
            file.write(report.to_json())
    return FLAGGED if strict and report.kinds else 0
