"""A run's progress on the terminal, its metrics file, and its plots."""

import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
from tqdm import tqdm

from nmt_runtime.console import say
from nmt_runtime.files import atomic_file
from nmt_train.training.run_folder import METRICS_NAME, Progress, Record
from nmt_train.training.validation import Validation

PLOT_NAME = "curves.png"
LOG_SECONDS = 60  # between lines of progress, where there is no terminal for a bar


class Reporter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._bar = tqdm(total=1, disable=None, leave=False, bar_format="{percentage:3.0f}%|{bar}| {desc}")
        self._logged_at = time.monotonic()

    def began(self, baseline: Validation) -> None:
        say(f"Step 0 (the starting model): {_dev_scores(baseline)}")

    def stepped(self, progress: Progress, spent: float) -> None:
        line = (
            f"step {progress.step:,}, loss {progress.recent_loss:.2f}, {progress.speed:,.0f} target tokens/s"
        )
        if not self._bar.disable:
            self._bar.set_description_str(line, refresh=False)
            self._bar.update(min(spent, 1) - self._bar.n)
        elif time.monotonic() - self._logged_at > LOG_SECONDS:
            self._logged_at = time.monotonic()
            say(f"{spent:4.0%} {line}")

    def validated(self, progress: Progress) -> None:
        record = progress.records[-1]
        say(
            f"Step {record.step:,} ({record.minutes:.1f} min, epoch {record.epochs:.2f}): "
            f"loss {record.loss:.2f}, {_dev_scores(record.dev)}"
        )
        for direction, sample in record.dev.samples.items():
            say(f"  {direction}: {sample.source[:200]} -> {sample.translation[:200]}")
        write_metrics(self._folder, progress.curve)

    def close(self) -> None:
        self._bar.close()


def _dev_scores(dev: Validation) -> str:
    return f"dev loss {dev.loss:.2f}, dev accuracy {dev.accuracy:.1%}, dev chrF {dev.chrf:.1f}"


def write_metrics(folder: Path, records: Sequence[Record]) -> None:
    """One JSON object for each validation, without the corpus's own sentences."""
    with atomic_file(folder / METRICS_NAME) as file:
        for record in records:
            dev = record.dev
            scores = {
                "dev_loss": dev.loss,
                "dev_accuracy": dev.accuracy,
                "dev_chrf": dev.chrf,
                "dev": dev.chrf_by_set,
            }
            file.write(msgspec.json.encode(msgspec.structs.asdict(record) | scores) + b"\n")


def write_plots(folder: Path, records: Sequence[Record]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4), dpi=80, layout="constrained")
    loss, accuracy, chrf = figure.subplots(1, 3)
    steps = [record.step for record in records]
    for axes, name in ((loss, "loss"), (accuracy, "accuracy")):
        axes.plot(steps, [getattr(record, name) for record in records], ".-", label="training")
        axes.plot(steps, [getattr(record.dev, name) for record in records], ".-", label="validation")
    for label in records[0].dev.chrf_by_set:
        shown = label.encode("ascii", "replace").decode().replace("$", "")  # the font's letters, and no TeX
        chrf.plot(steps, [record.dev.chrf_by_set[label] for record in records], ".-", label=shown.lstrip("_"))
    for axes, title in (
        (loss, "Loss for each token"),
        (accuracy, "Token accuracy"),
        (chrf, "Dev chrF, greedy"),
    ):
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(folder / PLOT_NAME)
