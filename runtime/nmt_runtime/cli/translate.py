"""nmt-runtime translate"""

import sys
from pathlib import Path
from typing import Any

import click

from nmt_runtime.cli.options import ENCODING, LANGUAGE, TARGET, ModelChoice, model_options
from nmt_runtime.cli.run import Run
from nmt_runtime.console import FAILED, can_ask, describe, say
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.registry import FORMAT_NAMES
from nmt_runtime.jobs.output import Output
from nmt_runtime.jobs.plan import STANDARD, Plan, make_plan, protect_inputs
from nmt_runtime.jobs.report import Report

FLAGGED = 3
_END_OF_INPUT = "Ctrl-Z" if sys.platform == "win32" else "Ctrl-D"


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--from",
    "source",
    type=LANGUAGE,
    help="The text's language, such as de or German. By default it is detected.",
)
@click.option(
    "--to", "target", type=TARGET, help="By default the saved target, the locale's language or English."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False),
    help="A file, or a folder for several. By default standard output.",
)
@click.option("--force", is_flag=True, help="Replace existing output.")
@click.option("--lines", is_flag=True, help="Give exactly one line out for each line in.")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(FORMAT_NAMES, case_sensitive=False),
    metavar="NAME",
    help=f"One of {', '.join(FORMAT_NAMES)}. By default the extension says.",
)
@click.option(
    "--encoding", type=ENCODING, help="By default UTF-8, UTF-16 or the language's Windows code page."
)
@click.option(
    "--report",
    "report_name",
    type=click.Path(readable=False),
    metavar="FILE",
    help="List what was flagged, with file and line, as JSON.",
)
@click.option("--strict", is_flag=True, help=f"Exit with status {FLAGGED} if anything was flagged.")
@model_options
def translate(
    paths: tuple[str, ...],
    source: str | None,
    target: str | None,
    output: str | None,
    force: bool,
    lines: bool,
    format_name: str | None,
    encoding: str | None,
    report_name: str | None,
    strict: bool,
    **model_values: Any,
) -> int:
    """Translate files, folders or standard input."""
    choice = ModelChoice(**model_values)
    plan = make_plan(paths, output, force=force, format_name=format_name)
    report_output = (
        None if report_name is None else Output(None if report_name == STANDARD else Path(report_name), force)
    )
    protect_inputs(plan, [choice.glossary] if choice.glossary else [], report_output)
    if report_output:
        report_output.check()
    if plan.tasks and plan.tasks[0].path is None and can_ask():
        say(f"Type the text. {'Each line' if lines else 'An empty line'} sends it, and {_END_OF_INPUT} ends.")

    report = Report(complete=report_output is not None)
    options = ReadOptions(source=source, target=target, encoding=encoding, lines=lines)
    Run(plan, options, choice, report).translate_all()

    _sum_up(plan, report)
    if report_output:
        with report_output.open() as file:
            file.write(report.to_json())
    if report.count("failed") or plan.unreadable:
        return FAILED
    return FLAGGED if strict and report.kinds else 0


def _sum_up(plan: Plan, report: Report) -> None:
    for error in plan.unreadable:
        say(f"error: {describe(error)}")
    if plan.left_out:
        names = ", ".join(map(str, plan.left_out[:3]))
        more = f" and {len(plan.left_out) - 3} more" if len(plan.left_out) > 3 else ""
        say(f"Left out, as not a file of a known format: {names}{more}.")
    for line in report.flag_summary():
        say(line)
    if plan.to_folder:
        counts = {status: report.count(status) for status in ("translated", "unchanged", "skipped", "failed")}
        say(
            f"Files: {', '.join(f'{count} {status}' for status, count in counts.items() if count) or 'none'}."
        )
