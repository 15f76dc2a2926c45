"""Draws where a recurrent model looks in a sentence as it writes each token of the translation.

python -m nmt_train.heat_map MODEL_DIR "a sentence" -o attention.png
"""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import torch
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from nmt_export.readers.folder import read_model_folder
from nmt_runtime import console
from nmt_runtime.engine.model import Model
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_file
from nmt_runtime.options import EngineOptions
from nmt_train.devices import World
from nmt_train.networks.building import build_network
from nmt_train.networks.recurrent import EncoderDecoder
from nmt_train.recipe.schema import TrainingSettings

_FONTS = (
    "DejaVu Sans",
    "Noto Sans Devanagari",
    "Nirmala UI",
    "Noto Sans CJK KR",
    "NanumGothic",
    "Malgun Gothic",
)
_CELL_INCHES = 0.35


@torch.no_grad()
def attention_of(folder: Path, sentence: str) -> tuple[list[str], list[str], torch.Tensor]:
    """The source's tokens, its translation's, and the weights [translation, source]."""
    network = build_network(read_model_folder(folder), TrainingSettings(), World(torch.device("cpu"), False))
    if not (isinstance(network, EncoderDecoder) and network.attention):
        raise InputError(f"{folder} is not a recurrent model with attention")
    model = Model(folder, EngineOptions(device="cpu"))
    direction = model.manifest.directions[0]
    source, written = model.source_ids(sentence, direction), model.translate([sentence], direction)[0][0].ids
    seen: list[torch.Tensor] = []
    network.attention.register_forward_hook(lambda _module, _inputs, weights: seen.append(weights[0]))
    network.eval()(torch.tensor([source]), torch.tensor([[direction.start_id, *written[:-1]]]))
    return _labels(source, model.source_vocabulary), _labels(written, model.target_vocabulary), seen[0]


def _labels(ids: Sequence[int], vocabulary: Vocabulary) -> list[str]:
    return ["(end)" if i == vocabulary.end_id else vocabulary.decode([i]) or "␣" for i in ids]


@click.command(help=(__doc__ or "").partition("\n")[0])
@click.argument("model", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sentence")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A PNG file."
)
@click.option("--force", is_flag=True, help="Replace the file at -o.")
def plot(model: Path, sentence: str, output: Path, force: bool) -> None:
    if output.exists() and not force:
        raise InputError(f"{output} exists; --force replaces it")
    source, written, weights = attention_of(model, sentence)
    size = (2.5 + _CELL_INCHES * len(source), 1.5 + _CELL_INCHES * len(written))
    figure = Figure(figsize=size, dpi=90, layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(weights.numpy(), cmap="Blues", vmin=0, vmax=1), label="attention", shrink=0.8)
    style: dict[str, Any] = {
        "family": [name for name in _FONTS if name in get_font_names()],
        "parse_math": False,
    }
    axes.set_xticks(range(len(source)), source, rotation=60, ha="left", rotation_mode="anchor", **style)
    axes.set_yticks(range(len(written)), written, **style)
    axes.xaxis.tick_top()
    with atomic_file(output) as file, warnings.catch_warnings(record=True) as complaints:
        figure.savefig(file, format="png")
    if any("Glyph" in str(each.message) for each in complaints):
        console.say("Some letters are drawn as boxes: install a Noto Sans font for their script.")


if __name__ == "__main__":
    console.run(plot)
