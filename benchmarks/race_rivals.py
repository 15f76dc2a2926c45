"""The other engines in the race, each as a whole process: `race_rivals.py ENGINE prepare|SOURCE FOLDER`.

`prepare` converts t5-small into FOLDER. Otherwise the translation of SOURCE goes to standard output.
"""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

MODEL = "google-t5/t5-small"
PROMPT = "translate English to German: "
BEAM_SIZE = 4
BATCH_SIZE = 32
MAX_LENGTH = 256


def prepare(engine: str, folder: Path) -> None:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    if engine == "ctranslate2":
        from ctranslate2.converters import TransformersConverter
        from huggingface_hub import hf_hub_download

        TransformersConverter(MODEL).convert(str(folder), quantization="int8")
        hf_hub_download(MODEL, "spiece.model", local_dir=folder)
        return
    if engine == "optimum":
        from optimum.onnxruntime import ORTModelForSeq2SeqLM

        ORTModelForSeq2SeqLM.from_pretrained(MODEL, export=True).save_pretrained(folder)
    else:
        AutoModelForSeq2SeqLM.from_pretrained(MODEL).save_pretrained(folder)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(folder)


def with_ctranslate2(sentences: Sequence[str], folder: Path) -> list[str]:
    # It would import both for its converters, which someone who only translates has not installed.
    sys.modules["torch"] = sys.modules["transformers"] = None
    import ctranslate2
    from sentencepiece import SentencePieceProcessor

    tokenizer = SentencePieceProcessor(str(folder / "spiece.model"))
    cores = len(os.sched_getaffinity(0))
    translator = ctranslate2.Translator(
        str(folder), compute_type="int8", inter_threads=cores, intra_threads=1
    )
    sources = [[*tokenizer.encode(sentence, out_type=str), "</s>"] for sentence in sentences]
    results = translator.translate_batch(
        sources, beam_size=BEAM_SIZE, max_batch_size=BATCH_SIZE, max_decoding_length=MAX_LENGTH
    )
    return [tokenizer.decode(result.hypotheses[0]) for result in results]


def with_transformers(sentences: Sequence[str], folder: Path) -> list[str]:
    from transformers import AutoModelForSeq2SeqLM

    return _generate(AutoModelForSeq2SeqLM.from_pretrained(folder), sentences, folder)


def with_optimum(sentences: Sequence[str], folder: Path) -> list[str]:
    from optimum.onnxruntime import ORTModelForSeq2SeqLM

    return _generate(ORTModelForSeq2SeqLM.from_pretrained(folder), sentences, folder)


def _generate(model: Any, sentences: Sequence[str], folder: Path) -> list[str]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    order = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
    translations = {}
    for start in range(0, len(order), BATCH_SIZE):
        batch = order[start : start + BATCH_SIZE]
        inputs = tokenizer([sentences[index] for index in batch], padding=True, return_tensors="pt")
        outputs = model.generate(**inputs, num_beams=BEAM_SIZE, max_length=MAX_LENGTH)
        translations.update(
            zip(batch, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True)
        )
    return [translations[index] for index in range(len(sentences))]


ENGINES: dict[str, Callable[[Sequence[str], Path], list[str]]] = {
    "ctranslate2": with_ctranslate2,
    "transformers": with_transformers,
    "optimum": with_optimum,
}

if __name__ == "__main__":
    engine, source, folder = sys.argv[1:]
    if source == "prepare":
        prepare(engine, Path(folder))
    else:
        lines = Path(source).read_text("utf-8").removesuffix("\n").split("\n")
        translated = ENGINES[engine]([PROMPT + line for line in lines], Path(folder))
        sys.stdout.buffer.write("".join(f"{line}\n" for line in translated).encode())
