"""One engine in a race, as a whole process. The translation of SOURCE goes to standard output.

`--prepare` converts the checkpoint SOURCE into FOLDER instead. Our own bare engine is here too, for the rows
that the command cannot run.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

PROMPT = "translate English to German: "
BATCH_SIZE = 32
MAX_LENGTH = 256

Translate = Callable[[Sequence[str]], list[str]]


def prepare(engine: str, checkpoint: str, folder: Path) -> None:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    if engine == "ctranslate2":
        from ctranslate2.converters import TransformersConverter
        from huggingface_hub import hf_hub_download

        if Path(checkpoint).is_dir():
            TransformersConverter(checkpoint, copy_files=["source.spm"]).convert(
                str(folder), quantization="int8"
            )
        else:
            TransformersConverter(checkpoint).convert(str(folder), quantization="int8")
            hf_hub_download(checkpoint, "spiece.model", local_dir=folder)
        return
    if engine == "optimum":
        from optimum.onnxruntime import ORTModelForSeq2SeqLM

        ORTModelForSeq2SeqLM.from_pretrained(checkpoint, export=True).save_pretrained(folder)
    else:
        AutoModelForSeq2SeqLM.from_pretrained(checkpoint).save_pretrained(folder)
    AutoTokenizer.from_pretrained(checkpoint).save_pretrained(folder)


def with_ctranslate2(options: argparse.Namespace) -> Translate:
    # It would import both for its converters, which someone who only translates has not installed.
    sys.modules["torch"] = sys.modules["transformers"] = None
    import ctranslate2
    from sentencepiece import SentencePieceProcessor

    is_t5 = (options.folder / "spiece.model").exists()
    tokenizer = SentencePieceProcessor(str(options.folder / ("spiece.model" if is_t5 else "source.spm")))
    workers = len(os.sched_getaffinity(0)) // options.intra_threads
    translator = ctranslate2.Translator(
        str(options.folder), compute_type="int8", inter_threads=workers, intra_threads=options.intra_threads
    )

    def translate(sentences: Sequence[str]) -> list[str]:
        sources = [[*tokenizer.encode(PROMPT * is_t5 + each, out_type=str), "</s>"] for each in sentences]
        results = translator.translate_batch(
            sources,
            beam_size=options.beam,
            max_batch_size=options.batch,
            max_decoding_length=options.length or MAX_LENGTH,
        )
        outputs = [result.hypotheses[0] for result in results]
        return [str(len(each)) if options.length else tokenizer.decode(each) for each in outputs]

    return translate


def with_our_library(options: argparse.Namespace) -> Translate:
    from nmt_runtime import Translator

    translator = Translator.load("en", options.to, model=str(options.folder))
    return lambda sentences: list(map(translator.translate, sentences))


def with_our_engine(options: argparse.Namespace) -> Translate:
    from nmt_runtime.engine.model import Model
    from nmt_runtime.options import SearchOptions

    model = Model(options.folder)
    # Asking for two turns pruning off. What it would save on seeded weights says nothing of real ones.
    search = SearchOptions(beam_size=options.beam, n_best=min(2, options.beam), max_length=options.length)
    direction = model.manifest.directions[0]
    return lambda sentences: [
        str(len(best.ids)) for best, *_ in model.translate(sentences, direction, search)
    ]


def with_transformers(options: argparse.Namespace) -> Translate:
    from transformers import AutoModelForSeq2SeqLM

    return _generating(AutoModelForSeq2SeqLM.from_pretrained(options.folder), options)


def with_optimum(options: argparse.Namespace) -> Translate:
    from optimum.onnxruntime import ORTModelForSeq2SeqLM

    return _generating(ORTModelForSeq2SeqLM.from_pretrained(options.folder), options)


def _generating(model: Any, options: argparse.Namespace) -> Translate:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(options.folder)

    def translate(sentences: Sequence[str]) -> list[str]:
        order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        translations = {}
        for start in range(0, len(order), options.batch):
            batch = order[start : start + options.batch]
            inputs = tokenizer(
                [PROMPT + sentences[index] for index in batch], padding=True, return_tensors="pt"
            )
            outputs = model.generate(**inputs, num_beams=options.beam, max_length=MAX_LENGTH)
            translations.update(
                zip(batch, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True)
            )
        return [translations[index] for index in range(len(sentences))]

    return translate


ENGINES = {
    "ctranslate2": with_ctranslate2,
    "transformers": with_transformers,
    "optimum": with_optimum,
    "library": with_our_library,
    "engine": with_our_engine,
}


def median_seconds(translate: Translate, sentences: Sequence[str]) -> float:
    times = []
    for sentence in sentences:
        started = time.perf_counter()
        translate([sentence])
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("source")
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("--to", default="de")
    parser.add_argument("--beam", type=int, default=4)
    parser.add_argument("--batch", type=int, default=BATCH_SIZE)
    parser.add_argument("--intra-threads", type=int, default=1)
    parser.add_argument("--length", type=int, help="stop there, and print each output's length in tokens")
    parser.add_argument("--singly", action="store_true", help="print only the median seconds for one line")
    options = parser.parse_args()
    if options.prepare:
        prepare(options.engine, options.source, options.folder)
        return
    lines = Path(options.source).read_text("utf-8").removesuffix("\n").split("\n")
    translate = ENGINES[options.engine](options)
    outputs = [median_seconds(translate, lines)] if options.singly else translate(lines)
    sys.stdout.buffer.write("".join(f"{line}\n" for line in outputs).encode())


if __name__ == "__main__":
    main()
