"""Prints the table of benchmarks/results/, and draws its curves in docs/images/classic-curves.png."""

import json
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
PANELS = {
    "small_vocab, en-fr": "smallvocab-",
    "Europarl, fr-en": "europarl-",
    "Tatoeba, Hindi": "lstm-*hi",
    "Tatoeba, en-de": "anki-",
}
OVERFITTED = "lstm-en-ko-repeat"
ACCURACIES = ("accuracy_with_padding", "accuracy_of_padding_alone", "accuracy_without_padding")


def read(pattern: str) -> dict[str, dict]:
    paths = sorted((ROOT / "benchmarks" / "results").glob(f"{pattern}*.json"))
    return {path.stem: json.loads(path.read_bytes()) for path in paths}


def print_table() -> None:
    print(
        "| Recipe | Pairs | Parameters | Minutes | Accuracy: with padding / padding alone / without | "
        "Unigram BLEU | BLEU | chrF: beam 4 / greedy | Sentences a second |\n" + "|---" * 9 + "|"
    )
    for name, result in read("").items():
        test = next(iter(result["tests"].values()))
        beam, greedy = test["beam_4"], test["greedy"]
        print(
            f"| `{name}` | {result['training_pairs']:,} | {result['parameters'] / 1e6:.1f}M | "
            f"{result['training_minutes']:.1f} | {' / '.join(f'{test[key]:.1f}' for key in ACCURACIES)} | "
            f"{beam['unigram_bleu']:.2f} | {beam['bleu']:.1f} | {beam['chrf']:.1f} / {greedy['chrf']:.1f} | "
            f"{beam['sentences_a_second']:,.0f} |"
        )


def draw_curves() -> None:
    figure = Figure(figsize=(13, 7), layout="constrained")
    *panels, losses, scores = figure.subplots(2, 3).flat
    for axes, (title, pattern) in zip(panels, PANELS.items(), strict=True):
        for name, result in read(pattern).items():
            axes.plot(result["curve"]["step"], result["curve"]["dev_chrf"], label=name)
        axes.set(title=title, xlabel="step", ylabel="dev chrF")
        axes.legend()
    curve = read(OVERFITTED)[OVERFITTED]["curve"]
    losses.plot(curve["step"], curve["loss"], label="training")
    losses.plot(curve["step"], curve["dev_loss"], label="dev")
    losses.set(title=OVERFITTED, xlabel="step", ylabel="loss")
    losses.legend()
    scores.plot(curve["step"], curve["dev_chrf"])
    scores.set(title=OVERFITTED, xlabel="step", ylabel="dev chrF")
    figure.savefig(ROOT / "docs" / "images" / "classic-curves.png", dpi=80)


if __name__ == "__main__":
    print_table()
    draw_curves()
