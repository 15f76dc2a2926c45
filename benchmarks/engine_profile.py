"""Where one core's time goes in the int8 engine, and how near it comes to the processor's arithmetic limit.

python benchmarks/engine_profile.py sentences.txt [--model t5-small] [--beam 4]
"""

import json
import math
import tempfile
import time
import timeit
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from nmt_export.graphs.builder import FLOAT, UINT8, Graph
from nmt_runtime import EngineOptions, SearchOptions, Translator
from nmt_runtime.engine import sessions
from nmt_runtime.engine.model import Model

PRODUCT = "MatMulIntegerToFloat"
WIDEST_LAYER = 4096


def arithmetic_limit() -> float:
    """Multiply-adds a second, in onnxruntime's int8 product of matrices that stay in the cache."""
    rows, inner, columns = 192, 384, 512
    graph = Graph("limit", {})
    product = graph.integer_product(
        graph.input("x", UINT8, [rows, inner]), np.ones((inner, columns), np.int8), 1.0, 1.0
    )
    graph.output("y", product, FLOAT, [rows, columns])
    session = sessions.open_session(graph.to_model().SerializeToString(), "cpu")
    inputs = {"x": np.ones((rows, inner), np.uint8)}
    return (
        rows * inner * columns / min(timeit.repeat(lambda: session.run(None, inputs), number=1, repeat=500))
    )


def shapes(node: dict[str, Any], side: str) -> list[list[int]]:
    return [shape for each in node[f"{side}_type_shape"] for shape in each.values()]


def part_of(node: dict[str, Any], vocabulary: int) -> str:
    tensors = [*shapes(node, "input"), *shapes(node, "output")]
    vocabulary = min(vocabulary, WIDEST_LAYER + 1)  # a large one comes in slices, which are wider than that
    if any(len(shape) == 4 for shape in tensors):
        return "attention"
    if node["op_name"] == PRODUCT:
        return "output product" if tensors[-1][-1] >= vocabulary else "layer products"
    if node["op_name"] == "TopK" or any(math.prod(shape[1:]) >= vocabulary for shape in tensors):
        return "choosing tokens"
    return "rounding, norms and sums"


def profiled(folder: Path, scratch: str) -> Model:
    plain = sessions.Session

    def session(graph: Path, options: Any, **others: Any) -> sessions.Session:
        options.enable_profiling, options.profile_file_prefix = True, str(Path(scratch, graph.name))
        return plain(graph, options, **others)

    with patch.object(sessions, "Session", session):
        return Model(folder, EngineOptions(precision="int8", threads=1))


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", "name", default="t5-small")
@click.option("--beam", default=4)
@click.option("--count", default=176, help="Lines of middling length.")
def main(source: Path, name: str, beam: int, count: int) -> None:
    lines = sorted(source.read_text("utf-8").splitlines(), key=len)
    lines, search = lines[len(lines) // 2 :][:count], SearchOptions(beam_size=beam)
    translator = Translator.load("en", "de", model=name, engine=EngineOptions(precision="int8", threads=1))
    (leg,), (model,) = translator.route.legs, translator.models
    model.translate(lines, leg.direction, search)  # so that no timed run waits for fresh memory
    started = time.perf_counter()
    model.translate(lines, leg.direction, search)
    seconds = time.perf_counter() - started

    times, work = Counter[tuple[str, str]](), 0
    with tempfile.TemporaryDirectory() as scratch:
        model = profiled(leg.folder, scratch)
        model.translate(lines, leg.direction, search)
        for side, session in (("encoder", model.network.encoder), ("decoder", model.network.decoder)):
            for event in json.loads(Path(session.end_profiling()).read_bytes()):
                if event["cat"] == "Node":
                    part = part_of(node := event["args"], len(model.target_vocabulary))
                    times[side, part] += event["dur"]
                    if part.endswith(("product", "products")):
                        work += math.prod(shapes(node, "output")[0]) * shapes(node, "input")[0][-1]
    for (side, part), microseconds in times.most_common():
        print(f"| {side}: {part} | {microseconds / times.total():.0%} |")
    limit = arithmetic_limit()
    print(
        f"\n{1000 * seconds / len(lines):.1f} ms and {work / len(lines) / 1e9:.2f} G multiply-adds a sentence"
    )
    print(f"That is {work / seconds / limit:.0%} of this core's limit of {limit / 1e9:.0f} G a second.")


if __name__ == "__main__":
    main()
